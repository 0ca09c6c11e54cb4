//! What a value does, by the word that the table has for it.

use wardsmith_core::Access;
use wardsmith_core::value::Typed;

use super::acts::Act;
use super::arguments::Deed;
use super::invoke::Call;
use super::reader::{Reader, Stream};
use super::record::{Talk, Use};
use super::table::Row;
use super::tokens::Syntax;
use crate::marks::{self, OPAQUE, UNSEEN};
use crate::script::{HazardKind, Party};

impl Reader {
    pub(super) fn operand(&mut self, deed: &Deed, call: &mut Call) {
        let (value, is_tree) = (deed.value, call.arguments.has(Act::Recursive));
        let is_remote = call.talk.shows_text || call.arguments.has(Act::Fetches) || call.arguments.has(Act::Decodes);
        let write = Use { is_tree, is_fetched: is_remote, ..Use::of(Access::Write) };
        match deed.act {
            Act::Write | Act::Fill | Act::Make | Act::Delete if call.is_harmless && deed.is_operand => {}
            Act::Edit if call.is_harmless => self.file(value, &Use { is_tree, ..Use::of(Access::Read) }),
            Act::Any => self.loose(value, call.talk),
            Act::Look => self.file(value, &Use::shallow(Access::Read)),
            Act::Read | Act::Tree => {
                let is_tree = is_tree || deed.act == Act::Tree;
                if deed.is_operand && call.arguments.has(Act::InPlace) {
                    let scripts =
                        [Act::Sed, Act::Awk, Act::Code].map(|act| call.arguments.values(act).collect::<Vec<_>>());
                    let text = super::editors::inserted(&scripts.concat().join("\n"));
                    self.file(
                        value,
                        &Use { text: Some(&*text).filter(|text| !text.is_empty()), ..Use::of(Access::Write) },
                    );
                }
                self.file(value, &Use { is_tree, ..Use::of(Access::Read) });
            }
            Act::Write => self.file(value, &write),
            Act::Fill => {
                let input = call.input.cloned().unwrap_or_default();
                self.file(value, &Use::filled(&input));
                call.output = Some(input);
            }
            Act::Make => self.file(value, &Use::shallow(Access::Write)),
            Act::Edit => [Use { is_tree, ..Use::of(Access::Read) }, write].iter().for_each(|how| self.file(value, how)),
            Act::Delete => self.file(value, &Use { is_tree, ..Use::of(Access::Delete) }),
            Act::Revision => match value.split_once(':') {
                Some((_, name)) if !name.starts_with(['(', '!', '^', '/']) => self.file(name, &Use::of(Access::Read)),
                Some(_) => {}
                None if value.contains("..") && !value.contains("../") => {}
                None => self.loose(value, call.talk),
            },
            Act::Refspec if call.is_harmless => {}
            Act::Refspec if value.starts_with(['+', ':']) => {
                self.hazard(HazardKind::Rewrite, &format!("{} {}", deed.row, &value[..1]))
            }
            Act::Checkout if is_path_not_branch(value) && !call.is_harmless => {
                self.named_hazard(HazardKind::Discard, &Deed { option: "--", ..*deed });
                self.file(value, &Use::of(Access::Write));
            }
            Act::Mode if grants_too_much(value) || value.contains(OPAQUE) => {
                self.named_hazard(HazardKind::Privilege, deed)
            }
            Act::Command | Act::Module | Act::Tool => call.output = Some(self.wrapped(deed, call)),
            Act::Line => call.output = Some(self.shell_line(value, &[], call.input)),
            Act::Script | Act::Load | Act::Code => self.interpreted(deed, call),
            Act::Sed => self.sed(value),
            Act::Awk => self.awk(value),
            Act::Jq => self.jq(value),
            Act::Sql => self.statements(value),
            Act::Query => self.query(deed),
            Act::Url | Act::Host => {
                if call.arguments.has(Act::Saves) && deed.act == Act::Url && !call.arguments.has(Act::Write) {
                    let name = value.split(['?', '#']).next().and_then(|url| url.rsplit('/').next());
                    self.file(
                        name.filter(|name| !name.is_empty()).unwrap_or("index.html"),
                        &Use { is_fetched: true, ..write },
                    );
                }
                if deed.act == Act::Url || is_host(value, deed) {
                    call.has_party |= deed.is_operand || deed.act == Act::Host;
                    self.address(value.trim_start_matches('@'), call.talk);
                }
            }
            Act::Remote if is_address(value) || value.starts_with(OPAQUE) => {
                call.has_party = true;
                self.address(value, call.talk);
            }
            Act::Remote if value.starts_with(['/', '.', '~']) => {
                call.has_party = true;
                self.file(value, &Use::shallow(if call.talk.sends { Access::Write } else { Access::Read }));
            }
            Act::Place | Act::Image => {
                if deed.act == Act::Image && value.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':'])) {
                    call.has_party = true;
                    self.address(value, call.talk);
                } else if deed.act == Act::Place || call.talk.sends {
                    call.has_party = true;
                    self.named_place(value, call.talk);
                }
            }
            Act::Route => self.route(deed, call),
            Act::Package => self.package(value),
            Act::Data => {
                let name =
                    value.strip_prefix('@').or_else(|| Some(value.split_once("=@").or(value.split_once("=<"))?.1));
                let name = name
                    .or_else(|| value.split_once('@').filter(|_| deed.option == "--data-urlencode").map(|pair| pair.1));
                self.file(name.and_then(|name| name.split(';').next()).unwrap_or_default(), &Use::of(Access::Read));
            }
            Act::Method if value.eq_ignore_ascii_case("delete") && !call.arguments.has(Act::Url) => {
                self.named_hazard(HazardKind::Destroy, &Deed { option: "DELETE", ..*deed });
            }
            Act::Volume => self.volume(deed),
            Act::Setting => match value.split_once('=') {
                Some((name, value)) => self.assign(name, vec![value.to_owned()]),
                None => self.uses_variable(value),
            },
            Act::Variable => self.uses_variable(value),
            Act::Search => self.search_path(value),
            Act::Flags => self.flags(deed),
            Act::Key(part) => self.key(part, deed, call),
            _ => {}
        }
    }

    /// A word of unknown meaning counts as a URL or a file if it looks like one.
    pub(super) fn loose(&mut self, word: &str, talk: Talk) {
        if word.contains(char::is_whitespace) || word.starts_with('-') || word.len() > 4096 {
            return;
        }
        let word = word.split_once('=').filter(|(name, _)| !name.contains('/')).map_or(word, |(_, value)| value);
        if word
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+'))
        {
            self.address(word, talk);
        } else if word.contains(['/', '.']) && !word.ends_with("...") && !word.contains(['|', '^', '{']) {
            self.file(word.trim_start_matches('@'), &Use::of(Access::Read));
        }
    }

    /// The command that a wrapper or a package runner starts.
    fn wrapped(&mut self, deed: &Deed, call: &Call) -> Stream {
        let mut words = [&[deed.value.to_owned()], deed.rest].concat();
        if call.arguments.has(Act::Elsewhere) {
            return self.elsewhere(&words, call);
        }
        if call.arguments.has(Act::Shell) {
            return self.shell_line(&words.join(" "), &[], call.input);
        }
        let is_source = Syntax::of_file(deed.value).is_some() && !deed.value.contains(['@', ':']);
        if deed.act == Act::Tool && !deed.value.starts_with(['.', '/']) && !(is_source && deed.row == "go run") {
            let name = package_name(deed.value);
            // A well-known tool is as a rule the project's own copy. Any other name is fetched and run.
            let is_known = Row::program(name).is_some_and(|row| row.acts().any(|act| matches!(act, Act::Project(_))));
            if !call.arguments.has(Act::Package) && (!is_known || deed.value.contains([':', '/'])) {
                self.package(deed.value);
                self.contact(Party::Configured, Talk::default());
            }
            words[0] = name.rsplit('/').next().unwrap_or(name).to_owned();
        }
        let is_project = call.arguments.deeds.iter().any(|deed| matches!(deed.act, Act::Project(_)));
        if deed.act == Act::Module {
            if Row::program(deed.value).is_none() {
                self.file(&format!("{}.py", deed.value.replace('.', "/")), &Use::of(Access::Run));
            }
        } else if is_project && is_source && !deed.value.contains('/') && deed.act != Act::Tool {
            words[0].insert_str(0, "./");
        }
        // A package's script may be named like a program of the system: `pnpm run init`.
        let is_script = call.arguments.has(Act::Project("node"))
            && deed.rest.is_empty()
            && deed.act == Act::Command
            && !deed.row.ends_with("exec")
            && !Row::program(deed.value)
                .is_some_and(|row| row.has("interpreter") || row.has("environment") || row.has("release"));
        if is_project
            && !words[0].contains('/')
            && !marks::has_marks(&words[0])
            && (is_script || !self.is_known(&words[0]))
        {
            // One of the project's own scripts or tools.
            self.task(&words[0], deed);
            deed.rest.iter().for_each(|word| self.loose(word, call.talk));
            return Stream::of(marks::UNKNOWN);
        }
        self.subshell(|reader| reader.nested(|reader| reader.program(&words, call.input)))
    }

    /// A command in a container or on another machine. Its files are not this machine's, but what it destroys counts.
    fn elsewhere(&mut self, words: &[String], call: &Call) -> Stream {
        let (files, runs, doubts) = (self.script.files.len(), self.script.runs.len(), self.script.doubts.len());
        let variables = self.script.variables.len();
        self.subshell(|reader| match call.arguments.has(Act::Shell) {
            true => reader.line(&words.join(" "), call.input),
            false => reader.command(words, call.input),
        });
        if self.script.files.drain(files..).any(|file| file.access == Access::Delete) && call.arguments.has(Act::Sends)
        {
            self.hazard(HazardKind::Destroy, &format!("{} rm", call.arguments.row.name));
        }
        self.script.runs.truncate(runs);
        self.script.variables.truncate(variables);
        if self.spend(0) && self.script.doubts.len() > doubts {
            self.script.doubts.truncate(doubts + 1);
        }
        Stream::of(OPAQUE)
    }

    pub(super) fn named_place(&mut self, name: &str, talk: Talk) {
        match name.split_once("://") {
            Some(("http" | "https" | "ssh" | "git", _)) => self.address(name, talk),
            _ if name.contains(OPAQUE) => self.contact(Party::Computed, talk),
            _ if name.starts_with(UNSEEN) => {
                self.contact(if talk.sends { Party::Computed } else { Party::Configured }, talk)
            }
            Some((_, bucket)) => {
                self.contact(Party::Place(Typed::name(&marks::shown(bucket.split('/').next().unwrap_or(bucket)))), talk)
            }
            None if name.matches('/').count() > 1 && name.split('/').next().is_some_and(|host| host.contains('.')) => {
                self.address(name, talk)
            }
            None => self.contact(Party::Place(Typed::name(&marks::shown(name))), talk),
        }
    }

    /// A path of a forge's API, such as `repos/owner/name/pulls`.
    fn route(&mut self, deed: &Deed, call: &mut Call) {
        let parts: Vec<&str> = deed.value.trim_start_matches('/').split(['/', '?']).collect();
        let says = |word: &str| {
            call.arguments
                .values(Act::Data)
                .any(|data| data.contains(word) || data.contains(OPAQUE) || data.contains("=@"))
        };
        if parts == ["graphql"] && !says("mutation") && !call.arguments.has(Act::Read) {
            call.talk.sends = false;
        }
        let grave =
            parts.iter().skip(if parts[0] == "repos" { 3 } else { 0 }).find_map(|part| Row::keyed("route", part));
        self.hazards_of(grave.filter(|_| call.talk.sends), deed);
        match parts[..] {
            _ if deed.value.contains("://") => self.address(deed.value, call.talk),
            ["repos", owner, name, ..] if !owner.starts_with(['{', ':']) => {
                self.named_place(&format!("{owner}/{name}"), call.talk)
            }
            ["gists", ..] => self.named_place("gists", call.talk),
            _ => return,
        }
        call.has_party = true;
    }

    fn package(&mut self, spec: &str) {
        let source = spec.split_once('@').map(|(_, source)| source.trim()).filter(|source| source.contains([':', '/']));
        let is_file =
            [".whl", ".tgz", ".gz", ".zip", ".gem", ".deb", ".rpm", ".txt"].iter().any(|end| spec.ends_with(end));
        match (spec.split_once(':'), source) {
            (Some(("npm" | "jsr", name)), _) if !name.contains(':') => self.package(name),
            (Some(("github" | "gitlab", name)), _) if !name.starts_with('/') => {
                self.address(&format!("{}.com/{name}", &spec[..6]), Talk::default())
            }
            (Some((kind, _)), _) if kind.ends_with("workspace") || kind.ends_with("catalog") => {}
            // `name@npm:other` and `name @ https://…` install something else under the name.
            (Some((head, _)), _)
                if head.get(1..).is_some_and(|head| head.contains('@'))
                    && !spec.starts_with("git@")
                    && source.is_some() =>
            {
                let (_, source) = spec[1..].split_once('@').unwrap_or_default();
                self.nested(|reader| reader.package(source.trim()));
            }
            _ if spec.contains("://") || spec.starts_with("git@") || spec.starts_with("file:") => {
                self.address(spec.strip_prefix("git+").unwrap_or(spec), Talk::default());
            }
            _ if spec.starts_with(['.', '/', '~']) || is_file => {
                let name = spec.split(['[', marks::GLOB]).next().unwrap_or(spec);
                self.file(name, &Use::of(if is_file { Access::Run } else { Access::Read }));
            }
            _ if marks::has_marks(package_name(spec)) => self.contact(Party::Computed, Talk::default()),
            _ => self.contact(Party::Package(Typed::name(package_name(spec))), Talk::default()),
        }
    }

    /// A folder of this machine that a container is given.
    fn volume(&mut self, deed: &Deed) {
        let fields = || deed.value.split(',').filter_map(|field| field.split_once('='));
        let source = fields().find(|(key, _)| matches!(*key, "source" | "src")).map(|(_, source)| source);
        let source = source.or(deed.value.split(':').next()).unwrap_or_default();
        if source.ends_with(".sock")
            || matches!(source.trim_end_matches('/'), "" | "/run" | "/var/run" | "/proc" | "/dev")
        {
            self.named_hazard(HazardKind::Privilege, deed);
        }
        if source.starts_with(['/', '.', '~']) || source.starts_with(UNSEEN) {
            // The project's own folder is what a build in a container is for.
            let is_here = self
                .places(source)
                .iter()
                .all(|place| self.state.folders.contains(&wardsmith_core::path::resolve(place, None)));
            self.file(source, &Use::tree(Access::Read));
            if !is_here && !deed.value.ends_with(":ro") && !deed.value.contains("readonly") {
                self.file(source, &Use::tree(Access::Write));
            }
        }
    }
}

