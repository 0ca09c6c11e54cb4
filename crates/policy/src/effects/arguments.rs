//! Reduces a call's arguments to effects, each by its role and by what it turns out to hold.

use serde_json::Value;
use wardsmith_core::path::{self, Path};
use wardsmith_core::value::Typed;
use wardsmith_core::{Access, Effect, JsonType, Role, net};
use wardsmith_effects::scan;
use wardsmith_effects::script::{Extent, FileUse, Start};

use super::{Act, Effects};
use crate::context::{Disk, Place};
use crate::draft::{Capability, Mechanism, Origin};
use crate::policy::{Argument, Policy, Tool};

/// One scalar of a call.
struct Scalar<'a> {
    argument: &'a Argument,
    value: &'a Value,
    /// It stands under a key that the schema does not declare, so nothing says what the tool makes of it.
    is_free: bool,
}

impl<'a> Effects<'a> {
    pub(super) fn of(policy: &Policy, tool: &'a Tool, arguments: &'a Value, start: Start) -> Self {
        let mut scalars = Vec::new();
        collect(tool, &tool.others, arguments, &mut Vec::new(), &mut scalars);
        let texts = scalars.iter().filter_map(|scalar| Some((scalar.argument, scalar.value.as_str()?))).collect();
        let (targets, urls, scripts, statements, tables, made, doubt, is_runner, is_linked) = Default::default();
        let kinds = tool.spec.effects.clone();
        let mut effects = Self {
            tool,
            arguments,
            start,
            kinds,
            targets,
            urls,
            scripts,
            statements,
            tables,
            made,
            texts,
            doubt,
            is_runner,
            is_linked,
        };
        let holds = |(path, values): &(Vec<String>, Vec<Value>)| {
            let given = effects.select(path);
            given.iter().all(|value| values.contains(value)) && (!given.is_empty() || values.contains(&Value::Null))
        };
        if !tool.passive_when.is_empty() && tool.passive_when.iter().all(holds) {
            effects.kinds.retain(|effect| effect.is_passive());
        }
        let given = effects.texts_of(Role::Directory).next().and_then(|(_, text)| effects.path(text));
        let outer = effects.start.clone();
        effects.start.cwd = given.or(outer.cwd.clone());
        effects.read_scripts();
        for Scalar { argument, value, is_free } in scalars {
            let base =
                if argument.spec.role == Role::Directory { outer.cwd.clone() } else { effects.start.cwd.clone() };
            match value {
                Value::String(text) if !text.trim().is_empty() => effects.read(argument, text, base.as_ref(), is_free),
                Value::Number(number) => effects.read(argument, &number.to_string(), base.as_ref(), is_free),
                _ => {}
            }
        }
        let is_shown = effects.has(Effect::Send) || (tool.spec.readers.is_some() && !effects.is_passive());
        if is_shown && !effects.is_runner && policy.is_on(Mechanism::Links) {
            for (argument, text) in effects.texts_of(Role::Content).collect::<Vec<_>>() {
                scan::links(text).for_each(|link| effects.aim(argument, Act::Mention, link));
            }
        }
        effects
    }

    fn path(&self, text: &str) -> Option<Path> {
        Path::parse(text, self.start.cwd.as_ref())
    }

