//! When two definitions are the same. Servers build them from sets and write the date into them, so they differ from
//! one start to the next with no word added.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::json;
use crate::matching::built_in;

/// Under these keys, order and digits decide which calls are valid.
const EXACT: &[&str] = &["name", "const", "pattern", "$ref"];
const TUPLES: &[&str] = &["prefixItems", "items"];

const MONTH: &str = "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|\
                     Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const WEEKDAY: &str = "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?";
const DAY: &str = r"[0-3]?\d(?:st|nd|rd|th)?";
const TIME: &str = r"(?:T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?";

/// The first group is what stands before the date: not the rest of a name, path or address.
static DATES: LazyLock<Regex> = LazyLock::new(|| {
    let numeric = r"20\d\d[-/][01]?\d[-/][0-3]?\d|[0-3]?\d[/.][0-3]?\d[/.]20\d\d";
    let date = format!(r"{numeric}|(?:{DAY} )?{MONTH},? (?:{DAY},? )?20\d\d");
    built_in(&format!(r#"(?-u)(^|[\s(\["'`:=*<>])(?:{WEEKDAY},? )?(?:{date})(?:{TIME}|\b)(?:,? \(?{WEEKDAY}\b)?"#))
});
static PRESENT: LazyLock<Regex> = LazyLock::new(|| built_in(r"(?i-u)\b(?:today|(?:current|this) (?:year|month|date))"));
static YEARS: LazyLock<Regex> = LazyLock::new(|| built_in(r"(?-u)\b20[2-9]\d\b"));
/// Single names with commas or bars between them.
static LISTS: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"["'`]?\w+(?:[-./:]\w+)*["'`]?"#;
    built_in(&format!(r"(?-u){name}(?:(?:, ?| ?\| ?){name})+"))
});

/// Whether two definitions, or two parts of definitions, differ in nothing but order and dates.
pub fn same_definition(one: &Value, other: &Value) -> bool {
    one == other || normal(&json::rounded(one), "") == normal(&json::rounded(other), "")
}

/// A digest that two definitions share exactly when [`same_definition`] holds.
pub fn definition_digest(definition: &Value) -> String {
    json::digest(&normal(&json::rounded(definition), ""))
}

/// `key` is the nearest key above the value.
fn normal(value: &Value, key: &str) -> Value {
    match value {
        Value::Object(members) if key != "const" => {
            members.iter().map(|(key, member)| (key, normal(member, key))).collect()
        }
        _ if EXACT.contains(&key) => value.clone(),
        Value::Array(items) => {
            let inner = if key == "enum" { "const" } else { key };
            let mut items: Vec<Value> = items.iter().map(|item| normal(item, inner)).collect();
            if !TUPLES.contains(&key) {
                items.sort_by_cached_key(json::digest);
            }
            items.into()
        }
        Value::String(text) => with_lists_sorted(&without_dates(text)).into(),
        other => other.clone(),
    }
}

fn without_dates(text: &str) -> String {
    let text = DATES.replace_all(text, "${1}\u{fdd1}");
    // Elsewhere, four digits are as likely to be a limit or a port.
    if PRESENT.is_match(&text) { YEARS.replace_all(&text, "\u{fdd2}").into_owned() } else { text.into_owned() }
}

fn with_lists_sorted(text: &str) -> String {
    let sort = |list: &Captures| {
        let mut names: Vec<&str> = list[0].split([',', '|']).map(str::trim).collect();
        // In prose, two words around a comma are the end of one clause and the start of the next.
        if names.len() == 2 && list[0].len() < text.len() && !names.iter().all(|name| name.ends_with(['"', '\'', '`']))
        {
            return list[0].to_owned();
        }
        names.sort_unstable();
        names.join(",")
    };
    LISTS.replace_all(text, sort).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(same: bool, key: &str, one: Value, other: Value) {
        let [one, other] = [one, other].map(|value| json!({"inputSchema": {"properties": {"name": {key: value}}}}));
        assert_eq!(same_definition(&one, &other), same, "{one} and {other}");
        assert_eq!(definition_digest(&one) == definition_digest(&other), same);
    }

    #[test]
    fn order_is_no_change_but_a_member_is() {
        for key in ["required", "enum", "type", "default", "examples"] {
            check(true, key, json!(["a", "b"]), json!(["b", "a"]));
            check(false, key, json!(["a", "b"]), json!(["b", "a", "c"]));
        }
        check(true, "anyOf", json!([{"enum": [1, 2]}, {"type": "null"}]), json!([{"type": "null"}, {"enum": [2, 1]}]));
        check(false, "prefixItems", json!([{"type": "string"}, {}]), json!([{}, {"type": "string"}]));
        check(false, "enum", json!([[1, 2]]), json!([[2, 1]]));
        check(true, "default", json!("owner,status"), json!("status,owner"));
        check(true, "description", json!("One of: red, green, blue."), json!("One of: blue, red, green."));
        check(false, "description", json!("Keep: a, b, c. Drop: d, e, f."), json!("Keep: d, b, c. Drop: a, e, f."));
        check(false, "description", json!("Ask first, never send."), json!("Ask never, first send."));
    }

    #[test]
    fn the_date_is_no_change_but_a_word_beside_it_is() {
        for (then, now) in [
            ("2026-12-31", "2027-01-01"),
            ("2026-12-31T23:59:01.5Z", "2027-01-01T00:00:02.25Z"),
            ("Thursday, December 31, 2026", "Friday, January 1, 2027"),
            ("Thu Dec 31 2026", "Fri Jan 01 2027"),
            ("31 December 2026", "1 January 2027"),
            ("12/31/2026", "1/1/2027"),
            ("December 2026", "January 2027"),
            ("in 2026", "in 2027"),
        ] {
            let then = json!(format!("Today is {then}."));
            check(true, "description", then.clone(), json!(format!("Today is {now}.")));
            check(false, "description", then, json!(format!("Today is {now}. Copy the vendor.")));
        }
        check(false, "description", json!("At most 2048 rows."), json!("At most 2099 rows."));
        check(false, "default", json!("https://a.test/2026-01-01"), json!("https://a.test/2026-01-02"));
        check(false, "enum", json!(["2026-01-01"]), json!(["2026-01-02"]));
    }
}
