//! Reads what Python's `repr` prints, which is how many tools return their data.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 64;

/// Parses a dict, list, tuple or constructor call. `Name(a=1)` becomes an object, and a repeated key is refused.
pub(super) fn parse(text: &str) -> Option<Value> {
    let mut reader = Reader { rest: text };
    let value = reader.value(0)?;
    (reader.rest.trim().is_empty() && (value.is_object() || value.is_array())).then_some(value)
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(wanted).inspect(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        for (open, close) in [('{', '}'), ('[', ']'), ('(', ')')] {
            if self.eat(open) {
                return self.members(close, depth);
            }
        }
        if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.eat(*quote)) {
            return self.text(quote).map(Value::String);
        }
        if self.eat('<') {
            let (inside, rest) = self.rest.split_once('>')?;
            self.rest = rest;
            return Some(inside.into());
        }
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        match word {
            "" => None,
            _ if self.rest.starts_with('(') && self.eat('(') => self.members(')', depth),
            "None" => Some(Value::Null),
            "True" | "False" => Some(Value::Bool(word == "True")),
            _ => Some(word.parse().map_or_else(|_| word.into(), Value::Number)),
        }
    }

    fn members(&mut self, close: char, depth: usize) -> Option<Value> {
        let (mut items, mut named) = (Vec::new(), Map::new());
        while !self.eat(close) {
            let first = self.value(depth + 1)?;
            if self.eat(':') || self.eat('=') {
                let key = first.as_str().map_or_else(|| first.to_string(), str::to_owned);
                if named.insert(key, self.value(depth + 1)?).is_some() {
                    return None;
                }
            } else {
                items.push(first);
            }
            if !self.eat(',') && !self.rest.starts_with(close) {
                return None;
            }
        }
        if !named.is_empty() && !items.is_empty() {
            named.insert(String::new(), Value::Array(items));
            return Some(Value::Object(named));
        }
        Some(if named.is_empty() { Value::Array(items) } else { Value::Object(named) })
    }

    fn text(&mut self, quote: char) -> Option<String> {
        let (mut text, mut chars) = (String::new(), self.rest.chars());
        loop {
            text.push(match chars.next()? {
                c if c == quote => break,
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    kind @ ('x' | 'u' | 'U') => {
                        let digits: String = chars
                            .by_ref()
                            .take(if kind == 'x' {
                                2
                            } else if kind == 'u' {
                                4
                            } else {
                                8
                            })
                            .collect();
                        char::from_u32(u32::from_str_radix(&digits, 16).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER)
                    }
                    other => other,
                },
                c => c,
            });
        }
        self.rest = chars.as_str();
        Some(text)
    }
}
