//! Finds the calls in source code that reach the network, files or a shell, and what they are given.
//!
//! A URL or path counts only as an argument of such a call, directly or through variables. The table's `@call` rows
//! name the calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wardsmith_core::Access;

use super::acts::Act;
use super::expression::{Finding, Scanner};
use super::table::Row;
use super::tokens::{self, Syntax, Token};
use crate::marks::{BREAK, OPAQUE, UNKNOWN};

/// Tokens that may be looked at, for each token of the code.
const FUEL: usize = 64;

pub(super) fn scan(code: &str, syntax: Syntax) -> Vec<Finding> {
    let tokens = &tokens::split(code, syntax)[..];
    let (mut ends, mut open) = (vec![tokens.len(); tokens.len()], Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Token::Sign('(' | '[' | '{') => open.push(at),
            Token::Sign(')' | ']' | '}') => open.pop().into_iter().for_each(|start| ends[start] = at),
            _ => {}
        }
    }
    let mentions = |library: &str| {
        let names: BTreeSet<&str> = tokens
            .iter()
            .filter_map(|token| match token {
                Token::Name(name) => Some(*name),
                Token::Text(text) => text.rsplit([':', '/']).next().filter(|name| name.len() < 20),
                Token::Sign(_) => None,
            })
            .collect();
        names.into_iter().any(|name| Row::named(&["@library ", name].concat()).is_some_and(|row| row.has(library)))
    };
    let mut scanner = Scanner {
        tokens,
        ends,
        syntax,
        has_client: mentions("url"),
        has_processes: mentions("line"),
        values: BTreeMap::new(),
        wrappers: BTreeMap::new(),
        findings: Vec::new(),
        fuel: tokens.len() * FUEL + 4096,
    };
    // Twice, since a constant or a function may be defined below its use.
    scanner.pass();
    scanner.findings.clear();
    scanner.pass();
    scanner.findings.extend((scanner.fuel == 0).then_some(Finding::TooLarge));
    scanner.findings
}

impl<'a> Scanner<'a> {
    fn pass(&mut self) {
        let mut function = None;
        for at in 0..self.tokens.len() {
            let Some(name) = self.name(at) else { continue };
            if matches!(self.name(at.wrapping_sub(1)), Some("def" | "function" | "func" | "fn" | "sub" | "fun")) {
                function = Some(name).filter(|_| self.row(at).is_none());
                continue;
            }
            self.binding(name, at);
            let is_call = self.is(at + 1, "(")
                || (self.syntax == Syntax::Scripting && matches!(self.tokens.get(at + 1), Some(Token::Text(_))));
            let row =
                if is_call || name.eq_ignore_ascii_case("env") || name == "environ" { self.row(at) } else { None };
            if row.is_some_and(|row| row.has("variable")) {
                self.variable(at);
            } else if is_call && (row.is_some() || self.wrappers.contains_key(name)) {
                let range = if self.is(at + 1, "(") {
                    at + 2..self.ends[at + 1]
                } else {
                    at + 1..self.until(at + 1, self.tokens.len(), "\n;")
                };
                let arguments = self.arguments(range.clone(), 0);
                match row {
                    Some(row) => self.call(row, at, &arguments, range, function),
                    None => self.addresses(&arguments, self.wrappers.get(name) == Some(&true)),
                }
            }
        }
    }

    /// `name = …`, `name := …`, `name: Type = …` and `name in […]`.
    fn binding(&mut self, name: &'a str, at: usize) {
        let sign = [at + 1, at + 2, at + 3]
            .into_iter()
            .find(|sign| self.is(*sign, "=") && (*sign == at + 1 || self.is(at + 1, ":")));
        let sign = sign.or(matches!(self.name(at + 1), Some("in" | "of"))
            .then_some(at + 1)
            .filter(|sign| self.is(sign + 1, "[(")));
        let is_keyword = self.is(at.wrapping_sub(1), "(,") && self.is(at + 1, "=");
        if let Some(sign) = sign.filter(|sign| !self.is(sign + 1, "=>") && !is_keyword) {
            let start = sign + 1 + usize::from(self.is(sign + 1, "\n"));
            let end = self.until(start, self.tokens.len(), "\n;,:)}");
            let value = self.value(start..end, 0);
            // A name that is used again for something unknown may still hold what it held.
            if !value.chars().eq([UNKNOWN]) {
                self.values.insert(name, value);
            }
        }
    }

    fn variable(&mut self, at: usize) {
        let is_method = self.is(at + 1, ".") && self.is(at + 3, "(");
        let name = match self.tokens.get(if is_method { at + 4 } else { at + 2 }) {
            Some(Token::Text(name)) if self.is(at + 1, "([{.") => name,
            Some(Token::Name(name)) if !is_method && self.is(at + 1, ".{") => *name,
            _ => "*",
        };
        self.findings.push(Finding::Variable(name.to_owned()));
    }

    fn addresses(&mut self, arguments: &[String], sends: bool) {
        let urls =
            arguments.iter().take(3).flat_map(|argument| argument.split(BREAK)).filter(|argument| is_url(argument));
        self.findings.extend(urls.map(|url| Finding::Address { address: url.to_owned(), sends }));
    }

