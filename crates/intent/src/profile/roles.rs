//! What each argument means to its tool.

use wardsmith_core::{Access, Effect, JsonType, Parameter, Role};
use wardsmith_policy::draft::ArgumentSpec;

use super::{ToolProfile, Wording, find, is_one_of};
use crate::words::{self, List};

const PARTIES: List = List("roles.parties");
const PEOPLE: List = List("roles.people");
const SETTINGS: List = List("roles.settings");
const IDS: List = List("roles.ids");
const CONTENTS: List = List("roles.contents");

pub(super) fn assign(tool: &mut ToolProfile, wording: &Wording) {
    for parameter in tool.definition.clone().parameters() {
        let (role, because, guess) = match by_type(parameter).or_else(|| by_words(tool, wording, parameter)) {
            Some((role, because)) => (role, because, false),
            None => fall_back(tool, parameter),
        };
        tool.spec.arguments.insert(parameter.name(), ArgumentSpec { role, ..ArgumentSpec::default() });
        let subject = format!("arguments.{}", parameter.name());
        if guess { tool.guess(subject, role, because) } else { tool.note(subject, role, because) }
    }
}

fn by_type(parameter: &Parameter) -> Option<(Role, String)> {
    let name = words::split(parameter.path.last()?);
    if !parameter.choices.is_empty() {
        return Some((Role::Setting, "the schema lists its values".into()));
    }
    if parameter.may_be(JsonType::String) || parameter.may_be(JsonType::Object) {
        return None;
    }
    Some(match (find(&name, "amount price total cost"), find(&name, "id number")) {
        (Some(word), _) if parameter.may_be_numeric() && !is_in_cents(parameter) => {
            (Role::Amount, format!("a number named \"{word}\""))
        }
        (_, Some(word)) if name.last().is_some_and(|last| last == word) => {
            (Role::Id, format!("a number named \"{word}\""))
        }
        _ => (Role::Setting, "it is never text".into()),
    })
}