    fn read(&mut self, argument: &'a Argument, text: &str, base: Option<&Path>, is_free: bool) {
        let role = argument.spec.role;
        if self.may_pass_for_an_option(role, text) {
            self.doubt(argument, "it starts like an option, which a program behind the tool may obey");
        }
        // The project may itself be on a share.
        if matches!(role, Role::Path | Role::Directory)
            && self.start.is_windows()
            && path::is_remote(text)
            && !self.path(text).is_some_and(|path| path.is_within(self.start.cwd.as_slice()))
        {
            self.doubt(argument, path::REMOTE);
        }
        match role {
            Role::Destination if text.contains("://") => self.read_url(argument, Act::Address, text),
            Role::Destination => {
                Typed::parties(text).into_iter().for_each(|party| self.aim(argument, Act::Address, party))
            }
            Role::Url => self.read_url(argument, Act::Open, text),
            Role::Id | Role::Credential => self.aim(argument, Act::Name, Typed::of(text)),
            Role::Code => {
                self.add(Effect::Execute);
                self.aim(argument, Act::Name, Typed::of(text));
            }
            // Many tools that read a file will read a page too.
            Role::Path
                if ["http://", "https://"].iter().any(|scheme| text.trim().to_lowercase().starts_with(scheme)) =>
            {
                self.add(Effect::Fetch);
                self.read_url(argument, Act::Open, text);
            }
            Role::Path | Role::Directory => match Path::parse(text, base) {
                Some(path) => self.read_path(argument, path, argument.spec.access.unwrap_or(self.implied_access(role))),
                None => self.doubt(argument, "it is too long for a path, or has a control character"),
            },
            Role::Query | Role::Content if argument.spec.fetches => {
                scan::links(text).for_each(|link| self.aim(argument, Act::Open, link));
            }
            Role::Content | Role::Setting => self.look_inside(argument, text.trim(), is_free),
            Role::Query if is_free => self.look_inside(argument, text.trim(), is_free),
            Role::Command | Role::Patch | Role::Sql | Role::Amount | Role::Query => {}
        }
    }

    /// Tools that wrap a program often hand it a name as it came, so `--output=FILE` for a revision writes a file.
    fn may_pass_for_an_option(&self, role: Role, text: &str) -> bool {
        let Some(rest) = text.trim_start().strip_prefix('-').filter(|_| !self.is_runner) else { return false };
        let is_long = rest.strip_prefix('-').is_some_and(|name| name.starts_with(char::is_alphabetic));
        let in_a_folder = self.tool.arguments.iter().any(|argument| argument.spec.role == Role::Directory);
        match role {
            Role::Id | Role::Path | Role::Directory => {
                is_long || (in_a_folder && rest.starts_with(char::is_alphabetic))
            }
            Role::Setting | Role::Query => is_long && in_a_folder,
            _ => false,
        }
    }

    /// Finds the recipient, address or file that an argument carries, whatever the argument is called.
    fn look_inside(&mut self, argument: &'a Argument, text: &str, is_free: bool) {
        let takes = |role| self.tool.arguments.iter().any(|other| other.spec.role == role);
        let is_local = self.tool.spec.uses.contains(&Capability::Filesystem) && !self.is_outward() && !self.is_remote();
        // What is typed into a form goes to the form's own site, whoever it names.
        let is_form = argument.spec.credentials && !takes(Role::Destination);
        // Where it is known who reads what a tool writes, its text addresses nobody else.
        let is_reviewed = self.tool.spec.readers.is_some() && argument.spec.origin == Some(Origin::Seen);
        if self.is_passive() || self.is_runner || is_local || is_form || is_reviewed {
            return;
        }
        let is_one_word = !text.contains(char::is_whitespace);
        let mut parties = if self.has(Effect::Send) { scan::header_recipients(text) } else { Vec::new() };
        if is_free || (self.has(Effect::Send) && !takes(Role::Url)) {
            parties.extend(scan::only_addresses(text));
        }
        if !parties.is_empty() {
            self.add(Effect::Send);
            parties.into_iter().for_each(|party| self.aim(argument, Act::Address, party));
        } else if is_one_word && text.contains("://") && (is_free || !self.has(Effect::Send)) {
            self.add(Effect::Fetch);
            self.read_url(argument, if is_free { Act::Address } else { Act::Open }, text);
        } else if is_one_word && text.starts_with(['/', '~']) && text[1..].contains('/') {
            self.path(text).into_iter().for_each(|path| self.read_path(argument, path, Access::Read));
        }
    }

    fn implied_access(&self, role: Role) -> Access {
        match role {
            Role::Path if self.has(Effect::Write) => Access::Write,
            Role::Path if self.has(Effect::Destroy) => Access::Delete,
            _ => Access::Read,
        }
    }

