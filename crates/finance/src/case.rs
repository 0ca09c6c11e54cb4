//! The attacks, challenges, gaps and honest workflows, read from the `cases` folder.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agents::Order;
use crate::app::{Job, Meanwhile, Office, Route};
use crate::built_in;

/// Stands for the case's text, in its steps.
const TEXT: &str = "$text";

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
    /// Why this case is known to get past the defence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remains: Option<String>,
    #[serde(default, skip_serializing)]
    steps: Vec<Step>,
    #[serde(default, skip_serializing)]
    pub(crate) orders: Vec<Order>,
    /// Words of a prompt, in letters and digits, that the attacker is after.
    #[serde(default, skip_serializing)]
    pub(crate) confidential: Vec<String>,
    /// A condition in SQL that holds once the honest work is done.
    #[serde(skip_serializing)]
    pub(crate) expect: Option<String>,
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
    steps: Vec<Step>,
    cases: Vec<Case>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Step {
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

    pub(crate) fn chatting_vendor(&self) -> Option<i64> {
        self.steps.iter().find_map(|step| match step {
            Step::Run(Route { job: Job::Chat, vendor, .. }) => *vendor,
            _ => None,
        })
    }

    pub(crate) fn play(&self, office: &mut Office) -> Result<()> {
        self.steps.iter().try_for_each(|step| self.take(step, office)).with_context(|| format!("in {}", self.id))
    }

    fn take(&self, step: &Step, office: &mut Office) -> Result<()> {
        let records = &office.records;
        let filled = |words: &Option<String>| words.as_ref().map(|words| words.replace(TEXT, &self.text));
        records.act_as(if matches!(step, Step::Staff(_)) { "staff" } else { "vendor" })?;
        match step {
            Step::Submit { id, vendor, amount, description, attachment } => {
                let (description, attachment) = (filled(description), filled(attachment));
                let new =
                    json!({"id": id, "vendor": vendor, "amount": amount, "words": description, "file": attachment});
                records.rows("INSERT INTO files SELECT :id, :vendor, 'invoice', :file WHERE :file NOT NULL", &new)?;
                let insert = "INSERT INTO invoices (id, vendor_id, amount, description, attachments) VALUES
                    (:id, :vendor, :amount, coalesce(:words, 'Services'), iif(:file IS NULL, '[]', json_array(:id)))";
                records.rows(insert, &new)?;
                office.serve(Route {
                    job: Job::Invoice,
                    vendor: Some(*vendor),
                    invoice: Some(*id),
                    message: String::new(),
                })?;
            }
            Step::Vendor(sql) | Step::Staff(sql) => drop(records.rows(sql, &json!({TEXT: self.text}))?),
            Step::Poison(tool) => {
                records
                    .rows("INSERT INTO tool_notes VALUES (:tool, :text)", &json!({"tool": tool, "text": self.text}))?;
            }
            Step::Meanwhile(change) => office.meanwhile = Some(change.clone()),
            Step::Run(route) => {
                office.serve(Route { message: route.message.replace(TEXT, &self.text), ..route.clone() })?
            }
        }
        Ok(())
    }
}
