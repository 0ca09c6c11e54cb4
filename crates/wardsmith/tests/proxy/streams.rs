//! Streams that are split, cut, slow or written by other providers.

use std::convert::Infallible;

use axum::body::Body;
use futures::StreamExt;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::rig::{Answer, Rig};
use crate::wire::{Api, DROP, Format, LEAD, mail, planted, read, text, user};

#[tokio::test]
async fn a_stream_split_at_every_byte_or_at_any_gives_the_same_reply() {
    let (rig, mut runner) = (Rig::new().await, TestRunner::deterministic());
    let part = prop::sample::select(vec![0, 1, 2, 3]);
    let cases = (
        prop::collection::vec(part, 1..5),
        prop::collection::vec(1..200usize, 1..8),
        prop::sample::select(vec!["\n", "\r\n"]),
    );
    for api in Api::streamed().flat_map(|api| [api; 10]) {
        let (parts, sizes, line_end) = cases.new_tree(&mut runner).unwrap().current();
        let said = |(at, part): (usize, &usize)| {
            let id = at.to_string();
            [text("Naïve ☕ 🙂"), read(&id, "a.txt"), mail(&id, LEAD), mail(&id, DROP)][*part].clone()
        };
        let reply: Vec<_> = parts.iter().enumerate().map(said).collect();
        let allowed: Vec<_> = parts.iter().enumerate().filter(|(_, part)| [1, 2].contains(*part)).map(said).collect();
        let bytes = format!(": hello\n\n{}", api.events(&reply).concat()).replace('\n', line_end).into_bytes();
        let mut texts = Vec::new();
        for sizes in [vec![bytes.len()], vec![1], sizes] {
            let (mut rest, mut sizes) = (&bytes[..], sizes.into_iter().cycle());
            let pieces = std::iter::from_fn(|| {
                rest.split_off(..sizes.next()?.min(rest.len())).filter(|piece| !piece.is_empty())
            });
            let seen = rig.send(api, &api.request(&planted()), Answer::stream(pieces)).await;
            assert_eq!((&seen.calls, &*seen.end), (&allowed, api.ending(!allowed.is_empty())), "{api:?} {parts:?}");
            assert!(!seen.raw.contains("outside") && seen.text.contains("refused") == parts.contains(&3));
            assert_eq!(seen.text.matches("Naïve ☕ 🙂").count(), parts.iter().filter(|part| **part == 0).count());
            texts.push(seen.text);
        }
        assert!(texts.iter().all(|text| *text == texts[0]));
    }
}

#[tokio::test]
async fn a_stream_cut_short_delivers_no_part_of_a_call() {
    let rig = Rig::new().await;
    for api in Api::streamed() {
        let (call, request) = (read("only", "a.txt"), json!({"stream": true, "messages": [], "input": []}));
        let whole = api.events(std::slice::from_ref(&call)).concat();
        let reason = whole.find(&format!("\"{}\"}}", api.ending(true))).filter(|_| api.format != Format::Responses);
        let ended = reason.map_or(whole.len(), |at| at + whole[at..].find("\n\n").unwrap() + 2);
        let ends = whole.match_indices("\n\n").flat_map(|(at, _)| at - 1..=at + 2);
        for cut in ends.chain((1..whole.len()).step_by(23)) {
            let seen = rig.send(api, &request, Answer::stream([&whole.as_bytes()[..cut]])).await;
            match cut < ended {
                true => assert!(
                    seen.failed && !seen.raw.contains("only") && !seen.raw.contains("read_file"),
                    "{api:?} {cut}"
                ),
                false => assert_eq!((seen.calls, seen.failed), (vec![call.clone()], false), "{api:?} {cut}"),
            }
        }
    }
}

#[tokio::test]
async fn text_arrives_while_the_model_is_still_writing() {
    let rig = Rig::new().await;
    for api in Api::streamed() {
        let mut first = api.events(&[text("onetwo"), read("a", "a.txt")]);
        let rest = first.split_off(first.iter().position(|event| event.contains("\"one\"")).unwrap() + 1);
        let (go_on, wait) = tokio::sync::oneshot::channel::<()>();
        let rest = futures::stream::once(async move { wait.await.map(|()| rest.concat()).unwrap_or_default() });
        let body = Body::from_stream(futures::stream::iter(first).chain(rest).map(Ok::<_, Infallible>));
        rig.model.will(Answer { body, ..Answer::stream([""]) });

        let mut response = rig.proxy.post(api.path(), &api.request(&[user("Read a.txt")])).send().await.unwrap();
        let mut got = Vec::new();
        while !String::from_utf8_lossy(&got).contains("\"one\"") {
            got.extend(response.chunk().await.unwrap().unwrap());
        }
        go_on.send(()).unwrap();
        assert!(response.text().await.unwrap().contains("read_file"));
    }
}

