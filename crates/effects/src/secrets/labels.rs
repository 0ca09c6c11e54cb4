//! Secrets that are known by what stands before them: a label, or a URL's user name.

use heck::ToSnakeCase;
use wardsmith_core::SecretKind;

use super::tokens::Hit;
use super::values;

const MAX_LABEL: usize = 64;
const MAX_VALUE: usize = 200;

/// What a name says of its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Token,
    /// A machine's password, as in `db_password`.
    Credential,
    /// A person's.
    Password,
    /// A card's or a passport's number.
    Number,
    /// `token` or `auth` alone, which also name things that grant nothing.
    Vague,
}

impl Label {
    pub(super) fn of(name: &str) -> Option<Self> {
        const ENDS: &[&str] =
            &["key", "ret", "ken", "ord", "swd", "ase", "ass", "pwd", "ata", "uth", "ion", "ber", "cvv", "ssn", "pat"];
        let end = name.get(name.len().checked_sub(3)?..)?;
        if !ENDS.iter().any(|known| known.eq_ignore_ascii_case(end)) {
            return None;
        }
        let name = name.to_snake_case();
        let words: Vec<&str> = name.split('_').collect();
        let (last, before) = words.split_last()?;
        let qualifier = before.last().copied().unwrap_or_default();
        // As in `PGPASSWORD` and `apikey`.
        let ending = ["password", "passwd", "passphrase", "secret", "token", "key"]
            .into_iter()
            .find(|word| last.ends_with(word));
        let qualifier =
            ending.and_then(|word| last.strip_suffix(word)).filter(|start| !start.is_empty()).unwrap_or(qualifier);
        Some(match (qualifier, ending.unwrap_or(last)) {
            (_, "secret") | ("key", "data" | "base") => Self::Token,
            (_, "key") if values::is_listed("secret-key", qualifier) => Self::Token,
            ("", "token" | "auth" | "authorization") => Self::Vague,
            (_, "token") if !values::is_listed("harmless-token", qualifier) => Self::Token,
            ("github" | "gh" | "gitlab", "pat") => Self::Token,
            (_, "password" | "passwd" | "passphrase")
                if qualifier.is_empty() || values::is_listed("person", qualifier) =>
            {
                Self::Password
            }
            (_, "password" | "passwd" | "passphrase") => Self::Credential,
            ("db" | "database" | "smtp" | "mail" | "mysql" | "redis" | "admin" | "root" | "ftp", "pass" | "pwd") => {
                Self::Credential
            }
            ("card" | "passport", "number") | (_, "cvv" | "ssn") => Self::Number,
            _ => return None,
        })
    }
}

pub(super) fn find(text: &str) -> Vec<Hit> {
    // An element's `>` and the space after an option part a label from its value too.
    let follows_option = |at: usize| {
        let name = text.as_bytes()[..at]
            .iter()
            .rev()
            .take(MAX_LABEL)
            .take_while(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte));
        text[at - name.count()..at].starts_with("--")
    };
    let has_options = text.contains("--");
    let hit = |(at, byte): (usize, u8)| match byte {
        b':' if text[at..].starts_with("://") => in_url(text, at + 3),
        b':' | b'=' => labelled(text, at),
        b'>' if text[at + 1..].starts_with(char::is_alphanumeric) => {
            labelled(text, at).filter(|(kind, _)| kind.is_some())
        }
        b' ' if has_options && follows_option(at) => {
            labelled(text, at).filter(|(_, value)| values::is_random(&text[value.clone()]))
        }
        _ => None,
    };
    text.bytes().enumerate().filter_map(hit).collect()
}

fn in_url(text: &str, start: usize) -> Option<Hit> {
    let length = text
        .bytes()
        .skip(start)
        .take(2 * MAX_VALUE)
        .take_while(|byte| byte.is_ascii_graphic() && !b"/\"'`\\".contains(byte))
        .count();
    let (login, host) = text[start..start + length].rsplit_once('@')?;
    let (user, password) = login.split_once(':').filter(|(_, password)| password.len() >= 4)?;
    if values::is_placeholder(password)
        || values::is_listed("empty", password)
        || password == user
        || login.contains(['[', '(', '?', ',']) && !values::is_random(password)
    {
        return None;
    }
    let host = host.split(':').next().unwrap_or(host);
    let is_nowhere =
        !host.contains('.') || host.starts_with("127.") || host.contains("example") || host.ends_with(".test");
    let is_real = values::is_random(password) || !is_nowhere;
    let at = start + user.len() + 1;
    // A word for a database on this machine is no secret, and would be met again in honest text.
    (is_real || !values::is_words(password))
        .then(|| ((is_real && !values::is_made_up(password)).then_some(SecretKind::Tokens), at..at + password.len()))
}

