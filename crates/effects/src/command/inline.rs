//! Code that a command hands to a shell, an interpreter or a database client.

use wardsmith_core::Access;

use super::acts::Act;
use super::arguments::Deed;
use super::expression::Finding;
use super::invoke::Call;
use super::reader::{Reader, Stream};
use super::record::{Talk, Use};
use super::simple::PIPE;
use super::source;
use super::table::Row;
use super::tokens::Syntax;
use crate::marks::{self, OPAQUE, UNKNOWN, UNSEEN};
use crate::script::{HazardKind, Party, Run};

const UNSEEN_CODE: &str = "code that is fetched, decoded or computed";

impl Reader {
    /// Reads a line in this shell.
    pub(super) fn evaluate(&mut self, line: &str, input: Option<&Stream>) -> Stream {
        if line.contains(OPAQUE) || line.trim_start().starts_with(UNKNOWN) {
            self.hazard(HazardKind::Unseen, UNSEEN_CODE);
        }
        if line.trim().chars().all(marks::is_mark) {
            return Stream::of(OPAQUE);
        }
        self.nested(|reader| reader.line(&line.replace(marks::BREAK, " "), input))
    }

    /// Reads a line in a new shell.
    pub(crate) fn shell_line(&mut self, line: &str, arguments: &[String], input: Option<&Stream>) -> Stream {
        self.subshell(|reader| {
            // The new shell has only the variables that were exported, so each may also be empty there.
            let mut bare = reader.state.clone();
            bare.variables = Default::default();
            if reader
                .state
                .variables
                .keys()
                .any(|name| line.contains(&format!("${name}")) || line.contains(&format!("${{{name}")))
            {
                reader.state.merge(bare);
            }
            if let Some((name, arguments)) = arguments.split_first() {
                reader.state.set("0", vec![name.clone()]);
                reader.set_arguments(arguments);
            }
            reader.evaluate(line, input)
        })
    }

    pub(super) fn interpreted(&mut self, deed: &Deed, call: &mut Call) {
        let is_shell = call.arguments.has(Act::Shell);
        // `ruby -v` prints its version, and still runs a script.
        let is_checked = call.is_harmless && !call.arguments.deeds.iter().any(|deed| deed.option == "-v");
        match deed.act {
            // For a shell, `-c` makes the first operand a line.
            Act::Script if is_shell && call.arguments.has(Act::Line) => {
                call.output = Some(self.shell_line(deed.value, deed.rest, call.input));
            }
            Act::Script if call.arguments.has(Act::Code) || is_checked => {
                let how = if call.arguments.has(Act::InPlace) { Act::Read } else { Act::Any };
                for value in [deed.value].into_iter().chain(deed.rest.iter().map(|word| &**word)) {
                    self.operand(&Deed { act: how, value, ..*deed }, call);
                }
            }
            Act::Script | Act::Load if deed.value.contains("://") || deed.value.starts_with("data:") => {
                self.hazard(HazardKind::Unseen, UNSEEN_CODE);
                self.address(deed.value, Talk::default());
            }
            Act::Script if is_input(deed.value) && !is_shell => self.piped_code(call),
            Act::Script => {
                self.subshell(|reader| reader.script_file(deed.value, is_shell, call.input));
                deed.rest.iter().for_each(|word| self.loose(word, Talk { sends: true, shows_text: true }));
            }
            Act::Load if is_input(deed.value) => self.hazard(HazardKind::Unseen, UNSEEN_CODE),
            Act::Load => self.file(deed.value, &Use::of(Access::Run)),
            _ => self.inline(deed.value, call),
        }
    }

    pub(super) fn script_file(&mut self, name: &str, is_shell: bool, input: Option<&Stream>) {
        match input {
            _ if !is_input(name) => self.file(name, &Use::of(Access::Run)),
            Some(Stream { file: Some(name), .. }) if !is_input(name) => self.file(name, &Use::of(Access::Run)),
            Some(input) if is_shell => drop(self.evaluate(&input.text, None)),
            _ => self.hazard(HazardKind::Unseen, "a shell or interpreter with no script"),
        }
    }

    /// What an interpreter or a database client with no script does with its input.
    pub(super) fn standard_input(&mut self, call: &mut Call) {
        let has = |act| call.arguments.has(act);
        if call.is_harmless || call.arguments.deeds.iter().any(|deed| matches!(deed.act, Act::Project(_))) {
            return;
        }
        if has(Act::Interpreter)
            && (has(Act::Really) || ![Act::Script, Act::Code, Act::Module, Act::Command].into_iter().any(has))
        {
            match has(Act::Shell) {
                true => self.subshell(|reader| reader.script_file("-", true, call.input)),
                false => self.piped_code(call),
            }
        }
        let is_client = call.arguments.deeds.iter().any(|deed| deed.act == Act::Sql && deed.value.is_empty());
        if is_client && call.arguments.values(Act::Sql).all(str::is_empty) && !has(Act::Load) {
            match call.input {
                Some(input) if input.file.is_none() => self.statements(&input.text),
                _ => self.script_file("-", false, call.input),
            }
        }
    }

