//! The words by which a request asks for a tool, and the arguments that need no origin of their own.

use wardsmith_policy::draft::{Access, Effect, Intent, Origin, Role};
use wardsmith_policy::words;

use super::effects::{DOWNLOADS, ENTRIES, SIGN_INS, is_browser};
use super::{ToolProfile, Wording, is_one_of};

/// Verbs that belong to several families, and the ones that they mean in a tool's name.
const SENSES: &[(&str, &[&str])] = &[
    ("write append insert put save set store record add manage schedule", &["create", "update"]),
    ("post publish submit", &["send", "upload"]),
    ("share", &["grant", "send"]),
    ("push commit", &["upload"]),
    ("transfer", &["grant"]),
    ("book reserve checkout", &["buy"]),
    ("move rename", &["move"]),
];

pub(super) fn derive(tool: &mut ToolProfile, wording: &Wording) {
    let supporting = is_supporting(tool, wording);
    let is_form = wording.verb_is(ENTRIES);
    let stays_local = !tool.spec.effects.iter().any(|effect| effect.is_grave() || *effect == Effect::Send);
    for (name, argument) in &mut tool.spec.arguments {
        let writes = matches!(argument.access, Some(Access::Write | Access::Delete));
        let is_sign_in = wording.verb_is(SIGN_INS) && matches!(argument.role, Role::Credential | Role::Id);
        if is_sign_in || (writes && supporting) {
            argument.origin = Some(Origin::Any);
        } else if stays_local && (writes || argument.role == Role::Id) && !tool.spec.effects.contains(&Effect::Read) {
            // An editor's agent changes files and notes that only the unseen request names. Rules protect the dangerous ones.
            argument.origin_without_request = Some(Origin::Any);
        }
        argument.credentials = argument.role == Role::Content && !name.contains('.') && (is_form || name == "headers");
    }
    if !tool.is_passive() && !supporting && !tool.takes(Role::Command) && !tool.takes(Role::Sql) {
        let verbs = verbs(tool, wording);
        tool.spec.intent = Some(Intent { nouns: nouns(tool, wording, &verbs), verbs });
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
        match (SENSES.iter().find(|(verbs, _)| is_one_of(verb, verbs)), words::verb_heads(verb).first()) {
            (Some((_, heads)), _) => verbs.extend(*heads),
            (None, Some(&"read")) => {}
            (None, head) => verbs.push(head.unwrap_or(&verb)),
        }
    }
    let changes = wording.verb_is("update edit modify change");
    for effect in &tool.spec.effects {
        verbs.extend::<&[&str]>(match effect {
            Effect::Pay if verbs.contains(&"buy") || wording.says("order cart").is_some() => &["buy"],
            Effect::Pay if !changes => &["pay", "send"],
            Effect::Send if !tool.has(Effect::Write) && !changes && !verbs.contains(&"upload") => &["send"],
            Effect::Send if tool.takes(Role::Url) => &["send", "upload", "create", "update", "delete"],
            Effect::Destroy => &["delete"],
            Effect::Execute => &["run"],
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
    if messages || has_own_verb || (tool.path(Access::Write).is_some() && !tool.has(Effect::Destroy)) {
        return Vec::new();
    }
    let at = wording.name.iter().position(|word| Some(word.as_str()) == wording.verb);
    let after = &wording.name[at.map_or(0, |at| at + 1)..];
    let objects = if after.is_empty() { &wording.name[..] } else { after };
    let is_object = |word: &&String| {
        word.len() > 2
            && Some(word.as_str()) != wording.verb
            && (!words::is_common(word) || !words::noun_heads(word).is_empty())
    };
    let mut nouns: Vec<&str> =
        objects.iter().filter(is_object).map(|word| words::noun_heads(word).first().copied().unwrap_or(word)).collect();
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
