//! Writes results, and keeps text from tools, models and files from acting on a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use crate::exit::{Failure, Finished, Outcome};

/// Spells out control and direction-changing characters. Line breaks stay.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// As [`printable`], for text that must not start a line of its own.
pub(crate) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// Prints a failure, and gives the process's status.
pub(crate) fn conclude(outcome: Outcome) -> u8 {
    let (status, message) = match outcome {
        Ok(Finished::Done) => return 0,
        Ok(Finished::Findings) => return 1,
        Err(Failure::Input(message)) => (2, message),
        Err(Failure::Unfinished(message)) => (3, message),
    };
    eprintln!("error: {}", printable(&message));
    status
}

/// Says on standard error what was passed over.
pub(crate) fn warn(text: impl Display) {
    eprintln!("warning: {}", one_line(&text.to_string()));
}

/// Writes a result and a line break to standard output. A reader that has left, such as `head`, is no failure.
pub(crate) fn print(result: impl Display) -> Result<(), Failure> {
    match writeln!(std::io::stdout().lock(), "{result}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::unfinished(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// As [`print`], for JSON, which may hold C1 controls and direction overrides as they are. It parses to the same value.
pub(crate) fn print_json(json: impl Display) -> Result<(), Failure> {
    let mut shown = String::new();
    for c in json.to_string().chars() {
        if steers(c) {
            shown.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            shown.push(c);
        }
    }
    print(shown)
}

fn steers(c: char) -> bool {
    (c.is_control() && c != '\n')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `1 tool`, `2 tools`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
