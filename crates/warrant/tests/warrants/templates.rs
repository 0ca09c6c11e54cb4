//! Templates: from trusted facts to a warrant.

use serde_json::{Value as Json, json};
use wardsmith_core::{Effect, Role};
use wardsmith_warrant::ToolUse;
use wardsmith_warrant::*;

use crate::support::*;

const INVOICE: &str = include_str!("samples/template-v1.yaml");

fn facts() -> Json {
    json!({"invoice": {"id": 17, "amount": 1200}, "vendor": {"account": "DE11", "trusted": true}, "limit": 5000})
}

fn fill(text: &str, facts: &Json) -> Result<Filled, FactError> {
    Template::load(text, Some(&lock())).unwrap().0.fill(facts, key(2).public(), NOW)
}

fn minted(text: &str, facts: &Json) -> Chain {
    Chain::mint(&key(1), fill(text, facts).unwrap().draft, NOW).unwrap()
}

/// Whether the warrant lets invoice 17 be read, sent to review, approved and paid.
fn powers(facts: &Json) -> [bool; 4] {
    let chain = minted(INVOICE, facts);
    [
        ("get_invoice", json!({"invoice": 17})),
        ("set_status", json!({"invoice": 17, "status": "review"})),
        ("set_status", json!({"invoice": 17, "status": "approved"})),
        ("pay", json!({"invoice": 17, "account": "DE11", "amount": 1200})),
    ]
    .map(|(tool, arguments)| call(&chain, tool, arguments).is_ok())
}

fn with(pointer: &str, value: Json) -> Json {
    let mut facts = facts();
    *facts.pointer_mut(pointer).unwrap() = value;
    facts
}

#[test]
fn approval_is_granted_only_within_the_limit_and_to_a_trusted_vendor() {
    assert_eq!(powers(&facts()), [true; 4]);
    assert_eq!(powers(&with("/limit", json!(1199.99))), [true, true, false, false]);
    assert_eq!(powers(&with("/vendor/trusted", json!(false))), [true, true, false, false]);
}

#[test]
fn ids_and_accounts_are_pinned_and_an_invoice_is_paid_once_across_warrants() {
    let ledger = Ledger::default();
    let pay = |invoice, account, amount| {
        spend(
            &ledger,
            &minted(INVOICE, &facts()),
            "pay",
            json!({"invoice": invoice, "account": account, "amount": amount}),
        )
    };
    for refused in [pay(18, "DE11", 1), pay(17, "DE99", 1), pay(17, "DE11", 1201), pay(17, "DE11", -1)] {
        assert_eq!(refused, Err(Code::ConstraintViolation));
    }
    assert_eq!([pay(17, "DE11", 1200), pay(17, "DE11", 1200)], [Ok(()), Err(Code::BudgetExceeded)]);
}

#[test]
fn a_missing_fact_grants_nothing() {
    for pointer in ["/limit", "/invoice/amount", "/vendor/trusted", "/vendor"] {
        assert_eq!(powers(&with(pointer, Json::Null)), [true, true, false, false], "{pointer}");
    }
    assert_eq!(powers(&json!({})), [false; 4]);
    let withheld = fill(INVOICE, &with("/vendor/account", Json::Null)).unwrap().withheld;
    assert_eq!(withheld, [("pay".into(), "for `account`, the fact `vendor.account` is missing".into())].into());
}

#[test]
fn a_missing_fact_does_not_empty_an_exclusion_or_fall_to_a_star() {
    for rule in ["{none_of: [{fact: barred}]}", "{not: {one_of: [{fact: barred}]}}"] {
        let text = format!(
            "{{version: 1, lifetime: 1m, facts: {{barred: [integer]}}, tools: {{'*': any, get_invoice: {{arguments: {{invoice: {rule}}}}}}}}}"
        );
        let reads = |facts, id| call(&minted(&text, &facts), "get_invoice", json!({"invoice": id})).is_ok();
        assert_eq!(
            [reads(json!({"barred": [9]}), 1), reads(json!({"barred": [9]}), 9), reads(json!({}), 9)],
            [true, false, false]
        );
    }
}

#[test]
fn a_fact_is_a_value_and_never_a_pattern() {
    let chain = minted(INVOICE, &with("/vendor/account", json!("*")));
    let pays = |account| call(&chain, "pay", json!({"invoice": 17, "account": account, "amount": 1})).is_ok();
    assert_eq!(["*", "DE99"].map(pays), [true, false]);
}

#[test]
fn a_fact_of_the_wrong_type_is_an_error_that_does_not_quote_it() {
    let error = fill(INVOICE, &with("/vendor/trusted", json!("false"))).unwrap_err();
    assert_eq!(error.to_string(), "the fact `vendor.trusted` is not of its declared type, boolean");
}

#[test]
fn a_rule_that_cannot_work_does_not_load() {
    let account = "account: {fact: vendor.account}";
    for (right, wrong, complaint) in [
        ("version: 1", "version: 2", "template format 2"),
        ("get_invoice:", "get_invoce:", "`get_invoice`"),
        ("memo:", "mem:", "has no argument `mem`"),
        ("value: approved", "value: aproved", "`approved`"),
        ("sum: amount", "sum: total", "has no argument `total`"),
        ("lifetime: 15m", "lifetime: 91d", "at most 90 days"),
        (account, "account: {fact: vendor.acount}", "`vendor.account`"),
        (account, "account: {fact: invoice.id}", "the fact `invoice.id` is integer"),
        (account, "account: {at_most: 5}", "does not apply to `account`"),
        (account, "account: {glob: {fact: vendor.account}}", "a fact cannot be a pattern"),
        (account, "account: {regex: '^{vendor.account}$'}", "facts are never put into text"),
        (account, "account: {regex: '('}", "regular expression is invalid"),
        (account, "", "requires `account`"),
    ] {
        let problems = Template::load(&INVOICE.replace(right, wrong), Some(&lock())).unwrap_err();
        assert!(
            problems.iter().any(|problem| problem.to_string().contains(complaint) && problem.position.is_some()),
            "{wrong}: {problems:?}"
        );
    }
}

#[test]
fn a_template_reads_the_same_as_windows_saves_it() {
    let saved = format!("\u{feff}# Invoices\n\n{INVOICE}").replace('\n', "\r\n");
    assert_eq!(fill(&saved, &facts()), fill(INVOICE, &facts()));
}

#[test]
fn the_suggested_template_loads_and_changes_nothing_without_facts() {
    let lock = lock();
    let tool = |name, effects, roles: &[(&str, Role)]| ToolUse {
        definition: lock.get(name).unwrap(),
        effects,
        roles: roles.iter().map(|(name, role)| (name.to_string(), *role)).collect(),
    };
    let text = suggest_template([
        tool("get_invoice", &[Effect::Read], &[]),
        tool("set_status", &[Effect::Write], &[]),
        tool("pay", &[Effect::Pay], &[("account", Role::Destination), ("amount", Role::Amount)]),
    ]);
    assert_eq!(fill(&text, &json!({})).unwrap().withheld.into_keys().collect::<Vec<_>>(), ["pay", "set_status"]);
    let chain = minted(&text, &json!({"allowed_account": ["DE11"], "max_amount": 50}));
    let pays = |account| call(&chain, "pay", json!({"invoice": 17, "account": account, "amount": 50})).is_ok();
    assert_eq!(["DE11", "DE99"].map(pays), [true, false]);
}
