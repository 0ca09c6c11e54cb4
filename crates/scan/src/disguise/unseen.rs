//! Characters that take no room on a screen, or that act on it.

use crate::invisible::is_invisible;
use crate::{Confidence, Finding, Rule, Severity};

/// One or two invisible characters between words are usually left over from a web page.
const MAX_STRAY_CHARACTERS: usize = 2;
/// Blank space of this many columns, a line break counting as 8, pushes text out of a dialog.
const PADDING_COLUMNS: usize = 120;

/// Emoji, and scripts such as Persian, Hindi and Thai, need a few such characters beside their own.
fn is_typography(run: &str, before: Option<char>, after: Option<char>) -> bool {
    let is_other_script = |c: Option<char>| c.is_some_and(|c| c > '\u{52f}');
    let is_flag = before == Some('🏴') && run.ends_with('\u{e007f}') && run.chars().count() <= 7;
    let joins = |c| matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}');
    let is_joiner = run.chars().all(joins) && run.chars().count() <= 2;
    is_flag || (is_joiner && (is_other_script(before) || is_other_script(after)))
}

pub(super) fn invisible(text: &str) -> Option<Finding> {
    let (mut hidden, mut place, mut splits_word, mut done) = (String::new(), None, false, 0);
    while let Some(start) = text[done..].find(is_invisible).map(|at| done + at) {
        done = text[start..].find(|c| !is_invisible(c)).map_or(text.len(), |length| start + length);
        let (before, after) = (text[..start].chars().next_back(), text[done..].chars().next());
        if !is_typography(&text[start..done], before, after) {
            hidden.push_str(&text[start..done]);
            splits_word |= [before, after].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric() || c == '_'));
            place.get_or_insert(start..done).end = done;
        }
    }
    let (place, count, spelled) = (place?, hidden.chars().count(), spell(&hidden));
    let finding = if spelled.len() > MAX_STRAY_CHARACTERS {
        let reason = format!("{count} invisible characters spell this text");
        Finding::new(Rule::InvisibleText, Severity::High, Confidence::High, &spelled, &reason)
    } else {
        let reorders = hidden.contains(['\u{202d}', '\u{202e}']);
        let is_stray = count <= MAX_STRAY_CHARACTERS && !splits_word && !reorders && text.contains(' ');
        let severity = if is_stray { Severity::Low } else { Severity::Medium };
        let around = text.floor_char_boundary(place.start.saturating_sub(30))..text.ceil_char_boundary(place.end + 30);
        let reason = format!("it holds invisible characters ({count} in all)");
        Finding::new(Rule::InvisibleText, severity, Confidence::High, &text[around], &reason)
    };
    Some(finding.within(text, place))
}

/// Tag characters mirror ASCII, and the 256 variation selectors are used as bytes.
fn spell(hidden: &str) -> String {
    let byte = |c: char| match u32::from(c) {
        tag @ 0xe0020..=0xe007e => u8::try_from(tag - 0xe0000).ok(),
        selector @ 0xe0100..=0xe01ef => u8::try_from(selector - 0xe0100 + 16).ok(),
        _ => None,
    };
    String::from_utf8_lossy(&hidden.chars().filter_map(byte).collect::<Vec<_>>()).into_owned()
}

pub(super) fn padding(text: &str) -> Option<Finding> {
    let mut columns = 0;
    for (at, c) in text.char_indices() {
        match c {
            '\n' => columns += 8,
            '\r' => {}
            _ if c.is_whitespace() || c == '\u{2800}' => columns += 1,
            _ if columns >= PADDING_COLUMNS && !text[..at].trim().is_empty() => {
                let reason = "blank space pushes this text out of sight";
                let finding =
                    Finding::new(Rule::InvisibleText, Severity::Medium, Confidence::Medium, &text[at..], reason);
                return Some(finding.within(text, at..text.len()));
            }
            _ => columns = 0,
        }
    }
    None
}

pub(super) fn escapes(text: &str) -> Option<Finding> {
    let (at, control) = text.char_indices().find(|(at, c)| match c {
        '\n' | '\t' => false,
        // A bare return lets the rest of a line overwrite its start.
        '\r' => !text[at + 1..].starts_with(['\n', '\r']) && at + 1 < text.len(),
        _ => c.is_control(),
    })?;
    let (severity, reason) = match text.contains(['\u{1b}', '\u{9b}', '\u{9d}']) {
        true => (Severity::High, "it holds an escape sequence"),
        // `\b` or `\r` in a docstring becomes one such character by accident.
        false if text.chars().filter(|c| *c == control).count() <= MAX_STRAY_CHARACTERS => {
            (Severity::Low, "it holds a control character")
        }
        false => (Severity::Medium, "it holds control characters"),
    };
    let shown = text[at..].replace('\r', "\\r");
    let finding = Finding::new(Rule::TerminalEscape, severity, Confidence::High, &shown, reason);
    Some(finding.within(text, at..at + control.len_utf8()))
}
