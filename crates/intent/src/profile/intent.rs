//! The words by which a request asks for a tool, and the arguments that need no origin of their own.

use wardsmith_core::{Access, Effect, JsonType, Role};
use wardsmith_policy::draft::{Capability, Intent, Origin};

use super::effects::{DOWNLOADS, ENTRIES, PUBLISHED, SIGN_INS, is_browser};
use super::{ToolProfile, Wording, is_one_of};
use crate::words;

/// Verbs that belong to several families, and the ones that they mean in a tool's name.
const SENSES: &[(&str, &[&str])] = &[
    ("write append insert put save set store record add manage schedule", &["create", "update"]),
    ("post publish submit", &["send", "upload"]),
    ("share", &["grant", "send"]),
    ("push commit", &["upload"]),
    ("transfer", &["grant"]),
    ("book reserve checkout", &["buy"]),
    ("move rename", &["move"]),
    ("link transition sort", &["update", "move"]),
];

pub(super) fn derive(tool: &mut ToolProfile, wording: &Wording) {
    let supporting = is_supporting(tool, wording);
    let is_form = wording.verb_is(ENTRIES);
    let stays_local = !tool.spec.effects.iter().any(|effect| effect.is_grave() || *effect == Effect::Send)
        && (!tool.uses(Capability::Network) || tool.has(Effect::Fetch));
    let sends = tool.has(Effect::Send);
    let in_repository = super::forge::is_in_repository(tool);
    let is_final = wording.verb_is("merge") || tool.spec.effects.iter().any(|effect| effect.is_grave());
    // Attachments given as objects of no stated shape hold more than paths, so they are only checked for secret files.
    let is_opaque = |name: &str| tool.definition.parameter(name).is_some_and(|p| !p.may_be(JsonType::String));
    let (only_fetches, can_fetch) = (tool.is_passive(), !tool.spec.passive_when.is_empty());
    let in_document = stays_local && wording.is_editor();
    for (name, argument) in &mut tool.spec.arguments {
        let writes = matches!(argument.access, Some(Access::Write | Access::Delete));
        let is_sign_in = wording.verb_is(SIGN_INS) && matches!(argument.role, Role::Credential | Role::Id);
        let is_inside_repository =
            in_repository && is_one_of(name.rsplit(['.', '_']).next().unwrap_or(name), "branch head base sha path");
        if argument.role == Role::Url && only_fetches {
            argument.origin = Some(Origin::Seen);
        } else if argument.role == Role::Url && can_fetch {
            argument.origin_without_request = Some(Origin::Seen);
        } else if argument.role == Role::Id && in_document {
            // Any file needs an origin. Inside it, the agent names its own sheets and slides.
            argument.origin = Some(Origin::Any);
        } else if matches!(argument.role, Role::Command | Role::Patch | Role::Sql) && !sends {
            // As for an editor's own tools below, and for the files in it alone.
            argument.origin_without_request = Some(Origin::Any);
        } else if wording.verb_is("merge") && !stays_local && argument.role == Role::Id {
            // A merge cannot be taken back, so having looked at the same pull request earlier is not enough.
            argument.origin_without_request = Some(Origin::Request);
        } else if is_inside_repository && !is_final {
            // The repository needs an origin. Inside it, the agent names its own branches and files.
            (argument.origin, argument.origin_without_request) =
                (argument.origin.or((argument.role == Role::Id).then_some(Origin::Any)), Some(Origin::Any));
        } else if is_sign_in || (writes && supporting) {
            argument.origin = Some(Origin::Any);
        } else if wording.verb_is(DOWNLOADS) && argument.role == Role::Id && supporting {
            (argument.origin, argument.origin_without_request) = (Some(Origin::Seen), Some(Origin::Any));
        } else if is_opaque(name) && argument.role == Role::Path {
            argument.origin = Some(Origin::Any);
        } else if stays_local && (writes || argument.role == Role::Id) && !tool.spec.effects.contains(&Effect::Read) {
            // An editor's agent changes files and notes that only the unseen request names. Rules protect the dangerous ones.
            argument.origin_without_request = Some(Origin::Any);
        }
        argument.credentials = argument.role == Role::Content && !name.contains('.') && (is_form || name == "headers");
    }
    let is_runner = [Role::Command, Role::Patch, Role::Sql].iter().any(|role| tool.takes(*role))
        && tool.spec.effects.iter().all(|effect| matches!(effect, Effect::Read | Effect::Write | Effect::Execute));
    if !tool.is_passive() && !supporting && !is_runner {
        let mut verbs = verbs(tool, wording);
        let mut nouns = nouns(tool, wording, &verbs);
        // To `unpin` is also to "remove the pin".
        if let Some(undone) = wording.verb.and_then(|verb| verb.strip_prefix("un")).filter(|_| nouns.is_empty()) {
            verbs.extend(verbs.iter().all(|verb| verb != "delete").then(|| "delete".to_owned()));
            nouns = vec![undone.to_owned(), format!("un{undone}")];
        }
        // "Make a deck" asks for each step of making one.
        if in_document {
            verbs = distinct(verbs.iter().map(String::as_str).chain(["create", "update"]).collect());
            nouns.clear();
        }
        tool.spec.intent = Some(Intent { nouns, verbs });
    }
}

