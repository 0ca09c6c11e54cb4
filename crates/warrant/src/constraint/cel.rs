//! CEL expressions over one argument, with a bound on their work and no clock of their own.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::parser::PrattParser;
use cel::parser::pratt_parser::{Lexer, TokenKind};
use cel::{Context, Env, ExecutionError, IdedExpr};
use jiff::Timestamp;

use super::compiled::{self, Memo};
use super::{Undecided, cel_cost};
use crate::value::Value;

pub(super) fn compile(source: &str) -> Result<Arc<IdedExpr>, Undecided> {
    static MEMO: Memo<IdedExpr> = Memo::new();
    MEMO.get(source, || {
        let parser = PrattParser::new().max_recursion_depth(48).max_expression_node_count(2048);
        let expression = parser.parse(source).or(Err(Undecided("a CEL expression does not compile")))?;
        cel_cost::check_depth(&expression).map(|()| (expression, 1))
    })
}

/// The argument is `value` or, if it is a map, one variable for each member.
pub(super) fn evaluate(source: &str, value: &Value, now: u64) -> Result<bool, Undecided> {
    static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
    let expression = compile(source)?;
    cel_cost::check_work(&expression, value)?;
    let mut context = Context::with_env(Arc::clone(&STANDARD));
    add_functions(&mut context, value, now).or(Err(Undecided("CEL's functions could not be set up")))?;
    match value {
        Value::Map(members) => {
            members.iter().for_each(|(name, member)| context.add_variable_from_value(name, converted(member)));
        }
        _ => context.add_variable_from_value("value", converted(value)),
    }
    match context.resolve(&expression) {
        Ok(cel::Value::Bool(answer)) => Ok(answer),
        Ok(_) => Err(Undecided("a CEL expression did not give a boolean")),
        Err(_) => Err(Undecided("a CEL expression failed on this value")),
    }
}

/// A child is its parent, or `(parent) && (more)`. Tokens are compared, so spacing counts only inside strings.
pub(super) fn covers(outer: &str, inner: &str) -> bool {
    if outer == inner {
        return true;
    }
    if compile(outer).is_err() || compile(inner).is_err() {
        return false;
    }
    let (outer, inner) = (tokens(outer), tokens(inner));
    let opening = [&["("], outer.as_slice(), &[")", "&&", "("]].concat();
    outer == inner || inner.strip_prefix(opening.as_slice()).is_some_and(closes_at_the_end)
}

/// Whether the group that is already open is closed by the last token and no earlier one.
fn closes_at_the_end(tokens: &[&str]) -> bool {
    let mut open = 1;
    let closing = tokens.iter().position(|token| {
        open += i32::from(*token == "(") - i32::from(*token == ")");
        open == 0
    });
    closing.is_some_and(|index| index + 1 == tokens.len())
}

fn tokens(source: &str) -> Vec<&str> {
    let mut lexer = Lexer::new(source);
    std::iter::repeat_with(|| lexer.lex())
        .take_while(|token| !matches!(token.kind, TokenKind::TokEnd | TokenKind::TokError))
        .filter(|token| !matches!(token.kind, TokenKind::TokWhitespace | TokenKind::TokComment))
        .filter_map(|token| source.get(token.start..token.end))
        .collect()
}

type Text = Arc<String>;

fn add_functions(context: &mut Context<'_, '_>, value: &Value, now: u64) -> Result<(), cel::DeclarationError> {
    let now = crate::text::timestamp(now);
    context.add_function("time_now", move |_: cel::Value| Arc::new(now.to_string()))?;
    context.add_function("time_is_expired", move |time: Text| parsed::<Timestamp>(&time).map(|time| time < now))?;
    context.add_function("time_since", move |time: Text| {
        parsed::<Timestamp>(&time).map(|time| now.duration_since(time).as_secs())
    })?;
    context.add_function("net_in_cidr", |address: Text, network: Text| -> Result<bool, ExecutionError> {
        Ok(super::network(&network).ok_or_else(unreadable)?.contains(&parsed::<IpAddr>(&address)?))
    })?;
    context.add_function("net_is_private", |address: Text| {
        parsed::<IpAddr>(&address).map(|address| match address.to_canonical() {
            IpAddr::V4(address) => address.is_private(),
            IpAddr::V6(address) => address.is_unique_local(),
        })
    })?;
    context.add_function("matches", |This(text): This<Text>, pattern: Text| {
        compiled::regex(&pattern).map(|regex| regex.is_match(&text)).map_err(|_| unreadable())
    })?;
    if let Value::Map(_) = value {
        let whole = converted(value);
        context.add_function("tenuo_object", move || -> cel::ResolveResult { Ok(whole.clone()) })?;
    }
    Ok(())
}

fn parsed<T: std::str::FromStr>(text: &str) -> Result<T, ExecutionError> {
    text.parse().map_err(|_| unreadable())
}

fn unreadable() -> ExecutionError {
    ExecutionError::function_error("parse", "unreadable text")
}

fn converted(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => cel::Value::Bool(*value),
        Value::Integer(number) => cel::Value::Int(*number),
        Value::Float(number) => cel::Value::Float(*number),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(converted).collect::<Vec<_>>().into(),
        Value::Map(members) => {
            members.iter().map(|(name, member)| (name.clone(), converted(member))).collect::<HashMap<_, _>>().into()
        }
    }
}
