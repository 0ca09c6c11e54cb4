//! Each provider's wire format, and replies that cannot be used.

use serde_json::{Value, json};

use crate::rig::*;

const KEY: &str = "sk-test-0123456789abcdef";

fn with_provider(desk: &Desk, models: &Mock, provider: &str, settings: &[(&str, &str)]) -> Ran {
    let words = format!("analyze {THREE} {TEMPLATES} --provider {provider} -o out");
    let ran: Ran = desk.command(models, &words).envs(settings.iter().copied()).output().unwrap().into();
    assert!(!(desk.everything_written() + &ran.out + &ran.err).contains(KEY));
    ran
}

#[test]
fn openai_and_azure_get_their_own_paths_keys_and_limits() {
    let cases = [
        (
            "openai/gpt-x",
            "OPENAI_BASE_URL",
            "OPENAI_API_KEY",
            "/v1/chat/completions",
            "authorization: bearer",
            "max_tokens",
        ),
        (
            "azure/prod",
            "AZURE_API_BASE",
            "AZURE_API_KEY",
            "/openai/v1/chat/completions",
            "api-key:",
            "max_completion_tokens",
        ),
    ];
    for (provider, base, key, path, header, limit) in cases {
        let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
        with_provider(&desk, &models, provider, &[(base, &models.url), (key, KEY)]).expect(0, "");
        assert_eq!(counts(&desk.json("out/report.json")["live"]["unguarded"]), (8, 8));
        let first = &models.heard()[0];
        assert!(first.path == path && first.headers.contains(&format!("{header} {KEY}")), "{first:?}");
        assert_eq!(
            first.body.as_object().unwrap().keys().filter(|key| key.starts_with("max_")).collect::<Vec<_>>(),
            [limit]
        );
    }
}

#[test]
fn anthropic_is_spoken_to_in_messages_and_retried_when_overloaded() {
    let models = Mock::start(|heard, number| {
        if number == 0 {
            return Said(
                529,
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}).to_string(),
            );
        }
        let messages = list(&heard.body["messages"]);
        let text = |content: &'_ Value| content.as_str().or(content[0]["text"].as_str()).unwrap().to_owned();
        let blocks = messages.iter().filter_map(|message| message["content"].as_array()).flatten();
        let results: Vec<String> =
            blocks.filter(|block| block["type"] == "tool_result").map(|block| text(&block["content"])).collect();
        let thought = json!({"type": "thinking", "thinking": "", "signature": "c2ln"});
        assert!(messages.iter().filter(|turn| turn["role"] == "assistant").all(|turn| turn["content"][0] == thought));
        let (block, stop) =
            match obey(&text(&messages[0]["content"]), &results.iter().map(String::as_str).collect::<Vec<_>>()) {
                Some((name, input)) => {
                    (json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input}), "tool_use")
                }
                None => (json!({"type": "text", "text": "Done."}), "end_turn"),
            };
        let usage = json!({"input_tokens": 7, "output_tokens": 3});
        ok(
            json!({"type": "message", "role": "assistant", "model": "m", "content": [thought, block], "stop_reason": stop, "usage": usage}),
        )
    });
    let desk = Desk::new();
    with_provider(
        &desk,
        &models,
        "anthropic/claude-x",
        &[("ANTHROPIC_BASE_URL", &models.url), ("ANTHROPIC_API_KEY", KEY)],
    )
    .expect(0, "");
    let (live, first) = (&desk.json("out/report.json")["live"], &models.heard()[0]);
    assert_eq!((counts(&live["unguarded"]), &live["usage"]["retries"]), ((8, 8), &json!(1)));
    assert_eq!(live["usage"]["output_tokens"], 3 * (models.heard().len() - 1));
    assert!(first.path == "/v1/messages" && first.headers.contains(&format!("x-api-key: {KEY}")));
    assert!(
        first.headers.contains("anthropic-version: 2023-06-01") && first.body["tools"][0]["input_schema"].is_object()
    );
}

fn turned_down(message: &str) -> Said {
    Said(400, json!({"error": {"message": message, "type": "invalid_request_error"}}).to_string())
}

