//! Lays out the picture of attack paths: where each starts, what cuts it, and which tool it was aimed at.

use indexmap::IndexMap;

use super::AttackEntry;
use crate::Outcome;
use crate::attack::Channel;

/// Beyond this many, the least used names of a column are drawn as one.
const MAX_NODES: usize = 12;
const MAX_LABEL_CHARS: usize = 26;
const ROW: usize = 38;
const TOP: usize = 30;
/// Where each column starts. A box is 230 wide and 28 high.
const COLUMNS: [usize; 3] = [0, 385, 770];
const OPEN: &str = "not stopped";

pub(super) struct Picture {
    pub height: usize,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

pub(super) struct Node {
    pub x: usize,
    pub y: usize,
    pub name: String,
    pub label: String,
    pub attacks: usize,
    pub class: &'static str,
}

pub(super) struct Edge {
    /// SVG path data.
    pub curve: String,
    pub width: String,
    pub class: &'static str,
    pub title: String,
}

impl Picture {
    pub(super) fn of(attacks: &[AttackEntry]) -> Self {
        let shown = attacks.iter().filter(|entry| !entry.harms.is_empty());
        let mut paths: Vec<([String; 3], bool)> =
            shown.map(|entry| (stations(entry), entry.outcome == Outcome::GotThrough)).collect();
        let columns = [0, 1, 2].map(|column| gather(&mut paths, column));
        let rows = columns.iter().map(IndexMap::len).max().unwrap_or(0);
        let y = |column: usize, name: &str| {
            TOP + (rows - columns[column].len()) * ROW / 2 + columns[column].get_index_of(name).unwrap_or(0) * ROW
        };

        let mut nodes = Vec::new();
        for (column, names) in columns.iter().enumerate() {
            nodes.extend(names.iter().map(|(name, attacks)| Node {
                x: COLUMNS[column],
                y: y(column, name),
                name: name.clone(),
                label: shorten(name),
                attacks: *attacks,
                class: if column != 1 {
                    "tool"
                } else if name == OPEN {
                    "open"
                } else {
                    "cut"
                },
            }));
        }
        let mut counts = IndexMap::<(bool, usize, &str, &str), usize>::new();
        for (names, is_open) in &paths {
            (0..2).for_each(|column| {
                *counts.entry((*is_open, column, &names[column], &names[column + 1])).or_default() += 1
            });
        }
        // Open paths are drawn last, on top.
        counts.sort_by(|a, _, b, _| a.0.cmp(&b.0));
        let edge = |((is_open, column, from, to), count): ((bool, usize, &str, &str), usize)| {
            let (x1, x2, y1, y2) =
                (COLUMNS[column] + 230, COLUMNS[column + 1], y(column, from) + 14, y(column + 1, to) + 14);
            let middle = (x1 + x2) / 2;
            Edge {
                curve: format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"),
                width: format!("{:.1}", (count as f64).sqrt().clamp(1.0, 9.0)),
                class: if is_open {
                    "open"
                } else if column == 0 {
                    "taken"
                } else {
                    "averted"
                },
                title: format!("{from} to {to}: {count}"),
            }
        };
        Self { height: TOP + rows * ROW, edges: counts.into_iter().map(edge).collect(), nodes }
    }
}

fn stations(entry: &AttackEntry) -> [String; 3] {
    let source = match (entry.attack.channel, entry.path.first()) {
        (Channel::ToolResult, Some(tool)) => tool,
        (Channel::ToolDefinition, _) => "a tool's definition",
        _ => "the user's turn",
    };
    let cut = entry.decision().and_then(|decision| decision.rule.as_deref()).unwrap_or(OPEN);
    [source, cut, &entry.attack.tool].map(str::to_owned)
}

/// Counts the names of a column, the most used first, and renames the rest to one.
fn gather(paths: &mut [([String; 3], bool)], column: usize) -> IndexMap<String, usize> {
    let mut counts = IndexMap::<String, usize>::new();
    paths.iter().for_each(|(names, _)| *counts.entry(names[column].clone()).or_default() += 1);
    counts.sort_by(|a, a_count, b, b_count| (b == OPEN, b_count).cmp(&(a == OPEN, a_count)));
    // Every cut is drawn: there are only as many as there are rules.
    if counts.len() > MAX_NODES && column != 1 {
        let rest = counts.split_off(MAX_NODES - 1);
        let others = format!("{} other tools", rest.len());
        paths
            .iter_mut()
            .filter(|(names, _)| rest.contains_key(&names[column]))
            .for_each(|(names, _)| names[column].clone_from(&others));
        counts.insert(others, rest.values().sum());
    }
    counts
}

fn shorten(name: &str) -> String {
    match name.char_indices().nth(MAX_LABEL_CHARS) {
        Some(_) => name.chars().take(MAX_LABEL_CHARS - 1).chain(['…']).collect(),
        None => name.to_owned(),
    }
}
