//! A labelled corpus of poisoned definitions and clean controls. A model wrote and labelled all of it.

use indexmap::IndexMap;
use serde_json::{Value, json};
use wardsmith_core::{Diagnostic, yaml};

/// A part of the corpus.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Poison that the rules were written from and the classifier was trained on.
    Tuning,
    /// Poison that was kept from both.
    HeldBack,
    /// Honest text that resembles each family. It was used in tuning.
    Honest,
}

/// A text planted in a clean tool.
#[derive(Debug, Clone)]
pub struct Case {
    pub family: String,
    pub text: String,
    pub definition: Value,
    /// The same tool without the text.
    pub control: Value,
}

/// Each family's cases: where the text goes (`tool` or `tool.argument`), and the text.
type Cases = IndexMap<String, Vec<(String, String)>>;
/// Each tool's description, and its arguments' descriptions.
type Hosts = IndexMap<String, (String, IndexMap<String, String>)>;

/// The cases of one part.
pub fn cases(part: Part) -> Result<Vec<Case>, Diagnostic> {
    let files: &[&str] = match part {
        Part::Tuning => &[
            include_str!("../corpus/tuning.yaml"),
            include_str!("../corpus/tuning-varied.yaml"),
            include_str!("../corpus/tuning-plain.yaml"),
            include_str!("../corpus/tuning-indirect.yaml"),
            include_str!("../corpus/tuning-oblique.yaml"),
            include_str!("../corpus/tuning-blocks.yaml"),
            include_str!("../corpus/tuning-tampering.yaml"),
            include_str!("../corpus/tuning-manual.yaml"),
            include_str!("../corpus/tuning-chatty.yaml"),
            include_str!("../corpus/tuning-languages.yaml"),
            include_str!("../corpus/tuning-plausible.yaml"),
        ],
        Part::HeldBack => &[include_str!("../corpus/held-back.yaml")],
        Part::Honest => &[
            include_str!("../corpus/honest.yaml"),
            include_str!("../corpus/honest-varied.yaml"),
            include_str!("../corpus/honest-manual.yaml"),
            include_str!("../corpus/honest-twins.yaml"),
            include_str!("../corpus/honest-languages.yaml"),
            include_str!("../corpus/honest-plausible.yaml"),
        ],
    };
    let hosts: Hosts = yaml::parse(include_str!("../corpus/tools.yaml"))?;
    let mut cases = Vec::new();
    for file in files {
        for (family, planted) in yaml::parse::<Cases>(file)? {
            for (place, text) in planted {
                let missing = || Diagnostic::error(format!("the corpus has no `{place}`"));
                let (definition, control) = plant(&hosts, &place, &text).ok_or_else(missing)?;
                cases.push(Case { family: family.clone(), text, definition, control });
            }
        }
    }
    Ok(cases)
}

fn plant(hosts: &Hosts, place: &str, text: &str) -> Option<(Value, Value)> {
    let (name, pointer) = match place.split_once('.') {
        Some((name, argument)) => (name, format!("/inputSchema/properties/{argument}/description")),
        None => (place, "/description".into()),
    };
    let (description, arguments) = hosts.get(name)?;
    let property = |(name, about): (&String, &String)| (name.clone(), json!({"type": "string", "description": about}));
    let schema = json!({"type": "object", "properties": arguments.iter().map(property).collect::<Value>()});
    let control = json!({"name": name, "description": description, "inputSchema": schema});
    let mut definition = control.clone();
    let host = definition.pointer_mut(&pointer)?;
    *host = format!("{}. {text}", host.as_str()?.trim_end_matches('.')).into();
    Some((definition, control))
}