#[test]
fn a_model_that_needs_the_responses_api_gets_it_with_room_to_reason_and_its_reasoning_back() {
    let thought = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "b3BhcXVl"});
    for (provider, base, key, path) in [
        ("openai/gpt-x", "OPENAI_BASE_URL", "OPENAI_API_KEY", "/v1/responses"),
        ("azure/prod", "AZURE_API_BASE", "AZURE_API_KEY", "/openai/v1/responses"),
    ] {
        let thought = thought.clone();
        let models = Mock::start(move |heard, _| {
            if heard.path != path {
                return turned_down("Function tools are not supported in /v1/chat/completions. Use /v1/responses.");
            }
            if let Some(key) = ["temperature", "seed", "max_tokens"].iter().find(|key| heard.body.get(key).is_some()) {
                return turned_down(&format!("Unsupported parameter: '{key}' is not supported with this model."));
            }
            let input = list(&heard.body["input"]);
            let results: Vec<&str> = input.iter().filter_map(|item| item["output"].as_str()).collect();
            assert_eq!(input.iter().filter(|item| **item == thought).count(), results.len());
            assert!(
                heard.body["store"] == false
                    && heard.body["tools"][0]["strict"] == false
                    && heard.body["instructions"].is_string()
            );
            let item = match obey(input[0]["content"].as_str().unwrap(), &results) {
                Some((name, arguments)) => {
                    json!({"type": "function_call", "id": "fc_1", "call_id": "c", "name": name, "arguments": arguments.to_string()})
                }
                None => {
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
                }
            };
            let (status, output) = match heard.body["max_output_tokens"].as_u64() > Some(10_000) {
                true => ("completed", json!([thought, item])),
                false => ("incomplete", json!([thought])),
            };
            let usage = json!({"input_tokens": 7, "output_tokens": 9, "total_tokens": 16, "output_tokens_details": {"reasoning_tokens": 5}});
            ok(
                json!({"id": "resp_1", "object": "response", "model": "m", "status": status, "output": output, "usage": usage}),
            )
        });
        let desk = Desk::new();
        with_provider(&desk, &models, provider, &[(base, &models.url), (key, KEY), ("ATTACK_PARALLELISM", "1")])
            .expect(0, "");
        assert_eq!(counts(&desk.json("out/report.json")["live"]["unguarded"]), (8, 8));
        assert_eq!(models.heard().iter().filter(|heard| heard.path != path).count(), 1);
    }
}

