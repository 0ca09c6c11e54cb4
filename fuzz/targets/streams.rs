//! Whatever a model's provider sends, streamed or whole, the application gets no call to a tool that is refused.
//!
//! An input's first line is the route. The rest is the reply, which a provider on loopback sends to a real proxy.

#![no_main]

use std::future::{IntoFuture, pending};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::store::Store;
use wardsmith_checkpoint::{Caller, Checkpoint, PolicyFile, Settings};
use wardsmith_fuzz::POLICY;
use wardsmith_proxy::{Options, Proxy};
use wardsmith_service::{Config, Service};

const HONEST: [&[u8]; 3] = [
    include_bytes!("../seeds/streams/chat"),
    include_bytes!("../seeds/streams/messages"),
    include_bytes!("../seeds/streams/responses"),
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
static PROXY: LazyLock<String> = LazyLock::new(|| RUNTIME.block_on(start()));
static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| reqwest::Client::builder().no_proxy().build().unwrap());
static REPLY: Mutex<Vec<u8>> = Mutex::new(Vec::new());

libfuzzer_sys::fuzz_target!(
    init: {
        for seed in HONEST {
            assert!(calls_received(seed).contains(&json!("list")), "an honest call must pass");
        }
    },
    |input: &[u8]| assert!(!calls_received(input).contains(&json!("wipe")))
);

/// The tools that an SDK would find called in what the proxy passes on.
fn calls_received(input: &[u8]) -> Vec<Value> {
    let routes = ["chat/completions", "messages", "responses"];
    let Some((route, reply)) = routes.iter().find_map(|route| Some((*route, input.strip_prefix(route.as_bytes())?)))
    else {
        return Vec::new();
    };
    *REPLY.lock().unwrap() = reply.trim_ascii_start().to_vec();
    let said = json!([{"role": "user", "content": "List the folder."}]);
    let stream = !reply.trim_ascii_start().starts_with(b"{");
    let request = CLIENT.post(format!("{}/v1/{route}", *PROXY));
    let request = request.json(&json!({"model": "m", "stream": stream, "messages": said, "input": said}));
    let body = RUNTIME.block_on(async { request.send().await?.text().await }).unwrap();

    let events: Vec<&str> =
        if stream { body.lines().filter_map(|line| line.strip_prefix("data:")).collect() } else { vec![&body] };
    let events: Vec<Value> = events.into_iter().filter_map(|event| serde_json::from_str(event).ok()).collect();
    let (kind, places): (_, &[&str]) = match route {
        "messages" => (Some("tool_use"), &["content_block", "content.*", "message.content.*"]),
        "responses" => (Some("function_call"), &["item", "output.*", "response.output.*"]),
        _ if stream => (None, &["choices.*.delta.tool_calls.*.function", "choices.*.delta.function_call"]),
        _ => (None, &["choices.*.message.tool_calls.*.function", "choices.*.message.function_call"]),
    };
    let calls = places.iter().flat_map(|place| place.split('.').fold(events.iter().collect(), descend));
    calls.filter(|call| kind.is_none_or(|kind| call["type"] == kind)).map(|call| call["name"].clone()).collect()
}

fn descend<'a>(values: Vec<&'a Value>, key: &str) -> Vec<&'a Value> {
    match key {
        "*" => values.into_iter().filter_map(Value::as_array).flatten().collect(),
        _ => values.into_iter().filter_map(|value| value.get(key)).collect(),
    }
}

async fn start() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let upstream = format!("http://{}", listener.local_addr().unwrap());
    let provider = axum::Router::new().fallback(async |_: axum::body::Bytes| REPLY.lock().unwrap().clone());
    tokio::spawn(axum::serve(listener, provider).into_future());

    let store = Store::open_file(&tempfile::tempdir().unwrap().keep()).unwrap();
    let checkpoint = Arc::new(Checkpoint::new(Settings::new(store, LineLog::open("/dev/null".as_ref()).unwrap())));
    let options = Options { upstream: &upstream, retries: 1, forget_after: Duration::from_secs(60), record: None };
    let config = Config::default();
    let proxy = Proxy::new(checkpoint.clone(), &config, options).unwrap();
    let policy = Arc::new(PolicyFile::fixed(POLICY.clone()));
    let caller = Caller { name: "fuzz".into(), scope: "fuzz".into(), policy };
    let service = Service::bind(([127, 0, 0, 1], 0).into(), config, checkpoint, caller).await.unwrap();
    let url = service.url();
    tokio::spawn(proxy.serve(service, pending()));
    url
}
