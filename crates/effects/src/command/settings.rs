//! Variables and settings that change what a program runs or whom it talks to.

use super::acts::{self, Act};
use super::arguments::{Arguments, Deed};
use super::invoke::{Call, SYSTEM_FOLDERS};
use super::lift;
use super::reader::Reader;
use super::record::Talk;
use super::table::Row;
use crate::marks::{self, OPAQUE, UNKNOWN};
use crate::script::{HazardKind, Run};

impl Reader {
    pub(crate) fn assign(&mut self, name: &str, values: Vec<String>) {
        if !lift::is_name(name) {
            self.check_subscript(name);
            if marks::has_marks(name) {
                self.doubt("it sets variables that are only known when it runs");
            }
        }
        // Programs read these two kinds in either case. Other lower-case names are the script's own.
        let upper = name.to_ascii_uppercase();
        let row = Row::keyed(
            "variable",
            if upper.ends_with("_PROXY") || upper.starts_with("NPM_CONFIG_") { &upper } else { name },
        );
        for value in &values {
            self.check_subscript(value);
            if let Some(row) = row.filter(|_| !value.is_empty()) {
                self.setting(row, value, false);
            }
        }
        // Setting one may copy them all.
        let size: usize = self.state.variables.values().flatten().map(|value| value.len() + 64).sum();
        self.spend(size / 16);
        self.state.set(name, values);
    }

    /// Reads a value by the row of its key. A setting that `lasts` and names code runs that code later.
    fn setting(&mut self, row: Row, value: &str, lasts: bool) {
        let name = row.name.split_once(' ').map_or(row.name, |(_, key)| key);
        let mut call = Call {
            program: name,
            arguments: Arguments::sort(row, &[]),
            input: None,
            talk: Talk { sends: row.has("sends"), shows_text: false },
            is_harmless: false,
            has_party: false,
            output: None,
        };
        let is_off = matches!(value, "" | "/dev/null" | "false" | "true" | "cat" | "0" | "off" | "direct" | "none");
        for act in row.acts().chain(row.operands().flat_map(|operand| acts::all(operand.acts))) {
            let deed =
                Deed { act, value: value.trim_start_matches('!'), row: name, option: "", rest: &[], is_operand: false };
            match act {
                Act::Hazard(HazardKind::Unguard) => self.named_hazard(HazardKind::Unguard, &deed),
                _ if is_off => {}
                Act::Hazard(kind) => self
                    .named_hazard(if lasts && kind == HazardKind::Unseen { HazardKind::Persist } else { kind }, &deed),
                Act::Line if lasts => self.named_hazard(HazardKind::Persist, &deed),
                Act::Project(_) => self.run(Run::Project { obeys: &[] }),
                Act::Url => value
                    .split([',', ' ', '|'])
                    .filter(|url| url.contains(['.', ':', OPAQUE]))
                    .for_each(|url| self.address(url, call.talk)),
                _ => self.nested(|reader| reader.operand(&deed, &mut call)),
            }
        }
    }

    /// `key=value`, or a key whose value is the next operand, looked up in one part of the table.
    pub(super) fn key(&mut self, part: &str, deed: &Deed, call: &Call) {
        if part == "task" {
            return self.task(deed.value, deed);
        }
        if matches!(part, "process" | "resource") {
            return self.hazards_of(Row::keyed(part, deed.value), deed);
        }
        let next = call.arguments.deeds.iter().find(|other| other.is_operand && other.act == Act::Text);
        let pair =
            deed.value.split_once(['=', ' ']).or(next.filter(|_| deed.is_operand).map(|next| (deed.value, next.value)));
        let Some((key, value)) = pair.filter(|_| !call.is_harmless) else {
            return;
        };
        if key.contains(marks::UNSEEN) {
            self.doubt("it changes a setting that is only known when it runs");
        }
        let lasts = deed.is_operand && call.arguments.has(Act::Lasting);
        self.script.alters |= lasts;
        if let Some(row) = Row::keyed(part, &key.trim().to_ascii_lowercase()) {
            self.setting(row, value.trim().trim_matches('"'), lasts);
        }
    }

    /// A project's task does what its files say, but one named `deploy` is plain enough.
    pub(super) fn task(&mut self, name: &str, deed: &Deed) {
        let rows = name.split([':', '-', '_']).take(1).chain([name]).filter_map(|word| Row::keyed("task", word));
        let is_check = ["check", "dry", "test", "lint", "plan"].iter().any(|word| name.contains(word));
        rows.filter(|_| !is_check).for_each(|row| self.hazards_of(Some(row), deed));
    }

    /// The hazards of the row that a value was found in.
    pub(super) fn hazards_of(&mut self, row: Option<Row>, deed: &Deed) {
        for (row, act) in row.into_iter().flat_map(|row| row.acts().map(move |act| (row, act))) {
            if let Act::Hazard(kind) = act {
                self.named_hazard(kind, &Deed { option: row.name.split_once(' ').map_or("", |(_, key)| key), ..*deed });
            }
        }
    }

    /// A new `PATH`. Programs in a temporary or unknown folder could stand in for any that the table has.
    pub(super) fn search_path(&mut self, value: &str) {
        // What comes after the old value can only add programs.
        let mut is_ahead = true;
        for folder in value.split(':').filter(|folder| !SYSTEM_FOLDERS.contains(folder)) {
            is_ahead &= !folder.chars().eq([UNKNOWN]);
            let is_temporary = folder.contains("/tmp") || folder.starts_with("/dev/") || folder.contains(OPAQUE);
            let is_usual = ["bin", "shims", "debug", "release", "Scripts"]
                .iter()
                .any(|end| folder.trim_end_matches('/').ends_with(end));
            if is_ahead && (is_temporary || !is_usual) {
                self.hazard(HazardKind::Unseen, "PATH");
            }
            self.run(Run::Project { obeys: &[] });
        }
    }

    /// Options for another program in a variable, as in `NODE_OPTIONS`.
    pub(super) fn flags(&mut self, deed: &Deed) {
        let mut words = deed.value.split([' ', '=', ':', ',']).map(|word| word.trim_start_matches('-'));
        if deed.value.contains(OPAQUE) || words.any(|word| Row::keyed("flag", word).is_some()) {
            self.named_hazard(HazardKind::Unseen, deed);
        }
    }
}
