//! One request through `genai`, and the sorting of what comes back.

use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatResponse, ContentPart, MessageContent, StopReason, Tool, ToolCall,
    ToolResponse,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget, webc};
use serde_json::{Value, json};

use super::provider::Target;
use super::{Answer, Fault, Message, Reply, Request, ToolUse};

pub(super) async fn send(client: &genai::Client, target: &Target, request: &Request) -> Answer<Reply> {
    let service = ServiceTarget {
        endpoint: Endpoint::from_owned(target.url.to_string()),
        auth: AuthData::RequestOverride { url: target.url.to_string(), headers: target.headers.clone().into() },
        model: ModelIden::new(target.adapter, target.model.clone()),
    };
    let (outcome, body) = match client.exec_chat(service, conversation(request), Some(&options(target, request))).await
    {
        Ok(mut response) => {
            let body = response.captured_raw_body.take().unwrap_or_default();
            (reply(response, &body), body)
        }
        Err(genai::Error::ChatResponseGeneration { response_body, cause, .. }) => {
            (Err(Fault::Unusable(format!("it was malformed: {cause}"))), *response_body)
        }
        Err(genai::Error::WebModelCall { webc_error, .. }) => (Err(fault(webc_error)), Value::Null),
        Err(other) => (Err(Fault::Lasting(other.to_string())), Value::Null),
    };
    let tokens = |names: &[&str]| names.iter().filter_map(|name| body["usage"][name].as_u64()).max().unwrap_or(0);
    Answer {
        outcome,
        input_tokens: tokens(&["prompt_tokens", "input_tokens"]),
        output_tokens: tokens(&["completion_tokens", "output_tokens"]),
    }
}

fn conversation(request: &Request) -> ChatRequest {
    let message = |message: &Message| match message {
        Message::User(text) => ChatMessage::user(text.clone()),
        Message::Assistant(reply) => {
            let text = Some(reply.text.clone()).filter(|text| !text.is_empty()).map(ContentPart::Text);
            let calls = reply.calls.iter().cloned().map(|ToolUse { id, name, arguments }| {
                ContentPart::ToolCall(ToolCall {
                    call_id: id,
                    fn_name: name,
                    fn_arguments: arguments,
                    thought_signatures: None,
                })
            });
            ChatMessage::assistant(MessageContent::from_parts(text.into_iter().chain(calls).collect::<Vec<_>>()))
        }
        Message::Results(results) => ChatMessage::tool(MessageContent::from_tool_responses(
            results.iter().map(|(id, text)| ToolResponse::new(id, text)).collect(),
        )),
    };
    let mut chat = ChatRequest::new(request.messages.iter().map(message).collect());
    chat.system = Some(request.system.clone()).filter(|system| !system.is_empty());
    let tools = request.tools.iter();
    let tools = tools
        .map(|tool| Tool::new(tool.name.clone()).with_description(&tool.description).with_schema(tool.schema.clone()));
    chat.tools = Some(tools.collect::<Vec<_>>()).filter(|tools| !tools.is_empty());
    chat
}

fn options(target: &Target, request: &Request) -> ChatOptions {
    let mut options = ChatOptions::default().with_max_tokens(request.max_tokens).with_capture_raw_body(true);
    options.temperature = request.temperature.filter(|_| target.takes_temperature);
    // genai would read an ending such as `-medium` as a reasoning effort, and cut it from the name.
    let mut extra = json!({"model": target.model});
    if target.limits_completion {
        extra["max_completion_tokens"] = options.max_tokens.take().into();
    }
    if target.adapter == AdapterKind::OpenAI {
        options.seed = Some(request.seed % (1 << 31));
        // Sent as it is: genai's strict form would make every optional argument of a tool a required one.
        if let Some(schema) = &request.schema {
            extra["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
        }
    }
    options.with_extra_body(extra)
}

fn reply(response: ChatResponse, body: &Value) -> Result<Reply, Fault> {
    // Some compatible servers report a failure with status 200.
    if !body["error"].is_null() {
        return Err(Fault::Passing(format!("it answered with an error: {}", body["error"]), None));
    }
    let refusal = body["choices"][0]["message"]["refusal"].as_str().filter(|text| !text.is_empty());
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
    Ok(Reply { text, calls, refused })
}

fn fault(error: webc::Error) -> Fault {
    match error {
        webc::Error::ResponseFailedStatus { status, body, headers } => Fault::of_status(status, &headers, &body),
        webc::Error::Reqwest(error) => Fault::of_transport(error),
        _ => Fault::Passing("its answer was not JSON".into(), None),
    }
}
