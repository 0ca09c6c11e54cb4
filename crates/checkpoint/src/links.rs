//! Where a call's paths really lead on this machine.
//!
//! The decision reads paths as text. A cloned repository can hold a link with a harmless name, so a call to a local
//! server is judged a second time, with its links followed.

use std::path::{Path, PathBuf};

use serde_json::Value;
use wardsmith_core::{Access, Call, Grant, GrantRefusal, Role};
use wardsmith_policy::{Context, Conversation, Decision, Gate, Policy, Update, Verdict};

pub(crate) const MAX_PATH_BYTES: usize = 4096;
const MAX_HOPS: usize = 40;

/// The call with each path replaced by its target, if any of them passes through a link.
pub(crate) fn followed(policy: &Policy, call: &Call) -> Option<Call> {
    let mut followed: Option<Call> = None;
    let arguments = &policy.draft().tools.get(&call.tool)?.arguments;
    for (name, argument) in
        arguments.iter().filter(|(_, argument)| matches!(argument.role, Role::Path | Role::Directory))
    {
        let roots = if argument.within.is_empty() { &policy.draft().workspace } else { &argument.within };
        let name = name.replace("[]", "");
        let keys: Vec<&str> = name.split('.').collect();
        let so_far = followed.as_ref().unwrap_or(call);
        if let Some(arguments) = replaced(&so_far.arguments, &keys, &|text| target(text, roots)) {
            followed = Some(Call::new(&call.tool, arguments));
        }
    }
    followed
}

/// What the policy has against the places that a followed call reaches.
pub(crate) fn objection(
    policy: &Policy,
    followed: &Call,
    conversation: &Conversation,
    context: Context,
) -> Option<Decision> {
    let decision = policy.decide(followed, conversation, &Context { grant: Some(&JudgedAsWritten), ..context });
    let holds = match decision.gate? {
        Gate::Capability | Gate::Rules => true,
        Gate::Confidentiality => decision.verdict == Verdict::Deny,
        _ => false,
    };
    holds.then(|| Decision { reason: format!("a path leads through a link, and {}", decision.reason), ..decision })
}

/// What a conversation learns if a followed call reads files that the policy calls secret or puts in a class.
pub(crate) fn read_through(policy: &Policy, followed: &Call) -> Option<Update> {
    let mut learnt = Conversation::default();
    for (path, _) in policy.touched(followed).paths.iter().filter(|(_, access)| *access != Access::Write) {
        learnt.apply(&policy.observe_resource(path, &Value::Null, &learnt));
    }
    let taint = learnt.taint();
    (taint.secret || !taint.classes.is_empty()).then(|| learnt.snapshot())
}

/// Warrants and origins concern the call as it was written, and have been judged there.
struct JudgedAsWritten;

impl Grant for JudgedAsWritten {
    fn judge(&self, _: &Call, _: u64) -> Result<(), GrantRefusal> {
        Ok(())
    }

    fn pins(&self, _: &str, _: &str, _: &Value) -> bool {
        true
    }

    fn names(&self, _: &str) -> bool {
        true
    }
}

/// A copy of `value` in which `replace` has changed a string under `keys`. Lists are passed through.
fn replaced(value: &Value, keys: &[&str], replace: &impl Fn(&str) -> Option<String>) -> Option<Value> {
    match (value, keys) {
        (Value::String(text), []) => replace(text).map(Value::String),
        (Value::Array(items), _) => {
            let new: Vec<_> = items.iter().map(|item| replaced(item, keys, replace)).collect();
            let changed = new.iter().any(Option::is_some);
            changed.then(|| new.into_iter().zip(items).map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect())
        }
        (Value::Object(members), [key, rest @ ..]) => {
            let member = replaced(members.get(*key)?, rest, replace)?;
            let mut copy = value.clone();
            copy[*key] = member;
            Some(copy)
        }
        _ => None,
    }
}

/// A relative path is taken from the first root. A root that is itself a link keeps the name that the policy gives it.
fn target(text: &str, roots: &[String]) -> Option<String> {
    let mut path = as_path(text).filter(|_| text.len() <= MAX_PATH_BYTES)?;
    let mut roots = roots.iter().filter_map(|root| as_path(root)).filter(|root| root.is_absolute());
    if path.is_relative() {
        path = roots.clone().next()?.join(path);
    }
    let real = Some(resolve(&path)).filter(|real| *real != path)?;
    let named = roots.find_map(|root| Some(root.iter().chain(real.strip_prefix(resolve(&root)).ok()?).collect()));
    Some(named.unwrap_or(real)).filter(|real| *real != path)?.into_os_string().into_string().ok()
}

/// Follows links as far as the path exists, and one whose target a write would create.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_HOPS {
        let split = |start: &Path| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?.iter()));
        let Some((real, mut rest)) = path.ancestors().find_map(split) else { break };
        let Some(missing) = rest.next() else { return real };
        match real.join(missing).read_link() {
            Ok(target) => path = real.join(target).iter().chain(rest).collect(),
            Err(_) => return real.iter().chain([missing]).chain(rest).collect(),
        }
    }
    path
}

/// Reads a path as a server might: as it stands, as a `file:` URL, or from the home folder.
pub(crate) fn as_path(text: &str) -> Option<PathBuf> {
    if text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
        let url = url::Url::parse(text).ok()?;
        return Some(percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().as_ref().into());
    }
    match ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| text.strip_prefix(home)) {
        Some(rest) => Some(std::env::home_dir()?.join(rest.trim_start_matches('/'))),
        None => (!text.contains('\n')).then(|| text.into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_linked_root_keeps_its_name_and_a_link_out_of_it_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().canonicalize().unwrap().join(name).display().to_string();
        std::fs::create_dir(at("real")).unwrap();
        for (link, to) in [("work", "real"), ("real/out", "../elsewhere"), ("real/in", "a"), ("real/loop", "loop")] {
            std::os::unix::fs::symlink(to, at(link)).unwrap();
        }
        let target = |path: &str| target(path, &[at("work")]);
        assert_eq!(target(&at("work/new/file")), None);
        assert_eq!(target("loop"), None);
        assert_eq!(target("in"), Some(at("work/a")));
        assert_eq!(target("out/file"), Some(at("elsewhere/file")));
    }
}
