//! Tells a line that plainly holds no secret from one that may, in a file that is named like a credential's.

use heck::ToSnakeCase;

use super::labels::Label;
use super::values;

const MAX_LINE: usize = 4096;
/// A tool's field, a file's name and a line's own key may stand before a value.
const MAX_KEYS: usize = 6;

pub(super) fn is_plain(line: &str) -> bool {
    let line = line.trim();
    if line.starts_with("index ") && line.contains("..") && line.len() < 100 {
        return true;
    }
    let is_part = |c: char| c.is_ascii_alphanumeric() || "+/_-.~".contains(c);
    let is_opaque =
        |word: &str| word.len() >= 10 && values::is_random(word) && !is_path(word) && !values::is_placeholder(word);
    line.len() <= MAX_LINE
        && !line.split(|c| !is_part(c)).any(is_opaque)
        && !line.contains(['\0', '\u{FFFD}'])
        && is_plain_part(line, MAX_KEYS)
}

fn is_plain_part(line: &str, keys: usize) -> bool {
    let line = without_margin(line);
    let text = line.trim_start_matches(['#', ';', '*', '>', ' ']);
    let text = text.strip_prefix("// ").unwrap_or(text);
    let is_comment = text.len() < line.len();
    if !text.contains(char::is_alphanumeric) || line.starts_with("```") || line.starts_with("@@") {
        return true;
    }
    // Several settings on one line, as in compact JSON.
    let members = text.strip_prefix('{').filter(|rest| rest.trim_start().starts_with('"'));
    if let Some(members) = members.filter(|_| keys > 0) {
        return members.split([',', '{', '}']).all(|member| is_plain_part(member, keys - 1));
    }
    let Some((key, value)) = pair(text).filter(|_| keys > 0) else {
        return is_comment
            || is_statement(text)
            || is_prose(text)
            || is_path(text)
            || (values::is_placeholder(text) && !text.contains([' ', ':', '@', ',']))
            || is_section(text)
            || is_spaced_setting(text);
    };
    let is_code = value.ends_with([',', ';', '{', '(', ')']) || text.contains(" = ");
    let value = value.split(" #").next().unwrap_or(value).trim().trim_end_matches([',', ';']);
    let bare = value.trim_matches(['"', '\'']);
    if !bare.contains(char::is_alphanumeric)
        || (!bare.contains([' ', '=', '@']) && values::is_placeholder(bare) && !bare.contains("://"))
    {
        return true;
    }
    let is_passed_on = bare == value
        && is_code
        && (values::is_expression(value) || (values::is_words(value) && text.ends_with([',', ';'])));
    let key = key.to_snake_case();
    if is_secret_name(&key) {
        let is_switch = ["true", "false", "null", "none"].iter().any(|word| word.eq_ignore_ascii_case(bare));
        let is_stand_in = values::is_reference(bare) || (!bare.contains("://") && values::is_placeholder(bare));
        return is_passed_on || is_switch || is_stand_in || (is_comment && is_prose(bare));
    }
    if values::is_listed("wrapper", &key.replace('_', "")) || pair(without_margin(value)).is_some() {
        return values::is_listed("setting-value", bare) || is_plain_part(value, keys - 1);
    }
    let is_named = is_setting_name(&key);
    let mut items = bare.split([',', ' ', '[', ']', '"', '\'']).filter(|item| !item.is_empty());
    is_passed_on
        || is_prose(without_margin(bare))
        || values::is_reference(bare)
        || items.all(|item| is_setting(item, is_named))
}

/// A line without the number, the file's name or the diff's mark that a tool put before it.
fn without_margin(line: &str) -> &str {
    let line = line.trim();
    let line = line
        .split_once(':')
        .filter(|(name, _)| is_path(name) && !name.starts_with("//"))
        .map_or(line, |(_, rest)| rest);
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = numbered.strip_prefix(['\t', '→', ':', '|']).filter(|_| (1..7).contains(&(line.len() - numbered.len())));
    rest.unwrap_or(if numbered.is_empty() && line.len() < 4 { "" } else { line })
        .trim_start_matches(['+', '-', ' ', '\t'])
}

/// The last word of a key, and its value.
fn pair(text: &str) -> Option<(&str, &str)> {
    let is_sign = |(at, sign): &(usize, &str)| {
        *sign == "=" || text[..*at].ends_with('"') || text[at + 1..].chars().next().is_none_or(char::is_whitespace)
    };
    let (at, _) = text.match_indices(['=', ':']).find(is_sign)?;
    let key = text[..at].trim().trim_matches(['"', '\'']);
    let is_key = key.split(' ').count() <= 3 && !key.contains(['(', '<', ',']) && !key.contains("://");
    // What ends in `=` may be encoded text.
    let is_padding =
        text[at..].trim_matches('=').is_empty() && key.contains(char::is_lowercase) && key.contains(char::is_uppercase);
    (is_key && !is_padding)
        .then(|| (key.rsplit(' ').next().unwrap_or(key), text[at + 1..].trim_start_matches(['=', '>']).trim()))
}

