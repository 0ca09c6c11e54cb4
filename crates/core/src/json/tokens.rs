//! Rewrites the few tokens that `serde_json` would refuse or round. Whether the text is JSON is still its to say.

use std::borrow::Cow;

use serde::de::Error as _;
use serde_json::value::RawValue;

use super::literal::KEY;

/// How a long number stands in a mended text.
const OPEN: &str = "{\"\u{fdd0}\":\"";
const CLOSE: &str = "\"}";
/// The significant digits that a double keeps.
const DOUBLE_DIGITS: usize = 17;

/// Replaces lone surrogates, and with `literals`, turns long numbers into literals.
pub(super) fn mend(text: &str, literals: bool) -> Result<Cow<'_, str>, serde_json::Error> {
    let (mut mended, mut copied, mut at) = (String::new(), 0, 0);
    let mut replace = |start: usize, length: usize, parts: &[&str]| {
        mended.push_str(&text[copied..start]);
        mended.extend(parts.iter().copied());
        copied = start + length;
    };
    while let Some(byte) = text.as_bytes().get(at) {
        at += match byte {
            b'"' => {
                let string = string_at(&text[at..], |escape| replace(at + escape, 6, &[r"\ufffd"]));
                if literals && is_key(string) && text[at + string.len()..].trim_ascii_start().starts_with(':') {
                    return Err(serde_json::Error::custom("the key U+FDD0 is reserved"));
                }
                string.len()
            }
            b'-' | b'0'..=b'9' if literals => {
                let length = text[at..].bytes().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte));
                let number = &text[at..at + length.count()];
                if is_long(number) {
                    replace(at, number.len(), &[OPEN, number, CLOSE]);
                }
                number.len()
            }
            _ => 1,
        };
    }
    Ok(if mended.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(mended + &text[copied..]) })
}

/// The string that `text` starts with, quotes and all. `lone` is told where each lone surrogate's escape starts.
fn string_at(text: &str, mut lone: impl FnMut(usize)) -> &str {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    let mut at = 1;
    while let Some(byte) = text.as_bytes().get(at) {
        at += match byte {
            b'"' => return &text[..=at],
            b'\\' => match unit(at) {
                Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
                Some(0xd800..=0xdfff) => {
                    lone(at);
                    6
                }
                _ => 2,
            },
            _ => 1,
        };
    }
    text
}

fn is_key(string: &str) -> bool {
    string.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(KEY)
        || string.eq_ignore_ascii_case(r#""\ufdd0""#)
}

/// Whether this is a number that neither a 64-bit integer nor a double holds.
fn is_long(number: &str) -> bool {
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, ""));
    if digits.len() <= DOUBLE_DIGITS && exponent.is_empty() {
        return false;
    }
    let lost = if exponent.is_empty() && !digits.contains('.') {
        number.parse::<i64>().is_err() && number.parse::<u64>().is_err()
    } else {
        digits.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count() > DOUBLE_DIGITS
            || number.parse().is_ok_and(f64::is_infinite)
    };
    lost && serde_json::from_str::<&RawValue>(number).is_ok()
}

/// Valid, mended JSON as a model would read it: no white space between tokens, and no escapes but `\"` and `\\`, so
/// that none hides a secret from a search.
pub(super) fn flatten(mut json: &str) -> Result<String, serde_json::Error> {
    let mut flat = String::with_capacity(json.len());
    while let Some(first) = json.chars().next() {
        if let Some((number, rest)) = json.strip_prefix(OPEN).and_then(|rest| rest.split_once(CLOSE)) {
            flat.push_str(number);
            json = rest;
        } else if first == '"' {
            let string = string_at(json, drop);
            if string.contains('\\') {
                let plain = serde_json::from_str::<String>(string)?;
                flat.extend(["\"", &plain.replace('\\', r"\\").replace('"', "\\\""), "\""]);
            } else {
                flat.push_str(string);
            }
            json = &json[string.len()..];
        } else {
            flat.extend(Some(first).filter(|first| !first.is_ascii_whitespace()));
            json = &json[first.len_utf8()..];
        }
    }
    Ok(flat)
}

/// Turns a flattened text back into JSON. Any control character in it stands inside a string.
pub(super) fn unflatten(flat: &str) -> String {
    let mut json = String::with_capacity(flat.len());
    for character in flat.chars() {
        match character {
            '\n' => json.push_str(r"\n"),
            '\0'..='\x1f' => json.push_str(&format!(r"\u{:04x}", u32::from(character))),
            _ => json.push(character),
        }
    }
    json
}
