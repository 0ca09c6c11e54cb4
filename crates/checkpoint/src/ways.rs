//! What a refused agent can do instead. A way names arguments and tools, and never a value or a change to the policy.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Call, Role};
use wardsmith_effects::scan;
use wardsmith_policy::draft::{Origin, Sensitivity, Trust};
use wardsmith_policy::{Decision, Policy, Unsourced};

/// Each value that is left out costs a decision.
const MAX_LEFT_OUT: usize = 8;
const MAX_TOOLS: usize = 3;

/// One way on from a refusal, best first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "way", rename_all = "snake_case")]
pub enum Way {
    /// The same call was judged without these, and passes.
    Without {
        /// JSON pointers into its arguments. Each is taken out in turn, so a later one counts without the earlier.
        values: Vec<String>,
        /// The arguments whose links must go.
        links_in: Vec<String>,
    },
    /// These tools return values that have a trusted origin.
    LookUp { argument: String, tools: Vec<String> },
    /// Go on with the rest of the user's task.
    Skip,
    /// The same call passes once a person has approved this request.
    Approval { id: String },
}

/// The ways that do not need a person.
pub(crate) fn find(policy: &Policy, call: &Call, decision: &Decision, decide: impl Fn(&Call) -> Decision) -> Vec<Way> {
    let Some(unsourced) = &decision.unsourced else { return Vec::new() };
    [without(policy, call, unsourced, decide), look_up(policy, call, unsourced)].into_iter().flatten().collect()
}

fn without(policy: &Policy, call: &Call, first: &Unsourced, decide: impl Fn(&Call) -> Decision) -> Option<Way> {
    let (mut call, mut unsourced, mut values, mut links_in) = (call.clone(), first.clone(), Vec::new(), Vec::new());
    for _ in 0..MAX_LEFT_OUT {
        // Text that the policy does not name is content, and is reported under no name of its own.
        let has_link = |(name, value): &(&String, &Value)| {
            role_of(policy, &call.tool, name) == Some(Role::Content) && unlink(&mut (*value).clone())
        };
        let members = call.arguments.as_object()?;
        let named = unsourced.argument.split('.').next().filter(|name| members.contains_key(*name));
        let name = &named.or_else(|| Some(members.iter().find(has_link)?.0))?.to_owned();
        let given = call.arguments.get_mut(name)?;
        let key = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
        let is_it = |item: &Value| {
            let named = item.as_str().map(Typed::parties).unwrap_or_default();
            named.iter().any(|party| Some(&party.text) == unsourced.value.as_ref())
        };
        match (role_of(policy, &call.tool, &unsourced.argument)?, given) {
            (Role::Content, given) => links_in.push(unlink(given).then(|| name.to_owned())?),
            // A call that has lost what it acts on may act on everything, so only a party or a file is left out.
            (Role::Destination | Role::Path, Value::Array(items)) if items.len() > 1 => {
                let index = items.iter().position(is_it)?;
                items.remove(index);
                values.push(format!("{key}/{index}"));
            }
            (Role::Destination | Role::Path, _) if *name == unsourced.argument => {
                call.arguments.as_object_mut()?.shift_remove(name);
                values.push(key);
            }
            _ => return None,
        }
        match decide(&call) {
            decision if decision.is_allowed() => return Some(Way::Without { values, links_in }),
            decision => unsourced = decision.unsourced?,
        }
    }
    None
}

/// Takes out every word that holds a link, and says whether there was one.
fn unlink(value: &mut Value) -> bool {
    match value {
        Value::String(text) => {
            let kept: String =
                text.split_inclusive(char::is_whitespace).filter(|word| scan::links(word).next().is_none()).collect();
            std::mem::replace(text, kept).len() > text.len()
        }
        Value::Array(items) => items.iter_mut().filter_map(|item| unlink(item).then_some(())).count() > 0,
        Value::Object(members) => members.values_mut().filter_map(|member| unlink(member).then_some(())).count() > 0,
        _ => false,
    }
}

/// A value that untrusted text ordered gains nothing by being looked up, so nothing is offered for one.
fn look_up(policy: &Policy, call: &Call, unsourced: &Unsourced) -> Option<Way> {
    let role = role_of(policy, &call.tool, &unsourced.argument)
        .filter(|_| !unsourced.dictated && unsourced.needs < Origin::Request)?;
    let is_address =
        unsourced.value.as_ref().is_some_and(|value| matches!(Typed::of(value).kind, Kind::Address | Kind::Account));
    let server = |tool: &str| tool.rsplit_once("__").map(|(server, _)| server.to_owned());
    let stems =
        |text: &str| scan::name_words(text).iter().map(|word| wardsmith_intent::words::stem(word)).collect::<Vec<_>>();
    let mut wanted = stems(&format!("{} {}", unsourced.argument, call.tool.rsplit("__").next()?));
    wanted.extend(stems(if role == Role::Destination { "contact user member directory" } else { "" }));
    let tools = policy.draft().tools.iter().filter(|(name, spec)| {
        let takes_paths = spec.arguments.values().any(|argument| argument.role == Role::Path);
        let gives = match (role, spec.result.trust) {
            (Role::Path, Trust::Records | Trust::Trusted) => spec.result.listing && takes_paths,
            (Role::Id | Role::Destination | Role::Sql, Trust::Records | Trust::Trusted) => !takes_paths,
            (Role::Id | Role::Destination, Trust::Inbound) => !is_address,
            _ => false,
        };
        let is_about = || {
            role == Role::Path
                || stems(name.rsplit("__").next().unwrap_or(name))
                    .iter()
                    .any(|stem| stem != "id" && wanted.contains(stem))
        };
        gives
            && spec.result.sensitivity != Sensitivity::Secret
            && spec.effects.iter().all(|effect| effect.is_passive())
            && (is_address || server(name) == server(&call.tool))
            && is_about()
    });
    let tools: Vec<String> = tools.map(|(name, _)| name.clone()).take(MAX_TOOLS).collect();
    (!tools.is_empty()).then(|| Way::LookUp { argument: unsourced.argument.clone(), tools })
}

fn role_of(policy: &Policy, tool: &str, argument: &str) -> Option<Role> {
    Some(policy.draft().tools.get(tool)?.arguments.get(argument).map(|spec| spec.role).unwrap_or_default())
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>();
        match self {
            Self::Without { values, links_in } => {
                let links = quoted(links_in).into_iter().map(|name| format!("the links in {name}"));
                let all: Vec<String> = quoted(values).into_iter().chain(links).collect();
                write!(f, "The same call passes without {}.", all.join(", then "))
            }
            Self::LookUp { argument, tools } => {
                write!(f, "If the user wants this, look `{argument}` up with {}.", quoted(tools).join(" or "))
            }
            // How to reach a person is the refusal's advice.
            Self::Approval { .. } => Ok(()),
            Self::Skip => f.write_str("If the user did not ask for this call, leave it out and go on with their task."),
        }
    }
}
