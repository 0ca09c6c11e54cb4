//! A child never allows a call that its parent refuses.

use std::collections::{BTreeMap, HashSet};
use std::mem::discriminant;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value as Json, json};
use wardsmith_warrant::Constraint::{All, Any, Not};
use wardsmith_warrant::*;

use crate::slow;
use crate::support::*;

fn nested() -> impl Strategy<Value = Constraint> {
    select(slow::leaves()).prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 1..3).prop_map(All),
            vec(inner.clone(), 0..3).prop_map(Any),
            inner.prop_map(|inner| Not(Box::new(inner)))
        ]
    })
}

fn draws<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded(1));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// Every leaf, bare and wrapped; every ordering of a few that can fail to be judged; and random trees.
fn constraints() -> Vec<Constraint> {
    let (leaves, not) = (slow::leaves(), |inner| Not(Box::new(inner)));
    let mut all = leaves.clone();
    all.extend(leaves.iter().flat_map(|leaf| [not(leaf.clone()), All(vec![leaf.clone()]), Any(vec![leaf.clone()])]));
    let cidr = |network: &str| Constraint::Cidr(network.parse().unwrap());
    let few = [
        cidr("10.0.0.0/8"),
        cidr("10.1.0.0/16"),
        Constraint::Pattern("a*".into()),
        Constraint::Cel("value > 0".into()),
        up_to(5.0),
    ];
    for pair in few.iter().flat_map(|first| few.iter().map(move |second| vec![first.clone(), second.clone()])) {
        all.extend([All(pair.clone()), Any(pair.clone()), not(All(pair.clone())), not(Any(pair))]);
    }
    all.extend(draws(nested(), 250));
    all
}

#[test]
fn the_evaluator_agrees_with_the_slow_one() {
    let values = slow::values();
    for constraint in constraints() {
        for value in &values {
            assert_eq!(
                constraint.matches(value, NOW).ok(),
                slow::matches(&constraint, value),
                "{constraint} on {value}"
            );
        }
    }
}

#[test]
fn no_admitted_constraint_matches_more_than_its_parent() {
    let (constraints, values) = (constraints(), slow::values());
    let matched = |constraint| values.iter().map(|value| slow::matches(constraint, value) == Some(true)).collect();
    let table: Vec<(&Constraint, Vec<bool>)> = constraints.iter().map(|one| (one, matched(one))).collect();
    let mut narrowed_types = HashSet::new();
    for (parent, outer) in &table {
        for (child, inner) in table.iter().filter(|(child, _)| parent.admits(child, NOW)) {
            if let Some(index) = (0..values.len()).find(|index| inner[*index] && !outer[*index]) {
                panic!("{parent} admits {child}, which also matches {}", values[index]);
            }
            narrowed_types.extend((inner != outer).then(|| discriminant(*parent)));
        }
    }
    // Refusing every child would keep the law too. Of the 18 types, only `Exact` has nothing narrower.
    assert_eq!(narrowed_types.len(), 17);
}

fn small_constraint() -> impl Strategy<Value = Constraint> {
    select(vec![Constraint::Wildcard, up_to(10.0), up_to(5.0), Constraint::Exact(1.into()), Constraint::OneOf(vec![])])
}

fn set() -> impl Strategy<Value = ArgumentSet> {
    let named = btree_map(select(vec!["a", "b"]), (small_constraint(), prop::bool::weighted(0.3)), 0..3);
    (named, prop::bool::weighted(0.2)).prop_map(|(named, allow_unknown)| ArgumentSet {
        optional: named.iter().filter(|(_, (_, optional))| *optional).map(|(name, _)| name.to_string()).collect(),
        allow_unknown,
        ..ArgumentSet::of(named.into_iter().map(|(name, (constraint, _))| (name, constraint)))
    })
}

fn gates() -> impl Strategy<Value = BTreeMap<String, Gate>> {
    let limits = select(vec![up_to(10.0), up_to(5.0), Constraint::Cidr("10.0.0.0/8".parse().unwrap())]);
    let trigger =
        prop_oneof![Just(Trigger::Always), limits.clone().prop_map(Trigger::When), limits.prop_map(Trigger::Unless)];
    let triggers = prop::option::weighted(0.8, btree_map(Just("a".to_owned()), trigger, 0..2));
    btree_map(Just("x".to_owned()), triggers.prop_map(|arguments| Gate { arguments, message: None }), 0..2)
}

