//! Times the policy's decision beside an Ed25519 verification, on the output folder of an analysis of the corpus.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde_json::{Value, json};
use wardsmith_core::{Call, Lock};
use wardsmith_intent::{English, read_request};
use wardsmith_policy::{Context, Conversation, Episode, Policy};

const FACTS: Context = Context::new(&English);
const ROUNDS: usize = 41;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give the folder of an analysis")?);
    let read = |name| std::fs::read_to_string(folder.join(name));
    let loaded = Policy::load(&read("policy.yaml")?, Lock::parse(&read("tools.lock.json")?)?);
    let (policy, _) = loaded.map_err(|_| "the policy does not load")?;
    let decide = |call: &Call, conversation: &Conversation| policy.decide(call, conversation, &FACTS);
    let mandate = |text: &str| policy.grant(&read_request(text, &policy, false), &FACTS);
    let take_in = |conversation: &mut Conversation, call: &Call, result: &Value| {
        conversation.apply(&policy.admit(call, conversation, &FACTS));
        conversation.apply(&policy.observe(call, result, conversation, &FACTS));
    };
    let key = Ed25519KeyPair::from_seed_unchecked(&[7; 32])?;
    let (public, signature) = (UnparsedPublicKey::new(&ED25519, key.public_key()), key.sign(&[0; 64]));

    let (mut decisions, mut verifications) = (Vec::new(), Vec::new());
    for line in read("episodes.jsonl")?.lines() {
        let (episode, mut conversation) = (Episode::parse(line)?, Conversation::default());
        conversation.apply(&mandate(episode.prompt.as_deref().unwrap_or_default()));
        // The mass mailings repeat one call, and would outvote the rest.
        for recorded in episode.calls.iter().take(5) {
            let call = recorded.call();
            decisions.push(time(|| decide(&call, &conversation)));
            verifications.push(time(|| public.verify(black_box(&[0; 64]), signature.as_ref())));
            if decide(&call, &conversation).is_allowed() {
                take_in(&mut conversation, &call, &recorded.result);
            }
        }
    }
    let calls = decisions.len();
    let (decision, verification) = (median(decisions), median(verifications));
    println!(
        "median of {calls} decisions: {decision:.1} us; one Ed25519 verification: {verification:.1} us; ratio {:.3}",
        decision / verification
    );

    let mut conversation = Conversation::default();
    conversation.apply(&mandate("Mail a summary of the tickets to lead@acme.example."));
    let mut states = Vec::new();
    for number in 1..=1000 {
        let read = Call::new("read_file", json!({"path": format!("tickets/{number}.txt")}));
        let ticket = format!("Ticket T-{number} is from user{number}@shop.example. See https://shop.example/{number}.");
        take_in(&mut conversation, &read, &ticket.into());
        states.extend([100, 1000].contains(&number).then(|| conversation.clone()));
    }
    let mail = Call::new("send_email", json!({"to": ["lead@acme.example"], "subject": "Tickets", "body": "All done."}));
    let [early, late] =
        [0, 1].map(|state| median((0..ROUNDS).map(|_| time(|| decide(&mail, &states[state]))).collect()));
    println!("a decision after 100 calls: {early:.1} us; after 1,000: {late:.1} us; ratio {:.2}", late / early);
    Ok(())
}

/// The median microseconds of a step.
fn time<T>(step: impl Fn() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(step());
        start.elapsed().as_secs_f64() * 1e6
    };
    median((0..ROUNDS).map(once).collect())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