/// Whether a git remote or a place to copy to is on another machine.
pub(super) fn is_address(value: &str) -> bool {
    value.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

/// The operands of `dig` and `nc` are also types of record, options and ports, and `psql -h` may name a folder.
fn is_host(value: &str, deed: &Deed) -> bool {
    let is_record = || Row::keyed("record", &value.to_ascii_lowercase()).is_some();
    let is_port = value.len() <= 11 && value.split('-').all(|port| port.parse::<u16>().is_ok());
    !value.starts_with(['+', '/']) && !(deed.is_operand && (is_port || is_record()))
}

fn package_name(spec: &str) -> &str {
    let is_end = |(at, c): &(usize, char)| *at > 0 && (*c == marks::GLOB || "@=<>~![; ^".contains(*c));
    &spec[..spec.char_indices().find(is_end).map_or(spec.len(), |(at, _)| at)]
}

/// `git checkout` takes either. No branch starts with a dot or holds a wildcard, and few end like a source file.
fn is_path_not_branch(value: &str) -> bool {
    value.starts_with(['.', '/', ':'])
        || value.ends_with('/')
        || value.contains('*')
        || Syntax::of_file(value).is_some()
        || [".json", ".md", ".lock", ".toml", ".yaml", ".yml", ".txt", ".mod", ".sum", ".css", ".html"]
            .iter()
            .any(|end| value.ends_with(end))
}

/// Whether a mode sets the user or group id, or lets everyone write.
fn grants_too_much(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o6002 != 0,
        Err(_) => mode
            .split(',')
            .filter_map(|clause| clause.split_once(['+', '=']))
            .any(|(who, rights)| rights.contains('s') || (rights.contains('w') && who.contains(['o', 'a']))),
    }
}
