//! The schemas for editors agree with what the loaders read.

use serde_json::{Value, json};
use wardsmith_core::{Condition, ToolDef, yaml};
use wardsmith_policy::draft::{self, ArgumentSpec, DataClass, Draft, Intent, ResultSpec, Rule, Secrets, ToolSpec};

use crate::analysed;

#[test]
fn what_analyze_writes_is_valid_and_a_misspelling_is_not() {
    let user = analysed();
    for (format, file, key) in
        [("policy", "policy.yaml", "sensitivity:"), ("template", "warrant_template.yaml", "optional:")]
    {
        let schema = user.run(&format!("schema {format}")).ends_with(0).json();
        let tool = ToolDef::new(json!({"name": format, "inputSchema": schema})).unwrap();
        let is_valid = |text: &str| tool.conform(&yaml::parse(text).unwrap()).is_ok();
        let text = user.read(&format!("project/out/{file}"));
        assert!(is_valid(&text) && !is_valid(&text.replace(key, "misspelt:")), "{format}");
    }
}

#[test]
fn the_policy_schema_has_every_key_and_word_of_the_format() {
    let schema: Value = serde_json::from_str(include_str!("../../schemas/policy.json")).unwrap();
    let keys = |value: &Value| value.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>();
    let budget: draft::Budget = yaml::parse("{id: a, tool: a, max: 1}").unwrap();
    let confine: draft::Confine = yaml::parse("{hosts: a.example}").unwrap();
    let (approvers, approved) = (wardsmith_policy::Approvers::default(), yaml::parse("{values: [a]}").unwrap());
    let (id_fields, replies) = (vec!["orders".into()], yaml::parse("{public: Hello}").unwrap());
    let tool = ToolSpec { place: vec!["repo".into()], readers: Some(draft::Readers::Team), ..ToolSpec::default() };
    let result = ResultSpec { places: Some(draft::PlaceFields::default()), ..ResultSpec::default() };
    let structs = [
        (
            "",
            json!(Draft {
                confine: confine.clone(),
                approvers: vec![approvers.clone()],
                approved,
                id_fields,
                replies,
                ..Draft::default()
            }),
        ),
        ("/properties/approvers/items", json!(approvers)),
        ("/properties/confine", json!(confine)),
        ("/properties/confine/properties/servers/additionalProperties", json!(draft::ConfinedServer::default())),
        ("/properties/secrets", json!(Secrets::default())),
        ("/properties/classes/additionalProperties", json!(DataClass::default())),
        ("/$defs/tool", json!(tool)),
        ("/$defs/tool/properties/intent", json!(Intent::default())),
        ("/$defs/tool/properties/result", json!(result)),
        ("/$defs/tool/properties/result/properties/places", json!(result.places)),
        ("/$defs/argument", json!(ArgumentSpec::default())),
        ("/$defs/rule", json!(Rule::default())),
        ("/$defs/condition", json!(Condition::default())),
        ("/$defs/budget", json!(budget)),
    ];
    for (pointer, value) in structs {
        assert_eq!(keys(&schema.pointer(pointer).unwrap()["properties"]), keys(&value), "{pointer}");
    }
    use draft::{Action, Capability, Mechanism, Origin, Sensitivity, Trust, Window};
    use wardsmith_core::{Access, Effect, Role, SecretKind, Statement};
    macro_rules! words {
        ($($name:ident),*) => { [$(json!({"enum": $name::ALL}).to_string()),*] };
    }
    for words in words!(
        Effect,
        Role,
        Access,
        Origin,
        Trust,
        Sensitivity,
        SecretKind,
        Mechanism,
        Action,
        Statement,
        Window,
        Capability
    ) {
        assert!(schema.to_string().contains(words.trim_end_matches('}')), "{words}");
    }
}
