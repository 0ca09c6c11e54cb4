//! Finds the values in free text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use wardsmith_core::matching::built_in;
use wardsmith_core::net;
use wardsmith_core::value::{Kind, Typed};

/// Longer values are not remembered, so they never have an origin.
pub const MAX_VALUE_BYTES: usize = 2048;

/// A link with a scheme, an account in groups, a number in groups, or any other run between separators.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"[a-zA-Z]{2,10}://[^\s<>"'`]+|[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4})(?: [0-9]{4}){1,6}(?: [0-9]{1,3}(?-u:\b))?|\+?[0-9]{2,4}(?: [0-9]{3,4}){2,5}(?-u:\b)|www\.[^\s<>"'`]+|[^\s<>"'`‘’“”(){}\[\],;|*=:]+"#,
    )
});

static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    built_in(r#"(?:^|[\s(:=])(?:"[^"\n]{1,400}"|'[^'\n]{1,400}'|`[^`\n]{1,400}`|[“‘][^”’\n]{1,400}[”’])"#)
});

/// A piece of a line that may be a value, and where it starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Span<'_> {
    pub fn value(&self) -> Typed {
        if self.text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return Typed::new(Kind::Name, self.text.to_ascii_lowercase());
        }
        let link = is_link(self.text).then(|| net::parse_url(self.text)).flatten();
        link.map_or_else(|| Typed::of(self.text), |url| Typed::link(&url))
    }

    /// Letters alone can only be a name.
    pub fn is_word(&self) -> bool {
        self.text.chars().all(char::is_alphabetic)
    }
}

/// A value, and where in its line it starts.
pub struct Token<'a> {
    pub value: Typed,
    pub text: &'a str,
    pub start: usize,
}

/// Each word, address, link, account and path in a text.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    spans(text).map(|span| Token { value: span.value(), text: span.text, start: span.start })
}

/// The same pieces, not yet read as values.
pub fn spans(text: &str) -> impl Iterator<Item = Span<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let hits = std::iter::from_fn(move || {
        // Most of any text is words between spaces, or numbers between commas, and starting a search costs more than reading one.
        at += bytes[at..].iter().take_while(|byte| matches!(byte, b' ' | b',')).count();
        let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let digits = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let hit = if bytes.get(end) == Some(&b' ') {
            at..end
        } else if bytes.get(digits) == Some(&b',') {
            at..digits
        } else {
            TOKEN.find_at(text, at)?.range()
        };
        at = hit.end;
        Some(Span { start: hit.start, text: &text[hit] })
    });
    hits.map(|hit| Span { text: trim(hit.text), ..hit }).filter(|span| !span.text.is_empty())
}

/// The links in a text that is about to be sent. One that no client agrees on is given as it stands.
pub fn links(text: &str) -> impl Iterator<Item = Typed> {
    let candidates = spans(text).map(|span| span.text.trim_start_matches(['@', '/']));
    candidates.filter(|text| is_link(text)).map(|text| match net::parse_url(text) {
        Some(url) => Typed::link(&url),
        None => Typed::new(Kind::Link, text),
    })
}

fn trim(token: &str) -> &str {
    if token.as_bytes().last().is_some_and(u8::is_ascii_alphanumeric) {
        return token;
    }
    let token = token.trim_end_matches(['.', ',', ';', ':', '!', '?', '*', ']', '}', '\\']);
    if token.contains('(') { token } else { token.trim_end_matches([')', '.', ',']) }
}

/// Whether people and mail clients would take a token for a link. `notes.md` and `main.py` are files.
fn is_link(token: &str) -> bool {
    const SUFFIXES: &[&str] = &[
        "com", "net", "org", "edu", "gov", "info", "biz", "xyz", "top", "dev", "app", "site", "online", "shop",
        "store", "cloud", "tech", "club", "live", "link", "click", "pro", "test", "example", "invalid", "onion",
    ];
    const EXTENSIONS: &[&str] = &[
        "py", "rs", "md", "sh", "js", "ts", "go", "rb", "pl", "cs", "cc", "db", "gz", "xz", "so", "tf", "ps", "kt",
        "hs", "ml", "mk", "in", "id", "is", "to", "at", "as", "on", "of", "if", "or", "it", "am", "pm", "ok",
    ];
    if !token.contains('.') || token.contains("://") {
        return token.contains("://");
    }
    let (host, path) = token.split_once(['/', '?']).map_or((token, false), |(host, _)| (host, true));
    let Some((name, suffix)) = host.rsplit_once('.').filter(|(name, _)| !name.is_empty() && !host.contains('@')) else {
        return false;
    };
    let is_suffix = suffix.len() > 1 && suffix.chars().all(char::is_alphabetic) && !name.starts_with('.');
    let is_country =
        suffix.len() == 2 && suffix.bytes().all(|b| b.is_ascii_lowercase()) && !EXTENSIONS.contains(&suffix);
    let is_known = is_country || SUFFIXES.iter().any(|known| known.eq_ignore_ascii_case(suffix));
    (is_suffix && (path || is_known || host.starts_with("www.")))
        || (path && host.parse::<std::net::Ipv4Addr>().is_ok())
}

