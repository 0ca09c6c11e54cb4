//! Reads the patch envelope of Codex, which Copilot and OpenCode take too.

use wardsmith_core::Access;

use crate::command::{Reader, Use};
use crate::marks;
use crate::script::{Script, Start};

/// The files that a patch adds, changes, moves or deletes, each with the lines that it gains.
///
/// Hosts differ on which indented lines are headers, so every line that could be one counts.
pub fn read(text: &str, start: &Start) -> Script {
    let text = marks::cleared(text);
    let mut sections: Vec<Section> = Vec::new();
    let mut reader = Reader::new(start);
    // The section that a line belongs to if the indented headers since were only context.
    let mut sure = 0;
    for line in text.lines() {
        let header = line.trim().strip_prefix("***").and_then(|rest| rest.split_once(':'));
        let header = header.map(|(verb, name)| (verb.trim(), name.trim()));
        match header {
            Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), name)) if !name.is_empty() => {
                let from = sections.last().filter(|_| verb == "Move to").map(|last| last.name);
                if line.starts_with('*') {
                    sure = sections.len();
                }
                sections.push(Section { name, from, is_deleted: verb == "Delete File", added: String::new() });
            }
            Some(_) if line.starts_with('*') => reader.doubt("it has a header that is not known"),
            _ => {
                let last = sections.len().saturating_sub(1);
                for at in [Some(sure), (last != sure).then_some(last)].into_iter().flatten() {
                    if let (Some(added), Some(section)) = (line.strip_prefix('+'), sections.get_mut(at)) {
                        section.added.extend([added, "\n"]);
                    }
                }
            }
        }
    }
    if sections.is_empty() {
        reader.doubt("it is no patch that names a file");
    }
    for Section { name, from, is_deleted, added } in &sections {
        let text = Some(&**added).filter(|added| !added.is_empty());
        let access = if *is_deleted { Access::Delete } else { Access::Write };
        reader.file(name, &Use { text, from: *from, ..Use::of(access) });
        for access in [Access::Read, Access::Delete] {
            from.iter().for_each(|from| reader.file(from, &Use::of(access)));
        }
    }
    reader.finish()
}

struct Section<'a> {
    name: &'a str,
    from: Option<&'a str>,
    is_deleted: bool,
    added: String,
}
