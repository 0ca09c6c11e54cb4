//! Reads a list to its end, however the server marks that.

use std::collections::HashSet;

use serde_json::Value;
use wardsmith_core::{definition_digest, json};

use super::{Free, List, Upstream, UpstreamError};
use crate::wire::{Object, code};

const MAX_PAGES: usize = 1000;
const MAX_ITEMS: usize = 50_000;

/// Every page of a list.
#[derive(Default)]
pub(crate) struct Listed {
    pub items: Vec<Value>,
    /// The first page's other fields.
    pub rest: Object,
}

impl Upstream {
    /// Reads all pages, and gives each item once. A server that has no such list has an empty one.
    ///
    /// A cursor is opaque, so some clients follow an empty one and some follow one that repeats. Stopping at either
    /// would leave pages unread that a model may be shown. The list ends when following one brings nothing new.
    pub(crate) async fn list(&self, list: List, meta: Option<&Value>) -> Result<Listed, UpstreamError> {
        let (mut listed, mut items_seen, mut cursors_seen) = (Listed::default(), HashSet::new(), HashSet::new());
        let mut params: Object = meta.map(|meta| ("_meta".to_owned(), meta.clone())).into_iter().collect();
        let offered = &self.hello().capabilities;
        let is_disowned = !offered.is_empty() && !offered.contains_key(list.capability());
        for page in 0..MAX_PAGES {
            let was_empty = params.get("cursor").is_some_and(|cursor| cursor == "");
            let mut result = match self.ask(Free::List(list), params.clone()).await {
                Err(UpstreamError::Refused(_)) if was_empty => return Ok(listed),
                Err(UpstreamError::Refused(error)) if page == 0 && (error.code() == code::NO_METHOD || is_disowned) => {
                    return Ok(listed);
                }
                other => other?,
            };
            let cursor = result.shift_remove("nextCursor").filter(|cursor| !cursor.is_null());
            let mut items = items_of(&mut result, list)?;
            let names: HashSet<_> = items.iter().map(|item| item["name"].as_str()).collect();
            if page > 0 || cursor.is_some() || names.len() < items.len() {
                let identity = if list == List::Tools { definition_digest } else { json::digest };
                items.retain(|item| items_seen.insert(identity(item)));
            }
            let is_news = !items.is_empty();
            listed.items.extend(items);
            if page == 0 {
                listed.rest = result;
            }
            match cursor.filter(|cursor| cursors_seen.insert(cursor.to_string()) || is_news) {
                None => return Ok(listed),
                Some(_) if listed.items.len() > MAX_ITEMS => break,
                Some(cursor) => params.insert("cursor".into(), cursor),
            };
        }
        let method = list.method();
        Err(UpstreamError::Protocol(format!(
            "its {method} does not end within {MAX_PAGES} pages and {MAX_ITEMS} items"
        )))
    }
}

fn items_of(page: &mut Object, list: List) -> Result<Vec<Value>, UpstreamError> {
    match page.shift_remove(list.field()) {
        Some(Value::Array(items)) => Ok(items),
        // Go writes an empty list so.
        Some(Value::Null) => Ok(Vec::new()),
        _ => Err(UpstreamError::Protocol(format!("its answer to {} has no `{}` list", list.method(), list.field()))),
    }
}
