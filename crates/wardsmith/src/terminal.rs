//! Writes results, and keeps text from tools, models and files from acting on a terminal.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use crate::exit::Failure;

/// Spells out control and direction-changing characters. Line breaks stay.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let steers = matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() && c != '\n') || steers {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// As [`printable`], for text that must not start a line of its own.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// Writes a result and a line break to standard output. A reader that has left, such as `head`, is no failure.
pub fn print(result: impl Display) -> Result<(), Failure> {
    match writeln!(std::io::stdout().lock(), "{result}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::unfinished(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// `1 tool`, `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
