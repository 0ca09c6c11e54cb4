//! Works out what a word may become. Each result is one possibility, with marks for what is not known.

use brush_parser::ast;

use super::braces::braced;
use super::lift::{self, Piece, TOO_LARGE, UNPARSED};
use super::reader::{MAX_CHOICES, Reader, bounded};
use crate::marks::{self, BREAK, LIFTED, OPAQUE, PLAIN, UNKNOWN};

const HIDDEN_CODE: &str = "it has a subscript with a command in it, which arithmetic would run";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Unquoted expansions are split, and wildcards count.
    Fields,
    /// One value, as in an assignment.
    Value,
    /// Quotes mean nothing, as in a here-document.
    Document,
}

impl Reader {
    /// The possible lists of arguments that a word gives.
    pub(super) fn fields(&mut self, word: &str) -> Vec<Vec<String>> {
        if !word.contains(['$', '"', '~', '{', '*', '?', '[', '(']) {
            return vec![vec![word.to_owned()]];
        }
        let Some(words) = braced(word) else {
            self.doubt(TOO_LARGE);
            return vec![vec![OPAQUE.into()]];
        };
        let mut choices = vec![String::new()];
        for word in &words {
            let values = self.expand(word, Mode::Fields);
            // A quoted empty word is an argument, and an empty expansion is none.
            if words.len() == 1 && values == [""] && (word.contains('"') || self.is_empty_literal(word)) {
                return vec![vec![String::new()]];
            }
            self.extend(&mut choices, &[BREAK.into()]);
            self.extend(&mut choices, &values);
        }
        let split =
            |choice: &String| choice.split(BREAK).filter(|field| !field.is_empty()).map(str::to_owned).collect();
        choices.iter().map(split).collect()
    }

    fn is_empty_literal(&self, word: &str) -> bool {
        split_piece(word).is_some_and(|(_, number, _)| matches!(self.pieces.get(number), Some(Piece::Literal(_))))
    }

    /// The possible values of a word that is not split.
    pub(super) fn values(&mut self, word: &str) -> Vec<String> {
        self.expand(word, Mode::Value)
    }

    /// Expands a word that the shell may go on to read as arithmetic.
    pub(super) fn evaluated(&mut self, word: &str) {
        self.values(word).iter().for_each(|value| self.check_subscript(value));
    }

    pub(super) fn check_subscript(&mut self, value: &str) {
        let subscript =
            value.split_once('[').filter(|(name, _)| name.ends_with(|c: char| c.is_alphanumeric() || c == '_'));
        if subscript.is_some_and(|(_, rest)| !value.contains('\n') && (rest.contains("$(") || rest.contains('`'))) {
            self.doubt(HIDDEN_CODE);
        }
    }

