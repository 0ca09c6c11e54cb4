//! What a value looks like: random, made of words, or a stand-in for a secret.

use std::sync::LazyLock;

/// The lists in `data/secrets/words.txt`.
static LISTS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
    let mut lists: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in include_str!("../../data/secrets/words.txt").lines().filter(|line| !line.starts_with('#')) {
        match (line.strip_prefix('['), lists.last_mut()) {
            (Some(name), _) => lists.push((name.trim_end_matches(']'), Vec::new())),
            (None, Some((_, words))) => words.extend(line.split_whitespace()),
            (None, None) => {}
        }
    }
    lists
});

fn list(name: &str) -> &'static [&'static str] {
    LISTS.iter().find(|list| list.0 == name).map_or(&[], |list| &list.1)
}

pub(super) fn is_listed(name: &str, word: &str) -> bool {
    list(name).iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// In a long random text any short word turns up by chance, so there it counts only if written in one case.
fn holds_listed(name: &str, value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    list(name).iter().any(|word| {
        lower.match_indices(word).any(|(at, _)| {
            let rest = value.get(at + 1..at + word.len()).unwrap_or_default();
            word.len() > 5 || rest == rest.to_lowercase() || value[at..at + word.len()] == word.to_uppercase()
        })
    })
}

/// `${NAME}`, `<key>`, `{{ secret }}`, `%s` and the like.
pub(super) fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| !is_random(name) && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let inside = |ends: &&str| value.strip_prefix(&ends[..1])?.strip_suffix(&ends[1..]);
    let is_wrapped = ["<>", "{}", "[]", "%%", "``"]
        .iter()
        .filter_map(inside)
        .any(|name| !name.contains(['<', '"', '\'', ',', ':']) && !is_random(name));
    is_wrapped
        || ["${", "$(", "{{", "#{", "%(", "<%"].iter().any(|opener| value.contains(opener))
        || value.strip_prefix('$').is_some_and(|name| name.len() < 2 || is_name(name))
        || ["op://", "vault:", "arn:", "env:", "ENC[", "!"]
            .iter()
            .any(|start| value.strip_prefix(start).is_some_and(|rest| start.len() > 1 || is_words(rest)))
}

pub(super) fn is_placeholder(value: &str) -> bool {
    let longest_run = value.as_bytes().chunk_by(|a, b| a == b).map(<[u8]>::len).max().unwrap_or(0);
    is_reference(value)
        || (longest_run >= 3 && longest_run * 2 >= value.len())
        || (value.len() <= 200 && holds_listed("placeholder", value))
        || is_documented(value)
}

pub(super) fn is_documented(value: &str) -> bool {
    holds_listed("documented", value)
}

pub(super) fn is_made_up(value: &str) -> bool {
    value.len() <= 80 && holds_listed("made-up", value)
}

/// Whether letters, digits and case alternate as they do by chance, and not as in words.
pub(super) fn is_random(value: &str) -> bool {
    let bytes = value.as_bytes();
    let switches = |pair: &&[u8]| {
        let (a, b) = (pair[0], pair[1]);
        let are_plain = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        are_plain && (a.is_ascii_digit() != b.is_ascii_digit() || (a.is_ascii_lowercase() && b.is_ascii_uppercase()))
    };
    let count = bytes.windows(2).filter(switches).count();
    // A type such as `Ed25519PrivateKey` is mostly capitalised words.
    let words = value
        .split(|c: char| c.is_ascii_uppercase())
        .skip(1)
        .map(|rest| rest.bytes().take_while(u8::is_ascii_lowercase).count());
    let words: Vec<usize> = words.filter(|length| *length >= 2).map(|length| length + 1).collect();
    if words.iter().any(|length| *length >= 6) && words.iter().sum::<usize>() * 5 >= bytes.len() * 2 && count < 8 {
        return false;
    }
    let has_digit = bytes.iter().any(u8::is_ascii_digit);
    let is_number = |run: &str| run.len() >= 20 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    (has_digit && count >= 4 && (count * 6 >= bytes.len() || count >= 8))
        || (count >= 6 && count * 5 >= bytes.len())
        || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_number)
}

/// A name or phrase, as in `db_password`, `args.apiKey` or `not-set`.
pub(super) fn is_words(value: &str) -> bool {
    !is_random(value) && value.chars().all(|c| c.is_alphabetic() || "_-. ".contains(c))
}

/// A call, an index, a type or a member, with which code passes a value along.
pub(super) fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '@', ':', '(', '[', '{', '!']);
    let (head, rest) =
        value.split_at(value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(value.len()));
    let is_member = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !is_random(rest);
    let member = [".", "::", "->", "?."].iter().find_map(|joint| rest.strip_prefix(joint));
    !is_random(head)
        && !head.starts_with(|c: char| c.is_ascii_digit())
        && (rest.starts_with(['(', '[', '<']) || rest.starts_with("!(") || member.is_some_and(is_member))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_list_has_words_in_lower_case() {
        assert_eq!(super::LISTS.len(), 12);
        for (name, words) in super::LISTS.iter() {
            assert!(!words.is_empty() && words.iter().all(|word| *word == word.to_lowercase()), "{name}");
        }
    }
}
