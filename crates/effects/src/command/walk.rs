//! Follows every branch of a parsed line.

use std::rc::Rc;

use brush_parser::ast;

use super::grammar;
use super::lift::{self, TOO_LARGE};
use super::reader::{Reader, Stream, either};
use crate::marks::{self, BREAK, OPAQUE, UNKNOWN};
use crate::script::Script;

const MAX_BYTES: usize = 1 << 20;
impl Reader {
    pub(crate) fn line(&mut self, line: &str, input: Option<&Stream>) -> Stream {
        if line.len() > MAX_BYTES || line.contains('\0') || !self.spend(line.len()) {
            self.doubt(TOO_LARGE);
            return Stream::of(OPAQUE);
        }
        if let Some(words) = grammar::plain_words(line) {
            return self.command(&words, input);
        }
        match lift::lift(line, &mut self.pieces) {
            Ok(lifted) => self.lifted_line(&lifted, input),
            Err(doubt) => {
                self.doubt(doubt);
                Stream::of(OPAQUE)
            }
        }
    }

    pub(super) fn lifted_line(&mut self, line: &str, input: Option<&Stream>) -> Stream {
        let mut output = Stream::default();
        if !self.spend(line.len() * 4) {
            return output;
        }
        match grammar::parse(line) {
            Ok(program) => program.complete_commands.iter().for_each(|list| output.append(self.list(list, input))),
            Err(doubt) => self.doubt(doubt),
        }
        output
    }

