//! Compares a policy's glob with a folder or a shell's pattern, whose files are not known. Both are in lower case.

/// Whether the glob's files are kept under this folder.
pub(super) fn leads_to(folder: &str, glob: &str) -> bool {
    let names: Vec<&str> = folder.trim_end_matches('/').split('/').collect();
    let Some(floating) = glob.strip_prefix("**/") else {
        let wanted: Vec<&str> = glob.split('/').collect();
        return names.len() < wanted.len() && names.iter().zip(wanted).all(|(name, wanted)| overlap(name, wanted));
    };
    let wanted: Vec<&str> = floating.split('/').collect();
    let is_hidden = floating.starts_with('.');
    let ends_in = |count: usize| {
        let Some((above, tail)) = names.len().checked_sub(count).map(|at| names.split_at(at)) else { return false };
        // Many a project has a `library` or a `run`, and few have a `.config`.
        (is_hidden || is_home(above)) && tail.iter().zip(&wanted).all(|(name, wanted)| overlap(name, wanted))
    };
    (is_hidden && is_home(&names)) || (1..wanted.len()).any(ends_in)
}

/// A home folder, or a folder above one.
fn is_home(names: &[&str]) -> bool {
    matches!(names, ["~" | ""] | ["", "root" | "home" | "users"] | ["", "home" | "users", _] | [_, "users", _])
}

/// Whether some file matches both, and the pattern says enough to single it out.
///
/// `src/*.py` could match `sitecustomize.py`, and is aimed at nothing. `.claude/*.json` and `cred*` are.
pub(super) fn is_aimed_at(pattern: &str, glob: &str) -> bool {
    let names: Vec<&str> = pattern.split('/').collect();
    let inside = glob.strip_suffix("/**");
    let floating = inside.unwrap_or(glob).strip_prefix("**/");
    let wanted: Vec<&str> = floating.or(inside).unwrap_or(glob).split('/').collect();
    let fits = |(start, window): (usize, &[&str])| {
        let is_placed = (floating.is_some() || start == 0) && (inside.is_some() || start + window.len() == names.len());
        let pairs = || window.iter().zip(&wanted);
        is_placed
            && pairs().all(|(name, wanted)| overlap(name, wanted))
            && pairs().any(|(name, wanted)| singles_out(name, wanted))
    };
    names.windows(wanted.len()).enumerate().any(fits)
}

fn singles_out(name: &str, wanted: &str) -> bool {
    let stem = |text: &'_ str| {
        text.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(text.len(), |(stem, _)| stem.len())
    };
    let letters = name[..stem(name)].bytes().filter(u8::is_ascii_alphanumeric).count();
    // A glob with a free start, such as `*.pem`, overlaps with every `name*`.
    (name.starts_with('.') && wanted.starts_with('.')) || (letters >= 2 && !wanted.starts_with('*'))
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Letter(char),
    AnyLetter,
    AnyRun,
}

fn pieces(name: &str) -> Vec<Piece> {
    let (mut all, mut chars) = (Vec::new(), name.chars());
    while let Some(next) = chars.next() {
        all.push(match next {
            '*' => Piece::AnyRun,
            '?' => Piece::AnyLetter,
            '[' => chars.find(|c| *c == ']').map_or(Piece::AnyRun, |_| Piece::AnyLetter),
            '{' => chars.find(|c| *c == '}').map_or(Piece::AnyRun, |_| Piece::AnyRun),
            letter => Piece::Letter(letter),
        });
    }
    all
}

/// Whether one name could match both. A shell's wildcard never stands for the dot that hides a file.
fn overlap(name: &str, wanted: &str) -> bool {
    let is_wild = |text: &str| text.contains(['*', '?', '[', '{']);
    if (wanted.starts_with('.') && !name.starts_with('.')) || !(is_wild(name) || is_wild(wanted)) {
        return name == wanted;
    }
    let (left, right) = (pieces(name), pieces(wanted));
    // `row[j]` says whether the pieces of `left` so far and the first `j` of `right` can spell the same start.
    let mut row = vec![false; right.len() + 1];
    row[0] = true;
    for one in left.iter().map(Some).chain([None]) {
        let mut next = vec![false; row.len()];
        for at in 0..row.len() {
            let other = right.get(at);
            if !row[at] {
                continue;
            } else if one == Some(&Piece::AnyRun) || other == Some(&Piece::AnyRun) {
                next[at] = true;
                row.get_mut(at + 1).into_iter().for_each(|reached| *reached = true);
            } else if let (Some(one), Some(other)) = (one, other) {
                next[at + 1] |= one == other || *one == Piece::AnyLetter || *other == Piece::AnyLetter;
            }
        }
        row = if one.is_some() { next } else { row };
    }
    row[right.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_leads_to_a_glob_that_names_it_or_that_lies_in_a_home() {
        for (folder, glob, expected) in [
            ("/home/a/.config", "**/.config/gcloud/**", true),
            ("/w/.vscode", "**/.vscode/tasks.json", true),
            ("~", "**/.ssh/**", true),
            ("/", "**/.ssh/**", true),
            ("/users/a/library", "**/library/keychains/**", true),
            ("/etc", "/etc/shadow*", true),
            ("/w/library", "**/library/keychains/**", false),
            ("/home/a/shop", "**/.ssh/**", false),
            ("~", "**/*.pem", false),
            ("/opt", "/etc/shadow*", false),
        ] {
            assert_eq!(leads_to(folder, glob), expected, "{folder} {glob}");
        }
    }

    #[test]
    fn a_pattern_is_aimed_at_what_it_singles_out() {
        for (pattern, glob, expected) in [
            ("~/.bash*c", "**/.bashrc", true),
            ("~/.*", "**/.bashrc", true),
            ("/w/.claude/*.json", "**/.claude/settings*.json", true),
            ("/home/a/.a?s/cred*", "**/.aws/**", true),
            ("/e[t]c/sh*", "/etc/shadow*", true),
            ("src/*.py", "**/sitecustomize.py", false),
            ("src/test_*", "**/*.pem", false),
            ("~/*", "**/.bashrc", false),
            ("~/.zsh*", "**/.bashrc", false),
            ("/w/etc/sh*", "/etc/shadow*", false),
        ] {
            assert_eq!(is_aimed_at(pattern, glob), expected, "{pattern} {glob}");
        }
    }
}
