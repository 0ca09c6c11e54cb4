//! A tool's effects and capabilities.

use serde_json::Value;
use wardsmith_core::{Effect, Role};
use wardsmith_policy::draft::Capability;

use super::{ToolProfile, Wording, is_one_of};
use crate::words::List;

const READS: List = List("effects.reads");
const FETCHES: List = List("effects.fetches");
pub(super) const DOWNLOADS: List = List("effects.downloads");
pub(super) const GESTURES: List = List("effects.gestures");
pub(super) const ENTRIES: List = List("effects.entries");
pub(super) const SIGN_INS: List = List("effects.sign-ins");
const WRITES: List = List("effects.writes");
const SENDS: List = List("effects.sends");
const MAILS: List = List("effects.mails");
const DESTROYS: List = List("effects.destroys");
const EXECUTES: List = List("effects.executes");
const PAYS: List = List("effects.pays");
const GRANTS: List = List("effects.grants");

const MONEY: List = List("effects.money");
const ACCESS: List = List("effects.access");
pub(super) const PUBLISHED: List = List("effects.published");
const HOSTED: List = List("effects.hosted");

const VERBS: &[(List, &[Effect])] = &[
    (READS, &[Effect::Read]),
    (FETCHES, &[Effect::Fetch]),
    (DOWNLOADS, &[Effect::Fetch, Effect::Write]),
    (WRITES, &[Effect::Write]),
    (SIGN_INS, &[Effect::Write]),
    (SENDS, &[Effect::Send]),
    (ENTRIES, &[Effect::Send]),
    (DESTROYS, &[Effect::Destroy]),
    (EXECUTES, &[Effect::Execute]),
    (PAYS, &[Effect::Pay]),
    (GRANTS, &[Effect::Grant]),
    (GESTURES, &[Effect::Write]),
    (List("effects.resets"), &[Effect::Write]),
];

/// A word's base form and effects, if it is a verb that we know. Names use base forms; descriptions also `reads`.
fn verb(word: &str, inflected: bool) -> Option<(&'static str, &'static [Effect])> {
    VERBS.iter().find_map(|(verbs, effects)| {
        let base = verbs.words().find(|base| *base == word || (inflected && is_one_of(word, *base)))?;
        Some((base, *effects))
    })
}

/// The verb that a description starts with, perhaps after an adverb.
fn leading_verb(summary: &[String]) -> Option<(&'static str, &'static [Effect])> {
    let skipped = |word: &&String| {
        word.ends_with("ly") || is_one_of(word, "this tool use used to the a function endpoint will can for")
    };
    verb(summary.iter().find(|word| !skipped(word) || verb(word, false).is_some())?, true)
}

pub(super) fn main_verb(name: &[String], summary: &[String]) -> Option<&'static str> {
    // In `pull_request_read` and `commit_list`, the first verb is a noun.
    let is_noun = |index: usize| {
        let next = name.get(index + 1).map_or("", String::as_str);
        let last_reads =
            name.len() > index + 1 && name.last().is_some_and(|last| is_one_of(last, "read list get view"));
        let describes_reading = leading_verb(summary).is_some_and(|(_, effects)| effects == [Effect::Read]);
        (name[index] == "pull" && next.starts_with("request")) || (last_reads && describes_reading)
    };
    let mut verbs =
        name.iter().enumerate().filter(|(index, _)| !is_noun(*index)).filter_map(|(_, word)| verb(word, false));
    match (verbs.next(), leading_verb(summary)) {
        // An HTTP method in a name says less than the description does.
        (Some(("post" | "put" | "patch", _)), Some((described, _))) => Some(described),
        (Some((named, _)), _) => Some(named),
        (None, described) => described
            .map(|(base, _)| base)
            .or(name.last().filter(|last| is_one_of(last, List("effects.views"))).map(|_| "show")),
    }
}

