//! The small languages of `sed`, `awk` and `jq`, which can write files, run commands or print the environment.

use wardsmith_core::Access;

use super::reader::Reader;
use super::record::Use;
use crate::marks::{self, OPAQUE, UNKNOWN};
use crate::script::{HazardKind, Run};

impl Reader {
    pub(super) fn sed(&mut self, script: &str) {
        let Some(commands) = sed_commands(script) else {
            return self.doubt("its `sed` script is not understood");
        };
        // Text in disguise could add any command to the script.
        if script.contains(OPAQUE) {
            self.run(Run::Inline);
        }
        for (letter, argument) in commands {
            match letter {
                'e' if argument.is_empty() => self.hazard(HazardKind::Unseen, "sed e"),
                'e' => drop(self.shell_line(argument, &[], None)),
                'w' | 'W' => self.file(argument, &Use::of(Access::Write)),
                'r' | 'R' => self.file(argument, &Use::of(Access::Read)),
                _ => {}
            }
        }
    }

    pub(super) fn awk(&mut self, program: &str) {
        let (code, strings) = without_strings(program);
        if code.contains("ENVIRON") {
            self.uses_variable("*");
        }
        if code.contains([OPAQUE, '@']) || code.starts_with(UNKNOWN) || code.contains("ARGV") {
            self.doubt("its `awk` program is not understood");
        }
        // A string that is all of an operand, as in `> "name"`.
        let literal = |at: usize| {
            let rest = code[at..].trim_start_matches([' ', '\t', '(']).strip_prefix('"')?;
            let is_whole = rest.trim_start_matches(' ').chars().next().is_none_or(|c| ";})\n>".contains(c));
            strings.get(code[..at].matches('"').count()).filter(|_| is_whole)
        };
        let (mut depth, mut statement_at, mut uses) = (0usize, 0, Vec::new());
        for (at, c) in code.char_indices() {
            let (before, after) = (&code[statement_at..at], &code[at + c.len_utf8()..]);
            match c {
                '(' if before.trim_end().ends_with("system") => {
                    uses.push((None, literal(at)));
                    depth += 1;
                }
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                ';' | '{' | '}' => (statement_at, depth) = (at + 1, 0),
                '\n' if !before.trim_end().ends_with([',', '\\', '&', '|']) => statement_at = at + 1,
                '|' if after.starts_with('|') || before.ends_with('|') => {}
                '|' if after.trim_start_matches([' ', '&']).starts_with("getline") => {
                    let start = before
                        .trim_end()
                        .strip_suffix('"')
                        .filter(|start| start.trim_end().ends_with(['(']) || start.trim().is_empty());
                    uses.push((
                        None,
                        start.and_then(|_| strings.get(code[..at].matches('"').count().saturating_sub(1))),
                    ));
                }
                '|' => uses.push((None, literal(at + 1))),
                '>' if depth == 0 && !after.starts_with(['>', '=']) && before.contains("print") => {
                    uses.push((Some(Access::Write), literal(at + 1)))
                }
                '<' if before.rsplit_once("getline").is_some_and(|(_, name)| !name.contains(')')) => {
                    uses.push((Some(Access::Read), literal(at + 1)))
                }
                _ => {}
            }
            if matches!(c, '(' | '|' | '>' | '<' | '\n') && !self.spend(at / 16) {
                return;
            }
        }
        for (access, name) in uses {
            let name = name.map_or_else(|| OPAQUE.to_string(), |name| marks::unescaped(name));
            match access {
                _ if name.starts_with("/inet") => self.hazard(HazardKind::Unseen, "awk /inet"),
                Some(access) => self.file(&name, &Use::of(access)),
                None => drop(self.shell_line(&name, &[], None)),
            }
        }
    }

    pub(super) fn jq(&mut self, filter: &str) {
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$' | '"');
        for word in filter.split(|c| !is_name(c)) {
            match word.split_once('.').unwrap_or((word, "*")) {
                ("env" | "$ENV", name) if !filter.contains(&format!("{word}:")) => self.uses_variable(name),
                _ => {}
            }
        }
    }
}

