//! Splits source code of the common languages into names, strings and signs, leaving out comments.

use crate::marks::{self, UNKNOWN};

const MAX_TEMPLATES: usize = 8;

/// Languages that write comments and strings alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Python,
    JavaScript,
    /// Ruby, Perl and PHP, in which backquotes run a command.
    Scripting,
    /// C and its heirs, in which `'` starts no string.
    Compiled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Text(String),
    Sign(char),
}

impl Syntax {
    pub(crate) fn of_file(name: &str) -> Option<Self> {
        Some(match name.rsplit(['.', '/']).next()? {
            "rakefile" | "gemfile" | "podfile" | "fastfile" | "vagrantfile" => Self::Scripting,
            _ if !name.contains('.') => return None,
            "py" | "pyw" | "pth" | "bzl" | "r" | "jl" | "ex" | "exs" | "ps1" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "vue" | "svelte" | "dart" => Self::JavaScript,
            "gradle" | "groovy" | "lua" => Self::JavaScript,
            "rb" | "rake" | "gemspec" | "pl" | "pm" | "php" => Self::Scripting,
            "go" | "rs" | "java" | "kt" | "kts" | "scala" | "sbt" | "cs" | "fs" | "swift" | "zig" => Self::Compiled,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "m" | "mm" => Self::Compiled,
            _ => return None,
        })
    }

    pub(crate) fn of_program(name: &str) -> Self {
        match name.split(' ').next().unwrap_or(name) {
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" | "lua" | "groovy" | "mongosh" => Self::JavaScript,
            "ruby" | "perl" | "php" | "rails" | "irb" => Self::Scripting,
            _ => Self::Python,
        }
    }
}

/// A string with code in it becomes `("text" (code) "text")`, and backquotes that run become a call of `system`.
pub(super) fn split(code: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let mut lexer = Lexer { rest: code, syntax, tokens: Vec::new(), depth: 0 };
    lexer.code();
    lexer.tokens
}

