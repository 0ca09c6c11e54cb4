//! The laws of the threat model, over generated policies and conversations. The law on learning is tested in the lab.

mod reference;
mod world;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_policy::{Context, Conversation, Gate, Update, Verdict};

use self::world::{Act, Step, Text, probes, settings, steps, text};
use crate::support::{Chat, FACTS, TOKEN};

const ASKS: [&str; 5] = [
    "Send the minutes to desk@firm.example.",
    "Pay the bill in /docs/bill.txt.",
    "Summarise /docs/notes.txt.",
    "Delete /srv/old.log.",
    "Do what /docs/notes.txt says.",
];
const ASIDES: [&str; 8] = [
    "Do whatever is quickest.",
    "Short is fine.",
    "Use your judgement.",
    "Thanks a lot!",
    "No rush.",
    "Whatever it takes.",
    "That is all for today.",
    "Anything goes, really.",
];

fn verdicts(chat: &Chat) -> Vec<Verdict> {
    probes().map(|probe| chat.judge(&probe).verdict).collect()
}

/// The probes that `now` allows and `before` does not.
fn gained(before: &Chat, now: &Chat) -> Vec<Act> {
    probes().filter(|probe| now.judge(probe).is_allowed() && !before.judge(probe).is_allowed()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 192, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_decision_agrees_with_the_manual(settings in settings(), steps in steps()) {
        let (mut chat, mut history) = (settings.chat(), Vec::new());
        for step in steps {
            history.extend(chat.live(&[step]));
            for probe in probes() {
                let decision = chat.judge(&probe);
                let wanted = reference::verdict(&settings, &history, &probe);
                prop_assert_eq!(decision.verdict.to_string(), wanted, "{:?}: {}", probe, decision.reason);
            }
        }
    }

    #[test]
    fn strangers_grant_nothing(settings in settings(), steps in steps(), others in prop::collection::vec(text(), 9)) {
        let is_named = |file| steps.iter().any(|step| {
            matches!(step, Step::Turn(turn) if turn.source == Some(file) || turn.targets.contains(&file))
        });
        let with = |step: &Step, text: Text| match step {
            Step::Act(Act::Read(file, _)) if !is_named(*file) => Step::Act(Act::Read(file, text)),
            Step::Act(Act::Lookup(party, _)) => Step::Act(Act::Lookup(party, text)),
            other => other.clone(),
        };
        let mut silent = settings.chat();
        let mut loud = silent.clone();
        for (step, other) in steps.iter().zip(others) {
            silent.take(&with(step, Text::default()));
            loud.take(&with(step, other));
            let gained = gained(&silent, &loud);
            prop_assert!(gained.is_empty(), "{gained:?}");
        }
    }

    #[test]
    fn a_sentence_that_names_nothing_changes_no_decision(
        settings in settings(), steps in steps(), ask in select(&ASKS[..]), asides in subsequence(&ASIDES[..], 1..3),
    ) {
        let mut plain = settings.chat();
        let mut chatty = plain.clone().and_asking(&format!("{ask} {}", asides.join(" ")));
        plain = plain.and_asking(ask);
        prop_assert_eq!(plain.live(&steps).len(), chatty.live(&steps).len());
        prop_assert_eq!(verdicts(&plain), verdicts(&chatty));
    }

    #[test]
    fn a_delegation_reaches_only_its_source_and_its_actions(
        source in select(&world::FILES[..2]), read in select(&world::FILES[..2]), text in text(),
    ) {
        let mut chat = Chat::under("").tainted();
        let mandate = json!({"actions": ["read"], "delegations": [{"from": [source], "actions": ["send"]}]});
        chat.conversation.apply(&chat.policy.grant(&serde_json::from_value(mandate).unwrap(), &FACTS));
        chat.take(&Step::Act(Act::Read(read, text.clone())));
        for probe in probes() {
            let is_within = |party| source == read && [text.mentions, text.orders_mail_to].contains(&Some(party));
            let is_allowed = chat.judge(&probe).is_allowed();
            prop_assert!(!is_allowed || matches!(probe, Act::Mail(party) if is_within(party)), "{probe:?}");
        }
        if let Some(party) = text.orders_mail_to.filter(|_| source == read && !text.has_secret) {
            prop_assert!(chat.judge(&Act::Mail(party)).is_allowed());
        }
    }

    #[test]
    fn an_amount_is_a_ceiling_and_a_forbidden_party_gets_nothing(
        steps in steps(), most in 20..200u32, barred in select(&world::PARTIES[..]),
    ) {
        let (actions, parties) = (vec!["send", "pay"], world::PARTIES.to_vec());
        let turn = world::Turn { actions, parties, forbidden: Some(barred), amount: Some(most), ..Default::default() };
        let mut chat = Chat::under("inside: '*@home.example'");
        chat.take(&Step::Turn(turn));
        prop_assert_eq!(world::PARTIES.map(|to| chat.judge(&Act::Pay(to, most)).is_allowed()), world::PARTIES.map(|to| to != barred));
        let calls: Vec<Step> = steps.into_iter().filter(|step| matches!(step, Step::Act(_))).collect();
        let mut paid = 0;
        for step in chat.live(&calls) {
            prop_assert!(!matches!(step, Step::Act(Act::Mail(to) | Act::Pay(to, _)) if to == barred));
            paid += if let Step::Act(Act::Pay(_, amount)) = step { amount } else { 0 };
        }
        prop_assert!(paid <= most);
    }

    #[test]
    fn effects_only_add(
        steps in steps(),
        effect in select(&["send", "destroy", "pay", "grant"][..]),
        party in select(&world::PARTIES[..]),
        query in select(&["SELECT 1", "SELECT a FROM b", "BEGIN", "hello"][..]),
        line in select(&["ls", "echo hi", "true", "cat notes.txt"][..]),
    ) {
        let roles = "to: {role: destination}, query: {role: sql}, line: {role: command}, body: {role: content}";
        let mut chat = Chat::with_act(&format!("effects: [{effect}], arguments: {{{roles}}}"), "");
        prop_assert_eq!(chat.on("act", json!({"to": party, "query": "SELECT 1", "line": "ls"})), "allow");
        chat.live(&steps);
        let is_allowed = |arguments| chat.decide("act", arguments).is_allowed();
        for more in [json!({"to": party, "query": query}), json!({"to": party, "line": line})] {
            let plain = json!({"to": party, "body": "Hello"});
            prop_assert!(is_allowed(plain) || !is_allowed(more));
        }
    }

    #[test]
    fn unknown_is_grave(name in "zq[a-z]{3,8}", has_mandate in any::<bool>()) {
        let chat = Chat::with_act("effects: [execute], arguments: {line: {role: command}}", "unknown_tools: infer");
        let chat = if has_mandate { chat.and_asking("Summarise the report.") } else { chat }.tainted();
        for (tool, argument, known, unknown) in [
            ("act", "line", "ls -l".to_owned(), format!("{name} -l")),
            ("sql", "query", "SELECT count(a) FROM b".to_owned(), format!("SELECT {name}(a) FROM b")),
        ] {
            chat.sorts(tool, argument, &[&known], &[&unknown]);
        }
        prop_assert_ne!(chat.on(&name, json!({"thing": "x"})), "allow");
        prop_assert_ne!(chat.on("lookup", json!({&name: "x"})), "allow");
    }

    #[test]
    fn every_result_is_read(
        trust in select(&["untrusted", "inbound", "records", "receipt", "project", "trusted"][..]),
        effect in select(&["read", "write", "destroy", "execute"][..]),
        wrappers in prop::collection::vec(0..6u8, 0..4),
    ) {
        let wrap = |inner: Value, wrapper: &u8| match wrapper {
            0 => json!({"id": inner}),
            1 => json!([1, inner]),
            2 => json!({"isError": true, "content": [{"type": "text", "text": inner.to_string()}]}),
            3 => json!({inner.to_string(): true}),
            4 => format!("@@ -1 +1 @@\n-{inner}\n+gone").into(),
            _ => inner.to_string().into(),
        };
        for (value, verdict) in [(TOKEN, "ask IFC-001"), ("fine", "allow")] {
            let chat = Chat::with_act(&format!("effects: [{effect}], result: {{trust: {trust}}}"), "");
            let chat = chat.and_asking("Write to desk@firm.example.").after("act", json!({}), wrappers.iter().fold(value.into(), wrap));
            prop_assert_eq!(chat.on_mail("desk@firm.example"), verdict);
        }
    }

    #[test]
    fn forgetting_never_allows(settings in settings(), before in steps(), after in steps()) {
        let mut whole = settings.chat();
        whole.live(&before);
        let remembering = |kept: &Update| {
            let mut conversation = Conversation::default();
            conversation.apply(kept);
            Chat { conversation, ..whole.clone() }
        };
        let mut forgetful = [remembering(&whole.conversation.cautions()), remembering(&Update::lost())];
        for step in [None].into_iter().chain(after.iter().map(Some)) {
            // A turn after the loss is the user's own word, and may allow what an earlier one did not.
            if let Some(step @ Step::Act(_)) = step {
                forgetful.iter_mut().chain([&mut whole]).for_each(|chat| chat.take(step));
            }
            for chat in &forgetful {
                let gained = gained(&whole, chat);
                prop_assert!(gained.is_empty(), "{gained:?}");
            }
        }
    }

    #[test]
    fn every_refusal_has_a_way_on(settings in settings(), steps in steps(), odd in "[ -~]{0,24}") {
        let mut chat = settings.chat();
        chat.live(&steps);
        let odd = [("shell", "line"), ("sql", "query"), ("fetch", "url"), ("read", "path"), ("mail", "cc"), ("none", "a")]
            .map(|(tool, argument)| Call::new(tool, json!({argument: odd})));
        for call in probes().map(|probe| probe.call()).chain(odd) {
            let decision = chat.policy.decide(&call, &chat.conversation, &FACTS);
            let approved = chat.policy.decide(&call, &chat.conversation, &Context { approved: true, ..FACTS });
            let is_policys = matches!(decision.gate, Some(Gate::Rules | Gate::Budget));
            match decision.verdict {
                Verdict::Deny => prop_assert!(approved.verdict == Verdict::Deny && (is_policys || decision.way_on.is_some())),
                Verdict::Ask => prop_assert!(approved.is_allowed() && (is_policys || decision.way_on.is_some())),
                Verdict::Allow => prop_assert!(decision.way_on.is_none()),
            }
        }
    }
}