/// The name before the sign at `at`, and where it starts.
fn label_before(text: &str, at: usize) -> Option<(Label, usize)> {
    let count = |end: usize, test: fn(&u8) -> bool| {
        text.as_bytes()[..end].iter().rev().take(MAX_LABEL).take_while(|byte| test(byte)).count()
    };
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let end = at - count(at, |byte| b" \t\"'\\]*".contains(byte));
    let mut start = end - count(end, is_name);
    start += usize::from(start < end && text[..start].ends_with('\\'));
    let own = Label::of(&text[start..end]);
    // `API key` and `card number` are two words. Before `password`, any word may stand in prose.
    let is_short = ["key", "token", "number"].iter().any(|word| word.eq_ignore_ascii_case(&text[start..end]));
    if is_short && text[..start].ends_with(' ') {
        let first = start - 1 - count(start - 1, is_name);
        let is_telling = values::is_listed("secret-key", &text[first..start - 1]) || own.is_none();
        return Label::of(&text[first..end]).filter(|_| is_telling).or(own).map(|label| (label, start));
    }
    own.map(|label| (label, start))
}

fn labelled(text: &str, sign: usize) -> Option<Hit> {
    let (label, start) = label_before(text, sign)?;
    let after = &text[sign + 1..];
    if after.starts_with(':') || (after.starts_with('=') && text[sign..].starts_with('=')) {
        return None;
    }
    let after = after.strip_prefix(['=', '>']).unwrap_or(after);
    let spaced = after.trim_start_matches([' ', '\t']);
    let unescaped = spaced.strip_prefix('\\').unwrap_or(spaced);
    let is_quoted = unescaped.starts_with(['"', '\'']);
    let rest = if is_quoted { &unescaped[1..] } else { spaced };
    let scheme = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| rest.strip_prefix(scheme));
    let rest = scheme.unwrap_or(rest);
    let is_in_link = text[..start].ends_with(['?', '&']);
    let is_value = |byte: &u8| byte.is_ascii_graphic() && !b"\"',;\\`".contains(byte) && !(is_in_link && *byte == b'&');
    let whole = &rest[..rest.bytes().take(MAX_VALUE).take_while(is_value).count()];
    let whole = whole.split("</").next().unwrap_or(whole);
    let value = if is_quoted { whole } else { whole.trim_end_matches([')', ']', '}', '.', ':']) };
    let is_pointer = value.contains("://") || (value.starts_with(['/', '.', '~']) && !values::is_random(value));
    if value.len() < 4 - usize::from(label == Label::Number)
        || is_pointer
        || value.starts_with(['<', '{', '[', '%'])
        || values::is_placeholder(whole)
        || values::is_listed("empty", value)
        || (!is_quoted && (values::is_expression(whole) || whole.starts_with('(') || whole.starts_with("&[")))
    {
        return None;
    }
    let at = text.len() - rest.len()..text.len() - rest.len() + value.len();
    let is_words = values::is_words(value.trim_start_matches(['&', '*', '_']));
    let is_name = value.contains('_')
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !values::is_random(value);
    let is_passed_on = rest[value.len()..].starts_with([',', ';', ')'])
        || value.starts_with(['&', '*'])
        || (is_name && text[..sign].ends_with(' '));
    if (is_words || is_name) && ((!is_quoted && is_passed_on) || Label::of(value).is_some()) {
        return None;
    }
    if is_words {
        // A plain word after a label is as likely to be a type, a variable or prose as a secret.
        return (label != Label::Vague && label != Label::Number).then_some((None, at));
    }
    let is_random = values::is_random(value);
    let line = &text[text.floor_char_boundary(start.saturating_sub(MAX_VALUE))..start];
    let is_connection = || {
        line.ends_with([';', ' ', '&', '?'])
            && ["Server=", "Host=", "host=", "Source=", "jdbc:"]
                .iter()
                .any(|key| line.rsplit('\n').next().is_some_and(|line| line.contains(key)))
    };
    let is_long = value.len() >= 16
        && (is_quoted || !rest[value.len()..].starts_with([',', ';']) && !rest[value.len()..].starts_with(" |"))
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value.contains(char::is_alphabetic)
        && value.matches(char::is_numeric).count() > 3;
    let kind = match label {
        Label::Vague if !is_random || value.len() < 16 || is_in_link => return None,
        Label::Token if is_in_link && text[start..].starts_with("X-Amz") => return None,
        _ if values::is_made_up(value) => None,
        Label::Token | Label::Vague => (is_random || is_long).then_some(SecretKind::Tokens),
        Label::Credential => (value.len() >= 6).then_some(SecretKind::Tokens),
        Label::Password => Some(if is_connection() { SecretKind::Tokens } else { SecretKind::Passwords }),
        Label::Number => None,
    };
    Some((kind, at))
}
