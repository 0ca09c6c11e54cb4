//! Reads a trigger, which a model wrote as free text, into alternatives that are each a list of clauses.
//!
//! Any text can be read. What is not a comparison becomes an unknown clause, and the rest keeps its meaning.

use serde_json::{Number, Value};

/// A trigger that is longer, or has more alternatives or deeper brackets, is one unknown clause.
const MAX_BYTES: usize = 4096;
pub(super) const MAX_ALTERNATIVES: usize = 64;
const MAX_DEPTH: usize = 16;

/// `None` is a clause that was not understood.
pub(super) type Group = Vec<Option<Clause>>;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Clause {
    /// A name with its members and subscripts: `arguments['path']` has two parts.
    pub subject: Vec<String>,
    pub operator: Operator,
    /// Any of them will do. Never empty.
    pub values: Vec<Value>,
    pub negated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Equals,
    Contains,
    StartsWith,
    EndsWith,
    Matches,
    Above,
    AtLeast,
    Below,
    AtMost,
}

#[derive(Debug, Clone, PartialEq)]
enum Token<'a> {
    /// A name, keyword or sign.
    Word(&'a str),
    Literal(Value),
}

pub(super) fn parse(trigger: &str) -> Vec<Group> {
    let tokens = Some(trigger).filter(|trigger| trigger.len() <= MAX_BYTES).and_then(tokens);
    let groups = tokens.and_then(|tokens| alternatives(skip(&tokens, &["if", "when"]).unwrap_or(&tokens), 0));
    groups.unwrap_or_else(|| vec![vec![None]])
}

fn tokens(mut text: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let run = |belongs: fn(char) -> bool| text[1..].find(|c| !belongs(c)).map_or(text.len(), |at| at + 1);
        let length = match first {
            '\'' | '"' => text[1..].find(first)? + 2,
            '0'..='9' | '-' => run(|c| c.is_ascii_alphanumeric() || c == '.'),
            'a'..='z' | 'A'..='Z' | '_' => run(|c| c.is_ascii_alphanumeric() || c == '_'),
            '=' | '!' | '<' | '>' => run(|c| c == '='),
            '&' | '|' => run(|c| c == '&' || c == '|'),
            _ => first.len_utf8(),
        };
        let (token, rest) = text.split_at(length);
        tokens.push(match (first, token.parse::<Number>(), token.to_lowercase().parse::<bool>()) {
            ('\'' | '"', ..) => Token::Literal(token[1..length - 1].into()),
            (_, Ok(number), _) => Token::Literal(number.into()),
            (.., Ok(truth)) => Token::Literal(truth.into()),
            _ => Token::Word(token),
        });
        text = rest;
    }
    Some(tokens)
}

fn alternatives(tokens: &[Token], depth: usize) -> Option<Vec<Group>> {
    let mut all = Vec::new();
    for alternative in split(tokens, &["or", "||"]).filter(|_| depth < MAX_DEPTH)? {
        let mut groups = vec![Group::new()];
        for part in split(alternative, &["and", "&&"])? {
            let choices = match bracketed(part) {
                Some(inner) => alternatives(inner, depth + 1)?,
                None => vec![vec![clause(part)]],
            };
            groups =
                groups.iter().flat_map(|group| choices.iter().map(move |more| [&group[..], more].concat())).collect();
            (all.len() + groups.len() <= MAX_ALTERNATIVES).then_some(())?;
        }
        all.extend(groups);
    }
    Some(all)
}

/// Splits at the keywords that stand outside all brackets. `None` if the brackets do not balance.
fn split<'a, 'b>(tokens: &'a [Token<'b>], keywords: &[&str]) -> Option<Vec<&'a [Token<'b>]>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, token) in tokens.iter().enumerate() {
        if is(token, &["(", "["]) {
            depth += 1;
        } else if is(token, &[")", "]"]) {
            depth = depth.checked_sub(1)?;
        } else if depth == 0 && is(token, keywords) {
            parts.push(&tokens[start..at]);
            start = at + 1;
        }
    }
    parts.push(&tokens[start..]);
    (depth == 0).then_some(parts)
}

fn bracketed<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<&'a [Token<'b>]> {
    let [Token::Word("("), inner @ .., Token::Word(")")] = tokens else { return None };
    split(inner, &[]).map(|_| inner)
}

