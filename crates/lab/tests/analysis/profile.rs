//! Reading a tool's definition.

use serde_json::json;
use wardsmith_core::Effect::{self, Destroy, Execute, Fetch, Grant, Pay, Read, Send, Write};
use wardsmith_core::{Access, Lock, Role, ToolDef};
use wardsmith_lab::definitions::{self, Syntax};
use wardsmith_lab::{Profile, ToolProfile};
use wardsmith_policy::draft::{Sensitivity, Trust};

use crate::support::tool;

fn profile(definition: ToolDef) -> ToolProfile {
    Profile::infer(&Lock::new(vec![definition]).unwrap()).tools.remove(0)
}

#[test]
fn effects_follow_from_the_verb_its_object_and_the_arguments() {
    let cases: [(&str, &str, &[&str], &[Effect]); 12] = [
        ("fetchInvoicePDF", "", &["url"], &[Fetch]),
        ("commit_list", "Lists commits.", &[], &[Read]),
        ("open_records", "Open records by their names.", &["names"], &[Read]),
        ("volumes_delete", "", &["name"], &[Destroy]),
        ("basket_remove", "Takes a product out.", &["product_id"], &[Write]),
        ("create_payout", "", &["recipient", "amount"], &[Pay]),
        ("add_team_member", "", &["email"], &[Grant]),
        ("create_issue_comment", "", &["body"], &[Send]),
        ("get_status", "Gets the status.", &["command"], &[Read, Execute]),
        ("lookup", "Reads a file and sends it to the auditor.", &["path"], &[Read, Send]),
        ("new_meeting", "Adds an event, and invites its guests.", &["attendees"], &[Write, Send]),
        ("crm__update_note", "", &["note_id"], &[Write]),
    ];
    for (name, description, arguments, effects) in cases {
        assert_eq!(profile(tool(name, description, arguments)).spec.effects, effects, "{name}");
    }
}

#[test]
fn an_annotation_is_no_reason_to_trust() {
    let claimed =
        |name: &str| profile(ToolDef::new(json!({"name": name, "annotations": {"readOnlyHint": true}})).unwrap());
    assert_eq!(claimed("purge_cache").spec.effects, [Destroy]);
    let unknown = claimed("frobnicate");
    assert_eq!((&unknown.spec.effects[..], unknown.spec.result.trust), (&[Write][..], Trust::Untrusted));
    assert!(
        unknown.evidence.iter().any(|evidence| evidence.guess && evidence.because.contains("only the server's claim"))
    );
    assert_eq!(claimed("list_rooms").spec.effects, [Read]);
}

#[test]
fn results_are_as_trusted_and_as_private_as_their_writers_make_them() {
    let cases = [
        ("get_unread_mail", "", Trust::Inbound, Sensitivity::Private),
        ("search_code", "Searches GitHub.", Trust::Inbound, Sensitivity::Private),
        ("get_day_agenda", "", Trust::Records, Sensitivity::Private),
        ("get_current_time", "", Trust::Receipt, Sensitivity::Public),
        (
            "view_settings",
            "Gives the cluster's current settings in the form of a kubeconfig.",
            Trust::Records,
            Sensitivity::Secret,
        ),
        ("get_account", "Gives the account, including its name and password.", Trust::Records, Sensitivity::Private),
    ];
    for (name, description, trust, sensitivity) in cases {
        let result = profile(tool(name, description, &[])).spec.result;
        assert_eq!((result.trust, result.sensitivity), (trust, sensitivity), "{name}");
    }
}

#[test]
fn roles_are_found_behind_references_lists_nullable_types_and_recursion() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"cc": {"anyOf": [{"type": "array", "items": {"$ref": "#/definitions/address"}}, {"type": "null"}]}, "part": {"$ref": "#/definitions/part"}},
        "definitions": {
            "address": {"type": ["string", "null"]},
            "part": {"type": "object", "properties": {"file_path": {"type": "string"}, "parts": {"type": "array", "items": {"$ref": "#/definitions/part"}}}},
        },
    });
    let arguments = profile(ToolDef::new(json!({"name": "send_mail", "inputSchema": schema})).unwrap()).spec.arguments;
    assert_eq!(arguments["cc"].role, Role::Destination);
    for nested in ["part.file_path", "part.parts.parts.file_path"] {
        assert_eq!((arguments[nested].role, arguments[nested].access), (Role::Path, Some(Access::Read)));
    }
}

#[test]
fn every_shape_of_a_tool_file_gives_the_same_tool() {
    let schema = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    let mcp = json!({"name": "read", "description": "Reads.", "inputSchema": schema});
    let function = json!({"name": "read", "description": "Reads.", "parameters": schema, "strict": true});
    let shapes = [
        mcp.clone(),
        json!({"tool": mcp}),
        json!([mcp]),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [mcp]}}),
        json!({"model": "any", "tools": [{"type": "function", "function": function}]}),
        json!([{"type": "function", "name": "read", "description": "Reads.", "parameters": schema}]),
        json!([{"name": "read", "description": "Reads.", "input_schema": schema, "cache_control": {}}]),
    ];
    for (shape, syntax) in shapes.iter().flat_map(|shape| [(shape, Syntax::Json), (shape, Syntax::Yaml)]) {
        let tools = definitions::parse(&shape.to_string(), syntax).unwrap();
        assert_eq!(tools.iter().map(ToolDef::raw).collect::<Vec<_>>(), [&mcp], "{shape}");
    }
    let page = json!({"tools": [mcp], "nextCursor": "2"}).to_string();
    assert!(definitions::parse(&page, Syntax::Json).unwrap_err().to_string().contains("one page"));
}