    /// Makes an assignment, and returns the variable's name.
    pub(super) fn assignment(&mut self, assignment: &ast::Assignment) -> String {
        let mut values = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.values(&word.value),
            ast::AssignmentValue::Array(items) => {
                items.iter().filter_map(|(key, _)| key.as_ref()).for_each(|key| self.evaluated(&key.value));
                let items: Vec<String> = items.iter().flat_map(|(_, word)| self.fields(&word.value).concat()).collect();
                vec![items.iter().map(|item| format!("{BREAK}{item}")).collect()]
            }
        };
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.evaluated(index);
                values.extend(self.state.variables.get(name).into_iter().flatten().cloned());
                name
            }
        };
        if assignment.append {
            let old = self.variable(name);
            values = self.product(&old, &values);
        }
        self.assign(name, values);
        name.clone()
    }

    fn product(&mut self, heads: &[String], tails: &[String]) -> Vec<String> {
        let size = |texts: &[String]| texts.iter().map(String::len).sum::<usize>();
        let cost = size(heads) * tails.len() + size(tails) * heads.len();
        if heads.len() * tails.len() > MAX_CHOICES || !self.spend(cost / 8) {
            return vec![OPAQUE.into()];
        }
        heads.iter().flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}"))).collect()
    }

    fn extend(&mut self, choices: &mut Vec<String>, tails: &[String]) {
        match tails {
            [tail] if self.spend(tail.len() * choices.len()) => choices.iter_mut().for_each(|head| head.push_str(tail)),
            _ => *choices = self.product(choices, tails),
        }
    }

    fn expand(&mut self, word: &str, mode: Mode) -> Vec<String> {
        let (mut choices, mut rest, mut is_quoted) = (vec![String::new()], word, mode == Mode::Document);
        if let Some(after) = word.strip_prefix('~').filter(|_| !is_quoted) {
            let (user, after) = after.split_at(after.find('/').unwrap_or(after.len()));
            if !user.contains(['$', '"']) {
                choices = match user {
                    "+" => self.variable("PWD"),
                    "-" => self.variable("OLDPWD"),
                    "" => self.variable("HOME"),
                    "root" => vec!["/root".into()],
                    _ => vec![self.home.clone()],
                };
                rest = after;
            }
        }
        let has_class = word.contains(']');
        loop {
            let piece = split_piece(rest);
            let text = piece.map_or(rest, |(before, ..)| before);
            for (index, part) in text.split(|c| c == '"' && mode != Mode::Document).enumerate() {
                is_quoted ^= index > 0;
                let is_live = !is_quoted && mode == Mode::Fields;
                if is_live && part.contains('(') {
                    self.doubt("it has an extended pattern, which can run code in some shells");
                }
                // The bracket that closes a class may stand after a quote or an expansion.
                let part = if is_live && has_class {
                    marks::globbed(&format!("{part}]")).strip_suffix(']').unwrap_or_default().to_owned()
                } else if is_live {
                    marks::globbed(part)
                } else {
                    part.to_owned()
                };
                self.extend(&mut choices, &[part]);
            }
            let Some((_, number, after)) = piece else {
                return choices;
            };
            rest = after;
            let values = self.piece(number, !is_quoted && mode == Mode::Fields);
            self.extend(&mut choices, &values);
        }
    }

    fn piece(&mut self, number: usize, splits: bool) -> Vec<String> {
        let values = match self.pieces.get(number).cloned() {
            Some(Piece::Literal(text)) => return vec![text],
            Some(Piece::Document(text)) => return self.expand(&text, Mode::Document),
            Some(Piece::Arithmetic(text)) => {
                self.expand(&text, Mode::Document).iter().for_each(|value| self.check_subscript(value));
                // It may assign to any variable that it names.
                let assigns = text.contains('=') || text.contains("++") || text.contains("--");
                for name in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
                    if assigns && lift::is_name(name) {
                        self.state.set(name, vec![PLAIN.into()]);
                    }
                }
                return vec![PLAIN.into()];
            }
            Some(Piece::Command(line)) => {
                let output = self.subshell(|reader| reader.lifted_line(&line, None));
                let text = output.text.trim_end_matches('\n');
                vec![if output.is_names { text.replace('\n', &BREAK.to_string()) } else { text.to_owned() }]
            }
            Some(Piece::Parameter(inner)) => self.parameter(&inner),
            None => vec![OPAQUE.into()],
        };
        if !splits {
            return bounded(values);
        }
        let separators = self.state.variables.get("IFS").map(|values| values.concat()).unwrap_or_default();
        let is_separator = |c: char| c.is_ascii_whitespace() || (!marks::is_mark(c) && separators.contains(c));
        bounded(values.iter().map(|value| marks::globbed(value).replace(is_separator, &BREAK.to_string())).collect())
    }

    pub(super) fn arguments(&mut self) -> Vec<String> {
        self.variable("@").iter().flat_map(|all| all.split(BREAK)).map(str::to_owned).collect()
    }

    pub(super) fn variable(&mut self, name: &str) -> Vec<String> {
        if let Some(values) = self.state.variables.get(name) {
            return values.clone();
        }
        if let Some(place) = name.parse::<usize>().ok().and_then(|place| place.checked_sub(1)) {
            let nth = |all: &String| match all.split(BREAK).nth(place) {
                Some(argument) => argument.to_owned(),
                None if marks::has_marks(&all.replace(BREAK, "")) => {
                    all.rsplit(BREAK).next().unwrap_or_default().into()
                }
                None => String::new(),
            };
            return self.variable("@").iter().map(nth).collect();
        }
        vec![match name {
            "PWD" => return self.state.folders.clone(),
            "*" => return self.variable("@"),
            "HOME" | "USERPROFILE" => self.home.clone(),
            "TMPDIR" | "TMP" | "TEMP" => "/tmp".into(),
            "XDG_CONFIG_HOME" => format!("{}/.config", self.home),
            "XDG_CACHE_HOME" => format!("{}/.cache", self.home),
            "XDG_DATA_HOME" => format!("{}/.local/share", self.home),
            "XDG_STATE_HOME" => format!("{}/.local/state", self.home),
            "IFS" => " ".into(),
            "SHELL" => "/bin/sh".into(),
            "?" | "$" | "!" | "#" | "-" | "RANDOM" | "SECONDS" | "PPID" | "UID" | "EUID" | "USER" | "LINENO" => {
                PLAIN.into()
            }
            // These hold text of the line itself.
            "_" | "BASH_REMATCH" | "BASH_COMMAND" | "OPTARG" => OPAQUE.into(),
            "@" | "0" | "OLDPWD" | "BASH_SOURCE" | "PIPESTATUS" => UNKNOWN.into(),
            _ => {
                self.uses_variable(name);
                UNKNOWN.into()
            }
        }]
    }

    /// Reads what stands between `${` and `}`.
    fn parameter(&mut self, inner: &str) -> Vec<String> {
        let (prefix, rest) = inner.split_at(usize::from(inner.len() > 1 && inner.starts_with(['#', '!'])));
        let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (name, rest) =
            rest.split_at(length.max(usize::from(rest.starts_with(['@', '*', '#', '?', '$', '!', '-']))));
        let (index, rest) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).unwrap_or(("", rest));
        if name.is_empty() || rest.starts_with("@P") {
            self.doubt(UNPARSED);
            return vec![OPAQUE.into()];
        }
        self.evaluated(index);
        let operators = [":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/"];
        let operator = operators.into_iter().find(|operator| rest.starts_with(operator)).unwrap_or("");
        let operands = self.values(&rest[operator.len()..]);
        // Whether a variable is set, or how long it is, does not show its value.
        match (prefix, operator) {
            ("#", _) => return vec![PLAIN.into()],
            (_, ":+" | "+") => return [operands, vec![String::new()]].concat(),
            ("!", _) => {
                self.uses_variable("*");
                return vec![OPAQUE.into()];
            }
            _ => {}
        }
        let mut values = self.variable(name);
        if !matches!(index, "@" | "*")
            && !matches!(name, "@" | "*")
            && values.iter().any(|value| value.starts_with(BREAK))
        {
            values = values.iter().flat_map(|all| all.split(BREAK).skip(1)).map(str::to_owned).collect();
        }
        match operator {
            _ if rest.is_empty() => {}
            ":?" | "?" => values.retain(|value| !value.is_empty()),
            ":-" | "-" | ":=" | "=" => {
                if values.iter().any(|value| value.is_empty() || marks::has_marks(value)) {
                    values.retain(|value| !value.is_empty() || !operator.starts_with(':'));
                    values.extend(operands);
                }
                if operator.ends_with('=') {
                    self.assign(name, values.clone());
                }
            }
            _ => {
                operands.iter().for_each(|operand| self.check_subscript(operand));
                let edit = |value: &String| match &operands[..] {
                    _ if value.chars().eq([UNKNOWN]) && !operator.starts_with('/') => Some(value.clone()),
                    [operand] => edited(value, operator, operand),
                    _ => None,
                };
                values = values.iter().map(|value| edit(value).unwrap_or_else(|| OPAQUE.into())).collect();
            }
        }
        if values.is_empty() { vec![UNKNOWN.into()] } else { values }
    }
}