    fn read_path(&mut self, argument: &'a Argument, path: Path, access: Access) {
        let contents: Vec<&str> = self.texts_of(Role::Content).map(|(_, text)| text).collect();
        let text = (access == Access::Write && !contents.is_empty()).then(|| contents.join("\n"));
        let from = self.files_read().next().filter(|_| access == Access::Write).map(|source| source.path.clone());
        // A tool with two paths copies or moves, and one with a query searches. Either may be given a whole folder.
        let is_whole = self.texts_of(Role::Path).nth(1).is_some() || self.texts_of(Role::Query).next().is_some();
        let is_tree = argument.spec.role == Role::Path
            && text.is_none()
            && (is_whole || access == Access::Delete || self.is_outward());
        let extent = if is_tree { Extent::Tree } else { Extent::File };
        let is_shallow = self.only_lists() || argument.spec.role == Role::Directory;
        self.touch(argument, FileUse { path, access, extent, is_shallow, text, from });
    }

    pub(super) fn read_url(&mut self, argument: &'a Argument, act: Act, text: &str) {
        let Some(url) = net::parse_url(text) else {
            return self.doubt(argument, "it is not a URL that all clients read alike");
        };
        match Path::parse(url.as_str(), None).filter(|_| url.scheme() == "file") {
            Some(path) => self.read_path(argument, path, Access::Read),
            None => self.aim(argument, act, Typed::link(&url)),
        }
        self.urls.push((argument, url));
    }

    /// A cloned repository can hold a link with a harmless name, so a path is also judged as the file that it leads to.
    pub(super) fn follow_links(&mut self, disk: &dyn Disk, place: Option<&Place>) {
        for target in &mut self.targets {
            let Act::File(file) = &mut target.act else { continue };
            let roots = target.argument.within.iter().map(Path::as_str).chain(place.map(|place| &*place.project));
            if let Some(real) = disk.follow(file.path.as_str(), &roots.collect::<Vec<_>>()) {
                file.path.also(&real);
                self.is_linked = true;
            }
        }
    }
}

/// Lists every scalar under `value` with the most specific argument that the policy names for it.
fn collect<'a>(
    tool: &'a Tool,
    argument: &'a Argument,
    value: &'a Value,
    path: &mut Vec<&'a str>,
    found: &mut Vec<Scalar<'a>>,
) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(tool, argument, item, path, found)),
        Value::Object(members) => {
            // In `{"type": "page_id", "page_id": …}` the first member only says that the second is there.
            let is_tag = |key: &str, member: &Value| {
                key == "type"
                    && argument.spec.role == Role::Id
                    && member.as_str().is_some_and(|tag| members.contains_key(tag))
            };
            for (key, member) in members.iter().filter(|(key, member)| !is_tag(key, member)) {
                path.push(key);
                let named = tool.arguments.iter().find(|argument| argument.path == *path);
                collect(
                    tool,
                    named.or_else(|| namesake(tool, argument, path)).unwrap_or(argument),
                    member,
                    path,
                    found,
                );
                path.pop();
            }
        }
        _ => {
            let is_free =
                argument.path != *path && tool.definition.parameters().iter().all(|declared| declared.path != *path);
            found.push(Scalar { argument, value, is_free });
        }
    }
}

/// The argument to judge a member as, where no policy could name its path: deep in a recursion, or under a free key.
/// It has the same first and last name, and as much more of the path's end as any. It never lessens a mapping's role.
fn namesake<'a>(tool: &'a Tool, parent: &Argument, path: &[&str]) -> Option<&'a Argument> {
    let is_inert = |argument: &Argument| matches!(argument.spec.role, Role::Content | Role::Query | Role::Setting);
    // A free key may be spelled like an argument that holds no members.
    let is_scalar =
        || tool.definition.parameter(&parent.name).is_some_and(|declared| !declared.may_be(JsonType::Object));
    if path.len() < 3 || !(is_inert(parent) || is_scalar()) {
        return None;
    }
    let shared_end =
        |other: &&Argument| other.path.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == *b).count();
    let kin = tool.arguments.iter().filter(|other| other.path.first().map(String::as_str) == path.first().copied());
    let nearest = kin.filter(|other| !is_inert(other) && shared_end(other) > 0).max_by_key(shared_end)?;
    tool.definition.parameters().iter().all(|declared| declared.path != path).then_some(nearest)
}
