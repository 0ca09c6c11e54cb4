//! An upper bound on what a CEL expression can cost on a value, found before it runs.
//!
//! CEL always ends, but a few nested macros can take years, and a few chained ones can fill memory. Any delegate may
//! add an expression, so the verifier counts first. Counting, not timing, gives a busy machine the same verdict.

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::Undecided;
use crate::value::Value;

/// Work is counted in bytes touched. Visiting a node, or holding a value, counts as this many.
const NODE: f64 = 64.0;
const REGEX_MATCH: f64 = 100_000.0;
const REGEX_COMPILE: f64 = 10_000_000.0;
const MOST_WORK: f64 = 100_000_000.0;
const MOST_DEPTH: usize = 48;

/// A long chain such as `1 + 1 + 1 + …` parses in a loop, but is evaluated by recursion.
pub(super) fn check_depth(expression: &IdedExpr) -> Result<(), Undecided> {
    let mut level = vec![expression];
    for _ in 0..MOST_DEPTH {
        level = level.into_iter().flat_map(parts).collect();
    }
    if level.is_empty() { Ok(()) } else { Err(Undecided("a CEL expression is nested too deeply")) }
}

pub(super) fn check_work(expression: &IdedExpr, value: &Value) -> Result<(), Undecided> {
    let mut estimate = Estimate { argument: Size::of(value), scope: Vec::new(), work: 0.0 };
    estimate.size(expression);
    if estimate.work <= MOST_WORK {
        Ok(())
    } else {
        Err(Undecided("a CEL expression could do too much work on this value"))
    }
}

/// Bounds on a value, and so on each of its parts.
#[derive(Clone, Copy, Default)]
struct Size {
    /// Members of its longest list or map.
    members: f64,
    bytes: f64,
    /// Bytes in its largest member.
    member_bytes: f64,
}

impl Size {
    fn scalar(bytes: usize) -> Self {
        Self { bytes: NODE + bytes as f64, ..Self::default() }
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Text(text) => Self::scalar(text.len()),
            Value::List(items) => Self::holding(items.iter().map(Self::of)),
            Value::Map(members) => {
                Self::holding(members.iter().map(|(name, member)| Self::of(member).joined(Self::scalar(name.len()))))
            }
            _ => Self::scalar(0),
        }
    }

    fn holding(members: impl ExactSizeIterator<Item = Self>) -> Self {
        let empty = Self { members: members.len() as f64, ..Self::scalar(0) };
        members.fold(empty, |whole, member| Self {
            members: whole.members.max(member.members),
            bytes: whole.bytes + member.bytes,
            member_bytes: whole.member_bytes.max(member.bytes),
        })
    }

    /// No function makes more than its operands joined end to end.
    fn joined(self, other: Self) -> Self {
        Self {
            members: self.members + other.members,
            bytes: self.bytes + other.bytes,
            member_bytes: self.member_bytes.max(other.member_bytes),
        }
    }
}

struct Estimate<'a> {
    argument: Size,
    scope: Vec<(&'a str, Size)>,
    work: f64,
}

impl<'a> Estimate<'a> {
    fn size(&mut self, expression: &'a IdedExpr) -> Size {
        self.work += NODE;
        match &expression.expr {
            Expr::Literal(LiteralValue::String(text)) => Size::scalar(text.inner().len()),
            Expr::Literal(LiteralValue::Bytes(bytes)) => Size::scalar(bytes.inner().len()),
            Expr::Literal(_) | Expr::Unspecified => Size::scalar(0),
            Expr::Ident(name) => {
                self.scope.iter().rfind(|(bound, _)| bound == name).map_or(self.argument, |(_, size)| *size)
            }
            Expr::Select(select) => self.size(&select.operand),
            Expr::Comprehension(each) => self.comprehension(each),
            Expr::Call(call) => {
                let own = if call.func_name == "tenuo_object" { self.argument } else { Size::scalar(0) };
                let size = parts(expression).into_iter().map(|part| self.size(part)).fold(own, Size::joined);
                self.work += size.bytes
                    + match (call.func_name.as_str(), call.args.last().map(|last| &last.expr)) {
                        ("matches", Some(Expr::Literal(_))) => REGEX_MATCH,
                        ("matches", _) => REGEX_COMPILE,
                        _ => 0.0,
                    };
                if gives_a_scalar(&call.func_name) { Size::scalar(0) } else { size }
            }
            Expr::List(_) | Expr::Map(_) | Expr::Struct(_) => {
                let size = Size::holding(parts(expression).into_iter().map(|part| self.size(part)));
                self.work += size.bytes;
                size
            }
        }
    }

    /// The standard macros only ever add one step's value to their accumulator.
    fn comprehension(&mut self, each: &'a ComprehensionExpr) -> Size {
        let range = self.size(&each.iter_range);
        let member = Size { bytes: range.member_bytes, ..range };
        let outer = self.scope.len();
        self.scope.push((&each.accu_var, Size::scalar(0)));
        self.scope.extend([&each.iter_var].into_iter().chain(&each.iter_var2).map(|name| (name.as_str(), member)));
        let before = std::mem::take(&mut self.work);
        self.size(&each.loop_cond);
        let step = self.size(&each.loop_step);
        self.scope.truncate(outer);
        self.work = before + self.work * range.members;
        Size {
            members: range.members.max(step.members),
            bytes: NODE + step.bytes * range.members,
            member_bytes: step.bytes,
        }
    }
}

fn gives_a_scalar(function: &str) -> bool {
    const SCALAR: &str =
        "_&&_ _||_ !_ _==_ _!=_ _<_ _<=_ _>_ _>=_ @in size contains startsWith endsWith matches @not_strictly_false";
    SCALAR.split(' ').any(|name| name == function)
}

fn parts(expression: &IdedExpr) -> Vec<&IdedExpr> {
    let of_entries = |entries| {
        <[cel::common::ast::IdedEntryExpr]>::iter(entries)
            .flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            })
            .collect()
    };
    match &expression.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(each) => {
            vec![&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
        }
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => of_entries(&map.entries),
        Expr::Struct(record) => of_entries(&record.entries),
        Expr::Select(select) => vec![&select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}