/// The text that an edit in place adds, so that it can be read like any other text written to a file.
pub(super) fn inserted(script: &str) -> String {
    let Some(commands) = sed_commands(script) else {
        return script.to_owned();
    };
    let texts = commands.into_iter().filter(|(letter, _)| matches!(letter, 'a' | 'i' | 'c' | 's'));
    texts
        .map(|(_, text)| marks::unescaped(&text.replace("\\/", "/").replace("\\\n", "\n")))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Each command's letter with its text or file. The flags `w` and `e` of `s` are given as commands.
fn sed_commands(script: &str) -> Option<Vec<(char, &str)>> {
    let (mut commands, mut rest) = (Vec::new(), script);
    loop {
        // Line numbers are often computed, so unknown text may stand for one when a command follows it.
        let is_address =
            |c: char| c.is_ascii_digit() || c.is_whitespace() || ";,$!~+{}".contains(c) || marks::is_mark(c);
        let skipped = rest.trim_start_matches(is_address);
        if skipped.is_empty() && rest.contains(marks::UNSEEN) {
            return None;
        }
        let mut chars = skipped.chars();
        let Some(letter) = chars.next() else {
            return Some(commands);
        };
        rest = chars.as_str();
        match letter {
            '/' => rest = delimited(rest, '/', true)?.1.trim_start_matches(['I', 'M']),
            '\\' => rest = chars.next().and_then(|end| delimited(chars.as_str(), end, true))?.1,
            's' | 'y' => {
                let end = chars.next()?;
                let (text, flags) = delimited(delimited(chars.as_str(), end, letter == 's')?.1, end, false)?;
                rest = flags.trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImMe".contains(c));
                commands.push((letter, text));
                commands.extend(flags[..flags.len() - rest.len()].contains('e').then_some(('e', "")));
            }
            'a' | 'i' | 'c' => {
                let (text, after) = delimited(rest, '\n', false).unwrap_or((rest, ""));
                commands.push((letter, text.trim_start_matches(['\\', ' ', '\n'])));
                rest = after;
            }
            'e' | 'w' | 'W' | 'r' | 'R' | '#' => {
                let (argument, after) = rest.split_once('\n').unwrap_or((rest, ""));
                commands.push((letter, argument.trim()));
                rest = after;
            }
            ':' | 'b' | 't' | 'T' => {
                rest = rest.trim_start_matches(' ').trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
            }
            _ if "pPdDnNgGhHxlqQzF=".contains(letter) => {}
            _ => return None,
        }
    }
}

/// Splits at the first `end` that is neither escaped nor, in a pattern, inside a class.
fn delimited(text: &str, end: char, is_pattern: bool) -> Option<(&str, &str)> {
    let (mut chars, mut class_at) = (text.char_indices(), None);
    while let Some((at, c)) = chars.next() {
        match (c, class_at) {
            ('[', Some(_)) if text[at..].starts_with("[:") => drop(chars.find(|(_, c)| *c == ']')),
            (']', Some(start)) if !matches!(&text[start..at], "[" | "[^") => class_at = None,
            (_, Some(_)) => {}
            _ if c == end => return Some((&text[..at], &text[at + c.len_utf8()..])),
            ('\\', _) => drop(chars.next()),
            ('[', _) if is_pattern => class_at = Some(at),
            _ => {}
        }
    }
    None
}

/// An `awk` program with one `"` for each string and no patterns or comments, and the strings.
fn without_strings(program: &str) -> (String, Vec<&str>) {
    let (mut code, mut strings, mut chars) = (String::new(), Vec::new(), program.chars());
    while let Some(c) = chars.next() {
        let before = if c == '/' { code.trim_end_matches([' ', '\t']) } else { &code };
        let starts_pattern = c == '/'
            && (before.is_empty() || before.ends_with(['(', ',', '~', '!', '&', '|', '{', '}', ';', '\n', '=']));
        if c == '#' {
            chars.find(|c| *c == '\n');
            code.push('\n');
        } else if c == '"' || starts_pattern {
            let Some((text, rest)) = delimited(chars.as_str(), c, starts_pattern) else {
                return (OPAQUE.into(), strings);
            };
            strings.extend((c == '"').then_some(text));
            code.push(if c == '"' { c } else { '0' });
            chars = rest.chars();
        } else {
            code.push(c);
        }
    }
    (code, strings)
}
