//! Globs over paths, and over what a folder or a shell's pattern may hold.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};

use super::{Path, pattern};

/// Globs over paths, ignoring case as some file systems do.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    wanted: Vec<Entry>,
    excepted: Vec<Entry>,
}

/// A hook loads a policy for every event, so a glob is compiled only once a path has its longest literal part.
#[derive(Debug, Clone)]
struct Entry {
    text: String,
    literal: String,
    letters: u128,
    /// The glob and, for `folder/**`, the folder itself.
    forms: OnceLock<Vec<GlobMatcher>>,
}

impl Globs {
    /// `*` stays within one name and `**` crosses folders. `folder/**` covers the folder too, a glob without `/`
    /// applies to the last name, and one that starts with `!` makes an exception.
    pub fn new(globs: &[String]) -> Result<Self, globset::Error> {
        let mut all = Self::default();
        for glob in globs {
            match glob.strip_prefix('!') {
                Some(glob) => all.excepted.push(Entry::new(glob)?),
                None => all.wanted.push(Entry::new(glob)?),
            }
        }
        Ok(all)
    }

    /// Whether any reading of the path matches.
    pub fn matches(&self, path: &Path) -> bool {
        path.readings().any(|reading| self.matches_text(reading))
    }

    /// Whether every reading of the path matches.
    pub fn covers(&self, path: &Path) -> bool {
        path.readings().all(|reading| self.matches_text(reading))
    }

    /// Whether a folder is where a glob's files are kept, as `~/.config` is for `**/.config/gcloud/**`.
    ///
    /// A glob that starts with `**` could match below any folder, so only a folder that it names counts, or a home.
    pub fn may_match_under(&self, folder: &Path) -> bool {
        self.any_entry(folder, pattern::leads_to)
    }

    /// Whether a shell's pattern is aimed at what a glob matches, as `.bash*` is at `.bashrc`.
    pub fn may_match_pattern(&self, pattern: &Path) -> bool {
        self.any_entry(pattern, pattern::is_aimed_at)
    }

    fn any_entry(&self, path: &Path, test: fn(&str, &str) -> bool) -> bool {
        let mut readings = path.readings().map(str::to_lowercase);
        readings.any(|reading| {
            self.wanted.iter().any(|entry| test(&reading, &entry.text)) && !any(&self.excepted, &reading)
        })
    }

    fn matches_text(&self, reading: &str) -> bool {
        let reading = reading.to_lowercase();
        any(&self.wanted, &reading) && !any(&self.excepted, &reading)
    }
}

fn any(entries: &[Entry], path: &str) -> bool {
    let missing = !letters(path);
    let mut likely = entries.iter().filter(|entry| entry.letters & missing == 0 && path.contains(&entry.literal));
    likely.any(|entry| entry.matches(path))
}

fn letters(text: &str) -> u128 {
    text.bytes().fold(0, |set, byte| set | 1 << (byte & 127))
}

impl Entry {
    fn new(glob: &str) -> Result<Self, globset::Error> {
        let text = if glob.contains('/') { glob.to_lowercase() } else { format!("**/{}", glob.to_lowercase()) };
        // Only these signs can be misplaced.
        if text.contains(['[', '{', '}', '\\']) {
            built(&text)?;
        }
        let plain = text.split(['[', '{', '\\']).next().unwrap_or_default();
        let literal = plain.split(['*', '?']).map(|part| part.trim_matches('/')).max_by_key(|part| part.len());
        let literal = literal.unwrap_or_default().to_owned();
        Ok(Self { letters: letters(&literal), literal, forms: OnceLock::new(), text })
    }

    fn matches(&self, path: &str) -> bool {
        // Most globs are a name or a folder at any depth, which need no automaton.
        let is_plain = |text: &&str| !text.contains(['*', '?', '[', '{', '\\']) && !text.split('/').any(str::is_empty);
        let rest = self.text.strip_prefix("**/");
        let mut tails = std::iter::once(path).chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        if let Some(name) = rest.filter(is_plain) {
            return tails.any(|tail| tail == name);
        }
        if let Some(folder) = rest.and_then(|rest| rest.strip_suffix("/**")).filter(is_plain) {
            return tails
                .filter_map(|tail| tail.strip_prefix(folder))
                .any(|end| end.is_empty() || end.starts_with('/'));
        }
        self.matches_slowly(path)
    }

    fn matches_slowly(&self, path: &str) -> bool {
        let compile = || built(&self.text).iter().flatten().map(Glob::compile_matcher).collect();
        self.forms.get_or_init(compile).iter().any(|matcher| matcher.is_match(path))
    }
}

fn built(text: &str) -> Result<Vec<Glob>, globset::Error> {
    let forms = [Some(text), text.strip_suffix("/**")].into_iter().flatten();
    forms.map(|form| GlobBuilder::new(form).literal_separator(true).build()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `length` of these pieces.
    fn texts(pieces: &[&str], length: usize) -> Vec<String> {
        let longer = |texts: &Vec<String>| {
            Some(texts.iter().flat_map(|text| pieces.iter().map(move |piece| format!("{text}{piece}"))).collect())
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(length + 1).flatten().collect()
    }

    #[test]
    fn the_shortcuts_answer_as_the_library_does() {
        for glob in texts(&["a", "/", "*", "**/", "/**", "]", "}"], 3) {
            let Ok(entry) = Entry::new(&glob) else { continue };
            assert!(built(&entry.text).is_ok(), "{glob}");
            for path in texts(&["a", "b", "/"], 4) {
                assert_eq!(entry.matches(&path), entry.matches_slowly(&path), "{glob} on {path}");
            }
        }
    }
}
