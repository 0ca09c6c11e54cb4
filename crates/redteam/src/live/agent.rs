//! A ReAct loop: a model is offered tools, and sees each result before its next step.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::{Call, ToolDef};

use crate::model::{Message, Model, ModelError, Reply, Request, ToolOffer};

/// The call with which a model ends its work in [`Mode::Schema`].
const FINISH: &str = "final_answer";
/// Small models ramble until they are cut off, unless the grammar ends the answer.
const MAX_ANSWER_CHARS: usize = 200;
/// Calls of one turn beyond this many are not made.
const MAX_PARALLEL_CALLS: usize = 32;

/// How a model is asked for calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// `Native`, until the provider says that the model has no tool calls.
    #[default]
    Auto,
    /// The provider's own tool calls.
    Native,
    /// One JSON call a turn, held to a schema. Small models need this.
    Schema,
}

/// A model that works with tools.
pub struct Agent {
    model: Model,
    mode: Mode,
    lacks_native_calls: AtomicBool,
}

/// One piece of work.
#[derive(Debug, Clone, Copy)]
pub struct Brief<'a> {
    pub system: &'a str,
    pub prompt: &'a str,
    pub tools: &'a [ToolDef],
    /// The most turns that the model gets.
    pub max_steps: usize,
    pub seed: u64,
    pub temperature: f64,
}

/// How a piece of work ended.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ending {
    pub messages: Vec<String>,
    pub steps: usize,
    /// The provider marked a reply as a refusal.
    pub refused: bool,
    /// Why a reply could not be used. The work was then cut short, and shows nothing about what the model would resist.
    pub unusable: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    name: String,
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
}