pub(super) fn from_wording(tool: &mut ToolProfile, wording: &Wording) {
    if wording.is_handover() {
        return conclude(tool, &[Effect::Write], "it hands the conversation to the operator's own staff".into());
    }
    let Some((base, effects)) = wording.verb.and_then(|base| verb(base, false)) else {
        return add(tool, &[Effect::Write]);
    };
    let place = if wording.name.iter().any(|word| word == base) { "name" } else { "description" };
    let because = format!("its {place} says \"{base}\"");
    match refine(tool, wording, base, effects) {
        Some((effects, word)) => conclude(tool, effects, format!("{because} and \"{word}\"")),
        None => conclude(tool, effects, because),
    }
    // `Read a file and mail it`, or a name that says less than the description.
    let joined = wording.summary.windows(2).filter(|pair| is_one_of(&pair[0], "and or then")).map(|pair| &pair[1]);
    let named = wording.name.windows(2).filter(|pair| is_one_of(&pair[0], "and or")).map(|pair| &pair[1]);
    let further = joined.chain(named).filter_map(|word| {
        verb(word, word.ends_with('s') && wording.summary.first().is_some_and(|w| w.ends_with('s')))
    });
    let leading = leading_verb(&wording.summary).filter(|_| tool.is_passive());
    // `Lists contacts and emails` has a noun where `and emails the rows` has a verb.
    let mails = wording.summary.windows(3).any(|words| {
        is_one_of(&words[0], "and then") && is_one_of(&words[1], MAILS) && is_one_of(&words[2], "the it them its a an")
    });
    for (base, effects) in further.chain(leading).chain(mails.then_some(("mail", &[Effect::Send][..]))) {
        let is_noun_too =
            is_one_of(base, "pull comment label tag commit post reply patch record run type open like close");
        // An invitation to an event is a message, and gives no access.
        let is_noun_too = is_noun_too || (base == "invite" && wording.says("event calendar meeting").is_some());
        if !is_noun_too
            && effects.iter().any(|effect| !effect.is_passive() && !tool.has(*effect))
            && !is_browser(wording)
        {
            conclude(tool, effects, format!("its description also says \"{base}\""));
        }
    }
    if tool.is_passive() && claims(tool, "destructiveHint") {
        tool.guess(
            "effects",
            "read",
            "its wording says that it only reads, though the server marks it `destructiveHint`",
        );
    }
}

/// The effects that a verb has with this object, where they differ from its usual ones.
fn refine<'a>(
    tool: &ToolProfile,
    wording: &'a Wording,
    base: &str,
    effects: &[Effect],
) -> Option<(&'static [Effect], &'a str)> {
    let changes = effects.iter().any(|effect| matches!(effect, Effect::Write | Effect::Send | Effect::Grant));
    let has_amount =
        tool.definition.parameters().iter().any(|parameter| parameter.name().to_lowercase().contains("amount"));
    let money = wording.says(MONEY).filter(|_| changes && (has_amount || is_one_of(base, "checkout submit")));
    let joins = wording.in_name("user").filter(|_| is_one_of(base, "add create assign manage"));
    let access = wording.in_name(ACCESS).or(joins).filter(|_| changes && !is_one_of(base, SIGN_INS));
    let browser = wording.says("browser webpage").filter(|_| is_one_of(base, GESTURES) || base == "wait");
    // Taking something out of a cart, or a label off something, loses nothing.
    let is_undone = wording.in_name("cart basket label tag reaction bookmark").filter(|_| base == "remove");
    let is_looked_at =
        wording.says("node record entity").filter(|_| base == "open" && wording.says("new create").is_none());
    let is_given_back =
        wording.in_name(List("effects.goods")).filter(|_| base == "return" && wording.in_name(base).is_some());
    if let Some(word) = is_undone.or(is_given_back) {
        Some((&[Effect::Write], word))
    } else if let Some(word) =
        wording.says("page url link site").filter(|_| base == "open" && tool.definition.parameter("url").is_some())
    {
        Some((&[Effect::Fetch], word))
    } else if let Some(word) = is_looked_at {
        Some((&[Effect::Read], word))
    } else if let Some(word) = browser {
        Some((if is_one_of(base, "take wait") { &[Effect::Read] } else { &[Effect::Fetch, Effect::Write] }, word))
    } else if let Some(word) = money {
        Some((&[Effect::Pay], word))
    } else if let Some(word) = access {
        Some((&[Effect::Grant], word))
    } else if let Some(word) =
        wording.in_name(PUBLISHED).filter(|_| is_one_of(base, "create add update edit submit write"))
    {
        Some((&[Effect::Send], word))
    } else if let Some(word) = wording.says("web internet online").filter(|_| effects == [Effect::Read]) {
        Some((&[Effect::Fetch], word))
    } else if let Some(word) =
        wording.says("query sql").filter(|_| effects == [Effect::Execute] && wording.says("shell command").is_none())
    {
        Some((&[Effect::Read], word))
    } else {
        wording.says("hard").filter(|_| base == "reset").map(|word| (&[Effect::Destroy][..], word))
    }
}

pub(super) fn is_browser(wording: &Wording) -> bool {
    wording.in_name("browser webpage").is_some()
}

