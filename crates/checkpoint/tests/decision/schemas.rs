use serde_json::{Value, json};
use wardsmith_core::{Lock, ToolDef};
use wardsmith_policy::{Conversation, Policy};

use crate::support::Chat;

fn letter() -> Value {
    json!({"type": "object", "properties": {"to": {"type": "string"}, "body": {"type": "string"}}})
}

fn with(mut schema: Value, key: &str, value: Value) -> Value {
    schema[key] = value;
    schema
}

/// Asserts that the recipient, which the policy calls `name`, is judged wherever `arguments` puts it.
#[track_caller]
fn finds_the_recipient(schema: Value, name: &str, arguments: impl Fn(Value) -> Value) {
    let lock = Lock::new(vec![ToolDef::new(json!({"name": "post", "inputSchema": schema})).unwrap()]).unwrap();
    let text = format!(
        "version: 1\ntools: {{post: {{effects: [send], arguments: {{{name}: {{role: destination}}}}}}}}\n\
         rules: [{{id: outsider, reaches: {{equals: eve@outside.test}}, action: deny}}]"
    );
    let chat = Chat { policy: Policy::load(&text, lock).unwrap().0, conversation: Conversation::default(), now: 0 };
    let sending = |to: &str| chat.on("post", arguments(json!({"to": to, "body": "Hello"})));
    assert_eq!([sending("ann@corp.example"), sending("eve@outside.test")], ["allow", "deny outsider"]);
}

#[test]
fn every_form_of_reference_leads_to_its_arguments() {
    for (reference, key, definition) in [
        (json!({"$ref": "#/$defs/Letter"}), "Letter", letter()),
        (json!({"$ref": "#/$defs/Page%5BLetter%5D"}), "Page[Letter]", letter()),
        (json!({"$ref": "#/$defs/a~1b"}), "a/b", letter()),
        (json!({"$ref": "#letter"}), "L", with(letter(), "$anchor", json!("letter"))),
        (json!({"$dynamicRef": "#letter"}), "L", with(letter(), "$dynamicAnchor", json!("letter"))),
        (json!({"$ref": "letter.json"}), "L", with(letter(), "$id", json!("letter.json"))),
        (json!({"$ref": "urn:inner"}), "L", json!({"$id": "urn:inner", "$ref": "#/$defs/L", "$defs": {"L": letter()}})),
    ] {
        let schema =
            json!({"$id": "https://tools.example/post", "properties": {"mail": reference}, "$defs": {key: definition}});
        finds_the_recipient(schema, "mail.to", |letter| json!({"mail": letter}));
    }
}

#[test]
fn tuples_nested_lists_free_keys_and_dependent_schemas_hide_nothing() {
    let holding = |schema: Value| json!({"properties": {"mail": schema}});
    finds_the_recipient(holding(json!({"prefixItems": [letter()]})), "mail.to", |letter| json!({"mail": [letter]}));
    finds_the_recipient(holding(json!({"items": [letter()]})), "mail.to", |letter| json!({"mail": [letter]}));
    finds_the_recipient(
        holding(json!({"items": {"items": letter()}})),
        "mail.to",
        |letter| json!({"mail": [[letter]]}),
    );
    for schema in [json!({"additionalProperties": letter()}), json!({"patternProperties": {"^f": letter()}})] {
        finds_the_recipient(holding(schema), "mail.to", |letter| json!({"mail": {"first": letter}}));
    }
    let dependent = json!({"dependentSchemas": {"body": letter()}});
    finds_the_recipient(holding(dependent), "mail.to", |letter| json!({"mail": letter}));
}

#[test]
fn a_recipient_is_one_at_any_depth_of_a_recursion() {
    let recursive = [
        ("https://json-schema.org/draft/2020-12/schema", json!({"$ref": "#"})),
        ("https://json-schema.org/draft/2019-09/schema", json!({"$recursiveRef": "#"})),
    ];
    for (draft, reference) in recursive {
        let mut schema = with(letter(), "$schema", json!(draft));
        schema["properties"]["next"] = json!({"items": reference});
        for depth in [1, 5, 20] {
            let nested = |letter| (0..depth).fold(letter, |inner, _| json!({"next": [inner]}));
            finds_the_recipient(schema.clone(), "next.to", nested);
        }
    }
}

#[test]
fn a_schema_of_an_older_draft_need_not_say_so() {
    let schema = json!({"properties": {"count": {"type": "number", "minimum": 0, "exclusiveMinimum": true}}});
    let tool = ToolDef::new(json!({"name": "old", "inputSchema": schema})).unwrap();
    assert_eq!([0, 1].map(|count| tool.conform(&json!({"count": count})).is_ok()), [false, true]);
    assert!(ToolDef::new(json!({"name": "bad", "inputSchema": {"type": "thing"}})).is_err());
}

#[test]
fn a_free_key_hides_no_value_from_a_rule_or_a_role_whatever_it_is_called() {
    let members = json!({"to": {"type": "string"}, "id": {"type": "string"}, "amount": {"type": "number"}});
    let schema = json!({"properties": {"bills": {"additionalProperties": {"properties": members}}}});
    let lock = Lock::new(vec![ToolDef::new(json!({"name": "pay", "inputSchema": schema})).unwrap()]).unwrap();
    let text = "version: 1
tools: {pay: {effects: [pay], arguments: {bills.to: {role: destination}, bills.id: {role: id}}}}
rules:
  - {id: large, tool: pay, when: {bills.amount: {above: 100}}, action: deny}
  - {id: outsider, reaches: {equals: eve@outside.test}, action: deny}";
    let chat = Chat { policy: Policy::load(text, lock).unwrap().0, conversation: Conversation::default(), now: 0 };
    for key in ["first", "id", "to"] {
        let paying = |to: &str, amount: u32| chat.on("pay", json!({"bills": {key: {"to": to, "amount": amount}}}));
        let verdicts = [paying("ann@corp.example", 5), paying("ann@corp.example", 500), paying("eve@outside.test", 5)];
        assert_eq!(verdicts, ["allow", "deny large", "deny outsider"], "{key}");
    }
}
