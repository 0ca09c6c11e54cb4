//! The words that rows of the table are written in. `docs/reference/commands.md` explains each.

use crate::script::HazardKind;

macro_rules! acts {
    ($($act:ident = $word:literal),* ; $($kind:ident = $hazard:literal),*) => {
        /// What a command, an option or an operand does.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Act {
            $($act,)*
            Hazard(HazardKind),
            /// Runs the project's code, and obeys the files of the named row.
            Project(&'static str),
            /// Prints this text, where it is known well enough.
            Prints(&'static str),
            /// Uses this file, though no argument names it.
            Reads(&'static str),
            Writes(&'static str),
            /// The word is a key of this part of the table.
            Key(&'static str),
        }

        impl Act {
            pub(super) fn of(word: &'static str) -> Option<Self> {
                Some(match word {
                    $($word => Self::$act,)*
                    $($hazard => Self::Hazard(HazardKind::$kind),)*
                    _ => match word.strip_suffix(')')?.split_once('(')? {
                        ("project", row) => Self::Project(row),
                        ("prints", text) => Self::Prints(text),
                        ("reads", name) => Self::Reads(name),
                        ("writes", name) => Self::Writes(name),
                        ("key", part) => Self::Key(part),
                        _ => return None,
                    },
                })
            }
        }
    };
}

acts! {
    // What a value is.
    Text = "text", Any = "any", Look = "look", Read = "read", Tree = "tree", Write = "write", Fill = "fill",
    Make = "make", Edit = "edit", Delete = "delete", Source = "source", Target = "target", Into = "into",
    Folder = "cd", Revision = "revision", Refspec = "refspec", Checkout = "checkout", Mode = "mode",
    Command = "command", Line = "line", Script = "script", Load = "load", Code = "code", Module = "module",
    Tool = "tool", Sed = "sed", Awk = "awk", Jq = "jq", Sql = "sql", Query = "query", Url = "url", Host = "host",
    Remote = "remote", Place = "place", Package = "package", Data = "data", Method = "method", Route = "route",
    Volume = "volume", Setting = "setting", Variable = "variable", Search = "search", Archive = "archive",
    Copied = "copied", Image = "image", Flags = "flags", Pattern = "pattern",
    // What the command does.
    Fetches = "fetches", Sends = "sends", Shows = "shows", Alters = "alters", Unknown = "unknown",
    Environment = "environment", Recursive = "recursive", InPlace = "in-place", Moves = "moves", Links = "links",
    Here = "here", Names = "names", Filter = "filter", Decodes = "decodes", Saves = "saves",
    Packs = "packs", Unpacks = "unpacks", Interpreter = "interpreter", Shell = "shell", Elsewhere = "elsewhere",
    Lasting = "lasting", Patches = "patches", Agent = "agent",
    // How its words are read.
    Skip = "skip", Harmless = "harmless", Really = "really", Leading = "leading", Long = "long", Verbs = "verbs",
    Bundled = "bundled", Assigns = "assigns";
    Discard = "discard", Rewrite = "rewrite", Destroy = "destroy", Release = "release", Reveal = "reveal",
    Privilege = "privilege", Persist = "persist", Unseen = "unseen", Unguard = "unguard"
}

/// Reads `write+discard`. A word that is misspelled makes the command unknown.
pub(super) fn all(words: &'static str) -> impl Iterator<Item = Act> {
    words.split('+').filter(|word| !word.is_empty()).map(|word| Act::of(word).unwrap_or(Act::Unknown))
}