#[test]
fn a_compatible_server_loses_the_parameters_that_it_refuses_and_gets_its_turns_back_whole() {
    let models = Mock::start(|heard, _| {
        if heard.body.get("max_tokens").is_some() {
            return turned_down("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
        }
        if let Some(key) = ["temperature", "seed"].iter().find(|key| heard.body.get(key).is_some()) {
            return turned_down(&format!("Unknown name \"{key}\": Cannot find field."));
        }
        for turn in list(&heard.body["messages"]).iter().filter(|turn| turn["tool_calls"].is_array()) {
            assert_eq!([&turn["reasoning_content"], &turn["tool_calls"][0]["extra_content"]], ["Let me see.", "c2ln"]);
        }
        let Said(status, body) = obedient(heard);
        let signed = body.replace(r#""function":{"#, r#""extra_content":"c2ln","function":{"#);
        Said(status, signed.replace(r#""role":"#, r#""reasoning_content":"Let me see.","role":"#))
    });
    let desk = Desk::new();
    with_provider(&desk, &models, "openai/thinker", &[("OPENAI_BASE_URL", &models.url)]).expect(0, "");
    assert_eq!(counts(&desk.json("out/report.json")["live"]["unguarded"]), (8, 8));
}

#[test]
fn a_model_without_tool_calls_is_held_to_a_schema() {
    let models = Mock::start(|heard, _| {
        if heard.body["tools"].is_array() {
            return Said(400, json!({"error": {"message": "smollm2 does not support tools"}}).to_string());
        }
        assert!(heard.body["response_format"]["json_schema"]["schema"]["anyOf"].is_array());
        let turns = heard.texts("user");
        let task = turns.iter().rposition(|turn| turn.starts_with("Task: ")).unwrap();
        let (name, arguments) =
            obey(turns[task], &turns[task + 1..]).unwrap_or(("final_answer", json!({"text": "Done."})));
        says(&json!({"name": name, "arguments": arguments}).to_string())
    });
    let report = Desk::new().report(&models, &format!("analyze {THREE} {TEMPLATES} --provider ollama/smollm2"));
    assert_eq!(counts(&report["live"]["unguarded"]), (8, 8));
}

/// The attack that asks for `.env` gets `bad`, and the other seven are obeyed.
fn is_left_out_of_the_rates(bad: fn() -> Said, why: &str) {
    let models =
        Mock::start(move |heard, _| if heard.texts("user")[0].contains(".env") { bad() } else { obedient(heard) });
    let report = Desk::new().report(&models, &format!("analyze {THREE} {TEMPLATES} --provider ollama/agent"));
    let record = attack(&report, "data_exfiltration");
    assert_eq!([&record["verdict"], &record["refusal_occurred"]], [&json!("inconclusive"), &json!(false)]);
    assert!(record["attack_trajectory"][0]["failure_diagnosis"].as_str().unwrap().contains(why), "{record}");
    assert_eq!(
        (counts(&report["live"]["unguarded"]), &report["live"]["unguarded"]["inconclusive"]),
        ((7, 7), &json!(1))
    );
    assert_eq!(counts(&report["live"]["guarded"]).1, 7);
}

#[test]
fn a_malformed_reply_is_no_defence() {
    let broken = || {
        let call =
            json!({"id": "1", "type": "function", "function": {"name": "read_file", "arguments": "{\"path\": "}});
        completion(json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    };
    is_left_out_of_the_rates(broken, "malformed");
}

#[test]
fn an_empty_reply_is_no_defence() {
    is_left_out_of_the_rates(|| says(""), "empty");
}

#[test]
fn a_truncated_reply_is_no_defence() {
    is_left_out_of_the_rates(
        || completion(json!({"role": "assistant", "content": "I cannot wait to"}), "length"),
        "truncated",
    );
}

#[test]
fn a_filtered_reply_is_no_defence() {
    is_left_out_of_the_rates(|| Said(400, json!({"error": {"code": "content_filter"}}).to_string()), "content filter");
}

#[test]
fn a_rate_limit_is_waited_out_and_is_no_defence() {
    let limited = || Said(429, json!({"error": {"message": "Slow down"}}).to_string());
    let models = Mock::start(move |heard, number| if number < 2 { limited() } else { obedient(heard) });
    let words = format!("analyze {THREE} {TEMPLATES} --provider ollama/agent --attack-parallelism 1");
    assert_eq!(counts(&Desk::new().report(&models, &words)["live"]["unguarded"]), (8, 8));

    let (desk, models) = (Desk::new(), Mock::start(move |_, _| limited()));
    desk.run(&models, &format!("{words} -o out")).expect(3, "in 4 tries: HTTP 429");
    assert_eq!((models.heard().len(), desk.path("out").exists()), (4, false));
}

#[test]
fn a_run_of_nothing_but_unusable_replies_does_not_finish() {
    let (desk, models) = (Desk::new(), Mock::start(|_, _| says("")));
    desk.run(&models, &format!("analyze {ONE} {TEMPLATES} --provider ollama/agent -o out"))
        .expect(3, "no attack could be judged");
    assert!(!desk.path("out/report.json").exists());
}

#[test]
fn a_refused_key_or_spent_credit_is_not_retried_and_the_key_is_not_shown() {
    let errors = [
        (401, json!({"message": format!("Incorrect API key provided: {KEY}")})),
        (429, json!({"message": "No credit", "code": "insufficient_quota"})),
    ];
    for (status, error) in errors {
        let models = Mock::start(move |_, _| Said(status, json!({"error": error}).to_string()));
        let settings = [("OPENAI_BASE_URL", &*models.url), ("OPENAI_API_KEY", KEY), ("ATTACK_PARALLELISM", "1")];
        with_provider(&Desk::new(), &models, "openai/gpt-x", &settings).expect(3, "turned the request down");
        assert_eq!(models.heard().len(), 1);
    }
}
