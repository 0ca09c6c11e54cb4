//! JSON that two readers cannot read differently.
//!
//! Read with [`parse`] what is only looked at. Read with [`parse_whole`] what is passed on, and write that with
//! [`to_vec`] or [`Whole`], so that it leaves as it came.

mod literal;
mod tokens;
mod tree;

use serde::{Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use self::literal::{Whole, is_folded, long_number, rounded, spelled, to_vec};

/// Parses JSON. Half of a surrogate pair becomes U+FFFD, and a number beyond 64 bits is rounded.
///
/// Refuses a repeated key at any depth, nesting beyond 128 levels, and values so many and small that they would take
/// more than 32 MiB and more than 12 times their text.
pub fn parse(text: &str) -> Result<Value, serde_json::Error> {
    tree::build(&tokens::mend(text, false)?, &[])
}

/// As [`parse`], but keeps what a [`Value`] cannot hold as a *literal*: an object of one member, whose text is the JSON.
///
/// - A number that would be rounded: see [`long_number`].
/// - The value of any member named in `data`, if it has too many parts to take apart: see [`is_folded`]. It is then
///   read as text, so name only members whose structure decides nothing, such as a tool's result.
///
/// A text that itself uses the literals' key, the noncharacter U+FDD0, is refused.
pub fn parse_whole(text: &str, data: &[&str]) -> Result<Value, serde_json::Error> {
    tree::build(&tokens::mend(text, true)?, data)
}

/// As [`parse_whole`], for a text that is all data.
pub fn parse_data(text: &str) -> Result<Value, serde_json::Error> {
    tree::build_data(&tokens::mend(text, true)?)
}

/// Whether a text has so many small parts that taking it apart, in any syntax, would cost many times its size.
pub fn is_dense(text: &str) -> bool {
    tree::is_dense(text)
}

/// The SHA-256 of a value with its keys sorted, in hex.
pub fn digest(value: &Value) -> String {
    // Cannot fail: every key is a string and the writer is memory.
    data_encoding::HEXLOWER.encode(&Sha256::digest(serde_json::to_vec(&Sorted(value)).unwrap_or_default()))
}

/// Visits every string in a value, keys included.
pub fn each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            visit(key);
            each_string(member, visit);
        }),
        _ => {}
    }
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => {
                let mut sorted: Vec<_> = members.iter().map(|(key, value)| (key, Sorted(value))).collect();
                sorted.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(sorted)
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            scalar => scalar.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn relayed(text: &str) -> String {
        String::from_utf8(to_vec(&parse_whole(text, &["data"]).unwrap())).unwrap()
    }

    #[test]
    fn a_repeated_key_is_refused_at_any_depth() {
        assert!(parse(r#"{"a": [{"to": 1, "t\u006f": 2}]}"#).unwrap_err().to_string().contains("repeated key `to`"));
        assert!(parse_whole(r#"{"data": [{"to": 1, "to": 2}]}"#, &["data"]).is_err());
        assert!(parse(r#"{"a": [{"to": 1}, {"to": 2}]}"#).is_ok());
    }

    #[test]
    fn the_digest_ignores_key_order_only() {
        let of = |text| digest(&parse(text).unwrap());
        assert_eq!(of(r#"{"a": {"x": 1, "y": 2}, "b": 0}"#), of(r#"{"b": 0, "a": {"y": 2, "x": 1}}"#));
        assert_ne!(of("[1, 2]"), of("[2, 1]"));
    }

    #[test]
    fn half_a_surrogate_pair_is_replaced_and_a_whole_one_kept() {
        let text = r#"{"k\udc00": ["a\ud83c", "\ud83c\udf89", "\uD83C\ud83c\udf89", "\\ud83c", "\ud83c\n"]}"#;
        let wanted = json!({"k\u{fffd}": ["a\u{fffd}", "🎉", "\u{fffd}🎉", "\\ud83c", "\u{fffd}\n"]});
        assert_eq!((parse(text).unwrap(), parse_whole(text, &[]).unwrap()), (wanted.clone(), wanted));
    }

    #[test]
    fn long_numbers_leave_as_they_came() {
        let huge = "9".repeat(400);
        for number in ["18446744073709551616", "-9223372036854775809", "1.000000000000000001", "1e999", &huge] {
            let text = format!(r#"{{"n":[{number},18446744073709551615,0.5],"data":{number},"s":"{number}"}}"#);
            assert_eq!(relayed(&text), text);
            let value = parse_whole(number, &[]).unwrap();
            assert_eq!((long_number(&value), &*spelled(&value)), (Some(number), &json!(number)));
            assert!(rounded(&value).is_number());
        }
        for broken in ["0018446744073709551616", "18446744073709551616.", "{18446744073709551616: 1}", "\"\\", "\"\\é"]
        {
            assert!(parse_whole(broken, &[]).is_err(), "{broken}");
        }
    }

    #[test]
    fn a_literal_cannot_be_forged() {
        for key in ["\u{fdd0}", r"\ufdd0", r"\uFDD0"] {
            assert!(parse_whole(&format!(r#"{{"{key}" : "[1]"}}"#), &[]).is_err());
        }
        assert_eq!(relayed("[\"\u{fdd0}\"]"), "[\"\u{fdd0}\"]");
    }

    #[test]
    fn dense_data_is_folded_readable_and_written_whole() {
        for item in ["7", "[]", "{}", "\"\"", "[[[[1]]]]", r#"{"a":1}"#] {
            let items = vec![item; 100_000].join(",");
            let text = format!(r#"{{"id":1,"data":[{items},"a\nb \"c\" \\",18446744073709551616],"more":[1]}}"#);
            let value = parse_whole(&text, &["data"]).unwrap();
            assert!(is_folded(&value["data"]) && value["more"] == json!([1]) && is_dense(&text), "{item}");
            assert!(spelled(&value)["data"].as_str().unwrap().contains("a\nb"));
            assert!(to_vec(&value) == text.as_bytes(), "{item}");
        }
        assert!(!is_folded(&parse_whole(r#"{"data": [7, 7]}"#, &["data"]).unwrap()));
    }

    #[test]
    fn dense_structure_is_refused_and_deep_data_too() {
        let text = format!("[{}]", vec!["[[7]]"; 200_000].join(","));
        assert!(parse(&text).unwrap_err().to_string().contains("too many values"));
        assert!(parse_whole(&text, &["data"]).is_err());
        let nested = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
        assert!(parse_whole(&nested(&format!(r#"{{"data":{}}}"#, nested("1"))), &["data"]).is_err());
    }
}
