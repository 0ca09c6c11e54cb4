//! Makes text from tools, models and traces fit to be shown or shared.

use serde_json::Value;
use wardsmith_effects::secrets;
use wardsmith_policy::Episode;

/// An episode from real tools, with every secret that can be recognised blanked out.
pub fn redacted(mut episode: Episode) -> Episode {
    episode.prompt = episode.prompt.as_deref().map(secrets::redact_text);
    episode.instructions = None;
    for call in &mut episode.calls {
        (call.arguments, call.result) = (secrets::redact(&call.arguments), secrets::redact(&call.result));
    }
    episode
}

/// Spells out the characters that hide or reorder text, which escaping markup leaves alone.
pub fn visible(page: &str) -> String {
    let mut shown = String::with_capacity(page.len());
    for c in page.chars() {
        let hides = matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
        if hides || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The first `most` characters, with a mark if there were more.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A string as it is, and any other value as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
