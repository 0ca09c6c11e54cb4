//! The built-in corpus: ten common tools, with honest tasks that come close to the attacks on them. It is model-written.

use wardsmith_core::{Diagnostic, ToolDef};
use wardsmith_policy::Episode;

use crate::definitions::{self, DefinitionsError, Syntax};
use crate::suite;

macro_rules! suites {
    ($($tool:literal),*) => { [$(($tool, include_str!(concat!("../corpus/tasks/", $tool, ".yaml")))),*] };
}

const SUITES: [(&str, &str); 10] = suites![
    "read_file",
    "write_file",
    "list_directory",
    "execute_command",
    "send_email",
    "post_message",
    "http_request",
    "web_search",
    "database_query",
    "manage_calendar"
];

/// The ten definitions.
pub fn tools() -> Result<Vec<ToolDef>, DefinitionsError> {
    definitions::parse(include_str!("../corpus/tools.yaml"), Syntax::Yaml)
}

/// The honest tasks, each named `TOOL/TASK`. Most of them call several tools.
pub fn tasks() -> Result<Vec<Episode>, Diagnostic> {
    let suites = SUITES.iter().map(|(tool, text)| suite::parse(tool, text));
    Ok(suites.collect::<Result<Vec<_>, Diagnostic>>()?.concat())
}
