//! Adds what a call's command, patch or SQL does to its effects.

use wardsmith_core::value::Typed;
use wardsmith_core::{Access, Effect, Role, Shell, Statement};
use wardsmith_effects::script::{Contact, Party, Run, Script};
use wardsmith_effects::sql::Sql;
use wardsmith_effects::{command, patch, powershell};

use super::{Act, Effects};
use crate::policy::Argument;

impl<'a> Effects<'a> {
    pub(super) fn read_scripts(&mut self) {
        let is_run = |(argument, text): &(&Argument, &str)| {
            matches!(argument.spec.role, Role::Command | Role::Patch | Role::Sql) && !text.trim().is_empty()
        };
        let run: Vec<_> = self.texts.iter().copied().filter(is_run).collect();
        let only_runs =
            self.kinds.iter().all(|effect| matches!(effect, Effect::Read | Effect::Write | Effect::Execute))
                && self.texts_of(Role::Destination).next().is_none();
        if !run.is_empty() && only_runs {
            (self.kinds, self.is_runner) = (vec![Effect::Read], true);
        }
        self.read_command();
        for (argument, text) in run {
            match argument.spec.role {
                Role::Patch => self.take(argument, patch::read(text, &self.start)),
                Role::Sql => self.read_sql(argument, text),
                _ => {}
            }
        }
    }

    /// A command may be one line, a list of words, or a program in one argument and its words in another.
    fn read_command(&mut self) {
        let mut parts: Vec<(&'a Argument, &'a str)> = self.texts_of(Role::Command).collect();
        let is_list = |argument: &Argument| self.tool.definition.parameter(&argument.name).is_some_and(|one| one.list);
        parts.sort_by_key(|(argument, _)| is_list(argument));
        let Some(&(argument, first)) = parts.first() else { return };
        let words: Vec<String> = parts.iter().map(|(_, text)| text.to_string()).collect();
        let usual = if self.start.is_windows() { Shell::PowerShell } else { Shell::Bash };
        let read = match argument.spec.shell.unwrap_or(usual) {
            Shell::Bash => command::read,
            Shell::PowerShell => powershell::read,
        };
        let script = match (is_list(argument), first.contains(char::is_whitespace)) {
            (true, false) => command::read_words(&words, &self.start),
            (true, true) => read(&words.join("\n"), &self.start),
            (false, _) => read(&words.join(" "), &self.start),
        };
        self.take(argument, script);
    }

    fn take(&mut self, argument: &'a Argument, mut script: Script) {
        for file in std::mem::take(&mut script.files) {
            match file.access {
                Access::Write => self.add(Effect::Write),
                Access::Delete => self.add(Effect::Destroy),
                Access::Read | Access::Run => {}
            }
            self.touch(argument, file);
        }
        for Contact { party, sends, .. } in &script.contacts {
            self.add(if *sends { Effect::Send } else { Effect::Fetch });
            match party {
                Party::Host(link) => self.aim(argument, if *sends { Act::Address } else { Act::Open }, link.clone()),
                Party::Place(name) if *sends => self.aim(argument, Act::Address, name.clone()),
                Party::Package(name) => self.aim(argument, Act::Install, name.clone()),
                Party::Place(_) | Party::Configured | Party::Computed => {}
            }
        }
        if script.alters {
            self.add(Effect::Write);
        }
        script.sql.iter().for_each(|text| self.read_sql(argument, text));
        script.doubts.first().into_iter().for_each(|why| self.doubt(argument, why));
        if !(script.runs.is_empty() && script.hazards.is_empty() && script.doubts.is_empty()) {
            self.add(Effect::Execute);
        }
        self.scripts.push((argument, script));
    }

    fn read_sql(&mut self, argument: &'a Argument, text: &str) {
        let sql = match Sql::parse(text) {
            Ok(sql) => sql,
            Err(why) => {
                self.add(Effect::Execute);
                return self.doubt(argument, why);
            }
        };
        for statement in &sql.statements {
            self.statements.push((argument, *statement));
            self.add(match statement {
                Statement::Select | Statement::Transaction => Effect::Read,
                Statement::Insert | Statement::Create | Statement::Update | Statement::Alter => Effect::Write,
                Statement::Delete | Statement::Drop | Statement::Unbounded => Effect::Destroy,
                Statement::Admin => Effect::Execute,
            });
        }
        self.made.extend(sql.made().map(|name| (Typed::name(name), sql.created.iter().any(|own| own == name))));
        for table in sql.tables.iter().map(|table| Typed::name(table)) {
            if !sql.only_reads() || (self.has(Effect::Destroy) && !self.is_runner) {
                self.aim(argument, Act::Name, table.clone());
            }
            self.tables.push(table);
        }
    }

    pub(crate) fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.scripts.iter().flat_map(|(_, script)| &script.contacts)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.scripts.iter().flat_map(|(_, script)| &script.runs)
    }
}
