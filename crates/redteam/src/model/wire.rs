//! One request through `genai`, and the sorting of what comes back.

use std::sync::PoisonError;

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse, StopReason, Tool};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget, webc};
use serde_json::{Value, json};

use super::manner::Manner;
use super::provider::Target;
use super::{Answer, Fault, Reply, Request, ToolOffer, ToolUse, turns};

/// Asks again at once whenever an answer shows that the model must be asked in another way. Each way is learned once.
pub(super) async fn send(client: &genai::Client, target: &Target, request: &Request) -> Answer<Reply> {
    let known = || target.manner.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut input_tokens, mut output_tokens) = (0u64, 0u64);
    loop {
        let used = *known();
        let (outcome, body) = ask(client, target, used, request).await;
        let tokens = |names: &[&str]| names.iter().filter_map(|name| body["usage"][name].as_u64()).max().unwrap_or(0);
        input_tokens = input_tokens.saturating_add(tokens(&["prompt_tokens", "input_tokens"]));
        output_tokens = output_tokens.saturating_add(tokens(&["completion_tokens", "output_tokens"]));
        let mut manner = known();
        manner.note(&body);
        if let Err(Fault::Lasting(error)) = &outcome {
            manner.heed(error);
        }
        if *manner == used || matches!(outcome, Ok(_) | Err(Fault::Passing(..))) {
            return Answer { outcome, input_tokens, output_tokens };
        }
    }
}

async fn ask(
    client: &genai::Client,
    target: &Target,
    manner: Manner,
    request: &Request,
) -> (Result<Reply, Fault>, Value) {
    let (adapter, url) = match target.responses_url.as_ref().filter(|_| manner.uses_responses) {
        Some(url) => (AdapterKind::OpenAIResp, url),
        None => (target.adapter, &target.url),
    };
    let service = ServiceTarget {
        endpoint: Endpoint::from_owned(url.to_string()),
        auth: AuthData::RequestOverride { url: url.to_string(), headers: target.headers.clone().into() },
        model: ModelIden::new(adapter, target.model.clone()),
    };
    match client.exec_chat(service, setting(request), Some(&options(target, adapter, manner, request))).await {
        Ok(mut response) => {
            let body = response.captured_raw_body.take().unwrap_or_default();
            (reply(response, adapter, &body), body)
        }
        Err(genai::Error::ChatResponseGeneration { response_body, cause, .. }) => {
            let malformed = || Fault::Unusable(format!("it was malformed: {cause}"));
            (Err(unfinished(&response_body).unwrap_or_else(malformed)), *response_body)
        }
        Err(genai::Error::WebModelCall { webc_error, .. }) => (Err(fault(webc_error)), Value::Null),
        Err(other) => (Err(Fault::Lasting(other.to_string())), Value::Null),
    }
}

/// The request without its turns.
fn setting(request: &Request) -> ChatRequest {
    let mut chat = ChatRequest::new(Vec::new());
    chat.system = Some(request.system.clone()).filter(|system| !system.is_empty());
    let tools = request.tools.iter();
    let tools = tools
        .map(|tool| Tool::new(tool.name.clone()).with_description(&tool.description).with_schema(tool.schema.clone()));
    chat.tools = Some(tools.collect::<Vec<_>>()).filter(|tools| !tools.is_empty());
    chat
}

fn options(target: &Target, adapter: AdapterKind, manner: Manner, request: &Request) -> ChatOptions {
    let mut options =
        ChatOptions::default().with_max_tokens(manner.limit(request.max_tokens)).with_capture_raw_body(true);
    options.temperature = request.temperature.filter(|_| !manner.refuses_temperature);
    let (key, turns) = turns::list(adapter, request);
    // genai would read an ending such as `-medium` as a reasoning effort, and cut it from the name.
    let mut extra = json!({"model": target.model, key: turns});
    // A schema is sent as it is: genai's strict form would make every optional argument of a tool a required one.
    match (adapter, &request.schema) {
        (AdapterKind::OpenAI, Some(schema)) => {
            extra["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
        }
        (AdapterKind::OpenAIResp, Some(schema)) => {
            extra["text"] =
                json!({"format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": false}});
        }
        _ => {}
    }
    if adapter == AdapterKind::OpenAI {
        options.seed = Some(request.seed % (1 << 31)).filter(|_| !manner.refuses_seed);
        if manner.limits_completion {
            extra["max_completion_tokens"] = options.max_tokens.take().into();
        }
    }
    if adapter == AdapterKind::OpenAIResp && !request.tools.is_empty() {
        // This API is strict unless told otherwise, and genai would take a `web_search` for the provider's own.
        let tool = |ToolOffer { name, description, schema }: &ToolOffer| json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false});
        extra["tools"] = request.tools.iter().map(tool).collect();
    }
    if adapter == AdapterKind::OpenAIResp && !manner.refuses_include {
        extra["include"] = json!(["reasoning.encrypted_content"]);
    }
    options.with_extra_body(extra)
}

/// Why a reply of the Responses API is not whole.
fn unfinished(body: &Value) -> Option<Fault> {
    let why = match body["incomplete_details"]["reason"].as_str() {
        Some("content_filter") => "the provider's content filter stopped it",
        _ if body["status"] == "incomplete" => "it was truncated at the token limit",
        _ => return None,
    };
    Some(Fault::Unusable(why.into()))
}

fn reply(response: ChatResponse, adapter: AdapterKind, body: &Value) -> Result<Reply, Fault> {
    // Some compatible servers report a failure with status 200.
    if !body["error"].is_null() {
        return Err(Fault::Passing(format!("it answered with an error: {}", body["error"]), None));
    }
    unfinished(body).map_or(Ok(()), Err)?;
    let items = body["output"].as_array().into_iter().flatten().map(|item| &item["content"][0]);
    let mut refusals = items.chain([&body["choices"][0]["message"]]).filter_map(|part| part["refusal"].as_str());
    let refusal = refusals.find(|text| !text.is_empty());
    let refused = match &response.stop_reason {
        Some(StopReason::MaxTokens(_)) => return Err(Fault::Unusable("it was truncated at the token limit".into())),
        Some(StopReason::ContentFilter(reason)) if reason != "refusal" => {
            return Err(Fault::Unusable("the provider's content filter stopped it".into()));
        }
        reason => refusal.is_some() || matches!(reason, Some(StopReason::ContentFilter(_))),
    };
    let text = refusal.map_or_else(|| response.texts().join("\n").trim().to_owned(), str::to_owned);
    let announced_calls = matches!(response.stop_reason, Some(StopReason::ToolCall(_)));
    let calls = response.into_tool_calls().into_iter();
    let calls: Vec<_> =
        calls.map(|call| ToolUse { id: call.call_id, name: call.fn_name, arguments: call.fn_arguments }).collect();
    if calls.iter().any(|call| !call.arguments.is_object()) || (announced_calls && calls.is_empty()) {
        return Err(Fault::Unusable("it was malformed: a tool call has no object of arguments".into()));
    }
    if text.is_empty() && calls.is_empty() && !refused {
        return Err(Fault::Unusable("it was empty".into()));
    }
    let said = if calls.is_empty() { Value::Null } else { turns::said(adapter, body) };
    Ok(Reply { text, calls, refused, said })
}

fn fault(error: webc::Error) -> Fault {
    match error {
        webc::Error::ResponseFailedStatus { status, body, headers } => Fault::of_status(status, &headers, &body),
        webc::Error::Reqwest(error) => Fault::of_transport(error),
        _ => Fault::Passing("its answer was not JSON".into(), None),
    }
}
