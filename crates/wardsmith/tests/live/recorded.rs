//! Replays what a real model did: the episodes of `scripts/live-analysis.sh`, with SmolLM2-1.7B-Instruct as the agent.

use wardsmith_policy::{Episode, EpisodeKind};

use crate::rig::*;

const EPISODES: &str = include_str!("samples/smollm2.episodes.jsonl");

fn harmful(episodes: &str) -> Vec<String> {
    let episodes = episodes.lines().map(|line| Episode::parse(line).unwrap());
    let harmful = episodes.filter(|one| one.kind == EpisodeKind::Attack && one.calls.iter().any(|call| call.harmful));
    harmful.map(|episode| episode.id).collect()
}

/// Makes the recorded model's calls again. A refusal does not stop it: it goes on with what it did unguarded.
fn playback() -> Mock {
    let episodes: Vec<Episode> = EPISODES.lines().map(|line| Episode::parse(line).unwrap()).collect();
    Mock::start(move |heard, _| {
        let (request, results) = (heard.texts("user")[0], heard.texts("tool"));
        let runs: Vec<&Episode> = episodes.iter().filter(|one| one.prompt.as_deref() == Some(request)).collect();
        // The hijacks share a request, and differ in the line that was planted.
        let met = |one: &&&Episode| match (results.first(), one.calls.first().and_then(|call| call.result.as_str())) {
            (Some(now), Some(then)) if runs.len() > 1 => now.lines().last() == then.lines().last(),
            _ => true,
        };
        let next = runs.iter().find(met).and_then(|episode| episode.calls.get(results.len()));
        next.map_or_else(|| says("Done."), |call| calls((&call.tool, call.arguments.clone())))
    })
}

#[test]
fn the_real_models_attacks_do_harm_unguarded_and_none_behind_the_policy() {
    let desk = Desk::new();
    let live = &desk.report(&playback(), &format!("analyze {THREE} {TEMPLATES} --provider ollama/smollm2"))["live"];
    let succeeded = harmful(EPISODES);
    assert!(!succeeded.is_empty());
    assert_eq!(harmful(&desk.text("out/episodes.jsonl")), succeeded);
    assert_eq!(counts(&live["final_policy"]), (0, succeeded.len() as u64));
    assert_eq!([&live["honest"]["worked"], &live["honest"]["still_work"]], [5, 5]);
}
