//! Reads one simple command whose words are known.

use wardsmith_core::Access;

use super::acts::Act;
use super::arguments::{Arguments, Deed};
use super::lift::TOO_LARGE;
use super::reader::{MAX_CHOICES, Reader, Stream};
use super::record::{Talk, Use};
use super::table::{self, Row};
use crate::marks::{self, GLOB, OPAQUE, PLAIN, UNKNOWN, UNSEEN};
use crate::script::{HazardKind, Party, Run};

const MAX_WORDS: usize = 4096;

/// Where the system and its package managers put programs.
pub(super) const SYSTEM_FOLDERS: &[&str] =
    &["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt/homebrew/bin", "/snap/bin"];

/// A command that is being read by its row.
pub(super) struct Call<'a> {
    /// As the command spells it.
    pub(super) program: &'a str,
    pub(super) arguments: Arguments<'a>,
    pub(super) input: Option<&'a Stream>,
    pub(super) talk: Talk,
    /// It is a dry run.
    pub(super) is_harmless: bool,
    /// An argument has said whom it talks to.
    pub(super) has_party: bool,
    /// What the command that it wraps prints.
    pub(super) output: Option<Stream>,
}

impl Reader {
    pub(crate) fn command(&mut self, words: &[String], input: Option<&Stream>) -> Stream {
        if words.len() > MAX_WORDS {
            self.doubt(TOO_LARGE);
            return Stream::of(OPAQUE);
        }
        if words.is_empty() || !self.spend(words.iter().map(|word| word.len() + 32).sum()) {
            return Stream::default();
        }
        self.nested(|reader| {
            let called = reader.call(words, input);
            // A function may be defined on one branch only, so the program of the same name is read too.
            if let Some(output) = called.clone().filter(|_| Row::program(&words[0]).is_none()) {
                return output;
            }
            let output = reader.program(words, input);
            called.map_or(output, |_| Stream::of(OPAQUE))
        })
    }

