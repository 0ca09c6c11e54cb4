//! The sections of a patch in Codex's envelope.

use wardsmith_core::Access;

use super::reader::Reader;
use super::record::Use;

struct Section<'a> {
    name: &'a str,
    from: Option<&'a str>,
    is_deleted: bool,
    added: String,
}

impl Reader {
    /// Hosts differ on which indented lines are headers, so every line that could be one counts.
    pub(crate) fn patch(&mut self, text: &str) {
        let mut sections: Vec<Section> = Vec::new();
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
                Some(_) if line.starts_with('*') => self.doubt("it has a header that is not known"),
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
            self.doubt("it is no patch that names a file");
        }
        for Section { name, from, is_deleted, added } in &sections {
            let text = Some(&**added).filter(|added| !added.is_empty());
            let access = if *is_deleted { Access::Delete } else { Access::Write };
            self.file(name, &Use { text, from: *from, ..Use::of(access) });
            for access in [Access::Read, Access::Delete] {
                from.iter().for_each(|from| self.file(from, &Use::of(access)));
            }
        }
    }
}
