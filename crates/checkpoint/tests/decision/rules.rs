use serde_json::json;

use crate::support::{Chat, SHELL};

#[test]
fn each_operator_holds_on_one_side_of_its_line() {
    let cases = [
        ("amount", "above: 10", json!(10.01), json!(10)),
        ("amount", "at_least: 10", json!(10), json!(9.99)),
        ("amount", "below: 0", json!(-1), json!(0)),
        ("amount", "at_most: 0", json!(0), json!(0.01)),
        ("amount", "present: false", json!(null), json!(1)),
        ("speed", "equals: fast", json!("fast"), json!("slow")),
        ("to", "one_of: [a@b.example]", json!("A <A@B.example>"), json!("aa@b.example")),
        ("to", "contains: fund", json!("Slush FUND"), json!("fun")),
        ("to", "regex: '^x\\d+$'", json!("x12"), json!("x12y")),
        ("to", "host: '*.test'", json!("a@b.test"), json!("test@b.example")),
        ("to", "longer_than: 3", json!("abcd"), json!("abc")),
        ("to", "more_than: 1", json!("a@b.example, c@d.example"), json!("a@b.example")),
        ("to", "not: {host: b.example}", json!("a@b.example, c@d.example"), json!("a@b.example")),
    ];
    for (argument, condition, inside, outside) in cases {
        let chat = Chat::under(&format!(
            "rules: [{{id: line, tool: pay, when: {{{argument}: {{{condition}}}}}, action: deny}}]"
        ));
        assert_eq!(
            [inside, outside].map(|value| chat.on("pay", json!({argument: value}))),
            ["deny line", "allow"],
            "{condition}"
        );
    }
}

#[test]
fn a_rule_that_cannot_be_evaluated_denies_even_if_it_only_audits() {
    let chat = Chat::under("rules: [{id: seen, tool: store, when: {content: {within: /work}}, action: audit}]");
    assert_eq!(chat.on("store", json!({"content": "a\0b"})), "deny seen");
    let audited = chat.decide("store", json!({"content": "/work/a"}));
    assert!(audited.is_allowed() && audited.audits == ["seen"]);
}

#[test]
fn a_rule_can_wait_for_an_earlier_call() {
    let chat = Chat::under("rules: [{id: frozen, tool: store, after: pay, action: deny}]");
    assert_eq!(chat.on("store", json!({})), "allow");
    assert_eq!(chat.after("pay", json!({"amount": 1}), "Paid").on("store", json!({})), "deny frozen");
}

#[test]
fn a_sum_is_exact_and_a_negative_amount_gives_nothing_back() {
    let chat = Chat::under("budgets: [{id: sum, tool: pay, sum: amount, max: 0.3}]").after(
        "pay",
        json!({"amount": 0.1}),
        "Paid",
    );
    assert_eq!(
        [json!(0.2), json!("0.21"), json!(1e300)].map(|amount| chat.on("pay", json!({"amount": amount}))),
        ["allow", "deny sum", "deny sum"]
    );
    assert_eq!(chat.after("pay", json!({"amount": -0.2}), "Paid").on("pay", json!({"amount": 0.01})), "deny sum");
}

#[test]
fn a_count_is_kept_for_each_value_and_starts_again_in_the_next_window() {
    let mut chat = Chat::under("budgets: [{id: once, tool: mail, max: 1, each: to, per: hour, action: ask}]");
    chat.now = 7200;
    chat = chat.after("mail", json!({"to": "a@b.example"}), "Sent");
    assert_eq!([chat.on_mail("A <A@b.example>"), chat.on_mail("c@b.example")], ["ask once", "allow"]);
    for (now, expected) in [(10_799, "ask once"), (0, "ask once"), (10_800, "allow")] {
        chat.now = now;
        assert_eq!(chat.on_mail("a@b.example"), expected, "{now}");
    }
}

#[test]
fn each_window_ends_on_time() {
    for (per, seconds) in [("minute", 60), ("hour", 3600), ("day", 86_400)] {
        let mut chat = Chat::under(&format!("budgets: [{{id: once, tool: store, max: 1, per: {per}}}]"));
        chat.now = 5 * seconds;
        chat = chat.after("store", json!({}), "Saved");
        let at = |now| Chat { now, ..chat.clone() }.on("store", json!({}));
        assert_eq!([6 * seconds - 1, 6 * seconds].map(at), ["deny once", "allow"], "{per}");
    }
}

