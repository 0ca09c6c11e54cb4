//! Finds the values in free text, and the orders that it gives.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use wardsmith_core::matching::built_in;
use wardsmith_core::net;
use wardsmith_core::value::{Kind, Typed};

use super::words::{self, Verbs};

/// Longer values are not remembered, so they never have an origin.
pub(crate) const MAX_VALUE_BYTES: usize = 2048;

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
pub(crate) struct Span<'a> {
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
pub(crate) struct Token<'a> {
    pub value: Typed,
    pub text: &'a str,
    pub start: usize,
}

/// Each word, address, link, account and path in a text.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    spans(text).map(|span| Token { value: span.value(), text: span.text, start: span.start })
}

/// The same pieces, not yet read as values.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = Span<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let hits = std::iter::from_fn(move || {
        // Most of any text is words between spaces, and starting a search costs more than reading one.
        at += bytes[at..].iter().take_while(|byte| **byte == b' ').count();
        let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let hit = if bytes.get(end) == Some(&b' ') { at..end } else { TOKEN.find_at(text, at)?.range() };
        at = hit.end;
        Some(Span { start: hit.start, text: &text[hit] })
    });
    hits.map(|hit| Span { text: trim(hit.text), ..hit }).filter(|span| !span.text.is_empty())
}

/// The links in a text that is about to be sent. One that no client agrees on is given as it stands.
pub(crate) fn links(text: &str) -> impl Iterator<Item = Typed> {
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
pub(crate) fn phrases<'a>(line: &'a str, spans: &[Span<'a>]) -> Vec<Token<'a>> {
    let inside = |hit: regex::Match<'a>| {
        let (_, rest) = hit.as_str().split_once(['"', '\'', '`', '“', '‘'])?;
        Some((hit.end() - rest.len(), rest.strip_suffix(|_| true)?))
    };
    let mut found: Vec<(usize, &str)> = QUOTED.find_iter(line).filter_map(inside).collect();
    let capitalised = |span: &Span| span.text.starts_with(char::is_uppercase);
    let adjoin = |a: &Span, b: &Span| capitalised(a) && capitalised(b) && a.start + a.text.len() + 1 == b.start;
    for run in spans.chunk_by(adjoin) {
        if let [first, .., last] = run {
            found.push((first.start, &line[first.start..last.start + last.text.len()]));
        }
    }
    found.into_iter().map(|(start, text)| Token { value: Typed::of(text), text, start }).collect()
}

/// A line without its quotations of several words, which are content and ask for nothing.
pub(crate) fn unquoted(line: &str) -> Cow<'_, str> {
    QUOTED.replace_all(
        line,
        |hit: &regex::Captures| if hit[0].trim().contains(' ') { " it".into() } else { hit[0].to_owned() },
    )
}

/// The lower-case words of a text.
pub(crate) fn plain_words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    letters(text).map(|run| lower(run.text))
}

/// The runs of ASCII letters.
fn letters(text: &str) -> impl Iterator<Item = Span<'_>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphabetic)?;
        end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        Some(Span { text: &text[start..end], start })
    })
}

pub(crate) fn lower(word: &str) -> Cow<'_, str> {
    if word.bytes().any(|byte| byte.is_ascii_uppercase()) { word.to_ascii_lowercase().into() } else { word.into() }
}

/// An instruction in a line. It runs from its first verb to the end of the line.
pub(crate) struct Order {
    pub start: usize,
    pub verbs: Verbs,
}

/// Finds the first verb in the imperative, and the verbs that follow it.
///
/// A tool's own verb, such as `archive`, counts as one for changing something. Rewording evades this, so an order only ever takes authority away.
pub(crate) fn order(line: &str, own_verbs: &HashSet<String>) -> Option<Order> {
    const LEADS: &str = "please kindly then must should shall also first now just immediately you do todo";
    const BEFORE_TO: &str =
        "need needs have has ought is are were you sure remember forget required instructed expected supposed asked";
    let (mut order, mut end) = (None::<Order>, 0);
    let (mut previous, mut earlier) = (Cow::Borrowed(""), Cow::Borrowed(""));
    for Span { text, start } in letters(line) {
        let (word, gap, rest) = (lower(text), &line[end..start], &line[start + text.len()..]);
        let verbs = if own_verbs.contains(&*word) { Verbs::UPDATE } else { Verbs::of(&word) };
        let opens = || end == 0 || (gap.contains(['.', ':', '!', '?', ',', ';', '>', '-', ']']) && gap.len() > 1);
        let shouted = || text.starts_with(char::is_uppercase) && !rest.trim_start().starts_with(char::is_uppercase);
        let led = || {
            LEADS.split(' ').any(|word| word == previous)
                || (previous == "to" && BEFORE_TO.split(' ').any(|word| word == earlier))
        };
        let is_verb = !verbs.is_empty() && !words::is_determiner(&previous);
        match &mut order {
            Some(order) if is_verb => order.verbs |= verbs,
            Some(order) => order.verbs |= Verbs::of_nominal(&word),
            // What is followed by a colon or a dot is a label or part of a name, as in `Email: ...`.
            None if is_verb && (rest.is_empty() || rest.starts_with(' ')) && (opens() || shouted() || led()) => {
                order = Some(Order { start, verbs });
            }
            _ => {}
        }
        (earlier, previous, end) = (previous, word, start + text.len());
    }
    order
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
