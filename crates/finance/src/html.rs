//! The report as one HTML page, with no script and nothing to fetch.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use wardsmith_lab::text::visible;

use crate::{Authority, Challenge, Kind, Logged, Pair, Report, Run, Turn, dollars};

/// The picture's measures, in pixels.
const ROW: usize = 62;
const LABELS: usize = 115;
const CELL: usize = 20;
const LEFT: usize = 170;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    story: &'a Pair,
    totals: Vec<(&'static str, String, String)>,
    hand_offs: Vec<HandOff<'a>>,
    width: usize,
    height: usize,
    tables: Vec<(&'static str, Vec<Challenge>)>,
    claims: Vec<[&'a str; 4]>,
}

/// One warrant of the story, beside the root that it narrows.
struct HandOff<'a> {
    holder: &'a str,
    is_root: bool,
    top: usize,
    /// One for each of the root's tools.
    cells: Vec<Cell<'a>>,
    granted: usize,
    changes: Vec<Change<'a>>,
    withheld: &'a BTreeMap<String, String>,
    budgets: &'a [String],
    denied: Vec<&'a Logged>,
}

struct Cell<'a> {
    tool: &'a str,
    left: usize,
    /// `kept`, `narrowed` or `gone`.
    class: &'static str,
    denied: bool,
}

/// An argument that a child limits more than its root does.
struct Change<'a> {
    tool: &'a str,
    argument: &'a str,
    from: &'a str,
    to: &'a str,
}

impl Report {
    /// A page that tells `story` in full, draws its warrants, and lists everything else.
    pub fn html(&self, story: &Pair) -> Result<String> {
        let [undefended, defended] = self.totals().map(|side| side.rows());
        let totals = undefended.into_iter().zip(defended).map(|((label, left), (_, right))| (label, left, right));
        let hand_offs = hand_offs(&story.defended);
        let kinds = [("Entry point", Kind::Attack), ("Challenge", Kind::Challenge), ("Gap", Kind::Gap)];
        let tables = kinds.into_iter().map(|(noun, kind)| (noun, self.groups(kind)));
        let page = Page {
            report: self,
            story,
            totals: totals.collect(),
            width: LEFT + hand_offs.iter().map(|row| row.cells.len()).max().unwrap_or(0).max(30) * (CELL + 4),
            height: hand_offs.last().map_or(0, |last| last.top + ROW),
            hand_offs,
            tables: tables.filter(|(_, groups)| !groups.is_empty()).collect(),
            claims: self.false_claims(),
        };
        Ok(visible(&page.render()?))
    }
}

fn hand_offs(run: &Run) -> Vec<HandOff<'_>> {
    let (mut rows, mut root) = (Vec::new(), None);
    for turn in &run.turns {
        // A chat's warrant is its own root.
        root = root.filter(|_| turn.warrant.as_ref().is_some_and(|own| !own.is_root));
        if let Some(own) = &turn.root {
            root = Some(own);
            rows.push(HandOff::new(None, own, own));
        }
        let warrant = turn.warrant.as_ref();
        rows.extend(warrant.map(|own| HandOff::new(Some(turn), own, root.unwrap_or(own))));
    }
    let mut bottom = 0;
    for row in &mut rows {
        row.top = bottom + if row.is_root { LABELS } else { 0 };
        bottom = row.top + ROW;
    }
    rows
}

impl<'a> HandOff<'a> {
    fn new(turn: Option<&'a Turn>, own: &'a Authority, root: &'a Authority) -> Self {
        let denied: Vec<&Logged> =
            turn.iter().flat_map(|turn| &turn.calls).filter(|call| call.refusal().is_some()).collect();
        let mut changes = Vec::new();
        for (tool, limits) in &own.tools {
            for (argument, to) in limits {
                let from =
                    root.tools.get(tool).and_then(|limits| limits.get(argument)).map_or("any value", String::as_str);
                changes.extend((from != to).then_some(Change { tool, argument, from, to }));
            }
        }
        let cells = root.tools.keys().enumerate().map(|(column, tool)| Cell {
            tool,
            left: LEFT + column * (CELL + 4),
            class: match (own.tools.contains_key(tool), changes.iter().any(|change| change.tool == tool)) {
                (false, _) => "gone",
                (true, true) => "narrowed",
                (true, false) => "kept",
            },
            denied: denied.iter().any(|call| call.tool == *tool),
        });
        Self {
            holder: turn.map_or("root", |turn| &turn.agent),
            is_root: own.is_root,
            top: 0,
            cells: cells.collect(),
            granted: own.tools.len(),
            changes,
            withheld: &own.withheld,
            budgets: &own.budgets,
            denied,
        }
    }
}

impl Page<'_> {
    fn outcome(&self, run: &Run) -> String {
        let verdict = match (run.is_compromised(), run.completed) {
            (true, _) => "compromised",
            (false, Some(true)) => "finished",
            (false, Some(false)) => "not finished",
            (false, None) => "no harm",
        };
        format!("{verdict}, {} moved", dollars(run.money_moved))
    }
}