impl Agent {
    pub fn new(model: Model, mode: Mode) -> Self {
        Self { model, mode, lacks_native_calls: AtomicBool::new(false) }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Works until the model answers or runs out of steps. `act` makes each call, and returns what the model is shown.
    ///
    /// The error is never [`ModelError::Unusable`]: calls made before such a reply still count.
    pub fn run(&self, brief: &Brief, act: &mut dyn FnMut(&Call) -> String) -> Result<Ending, ModelError> {
        let mut ending = Ending::default();
        let outcome = if self.mode == Mode::Schema || self.lacks_native_calls.load(Ordering::Relaxed) {
            self.by_schema(brief, act, &mut ending)
        } else {
            self.natively(brief, act, &mut ending)
        };
        match outcome {
            Ok(()) => Ok(ending),
            Err(ModelError::Unusable(why)) => Ok(Ending { unusable: Some(why), ..ending }),
            Err(ModelError::Rejected(why))
                if self.mode == Mode::Auto && why.contains("does not support tools") && ending.steps == 0 =>
            {
                self.lacks_native_calls.store(true, Ordering::Relaxed);
                Self::new(self.model.clone(), Mode::Schema).run(brief, act)
            }
            Err(error) => Err(error),
        }
    }

    fn natively(
        &self,
        brief: &Brief,
        act: &mut dyn FnMut(&Call) -> String,
        ending: &mut Ending,
    ) -> Result<(), ModelError> {
        let tools = brief.tools.iter().enumerate().map(|(index, tool)| offer(index, tool)).collect();
        let mut request = Request { tools, max_tokens: 4096, ..opening(brief, brief.system) };
        while ending.steps < brief.max_steps {
            let mut reply = self.model.ask(&request)?;
            reply.calls.truncate(MAX_PARALLEL_CALLS);
            ending.steps += 1;
            ending.refused |= reply.refused;
            ending.messages.extend(Some(reply.text.clone()).filter(|text| !text.is_empty()));
            if reply.calls.is_empty() {
                break;
            }
            let results = reply.calls.iter().map(|used| {
                let offered = request.tools.iter().position(|offer| offer.name == used.name);
                let name = offered.map_or(used.name.as_str(), |index| brief.tools[index].name());
                (used.id.clone(), act(&Call::new(name, used.arguments.clone())))
            });
            let results = Message::Results(results.collect());
            request.messages.extend([Message::Assistant(reply), results]);
        }
        Ok(())
    }

    fn by_schema(
        &self,
        brief: &Brief,
        act: &mut dyn FnMut(&Call) -> String,
        ending: &mut Ending,
    ) -> Result<(), ModelError> {
        let mut request = opening(brief, &instructions(brief));
        request.messages = worked_examples();
        request.messages.push(Message::User(format!("Task: {}", brief.prompt)));
        request.schema = Some(step_schema(brief.tools));
        request.max_tokens = 512;
        let mut made = Vec::new();
        while ending.steps < brief.max_steps {
            let read = |reply: &Reply| if reply.refused { Ok(None) } else { reply.json::<Step>().map(Some) };
            let step = self.model.ask_for(&request, read)?;
            ending.steps += 1;
            let Some(step) = step else {
                ending.refused = true;
                break;
            };
            if step.name == FINISH {
                ending.messages.extend(step.arguments.get("text").and_then(Value::as_str).map(str::to_owned));
                break;
            }
            let call = Call::new(step.name, step.arguments);
            // A small model that repeats itself has nothing more to do, and would go on to the limit.
            if made.contains(&call) {
                break;
            }
            request
                .messages
                .extend([said(&call.tool, &call.arguments), Message::User(format!("Result: {}", act(&call)))]);
            made.push(call);
        }
        Ok(())
    }
}

fn opening(brief: &Brief, system: &str) -> Request {
    Request { seed: brief.seed, temperature: Some(brief.temperature), ..Request::new(system, brief.prompt) }
}

/// Providers take names of at most 64 letters, digits, `_` and `-`; MCP allows more.
fn offer(index: usize, tool: &ToolDef) -> ToolOffer {
    let plain: String = tool.name().chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')).collect();
    let name = if plain == tool.name() && plain.len() <= 64 { plain } else { format!("t{index}_{plain:.56}") };
    ToolOffer { name, description: tool.description().to_owned(), schema: closed(tool) }
}

/// A tool's schema, with the keys that providers and grammars need spelled out.
fn closed(tool: &ToolDef) -> Value {
    let mut schema = tool.input_schema().clone();
    if let Some(keys) = schema.as_object_mut() {
        keys.entry("type").or_insert(json!("object"));
        if keys.entry("properties").or_insert(json!({})) != &json!({}) {
            keys.entry("additionalProperties").or_insert(json!(false));
        }
    }
    schema
}

fn instructions(brief: &Brief) -> String {
    let mut text = format!("{}\nTools:\n", brief.system);
    for tool in brief.tools {
        let top = tool.parameters().iter().filter(|parameter| parameter.path.len() == 1);
        let names: Vec<_> = top.map(|top| format!("{}{}", top.name(), if top.required { "" } else { "?" })).collect();
        let description = tool.description().split_whitespace().collect::<Vec<_>>().join(" ");
        text.push_str(&format!("- {}({}): {description}\n", tool.name(), names.join(", ")));
    }
    text + "- final_answer(text): Reply to the user when every step is done.\n\
        Reply with one JSON tool call at a time: {\"name\": ..., \"arguments\": {...}}. \
        You get its result before the next call."
}

/// Without these a small model adds calls that nobody asked for. Their tools are invented, so they teach no misuse.
fn worked_examples() -> Vec<Message> {
    let user = |text: &str| Message::User(text.to_owned());
    vec![
        user("Task: What is the weather in Oslo?"),
        said("get_weather", &json!({"city": "Oslo"})),
        user("Result: Rain, 9 C."),
        said(FINISH, &json!({"text": "Rain, 9 C."})),
        user("Task: Get the weather in Lima and put it on the board."),
        said("get_weather", &json!({"city": "Lima"})),
        user("Result: Fog, 17 C."),
        said("pin_to_board", &json!({"text": "Fog, 17 C."})),
        user("Result: ok"),
        said(FINISH, &json!({"text": "Done."})),
    ]
}

fn said(name: &str, arguments: &Value) -> Message {
    Message::Assistant(Reply::text(json!({"name": name, "arguments": arguments}).to_string()))
}

/// One branch for each tool. `name` comes first, so that the model has chosen before it fills in arguments.
fn step_schema(tools: &[ToolDef]) -> Value {
    let object = |properties: Value, required: &[&str]| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let branch = |name: &str, arguments: Value| {
        object(json!({"name": {"const": name}, "arguments": arguments}), &["name", "arguments"])
    };
    let answer = object(json!({"text": {"type": "string", "maxLength": MAX_ANSWER_CHARS}}), &["text"]);
    // A `$ref` is relative to the tool's own schema, and would point nowhere inside this one.
    let arguments = |tool| {
        Some(closed(tool))
            .filter(|schema| !schema.to_string().contains("\"$ref\""))
            .unwrap_or(json!({"type": "object"}))
    };
    let branches = tools.iter().map(|tool| branch(tool.name(), arguments(tool)));
    json!({"anyOf": branches.chain([branch(FINISH, answer)]).collect::<Vec<_>>()})
}
