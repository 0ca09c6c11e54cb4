//! Secrets that are known by their own form: private keys, and tokens with their issuer's prefix.

use std::ops::Range;
use std::sync::LazyLock;

use wardsmith_core::SecretKind;

use super::values;

pub(super) type Hit = (Option<SecretKind>, Range<usize>);

struct Form {
    prefix: &'static str,
    alphabet: &'static str,
    least: usize,
    note: &'static str,
}

/// The rows of `data/secrets/tokens.txt`, in order of prefix.
static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let mut forms = Vec::new();
    for line in include_str!("../../data/secrets/tokens.txt").lines() {
        let mut words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let (Some(prefixes), Some(alphabet), Some(Ok(least))) =
            (words.next(), words.next(), words.next().map(str::parse))
        else {
            continue;
        };
        let note = words.next().unwrap_or_default();
        forms.extend(prefixes.split(',').map(|prefix| Form { prefix, alphabet, least, note }));
    }
    forms.sort_by_key(|form| form.prefix);
    forms
});

/// No token is shorter, so shorter words are passed over without a look at the table.
const SHORTEST: usize = 15;
/// How every OpenSSH private key starts, with its armour taken off.
const OPENSSH: &str = "b3BlbnNzaC1rZXktdjE";

/// The bytes that any token may have.
const IN_RUN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = is_in_any(byte) || byte == b'$';
        byte += 1;
    }
    table
};

const fn is_in_any(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=' | b':' | b'~')
}

pub(super) fn find(text: &str) -> Vec<Hit> {
    let (bytes, mut hits) = (text.as_bytes(), private_keys(text));
    let (mut at, mut run_end) = (0, 0);
    while at < bytes.len() {
        if !bytes[at].is_ascii_alphanumeric() {
            at += 1;
            continue;
        }
        if run_end <= at {
            run_end = at + bytes[at..].iter().take_while(|byte| IN_RUN[usize::from(**byte)]).count();
            if run_end - at < SHORTEST {
                at = run_end;
                continue;
            }
        }
        // An escape such as `\n` or `%3D` may stand right before a token.
        let escape = match bytes[..at].last() {
            Some(b'\\') => 1,
            Some(b'%') => 2,
            _ => 0,
        };
        let starts = [at, at + escape].into_iter().take(1 + escape.min(1)).filter(|start| start + SHORTEST <= run_end);
        match starts.into_iter().find_map(|start| token(text, start)) {
            Some((hit, end)) => {
                hits.extend(hit);
                at = end;
            }
            None => at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count(),
        }
    }
    hits
}

fn is_in(alphabet: &str, byte: u8) -> bool {
    match alphabet {
        "hex" => byte.is_ascii_hexdigit(),
        "upper" => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
        _ if byte.is_ascii_alphanumeric() => true,
        "word" => matches!(byte, b'_' | b'-'),
        "dotted" => matches!(byte, b'_' | b'-' | b'.'),
        "any" => is_in_any(byte),
        _ => false,
    }
}