struct Lexer<'a> {
    rest: &'a str,
    syntax: Syntax,
    tokens: Vec<Token<'a>>,
    depth: usize,
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Lexer<'a> {
    fn skip(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    /// Reads to the end, or inside a template to its `}`.
    fn code(&mut self) {
        let mut braces = 0usize;
        while let Some(c) = self.rest.chars().next() {
            let (has_hashes, has_slashes) = match self.syntax {
                Syntax::Python => (true, false),
                Syntax::Scripting => (true, self.follows_statement()),
                _ => (false, true),
            };
            match c {
                _ if self.depth == 0 && ((c == '#' && has_hashes) || (has_slashes && self.rest.starts_with("//"))) => {
                    self.skip(self.rest.find('\n').unwrap_or(usize::MAX));
                }
                '/' if has_slashes && self.rest.starts_with("/*") => {
                    self.skip(self.rest.find("*/").map_or(usize::MAX, |at| at + 2));
                }
                '/' if self.syntax != Syntax::Python && self.syntax != Syntax::Compiled && self.expects_value() => {
                    self.pattern()
                }
                '\'' if self.syntax == Syntax::Compiled => {
                    let is_quote = self.rest.starts_with("'\"'") || self.rest.starts_with("'\\\"'");
                    self.skip(if is_quote { 3 } else { 1 });
                }
                '"' | '\'' | '`' => self.string(c, ""),
                '}' if self.depth > 0 && braces == 0 => {
                    self.skip(1);
                    return;
                }
                _ if is_name(c) => {
                    let name = self.skip(self.rest.find(|c| !is_name(c)).unwrap_or(usize::MAX));
                    let is_prefix = name.len() <= 2 && name.chars().all(|c| "rRbBfFuU".contains(c));
                    match self.rest.chars().next() {
                        Some(quote @ ('"' | '\'')) if is_prefix => self.string(quote, name),
                        Some('#') if is_prefix && self.syntax == Syntax::Compiled && self.rest.starts_with("#\"") => {
                            let text = self.skip(self.rest[2..].find("\"#").map_or(usize::MAX, |at| at + 4));
                            self.tokens.push(Token::Text(text.trim_matches(['#', '"']).to_owned()));
                        }
                        _ => self.tokens.push(Token::Name(name)),
                    }
                }
                _ => {
                    braces = (braces + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
                    let is_joint =
                        self.rest.starts_with("::") || self.rest.starts_with("->") || self.rest.starts_with("?.");
                    self.skip(if is_joint { 2 } else { c.len_utf8() });
                    if is_joint || c == '\n' || !(c.is_whitespace() || matches!(c, '$' | '!' | '&')) {
                        self.tokens.push(Token::Sign(if is_joint { '.' } else { c }));
                    }
                }
            }
        }
    }

    fn follows_statement(&self) -> bool {
        matches!(self.tokens.last(), None | Some(Token::Sign('\n' | ';' | '{' | '}')))
    }

    fn expects_value(&self) -> bool {
        matches!(
            self.tokens.last(),
            Some(Token::Sign('(' | ',' | '=' | ':' | '[' | '~' | '|' | '?') | Token::Name("return"))
        )
    }

    /// A regular expression, whose quotes start no string.
    fn pattern(&mut self) {
        let mut is_escaped = true;
        let end = self.rest.bytes().take(512).position(|byte| {
            let ends = !is_escaped && matches!(byte, b'/' | b'\n');
            is_escaped = !is_escaped && byte == b'\\';
            ends
        });
        self.skip(end.filter(|end| self.rest.as_bytes()[*end] == b'/').map_or(1, |end| end + 1));
    }

    fn string(&mut self, quote: char, prefix: &str) {
        let is_triple = quote != '`' && self.rest.as_bytes().starts_with(&[quote as u8; 3]);
        let end = self.skip(if is_triple { 3 } else { 1 });
        let is_raw = prefix.contains(['r', 'R']) || (quote == '`' && self.syntax == Syntax::Compiled);
        let is_scripted = self.syntax == Syntax::Scripting && quote != '\'';
        let opener = match self.syntax {
            _ if self.depth == MAX_TEMPLATES => None,
            Syntax::Python => prefix.contains(['f', 'F']).then_some("{"),
            Syntax::JavaScript => (quote == '`').then_some("${"),
            Syntax::Scripting => is_scripted.then_some("#{"),
            Syntax::Compiled => None,
        };
        if quote == '`' && is_scripted {
            self.tokens.push(Token::Name("system"));
        }
        let is_grouped = opener.is_some();
        self.tokens.extend(is_grouped.then_some(Token::Sign('(')));
        let mut text = String::new();
        let finish = |text: &mut String| {
            Token::Text(if is_raw { std::mem::take(text) } else { marks::unescaped(&std::mem::take(text)) })
        };
        while let Some(c) = self.rest.chars().next() {
            // A quote that was misread must not swallow the rest of the file.
            if self.rest.starts_with(end)
                || (c == '\n' && !is_triple && quote != '`' && self.syntax != Syntax::Compiled)
            {
                self.skip(if c == '\n' { 0 } else { end.len() });
                break;
            }
            match opener.filter(|opener| self.rest.starts_with(opener)) {
                Some("{") if self.rest.starts_with("{{") => text.push_str(&self.skip(2)[1..]),
                Some(opener) => {
                    self.skip(opener.len());
                    self.tokens.extend([finish(&mut text), Token::Sign('+'), Token::Sign('(')]);
                    self.depth += 1;
                    self.code();
                    self.depth -= 1;
                    self.tokens.extend([Token::Sign(')'), Token::Sign('+')]);
                }
                None if c == '$' && is_scripted && self.rest[1..].starts_with(is_name) => {
                    self.skip(self.rest[1..].find(|c| !is_name(c)).map_or(usize::MAX, |at| at + 1));
                    text.push(UNKNOWN);
                }
                None if c == '\\' && !(is_raw && self.syntax == Syntax::Compiled) => {
                    text.push_str(self.skip(1 + self.rest[1..].chars().next().map_or(0, char::len_utf8)));
                }
                None => text.push_str(self.skip(c.len_utf8())),
            }
        }
        self.tokens.push(finish(&mut text));
        self.tokens.extend(is_grouped.then_some(Token::Sign(')')));
    }
}
