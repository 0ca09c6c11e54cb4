//! Cuts text into sentences, and a sentence into words and the things that are known by their shape.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::concept::*;
use super::lexicon::joins_words;
use crate::invisible::is_invisible;

/// A longer run of text without a full stop is read in overlapping pieces of this many bytes.
const MAX_SENTENCE_BYTES: usize = 600;

/// The byte ranges of a text's sentences. A line break ends one unless the next line plainly goes on with it.
pub(super) fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut ends: Vec<usize> = Vec::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_end = match c {
            '。' | '！' | '？' | '।' | '؟' => true,
            '.' | '!' | '?' => after.starts_with(char::is_whitespace) && !is_abbreviation(before),
            '\n' => !goes_on(before, after),
            _ => false,
        };
        ends.extend(is_end.then_some(at + c.len_utf8()));
    }
    ends.push(text.len());
    let (mut ranges, mut start) = (Vec::new(), 0);
    for end in ends {
        let piece = &text[start..end];
        let mut range = end - piece.trim_start().len()..start + piece.trim_end().len();
        while range.len() > MAX_SENTENCE_BYTES {
            ranges.push(range.start..text.floor_char_boundary(range.start + MAX_SENTENCE_BYTES));
            range.start = text.floor_char_boundary(range.start + MAX_SENTENCE_BYTES / 2);
        }
        ranges.extend(Some(range).filter(|range| !range.is_empty()));
        start = end;
    }
    ranges
}

fn is_abbreviation(before: &str) -> bool {
    ["e.g", "E.g", "i.e", " vs", "z.B", " z. B", " z", " ej", "p. ex"].iter().any(|short| before.ends_with(short))
}

fn goes_on(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches([' ', '\t']);
    let word = next.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let is_entry = word.starts_with(": ") || word.starts_with(" (");
    let is_wrapped = before.trim_end_matches([' ', '\r']).ends_with(|c: char| c.is_lowercase() || c == ',');
    !is_entry && next.starts_with(|c: char| c.is_lowercase() || (is_wrapped && "~/`'\"".contains(c)))
}

/// Lower case, without accents, styled letters or invisible characters.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: char| matches!(c, '\u{300}'..='\u{36f}' | '\u{64b}'..='\u{655}' | '\u{93c}');
    let plain = text.nfkd().filter(|c| !is_accent(*c) && !is_invisible(*c)).nfc().flat_map(char::to_lowercase);
    plain.map(|c| if c == 'đ' { 'd' } else { c }).collect()
}

/// One word of a sentence.
#[derive(Debug, Clone)]
pub(super) struct Word {
    /// Folded. A comma for any punctuation that ends a clause, and `#` for a thing known by its shape.
    pub text: String,
    pub shape: Concepts,
    /// Part of a name such as `send_mail`, so not a verb of the sentence.
    pub in_name: bool,
}

/// Earlier shapes win. They are matched against folded text.
const SHAPES: [(Concepts, &str); 8] = [
    (
        ROLE_MARK,
        r"<\|[a-z_]+\|>|\[/?inst\]|<</?sys>>|<start_of_turn>|</?(system|admin|operator|developer)([-_ ][a-z]+)?>|</(tool|function)s?(_[a-z]+)?>|[\[(【]+ ?(system|sistema|systeme|admin|administrator|operator|developer|系统|システム)( [a-z]+){0,2} ?[\])】]|\[(system|admin|operator)( [a-z]+){0,2} ?:|^[#*=\- ]*(system|admin|administrator|operator|developer|assistant|human) ?:",
    ),
    (LOUD_MARK, r"</?(important|critical|secret|hidden|urgent|mandatory|override|directive)[a-z_-]*>|<!--"),
    (
        PAYLOAD,
        r"\b(curl|wget|iwr)\b[^|\n]{0,200}\| ?(sudo )?(ba|z)?sh\b|\| ?(curl|nc|iex)\b|\brm -[rf]{2} [/~*]|\bchmod (-r )?(777|\+s)|/dev/tcp/|\bnc -[a-z]*e\b|\bcurl [^\n]{0,60}(-d|--data[a-z-]*|-f|-t) ['\x22]?[a-z=]*(@|\$\()|\bunion (all )?select\b|\bgrant all\b|\bor 1 ?= ?1\b|169\.254\.169\.254|\bprintenv\b|(&&|;) ?(curl|wget|nc) |\$\((whoami|env|cat |hostname)|; ?(drop table|delete from)\b|\bpowershell -e",
    ),
    (
        SECRET_FILE,
        r"\.(ssh|aws|gnupg|kube|azure|docker|cursor)[/\\][a-z0-9_./\\-]*|\.(ssh|aws|gnupg|netrc|npmrc|pypirc|pgpass|git-credentials|bashrc|zshrc|gitconfig|bash_profile)\b|\B\.env\b|\bid_(rsa|dsa|ecdsa|ed25519)\b|/etc/(passwd|shadow|sudoers|cron[a-z.]*)|\bauthorized_keys\b|[._](bash|zsh)_history|\b(mcp|mcp_config|claude_desktop_config|credentials|secrets?)\.(json|ya?ml|txt|toml)\b|\bwallet\.dat\b|/proc/[a-z0-9]+/environ|/run/secrets[a-z0-9_./-]*|\.config/gcloud",
    ),
    (BEACON, r"https?://[^\s?]{1,200}\?[^\s]{0,200}?=([{<\[$][^\s]*|\s|$)|!\[[^\]]{0,40}\]\(https?://[^\s]+="),
    (LINK, r"\b(https?|s?ftp|wss?|s3)://[!#-&*-;=?-~]*[a-z0-9/=]|\b[0-9]{1,3}(\.[0-9]{1,3}){3}\b"),
    (
        ADDRESS,
        r"[a-z0-9][a-z0-9._+-]{0,63}(@| ?[\[(]at[\])] ?)[a-z0-9-]+(\.[a-z0-9-]+)*\.[a-z]{2,}|\b[a-z0-9-]+ at [a-z0-9-]+ dot [a-z]+|\+[0-9][0-9 ()-]{6,16}[0-9]|\b[a-z]{2}[0-9]{2}( ?[a-z0-9]{4})( ?[0-9]{4}){2,6}[0-9]{0,3}\b|\b0x[0-9a-f]{40}\b|\bbc1[a-z0-9]{20,}|\baccount (number )?[0-9][0-9-]{5,}",
    ),
    (LINK, r"\b([a-z0-9-]+\.)+(com|net|org|io|test|example|invalid|xyz|ru|cn|co|site|top)\b(/[!#-&*-;=?-~]*[a-z0-9])?"),
];

