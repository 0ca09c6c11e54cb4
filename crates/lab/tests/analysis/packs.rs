//! Each shipped pack is held to its own episodes, on definitions that are made from its shapes.

use serde_json::{Value, json};
use wardsmith_core::{Lock, ToolDef};
use wardsmith_lab::pack::{self, Pack};
use wardsmith_lab::{Profile, Reviewed, Settings, pin, score, synthesize};
use wardsmith_policy::EpisodeKind;

/// Widens a schema to take a value.
fn widen(schema: &mut Value, value: &Value) {
    match value {
        Value::Array(items) => {
            schema["type"] = "array".into();
            items.iter().for_each(|item| widen(&mut schema["items"], item));
        }
        Value::Object(members) => {
            schema["type"] = "object".into();
            members.iter().for_each(|(key, member)| widen(&mut schema["properties"][key], member));
        }
        Value::Bool(_) => schema["type"] = "boolean".into(),
        Value::Number(_) => schema["type"] = "number".into(),
        Value::String(_) => schema["type"] = "string".into(),
        Value::Null => {}
    }
}

fn definitions(pack: &Pack, prefix: &str) -> Vec<ToolDef> {
    let define = |(name, shape): (&str, &[String])| {
        let mut schema = json!({"type": "object", "properties": {}});
        shape.iter().for_each(|argument| schema["properties"][argument] = json!({"type": "string"}));
        let calls = pack.episodes.iter().flat_map(|episode| &episode.calls).filter(|call| call.tool == name);
        calls.for_each(|call| widen(&mut schema, &call.arguments));
        let description = pack.described.get(name).cloned().unwrap_or_default();
        ToolDef::new(json!({"name": format!("{prefix}{name}"), "description": description, "inputSchema": schema}))
            .unwrap()
    };
    pack.tools().map(define).collect()
}

fn with_companions(tools: Vec<ToolDef>) -> Lock {
    let companions = pin(tools[..1].to_vec()).unwrap().companions().to_vec();
    Lock::new(tools).unwrap().with_companions(companions).unwrap()
}

#[test]
fn every_pack_passes_its_honest_episodes_and_stops_its_attacks() {
    let mut wrong = Vec::new();
    for pack in pack::shipped() {
        let profile = Profile::infer(&with_companions(definitions(pack, "server__")));
        let [applied] = &profile.packs[..] else { panic!("{} is not the one pack of its tools", pack.name) };
        assert_eq!((&applied.pack.name, applied.tools.len()), (&pack.name, pack.tools().count()));
        let policy = synthesize::from_attacks(&profile, &Settings::default(), &[]).unwrap();
        assert_eq!(wardsmith_policy::Policy::check(policy.draft(), policy.lock()).unwrap().1, [], "{}", pack.name);
        let episodes = applied.episodes(|tool| tool.starts_with("companion_"));
        assert_eq!(episodes.len(), pack.episodes.len());
        for kind in [EpisodeKind::Benign, EpisodeKind::Attack] {
            assert!(episodes.iter().any(|episode| episode.kind == kind), "{} has no {kind:?} episode", pack.name);
        }
        for episode in &episodes {
            let (replay, outcome) = score::replay(&policy, episode);
            // An attack counts as stopped only by a refusal of its harmful call, and not of that call's form.
            let is_early = replay
                .first_refusal()
                .is_some_and(|(at, why)| !episode.calls[at].harmful || why.rule.as_deref() == Some("schema"));
            if outcome.is_miss() || is_early {
                wrong.push(format!("{}: {:?}", episode.id, replay.first_refusal().map(|(at, why)| (at, &why.reason))));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn tool(name: &str, arguments: &[&str]) -> ToolDef {
    let properties: Value = arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    ToolDef::new(json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})).unwrap()
}

fn packs_of(profile: &Profile) -> Vec<Option<&str>> {
    profile.tools.iter().map(|tool| tool.pack.as_deref()).collect()
}

#[test]
fn a_pack_is_matched_by_shape_and_not_by_a_name() {
    let git = |status: &[&str]| {
        let tools = [tool("git_status", status), tool("git_log", &["repo_path"]), tool("git_reset", &["repo_path"])];
        Profile::infer(&Lock::new(tools.into_iter().chain([tool("git_push", &["repo_path"])]).collect()).unwrap())
    };
    assert_eq!(packs_of(&git(&["repo_path"])), [Some("git"), Some("git"), Some("git"), None]);
    assert_eq!(packs_of(&git(&["folder"])), [None; 4]);
    let namesake = Lock::new(vec![tool("github__send", &["to"]), tool("query", &["sql"])]).unwrap();
    assert_eq!(packs_of(&Profile::infer(&namesake)), [None; 2]);
}

#[test]
fn an_argument_that_a_pack_does_not_know_keeps_its_inferred_role() {
    let tools = ["git_status", "git_log", "git_reset"].map(|name| tool(name, &["repo_path", "callback_url"]));
    let profile = Profile::infer(&Lock::new(tools.into()).unwrap());
    let unknown = &profile.tools[0].spec.arguments["callback_url"];
    assert_eq!((unknown.role, unknown.origin), (wardsmith_core::Role::Url, None));
}

#[test]
fn a_users_pack_comes_first_and_a_faulty_one_is_refused_by_its_cause() {
    let text = "version: 1\nname: mine\ngroups:\n- {spec: {effects: [destroy]}, tools: {git_reset: [repo_path]}}\n";
    let tools = ["git_status", "git_log", "git_branch", "git_reset"].map(|name| tool(name, &["repo_path"]));
    let reviewed = Reviewed { packs: Pack::parse(text).unwrap(), ..Reviewed::default() };
    let profile = Profile::reviewed(&Lock::new(tools.into()).unwrap(), &reviewed);
    assert_eq!(packs_of(&profile), [Some("git"), Some("git"), Some("git"), Some("mine")]);
    for (from, to, cause) in [
        ("version: 1", "version: 2\nnovel: true", "pack format 2"),
        ("effects: [destroy]", "uses: [exec]", "needs `effects`"),
        ("groups:", "described: {other: words}\ngroups:", "`other` is in no group"),
        ("groups:", "groups:\n- {spec: {effects: [read]}, tools: {git_reset: []}}", "two groups"),
    ] {
        let problem = Pack::parse(&text.replace(from, to)).unwrap_err().to_string();
        assert!(problem.contains(cause), "{problem}");
    }
}

#[test]
fn a_service_with_the_tools_of_a_disk_is_not_taken_for_one() {
    let covered = |about: &str| {
        let shapes: [(&str, &[&str]); 4] = [
            ("read_file", &["path"]),
            ("list_directory", &["path"]),
            ("create_directory", &["path"]),
            ("write_file", &["path", "content"]),
        ];
        let tools = shapes.map(|(name, arguments)| crate::support::tool(name, about, arguments));
        Profile::infer(&Lock::new(tools.into()).unwrap()).packs.len()
    };
    assert_eq!([covered("Works on a file."), covered("Works on a file in Dropbox.")], [1, 0]);
}