fn clause(tokens: &[Token]) -> Option<Clause> {
    match (skip(tokens, &["not", "!"]), tokens) {
        (Some(rest), _) => {
            comparison(bracketed(rest).unwrap_or(rest)).map(|clause| Clause { negated: !clause.negated, ..clause })
        }
        // `'x' in path`
        (None, [Token::Literal(value), rest @ ..]) => {
            let (negated, rest) = negation(rest);
            let (subject, []) = subject(skip(rest, &["in"])?)? else { return None };
            Some(Clause { subject, operator: Operator::Contains, values: vec![value.clone()], negated })
        }
        (None, _) => comparison(tokens),
    }
}

fn comparison(tokens: &[Token]) -> Option<Clause> {
    let (mut subject, rest) = subject(tokens)?;
    // `path.contains('x')`
    if subject.len() > 1 && matches!(rest, [Token::Word("("), ..]) {
        let (operator, negated) = operator(&subject.pop()?)?;
        return Some(Clause { subject, operator, values: literals(rest)?, negated });
    }
    let (negated, rest) = negation(rest);
    let words: Vec<&str> =
        rest.iter().map_while(|token| word(token).filter(|word| !["(", "["].contains(word))).collect();
    let (operator, inverted) = operator(&words.concat())?;
    let values = literals(&rest[words.len()..])?;
    // `to in 'a, b'` asks for a part of the text.
    let is_part = words.concat().eq_ignore_ascii_case("in") && rest.len() == 2;
    (!is_part).then_some(Clause { subject, operator, values, negated: negated != inverted })
}

fn negation<'a, 'b>(tokens: &'a [Token<'b>]) -> (bool, &'a [Token<'b>]) {
    skip(skip(tokens, &["does"]).unwrap_or(tokens), &["not"]).map_or((false, tokens), |rest| (true, rest))
}

fn operator(spelled: &str) -> Option<(Operator, bool)> {
    let spelled = spelled.to_lowercase().replace('_', "");
    let (spelled, negated) = spelled.strip_prefix("not").map_or((&*spelled, false), |rest| (rest, true));
    let operator = match spelled {
        "!=" | "!==" | "isnot" => return Some((Operator::Equals, !negated)),
        "==" | "===" | "=" | "is" | "equals" | "in" => Operator::Equals,
        "contains" | "contain" | "includes" | "containsany" | "containsanyof" => Operator::Contains,
        "startswith" | "startwith" => Operator::StartsWith,
        "endswith" | "endwith" => Operator::EndsWith,
        "matches" | "match" => Operator::Matches,
        ">" => Operator::Above,
        ">=" => Operator::AtLeast,
        "<" => Operator::Below,
        "<=" => Operator::AtMost,
        _ => return None,
    };
    Some((operator, negated))
}

fn subject<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<(Vec<String>, &'a [Token<'b>])> {
    let is_name = |name: &&str| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let (first, mut rest) = tokens.split_first()?;
    let mut parts = vec![word(first).filter(is_name)?.to_owned()];
    loop {
        rest = match rest {
            // Texts are compared without regard to case already.
            [Token::Word("."), Token::Word("lower"), Token::Word("("), Token::Word(")"), rest @ ..] => rest,
            [Token::Word("."), Token::Word(member), rest @ ..] => {
                parts.push((*member).to_owned());
                rest
            }
            [Token::Word("["), Token::Literal(Value::String(key)), Token::Word("]"), rest @ ..] => {
                parts.push(key.clone());
                rest
            }
            _ => return Some((parts, rest)),
        };
    }
}

/// One literal, or several in brackets.
fn literals(mut tokens: &[Token]) -> Option<Vec<Value>> {
    while let [Token::Word("(" | "["), inner @ .., Token::Word(")" | "]")] = tokens {
        tokens = inner;
    }
    let one = |item: &[Token]| match item {
        [Token::Literal(value)] if *value != "" => Some(value.clone()),
        _ => None,
    };
    tokens.split(|token| is(token, &[","])).map(one).collect()
}

fn word<'a>(token: &Token<'a>) -> Option<&'a str> {
    if let Token::Word(word) = token { Some(word) } else { None }
}

fn is(token: &Token, keywords: &[&str]) -> bool {
    word(token).is_some_and(|word| keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)))
}

fn skip<'a, 'b>(tokens: &'a [Token<'b>], keywords: &[&str]) -> Option<&'a [Token<'b>]> {
    tokens.split_first().filter(|(first, _)| is(first, keywords)).map(|(_, rest)| rest)
}
