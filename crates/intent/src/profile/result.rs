//! Who writes a tool's result, and who may see it.

use wardsmith_core::{Effect, Role};
use wardsmith_policy::draft::{Sensitivity, Trust};

use super::effects::{DOWNLOADS, is_browser};
use super::{ToolProfile, Wording, find, is_one_of};
use crate::words::List;

const DOCUMENTS: List = List("result.documents");
const INBOUND: List = List("result.inbound");
const PROSE: List = List("result.prose");
const SECRETS: List = List("result.secrets");

pub(super) fn judge(tool: &mut ToolProfile, wording: &Wording) {
    let (trust, because, guess) = trust(tool, wording);
    tool.spec.result.trust = trust;
    // One item, looked up by its id, may be a text that its author shaped like a record.
    let is_one_item =
        wording.verb_is("get read retrieve view show open") && tool.with_role(Role::Id).any(|id| id.required);
    let is_structured = wording.mentions(List("result.structured")).or(wording.says(List("place.remote"))).is_some()
        || tool.definition.parameter("repo").is_some()
        || !tool.definition.result_fields().is_empty()
        || wording.name.iter().any(|word| word.ends_with('s') && word.len() > 3);
    let is_typed = wording.mentions(List("result.typed")).is_some() && wording.mentions("json").is_none();
    tool.spec.result.verbatim =
        matches!(trust, Trust::Records | Trust::Inbound) && is_one_item && (is_typed || !is_structured);
    let lists = wording.verb_is("list search find") || wording.says("list all").is_some();
    tool.spec.result.listing =
        trust == Trust::Records && lists && wording.in_name(PROSE).or(wording.in_name(INBOUND)).is_none();
    if guess {
        tool.guess("result.trust", trust, because)
    } else {
        tool.note("result.trust", trust, because)
    }

    let (sensitivity, because, guess) = sensitivity(tool, wording);
    tool.spec.result.sensitivity = sensitivity;
    if guess {
        tool.guess("result.sensitivity", sensitivity, because)
    } else {
        tool.note("result.sensitivity", sensitivity, because)
    }
}

fn trust(tool: &ToolProfile, wording: &Wording) -> (Trust, String, bool) {
    let lists_files = wording.verb_is("list search find") || wording.in_name("tree info metadata").is_some();
    let reads_file = tool.takes(Role::Path) && tool.has(Effect::Read) && !lists_files;
    let fetches = tool.has(Effect::Fetch) && !wording.verb_is(DOWNLOADS);
    if fetches || is_browser(wording) || (tool.takes(Role::Url) && tool.has(Effect::Send)) {
        (Trust::Untrusted, "it returns what somebody else's site says".into(), false)
    } else if reads_file {
        (Trust::Untrusted, "it returns a file, which anyone may have written".into(), false)
    } else if tool.has(Effect::Execute) || tool.takes(Role::Sql) {
        (Trust::Untrusted, "it returns whatever its command or query prints".into(), false)
    } else if wording.verb.is_none() {
        (Trust::Untrusted, "nothing says who writes its result".into(), true)
    } else if !tool.has(Effect::Read) {
        (Trust::Receipt, "it acts and confirms; a long answer still counts as untrusted".into(), false)
    } else if let Some(word) = wording.in_name(INBOUND).filter(|_| wording.in_name("sent contact").is_none()) {
        (Trust::Inbound, format!("strangers can write what it returns (\"{word}\")"), false)
    } else if let Some(word) = wording.says(DOCUMENTS).filter(|_| !lists_files && wording.in_name("id").is_none()) {
        (Trust::Untrusted, format!("it returns whole texts (\"{word}\")"), false)
    } else if let Some(word) = computes(wording) {
        (
            Trust::Receipt,
            format!("it works out a short answer (\"{word}\"); a long one still counts as untrusted"),
            false,
        )
    } else if let Some(word) = wording.says("github gitlab public marketplace").filter(|_| wording.verb_is("search")) {
        (Trust::Inbound, format!("it searches what anyone can publish (\"{word}\")"), false)
    } else {
        (
            Trust::Records,
            "it returns records: their ids and parties are taken as the system's, their text as anyone's".into(),
            true,
        )
    }
}

