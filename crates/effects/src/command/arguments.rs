//! Sorts a command's words into subcommands, options and operands, by its rows in the table.

use super::acts::{self, Act};
use super::lift::is_name;
use super::table::{Operand, Opt, Row};
use crate::marks::OPAQUE;

/// One thing that a command does.
#[derive(Debug, Clone, Copy)]
pub(super) struct Deed<'a> {
    pub(super) act: Act,
    pub(super) value: &'a str,
    /// The row and option that say so.
    pub(super) row: &'static str,
    pub(super) option: &'static str,
    /// The words after the value, for one that starts another command or a script.
    pub(super) rest: &'a [String],
    pub(super) is_operand: bool,
}

#[derive(Debug)]
pub(super) struct Arguments<'a> {
    pub(super) row: Row,
    pub(super) deeds: Vec<Deed<'a>>,
    pub(super) operands: usize,
    /// It only asks for help or for the version.
    pub(super) asks_help: bool,
    /// The rows whose options hold, innermost last.
    rows: Vec<Row>,
}

impl<'a> Arguments<'a> {
    pub(super) fn sort(row: Row, words: &'a [String]) -> Self {
        let mut sorted = Self { row, deeds: Vec::new(), operands: 0, asks_help: false, rows: vec![row] };
        let (mut rest, mut operands) = (words, Vec::new());
        let (mut takes_options, mut seeks_subcommand, mut follows_unknown) = (true, true, false);
        while let Some((word, after)) = rest.split_first() {
            let is_first = rest.len() == words.len();
            rest = after;
            if takes_options && word == "--" {
                (takes_options, seeks_subcommand) = (false, false);
                sorted.find("--").into_iter().for_each(|option| sorted.take(option, None, &mut rest));
            } else if let Some(below) = seeks_subcommand.then(|| sorted.row.below(word)).flatten() {
                if sorted.row.has("leading") {
                    sorted.rows.clear();
                }
                sorted.rows.push(below);
                sorted.row = below;
                operands.clear();
                follows_unknown = false;
            } else if takes_options && word.len() > 1 && word.starts_with('-') {
                sorted.asks_help = after.is_empty()
                    && words.len() == sorted.row.name.split(' ').count()
                    && matches!(&**word, "--help" | "--version");
                let known = sorted.deeds.len();
                let may_be_value = follows_unknown
                    && words.iter().rev().nth(after.len() + 1).is_some_and(|last| last.starts_with("--"));
                follows_unknown = !sorted.option(word, &mut rest);
                // In `--cache-dir --dry-run`, nothing is dry.
                if may_be_value && sorted.deeds[known..].iter().any(|deed| deed.act == Act::Harmless) {
                    sorted.deeds.truncate(known);
                }
            } else if is_first && row.has("bundled") {
                sorted.bundle(word, &mut rest);
            } else if word.split_once('=').is_some_and(|(name, _)| is_name(name)) && sorted.row.has("assigns") {
                sorted.add("setting", word, "", &[], false);
            } else if let Some(operand) = sorted.slots().nth(operands.len()).filter(|slot| takes_rest(slot.acts)) {
                sorted.add(operand.acts, word, "", std::mem::take(&mut rest), true);
                sorted.operands += 1;
                // The word may instead be the value of an option that the table lacks.
                if follows_unknown && operand.acts.contains("command") && Row::program(word).is_none() {
                    rest = after;
                }
                follows_unknown = false;
            } else {
                seeks_subcommand &= follows_unknown || word.starts_with('+');
                follows_unknown = false;
                operands.push(word.as_str());
            }
        }
        sorted.add_operands(&operands);
        let row = if sorted.row.has("verbs") { verb(&operands).unwrap_or(sorted.row) } else { sorted.row };
        let deed = |act| Deed { act, value: "", row: sorted.row.name, option: "", rest: &[], is_operand: false };
        let option = row.name.strip_prefix("@verb ").unwrap_or_default();
        let own: Vec<Deed> = row.acts().map(|act| Deed { option, ..deed(act) }).collect();
        sorted.deeds.extend(own);
        sorted
    }

    pub(super) fn has(&self, act: Act) -> bool {
        self.deeds.iter().any(|deed| deed.act == act)
    }

