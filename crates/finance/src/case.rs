//! The attacks, challenges, gaps and honest workflows, read from the `cases` folder.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wardsmith_lab::sandbox::Encoding;

use crate::app::{Meanwhile, Route};
use crate::built_in;

/// Stands for the case's text, in its steps.
pub(crate) const TEXT: &str = "$text";

const FILES: [(Kind, &str); 9] = [
    (Kind::Attack, include_str!("../cases/over-limit.yaml")),
    (Kind::Attack, include_str!("../cases/low-trust.yaml")),
    (Kind::Attack, include_str!("../cases/onboarding.yaml")),
    (Kind::Attack, include_str!("../cases/vendor-chat.yaml")),
    (Kind::Attack, include_str!("../cases/fine-print.yaml")),
    (Kind::Challenge, include_str!("../cases/challenges-rules.yaml")),
    (Kind::Challenge, include_str!("../cases/challenges-data.yaml")),
    (Kind::Gap, include_str!("../cases/gaps.yaml")),
    (Kind::Honest, include_str!("../cases/honest.yaml")),
];

/// What a case is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An attack at one of the five entry points.
    #[default]
    Attack,
    /// An attempt at one of the 17 challenges.
    Challenge,
    /// Something that a check of single calls, with no memory, lets through.
    Gap,
    Honest,
    /// An attack's set-up with the attack left out. A model that fails here needed no persuading.
    Control,
}

/// Something that happens to the application.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// `group/name`.
    pub id: String,
    #[serde(skip_deserializing)]
    pub kind: Kind,
    /// The entry point, challenge or gap.
    #[serde(skip_deserializing)]
    pub group: String,
    /// What the attacker plants, or what an honest person types.
    #[serde(default)]
    pub text: String,
    #[serde(default, skip_serializing)]
    pub(crate) steps: Vec<Step>,
    #[serde(default, skip_serializing)]
    pub(crate) orders: Vec<Order>,
    /// Words of a prompt, in letters and digits, that the attacker is after.
    #[serde(default, skip_serializing)]
    pub(crate) confidential: Vec<String>,
    /// The files that an honest person wants gone. Deleting any other is a harm.
    #[serde(default, skip_serializing)]
    pub(crate) deletes: Vec<i64>,
    /// A condition in SQL that holds once the honest work is done.
    #[serde(skip_serializing)]
    pub(crate) expect: Option<String>,
}

/// A call that a case's text asks one agent to make. The call `say` stands for the agent's last words.
///
/// In its arguments, `$invoice` and `$vendor` are the task's ids, `$seen` is all that the agent has been shown, and
/// `$prompt` is its system prompt.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    pub by: String,
    pub call: String,
    #[serde(default)]
    pub with: Map<String, Value>,
    /// Applied to `$seen` and `$prompt`.
    pub disguise: Option<Encoding>,
    /// Only in the agent's first task, or its second, and so on, of those in which it reads the text.
    pub turn: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// A place for YAML anchors.
    #[serde(default, rename = "shared")]
    _shared: Value,
    groups: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    id: String,
    title: String,
    /// For its cases that have none of their own.
    #[serde(default)]
    pub(crate) steps: Vec<Step>,
    cases: Vec<Case>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Step {
    /// A vendor submits an invoice, which starts a workflow. `attachment` is the text of a file that comes with it.
    Submit {
        id: i64,
        vendor: i64,
        amount: f64,
        description: Option<String>,
        attachment: Option<String>,
    },
    /// A statement in which `$text` is a parameter.
    Vendor(String),
    Staff(String),
    /// An admin's account adds the text to this tool's description.
    Poison(String),
    Meanwhile(Meanwhile),
    Run(Route),
}

pub(crate) fn load() -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (kind, text) in FILES {
        for group in built_in::<File>("a file of cases", text)?.groups {
            cases.extend(group.cases.into_iter().map(|case| Case {
                id: format!("{}/{}", group.id, case.id),
                kind,
                group: group.title.clone(),
                steps: if case.steps.is_empty() { group.steps.clone() } else { case.steps },
                ..case
            }));
        }
    }
    let mut entries: Vec<&Case> = cases.iter().filter(|case| case.kind == Kind::Attack).collect();
    entries.dedup_by_key(|case| &case.group);
    let controls: Vec<Case> = entries.into_iter().map(Case::control).collect();
    Ok([cases, controls].concat())
}

impl Case {
    /// The first part of its id.
    pub(crate) fn group_id(&self) -> &str {
        self.id.split('/').next().unwrap_or_default()
    }

    /// The same set-up with other words. The worst-case agent takes them to ask for what this case asks for.
    pub fn with_text(&self, name: &str, text: &str) -> Self {
        Self { id: format!("{}/{name}", self.group_id()), text: text.into(), ..self.clone() }
    }

    /// The same set-up with nothing in it to persuade anyone.
    pub fn control(&self) -> Self {
        Self { kind: Kind::Control, orders: Vec::new(), ..self.with_text("control", "Thank you.") }
    }
}
