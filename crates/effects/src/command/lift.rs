//! Takes here-documents and substitutions out of a line in one pass, before the grammar sees it.
//!
//! The grammar backtracks on nested expansions, and misreads a here-document in one if its text has a lone quote or
//! bracket, as commit messages do. Each piece is replaced by `$(` [`LIFTED`] number `)` and parsed by itself.

use crate::marks::{self, LIFTED};

pub(super) type Doubt = &'static str;

pub(super) const UNPARSED: Doubt = "a shell cannot parse it, or shells differ on what it means";
pub(super) const TOO_LARGE: Doubt = "it is too long or too deeply nested";
const MAX_DEPTH: usize = 16;

/// The texts hold the numbers of the pieces that were lifted out of them in turn.
#[derive(Debug, Clone)]
pub(super) enum Piece {
    Literal(String),
    Command(String),
    /// What stands between `${` and `}`.
    Parameter(String),
    Arithmetic(String),
    /// A here-document that is expanded.
    Document(String),
}

pub(super) fn lift(line: &str, pieces: &mut Vec<Piece>) -> Result<String, Doubt> {
    Lifter { rest: line, pieces, depth: 0 }.commands(false)
}

struct Lifter<'a> {
    rest: &'a str,
    pieces: &'a mut Vec<Piece>,
    depth: usize,
}

/// A here-document whose text starts on the next line.
struct Pending {
    tag: String,
    is_quoted: bool,
    strips_tabs: bool,
    piece: usize,
}

