//! Writes values as YAML on one line.

use serde_json::Value;

pub(crate) fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => word(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members: Vec<String> =
                members.iter().map(|(key, member)| format!("{}: {}", word(key), flow(member))).collect();
            format!("{{{}}}", members.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// A text as a scalar that every YAML reader takes for that text.
pub(crate) fn word(text: &str) -> String {
    const SPECIAL: &[&str] = &["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./ ".contains(c))
        && !SPECIAL.contains(&&*text.to_ascii_lowercase());
    if is_plain { text.to_owned() } else { format!("\"{}\"", ascii(&text.replace('\\', "\\\\").replace('"', "\\\""))) }
}

/// Escapes all but printable ASCII, so that no name can break a line or hide in a review.
pub(crate) fn ascii(text: &str) -> String {
    let escape = |c: char| match u32::from(c) {
        0x20..0x7f => c.to_string(),
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    text.chars().map(escape).collect()
}