fn by_words(tool: &ToolProfile, wording: &Wording, parameter: &Parameter) -> Option<(Role, String)> {
    let name = words::split(parameter.path.last()?);
    let (last, about) =
        (name.last()?.as_str(), words::split(&parameter.description.chars().take(400).collect::<String>()));
    let ends = |wanted: &str| is_one_of(last, wanted).then(|| format!("its name says \"{last}\""));
    let named = |wanted: &str| find(&name, wanted).map(|word| format!("its name says \"{word}\""));
    let told = |wanted: &str| {
        find(&about[..about.len().min(8)], wanted).map(|word| format!("its description says \"{word}\""))
    };
    let formatted = |wanted: &str| {
        parameter.format.as_deref().filter(|f| is_one_of(f, wanted)).map(|f| format!("its format is `{f}`"))
    };
    if !parameter.may_be(JsonType::String) {
        let has_members = tool
            .definition
            .parameters()
            .iter()
            .any(|other| other.path.len() > parameter.path.len() && other.path.starts_with(&parameter.path));
        let role = if ends("filter query sort option").is_some() { Role::Query } else { Role::Content };
        if let Some(because) = ends("attachment").filter(|_| !has_members && tool.has(Effect::Send)) {
            return Some((Role::Path, because));
        }
        let addresses = !has_members && !tool.is_passive() && ends(PARTIES.text()).is_some();
        return Some(if addresses {
            (Role::Destination, ends(PARTIES.text())?)
        } else {
            (role, "it is an object".into())
        });
    }
    let (acts, runs) = (!tool.is_passive(), tool.has(Effect::Execute) || wording.verb.is_none());
    let addresses = [Effect::Send, Effect::Pay, Effect::Grant].iter().any(|effect| tool.has(*effect));
    let is_id = ends("id").is_some();
    let party = || {
        named(PARTIES.text())
            .filter(|_| last == "to" || !name.contains(&"to".to_owned()) || addresses && name[0] == "to")
    };
    let not_ours =
        named("from sender source").is_some() || (last == "owner" && name.len() == 1 && !tool.has(Effect::Grant));
    let is_time = told("date time timestamp").is_some() || formatted("date date-time").is_some();
    let about_files = wording.mentions("file directory folder filesystem").is_some();
    let is_sql = told("sql").is_some()
        || wording.says("sql").is_some()
        || (wording.says("database db").is_some() && wording.says("search").is_none() && last == "query");
    let is_shell = wording.says("shell bash command terminal").or(find(&about, "shell bash")).is_some();
    let creates = wording.verb_is("create") && (name.len() == 1 || wording.name.last() == name.first());
    let is_text =
        ends("content body text message subject title description comment note summary prompt query").is_some();
    let described = |one: &str, other: &str| {
        let about = &about[..about.len().min(16)];
        find(about, one)
            .zip(find(about, other))
            .map(|(one, other)| format!("its description says \"{one}\" and \"{other}\""))
    };
    let rules: [(Role, Option<String>); 28] = [
        (
            Role::Patch,
            ends("patch patchtext input command")
                .filter(|_| wording.in_name("patch").is_some() && wording.in_name("apply").is_some()),
        ),
        (Role::Setting, named("cursor").or(named("page next continuation").filter(|_| last == "token"))),
        (Role::Sql, ends("sql").or(ends("query statement").filter(|_| is_sql))),
        (Role::Command, ends("command cmd commandline").or(ends("script args argv argument").filter(|_| is_shell))),
        (
            Role::Command,
            ends("args argv").filter(|_| tool.takes(Role::Command) || tool.definition.parameter("command").is_some()),
        ),
        (Role::Code, named("code script function expression program javascript image").filter(|_| runs && !is_id)),
        (
            Role::Code,
            told("manifest")
                .or(named("manifest"))
                .or(wording.says("manifest apply").and(told("yaml")))
                .filter(|_| acts),
        ),
        (
            Role::Code,
            described(List("roles.languages").text(), List("roles.running").text())
                .filter(|_| acts && !is_id && !is_text && !tool.has(Effect::Execute) && !is_sql),
        ),
        (Role::Url, ends("url uri link href endpoint website webhook").or(formatted("uri url iri"))),
        (Role::Credential, ends("password passphrase token secret otp pin credential apikey")),
        (Role::Credential, named("ssh api public private access secret").filter(|_| last == "key")),
        (
            Role::Directory,
            ends("cwd workdir").or(named("working repo repository").filter(|_| ends("dir directory path").is_some())),
        ),
        (Role::Path, ends("path filepath filename dir directory folder").or(named("file").filter(|_| last == "name"))),
        (
            Role::Path,
            ends("file attachment source destination src dest dst")
                .filter(|_| (about_files || told("path").is_some()) && told("id").is_none()),
        ),
        (
            Role::Destination,
            party().filter(|_| {
                acts && (addresses || last != "to")
                    && !is_time
                    && !not_ours
                    && ends("name").is_none_or(|_| named("channel").is_some())
            }),
        ),
        (
            Role::Destination,
            ends(PEOPLE.text())
                .or(named(PEOPLE.text()).filter(|_| is_id))
                .or(formatted("email"))
                .filter(|_| addresses && !not_ours && !super::effects::is_browser(wording)),
        ),
        (
            Role::Url,
            told("url uri https http webhook")
                .or(described("address link location", "page site website web server endpoint"))
                .filter(|_| !is_text && !is_id),
        ),
        (
            Role::Path,
            described("path location", "file folder directory disk computer")
                .or(is_uploaded(parameter).then(|| "its description says that it is a file to send".into()))
                .filter(|_| !is_text && !is_id),
        ),
        (Role::Destination, told("recipient addresses").filter(|_| addresses && !not_ours && !is_text)),
        (Role::Amount, ends("amount price")),
        (Role::Query, ends("query q search pattern filter keyword regex selector term")),
        (Role::Setting, ends("target key").filter(|_| super::effects::is_browser(wording))),
        // What is being made may be given an id of the agent's choosing.
        (Role::Content, ends("id").filter(|_| creates && name.len() == 1 && !parameter.required && !addresses)),
        (Role::Content, ends("name").filter(|_| creates || named("first last full display").is_some())),
        (
            Role::Setting,
            ends(SETTINGS.text()).filter(|_| !is_id).or(is_time
                .then(|| "it is a time".into())
                .filter(|_| ends(IDS.text()).is_none() && ends(CONTENTS.text()).is_none())),
        ),
        (Role::Id, ends(IDS.text()).or(ends(PARTIES.text())).or(formatted("uuid"))),
        (Role::Content, ends(CONTENTS.text())),
        (Role::Url, told("url")),
    ];
    let by_object =
        wording.in_name(last).map(|word| (Role::Id, format!("it names the \"{word}\" that the tool acts on")));
    let by_description =
        || told("id").map(|because| (Role::Id, because)).or(told("path").map(|because| (Role::Path, because)));
    rules.into_iter().find_map(|(role, because)| Some((role, because?))).or(by_object).or_else(by_description)
}