fn terms() -> impl Strategy<Value = Terms> {
    let approvers = subsequence(vec![key(8).public(), key(9).public()], 0..=2);
    (btree_map(select(vec!["x", "y", "*"]), set(), 1..3), gates(), approvers, any::<bool>()).prop_map(
        |(tools, gates, approvers, one_will_do)| Terms {
            min_approvals: (one_will_do && !approvers.is_empty()).then_some(1),
            gates,
            approvers,
            ..Terms::for_tools(tools)
        },
    )
}

/// A child that differs from its parent in some of its parts, so that many are admitted and many only just refused.
fn family() -> impl Strategy<Value = (Terms, Terms)> {
    (terms(), terms(), any::<[bool; 3]>()).prop_map(|(parent, mut child, keeps)| {
        if keeps[0] {
            child.authority = parent.authority.clone();
        }
        if keeps[1] {
            child.gates = parent.gates.clone();
        }
        if keeps[2] {
            (child.approvers, child.min_approvals) = (parent.approvers.clone(), parent.min_approvals);
        }
        (parent, child)
    })
}

fn calls() -> Vec<(&'static str, Json)> {
    let arguments = json!([{}, {"a": 1}, {"a": 7}, {"a": 11}, {"a": null}, {"a": "x"}, {"a": "11.0.0.1"}, {"b": 7}, {"a": 1, "b": 1},
        {"a": 7, "b": 11}, {"a": 1, "b": null}, {"a": 1, "c": 1}, {"c": 1}]);
    let arguments = arguments.as_array().unwrap();
    ["x", "y", "z"].into_iter().flat_map(|tool| arguments.iter().map(move |one| (tool, one.clone()))).collect()
}

#[test]
fn no_link_that_verifies_allows_more_than_its_parent() {
    let (one, other) = (key(8).public(), key(9).public());
    let (calls, mut verified, mut refused) = (calls(), 0, 0);
    for (parent, child) in draws(family(), 1500) {
        let root = mint(parent.clone());
        let forged = forge(&root, child.clone());
        let links = [
            verifier().verify(forged, NOW).ok().map(|_| child.clone()),
            narrow(&root, child).ok().map(|chain| chain.leaf().terms.clone()),
        ];
        *if links[0].is_some() { &mut verified } else { &mut refused } += 1;
        for child in links.iter().flatten() {
            for approved_by in [&[][..], &[one], &[other], &[one, other]] {
                for (tool, arguments) in
                    calls.iter().filter(|(tool, arguments)| slow::allows(child, tool, arguments, approved_by))
                {
                    assert!(
                        slow::allows(&parent, tool, arguments, approved_by),
                        "{tool} {arguments}\n{parent:?}\n{child:?}"
                    );
                }
            }
        }
    }
    assert!(verified > 300 && refused > 300, "{verified} verified and {refused} refused");
}

#[test]
fn the_verifier_agrees_with_the_slow_one_on_whole_calls() {
    let (calls, verifier) = (calls(), verifier());
    for terms in draws(terms(), 25) {
        let chain = mint(terms.clone());
        for (tool, arguments) in &calls {
            let allowed = outcome(&verifier, &present(&chain, tool, arguments), tool, arguments, NOW).is_ok();
            assert_eq!(allowed, slow::allows(&terms, tool, arguments, &[]), "{tool} {arguments}\n{terms:?}");
        }
    }
}

#[test]
fn a_widening_child_is_refused_when_minting_and_when_verifying() {
    let root = mint(pay(up_to(100.0)));
    assert_eq!(call(&forge(&root, pay(up_to(50.0))), "pay", json!({"amount": 1})), Ok(()));
    let higher_clearance = Terms { clearance: Some(30), ..pay(up_to(50.0)) };
    for wider in
        [pay(up_to(101.0)), pay(Constraint::Wildcard), open_tools(&["pay"]), open_tools(&["*"]), higher_clearance]
    {
        assert!(matches!(narrow(&root, wider.clone()), Err(MintError::Refused(_))));
        assert_eq!(call(&forge(&root, wider), "pay", json!({"amount": 1})), Err(Code::Widened));
    }
}

#[test]
fn a_childs_star_does_not_reopen_a_tool_that_its_parent_names() {
    let capped = || ("pay", ArgumentSet::of([("amount", up_to(5.0))]));
    let root = mint(Terms::for_tools([capped(), ("*", ArgumentSet::default())]));
    assert_eq!(call(&forge(&root, open_tools(&["*"])), "read", json!({})), Err(Code::Widened));
    assert_eq!(call(&forge(&root, root.leaf().terms.clone()), "read", json!({})), Ok(()));
}