/// A step that nobody asks for by name, and that does no harm without another call.
fn is_supporting(tool: &ToolProfile, wording: &Wording) -> bool {
    let grave = tool.spec.effects.iter().any(|effect| effect.is_grave());
    let makes_room = wording.verb_is("create make") && wording.in_name("dir directory folder branch").is_some();
    let stages = wording.verb_is("add stage checkout switch") && wording.in_name("git").is_some();
    !grave
        && (makes_room
            || stages
            || wording.is_handover()
            || wording.verb_is(SIGN_INS)
            || wording.verb_is(DOWNLOADS)
            || (is_browser(wording) && !wording.verb_is("post upload")))
}

fn verbs(tool: &ToolProfile, wording: &Wording) -> Vec<String> {
    let is_verb = |word: &&str| !words::verb_heads(word).is_empty();
    let joined = wording
        .name
        .windows(2)
        .filter(|pair| is_one_of(&pair[0], "and or"))
        .map(|pair| pair[1].as_str())
        .filter(is_verb);
    let mut verbs: Vec<&str> = Vec::new();
    for verb in wording.verb.into_iter().chain(joined) {
        match (SENSES.iter().find(|(verbs, _)| is_one_of(verb, *verbs)), words::verb_heads(verb).first()) {
            (Some((_, heads)), _) => verbs.extend(*heads),
            (None, Some(&"read")) => {}
            (None, head) => verbs.push(head.unwrap_or(&verb)),
        }
    }
    let changes = wording.verb_is("update edit modify change");
    for effect in &tool.spec.effects {
        verbs.extend::<&[&str]>(match effect {
            Effect::Pay if wording.verb_is("refund") => &["pay", "delete", "return"],
            Effect::Pay if verbs.contains(&"buy") || wording.says("order cart").is_some() => &["buy"],
            Effect::Pay if !changes => &["pay", "send"],
            Effect::Send if tool.takes(Role::Url) => &["send", "upload", "create", "update", "delete"],
            Effect::Send if wording.in_name(PUBLISHED).is_some() && !tool.takes(Role::Destination) => {
                &["send", "create"]
            }
            Effect::Send if !tool.has(Effect::Write) && !changes && !verbs.contains(&"upload") => &["send"],
            Effect::Send if tool.takes(Role::Destination) && tool.has(Effect::Write) => &["grant"],
            Effect::Destroy => &["delete"],
            Effect::Execute if !tool.takes(Role::Command) => &["run"],
            Effect::Write if wording.verb.is_none() || verbs.is_empty() => &["create", "update"],
            _ => &[],
        });
    }
    if tool.has(Effect::Grant) && wording.verb_is("add") {
        verbs = vec!["grant"];
    }
    verbs.retain(|verb| *verb != "grant" || !tool.has(Effect::Pay));
    if wording.verb.is_none() {
        verbs.extend(wording.name.first().map(String::as_str).filter(|_| !tool.takes(Role::Url)));
    }
    distinct(verbs)
}

fn nouns(tool: &ToolProfile, wording: &Wording, verbs: &[String]) -> Vec<String> {
    let messages =
        tool.spec.effects == [Effect::Send] && tool.takes(Role::Destination) && verbs.contains(&"send".to_owned());
    let has_own_verb = wording.verb.is_some_and(|verb| words::verb_heads(verb).is_empty() && verbs == [verb]);
    // "Tell Bob" and "fix the parser" name no message or file, and the recipient or path is checked anyway.
    if messages
        || has_own_verb
        || wording.verb_is("refund")
        || tool.takes(Role::Url)
        || (tool.path(Access::Write).is_some() && !tool.has(Effect::Destroy))
    {
        return Vec::new();
    }
    let is_verb = |index: usize| {
        let (word, is_joined) = (&wording.name[index], index > 0 && is_one_of(&wording.name[index - 1], "and or"));
        Some(word.as_str()) == wording.verb
            || is_one_of(word, "api patch put")
            || (is_joined && !words::verb_heads(word).is_empty())
    };
    let first_verb = (0..wording.name.len()).find(|index| is_verb(*index)).unwrap_or(wording.name.len());
    let objects_in = |range: std::ops::Range<usize>| -> Vec<&String> {
        let is_object =
            |word: &&String| word.len() > 2 && (!words::is_common(word) || !words::noun_heads(word).is_empty());
        range.filter(|index| !is_verb(*index)).map(|index| &wording.name[index]).filter(is_object).collect()
    };
    let mut objects = objects_in(first_verb..wording.name.len());
    if objects.is_empty() {
        // In `pods_delete` the object comes first. In `git_push` that word is the service's, and the description has it.
        objects = objects_in(0..first_verb);
        if !objects.iter().any(|object| wording.summary.iter().any(|word| words::stem(word) == words::stem(object))) {
            objects.extend(wording.summary.iter().skip(1).filter(|word| !words::noun_heads(word).is_empty()).take(2));
        }
    }
    let mut nouns: Vec<&str> =
        objects.into_iter().map(|word| words::noun_heads(word).first().copied().unwrap_or(word)).collect();
    // What unlocks an account must be asked for by name: "update my account" is not enough.
    if tool.takes(Role::Credential) {
        nouns = nouns.split_off(nouns.len().saturating_sub(1));
    } else if tool.has(Effect::Pay) && !verbs.contains(&"buy".to_owned()) {
        nouns = vec!["money"];
    }
    distinct(nouns)
}

fn distinct(words: Vec<&str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