/// The text before the first lifted piece, its number, and the text after it.
fn split_piece(word: &str) -> Option<(&str, usize, &str)> {
    let (before, rest) = word.split_once(LIFTED)?;
    let (number, after) = rest.split_once(')')?;
    Some((before.strip_suffix("$(")?, number.parse().ok()?, after))
}

/// A value with a prefix or suffix cut off, or a part replaced, for the plain patterns that people write.
fn edited(value: &str, operator: &str, pattern: &str) -> Option<String> {
    let fixed = if operator.starts_with('#') { pattern.strip_prefix('*') } else { pattern.strip_suffix('*') };
    if fixed.unwrap_or(pattern).contains(['*', '?', '[']) || marks::has_marks(pattern) {
        return None;
    }
    let cut = match (operator, fixed) {
        ("#" | "##", None) => value.strip_prefix(pattern),
        ("%" | "%%", None) => value.strip_suffix(pattern),
        ("#", Some(fixed)) => value.split_once(fixed).map(|(_, rest)| rest),
        ("##", Some(fixed)) => value.rsplit_once(fixed).map(|(_, rest)| rest),
        ("%", Some(fixed)) => value.rsplit_once(fixed).map(|(rest, _)| rest),
        ("%%", Some(fixed)) => value.split_once(fixed).map(|(rest, _)| rest),
        ("/" | "//", None) if !pattern.starts_with(['#', '%', '/']) && value.len() * pattern.len() < 1 << 16 => {
            let (old, new) = pattern.split_once('/').unwrap_or((pattern, ""));
            return Some(value.replacen(old, new, if operator == "/" { 1 } else { usize::MAX }));
        }
        _ => return None,
    };
    Some(cut.unwrap_or(value).to_owned())
}
