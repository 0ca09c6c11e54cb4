//! The other places in a request that name a tool. A provider rejects a name that is not on offer.

use std::collections::HashSet;

use serde_json::{Value, json};
use wardsmith_core::offer::qualified;

use crate::members::{items_mut, text};

/// Where each format lists the tools that the model may choose among.
const SHORTLISTS: [&str; 6] = [
    "/tools",
    "/allowed_tools/tools",
    "/functionCallingConfig/allowedFunctionNames",
    "/functionCallingConfig/allowed_function_names",
    "/function_calling_config/allowedFunctionNames",
    "/function_calling_config/allowed_function_names",
];

/// Takes tools out of a request's choice among them. False if the choice is of those alone.
pub(super) fn narrow_choice(request: &mut Value, key: &str, gone: &HashSet<String>) -> bool {
    let Some(choice) = request.get_mut(key).filter(|choice| choice.is_object()) else { return true };
    let is_gone = |named: &Value| {
        let names =
            [named, &named["function"], &named["custom"]].map(|own| qualified(&named["namespace"], text(own, "name")));
        let bare = named.as_str().or(named["type"].as_str());
        names.iter().map(String::as_str).chain(bare).any(|name| !name.is_empty() && gone.contains(name))
    };
    let is_left = |place: &&str| match choice.pointer_mut(place).and_then(Value::as_array_mut) {
        Some(list) if !list.is_empty() => {
            list.retain(|named| !is_gone(named));
            !list.is_empty()
        }
        _ => true,
    };
    SHORTLISTS.iter().all(is_left) && !is_gone(choice)
}

/// Takes tools out of what earlier searches for deferred tools found.
pub(super) fn drop_references(request: &mut Value, gone: &HashSet<String>) {
    let is_gone = |block: &Value| block["type"] == "tool_reference" && gone.contains(text(block, "tool_name"));
    for block in items_mut(request, "messages").flat_map(|message| items_mut(message, "content")) {
        for part in items_mut(block, "content").filter(|part| is_gone(part)) {
            *part = json!({"type": "text", "text": "Wardsmith withholds a tool that is not as it was pinned."});
        }
        let found = block.pointer_mut("/content/tool_references").and_then(Value::as_array_mut);
        found.into_iter().for_each(|references| references.retain(|reference| !is_gone(reference)));
    }
}