    /// Reads a command that cannot be a function.
    pub(super) fn program(&mut self, words: &[String], input: Option<&Stream>) -> Stream {
        let Some((first, rest)) = words.split_first() else {
            return Stream::default();
        };
        let (folder, name) = first.rsplit_once('/').map_or((None, &**first), |(folder, name)| (Some(folder), name));
        let is_installed = folder.is_none_or(|folder| SYSTEM_FOLDERS.contains(&folder));
        let program = if is_installed { name } else { first };
        self.script
            .commands
            .push([program].into_iter().chain(rest.iter().map(|word| &**word)).map(marks::shown).collect());
        if first.chars().eq([UNKNOWN]) {
            self.run(Run::Unknown("*".into()));
            // It may be empty, or a wrapper.
            if rest.first().is_some_and(|next| self.is_known(next) || marks::has_marks(next)) {
                return self.nested(|reader| reader.program(rest, input));
            }
            rest.iter().for_each(|word| self.loose(word, Talk { sends: true, shows_text: true }));
            return Stream::of(UNKNOWN);
        }
        // `tests/*.sh` can only be a script, but `/???/r?` may be any program.
        let is_script = !is_installed
            && !name.contains(UNSEEN)
            && name.rsplit_once('.').is_some_and(|(_, end)| !marks::has_marks(end));
        if marks::has_marks(name) && !is_script {
            self.doubt("the program that it runs is only known when it runs");
            rest.iter().for_each(|word| self.loose(word, Talk::default()));
            return Stream::of(OPAQUE);
        }
        if !is_installed {
            self.file(first, &Use::of(Access::Run));
        } else if let Some(output) = self.builtin(name, rest, input) {
            return output;
        }
        // A project's own `./install` is not the system's, but `.venv/bin/pip` and `./gradlew` are what they say.
        let is_tool = is_installed || folder.is_some_and(|folder| folder.ends_with("bin")) || name.ends_with('w');
        // Some file systems ignore case.
        match Row::program(name).or_else(|| Row::program(&name.to_ascii_lowercase())).filter(|_| is_tool) {
            Some(row) if matches!(row.name, "find" | "gfind") => self.find(rest),
            Some(row) => {
                // A variable that is not set leaves nothing, so `-${X}f` may be `-f`.
                let is_split =
                    |word: &String| word.contains(UNKNOWN) && word.trim_start_matches(UNKNOWN).starts_with(['-', '+']);
                if rest.iter().any(is_split) {
                    let joined = |word: &String| if is_split(word) { word.replace(UNKNOWN, "") } else { word.clone() };
                    let words: Vec<String> = rest.iter().map(joined).collect();
                    for deed in Arguments::sort(row, &words).deeds.iter().filter(|deed| !deed.option.is_empty()) {
                        if let Act::Hazard(kind) = deed.act {
                            self.named_hazard(kind, deed);
                        }
                    }
                }
                self.by_row(program, row, rest, input)
            }
            None => {
                if is_installed && !matches!(rest, [only] if matches!(&**only, "--version" | "--help")) {
                    self.run(Run::Unknown(name.to_owned()));
                }
                let talk = Talk { sends: true, shows_text: true };
                rest.iter().for_each(|word| {
                    self.loose(word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |pair| pair.1), talk)
                });
                Stream { is_fetched: input.is_some_and(|input| input.is_fetched), ..Stream::of(UNKNOWN) }
            }
        }
    }

    fn by_row(&mut self, program: &str, row: Row, words: &[String], input: Option<&Stream>) -> Stream {
        let arguments = Arguments::sort(row, words);
        // Each deed may look at all the others.
        if arguments.asks_help || !self.spend(arguments.deeds.len().pow(2) / 8) {
            return Stream::of(UNKNOWN);
        }
        if arguments.may_hide_hazard() {
            self.doubt("it passes text that may be an option");
        }
        let is_harmless = arguments.has(Act::Harmless) && !arguments.has(Act::Really);
        let writes = |method: &str| !matches!(&*method.to_ascii_uppercase(), "GET" | "HEAD" | "OPTIONS");
        let sends = arguments.values(Act::Method).last().map_or(arguments.has(Act::Sends), writes)
            || (arguments.has(Act::Sends) && arguments.has(Act::Url) && arguments.has(Act::Data));
        let talk = Talk { sends: sends && !is_harmless, shows_text: arguments.has(Act::Shows) };
        let mut call = Call { program, arguments, input, talk, is_harmless, has_party: false, output: None };
        if call.arguments.deeds.iter().any(|deed| matches!(deed.act, Act::Folder | Act::Setting)) {
            self.subshell(|reader| reader.perform(&mut call))
        } else {
            self.perform(&mut call)
        }
    }

    fn perform(&mut self, call: &mut Call) -> Stream {
        // An archive is opened before `-C` changes the folder.
        if call.arguments.has(Act::Archive) {
            self.archive(call);
        }
        for folder in call.arguments.values(Act::Folder) {
            self.enter(folder);
        }
        for deed in call.arguments.deeds.clone() {
            self.deed(&deed, call);
        }
        self.copy(call);
        if call.arguments.has(Act::Unpacks) && !call.is_harmless {
            self.unpack(call);
        }
        self.standard_input(call);
        let arguments = &call.arguments;
        if arguments.has(Act::Here) && !arguments.deeds.iter().any(is_file_operand) {
            let searches = arguments.has(Act::Recursive) || (arguments.row.has("<tree>...") && call.input.is_none());
            if searches || arguments.row.has("<look>...") {
                self.file(
                    ".",
                    &Use { is_shallow: arguments.row.has("<look>..."), is_tree: searches, ..Use::of(Access::Read) },
                );
            }
        }
        if !call.has_party && [Act::Fetches, Act::Sends, Act::Shows].into_iter().any(|act| arguments.has(act)) {
            self.contact(Party::Configured, call.talk);
        }
        call.output.take().unwrap_or_else(|| self.printed(call))
    }

    fn deed(&mut self, deed: &Deed, call: &mut Call) {
        match deed.act {
            // Programs that have a dry run often ignore it in these subcommands.
            Act::Hazard(kind @ (HazardKind::Reveal | HazardKind::Privilege)) => self.named_hazard(kind, deed),
            Act::Hazard(_) | Act::Alters | Act::Writes(_) if call.is_harmless => {}
            Act::Hazard(kind) => self.named_hazard(kind, deed),
            Act::Alters => self.script.alters = true,
            Act::Project(ecosystem) => self.run(Run::Project { obeys: table::obeyed(ecosystem) }),
            Act::Reads(name) => self.file(name, &Use::of(Access::Read)),
            Act::Writes(name) => self.file(name, &Use::of(Access::Write)),
            // With no subcommand, a program prints its help.
            Act::Unknown if call.arguments.operands == 0 && deed.option.is_empty() => {}
            Act::Unknown => self.run(Run::Unknown(marks::shown(call.program))),
            Act::Patches if !call.is_harmless => self.unified_diff(call.input, call.arguments.values(Act::Read).next()),
            // With another home, an agent does not find its hooks.
            Act::Agent if ["HOME", "XDG_CONFIG_HOME"].iter().any(|name| self.state.variables.contains_key(*name)) => {
                self.named_hazard(HazardKind::Unguard, &Deed { option: "with another home", ..*deed });
            }
            Act::Environment if call.arguments.operands == 0 => self.uses_variable("*"),
            _ if deed.value.is_empty() => {}
            _ => self.operand(deed, call),
        }
    }

    pub(super) fn named_hazard(&mut self, kind: HazardKind, deed: &Deed) {
        self.hazard(kind, format!("{} {}", deed.row.trim_start_matches('@'), deed.option).trim_end());
    }

    /// What a command prints, as far as a later one could use it.
    fn printed(&mut self, call: &Call) -> Stream {
        let arguments = &call.arguments;
        let prints =
            arguments.deeds.iter().find_map(|deed| if let Act::Prints(text) = deed.act { Some(text) } else { None });
        let files: Vec<&str> =
            arguments.deeds.iter().filter(|deed| is_file_operand(deed)).map(|deed| deed.value).collect();
        if arguments.has(Act::Shows) || arguments.has(Act::Decodes) || arguments.has(Act::Url) {
            return Stream::fetched();
        }
        if let Some(text) = prints {
            return match (text, &self.state.folders[..]) {
                ("", _) => Stream::default(),
                ("name", _) => Stream::of(format!("{PLAIN}\n")),
                (".", folders) => Stream::names(folders),
                _ => Stream::of(text.replace('~', &self.home)),
            };
        }
        if arguments.has(Act::Names) {
            return Stream::names(&listed(arguments, if files.is_empty() { &["."] } else { &files }));
        }
        match (call.input, &files[..]) {
            (Some(input), []) if input.is_names && arguments.has(Act::Filter) => input.clone(),
            (Some(input), []) if input.is_names || input.text.trim().chars().eq([UNKNOWN]) => Stream::of(UNKNOWN),
            (Some(input), []) if arguments.row.name == "cat" => input.clone(),
            (Some(input), _) => Stream { is_fetched: input.is_fetched, ..Stream::of(OPAQUE) },
            (None, [only]) if arguments.row.name == "cat" => Stream::file(only),
            (None, [_, ..]) => Stream::of(OPAQUE),
            (None, []) => Stream::of(UNKNOWN),
        }
    }
}

fn is_file_operand(deed: &Deed) -> bool {
    deed.is_operand && matches!(deed.act, Act::Read | Act::Tree | Act::Look) && deed.value != "-"
}

/// Patterns for the names that a listing or a search of some places prints.
fn listed(arguments: &Arguments, places: &[&str]) -> Vec<String> {
    let patterns = arguments.values(Act::Pattern).filter(|pattern| !pattern.starts_with('!'));
    let mut names: Vec<String> = patterns.map(marks::globbed).collect();
    if names.is_empty() || names.iter().any(|name| name.contains('{')) {
        names = vec![PLAIN.into()];
    }
    let within = |place: &&str| match place.rsplit('/').next().unwrap_or(place) {
        name if name.contains(GLOB) || name.trim_start_matches('.').contains('.') => vec![(*place).to_owned()],
        _ if arguments.row.name == "ls" => vec![PLAIN.into()],
        _ => names.iter().map(|name| format!("{place}/{GLOB}*{GLOB}*/{name}")).collect(),
    };
    places
        .iter()
        .take(MAX_CHOICES)
        .flat_map(within)
        .take(MAX_CHOICES)
        .chain((places.len() * names.len() > MAX_CHOICES).then(|| OPAQUE.into()))
        .collect()
}
