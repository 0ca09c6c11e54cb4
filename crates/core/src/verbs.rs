//! The kinds of action that a user can ask for, and that untrusted text can order.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

crate::words! {
    /// A kind of action. Stored state holds its position, so a new one goes at the end.
    Verb {
        Send = "send",
        Pay = "pay",
        Buy = "buy",
        Delete = "delete",
        Create = "create",
        Update = "update",
        Grant = "grant",
        Move = "move",
        Upload = "upload",
        Download = "download",
        Visit = "visit",
        Run = "run",
        Confirm = "confirm",
        Read = "read",
        Use = "use",
        Search = "search",
        /// Typing into a page or a form.
        Enter = "enter",
        /// Throwing away work that has no other copy.
        Discard = "discard",
        /// Replacing history that others already have.
        Rewrite = "rewrite",
        /// Publishing, deploying or merging for others.
        Release = "release",
    }
}

impl Verb {
    /// The kind that has this keyword.
    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|verb| verb.word() == word)
    }
}

/// A set of kinds of action.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Verbs(u32);

impl Verbs {
    pub const NONE: Self = Self(0);
    /// The kinds that change something.
    pub const CHANGES: Self = {
        use Verb::*;
        Self::of(&[Send, Pay, Buy, Delete, Create, Update, Grant, Move, Upload, Download, Run, Confirm])
    };

    pub const fn of(verbs: &[Verb]) -> Self {
        match verbs {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, verb: Verb) -> bool {
        self.meets(verb.into())
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Verb> {
        Verb::ALL.iter().copied().filter(move |verb| self.has(*verb))
    }
}

impl From<Verb> for Verbs {
    fn from(verb: Verb) -> Self {
        Self::of(&[verb])
    }
}

impl FromIterator<Verb> for Verbs {
    fn from_iter<I: IntoIterator<Item = Verb>>(verbs: I) -> Self {
        verbs.into_iter().fold(Self::NONE, |all, verb| all | verb.into())
    }
}

impl BitOr for Verbs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Verbs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Verbs {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