fn is_setting_name(key: &str) -> bool {
    key.split('_')
        .any(|word| [word, word.trim_end_matches('s')].iter().any(|word| values::is_listed("setting-key", word)))
}

/// A setting with a space for a sign, as `ssh` has them: `HostName a.example`.
fn is_spaced_setting(text: &str) -> bool {
    text.split_once(' ').is_some_and(|(key, value)| {
        let is_named = key.starts_with(char::is_uppercase) && is_setting_name(&key.to_snake_case());
        is_named && !is_secret_name(&key.to_snake_case()) && !value.contains(' ') && is_setting(value, true)
    })
}

fn is_secret_name(key: &str) -> bool {
    const WORDS: &[&str] = &[
        "pass",
        "pw",
        "pin",
        "key",
        "keys",
        "auth",
        "salt",
        "pepper",
        "seed",
        "cookie",
        "credential",
        "credentials",
        "mnemonic",
        "psk",
        "otp",
    ];
    let last = key.rsplit('_').find(|word| word.parse::<u32>().is_err()).unwrap_or(key);
    let is_about = values::is_listed("setting-key", last)
        || ["length", "ttl", "expiry", "timeout", "days", "seconds", "minutes", "id"].contains(&last);
    Label::of(key).is_some()
        || WORDS.contains(&last)
        || (!is_about && ["password", "secret", "token"].iter().any(|word| key.contains(word)))
}

fn is_setting(value: &str, is_named: bool) -> bool {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || ".:/-^~v".contains(c));
    let is_amount = value.contains(|c: char| c.is_ascii_digit())
        && unit.len() <= 2
        && value.split(['.', ':', '/', '-']).all(|part| part.len() <= 8);
    let is_url = value.split_once("://").is_some_and(|(_, rest)| {
        let password = rest.split_once('@').and_then(|(login, _)| login.split_once(':')).map(|(_, password)| password);
        password.is_none_or(|password| values::is_listed("empty", password) || values::is_placeholder(password))
    });
    let is_word = value.len() <= 64 && !(value.contains(':') && value.contains('@'));
    is_amount
        || is_url
        || is_path(value)
        || values::is_listed("setting-value", value)
        || (is_named && is_word && !value.contains("://"))
}

fn is_path(text: &str) -> bool {
    let name = text.rsplit(['/', '\\']).next().unwrap_or(text);
    let is_file = name
        .rsplit_once('.')
        .is_some_and(|(_, end)| (1..=7).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase()));
    let first = text.trim_start_matches(['/', '.', '~']).split('/').next().unwrap_or_default();
    let is_rooted =
        text.starts_with(['/', '.', '~']) && !text.starts_with("//") && !first.contains(|c: char| c.is_ascii_digit());
    !text.contains([' ', '=', '@', ','])
        && !text.contains("//")
        && values::is_words(first.trim_end_matches(':'))
        && (is_rooted || (is_file && text.contains(['/', '\\'])))
}

fn is_section(text: &str) -> bool {
    (text.starts_with('[') && text.ends_with(']') && !text.contains(','))
        || (text.starts_with('<') && text.ends_with('>') && text.matches('<').count() == 1 && !text.contains('"'))
}

/// Code that gives no text to anything named like a secret.
fn is_statement(text: &str) -> bool {
    let first = text.split([' ', '(', ':', ';']).next().unwrap_or(text);
    let is_code = values::is_listed("keyword", first)
        || (text.ends_with(['{', '}', '(', ')', ';', ',']) && (text.contains([' ', '(']) || text.ends_with(',')));
    let is_quoted_alone = text.starts_with(['"', '\'']);
    is_code && !is_quoted_alone && !(text.contains(['"', '\'']) && names_a_password(text) && !text.contains("env"))
}

fn names_a_password(text: &str) -> bool {
    let lower = text.to_lowercase();
    ["password", "passwd", "passphrase", "login"].iter().any(|word| lower.contains(word))
}

/// A sentence. A list of words may be a passphrase, and `machine … password …` is a login.
fn is_prose(text: &str) -> bool {
    let words: Vec<&str> =
        text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
    let is_mixed = |word: &&str| {
        word.len() >= 6
            && word.contains(char::is_alphabetic)
            && word.contains(char::is_numeric)
            && !word.contains(['/', '.'])
    };
    let is_sentence = text.starts_with(char::is_uppercase)
        || text.ends_with(['.', ':', '?', '!'])
        || text.contains(", ")
        || (words.iter().any(|word| values::is_listed("small-word", word))
            && !words.iter().any(|word| names_a_password(word)));
    let tells = words.windows(2).any(|pair| names_a_password(pair[0]) && pair[1] == "is");
    words.len() >= 3 && is_sentence && !tells && !words.iter().any(is_mixed)
}
