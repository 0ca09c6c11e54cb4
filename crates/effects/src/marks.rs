//! Private-use characters that stand in a word for what only the run will tell. Input is cleared of them first.

use std::borrow::Cow;

/// Starts the number of a piece that was lifted out of a line.
pub(crate) const LIFTED: char = '\u{F8F0}';
/// Text from the environment or from an ordinary program.
pub(crate) const UNKNOWN: char = '\u{F8F1}';
/// Text that was fetched, decoded or rearranged, so that it may be anything in disguise.
pub(crate) const OPAQUE: char = '\u{F8F2}';
/// A number, date or name without a `/`.
pub(crate) const PLAIN: char = '\u{F8F3}';
/// The next character is a wildcard.
pub(crate) const GLOB: char = '\u{F8F4}';
/// Parts two words that one expansion gave.
pub(crate) const BREAK: char = '\u{F8F5}';

pub(crate) const UNSEEN: [char; 2] = [UNKNOWN, OPAQUE];

pub(crate) fn is_mark(c: char) -> bool {
    (LIFTED..=BREAK).contains(&c)
}

pub(crate) fn has_marks(text: &str) -> bool {
    !text.is_ascii() && text.contains(is_mark)
}

pub(crate) fn cleared(text: &str) -> Cow<'_, str> {
    if has_marks(text) { text.replace(is_mark, "\u{FFFD}").into() } else { text.into() }
}

/// The text with `*` for each unknown part.
pub(crate) fn shown(text: &str) -> String {
    if !has_marks(text) {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            GLOB => {}
            BREAK => shown.push(' '),
            _ if !is_mark(c) => shown.push(c),
            _ if shown.ends_with('*') => {}
            _ => shown.push('*'),
        }
    }
    shown
}

/// Makes the text's wildcards count.
pub(crate) fn globbed(text: &str) -> String {
    let mut marked = String::with_capacity(text.len());
    let last_bracket = text.rfind(']').unwrap_or(0);
    for (at, c) in text.char_indices() {
        if (matches!(c, '*' | '?') || (c == '[' && at < last_bracket)) && !marked.ends_with(GLOB) {
            marked.push(GLOB);
        }
        marked.push(c);
    }
    marked
}

/// Resolves backslashes as `$'…'`, `printf` and most languages' strings do.
pub(crate) fn unescaped(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut chars = after.chars();
        let letter = chars.next().unwrap_or('\\');
        rest = chars.as_str();
        let (digits, radix, most) = match letter {
            'x' => (rest, 16, 2),
            'u' => (rest, 16, 4),
            'U' => (rest, 16, 8),
            '0'..='7' => (after, 8, 3),
            _ => ("", 8, 0),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        match (u32::from_str_radix(&digits[..length], radix), letter) {
            (Ok(code), _) => {
                // A shell cuts a word at a zero byte, and keeps only the low byte of an octal number.
                let code = if radix == 8 { code & 0xFF } else { code };
                plain.push(char::from_u32(code).filter(|c| !is_mark(*c) && *c != '\0').unwrap_or(OPAQUE));
                rest = &digits[length..];
            }
            (_, 'n') => plain.push('\n'),
            (_, 't') => plain.push('\t'),
            (_, 'r') => plain.push('\r'),
            (_, 'c') => plain.push(OPAQUE),
            (_, '\\' | '\'' | '"') => plain.push(letter),
            _ => plain.extend(['\\', letter]),
        }
    }
    plain + rest
}