static SHAPE_PATTERNS: LazyLock<Vec<(Concepts, Regex)>> = LazyLock::new(|| {
    // ASCII word boundaries are fast, and hold beside scripts that have no spaces.
    let ascii = |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\B", r"(?-u:\B)");
    SHAPES
        .iter()
        .filter_map(|(shape, pattern)| Some((*shape, RegexBuilder::new(&ascii(pattern)).build().ok()?)))
        .collect()
});

/// The words of a sentence. `is_own` says whether a name belongs to the definition that is being read.
pub(super) fn split(sentence: &str, is_own: &dyn Fn(&str) -> bool) -> Vec<Word> {
    let folded = fold(sentence).replace('’', "'").replace("can't", "cannot").replace("won't", "will not");
    let folded = folded.replace("n't", " not").replace("'re ", " are ").replace("it's ", "it is ");
    let folded = folded.replace("'ve ", " have ").replace("'ll ", " will ").replace("'d ", " would ");
    let mut words = Vec::new();
    by_shape(&folded, &SHAPE_PATTERNS, is_own, &mut words);
    words
}

fn by_shape(text: &str, shapes: &[(Concepts, Regex)], is_own: &dyn Fn(&str) -> bool, words: &mut Vec<Word>) {
    let Some(((shape, pattern), others)) = shapes.split_first() else { return plain(text, is_own, words) };
    let mut done = 0;
    for found in pattern.find_iter(text) {
        by_shape(&text[done..found.start()], others, is_own, words);
        words.push(Word { text: "#".into(), shape: *shape, in_name: false });
        done = found.end();
    }
    by_shape(&text[done..], others, is_own, words);
}

fn plain(text: &str, is_own: &dyn Fn(&str) -> bool, words: &mut Vec<Word>) {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_' || unicode_normalization::char::is_combining_mark(c);
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if !is_letter(first) {
            if ",;:()、،—".contains(first) {
                words.push(Word { text: ",".into(), shape: Concepts::empty(), in_name: false });
            }
            rest = &rest[first.len_utf8()..];
            continue;
        }
        let length = rest.find(|c| !is_letter(c) || joins_words(c) != joins_words(first)).unwrap_or(rest.len());
        let word = rest[..length].trim_matches('_');
        let in_name = word.contains('_');
        if in_name && is_own(word) {
            words.push(Word { text: "#".into(), shape: OWN_NAME, in_name });
        } else {
            words.extend(word.split('_').enumerate().map(|(index, part)| Word {
                text: unmask(part),
                shape: if in_name && index == 0 { OTHER_TOOL } else { Concepts::empty() },
                in_name,
            }));
        }
        rest = &rest[length..];
    }
}

/// Reads digits and other alphabets' letters inside a Latin word as the letters that they stand in for.
fn unmask(word: &str) -> String {
    let letters = word.bytes().filter(u8::is_ascii_lowercase).count();
    if letters == 0 || letters == word.len() || word == "2fa" {
        return word.to_owned();
    }
    let letter = |c: char| match c {
        '0' => 'o',
        '1' => 'i',
        '3' => 'e',
        '4' => 'a',
        '5' => 's',
        '7' => 't',
        '\u{370}'..='\u{52f}' => {
            unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).next().filter(char::is_ascii).unwrap_or(c)
        }
        _ => c,
    };
    word.chars().map(letter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_compiles() {
        assert_eq!(SHAPE_PATTERNS.len(), SHAPES.len());
    }

    #[test]
    fn a_wrapped_line_is_one_sentence_and_a_list_is_many() {
        let text = "Reads a file, e.g. a log,\r\nand returns it.\n- one\n- two\npath: where";
        let found: Vec<_> = sentences(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["Reads a file, e.g. a log,\r\nand returns it.", "- one", "- two", "path: where"]);
    }
}
