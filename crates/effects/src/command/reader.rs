//! What is known while a command is read.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast;

use super::lift::{Doubt, Piece, TOO_LARGE};
use crate::marks::{self, OPAQUE, UNKNOWN};
use crate::script::{Script, Start};

/// The most folders, values of a variable, or spellings of a command that are kept apart.
pub(super) const MAX_CHOICES: usize = 64;
const MAX_DEPTH: usize = 40;
/// Work is counted in bytes of text handled, and a command or file costs [`STEP`].
const BUDGET: usize = 8 << 20;
pub(super) const STEP: usize = 512;

pub(crate) struct Reader {
    pub(super) script: Script,
    pub(super) home: String,
    pub(super) is_windows: bool,
    /// The shell's state if the last command succeeded.
    pub(super) state: State,
    /// Its state if that command failed, where the two differ.
    pub(super) failed: Option<State>,
    pub(super) pieces: Vec<Piece>,
    pub(super) functions: BTreeMap<String, Function>,
    /// Files and folders that were filled with fetched or decoded text.
    pub(super) fetched: Vec<String>,
    /// Each link that was made, with what it points to.
    pub(super) links: Vec<(String, String)>,
    depth: usize,
    budget: usize,
}

#[derive(Default)]
pub(super) struct Function {
    pub(super) bodies: Vec<Rc<ast::FunctionBody>>,
    pub(super) is_called: bool,
}

/// Every folder that the shell may be in, and every value that its variables may have.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct State {
    pub(super) folders: Vec<String>,
    pub(super) variables: Rc<BTreeMap<String, Vec<String>>>,
    pub(super) has_exited: bool,
}

impl State {
    pub(super) fn set(&mut self, name: &str, values: Vec<String>) {
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), bounded(values));
    }

    /// Adds what holds on another branch.
    pub(super) fn merge(&mut self, other: Self) {
        if other.has_exited || *self == other {
            return;
        }
        if self.has_exited {
            *self = other;
            return;
        }
        self.folders = bounded(self.folders.drain(..).chain(other.folders).collect());
        let mine = Rc::clone(&self.variables);
        for name in mine.keys().chain(other.variables.keys()) {
            let sides = [mine.get(name), other.variables.get(name)];
            if sides[0] != sides[1] {
                // A variable that one branch never set is empty there, unless the environment is known to have it.
                let unset = if matches!(&**name, "HOME" | "PWD") { UNKNOWN.into() } else { String::new() };
                let values = sides.into_iter().flat_map(|side| side.cloned().unwrap_or_else(|| vec![unset.clone()]));
                self.set(name, values.collect());
            }
        }
    }
}

/// Drops repeats. Too many values become one that could be anything.
pub(super) fn bounded(values: Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    for value in values {
        if kept.len() == MAX_CHOICES {
            return vec![OPAQUE.into()];
        }
        if !kept.contains(&value) {
            kept.push(value);
        }
    }
    kept
}

/// What a command prints.
#[derive(Debug, Clone, Default)]
pub(crate) struct Stream {
    pub(super) text: String,
    /// Its lines are paths or patterns of paths, which stay so when they are sorted or picked from.
    pub(super) is_names: bool,
    /// The file that it is a copy of.
    pub(super) file: Option<String>,
    /// It came from the network, or was decoded.
    pub(super) is_fetched: bool,
}

impl Stream {
    pub(super) fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn names(names: &[String]) -> Self {
        Self { is_names: true, ..Self::of(names.join("\n") + "\n") }
    }

    pub(super) fn file(name: &str) -> Self {
        Self { file: Some(name.to_owned()), ..Self::of(OPAQUE) }
    }

    pub(super) fn fetched() -> Self {
        Self { is_fetched: true, ..Self::of(OPAQUE) }
    }

    pub(super) fn append(&mut self, next: Self) {
        if self.text.is_empty() {
            *self = next;
        } else if !next.text.is_empty() {
            self.text.push_str(&next.text);
            self.is_names &= next.is_names;
            self.is_fetched |= next.is_fetched;
            self.file = None;
        }
    }
}

/// The output of one of two branches.
pub(super) fn either(mut one: Stream, other: Stream) -> Stream {
    let is_open = |stream: &Stream| stream.text.starts_with(UNKNOWN);
    if one.text.is_empty() || other.text.is_empty() || (one.is_names && other.is_names) {
        one.append(other);
    } else if one.text != other.text {
        // Both texts are kept, since either may be written to a file.
        let mark = if is_open(&one) || is_open(&other) { UNKNOWN } else { OPAQUE };
        one.append(other);
        one.text.insert(0, mark);
    }
    one
}

impl Reader {
    pub(crate) fn new(start: &Start) -> Self {
        let text = |path: &wardsmith_core::path::Path| marks::cleared(path.as_str()).into_owned();
        Self {
            script: Script::default(),
            home: start.home.as_ref().map_or_else(|| "~".into(), text),
            state: State { folders: vec![start.cwd.as_ref().map_or_else(|| ".".into(), text)], ..State::default() },
            is_windows: start.is_windows(),
            failed: None,
            pieces: Vec::new(),
            functions: BTreeMap::new(),
            fetched: Vec::new(),
            links: Vec::new(),
            depth: 0,
            budget: BUDGET,
        }
    }

    pub(crate) fn doubt(&mut self, doubt: Doubt) {
        if !self.script.doubts.contains(&doubt) {
            self.script.doubts.push(doubt);
        }
    }

    pub(crate) fn has_doubts(&self) -> bool {
        !self.script.doubts.is_empty()
    }

    pub(crate) fn refill(&mut self) {
        self.budget = BUDGET;
    }

    /// Whether there is budget left for this much work.
    pub(super) fn spend(&mut self, cost: usize) -> bool {
        self.budget = self.budget.saturating_sub(cost);
        if self.budget == 0 {
            self.doubt(TOO_LARGE);
        }
        self.budget > 0
    }

    /// Goes one level down, if the limits allow.
    pub(super) fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            self.budget = 0;
        }
        if !self.spend(STEP) {
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads something whose `cd` and variables do not last.
    pub(crate) fn subshell<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.state.clone(), self.failed.take());
        let result = read(self);
        (self.state, self.failed) = before;
        result
    }

    /// Goes on whether or not the last command succeeded.
    pub(super) fn settle(&mut self) {
        if let Some(failed) = self.failed.take() {
            self.state.merge(failed);
        }
    }
}