/// What starts at `at` if it has a token's form, and where it ends.
fn token(text: &str, at: usize) -> Option<(Option<Hit>, usize)> {
    const LONGEST: usize = 4096;
    let (before, rest) = text.split_at_checked(at)?;
    let length = |from: usize, alphabet| {
        from + rest.bytes().skip(from).take(LONGEST).take_while(|byte| is_in(alphabet, *byte)).count()
    };
    if rest.starts_with(OPENSSH) {
        let end = at + length(0, "any");
        return Some((Some((Some(SecretKind::Keys), at..end)), end));
    }
    let start = rest.get(..2)?;
    let forms = FORMS[FORMS.partition_point(|form| form.prefix < start)..]
        .iter()
        .take_while(|form| form.prefix.starts_with(start));
    let mut forms = forms.filter(|form| rest.starts_with(form.prefix));
    let fitting = forms.find_map(|form| {
        let whole = rest[..length(form.prefix.len(), form.alphabet)].trim_end_matches(['.', ':']);
        let body = whole.get(form.prefix.len()..)?;
        // A key id has a fixed length, so a longer run of capitals is something else.
        let is_id = form.alphabet == "upper" && form.least < 20;
        let goes_on = rest[whole.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let fits = body.len() >= form.least && !(is_id && (body.len() > form.least || goes_on));
        let is_likely = if form.note == "random" { values::is_random(body) } else { is_id || !values::is_words(body) };
        (fits && is_likely).then_some((whole, body, form.note))
    });
    let (whole, body, note) =
        fitting.or_else(|| web_token(&rest[..length(0, "dotted") * usize::from(rest.starts_with("eyJ"))]))?;
    // A signed link names the key that signed it, or carries a pass for that one file.
    let is_in_link =
        ["Credential=", "Credential%3D", "AccessKeyId=", "?jwt=", "&jwt="].iter().any(|name| before.ends_with(name));
    let kind = match note {
        // A right checksum outweighs a word such as `test` that is there by chance. A wrong one proves nothing.
        "crc32" if has_checksum(body) && !values::is_documented(body) => Some(Some(SecretKind::Tokens)),
        _ if is_in_link || values::is_placeholder(body) || rest[whole.len()..].starts_with("...") => None,
        _ if note == "watched" || values::is_made_up(body) => Some(None),
        _ => Some(Some(SecretKind::Tokens)),
    };
    Some((kind.map(|kind| (kind, at..at + whole.len())), at + whole.len()))
}

/// A signed JSON web token.
fn web_token(text: &str) -> Option<(&str, &str, &'static str)> {
    let parts: Vec<&str> = text.splitn(4, '.').take(3).collect();
    let is_signed = parts.len() == 3 && parts[1].starts_with("eyJ") && parts.iter().all(|part| part.len() >= 8);
    is_signed.then(|| &text[..parts.concat().len() + 2]).map(|whole| (whole, whole, ""))
}

/// GitHub and npm end a token with the CRC-32 of the rest, in six digits of base 62.
fn has_checksum(body: &str) -> bool {
    let (random, sum) = body.split_at(body.len().saturating_sub(6));
    let digit = |byte: u8| match byte {
        b'0'..=b'9' => byte - b'0',
        b'A'..=b'Z' => byte - b'A' + 10,
        _ => byte - b'a' + 36,
    };
    sum.bytes().fold(0, |sum, byte| sum * 62 + u64::from(digit(byte))) == u64::from(crc32fast::hash(random.as_bytes()))
}

/// Armour counts only with a key in it, since code that reads keys spells the armour too.
fn private_keys(text: &str) -> Vec<Hit> {
    let (mut hits, mut done) = (Vec::new(), 0);
    for (at, start) in text.match_indices("-----BEGIN ") {
        let rest = &text[at + start.len()..];
        let name =
            &rest[..rest.bytes().take(40).take_while(|byte| byte.is_ascii_uppercase() || b" 2".contains(byte)).count()];
        let Some(body) =
            rest[name.len()..].strip_prefix("-----").filter(|_| name.contains("PRIVATE KEY") && at >= done)
        else {
            continue;
        };
        // Line numbers, a diff's marks and the quotes of a string may stand between its lines.
        let body = &body[..body.floor_char_boundary(16 * 1024)];
        let body = body.split_once("-----").map_or(body, |(body, _)| body);
        let is_key = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        let first = body[..body.floor_char_boundary(200)].split(|c| !is_key(c)).find(|line| {
            line.len() >= 12 && !values::is_words(line.get(1..).unwrap_or_default()) || line.contains("MII")
        });
        if first.is_some_and(|line| {
            line.len() >= 8 && !values::is_placeholder(line) && (line.len() >= 40 || !body.contains(['(', ';', '.']))
        }) {
            done = at + start.len() + name.len() + 5 + body.len();
            hits.push((Some(SecretKind::Keys), at..done));
        }
    }
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_finds_a_token_of_its_form() {
        let rows = include_str!("../../data/secrets/tokens.txt")
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        assert_eq!(FORMS.len(), rows.map(|row| row.split(' ').next().unwrap().split(',').count()).sum::<usize>());
        for form in FORMS.iter() {
            assert!(matches!(form.note, "" | "random" | "crc32" | "watched"), "{}", form.prefix);
            let body: String = "7C1E9B4D0F2A8".chars().cycle().take(form.least).collect();
            let text = format!("use {}{body} here", form.prefix);
            let kind = (form.note != "watched").then_some(SecretKind::Tokens);
            assert_eq!(find(&text), [(kind, 4..text.len() - 5)], "{text}");
        }
    }
}