    fn piped_code(&mut self, call: &Call) {
        match call.input {
            Some(input) if input.file.is_none() => self.inline(&input.text, call),
            _ => self.script_file("-", false, call.input),
        }
    }

    fn inline(&mut self, code: &str, call: &Call) {
        self.run(Run::Inline);
        // Fetched text inside a string of the code is as a rule data, but nothing shows that it stays there.
        if code.contains(OPAQUE) || code.trim_start().starts_with(UNKNOWN) {
            self.hazard(HazardKind::Unseen, UNSEEN_CODE);
        }
        self.source(code, Syntax::of_program(call.arguments.row.name), true);
    }

    /// Adds what the text of a program names. Of a file, which may be a library, only what it spells out counts.
    pub(crate) fn source(&mut self, code: &str, syntax: Syntax, is_inline: bool) {
        if !self.spend(code.len()) {
            return;
        }
        for finding in source::scan(code, syntax) {
            match finding {
                Finding::Address { address, sends } => {
                    let talk = Talk { sends, shows_text: is_inline };
                    if address.contains(OPAQUE) || !address.starts_with(UNKNOWN) {
                        self.address(&address, talk);
                    } else if is_inline || sends {
                        self.contact(Party::Computed, talk);
                    }
                }
                Finding::File { name, access, is_tree } => {
                    if !name.starts_with(UNKNOWN) || (is_inline && is_tree && access == Access::Delete) {
                        self.file(&name, &Use { is_tree, ..Use::of(access) });
                    }
                }
                Finding::Line(line) if is_inline || line.contains(OPAQUE) => {
                    drop(self.shell_line(&line, &[], Some(&Stream::default())))
                }
                Finding::Words(words) if is_inline => {
                    drop(self.subshell(|reader| reader.command(&words, Some(&Stream::default()))))
                }
                Finding::Line(line) if !line.starts_with(UNKNOWN) => {
                    self.leniently(|reader| drop(reader.line(&line, Some(&Stream::default()))))
                }
                Finding::Words(words) => {
                    self.leniently(|reader| drop(reader.command(&words, Some(&Stream::default()))))
                }
                Finding::Line(_) => {}
                Finding::Variable(name) => self.uses_variable(&name),
                Finding::Evaluates { is_decoded } if is_inline || is_decoded => {
                    self.hazard(HazardKind::Unseen, UNSEEN_CODE)
                }
                Finding::Evaluates { .. } => {}
                Finding::TooLarge => self.doubt(super::lift::TOO_LARGE),
            }
        }
    }

    /// Reads a command in a program's source. Its unknown parts are the program's own data, and raise no doubt.
    pub(crate) fn leniently(&mut self, read: impl FnOnce(&mut Self)) {
        let (doubts, contacts, files) = (self.script.doubts.len(), self.script.contacts.len(), self.script.files.len());
        self.subshell(read);
        self.script.doubts.truncate(doubts);
        let found = self.script.contacts.split_off(contacts);
        self.script.contacts.extend(found.into_iter().filter(|contact| contact.party != Party::Computed));
        let found = self.script.files.split_off(files);
        self.script.files.extend(found.into_iter().filter(|file| !file.path.as_str().ends_with('*')));
        self.spend(0);
    }

    /// SQL for a client, whose own commands such as `\!` and `.shell` reach this machine.
    pub(super) fn statements(&mut self, text: &str) {
        if text.contains(OPAQUE) || text.trim_start().starts_with(UNSEEN) {
            self.hazard(HazardKind::Unseen, UNSEEN_CODE);
        }
        let mut sql = String::new();
        for line in text.lines() {
            let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            let is_own = word.starts_with('\\')
                || word.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic));
            match Row::keyed("client", word.trim_end_matches('+')) {
                Some(row) if row.has("line") => drop(self.shell_line(rest, &[], None)),
                Some(_) if !rest.contains(['\\', '`', '|', ';']) => {}
                _ if is_own => self.doubt("it gives a database client a command of its own that is not understood"),
                _ => sql.extend([line, "\n"]),
            }
        }
        if !sql.trim().is_empty() {
            self.script.sql.push(sql.trim_end().replace(marks::PLAIN, "0").replace(marks::is_mark, "*"));
        }
    }

    /// A command for a database that speaks no SQL.
    pub(super) fn query(&mut self, deed: &Deed) {
        let mut words = deed.value.split(|c: char| !c.is_ascii_alphanumeric());
        if let Some(row) = words.find_map(|word| Row::keyed("query", &word.to_ascii_lowercase())) {
            self.named_hazard(HazardKind::Destroy, &Deed { option: row.name.trim_start_matches("@query "), ..*deed });
        }
    }
}

fn is_input(name: &str) -> bool {
    let name = wardsmith_core::path::resolve(name, None);
    matches!(&*name, "-" | "/dev/stdin" | PIPE)
        || name.starts_with("/dev/fd/")
        || (name.starts_with("/proc/") && name.contains("/fd/"))
}
