//! Where the servers are in a client's configuration. Whatever reads or edits such a file finds them here.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::ast::Object;

/// What VS Code accepts, which is the most that any of the clients does.
pub const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// OpenCode keeps servers directly under this key, where other clients keep settings.
const MIXED: &[&str] = &["mcp"];
const SECTIONS: [&[&str]; 7] = [
    &["mcpServers"],
    &["servers"],
    MIXED,
    &["mcp", "servers"],
    &["context_servers"],
    &["settings", "mcp", "servers"],
    &["customizations", "vscode", "mcp", "servers"],
];

/// One server's entry, and where it is.
pub struct Placed<'o, 'a> {
    pub name: &'o str,
    /// The project that Claude Code keeps it for, in the user's own file.
    pub project: Option<&'o str>,
    pub section: &'static [&'static str],
    pub fields: &'o Object<'a>,
}

/// Every server's entry. Those of projects come last.
pub fn entries<'o, 'a>(root: &'o Object<'a>) -> Result<Vec<Placed<'o, 'a>>, String> {
    let mut sections = SECTIONS.map(|section| (section, None, root)).to_vec();
    if let Some(projects) = descend(root, &["projects"])? {
        for project in keys(projects) {
            sections.extend(descend(projects, &[project])?.map(|settings| (SECTIONS[0], Some(project), settings)));
        }
    }
    let mut placed = Vec::new();
    for (section, project, settings) in sections {
        if settings.get_array("mcpServers").is_some_and(|list| !list.elements.is_empty()) {
            return Err("its `mcpServers` is a list, and not an object of servers by name".into());
        }
        let Some(servers) = descend(settings, section)? else { continue };
        refuse_repeats(keys(servers))?;
        for server in &servers.properties {
            // People park a note among their servers, as `"_comment": "…"`.
            let (name, Some(fields)) = (server.name.as_str(), server.value.as_object()) else { continue };
            let says_how = keys(fields).any(|key| matches!(key, "type" | "command" | "url" | "serverUrl" | "httpUrl"));
            if says_how || section != MIXED && !name.starts_with(['_', '/', '$', '#']) {
                placed.push(Placed { name, project, section, fields });
            }
        }
    }
    Ok(placed)
}

/// Whether a client that works in `folder` uses what is kept for `project`.
pub fn is_within(folder: &Path, project: &str) -> bool {
    dunce::canonicalize(project).is_ok_and(|project| folder.starts_with(project))
}

/// Clients disagree on which of two equal keys counts, so a guarded server could be shadowed by its twin.
pub fn refuse_repeats<'o>(keys: impl IntoIterator<Item = &'o str>) -> Result<(), String> {
    let mut seen = HashSet::new();
    keys.into_iter().find(|key| !seen.insert(*key)).map_or(Ok(()), |key| Err(format!("the key `{key}` is repeated")))
}

pub fn keys<'o>(object: &'o Object) -> impl Iterator<Item = &'o str> {
    object.properties.iter().map(|property| property.name.as_str())
}

fn descend<'o, 'a>(mut object: &'o Object<'a>, path: &[&str]) -> Result<Option<&'o Object<'a>>, String> {
    for step in path {
        refuse_repeats(keys(object).filter(|key| key == step))?;
        let Some(inner) = object.get_object(step) else { return Ok(None) };
        object = inner;
    }
    Ok(Some(object))
}