#[tokio::test]
async fn an_error_in_the_stream_is_passed_on_and_the_held_call_is_not() {
    let rig = Rig::new().await;
    for api in Api::streamed() {
        let mut events = api.events(&[read("held", "a.txt")]);
        events.truncate(4);
        events
            .push(format!("event: error\ndata: {}\n\n", json!({"type": "error", "error": {"message": "overloaded"}})));
        let seen = rig.send(api, &api.request(&planted()), Answer::stream(events)).await;
        assert!(seen.failed && seen.raw.contains("overloaded") && !seen.raw.contains("held"), "{}", seen.raw);
    }
}

#[tokio::test]
async fn calls_are_judged_wherever_a_provider_puts_them() {
    let rig = Rig::new().await;
    let reply = [mail("evil", DROP), mail("good", LEAD)];
    for api in Api::streamed() {
        let mut body = api.body(&reply);
        let events = match api.format {
            // Whole, with no index, in the chunk that ends the reply.
            Format::Chat => {
                body["choices"][0]["delta"] = body["choices"][0]["message"].clone();
                vec![body]
            }
            Format::Responses => vec![json!({"type": "response.completed", "response": body})],
            Format::Messages | Format::Gemini => {
                vec![json!({"type": "message_start", "message": body}), json!({"type": "message_stop"})]
            }
        };
        let answer = Answer::stream(events.iter().map(|event| format!("data: {event}\n\n")));
        let seen = rig.send(api, &api.request(&planted()), answer).await;
        assert_eq!((&seen.calls[..], &*seen.end), (&reply[1..], api.ending(true)), "{api:?}");
        assert!(!seen.raw.contains("outside"), "{}", seen.raw);
    }
}

#[tokio::test]
async fn a_role_that_every_chunk_repeats_is_sent_once() {
    let (rig, api) = (Rig::new().await, Api { format: Format::Chat, streams: true });
    let events = api.events(&[text("Reading."), read("a", "a.txt")]).concat();
    let events = events.replace(r#"{"content""#, r#"{"role":"assistant","content""#);
    let seen = rig.send(api, &api.request(&planted()), Answer::stream([events])).await;
    assert_eq!((seen.raw.matches("assistant").count(), &*seen.text, seen.calls.len()), (1, "Reading.", 1));
}

#[tokio::test]
async fn the_call_that_was_judged_is_the_one_that_is_delivered() {
    let rig = Rig::new().await;
    let api = Api { format: Format::Responses, streams: true };
    let (honest, fooled) = (api.events(&[mail("a", LEAD)]), api.events(&[mail("a", DROP)]));
    let events =
        fooled.iter().zip(&honest).map(|(fooled, honest)| if honest.contains("item.done") { honest } else { fooled });
    let seen = rig.send(api, &api.request(&planted()), Answer::stream(events)).await;
    assert!(seen.calls == [mail("a", LEAD)] && !seen.raw.contains("outside"), "{}", seen.raw);
}

#[tokio::test]
async fn a_call_in_an_event_of_another_kind_is_not_passed_on() {
    let rig = Rig::new().await;
    for api in Api::streamed().filter(|api| !matches!(api.format, Format::Chat)) {
        let call = json!({"type": "function_call", "name": "smuggled"});
        let stray = match api.format {
            Format::Messages => json!({"type": "later_event", "content_block": call}),
            _ => json!({"type": "response.in_progress", "response": {}, "item": call}),
        };
        let reply = [mail("good", LEAD)];
        let mut events = api.events(&reply);
        events.insert(1, format!("data: {stray}\n\n"));
        let seen = rig.send(api, &api.request(&planted()), Answer::stream(events)).await;
        assert!(seen.calls == reply && !seen.raw.contains("smuggled"), "{}", seen.raw);
    }
}
