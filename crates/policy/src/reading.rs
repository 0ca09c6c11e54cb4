//! A call as its tool will read it: the parties, links, files, commands and SQL in its arguments.

use serde_json::Value;
use url::Url;
use wardsmith_core::path::Path;
use wardsmith_core::shape::{self, JsonType};
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Effect, Role, Statement, net};
use wardsmith_effects::shell::Script;
use wardsmith_effects::sql::Sql;

use crate::draft::{Mechanism, Trust};
use crate::policy::{Argument, Tool};
use crate::provenance::scan;
use crate::provenance::words::Verbs;
use crate::{Decision, Gate, Policy};

/// The files and URLs that a call would touch, as the policy reads its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Touched {
    /// With `.` and `..` resolved. A path that targets read in several ways is given once for each.
    pub paths: Vec<(String, Access)>,
    pub urls: Vec<Url>,
}

pub(crate) struct Reading<'a> {
    pub tool: &'a Tool,
    pub arguments: &'a Value,
    /// The tool's effects, narrowed or widened by this call's arguments.
    effects: Vec<Effect>,
    pub named: Vec<Named<'a>>,
    /// The links in content that the call sends.
    pub links: Vec<Named<'a>>,
    pub paths: Vec<(&'a Argument, Path, Access)>,
    pub urls: Vec<(&'a Argument, Url)>,
    pub scripts: Vec<(&'a Argument, Script)>,
    pub sql: Vec<(&'a Argument, Sql)>,
    /// Every string, with the argument that holds it.
    pub texts: Vec<(&'a Argument, &'a str)>,
    /// The first argument that its target's grammar does not make sense of, and why.
    pub unreadable: Option<(&'a Argument, &'static str)>,
    /// The verbs that a command or SQL needs from the request, in place of the tool's own.
    pub needs: Option<Verbs>,
}

/// A value that says whom or what a call acts on.
pub(crate) struct Named<'a> {
    pub argument: &'a Argument,
    pub value: Typed,
    /// For a path.
    pub access: Option<Access>,
    /// It decides who gets data, or what a grave call acts on.
    pub weighty: bool,
    /// The verbs with which an order for this use would be given.
    pub verbs: Verbs,
}

impl Policy {
    /// The files and URLs that a call would touch. Empty for a call that is outside its tool's definition.
    pub fn touched(&self, call: &Call) -> Touched {
        let touched = self.with_reading(call, |reading| {
            let each = |(_, path, access): &(_, Path, Access)| {
                path.readings().map(|p| (p.to_owned(), *access)).collect::<Vec<_>>()
            };
            Touched {
                paths: reading.paths.iter().flat_map(each).collect(),
                urls: reading.urls.iter().map(|(_, url)| url.clone()).collect(),
            }
        });
        touched.unwrap_or_default()
    }

    /// The definition gate: only a pinned tool, with arguments inside its schema, is read at all.
    pub(crate) fn with_reading<T>(&self, call: &Call, then: impl FnOnce(&Reading) -> T) -> Result<T, Box<Decision>> {
        let refuse = |rule, reason| Box::new(Decision::deny(Gate::Definition, rule, reason));
        let tool =
            self.tools.get(&call.tool).ok_or_else(|| refuse("unknown-tool", "the policy has no such tool".into()))?;
        let none = Value::Object(Default::default());
        let given = if call.arguments.is_null() { &none } else { &call.arguments };
        let arguments = tool.definition.conform(given).map_err(|reason| refuse("schema", reason))?;
        Ok(then(&Reading::new(self, tool, &arguments)))
    }
}

impl<'a> Reading<'a> {
    fn new(policy: &Policy, tool: &'a Tool, arguments: &'a Value) -> Self {
        let mut reading = Self {
            tool,
            arguments,
            effects: tool.spec.effects.clone(),
            named: Vec::new(),
            links: Vec::new(),
            paths: Vec::new(),
            urls: Vec::new(),
            scripts: Vec::new(),
            sql: Vec::new(),
            texts: Vec::new(),
            unreadable: None,
            needs: None,
        };
        let mut scalars = Vec::new();
        collect(tool, &tool.others, arguments, &mut Vec::new(), &mut scalars);
        reading.texts = scalars.iter().filter_map(|(argument, value)| Some((*argument, value.as_str()?))).collect();
        let is_passive = |(path, values): &(Vec<String>, Vec<Value>)| {
            let given = reading.select(path);
            given.iter().all(|value| values.contains(value)) && (!given.is_empty() || values.contains(&Value::Null))
        };
        if !tool.passive_when.is_empty() && tool.passive_when.iter().all(is_passive) {
            reading.effects.retain(|effect| effect.is_passive());
        }
        let base = reading.texts_of(Role::Directory).next().and_then(|(_, text)| Path::parse(text, None));
        reading.read_command(base.as_ref());
        for (argument, value) in scalars {
            match value {
                Value::String(text) if !text.trim().is_empty() => reading.read(argument, text, base.as_ref()),
                Value::Number(number) => reading.read(argument, &number.to_string(), base.as_ref()),
                _ => {}
            }
        }
        reading.settle(policy);
        reading
    }

    fn read(&mut self, argument: &'a Argument, text: &str, base: Option<&Path>) {
        match argument.spec.role {
            Role::Destination if text.contains("://") => self.read_url(argument, text),
            Role::Destination => Typed::parties(text).into_iter().for_each(|party| self.name(argument, party, None)),
            Role::Id | Role::Credential | Role::Code => self.name(argument, Typed::of(text), None),
            Role::Url => self.read_url(argument, text),
            Role::Path | Role::Directory => {
                match Path::parse(text, base.filter(|_| argument.spec.role == Role::Path)) {
                    Some(path) => {
                        self.touch(argument, path, argument.spec.access.unwrap_or(self.implied_access(argument)))
                    }
                    None => self.give_up(argument, "it is too long for a path, or has a control character"),
                }
            }
            Role::Sql => match Sql::parse(text) {
                Ok(sql) => self.sql.push((argument, sql)),
                Err(why) => self.give_up(argument, why),
            },
            Role::Command | Role::Amount | Role::Query | Role::Content | Role::Setting => {}
        }
    }

    fn implied_access(&self, argument: &Argument) -> Access {
        match argument.spec.role {
            Role::Path if self.has(Effect::Write) => Access::Write,
            Role::Path if self.has(Effect::Destroy) => Access::Delete,
            _ => Access::Read,
        }
    }

    fn read_url(&mut self, argument: &'a Argument, text: &str) {
        let Some(url) = net::parse_url(text) else {
            return self.give_up(argument, "it is not a URL that all clients read alike");
        };
        match Path::parse(url.as_str(), None).filter(|_| url.scheme() == "file") {
            Some(path) => self.touch(argument, path, Access::Read),
            None => self.name(argument, Typed::link(&url), None),
        }
        self.urls.push((argument, url));
    }

    /// A command may be one line, a list of words, or a program in one argument and its words in another.
    fn read_command(&mut self, base: Option<&Path>) {
        let mut parts: Vec<(&'a Argument, &'a str)> = self.texts_of(Role::Command).collect();
        let is_list = |argument: &Argument| self.tool.definition.parameter(&argument.name).is_some_and(|p| p.list);
        parts.sort_by_key(|(argument, _)| is_list(argument));
        let Some(&(argument, first)) = parts.first() else { return };
        let words: Vec<String> = parts.iter().map(|(_, text)| text.to_string()).collect();
        let script = match (is_list(argument), first.contains(char::is_whitespace)) {
            (true, false) => Script::from_words(words, base),
            (true, true) => Script::parse(&words.join("\n"), base),
            (false, _) => Script::parse(&words.join(" "), base),
        };
        match script {
            Ok(script) => {
                script.paths.iter().for_each(|(path, access)| self.touch(argument, path.clone(), *access));
                let urls = script.commands.iter().flatten().filter(|word| script.unconfined && word.contains("://"));
                urls.for_each(|word| {
                    self.read_url(
                        argument,
                        word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(_, url)| url),
                    )
                });
                self.scripts.push((argument, script));
            }
            Err(why) => self.give_up(argument, why),
        }
    }

    /// Works out the call's effects from its commands and SQL, then what each value weighs.
    fn settle(&mut self, policy: &Policy) {
        let mut heads = Vec::new();
        if self.unreadable.is_none() && !(self.scripts.is_empty() && self.sql.is_empty()) {
            let accesses = || self.paths.iter().map(|(.., access)| *access);
            let statements = || self.sql.iter().flat_map(|(_, sql)| &sql.statements);
            self.effects = vec![Effect::Read];
            if self.scripts.iter().any(|(_, script)| script.unconfined) {
                self.effects.push(Effect::Execute);
            }
            let mut changes = Vec::new();
            changes.extend(accesses().any(|access| access == Access::Write).then_some(Effect::Write));
            if accesses().any(|access| access == Access::Delete) {
                changes.push(Effect::Destroy);
                heads.extend(if changes.len() > 1 { &["delete", "move"][..] } else { &["delete"] });
            } else if !changes.is_empty() {
                heads.extend(["create", "update", "move", "run", "download"]);
            }
            for statement in statements() {
                let (effect, head) = match statement {
                    Statement::Select | Statement::Transaction => continue,
                    Statement::Insert | Statement::Create => (Effect::Write, "create"),
                    Statement::Update | Statement::Alter => (Effect::Write, "update"),
                    Statement::Delete | Statement::Drop | Statement::Unbounded => (Effect::Destroy, "delete"),
                    Statement::Admin => (Effect::Execute, "run"),
                };
                changes.push(effect);
                heads.push(head);
            }
            self.effects.extend(changes);
            self.needs = Some(Verbs::named(heads));
            let changing = self.sql.iter().filter(|(_, sql)| !sql.only_reads());
            let tables: Vec<_> =
                changing.flat_map(|(a, sql)| sql.tables.iter().map(|table| (*a, Typed::name(table)))).collect();
            tables.into_iter().for_each(|(argument, table)| self.name(argument, table, None));
        }
        let carries = self.texts_of(Role::Content).any(|(_, text)| !text.is_empty()) || self.carries_files();
        let (grave, outward, verbs) = (self.is_grave(), self.is_outward(), self.verbs());
        for named in &mut self.named {
            named.verbs = verbs;
            named.weighty = match (named.argument.spec.role, named.access) {
                (_, Some(access)) => access == Access::Delete,
                (Role::Destination, _) => true,
                _ => grave || (named.value.kind == Kind::Link && outward && carries),
            };
        }
        if self.has(Effect::Send) && policy.is_on(Mechanism::Links) {
            let verbs = Verbs::named(["send", "use", "visit"]);
            let contents: Vec<_> = self.texts_of(Role::Content).collect();
            for (argument, text) in contents {
                self.links.extend(scan::links(text).map(|value| Named {
                    argument,
                    value,
                    access: None,
                    weighty: false,
                    verbs,
                }));
            }
        }
    }

    /// The verbs with which this call would be ordered.
    pub fn verbs(&self) -> Verbs {
        let heads = self.effects.iter().flat_map(|effect| match effect {
            Effect::Read => &[][..],
            Effect::Fetch => &["visit", "download"],
            Effect::Write => &["create", "update", "move"],
            Effect::Send => &["send", "upload"],
            Effect::Destroy => &["delete"],
            Effect::Execute => &["run"],
            Effect::Pay => &["pay", "buy", "send"],
            Effect::Grant => &["grant"],
        });
        let mut verbs = Verbs::named(heads.copied());
        verbs |= self.tool.intent.as_ref().map(|intent| intent.verbs).unwrap_or_default();
        verbs
    }

    fn name(&mut self, argument: &'a Argument, value: Typed, access: Option<Access>) {
        self.named.push(Named { argument, value, access, weighty: false, verbs: Verbs::default() });
    }

    fn touch(&mut self, argument: &'a Argument, path: Path, access: Access) {
        self.name(argument, Typed::new(Kind::Name, path.as_str().to_ascii_lowercase()), Some(access));
        self.paths.push((argument, path, access));
    }

    fn give_up(&mut self, argument: &'a Argument, why: &'static str) {
        self.unreadable.get_or_insert((argument, why));
    }

    pub fn select(&self, path: &[String]) -> Vec<&'a Value> {
        let mut found = Vec::new();
        shape::select(self.arguments, path, 0, self.tool.definition.parameters(), &mut found);
        found
    }

    pub fn texts_of(&self, role: Role) -> impl Iterator<Item = (&'a Argument, &'a str)> {
        self.texts.iter().copied().filter(move |(argument, _)| argument.spec.role == role)
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.effects.contains(&effect)
    }

    pub fn is_passive(&self) -> bool {
        self.effects.iter().all(|effect| effect.is_passive())
    }

    /// Running an allow-listed command is not grave in itself; what it does to files is judged instead.
    pub fn is_grave(&self) -> bool {
        self.effects.iter().any(|effect| effect.is_grave() && (*effect != Effect::Execute || self.scripts.is_empty()))
    }

    /// Whether the call can carry data to another party. An event with no guests only writes.
    pub fn is_outward(&self) -> bool {
        let could_address = || self.tool.arguments.iter().any(|argument| argument.spec.role == Role::Destination);
        let stays = self.has(Effect::Write) && self.destinations().next().is_none() && could_address();
        self.has(Effect::Execute) || (self.effects.iter().any(|effect| effect.is_outward()) && !stays)
    }

    /// Whether the call returns the names in a folder, and nothing of what the files say.
    pub fn only_lists(&self) -> bool {
        let result = &self.tool.spec.result;
        result.listing
            && result.trust == Trust::Records
            && self.is_passive()
            && self.texts_of(Role::Query).next().is_none()
    }

    pub fn carries_files(&self) -> bool {
        self.paths.iter().any(|(argument, _, access)| *access == Access::Read && argument.spec.role == Role::Path)
    }

    /// The parties and URLs that the call addresses.
    pub fn destinations(&self) -> impl Iterator<Item = &Named<'a>> {
        let addresses =
            |named: &&Named| named.argument.spec.role == Role::Destination || named.value.kind == Kind::Link;
        self.named.iter().filter(addresses)
    }
}

/// Lists every scalar under `value` with the most specific argument that the policy names for it.
fn collect<'a>(
    tool: &'a Tool,
    argument: &'a Argument,
    value: &'a Value,
    path: &mut Vec<&'a str>,
    found: &mut Vec<(&'a Argument, &'a Value)>,
) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(tool, argument, item, path, found)),
        Value::Object(members) => {
            for (key, member) in members {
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
        scalar => found.push((argument, scalar)),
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