    fn call(&mut self, row: Row, at: usize, arguments: &[String], range: Range<usize>, function: Option<&'a str>) {
        let first = arguments.first().cloned().unwrap_or_default();
        let is_weak = row.has("any");
        // Ruby and Perl take a command's words as several arguments.
        let is_spread = self.syntax == Syntax::Scripting && arguments.len() > 1 && !first.contains(' ');
        let file = |name: &str, access| Finding::File { name: name.to_owned(), access, is_tree: row.has("recursive") };
        for act in row.acts() {
            match act {
                Act::Url if is_weak && !self.has_client => {}
                Act::Url | Act::Host => {
                    let says_post = |token: &Token| {
                        matches!(token, Token::Name("data" | "json" | "body" | "files" | "MethodPost"))
                            || matches!(token, Token::Text(text) if matches!(&**text, "POST" | "PUT" | "PATCH" | "DELETE"))
                    };
                    let sends = row.has("sends")
                        || self.tokens[range.clone()].iter().take(256).any(says_post)
                        || (row.has("data") && arguments.len() > 1 && arguments[1].contains(UNKNOWN));
                    let before = self.findings.len();
                    self.addresses(arguments, sends);
                    let host = first
                        .split(BREAK)
                        .find(|host| host.contains('.') && !host.contains([' ', '/']) && !host.starts_with(UNKNOWN));
                    let address = match host.filter(|_| act == Act::Host) {
                        _ if self.findings.len() > before => continue,
                        Some(host) => host.to_owned(),
                        None if !is_weak && first.starts_with([UNKNOWN, OPAQUE]) => first.clone(),
                        None if first.starts_with(OPAQUE) => first.clone(),
                        None if first.starts_with(UNKNOWN)
                            && self
                                .name(at.wrapping_sub(2))
                                .is_some_and(|owner| Row::named(&["@library ", owner].concat()).is_some()) =>
                        {
                            first.clone()
                        }
                        None => continue,
                    };
                    self.wrappers.extend(function.filter(|_| address.starts_with(UNKNOWN)).map(|name| (name, sends)));
                    self.findings.push(Finding::Address { address, sends });
                }
                Act::Read | Act::Write | Act::Delete | Act::Edit => {
                    let is_own = self.is(at.wrapping_sub(1), ".")
                        && (row.has("here") || arguments.is_empty() || (act == Act::Edit && is_mode(&first)));
                    let name = if is_own { self.receiver(at) } else { first.clone() };
                    let writes = arguments.iter().any(|mode| is_mode(mode) && mode.contains(['w', 'a', 'x', '+', '>']))
                        || name.starts_with('>');
                    let access = match act {
                        Act::Delete => Access::Delete,
                        Act::Write => Access::Write,
                        Act::Edit if writes => Access::Write,
                        _ => Access::Read,
                    };
                    match name.trim_start_matches(['<', '>', ' ']) {
                        url if is_url(url) => self.addresses(&[url.to_owned()], false),
                        name if name.contains('\n') => {}
                        name => self.findings.push(file(name, access)),
                    }
                }
                Act::Source => {
                    self.findings.push(file(&first, if row.has("moves") { Access::Delete } else { Access::Read }))
                }
                Act::Target => self.findings.extend(arguments.get(1).map(|name| file(name, Access::Write))),
                Act::Code if self.syntax != Syntax::Python && row.has("line") => {}
                Act::Line if (self.syntax == Syntax::Python && row.has("code")) || (is_weak && !self.has_processes) => {
                }
                Act::Code => self.findings.push(Finding::Evaluates { is_decoded: first.contains(OPAQUE) }),
                Act::Line | Act::Command if first.is_empty() || (is_weak && first.starts_with(UNKNOWN)) => {}
                Act::Line if !first.contains(BREAK) && !is_spread => self.findings.push(Finding::Line(first.clone())),
                Act::Line | Act::Command => {
                    let taken = if act == Act::Line && !is_spread {
                        &arguments[..1]
                    } else {
                        &arguments[usize::from(row.has("skip"))..]
                    };
                    let mut words: Vec<String> =
                        taken.iter().flat_map(|word| word.split(BREAK)).map(str::to_owned).collect();
                    self.chained_words(range.end + 1, &mut words);
                    self.findings.push(Finding::Words(words));
                }
                _ => {}
            }
        }
    }

    /// The words that `.arg(…)` and `.args(…)` add to a command.
    fn chained_words(&mut self, mut at: usize, words: &mut Vec<String>) {
        loop {
            at += usize::from(self.is(at, "\n"));
            if !self.is(at, ".") || !self.is(at + 2, "(") || !self.burn(1) {
                return;
            }
            if matches!(self.name(at + 1), Some("arg" | "args")) {
                words.extend(self.value(at + 3..self.ends[at + 2], 0).split(BREAK).map(str::to_owned));
            }
            at = self.ends[at + 2] + 1;
        }
    }
}

fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        (2..12).contains(&scheme.len()) && scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
    })
}

fn is_mode(text: &str) -> bool {
    (1..=3).contains(&text.len()) && text.chars().all(|c| "rwaxbt+<>".contains(c))
}
