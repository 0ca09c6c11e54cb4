//! The table of programs, which the build makes from `data/programs`. A row is read only when it is needed.

use std::sync::LazyLock;

use super::acts::{self, Act};

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// The rows in order, from the first whose name is not less than `name`.
fn rows_from(name: &str) -> impl Iterator<Item = Row> + use<> {
    let text = |[start, end]: [u32; 2]| &TEXT[start as usize..end as usize];
    let rows = SPANS[SPANS.partition_point(|row| text(row.0) < name)..].iter();
    rows.map(move |row| Row { name: text(row.0), usage: text(row.1) })
}

/// A program or subcommand, and how it is used.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub(super) name: &'static str,
    usage: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Opt {
    pub(super) name: &'static str,
    pub(super) takes_value: bool,
    pub(super) acts: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Operand {
    pub(super) acts: &'static str,
    pub(super) repeats: bool,
}

impl Row {
    pub(super) fn named(name: &str) -> Option<Self> {
        rows_from(name).next().filter(|row| row.name == name)
    }

    /// A program's row. `python3.13` is read as `python`.
    pub(super) fn program(name: &str) -> Option<Self> {
        let name = [".exe", ".cmd", ".bat", ".ps1"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
        let unversioned = || name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').trim_end_matches('-');
        Self::named(name).or_else(|| Self::named(unversioned())).filter(|row| !row.name.contains(['@', ' ']))
    }

    pub(super) fn below(self, word: &str) -> Option<Self> {
        Self::named(&[self.name, " ", word].concat()).filter(|_| !word.contains(' '))
    }

    /// The row of a key in a part of the table. `a.*.c` stands for any middle, and `a*` for any end.
    pub(super) fn keyed(part: &str, key: &str) -> Option<Self> {
        let prefix = ["@", part, " "].concat();
        let rows = rows_from(&prefix).map_while(|row| Some((row.name.strip_prefix(&prefix)?, row)));
        let mut wild = rows.filter(|(pattern, _)| {
            pattern
                .split_once('*')
                .is_some_and(|(head, tail)| key.strip_prefix(head).is_some_and(|rest| rest.ends_with(tail)))
        });
        Self::named(&[&prefix, key].concat()).or_else(|| wild.next().map(|(_, row)| row))
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        self.usage.split_ascii_whitespace()
    }

    pub(super) fn acts(self) -> impl Iterator<Item = Act> {
        self.words().filter(|word| !word.starts_with(['-', '<'])).flat_map(acts::all)
    }

    pub(super) fn has(self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }

    pub(super) fn operands(self) -> impl Iterator<Item = Operand> {
        let operands = self.words().filter_map(|word| word.strip_prefix('<')?.split_once('>'));
        operands.map(|(acts, after)| Operand { acts, repeats: !after.is_empty() })
    }

    pub(super) fn options(self) -> impl Iterator<Item = Opt> {
        self.words().filter(|word| word.starts_with('-')).flat_map(|word| {
            let (names, acts) = word.split_once(['=', ':']).unwrap_or((word, ""));
            let takes_value = word[names.len()..].starts_with('=');
            names.split(',').map(move |name| Opt { name, takes_value, acts })
        })
    }
}

/// For each ecosystem, globs of the files that its tools obey.
pub(super) static OBEYED: LazyLock<Vec<(&str, Vec<String>)>> = LazyLock::new(|| {
    let files = |row: Row| row.words().map(str::to_owned).collect();
    rows_from("@obeys ").map_while(|row| Some((row.name.strip_prefix("@obeys ")?, files(row)))).collect()
});

pub(super) fn obeyed(ecosystem: &str) -> &'static [String] {
    OBEYED.iter().find(|(name, _)| *name == ecosystem).map_or(&[], |(_, files)| files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_of_the_table_is_known() {
        for row in rows_from("").filter(|row| !row.name.starts_with("@obeys")) {
            let name = row.name;
            let bare = row.words().filter(|word| !word.starts_with(['-', '<']));
            let words = bare.chain(row.operands().map(|operand| operand.acts)).chain(row.options().map(|opt| opt.acts));
            for word in words.flat_map(|words| words.split('+')).filter(|word| !word.is_empty()) {
                match Act::of(word) {
                    Some(Act::Project(files)) => {
                        assert!(files.is_empty() || !obeyed(files).is_empty(), "{name}: {word}")
                    }
                    Some(Act::Key(part)) => assert!(Row::named(&format!("@{part}")).is_some(), "{name}: {word}"),
                    act => assert!(act.is_some(), "{name}: {word}"),
                }
            }
            assert!(row.options().all(|opt| opt.name.starts_with('-')), "{name}");
        }
    }
}
