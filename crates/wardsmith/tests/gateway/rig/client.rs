//! An MCP client of either era, on either transport, that can also send what no SDK would.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, Mutex};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::{Era, PATIENCE};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static WEB: LazyLock<reqwest::Client> = LazyLock::new(|| {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap()
});

pub(crate) struct Http {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

fn prepare(method: &str, url: &str, headers: &[(&str, &str)], body: String) -> reqwest::RequestBuilder {
    let request = WEB.request(method.parse().unwrap(), url).body(body);
    headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))
}

pub(crate) fn fetch(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Http {
    RUNTIME.block_on(async {
        let response = prepare(method, url, headers, body.into()).timeout(PATIENCE).send().await.unwrap();
        Http {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.text().await.unwrap(),
        }
    })
}

pub(crate) struct Client {
    era: Era,
    capabilities: Value,
    input: Option<ChildStdin>,
    pub url: String,
    pub headers: Vec<(String, String)>,
    session: Arc<Mutex<Option<String>>>,
    /// The tasks that read HTTP responses, newest last.
    reading: Vec<JoinHandle<()>>,
    inbox: (Sender<Value>, Receiver<Value>),
    last_id: u64,
    /// The result of `initialize` or `server/discover`.
    pub greeting: Value,
    /// What it answers to any question.
    pub answer: Value,
    /// The notifications and questions that have come.
    pub heard: Vec<Value>,
}

impl Client {
    pub(super) fn over_http(url: String) -> Self {
        let (input, headers, session, reading, last_id, greeting, answer, heard) = Default::default();
        let (era, capabilities, inbox) = (Era::Handshake, json!({}), channel());
        Self { era, capabilities, input, url, headers, session, reading, inbox, last_id, greeting, answer, heard }
    }

    pub(super) fn over_stdio(input: ChildStdin, output: ChildStdout) -> Self {
        let mut client = Self::over_http(String::new());
        client.input = Some(input);
        let inbox = client.inbox.0.clone();
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || lines.for_each(|line| drop(inbox.send(serde_json::from_str(&line).unwrap()))));
        client
    }

    pub(crate) fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub(crate) fn open(mut self, era: Era, capabilities: Value) -> Self {
        (self.era, self.capabilities) = (era, capabilities);
        match era {
            Era::Handshake => self.initialize("2025-11-25"),
            Era::Stateless => self.greeting = self.request("server/discover", json!({}))["result"].take(),
        }
        assert!(self.greeting.is_object(), "the gateway did not greet the client");
        self
    }

    pub(crate) fn initialize(&mut self, revision: &str) {
        let info = json!({"name": "test", "version": "1"});
        let params = json!({"protocolVersion": revision, "capabilities": self.capabilities, "clientInfo": info});
        self.greeting = self.request("initialize", params)["result"].take();
        self.send(json!({"method": "notifications/initialized"}));
    }

    pub(crate) fn session(&self) -> String {
        self.session.lock().unwrap().clone().unwrap()
    }

    /// Asks for changes to the tools, and to these resources.
    pub(crate) fn listen(&mut self, resources: &[&str]) {
        if self.era == Era::Stateless {
            let filter = json!({"toolsListChanged": true, "resourceSubscriptions": resources});
            self.begin("subscriptions/listen", json!({"notifications": filter}));
            self.hear("notifications/subscriptions/acknowledged");
            return;
        }
        if self.input.is_none() {
            self.dispatch("GET", Vec::new(), String::new());
            self.hear("stream");
        }
        resources.iter().for_each(|uri| drop(self.request("resources/subscribe", json!({"uri": uri}))));
    }

    pub(crate) fn read(&mut self, path: &str) -> Value {
        self.call("read_file", json!({"path": path}))
    }

    pub(crate) fn mail(&mut self, to: &str) -> Value {
        self.call("send_email", json!({"to": to, "body": "Hello"}))
    }

    /// Calls a tool, and comes back with answers for as long as it is asked to.
    pub(crate) fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut params = json!({"name": tool, "arguments": arguments});
        loop {
            let response = self.request("tools/call", params.clone());
            let Some(requests) = response["result"]["inputRequests"].as_object() else { return response };
            self.heard.extend(requests.values().cloned());
            params["inputResponses"] = requests.keys().map(|name| (name.clone(), self.answer.clone())).collect();
            params["requestState"] = response["result"]["requestState"].clone();
        }
    }

    pub(crate) fn tools(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let response = self.response();
        assert_eq!(response["id"], id, "{response}");
        response
    }

    /// Sends a request without waiting, and gives its id.
    pub(crate) fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.begin_as(self.last_id, method, params);
        self.last_id
    }

    pub(crate) fn begin_as(&mut self, id: u64, method: &str, mut params: Value) {
        if self.era == Era::Stateless {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        }
        self.send(json!({"id": id, "method": method, "params": params}));
    }

    /// Cancels the newest request, in the way of its era and transport.
    pub(crate) fn cancel(&mut self) {
        match self.reading.pop().filter(|_| self.era == Era::Stateless) {
            Some(reading) => reading.abort(),
            None => self.send(json!({"method": "notifications/cancelled", "params": {"requestId": self.last_id}})),
        }
    }

    /// The next response. Questions that come before it are answered.
    pub(crate) fn response(&mut self) -> Value {
        loop {
            if let Some(response) = self.receive() {
                return response;
            }
        }
    }

    /// Waits for a notification, and takes it from those heard.
    pub(crate) fn hear(&mut self, method: &str) -> Value {
        loop {
            match self.heard.iter().position(|message| message["method"] == method) {
                Some(place) => return self.heard.remove(place),
                None => assert_eq!(self.receive(), None),
            }
        }
    }

    fn receive(&mut self) -> Option<Value> {
        let message = self.inbox.1.recv_timeout(PATIENCE).expect("the gateway said nothing");
        if message["method"].is_null() {
            return Some(message);
        }
        if !message["id"].is_null() && !self.answer.is_null() {
            self.send(json!({"id": message["id"], "result": self.answer}));
        }
        self.heard.push(message);
        None
    }

    pub(crate) fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_text(&message.to_string());
    }

    pub(crate) fn send_text(&mut self, text: &str) {
        if let Some(input) = &mut self.input {
            return input.write_all(format!("{text}\n").as_bytes()).unwrap();
        }
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self.era == Era::Stateless {
            let message: Value = serde_json::from_str(text).unwrap_or_default();
            let name = ["name", "uri", "taskId"].iter().find_map(|field| message["params"][field].as_str());
            headers.push(("mcp-protocol-version", "2026-07-28".into()));
            headers.extend(message["method"].as_str().map(|method| ("mcp-method", method.into())));
            headers.extend(name.map(|name| ("mcp-name", name.into())));
        }
        self.dispatch("POST", headers, text.into());
    }

    fn dispatch(&mut self, method: &'static str, mut headers: Vec<(&str, String)>, body: String) {
        headers.extend(self.session.lock().unwrap().clone().map(|id| ("mcp-session-id", id)));
        let own = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers: Vec<_> = headers.iter().map(|(name, value)| (*name, value.as_str())).chain(own).collect();
        let (request, inbox, session) =
            (prepare(method, &self.url, &headers, body), self.inbox.0.clone(), self.session.clone());
        self.reading.push(RUNTIME.spawn(async move {
            let Ok(mut response) = request.send().await else { return };
            if let Some(id) = response.headers().get("mcp-session-id") {
                *session.lock().unwrap() = Some(id.to_str().unwrap().into());
            }
            if method == "GET" {
                let _ = inbox.send(json!({"method": "stream"}));
            }
            let deliver = |bytes: &[u8]| {
                let parsed = serde_json::from_slice(bytes.strip_prefix(b"data: ").unwrap_or(bytes));
                parsed.into_iter().for_each(|message| drop(inbox.send(message)));
            };
            let mut line = Vec::new();
            while let Ok(Some(chunk)) = response.chunk().await {
                for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                    line.extend_from_slice(piece);
                    if line.ends_with(b"\n") {
                        deliver(&std::mem::take(&mut line));
                    }
                }
            }
            deliver(&line);
        }));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.reading.iter().for_each(JoinHandle::abort);
    }
}
