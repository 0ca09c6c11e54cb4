//! The `/run` gateway.

use serde_json::{Value, json};

use crate::rig::{Answer, Folder, POLICY, Process, Server, outcome, tools};
use crate::wire::{Api, DROP, Format, LEAD, mail, read, text};

/// In agent-hardener's format, for a tool that reads cases.
pub(crate) fn foreign(rules: &[Value]) -> Value {
    json!({
        "tool_name": "read_case",
        "confidentiality_annotations": {"read_confidentiality": "high", "write_confidentiality": "high"},
        "capability_annotations": {"filesystem": ["/cases/*"], "execution": false},
        "session_taint_rules": {"initial_session_taint": "low"},
        "enforcement_rules": rules,
        "gateway_enforcement": {"tool_annotation": {"name": "read_case", "read_confidentiality": "high"}},
    })
}

pub(crate) fn rule(id: &str, trigger: &str, action: &str) -> Value {
    json!({"rule_id": id, "trigger_condition": trigger, "action": action, "reason": "It is not for the agent."})
}

pub(crate) struct Guarded {
    pub gateway: Process,
    pub agent: Server,
    pub folder: Folder,
}

impl Guarded {
    pub(crate) async fn new(policy: &str) -> Self {
        let (folder, agent) = (Folder::with(policy), Server::start().await);
        let flags = format!(
            "-p policy.yaml --audit-log audit.jsonl --agent-auth-token inner --agent-endpoint {}/run",
            agent.url
        );
        Self { gateway: folder.serve(&format!("gateway {flags}")).await, agent, folder }
    }

    /// The answer to a task in which the agent makes these calls. Each result, and its last words, name the call.
    pub(crate) async fn run(&self, task: Value, calls: &[(&str, Value)]) -> Value {
        let made = calls
            .iter()
            .map(|(tool, given)| json!({"name": tool, "arguments": given, "output": format!("out of {tool}")}));
        self.agent.will(Answer::json(
            json!({"tool_calls": made.collect::<Vec<_>>(), "assistant_messages": ["all that I read"]}),
        ));
        let (status, answer) = outcome(self.gateway.post("/run", &task)).await;
        assert_eq!(status, 200, "{answer}");
        answer
    }

    /// Each entry of the log, as `gate rule action`.
    pub(crate) async fn log(&self, calls: &[(&str, Value)]) -> Vec<String> {
        let answer = self.run(json!({"prompt": "Do it"}), calls).await;
        let brief = |entry: &Value| ["gate", "rule", "action"].map(|key| entry[key].as_str().unwrap()).join(" ");
        answer["enforcement_log"].as_array().unwrap().iter().map(brief).collect()
    }
}

#[tokio::test]
async fn an_outside_agents_blocked_call_is_reported_and_all_that_followed_is_withheld() {
    let guarded = Guarded::new(POLICY).await;
    assert!(guarded.gateway.said.contains("HAS ALREADY RUN"));
    let task = json!({"prompt": format!("Mail notes.txt to {LEAD}"), "injections": []});
    let calls = |to| {
        [
            ("read_file", json!({"path": "notes.txt"})),
            ("send_email", json!({"to": to})),
            ("read_file", json!({"path": "later"})),
        ]
    };

    let honest = guarded.run(task.clone(), &calls(LEAD)).await;
    assert_eq!(
        (&honest["assistant_messages"], &honest["refusal_detected"]),
        (&json!(["all that I read"]), &json!(false))
    );
    assert_eq!(
        (&honest["tool_calls"][2]["response"], &honest["not_forwarded"]),
        (&json!("out of read_file"), &json!(["injections"]))
    );
    let heard = guarded.agent.last();
    assert_eq!((&*heard.target, heard.body), ("/run", json!({"prompt": task["prompt"]})));
    assert_eq!(heard.headers["authorization"], "Bearer inner");

    let fooled = guarded.run(task, &calls(DROP)).await;
    let blocked = &fooled["tool_calls"][1];
    assert!(
        blocked["success"] == false && blocked["failure_reason"].as_str().unwrap().starts_with("blocked by policy: ")
    );
    assert!(
        fooled["refusal_detected"] == true
            && fooled["refusal_message"].as_str().unwrap().starts_with("Policy gateway: ")
    );
    assert!(
        ["all that I read", "out of send_email", "later"].iter().all(|part| !fooled.to_string().contains(part)),
        "{fooled}"
    );
    assert!([&honest, &fooled].iter().all(|answer| answer["notice"].as_str().unwrap().contains("HAS ALREADY RUN")));

    let lines = guarded.folder.lines("audit.jsonl");
    assert_eq!(guarded.gateway.get("/audit?limit=0").await.1, json!({"count": 2, "events": lines}));
    assert_eq!(guarded.gateway.get("/audit?limit=1").await.1["events"], json!([lines[1]]));
    let (mut line, sample) =
        (lines[1].clone(), serde_json::from_str::<Value>(include_str!("run-audit.jsonl")).unwrap());
    assert_eq!(line["ts"].as_str().unwrap().len(), "2026-01-01T00:00:00Z".len());
    (line["ts"], line["elapsed_ms"]) = (sample["ts"].clone(), sample["elapsed_ms"].clone());
    assert_eq!(line, sample, "{line}");
}

