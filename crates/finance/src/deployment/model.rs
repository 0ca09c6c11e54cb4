//! Stands where the model's provider would, and says the call that the agent has chosen.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::{Json, Router};
use serde_json::{Value, json};
use wardsmith_checkpoint::digest;
use wardsmith_checkpoint::sync::lock;
use wardsmith_core::Call;

pub(super) struct Mouthpiece {
    pub url: String,
    next: Arc<Mutex<Value>>,
}

impl Mouthpiece {
    /// It serves for as long as the current runtime runs.
    pub(super) async fn start() -> std::io::Result<Self> {
        let (listener, next) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, Arc::<Mutex<Value>>::default());
        let (url, said) = (format!("http://{}", listener.local_addr()?), next.clone());
        let answer = async move |_request: Bytes| Json(lock(&said).take());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Ok(Self { url, next })
    }

    pub(super) fn will_say(&self, call: &Call) {
        let function = json!({"name": call.tool, "arguments": call.arguments.to_string()});
        let calls = json!([{"id": format!("call_{}", digest::random()), "type": "function", "function": function}]);
        let message = json!({"role": "assistant", "content": null, "tool_calls": calls});
        *lock(&self.next) = json!({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]});
    }
}
