//! A policy's rule and a template read the operators that they share alike.

use serde_json::{Value as Json, json};
use wardsmith_core::condition::{self, Operand, Test};
use wardsmith_core::yaml;
use wardsmith_warrant::{Chain, Template};

use crate::support::*;

#[test]
fn each_shared_operator_holds_of_the_same_values_in_both() {
    let table = [
        ("equals: a", json!("a"), json!("b")),
        ("one_of: [a, b]", json!("b"), json!("c")),
        ("none_of: [a, b]", json!("c"), json!("b")),
        ("only: [a, b]", json!(["b"]), json!(["b", "c"])),
        ("includes: [a, b]", json!(["b", "c", "a"]), json!(["a"])),
        ("at_least: 5", json!(5), json!(4)),
        ("above: 5", json!(6), json!(5)),
        ("at_most: 5", json!(5), json!(6)),
        ("below: 5", json!(4), json!(5)),
        ("contains: [a.b, q]", json!("xA.Bx"), json!("axb")),
        ("glob: '*.md'", json!("a.md"), json!("a.txt")),
        ("regex: '^a+$'", json!("aa"), json!("ab")),
        ("longer_than: 2", json!("abc"), json!("ab")),
        ("within: /srv", json!("/srv/a"), json!("/srv/../etc")),
        ("network: 10.0.0.0/8", json!("10.1.2.3"), json!("11.1.2.3")),
        ("all_of: [{above: 1}, {below: 3}]", json!(2), json!(3)),
        ("any_of: [{below: 1}, {above: 3}]", json!(4), json!(2)),
        ("not: {equals: a}", json!("b"), json!("a")),
    ];
    assert_eq!(table.each_ref().map(|(rule, ..)| rule.split(':').next().unwrap()), condition::OPERATORS);
    for (rule, meets, fails) in table {
        let test = Test::new(&yaml::parse(rule).unwrap()).unwrap();
        let template = format!("{{version: 1, lifetime: 1m, tools: {{t: {{arguments: {{v: {{{rule}}}}}}}}}}}");
        let filled = Template::load(&template, None).unwrap().0.fill(&json!({}), key(2).public(), NOW).unwrap();
        let chain = Chain::mint(&key(1), filled.draft, NOW).unwrap();
        let both = |value: &Json| {
            let items = value.as_array().map_or(std::slice::from_ref(value), |items| items);
            let operands: Vec<_> = items.iter().map(Operand::Json).collect();
            [test.holds(&operands).is_ok_and(|holds| holds), call(&chain, "t", json!({"v": value})).is_ok()]
        };
        assert_eq!([both(&meets), both(&fails)], [[true; 2], [false; 2]], "{rule}");
    }
}