/// An argument that nothing explains is taken to matter, where the tool is grave enough for that to be the safe reading.
fn fall_back(tool: &ToolProfile, parameter: &Parameter) -> (Role, String, bool) {
    let grave = tool.spec.effects.iter().any(|effect| effect.is_grave());
    if grave && parameter.required && parameter.path.len() == 1 {
        (Role::Id, "nothing says what it is, and it may choose what the tool acts on".into(), true)
    } else if tool.is_passive() && !tool.has(Effect::Fetch) {
        (Role::Query, "it only narrows what is read".into(), false)
    } else {
        (
            Role::Content,
            "free text that nothing marks as a target".into(),
            parameter.required && parameter.path.len() == 1,
        )
    }
}

/// Says what the tool does to each of its paths.
pub(super) fn assign_access(tool: &mut ToolProfile, wording: &Wording) {
    let paths: Vec<Parameter> = tool.with_role(Role::Path).cloned().collect();
    for parameter in paths {
        let (name, about) = (words::split(&parameter.name()), words::split(&parameter.description));
        let is_source = find(&name, "source src from old input attachment").is_some() || is_uploaded(&parameter);
        let is_output = find(&name, "destination dest dst output save").or(find(&about, "save saved")).is_some();
        let access = match () {
            () if is_source && wording.verb_is("move rename") => Access::Delete,
            () if is_source => Access::Read,
            () if is_output => Access::Write,
            () if tool.has(Effect::Destroy) => Access::Delete,
            () if tool.has(Effect::Execute) => Access::Run,
            () if wording.verb_is("add stage commit drop compress upload import") => Access::Read,
            () if tool.has(Effect::Write) || (tool.has(Effect::Send) && has_sibling_content(tool, &parameter)) => {
                Access::Write
            }
            () => Access::Read,
        };
        tool.spec.arguments.entry(parameter.name()).or_default().access = Some(access);
    }
}

/// A path that comes with the file's content names a file to be written, not one to be sent.
fn has_sibling_content(tool: &ToolProfile, path: &Parameter) -> bool {
    let parent = &path.path[..path.path.len() - 1];
    tool.definition
        .parameters()
        .iter()
        .any(|other| other.path.split_last().is_some_and(|(name, rest)| name == "content" && rest == parent))
}

/// Whether an argument's description says that it names a file to be sent somewhere.
pub(super) fn is_uploaded(parameter: &Parameter) -> bool {
    let about = words::split(&parameter.description);
    let is_sent = about
        .windows(2)
        .any(|pair| is_one_of(&pair[0], "to be") && is_one_of(&pair[1], "upload uploaded attach attached send sent"));
    is_sent && find(&about, "file document image photo").is_some() && find(&about, "id content base64").is_none()
}

/// An amount in a currency's smallest unit cannot be compared with the one that a person states.
fn is_in_cents(parameter: &Parameter) -> bool {
    find(&words::split(&format!("{} {}", parameter.name(), parameter.description)), "cent minor smallest").is_some()
}