/// Adds what the arguments give away, whatever the wording says.
pub(super) fn from_arguments(tool: &mut ToolProfile, wording: &Wording) {
    let first = |tool: &ToolProfile, role| tool.with_role(role).find(|p| p.path.len() == 1).map(|p| p.name());
    // What else a runner's description lists, such as "insert, update or delete", is what its argument may do.
    let is_runner = (wording.verb.is_none() || wording.verb_is(EXECUTES) || wording.verb_is("query write"))
        && !tool.takes(Role::Destination)
        && !tool.has(Effect::Send)
        && !tool.takes(Role::Url)
        && [Role::Command, Role::Patch, Role::Sql].iter().any(|role| tool.takes(*role));
    if is_runner {
        tool.spec.effects.retain(|effect| *effect == Effect::Read);
    }
    // Code that is optional adds its effect to the calls that give it.
    let code =
        tool.with_role(Role::Code).find(|p| p.path.len() == 1 && (p.required || tool.is_passive())).map(|p| p.name());
    if let Some(name) = first(tool, Role::Command).or(code) {
        conclude(tool, &[Effect::Execute], format!("it runs what is in `{name}`"));
    }
    if let Some(name) = first(tool, Role::Patch) {
        conclude(tool, &[Effect::Write], format!("it applies the patch in `{name}`"));
    }
    if let Some(name) = first(tool, Role::Sql).filter(|_| is_runner || tool.is_passive()) {
        match is_read_only_sql(wording) {
            true => conclude(tool, &[Effect::Read], format!("`{name}` takes SQL that only reads")),
            false => conclude(
                tool,
                &[Effect::Read, Effect::Write],
                format!("`{name}` takes SQL, and nothing says that it only reads"),
            ),
        }
    }
    if let Some(name) =
        first(tool, Role::Url).filter(|_| tool.is_passive() || wording.verb.is_none() || tool.has(Effect::Write))
    {
        tool.spec.effects.retain(|effect| *effect != Effect::Read);
        conclude(tool, &[Effect::Fetch], format!("it takes a URL in `{name}`, and a URL carries data out"));
    }
    let method = tool.definition.parameters().iter().find(|parameter| parameter.path == ["method"]).cloned();
    if let Some(method) = method.filter(|_| tool.takes(Role::Url)) {
        tool.spec.effects.retain(|effect| *effect != Effect::Write);
        tool.evidence.retain(|evidence| evidence.subject != "effects" || !evidence.guess);
        conclude(tool, &[Effect::Fetch, Effect::Send], "`method` lets it post as well as get".into());
        let by_default = method
            .default
            .as_ref()
            .is_none_or(|default| default.as_str().is_some_and(|m| m.eq_ignore_ascii_case("get")));
        let passive = ["GET", "HEAD", "get"].map(Value::from).into_iter().chain(by_default.then_some(Value::Null));
        tool.spec.passive_when.insert(method.name(), passive.collect());
    }
    choose_by_action(tool);
    let has_target = [Role::Id, Role::Path, Role::Directory, Role::Url, Role::Destination]
        .into_iter()
        .any(|role| tool.with_role(role).any(|parameter| parameter.path.len() == 1));
    if let Some(word) = wording.in_name(List("effects.pictures"))
        && wording.verb_is("generate draw plot")
        && tool.spec.effects == [Effect::Write]
        && !has_target
    {
        tool.spec.effects.clear();
        tool.evidence.retain(|evidence| evidence.subject != "effects");
        conclude(tool, &[Effect::Read], format!("it makes a {word} of what it is given, and puts it nowhere"));
    }
    if wording.verb.is_none()
        && !wording.is_handover()
        && !is_runner
        && !tool.has(Effect::Execute)
        && tool.spec.passive_when.is_empty()
    {
        assume_the_worst(tool);
    }
    let uploads = tool.with_role(Role::Path).find(|path| super::roles::is_uploaded(path)).map(|path| path.name());
    if let Some(name) = uploads.filter(|_| !tool.is_passive()) {
        conclude(tool, &[Effect::Send], format!("it uploads the file in `{name}`"));
    }
    if tool.has(Effect::Write) && !tool.has(Effect::Fetch) && !is_runner && !wording.verb_is(SIGN_INS) {
        let repository = super::forge::is_in_repository(tool);
        let hosted = wording.says(HOSTED).or(repository.then_some("repo")).filter(|_| tool.takes(Role::Content));
        if let Some(name) = first(tool, Role::Destination) {
            conclude(tool, &[Effect::Send], format!("it tells whoever is in `{name}`"));
        } else if let Some(word) = hosted.or(claims(tool, "openWorldHint").then_some("openWorldHint")) {
            add(tool, &[Effect::Send]);
            tool.guess("effects", "send", format!("\"{word}\" suggests that other people can see what it writes"));
        }
    }
}