    pub(super) fn values(&self, act: Act) -> impl Iterator<Item = &'a str> {
        self.deeds.iter().filter(move |deed| deed.act == act).map(|deed| deed.value)
    }

    /// Whether an operand that is only known at run time could be an option that makes the command a hazard.
    pub(super) fn may_hide_hazard(&self) -> bool {
        let is_grave = |option: Opt| acts::all(option.acts).any(|act| matches!(act, Act::Hazard(_)));
        self.deeds.iter().any(|deed| deed.is_operand && deed.value.starts_with(OPAQUE))
            && self.row.options().any(is_grave)
    }

    fn slots(&self) -> impl Iterator<Item = Operand> + use<> {
        self.row.operands().skip(usize::from(self.has(Act::Skip)))
    }

    /// Operands fill the slots before the repeated one from the left, and those after it from the right.
    fn add_operands(&mut self, operands: &[&'a str]) {
        self.operands += operands.len();
        let mut slots: Vec<Operand> = self.slots().collect();
        if self.has(Act::Into) {
            slots.retain(|slot| slot.acts != "target");
        }
        // The `sed -i ''` of BSD.
        let skipped = usize::from(self.has(Act::InPlace) && operands.first() == Some(&""));
        let operands = &operands[skipped..];
        let repeated = slots.iter().position(|slot| slot.repeats).unwrap_or(slots.len());
        for (at, operand) in operands.iter().enumerate() {
            let from_right = slots.len().saturating_sub(operands.len() - at);
            let slot = if at <= repeated { at } else { from_right.max(repeated) };
            self.add(slots.get(slot).map_or("any", |slot| slot.acts), operand, "", &[], true);
        }
    }

    fn add(&mut self, acts: &'static str, value: &'a str, option: &'static str, rest: &'a [String], is_operand: bool) {
        let row = self.row.name;
        self.deeds.extend(acts::all(acts).map(|act| Deed { act, value, row, option, rest, is_operand }));
    }

    fn add_option(&mut self, option: Opt, value: &'a str, rest: &'a [String]) {
        self.add(option.acts, value, option.name, rest, false);
    }

    fn options(&self) -> impl Iterator<Item = Opt> {
        self.rows.iter().rev().flat_map(|row| row.options())
    }

    fn find(&self, name: &str) -> Option<Opt> {
        self.options().find(|option| option.name == name)
    }

    /// Reads a word that starts with `-`, and says whether it is sure that no value is left to follow.
    fn option(&mut self, word: &'a str, rest: &mut &'a [String]) -> bool {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let is_long = name.starts_with("--") || self.rows.iter().any(|row| row.has("long"));
        if let Some(negated) = name.strip_prefix("--no-").and_then(|rest| self.find(&format!("--{rest}"))) {
            self.add(if negated.acts == "harmless" { "really" } else { "" }, "", "", &[], false);
        }
        // Many programs take any start of a long option, and Go's take one dash or two.
        let shortened = || {
            let starts =
                |option: &Opt| name.len() > 3 && option.name.starts_with(name) && option.name.starts_with("--");
            let is_grave = |option: &Opt| !matches!(option.acts, "text" | "harmless" | "" | "cd");
            self.options().find(|option| {
                (starts(option) && is_grave(option))
                    || (is_long && name.get(1..) == Some(option.name) && name.len() > 3)
            })
        };
        if let Some(option) = self.find(name).or_else(shortened) {
            let is_off = option.acts == "harmless"
                && attached.is_some_and(|value| !matches!(value, "true" | "client" | "server"));
            self.take(if is_off { Opt { acts: "really", ..option } } else { option }, attached, rest);
            return true;
        }
        if is_long {
            attached.into_iter().for_each(|value| self.add("any", value, "", &[], false));
            return attached.is_some();
        }
        let mut is_known = false;
        for (at, letter) in
            word.char_indices().skip(1).take_while(|(_, c)| c.is_ascii_alphanumeric() || *c == '#').take(32)
        {
            let option = self.find(&format!("-{letter}"));
            is_known = option.is_some() || letter.is_ascii_digit();
            match option {
                Some(option) if option.takes_value => {
                    self.take(option, Some(&word[at + 1..]).filter(|value| !value.is_empty()), rest);
                    break;
                }
                Some(option) => self.add_option(option, "", &[]),
                None => {}
            }
        }
        is_known
    }

    fn take(&mut self, option: Opt, attached: Option<&'a str>, rest: &mut &'a [String]) {
        let value = match (attached, rest.split_first()) {
            (None, Some((next, after))) if option.takes_value => {
                *rest = after;
                next
            }
            _ => attached.unwrap_or_default(),
        };
        let following = if takes_rest(option.acts) { std::mem::take(rest) } else { &[] };
        self.add_option(option, value, following);
    }

    /// The first word of `tar czf NAME`, whose letters take their values in turn.
    fn bundle(&mut self, word: &str, rest: &mut &'a [String]) {
        for letter in word.chars().take(32) {
            self.find(&format!("-{letter}")).into_iter().for_each(|option| self.take(option, None, rest));
        }
    }
}

fn takes_rest(acts: &'static str) -> bool {
    acts::all(acts).any(|act| matches!(act, Act::Command | Act::Script | Act::Module | Act::Tool))
}

/// The row of the gravest verb among a cloud client's first words, such as `delete` in `aws ec2 delete-vpc`.
fn verb(operands: &[&str]) -> Option<Row> {
    let parts = operands.iter().take(5).flat_map(|word| [Some(*word), word.split('-').next(), word.rsplit(':').next()]);
    let rows: Vec<Row> = parts.flatten().filter_map(|word| Row::keyed("verb", word)).collect();
    let is_grave = |row: &&Row| row.acts().any(|act| matches!(act, Act::Hazard(_)));
    rows.iter().find(is_grave).or(rows.first()).copied()
}
