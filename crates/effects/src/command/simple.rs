//! A simple command's assignments, words and redirections.

use std::rc::Rc;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use wardsmith_core::Access;

use super::builtins::declares;
use super::lift::{self, TOO_LARGE};
use super::reader::{MAX_CHOICES, Reader, Stream, either};
use super::record::Use;
use crate::marks::{OPAQUE, UNKNOWN};

/// The name under which a program gets `<(…)`.
pub(super) const PIPE: &str = "/dev/fd/63";

/// What a command's redirections come to.
#[derive(Default)]
pub(super) struct Redirected {
    pub(super) input: Option<Stream>,
    outputs: Vec<String>,
    /// The commands in `>(…)`.
    consumers: Vec<ast::CompoundList>,
}

impl Reader {
    pub(super) fn simple(&mut self, simple: &ast::SimpleCommand, input: Option<&Stream>) -> Stream {
        let (mut redirected, mut assignments) = (Redirected::default(), Vec::new());
        let mut commands = vec![Vec::new()];
        let name = simple.word_or_name.as_ref().map(|word| Item::Word(word.clone()));
        let is_declaration = matches!(&name, Some(Item::Word(word)) if declares(&word.value));
        let before = simple.prefix.iter().flat_map(|prefix| &prefix.0).map(|item| (item, true));
        let after = name.iter().chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)).map(|item| (item, false));
        for (item, is_prefix) in before.chain(after) {
            let choices = match item {
                Item::IoRedirect(redirect) => {
                    self.redirect(redirect, &mut redirected);
                    continue;
                }
                Item::AssignmentWord(assignment, _) if is_prefix => {
                    assignments.push(assignment);
                    continue;
                }
                Item::AssignmentWord(assignment, _) if is_declaration => vec![vec![self.assignment(assignment)]],
                Item::Word(word) | Item::AssignmentWord(_, word) => self.fields(&word.value),
                Item::ProcessSubstitution(kind, inner) => {
                    self.process(kind, &inner.list, &mut redirected);
                    vec![vec![PIPE.to_owned()]]
                }
            };
            if let [only] = &choices[..] {
                commands.iter_mut().for_each(|words| words.extend_from_slice(only));
            } else if commands.len() * choices.len() > MAX_CHOICES {
                self.doubt(TOO_LARGE);
            } else {
                commands =
                    commands.iter().flat_map(|head| choices.iter().map(|tail| [&head[..], tail].concat())).collect();
            }
        }
        let outer = Rc::clone(&self.state.variables);
        let names: Vec<String> = assignments.into_iter().map(|assignment| self.assignment(assignment)).collect();
        let input = redirected.input.as_ref().or(input);
        let mut output = Stream::default();
        match &commands[..] {
            // `$(< file)` prints the file.
            [words] if words.is_empty() => output = redirected.input.clone().unwrap_or_default(),
            [words] => output = self.command(words, input),
            _ => {
                let (before, mut ends) = (self.state.clone(), Vec::new());
                for words in &commands {
                    output = either(output, self.command(words, input));
                    self.settle();
                    ends.push(std::mem::replace(&mut self.state, before.clone()));
                }
                ends.into_iter().for_each(|end| self.state.merge(end));
            }
        }
        for name in names.iter().filter(|_| name.is_some()) {
            for state in [Some(&mut self.state), self.failed.as_mut()].into_iter().flatten() {
                match outer.get(name) {
                    Some(values) => state.set(name, values.clone()),
                    None => drop(Rc::make_mut(&mut state.variables).remove(name)),
                }
            }
        }
        // A file is opened before the command runs, so a `cd` does not move it.
        self.deliver(redirected, output)
    }

    fn process(&mut self, kind: &ast::ProcessSubstitutionKind, list: &ast::CompoundList, into: &mut Redirected) {
        match kind {
            ast::ProcessSubstitutionKind::Write => into.consumers.push(list.clone()),
            ast::ProcessSubstitutionKind::Read => {
                let output = self.subshell(|reader| reader.list(list, None));
                into.input.get_or_insert_default().append(output);
            }
        }
    }

    pub(super) fn redirects(&mut self, list: Option<&ast::RedirectList>) -> Redirected {
        let mut redirected = Redirected::default();
        list.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect, &mut redirected));
        redirected
    }

    fn redirect(&mut self, redirect: &IoRedirect, into: &mut Redirected) {
        use IoFileRedirectKind::{DuplicateInput, DuplicateOutput, Read};
        let (word, kind, descriptor) = match redirect {
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return,
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(kind, inner)) => {
                return self.process(kind, &inner.list, into);
            }
            IoRedirect::File(
                fd,
                kind,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            ) => (word, kind, *fd),
            IoRedirect::OutputAndError(word, _) => (word, &IoFileRedirectKind::Write, None),
            IoRedirect::HereDocument(..) => return self.doubt(lift::UNPARSED),
            IoRedirect::HereString(_, word) => {
                let text = self.values(&word.value).into_iter().map(Stream::of).reduce(either).unwrap_or_default();
                return into.input.get_or_insert_default().append(text);
            }
        };
        for name in self.fields(&word.value).concat() {
            let is_descriptor = name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            match kind {
                DuplicateInput | DuplicateOutput if is_descriptor => {}
                Read | DuplicateInput => {
                    self.file(&name, &Use::of(Access::Read));
                    into.input.get_or_insert_default().append(Stream::file(&name));
                }
                IoFileRedirectKind::ReadAndWrite => {
                    [Access::Read, Access::Write].into_iter().for_each(|access| self.file(&name, &Use::of(access)));
                }
                _ if descriptor == Some(2) => self.file(&name, &Use::of(Access::Write)),
                _ => into.outputs.extend(self.places(&name)),
            }
        }
    }

    /// Sends a command's output where it was redirected, and returns what goes on.
    pub(super) fn deliver(&mut self, redirected: Redirected, output: Stream) -> Stream {
        for list in &redirected.consumers {
            let input = if output.text.is_empty() { Stream::of(OPAQUE) } else { output.clone() };
            self.subshell(|reader| reader.list(list, Some(&input)));
        }
        for place in &redirected.outputs {
            self.place(place, &Use::filled(&output));
        }
        let is_kept = redirected.outputs.iter().all(|place| place.starts_with("/dev/") && place != "/dev/null");
        if is_kept || output.is_fetched { output } else { Stream::of(UNKNOWN) }
    }
}