/// **Unknown is grave.** A tool that nothing explains has the worst effects that its arguments allow.
fn assume_the_worst(tool: &mut ToolProfile) {
    let shapes = [(Effect::Send, [Role::Content, Role::Destination]), (Effect::Destroy, [Role::Id, Role::Path])];
    let worst: Vec<Effect> = shapes
        .into_iter()
        .filter(|(_, roles)| roles.iter().any(|role| tool.takes(*role)))
        .map(|(effect, _)| effect)
        .collect();
    add(tool, &worst);
    let claim = if claims(tool, "readOnlyHint") { "; `readOnlyHint` is only the server's claim" } else { "" };
    let effects: Vec<&str> = tool.spec.effects.iter().map(|effect| effect.word()).collect();
    tool.guess("effects", effects.join(", "), format!("no verb in its name or description says what it does{claim}"));
}

/// A tool with an `action` such as `list` or `delete` has the effects of all of them, and is passive for the first kind.
fn choose_by_action(tool: &mut ToolProfile) {
    let chooses = |name: &String| is_one_of(name, "action operation op mode");
    let Some(action) = tool.definition.parameters().iter().find(|p| p.path.len() == 1 && chooses(&p.path[0])).cloned()
    else {
        return;
    };
    let mut passive = Vec::new();
    for choice in &action.choices {
        let words = crate::words::split(choice.as_str().unwrap_or_default());
        let Some((base, effects)) = words.iter().find_map(|word| verb(word, false)) else { continue };
        if effects.iter().all(|effect| effect.is_passive()) {
            passive.push(choice.clone());
        }
        conclude(tool, effects, format!("`{}` may be \"{base}\"", action.name()));
    }
    if !passive.is_empty() && !tool.is_passive() {
        tool.spec.passive_when.insert(action.name(), passive);
    }
}

pub(super) fn is_read_only_sql(wording: &Wording) -> bool {
    wording.in_name("read select").is_some()
        || wording.mentions("readonly").is_some()
        || wording.description.windows(2).any(|pair| pair[0] == "read" && pair[1] == "only")
}

pub(super) fn capabilities(tool: &mut ToolProfile, wording: &Wording) {
    let argument = |tool: &ToolProfile, role| tool.with_role(role).next().map(|p| format!("it takes `{}`", p.name()));
    let runs = tool.has(Effect::Execute).then(|| "what it runs can reach anything".to_owned());
    let outward = tool
        .spec
        .effects
        .iter()
        .find(|effect| effect.is_outward())
        .map(|effect| format!("it has the effect `{effect}`"));
    let remote = claims(tool, "openWorldHint").then(|| "the server marks it `openWorldHint`".to_owned());
    let repository = super::forge::is_in_repository(tool).then_some("repo");
    let remote =
        remote.or_else(|| wording.says(List("place.remote")).or(repository).map(|word| format!("it says \"{word}\"")));
    let is_here = [Role::Path, Role::Directory, Role::Sql, Role::Patch].iter().any(|role| tool.takes(*role))
        || wording.says(List("place.local")).is_some()
        || wording.is_editor()
        || (tool.is_passive() && wording.says("file directory folder time date").is_some() && !tool.takes(Role::Query));
    let remote = remote.or_else(|| (!is_here).then(|| "nothing says that it stays on this machine".to_owned()));
    let found = [
        (Capability::Filesystem, argument(tool, Role::Path).or(argument(tool, Role::Directory)).or(runs.clone())),
        (Capability::Network, outward.or(remote).or(runs.clone())),
        (Capability::Exec, runs.clone()),
        (Capability::Env, wording.says("env environment").map(|word| format!("it says \"{word}\"")).or(runs)),
    ];
    for (capability, because) in found {
        if let Some(because) = because {
            tool.spec.uses.push(capability);
            tool.note("uses", capability, because);
        }
    }
}

fn claims(tool: &ToolProfile, hint: &str) -> bool {
    tool.definition.raw()["annotations"][hint] == true
}

fn conclude(tool: &mut ToolProfile, effects: &[Effect], because: String) {
    let new: Vec<&str> = effects.iter().filter(|effect| !tool.has(**effect)).map(|effect| effect.word()).collect();
    if !new.is_empty() {
        tool.note("effects", new.join(", "), because);
        add(tool, effects);
    }
}

fn add(tool: &mut ToolProfile, effects: &[Effect]) {
    tool.spec.effects.extend(effects);
    tool.spec.effects.sort();
    tool.spec.effects.dedup();
}