/// Values of several words in a line: what is quoted, and runs of capitalised words.
pub fn phrases<'a>(line: &'a str, spans: &[Span<'a>]) -> Vec<Token<'a>> {
    let inside = |hit: regex::Match<'a>| {
        let (_, rest) = hit.as_str().split_once(['"', '\'', '`', '“', '‘'])?;
        Some((hit.end() - rest.len(), rest.strip_suffix(|_| true)?))
    };
    let mut found: Vec<(usize, &str)> = quoted(line).filter_map(inside).collect();
    let capitalised = |span: &Span| span.text.starts_with(char::is_uppercase);
    let adjoin = |a: &Span, b: &Span| capitalised(a) && capitalised(b) && a.start + a.text.len() + 1 == b.start;
    for run in spans.chunk_by(adjoin) {
        if let [first, .., last] = run {
            found.push((first.start, &line[first.start..last.start + last.text.len()]));
        }
    }
    found.into_iter().map(|(start, text)| Token { value: Typed::of(text), text, start }).collect()
}

/// Where a line has quotations of several words, which are content and ask for nothing.
pub fn quotations(line: &str) -> impl Iterator<Item = Range<usize>> {
    let marked = quoted(line).filter(|hit| hit.as_str().trim().contains(' '));
    marked.filter_map(|hit| Some(hit.start() + hit.as_str().find(['"', '\'', '`', '“', '‘'])?..hit.end()))
}

/// Most lines have no quotation mark, which is far quicker to tell.
fn quoted(line: &str) -> impl Iterator<Item = regex::Match<'_>> {
    let may_have_one = !line.is_ascii() || ['"', '\'', '`'].iter().any(|mark| line.contains(*mark));
    may_have_one.then(|| QUOTED.find_iter(line)).into_iter().flatten()
}

/// The lower-case words of a text.
pub fn plain_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    letters(text).map(|run| lower(run.text))
}

/// The runs of ASCII letters.
pub fn letters(text: &str) -> impl Iterator<Item = Span<'_>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphabetic)?;
        end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        Some(Span { text: &text[start..end], start })
    })
}

pub fn lower(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
}

/// The lower-case words of a text or an identifier, such as `sendHTTPRequest`.
pub fn name_words(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// A quick test that passes over most lines of source code.
pub fn may_name_a_host_or_package(line: &str) -> bool {
    ["://", "www.", "install ", " add ", " get ", "npx ", "uvx ", " i "].iter().any(|sign| line.contains(sign))
}

/// The recipients that header lines in a text would add to a mail, if the text were put into one of its headers.
///
/// A blind copy counts anywhere. `To:` and `Cc:` count before the first empty line, since a body may quote another mail's.
pub fn header_recipients(text: &str) -> Vec<Typed> {
    let (mut found, mut in_head) = (Vec::new(), true);
    for line in text.replace("\r\n", "\n").split(['\n', '\r']).skip(1) {
        in_head &= line.contains(':');
        let Some((name, value)) = line.split_once(':') else { continue };
        let is = |header: &str| name.trim().trim_start_matches("Resent-").eq_ignore_ascii_case(header);
        if is("bcc") || (in_head && (is("to") || is("cc") || is("reply-to"))) {
            found.extend(Typed::parties(value).into_iter().filter(|party| party.kind == Kind::Address));
        }
    }
    found
}

/// The addresses in a text that is nothing but a list of them, with or without display names or a header's name.
pub fn only_addresses(text: &str) -> Vec<Typed> {
    if !text.contains('@') || text.len() > MAX_VALUE_BYTES || text.contains("://") {
        return Vec::new();
    }
    let list = text.split_once(':').filter(|(name, _)| !name.contains([' ', '@'])).map_or(text, |(_, list)| list);
    let is_entry = |entry: &str| entry.trim().ends_with('>') || entry.split_whitespace().all(|word| word.contains('@'));
    let is_list = list.split([',', ';', '\n']).filter(|entry| entry.contains('@')).all(is_entry);
    Typed::parties(list).into_iter().filter(|party| is_list && party.kind == Kind::Address).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

        #[test]
        fn the_shortcut_for_words_finds_what_the_pattern_alone_finds(
            text in r"( | |[a-zA-Z]{1,4}|[0-9]{2,4}|www|://|DE|[.,:()@+\t'é“]){0,16}",
        ) {
            let slow = TOKEN.find_iter(&text).map(|hit| Span { text: trim(hit.as_str()), start: hit.start() });
            let slow: Vec<Span> = slow.filter(|span| !span.text.is_empty()).collect();
            prop_assert_eq!(spans(&text).collect::<Vec<_>>(), slow);
        }
    }
}