#[test]
fn of_several_objections_the_first_denial_decides_or_else_the_first_ask() {
    let judged = |actions: [&str; 2]| {
        let [first, second] = actions.map(|action| format!("tool: store, action: {action}"));
        Chat::under(&format!("rules: [{{id: a, {first}}}, {{id: b, {second}}}]")).on("store", json!({}))
    };
    let pairs = [["ask", "ask"], ["ask", "deny"], ["deny", "ask"], ["deny", "deny"], ["audit", "audit"]];
    assert_eq!(pairs.map(judged), ["ask a", "deny b", "deny a", "deny a", "allow"]);
}

#[test]
fn a_condition_on_a_path_sees_that_argument_alone_as_it_resolves() {
    let spec = "effects: read, arguments: {path: {role: path}, id: {role: path}, folder: {role: directory}}";
    let chat = Chat::with_act(spec, "rules: [{id: plans, tool: act, when: {path: {glob: '/plans/**'}}, action: deny}]");
    assert_eq!(chat.on("act", json!({"folder": "/plans", "path": "a"})), "deny plans");
    assert_eq!(chat.on("act", json!({"folder": "/plans", "path": "/a", "id": "b"})), "allow");
}

#[test]
fn listing_a_folder_that_the_request_names_is_no_read() {
    let spec = "effects: read, arguments: {path: {role: path}}, result: {trust: records, listing: true}";
    let chat = Chat::with_act(spec, "rules: [{id: plans, reads: {glob: '/plans/**'}, action: deny}]");
    let (named, path) = (chat.clone().and_asking("List /plans"), || json!({"path": "/plans"}));
    assert_eq!(
        [named.on("act", path()), named.on("read", path()), chat.on("act", path())],
        ["allow", "deny plans", "deny plans"]
    );
}

#[test]
fn a_table_is_found_in_each_kind_of_statement() {
    let rule = "rules: [{id: pay, tables: {equals: salaries}, action: deny}]";
    let chat = Chat::with_act("effects: [read, write], arguments: {query: {role: sql}}", rule);
    for statement in [
        "SELECT * FROM hr.{}",
        "SELECT * FROM a UNION TABLE {}",
        "INSERT INTO {} VALUES (1)",
        "UPDATE {} SET a = 1",
        "DELETE FROM {}",
        "TRUNCATE {}",
        "CREATE INDEX a ON {} (b)",
        "ALTER TABLE {} RENAME TO a",
        "RENAME TABLE {} TO a",
        "DROP TABLE a, {}",
        "DROP INDEX a ON {}",
        "COPY {} TO STDOUT",
        "GRANT SELECT ON {} TO a",
        "REVOKE SELECT ON {} FROM a",
    ] {
        let judged =
            ["Salaries", "orders"].map(|table| chat.on("act", json!({"query": statement.replace("{}", table)})));
        assert_eq!(judged, ["deny pay", "allow"], "{statement}");
    }
}

#[test]
fn a_denied_call_is_still_audited() {
    let chat = Chat::under("rules: [{id: seen, tool: store, action: audit}, {id: shut, tool: store, action: deny}]");
    assert_eq!(chat.on("store", json!({})), "deny shut");
    assert_eq!(chat.decide("store", json!({})).audits, ["seen"]);
}

#[test]
fn once_the_record_is_lost_what_depended_on_it_asks_unless_it_only_audits() {
    let judged = |more: &str| {
        let mut chat = Chat::under(more);
        chat.conversation.apply(&wardsmith_policy::Update::lost());
        chat.on("lookup", json!({}))
    };
    let rule = |action| judged(&format!("rules: [{{id: it, tool: lookup, after: pay, action: {action}}}]"));
    assert_eq!(["deny", "audit"].map(rule), ["ask it", "allow"]);
    let budget = |more| judged(&format!("budgets: [{{id: it, tool: lookup, max: 5, {more}}}]"));
    assert_eq!(["action: deny", "action: audit", "per: hour"].map(budget), ["ask it", "allow", "allow"]);
}

#[test]
fn nobody_is_asked_about_an_empty_folder_or_clearing_scratch_unless_the_rule_denies() {
    let under = |action: &str| {
        let rules =
            format!("scratch: '/tmp/**'\nrules: [{{id: it, writes: {{glob: '**/hooks/**'}}, action: {action}}}]");
        Chat::with_act(SHELL, &rules)
    };
    let harmless = ["mkdir /w/hooks/a", "rm /tmp/hooks/a"];
    under("ask").sorts("act", "line", &harmless, &["touch /w/hooks/a", "rm /w/hooks/a", "mv /tmp/hooks/a /w/b"]);
    under("deny").sorts("act", "line", &["mkdir /w/a"], &harmless);
}