    /// A function that is not called here may be called by the next command in the same shell.
    pub(crate) fn finish(mut self) -> Script {
        let idle = self.functions.iter().filter(|(_, function)| !function.is_called);
        for name in idle.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            self.call(&[name, UNKNOWN.into()], None);
        }
        self.script
    }

    /// Reads a call of a function, if the first word names one.
    pub(super) fn call(&mut self, words: &[String], input: Option<&Stream>) -> Option<Stream> {
        let function = self.functions.get_mut(words.first()?)?;
        function.is_called = true;
        let bodies = function.bodies.clone();
        let (before, mut output) = (self.state.clone(), Stream::default());
        for body in bodies {
            self.set_arguments(&words[1..]);
            output.append(self.compound(&body.0, body.1.as_ref(), input));
            self.settle();
        }
        self.state.set("@", before.variables.get("@").cloned().unwrap_or_else(|| vec![UNKNOWN.into()]));
        // It may have returned early, and its variables may be local.
        self.state.merge(before);
        Some(output)
    }

    pub(super) fn set_arguments(&mut self, arguments: &[String]) {
        self.state.set("@", vec![arguments.join(&BREAK.to_string())]);
    }

    pub(super) fn list(&mut self, list: &ast::CompoundList, input: Option<&Stream>) -> Stream {
        self.nested(|reader| {
            let mut output = Stream::default();
            for ast::CompoundListItem(chain, separator) in &list.0 {
                reader.settle();
                output.append(match separator {
                    ast::SeparatorOperator::Async => reader.subshell(|reader| reader.chain(chain, input)),
                    ast::SeparatorOperator::Sequence => reader.chain(chain, input),
                });
            }
            output
        })
    }

    fn chain(&mut self, chain: &ast::AndOrList, input: Option<&Stream>) -> Stream {
        let mut output = self.pipeline(&chain.first, input);
        for next in &chain.additional {
            let mut skipped = self.failed.take().unwrap_or_else(|| self.state.clone());
            match next {
                ast::AndOr::And(pipeline) => {
                    output.append(self.pipeline(pipeline, input));
                    skipped.merge(self.failed.take().unwrap_or_else(|| self.state.clone()));
                    self.failed = Some(skipped);
                }
                ast::AndOr::Or(pipeline) => {
                    std::mem::swap(&mut self.state, &mut skipped);
                    let other = self.pipeline(pipeline, input);
                    output = either(output, other);
                    self.failed = Some(self.failed.take().unwrap_or_else(|| self.state.clone()));
                    self.state.merge(skipped);
                }
            }
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: Option<&Stream>) -> Stream {
        if let [only] = &pipeline.seq[..] {
            let output = self.any_command(only, input);
            if pipeline.bang {
                self.settle();
            }
            return output;
        }
        let (mut piped, mut last) = (input.cloned(), self.state.clone());
        for command in &pipeline.seq {
            piped = Some(self.subshell(|reader| {
                let output = reader.any_command(command, piped.as_ref());
                last = reader.state.clone();
                output
            }));
        }
        // Zsh runs the last command of a pipe in the shell itself.
        self.state.merge(last);
        piped.unwrap_or_default()
    }

    fn any_command(&mut self, command: &ast::Command, input: Option<&Stream>) -> Stream {
        match command {
            ast::Command::Simple(simple) => return self.simple(simple, input),
            ast::Command::Compound(compound, redirects) => return self.compound(compound, redirects.as_ref(), input),
            ast::Command::Function(definition) => {
                let function = self.functions.entry(definition.fname.value.clone()).or_default();
                function.bodies.push(Rc::new(definition.body.clone()));
            }
            ast::Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr);
                let redirected = self.redirects(redirects.as_ref());
                self.deliver(redirected, Stream::default());
            }
        }
        Stream::default()
    }

    fn test(&mut self, test: &ast::ExtendedTestExpr) {
        use ast::ExtendedTestExpr::{And, BinaryTest, Not, Or, Parenthesized, UnaryTest};
        match test {
            And(left, right) | Or(left, right) => [left, right].into_iter().for_each(|side| self.test(side)),
            Not(inner) | Parenthesized(inner) => self.test(inner),
            UnaryTest(_, word) => self.evaluated(&word.value),
            BinaryTest(_, left, right) => [left, right].into_iter().for_each(|word| self.evaluated(&word.value)),
        }
    }

    fn compound(
        &mut self,
        of: &ast::CompoundCommand,
        to: Option<&ast::RedirectList>,
        input: Option<&Stream>,
    ) -> Stream {
        use ast::CompoundCommand as Is;
        let redirected = self.redirects(to);
        let input = redirected.input.as_ref().or(input);
        let mut output = Stream::default();
        match of {
            Is::Arithmetic(_) | Is::ArithmeticForClause(_) => self.doubt(lift::UNPARSED),
            Is::BraceGroup(group) => output = self.list(&group.list, input),
            Is::Subshell(inner) => output = self.subshell(|reader| reader.list(&inner.list, input)),
            Is::Coprocess(inner) => drop(self.subshell(|reader| reader.any_command(&inner.body, None))),
            Is::ForClause(clause) => {
                let values: Vec<String> = match &clause.values {
                    Some(words) => words.iter().flat_map(|word| self.fields(&word.value).concat()).collect(),
                    None => self.arguments(),
                };
                let mut skipped = self.state.clone();
                // A pattern or unknown text may stand for several values, so the body is read again after it.
                let is_open = values.is_empty() || values.iter().any(|value| marks::has_marks(value));
                for value in values.iter().chain(values.is_empty().then_some(&String::new())) {
                    let mut turn = |reader: &mut Self| {
                        reader.assign(&clause.variable_name, vec![value.clone()]);
                        output.append(reader.list(&clause.body.list, input));
                    };
                    if is_open {
                        self.repeat(turn)
                    } else {
                        turn(self)
                    }
                    self.settle();
                    skipped.merge(self.state.clone());
                }
                // Every loop sets its variable anew, so the earlier values need not pile up.
                skipped
                    .set(&clause.variable_name, values.last().cloned().into_iter().chain([UNKNOWN.into()]).collect());
                self.state = skipped;
            }
            Is::WhileClause(clause) | Is::UntilClause(clause) => self.repeat(|reader| {
                reader.list(&clause.0, input);
                reader.settle();
                output.append(reader.list(&clause.1.list, input));
            }),
            Is::IfClause(clause) => {
                let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
                let mut ends = Vec::new();
                for (condition, body) in [(Some(&clause.condition), &clause.then)].into_iter().chain(others) {
                    condition.into_iter().for_each(|condition| drop(self.list(condition, input)));
                    let mut otherwise = self.failed.take().unwrap_or_else(|| self.state.clone());
                    otherwise.has_exited |= condition.is_none();
                    output = either(output, self.list(body, input));
                    self.settle();
                    ends.push(std::mem::replace(&mut self.state, otherwise));
                }
                output.text.extend((!output.text.is_empty() && !output.is_names).then_some(UNKNOWN));
                ends.into_iter().for_each(|end| self.state.merge(end));
            }
            Is::CaseClause(clause) => {
                self.values(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| drop(self.values(&pattern.value)));
                    let before = self.state.clone();
                    output = either(output, case.cmd.as_ref().map(|body| self.list(body, input)).unwrap_or_default());
                    self.settle();
                    self.state.merge(before);
                }
            }
        }
        self.deliver(redirected, output)
    }

    /// Reads a loop's body until it changes nothing more. What is still changing by then could be anything.
    fn repeat(&mut self, mut turn: impl FnMut(&mut Self)) {
        for round in 0..4 {
            let before = self.state.clone();
            turn(self);
            self.settle();
            self.state.merge(before.clone());
            if self.state == before {
                break;
            }
            if round >= 1 {
                if self.state.folders != before.folders {
                    self.state.folders = vec![OPAQUE.into()];
                }
                for (name, values) in Rc::clone(&self.state.variables).iter() {
                    if before.variables.get(name) != Some(values) {
                        self.state.set(name, vec![OPAQUE.into()]);
                    }
                }
            }
        }
    }
}