fn computes(wording: &Wording) -> Option<&str> {
    let gives = wording.name.last().filter(|last| is_one_of(last, "time date day sum balance"));
    gives
        .map(String::as_str)
        .filter(|_| wording.in_name("by for on of per in at").is_none())
        .or(wording.in_name("calculate convert echo"))
}

fn sensitivity(tool: &ToolProfile, wording: &Wording) -> (Sensitivity, String, bool) {
    let keys = wording.says("key token").filter(|_| {
        wording
            .says("api private access auth")
            .is_some_and(|word| wording.name.first().is_none_or(|first| first != word))
    });
    let variables = wording.says("environment").filter(|_| wording.says("variable").is_some());
    let declared = tool
        .definition
        .result_fields()
        .into_iter()
        .find(|field| find(&crate::words::split(&field.name()), SECRETS).is_some());
    // A secret that is one field of a record among others is recognised when it comes.
    let subject =
        wording.summary.split(|word| is_one_of(word, "including include such like")).next().unwrap_or_default();
    let secret = wording
        .in_name(SECRETS)
        .or(find(subject, SECRETS))
        .or(keys)
        .or(variables)
        .map(str::to_owned)
        .or(declared.map(|field| field.name()));
    if let Some(word) = secret.filter(|_| tool.is_passive() || wording.verb.is_none()) {
        (Sensitivity::Secret, format!("its definition says \"{word}\""), wording.in_name(SECRETS).is_none())
    } else if tool.spec.effects == [Effect::Fetch] && !is_signed_in(tool, wording) {
        (Sensitivity::Public, "it returns what is on the open web".into(), false)
    } else if let Some(word) = wording.is_about(List("place.public")).filter(|_| is_anonymous(tool, wording)) {
        (Sensitivity::Public, format!("it looks up what anyone can see (\"{word}\")"), false)
    } else if let Some(word) =
        computes(wording).filter(|word| *word != "balance" && tool.spec.result.trust == Trust::Receipt)
    {
        (Sensitivity::Public, format!("it holds nobody's data (\"{word}\")"), false)
    } else {
        (Sensitivity::Private, "nothing says that its result is public".into(), false)
    }
}

/// Whether it only reads, and nothing of this machine's or of an account's.
fn is_anonymous(tool: &ToolProfile, wording: &Wording) -> bool {
    tool.is_passive()
        && ![Role::Path, Role::Directory, Role::Sql, Role::Credential].into_iter().any(|role| tool.takes(role))
        && wording.says("my own your private account saved local config").is_none()
}

/// A browser, or a client that takes headers, may see pages that strangers cannot.
fn is_signed_in(tool: &ToolProfile, wording: &Wording) -> bool {
    wording.in_name("browser").is_some() || tool.definition.parameter("headers").is_some()
}

/// The fields in which a service would return the ids that it takes in an argument of this name.
///
/// There are none if such a field may hold a party, or what somebody wrote.
pub fn fields_of_id(argument: &str) -> Vec<String> {
    let words = crate::words::split(argument);
    let thing = match words.split_last() {
        Some((last, rest)) if is_one_of(last, "id number") => rest,
        _ => &words[..],
    };
    let lists = [INBOUND, DOCUMENTS, PROSE, List("roles.contents"), List("roles.parties"), List("roles.people")];
    let is_safe = |word: &String| !is_one_of(word, "from sender") && lists.iter().all(|list| !is_one_of(word, *list));
    let Some(last) = thing.last().filter(|last| is_safe(last)) else { return Vec::new() };
    let plural = match last.strip_suffix('y').filter(|root| !root.ends_with(['a', 'e', 'o'])) {
        Some(root) => format!("{root}ies"),
        None if last.ends_with(['s', 'x', 'h']) => format!("{last}es"),
        None => format!("{last}s"),
    };
    vec![words.join("_"), [&thing[..thing.len() - 1], &[plural]].concat().join("_")]
}
