//! Reads the patch envelope of Codex, which Copilot and OpenCode take too.

use crate::command::Reader;
use crate::marks;
use crate::script::{Script, Start};

/// The files that a patch adds, changes, moves or deletes, each with the lines that it gains.
pub fn read(text: &str, start: &Start) -> Script {
    let mut reader = Reader::new(start);
    reader.patch(&marks::cleared(text));
    reader.finish()
}