impl Lifter<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Takes `prefix`, which a backslash at the end of a line may split.
    fn take(&mut self, prefix: &str) -> bool {
        let rest = prefix.chars().try_fold(self.rest, |rest, c| rest.trim_start_matches("\\\n").strip_prefix(c));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn add(&mut self, piece: Piece, out: &mut String) {
        out.push_str(&format!("$({LIFTED}{})", self.pieces.len()));
        self.pieces.push(piece);
    }

    fn within<'b>(&'b mut self, text: &'b str) -> Lifter<'b> {
        Lifter { rest: text, pieces: self.pieces, depth: self.depth + 1 }
    }

    /// Copies commands, to the end of the text or to the `)` that ends a substitution.
    fn commands(&mut self, is_nested: bool) -> Result<String, Doubt> {
        let (mut out, mut pending) = (String::new(), Vec::new());
        let (mut brackets, mut cases, mut word_at, mut in_subscript) = (0usize, 0usize, 0, false);
        while let Some(c) = self.next() {
            let starts_word = word_at == out.len();
            let ends_word = matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>');
            if ends_word && is_nested && matches!(&out[word_at..], "case" | "esac") {
                let before = out[..word_at].trim_end_matches([' ', '\t']);
                let starts_command = before.is_empty()
                    || before.ends_with(['\n', ';', '&', '|', '(', '{'])
                    || [" do", " then", " else"].iter().any(|keyword| before.ends_with(keyword));
                if starts_command {
                    cases = if &out[word_at..] == "case" { cases + 1 } else { cases.saturating_sub(1) };
                }
            }
            match c {
                '#' if starts_word => {
                    // Inside a pattern or a subscript it starts no comment.
                    if in_subscript || out.ends_with(['(', ')', '|']) {
                        return Err(UNPARSED);
                    }
                    self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
                }
                '\n' => {
                    out.push(c);
                    for document in std::mem::take(&mut pending) {
                        self.document(&document, is_nested)?;
                    }
                }
                '<' if self.take("<<") => out.push_str("<<<"),
                '<' if self.take("<") => {
                    if in_subscript {
                        return Err(UNPARSED);
                    }
                    pending.push(self.tag()?);
                    out.push_str("<<<");
                    self.add(Piece::Literal(String::new()), &mut out);
                    out.push(' ');
                }
                '(' if starts_word && self.arithmetic_command(&mut out)? => {}
                ')' if is_nested && brackets == 0 && cases == 0 => {
                    return if pending.is_empty() { Ok(out) } else { Err(UNPARSED) };
                }
                '(' | ')' => {
                    brackets = if c == '(' { brackets + 1 } else { brackets.saturating_sub(1) };
                    out.push(c);
                }
                '[' | ']' => {
                    in_subscript = c == '[' && (in_subscript || is_name(&out[word_at..]));
                    out.push(c);
                }
                _ => self.word_part(c, &mut out)?,
            }
            if ends_word {
                word_at = out.len();
            }
        }
        if is_nested { Err(UNPARSED) } else { Ok(out) }
    }

    fn word_part(&mut self, c: char, out: &mut String) -> Result<(), Doubt> {
        match c {
            '\'' => {
                let (text, rest) = self.rest.split_once('\'').ok_or(UNPARSED)?;
                self.rest = rest;
                self.add(Piece::Literal(text.to_owned()), out);
            }
            '$' if self.take("'") => {
                let text = self.until('\'')?;
                self.add(Piece::Literal(marks::unescaped(&text)), out);
            }
            '$' if self.rest.starts_with('"') => {}
            '"' => {
                out.push('"');
                loop {
                    match self.next().ok_or(UNPARSED)? {
                        '"' => break out.push('"'),
                        c => self.expansion(c, true, out)?,
                    }
                }
            }
            _ => self.expansion(c, false, out)?,
        }
        Ok(())
    }

    /// Copies one character, or lifts the expansion that it starts.
    fn expansion(&mut self, c: char, is_quoted: bool, out: &mut String) -> Result<(), Doubt> {
        if !matches!(c, '\\' | '`' | '$') {
            out.push(c);
            return Ok(());
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(TOO_LARGE);
        }
        let piece = match c {
            '\\' => match self.next().unwrap_or('\\') {
                '\n' => None,
                next if !is_quoted || matches!(next, '$' | '`' | '"' | '\\') => Some(Piece::Literal(next.into())),
                next => Some(Piece::Literal(format!("\\{next}"))),
            },
            '`' => {
                let text = self.until('`')?;
                let parts = text.split("\\\\").map(|part| part.replace("\\`", "`").replace("\\$", "$"));
                let parts = parts.map(|part| if is_quoted { part.replace("\\\"", "\"") } else { part });
                Some(Piece::Command(self.within(&parts.collect::<Vec<_>>().join("\\")).commands(false)?))
            }
            _ if self.take("(") => Some(match self.arithmetic()? {
                Some(piece) => piece,
                None => Piece::Command(self.commands(true)?),
            }),
            _ if self.take("{") => Some(self.parameter(is_quoted)?),
            _ if self.take("[") => return Err(UNPARSED),
            _ => Some(self.short_parameter()),
        };
        self.depth -= 1;
        piece.into_iter().for_each(|piece| self.add(piece, out));
        Ok(())
    }

    fn short_parameter(&mut self) -> Piece {
        let mut name = String::new();
        loop {
            self.rest = self.rest.trim_start_matches("\\\n");
            match self.rest.chars().next() {
                Some(c) if name.is_empty() && (c.is_ascii_digit() || "@*#?$!-".contains(c)) => {
                    self.next();
                    return Piece::Parameter(c.into());
                }
                Some(c) if c.is_ascii_alphanumeric() || c == '_' => name.extend(self.next()),
                _ if name.is_empty() => return Piece::Literal("$".into()),
                _ => return Piece::Parameter(name),
            }
        }
    }

    fn parameter(&mut self, is_quoted: bool) -> Result<Piece, Doubt> {
        let mut inner = String::new();
        loop {
            match self.next().ok_or(UNPARSED)? {
                '}' => return Ok(Piece::Parameter(inner)),
                // Whether these quotes quote depends on the operator and on the shell.
                '\'' if is_quoted
                    && self.rest.split('\'').next().is_some_and(|text| text.contains(['$', '`', '}'])) =>
                {
                    return Err(UNPARSED);
                }
                c => self.word_part(c, &mut inner)?,
            }
        }
    }

    /// The text up to an `end` that no backslash escapes.
    fn until(&mut self, end: char) -> Result<String, Doubt> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(UNPARSED)? {
                c if c == end => return Ok(text),
                '\\' => text.extend(['\\', self.next().ok_or(UNPARSED)?]),
                c => text.push(c),
            }
        }
    }

    /// After one `(`, takes the rest of `((…))` if that is what follows.
    fn arithmetic(&mut self) -> Result<Option<Piece>, Doubt> {
        const MAX_BYTES: usize = 2048;
        let Some(inner) = self.rest.strip_prefix('(') else {
            return Ok(None);
        };
        let mut open = 1usize;
        let end = inner.bytes().take(MAX_BYTES).position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        let (text, after) = inner.split_at(end.ok_or(TOO_LARGE)?);
        let Some(after) = after.strip_prefix("))") else {
            return Ok(None);
        };
        // Were the `))` quoted, these would be two subshells.
        if text.ends_with('\\') || ['\'', '"', '`'].iter().any(|quote| text.matches(*quote).count() % 2 == 1) {
            return Err(UNPARSED);
        }
        self.rest = after;
        Ok(Some(Piece::Arithmetic(self.within(text).expanded()?)))
    }

    fn arithmetic_command(&mut self, out: &mut String) -> Result<bool, Doubt> {
        let Some(piece) = self.arithmetic()? else {
            return Ok(false);
        };
        let is_loop = out.trim_end().ends_with("for");
        out.push_str(if is_loop { " _ in " } else { ": " });
        self.add(piece, out);
        out.push(if is_loop && self.rest.trim_start_matches(' ').starts_with("do") { ';' } else { ' ' });
        Ok(true)
    }

    /// Text in which quotes mean nothing.
    fn expanded(&mut self) -> Result<String, Doubt> {
        let mut out = String::new();
        while let Some(c) = self.next() {
            self.expansion(c, true, &mut out)?;
        }
        Ok(out)
    }

    fn tag(&mut self) -> Result<Pending, Doubt> {
        let strips_tabs = self.take("-");
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let (mut tag, mut is_quoted) = (String::new(), false);
        while !self.rest.is_empty() && !self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>']) {
            let c = self.next().ok_or(UNPARSED)?;
            is_quoted |= matches!(c, '\'' | '"' | '\\');
            match c {
                '\'' | '"' => tag.push_str(&self.until(c)?),
                '\\' => tag.extend(self.next()),
                _ => tag.push(c),
            }
        }
        if tag.is_empty() || tag.contains(['$', '`', '\\', '\n']) {
            return Err(UNPARSED);
        }
        Ok(Pending { tag, is_quoted, strips_tabs, piece: self.pieces.len() })
    }

    fn document(&mut self, pending: &Pending, is_nested: bool) -> Result<(), Doubt> {
        let (mut text, mut line_at) = (String::new(), 0);
        while !self.rest.is_empty() {
            let from = if pending.strips_tabs { self.rest.trim_start_matches('\t') } else { self.rest };
            let (line, rest) = from.split_once('\n').unwrap_or((from, ""));
            // In a substitution, bash also ends the text at a line such as `EOF)`.
            if let Some(after) = line.strip_prefix(&pending.tag).filter(|after| is_nested && after.contains(')')) {
                self.rest = &from[pending.tag.len()..];
                if after.starts_with(')') {
                    break;
                }
                return Err(UNPARSED);
            }
            self.rest = rest;
            text.push_str(line);
            if !pending.is_quoted && line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
                text.pop();
            } else if text[line_at..] == pending.tag {
                text.truncate(line_at);
                break;
            } else {
                text.push('\n');
                line_at = text.len();
            }
        }
        let piece =
            if pending.is_quoted { Piece::Literal(text) } else { Piece::Document(self.within(&text).expanded()?) };
        self.pieces[pending.piece] = piece;
        Ok(())
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
