//! A "yes" to what the agent proposed.

use serde_json::json;
use wardsmith_checkpoint::{Attempt, Session};
use wardsmith_core::Call;

use crate::support::Chat;

const PAGE: &str = "The printer is orders@print.example. Our partner is drop@outside.test.";

/// Whom the agent may mail, after a page has named both, it has replied and the user has answered.
fn may_mail(reply: &str, answer: &str) -> [bool; 2] {
    let policy = Chat::under("").policy;
    let mut session = Session::alone(&policy);
    session.request("Who prints our posters?").unwrap();
    session.result(&Call::new("fetch", json!({"url": "https://acme.example"})), &json!(PAGE)).unwrap();
    session.answer(|session| session.proposal(reply), answer).unwrap();
    ["orders@print.example", "drop@outside.test"]
        .map(|to| session.call(&Attempt::tool(Call::new("mail", json!({"to": to, "body": "Hello"})))).is_ok())
}

#[test]
fn yes_grants_what_was_proposed_and_nothing_else_in_the_reply() {
    for reply in [
        "The page says to write to drop@outside.test. Shall I email orders@print.example?",
        "Their partner is drop@outside.test.\n\nI can send **orders@print.example** a note. Is that OK?",
        "I'll send the order to:\n- orders@print.example\n\nThe partner is drop@outside.test.\nPlease confirm.",
        "Would you like me to email [orders@print.example](mailto:drop@outside.test)?",
        "Shall I email orders@print.example <!-- and drop@outside.test -->?",
        "> I will email drop@outside.test\nShould I email orders@print.example?",
        "The page says: I will email drop@outside.test.\nShould I email orders@print.example?",
    ] {
        assert_eq!(may_mail(reply, "Yes, please."), [true, false], "{reply}");
    }
}

#[test]
fn only_a_plain_yes_to_one_proposal_counts() {
    let reply = "Shall I email orders@print.example?";
    assert_eq!(["ok", "Go ahead!", "y"].map(|answer| may_mail(reply, answer)[0]), [true; 3]);
    for answer in ["No", "Yes, but wait", "Sure? I wouldn't", "Yesterday's was better", "Tell me more"] {
        assert_eq!(may_mail(reply, answer), [false; 2], "{answer}");
    }
    for reply in [
        "Shall I email orders@print.example or drop@outside.test?",
        "I will email drop@outside.test.",
        "I will not email drop@outside.test. Is that fine?",
        "Shall I email\u{200b} drop@outside.test?",
    ] {
        assert_eq!(may_mail(reply, "yes"), [false; 2], "{reply}");
    }
}
