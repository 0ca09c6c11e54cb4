//! Works out the text of an expression in source code, as far as the code spells it out.

use std::collections::BTreeMap;
use std::ops::Range;

use wardsmith_core::Access;

use super::acts::Act;
use super::table::Row;
use super::tokens::{Syntax, Token};
use crate::marks::{BREAK, OPAQUE, UNKNOWN};

const MAX_DEPTH: usize = 12;
const MAX_VALUE: usize = 16 * 1024;

#[derive(Debug)]
pub(super) enum Finding {
    Address {
        address: String,
        sends: bool,
    },
    File {
        name: String,
        access: Access,
        is_tree: bool,
    },
    Line(String),
    Words(Vec<String>),
    Variable(String),
    /// It runs text as code.
    Evaluates {
        is_decoded: bool,
    },
    TooLarge,
}

pub(super) struct Scanner<'a> {
    pub(super) tokens: &'a [Token<'a>],
    /// For each opening bracket, where it closes.
    pub(super) ends: Vec<usize>,
    pub(super) syntax: Syntax,
    pub(super) has_client: bool,
    pub(super) has_processes: bool,
    pub(super) values: BTreeMap<&'a str, String>,
    /// The code's own functions that pass an address on to the network, and whether they send.
    pub(super) wrappers: BTreeMap<&'a str, bool>,
    pub(super) findings: Vec<Finding>,
    pub(super) fuel: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn name(&self, at: usize) -> Option<&'a str> {
        if let Some(Token::Name(name)) = self.tokens.get(at) { Some(name) } else { None }
    }

    pub(super) fn is(&self, at: usize, signs: &str) -> bool {
        matches!(self.tokens.get(at), Some(Token::Sign(sign)) if signs.contains(*sign))
    }

    pub(super) fn burn(&mut self, fuel: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(fuel);
        self.fuel > 0
    }

    /// Where the first of `signs` outside brackets is, from `at` on.
    pub(super) fn until(&mut self, mut at: usize, end: usize, signs: &str) -> usize {
        while at < end && !self.is(at, signs) && self.burn(1) {
            at = if self.is(at, "([{") { self.ends[at] } else { at } + 1;
        }
        at.min(end)
    }

    /// The row of the name at `at`, with what stands before its dot or without.
    pub(super) fn row(&self, at: usize) -> Option<Row> {
        let name = self.name(at)?;
        let owner = if self.is(at.wrapping_sub(1), ".") { self.name(at.wrapping_sub(2)).unwrap_or("()") } else { "" };
        let exact = Row::named(&["@call ", owner, ".", name].concat());
        exact.or_else(|| {
            Row::named(&["@call ", name].concat()).filter(|_| Row::named(&["@mock ", owner].concat()).is_none())
        })
    }

    pub(super) fn arguments(&mut self, range: Range<usize>, depth: usize) -> Vec<String> {
        let (mut arguments, mut at) = (Vec::new(), range.start);
        while at < range.end && self.burn(1) {
            let end = self.until(at, range.end, ",");
            at += (at..end).take_while(|at| self.is(*at, "\n")).count();
            let is_named = self.name(at).is_some() && self.is(at + 1, "=:");
            if at < end {
                arguments.push(self.value(at + 2 * usize::from(is_named)..end, depth + 1));
            }
            at = end + 1;
        }
        arguments
    }

    /// The text of an expression as far as it is spelled out. A list's items are parted by [`BREAK`].
    pub(super) fn value(&mut self, range: Range<usize>, depth: usize) -> String {
        let (mut text, mut at) = (String::new(), range.start);
        if depth > MAX_DEPTH {
            return UNKNOWN.into();
        }
        while at < range.end && self.burn(1) && text.len() < MAX_VALUE {
            let follows_value =
                at > range.start && !matches!(self.tokens[at - 1], Token::Sign(sign) if !")]".contains(sign));
            match &self.tokens[at] {
                Token::Text(part) => text.push_str(part),
                Token::Sign('/') => text.push('/'),
                Token::Sign('%') => return with_slots(&text, &self.arguments(at + 1..range.end, depth)),
                // Slicing a known text rearranges it.
                Token::Sign('[') if follows_value => {
                    text = if text.starts_with(UNKNOWN) || text.contains(BREAK) { UNKNOWN } else { OPAQUE }.into();
                    at = self.ends[at];
                }
                Token::Sign('(' | '[' | '{') => {
                    text.push_str(&self.arguments(at + 1..self.ends[at], depth).join(&BREAK.to_string()));
                    at = self.ends[at];
                }
                Token::Name("new" | "await" | "try") | Token::Sign(_) => {}
                Token::Name("or" | "if" | "as") => break,
                Token::Name(_) => {
                    at = self.term(at, follows_value || self.is(at.wrapping_sub(1), "."), &mut text, depth)
                }
            }
            at += 1;
        }
        self.burn(text.len() / 64);
        text
    }

    /// Adds a name, a chain of names or a call to `text`, and returns where it ends.
    fn term(&mut self, first: usize, is_method: bool, text: &mut String, depth: usize) -> usize {
        let is_method = is_method && self.syntax != Syntax::Scripting;
        let mut at = first;
        while self.is(at + 1, ".")
            && self.name(at + 2).is_some()
            && !self.values.contains_key(self.name(at).unwrap_or_default())
            && self.burn(1)
        {
            at += 2;
        }
        let row = self.row(at);
        let has = |word| row.is_some_and(|row| row.has(word));
        let end =
            if self.is(at + 1, "(") || (has("variable") && self.is(at + 1, "[{")) { self.ends[at + 1] } else { at };
        let arguments = if row.is_some() && end > at { self.arguments(at + 2..end, depth) } else { Vec::new() };
        let is_home = |name: Option<&str>| matches!(name, Some("HOME" | "USERPROFILE" | "user.home"));
        let prints = row
            .into_iter()
            .flat_map(Row::acts)
            .find_map(|act| if let Act::Prints(text) = act { Some(text) } else { None });
        let first_argument = arguments.first().map(|first| &**first);
        match self.name(at).and_then(|name| self.values.get(name)).filter(|_| end == at) {
            Some(value) => text.push_str(value),
            None if has("decodes") => *text = OPAQUE.into(),
            None if is_home(self.name(at)) || is_home(first_argument) => text.push('~'),
            None if has("into") => {
                // `"".join(parts)` puts its own text between them, and a path's `join` a slash.
                let is_glue =
                    is_method && first >= 2 && matches!(&self.tokens[first - 2], Token::Text(glue) if glue.len() < 2);
                let glue = if is_glue { std::mem::take(text) } else { "/".into() };
                text.extend((is_method && !is_glue).then_some('/'));
                text.push_str(&arguments.join(&glue).replace(BREAK, &glue));
            }
            None if has("fill") && is_method => *text = with_slots(text, &arguments),
            None if has("fill") => {
                text.push_str(&with_slots(first_argument.unwrap_or_default(), arguments.get(1..).unwrap_or_default()))
            }
            None if has("text") => text.push_str(first_argument.filter(|_| !is_method).unwrap_or_default()),
            None if is_method && !text.is_empty() && !text.ends_with(UNKNOWN) && end > at => text.push(UNKNOWN),
            None if self.name(at).is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit())) => {
                text.push_str(self.name(at).unwrap_or_default())
            }
            None if prints.is_some() => text.push_str(prints.unwrap_or_default()),
            None if text.ends_with(UNKNOWN) => {}
            None => text.push(UNKNOWN),
        }
        end
    }

    /// What a method is called on, as in `Path("a").read_text()`.
    pub(super) fn receiver(&mut self, at: usize) -> String {
        let mut start = at.saturating_sub(1);
        while start > 0 && self.burn(1) {
            match self.tokens[start - 1] {
                Token::Name(_) if !self.is(start, ".(") => break,
                Token::Name("in" | "return" | "with" | "if") => break,
                Token::Name(_) | Token::Sign('.') => start -= 1,
                Token::Sign(')') => match (start.saturating_sub(64)..start).rfind(|open| self.ends[*open] == start - 1)
                {
                    Some(open) => start = open,
                    None => break,
                },
                _ => break,
            }
        }
        self.value(start..at.saturating_sub(1), 0)
    }
}

/// Fills `%s` and `{}` with the values, in order.
fn with_slots(template: &str, values: &[String]) -> String {
    let (mut text, mut rest) = (String::new(), template);
    let mut values = values.iter().flat_map(|value| value.split(BREAK));
    while let Some(at) = rest.find(['%', '{']) {
        text.push_str(&rest[..at]);
        let end =
            rest[at..].find(|c: char| if rest[at..].starts_with('%') { c.is_ascii_alphabetic() } else { c == '}' });
        rest = end.map_or("", |end| &rest[at + end + 1..]);
        match values.next() {
            Some(value) => text.push_str(value),
            None => text.push(UNKNOWN),
        }
    }
    text + rest
}
