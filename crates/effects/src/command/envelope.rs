//! The files that a patch changes, in Codex's envelope or as a unified diff.

use wardsmith_core::Access;

use super::reader::{Reader, Stream};
use super::record::Use;
use crate::marks::UNSEEN;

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

    /// A diff that is not in the command may change any file under the folder.
    pub(super) fn unified_diff(&mut self, input: Option<&Stream>, file: Option<&str>) {
        let input = input.filter(|_| file.is_none_or(|name| name == "-"));
        let text = input.map_or("", |input| &input.text);
        let headers = ["+++ ", "--- ", "*** ", "Index: ", "rename to ", "rename from ", "copy to ", "diff --git "];
        let names =
            text.lines().filter_map(|line| headers.iter().find_map(|header| line.trim_start().strip_prefix(header)));
        let names: Vec<&str> = names.flat_map(|rest| rest.split('\t').next().unwrap_or(rest).split(' ')).collect();
        if names.is_empty() || text.contains(UNSEEN) || names.iter().any(|name| name.contains('"')) {
            let from = file.or(input.and_then(|input| input.file.as_deref()));
            self.file(".", &Use { from, ..Use::tree(Access::Write) });
        }
        let added: Vec<&str> =
            text.lines().filter(|line| !line.starts_with("+++ ")).filter_map(|line| line.strip_prefix('+')).collect();
        let added = added.join("\n");
        for name in names.into_iter().filter(|name| *name != "/dev/null") {
            // How many folders are cut from a name depends on `-p`.
            let usual = name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name);
            for name in [Some(usual), name.split_once('/').map(|(_, rest)| rest).filter(|_| usual == name)]
                .into_iter()
                .flatten()
            {
                self.file(name, &Use { text: Some(&added), ..Use::of(Access::Write) });
            }
        }
    }
}