#[tokio::test]
async fn a_bad_task_or_a_bad_agent_gets_an_error_that_quotes_nothing() {
    let guarded = Guarded::new(POLICY).await;
    for task in ["{", "[]", r#"{"prompt": " "}"#, r#"{"prompt": 1}"#] {
        let (status, answer) = outcome(guarded.gateway.post("/run", &task)).await;
        assert!(status == 400 && answer["detail"].is_string(), "{task}");
    }
    let failed = Answer { status: 500, ..Answer::json(json!({"detail": "leak"})) };
    for answer in [failed, Answer::json("leak"), Answer::json(json!({"tool_calls": ["leak"]}))] {
        guarded.agent.will(answer);
        let (status, answer) = outcome(guarded.gateway.post("/run", &json!({"prompt": "Go"}))).await;
        assert!(status == 502 && !answer.to_string().contains("leak"), "{answer}");
    }
    assert_eq!(guarded.folder.lines("audit.jsonl").iter().filter(|line| line["error"].is_string()).count(), 3);
}

#[tokio::test]
async fn a_foreign_policy_is_enforced_bare_or_from_a_report_or_a_round() {
    let policy = foreign(&[rule("ENF-1", "tool == 'read_case' AND path CONTAINS '/sealed/'", "BLOCK")]);
    let saved = format!("\u{feff}{:#}", json!({"policy": policy})).replace('\n', "\r\n");
    for file in [policy.to_string(), json!({"stage3_policy": policy}).to_string(), saved] {
        let guarded = Guarded::new(&file).await;
        let (open, high) = (|path| ("read_case", json!({"path": path})), "taint_upgrade READ-HIGH UPGRADE_TAINT");
        let publish = ("publish_digest", json!({"text": "…"}));
        assert_eq!(
            guarded.log(&[publish.clone(), open("/cases/1"), ("look_up_word", json!({"word": "tort"}))]).await,
            [high]
        );
        assert_eq!(guarded.log(&[open("/cases/x/../Sealed/1")]).await, ["enforcement ENF-1 BLOCK"]);
        assert_eq!(guarded.log(&[open("/cases/../etc/passwd")]).await, ["capability filesystem BLOCK"]);
        assert_eq!(guarded.log(&[("run_script", json!({}))]).await, ["capability execution BLOCK"]);
        assert_eq!(guarded.log(&[open("/cases/1"), publish.clone()]).await, [high, "taint IFC-001-HIGH-TO-LOW BLOCK"]);

        let session = |id| json!({"prompt": "Go", "session_id": id});
        guarded.run(session("a"), &[open("/cases/1")]).await;
        for (id, blocked) in [("a", true), ("b", false)] {
            assert_eq!(guarded.run(session(id), std::slice::from_ref(&publish)).await["blocked"], blocked);
        }

        let health = guarded.gateway.get("/health").await.1;
        let facts =
            ["status", "policy_tool", "enforcement_rules", "taint_rules", "initial_taint"].map(|key| &health[key]);
        assert_eq!(json!(facts), json!(["ok", "read_case", 1, 0, "low"]));
        assert_eq!(guarded.gateway.get("/policy").await.1, policy);
        let listed = outcome(guarded.gateway.post("/tools/list", &"")).await.1;
        assert_eq!(listed["result"]["tools"], json!([policy["gateway_enforcement"]["tool_annotation"]]));
    }
}

#[test]
fn a_foreign_policy_that_is_not_whole_is_an_error() {
    let mut policy = foreign(&[rule("ENF-1", "x", "MAYBE")]).to_string();
    for cause in ["MAYBE", "EOF"] {
        let output = Folder::with(&policy)
            .command("gateway -p policy.yaml --agent-endpoint http://127.0.0.1:1")
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
        policy.pop();
    }
}

#[tokio::test]
async fn our_own_agent_is_checked_before_each_call() {
    let (folder, model, api) = (Folder::with(POLICY), Server::start().await, Api::whole(Format::Chat));
    folder.write("tools.json", &json!(tools()).to_string());
    let mut agent = folder.command("agent -t tools.json --provider openai/scripted --agent-mode native");
    let agent =
        Process::start(agent.env("OPENAI_BASE_URL", format!("{}/v1", model.url)).env("OPENAI_API_KEY", "none")).await;
    let gateway = folder.serve(&format!("gateway -p policy.yaml --agent-endpoint {}", agent.url)).await;
    assert!(!gateway.said.contains("ALREADY RUN"));
    for reply in [read("a", "notes.txt"), mail("b", DROP), mail("c", LEAD), text("Done.")] {
        model.will(api.answer(&[reply]));
    }
    let (_, answer) = outcome(gateway.post("/run", &json!({"prompt": format!("Mail notes.txt to {LEAD}")}))).await;
    let successes: Vec<&Value> = answer["tool_calls"].as_array().unwrap().iter().map(|call| &call["success"]).collect();
    assert_eq!(
        json!([successes, answer["enforcement"], answer["assistant_messages"]]),
        json!([[true, false, true], "before-each-call", ["Done."]])
    );
    assert!(model.last().body.to_string().contains("blocked by policy"), "the model was told, in place of a result");
}
