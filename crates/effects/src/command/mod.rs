//! Reads a shell command into what it would do. Nothing is run, and no file is looked at.
//!
//! `lift` and `grammar` parse a line, `walk` follows its branches and `expand` works out its words. `invoke` then
//! reads each simple command by its row in `table`, and `record` writes down the effects.

mod acts;
mod arguments;
mod braces;
mod builtins;
mod copy;
mod editors;
mod envelope;
mod expand;
mod expression;
mod find;
mod grammar;
mod inline;
mod invoke;
mod lift;
mod operands;
mod reader;
mod record;
mod settings;
mod simple;
mod source;
mod table;
mod tokens;
mod walk;

pub(crate) use reader::Reader;
pub(crate) use tokens::Syntax;
use wardsmith_core::Access;

use crate::marks;
use crate::script::{Script, Start};

/// Reads a line for bash. What cannot be worked out is listed in [`Script::doubts`].
pub fn read(line: &str, start: &Start) -> Script {
    let mut reader = Reader::new(start);
    reader.line(&marks::cleared(line), None);
    reader.finish()
}

/// Reads a program and its arguments that are passed with no shell.
pub fn read_words(words: &[String], start: &Start) -> Script {
    let words: Vec<String> = words.iter().map(|word| marks::cleared(word).into_owned()).collect();
    let mut reader = Reader::new(start);
    reader.command(&words, None);
    reader.finish()
}

/// Whether the table has this program.
pub(crate) fn is_known_program(name: &str) -> bool {
    table::Row::program(name).is_some()
}

/// The globs by which some build tool obeys this file, as [`Run::Project`](crate::script::Run::Project) gives them.
pub fn obeyed_as(path: &str) -> impl Iterator<Item = &'static str> {
    let path = format!("/{}", path.to_lowercase());
    table::OBEYED.iter().flat_map(|(_, globs)| globs).map(String::as_str).filter(move |glob| {
        let subject = if glob.contains('/') { &path } else { path.rsplit('/').next().unwrap_or_default() };
        wardsmith_core::matching::wildcard(glob, subject)
    })
}

/// Whether a program would take the value for an option, were a tool to pass it on as an argument.
pub fn is_option_like(value: &str) -> bool {
    let rest = value.trim_start().strip_prefix('-');
    rest.is_some_and(|rest| rest.starts_with(|c: char| c == '-' || c.is_alphabetic()))
}

/// Whether the script is understood in full, and does nothing but read on this machine.
pub fn only_reads(script: &Script) -> bool {
    let Script { commands: _, variables: _, files, contacts, runs, hazards, sql, doubts, alters } = script;
    files.iter().all(|file| file.access == Access::Read)
        && !alters
        && contacts.is_empty()
        && runs.is_empty()
        && hazards.is_empty()
        && sql.is_empty()
        && doubts.is_empty()
}
