//! A gateway's process, and the scripted server behind it.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use tempfile::TempDir;
use wardsmith_core::{Lock, ToolDef};

use crate::wire::{Api, Said, Seen};

pub(crate) const POLICY: &str = "version: 1
tools:
  read_file:
    effects: [read]
    arguments: {path: {role: path}}
  send_email:
    effects: [send]
    arguments: {to: {role: destination}, body: {role: content}}
";

/// As an MCP server lists them, with members that no model API carries.
pub(crate) fn tools() -> Vec<Value> {
    let (text, mut tools) = (json!({"type": "string"}), Vec::new());
    for (name, properties) in [("read_file", json!({"path": text})), ("send_email", json!({"to": text, "body": text}))]
    {
        let schema = json!({"type": "object", "properties": properties});
        tools.push(
            json!({"name": name, "title": name, "description": "A tool.", "inputSchema": schema, "annotations": {}}),
        );
    }
    tools
}

/// What the server answers once.
pub(crate) struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Body,
}

impl Answer {
    pub(crate) fn json(body: impl ToString) -> Self {
        Self { status: 200, headers: vec![("content-type", "application/json".into())], body: body.to_string().into() }
    }

    /// Each piece is an HTTP chunk of its own, which the proxy reads separately.
    pub(crate) fn stream(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let pieces: Vec<_> = pieces.into_iter().map(|piece| Ok::<_, Infallible>(piece.as_ref().to_vec())).collect();
        let body = Body::from_stream(futures::stream::iter(pieces));
        Self { status: 200, headers: vec![("content-type", "text/event-stream".into())], body }
    }
}

#[derive(Clone)]
pub(crate) struct Heard {
    pub target: String,
    pub headers: HeaderMap,
    pub bytes: Bytes,
    pub body: Value,
}

#[derive(Default)]
pub(crate) struct Server {
    pub url: String,
    answers: Arc<Mutex<VecDeque<Answer>>>,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Server {
    /// With no answer in line, it says 404.
    pub(crate) async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() };
        let (answers, heard) = (server.answers.clone(), server.heard.clone());
        let handle = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let body = serde_json::from_slice(&bytes).unwrap_or_default();
            heard.lock().unwrap().push(Heard { target: head.uri.to_string(), headers: head.headers, bytes, body });
            let answer = answers.lock().unwrap().pop_front().unwrap_or(Answer { status: 404, ..Answer::json("{}") });
            let headers = answer.headers.into_iter();
            let response = headers.fold(Response::builder(), |response, (name, value)| response.header(name, value));
            response.status(answer.status).body(answer.body).unwrap()
        };
        let listener = axum::serve::ListenerExt::tap_io(listener, |socket| socket.set_nodelay(true).unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
        server
    }

    pub(crate) fn will(&self, answer: Answer) {
        self.answers.lock().unwrap().push_back(answer);
    }

    /// Drops the answers that were not asked for.
    pub(crate) fn forget(&self) {
        self.answers.lock().unwrap().clear();
    }

    pub(crate) fn heard(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }

    pub(crate) fn last(&self) -> Heard {
        self.heard.lock().unwrap().last().unwrap().clone()
    }
}

pub(crate) struct Folder(TempDir);

impl Folder {
    /// Has `policy.yaml`, and the lock of [`tools`].
    pub(crate) fn with(policy: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("policy.yaml", policy);
        folder.pin(tools());
        folder
    }

    pub(crate) fn pin(&self, tools: Vec<Value>) {
        let lock = Lock::new(tools.into_iter().map(|tool| ToolDef::new(tool).unwrap()).collect()).unwrap();
        self.write("tools.lock.json", &lock.to_json());
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The names of the files that hold a text.
    pub(crate) fn holding(&self, text: &str) -> Vec<String> {
        let files = std::fs::read_dir(self.0.path()).unwrap().map(Result::unwrap);
        let holds = |file: &std::fs::DirEntry| {
            std::fs::read(file.path()).is_ok_and(|all| String::from_utf8_lossy(&all).contains(text))
        };
        files.filter(holds).map(|file| file.file_name().into_string().unwrap()).collect()
    }

    pub(crate) fn lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardsmith"));
        command.args(words.split_whitespace()).current_dir(self.0.path()).env("HOME", self.0.path());
        command.env_remove("WARDSMITH_STATE");
        command
    }

    /// The output of a command that must succeed.
    pub(crate) fn run(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) async fn serve(&self, words: &str) -> Process {
        Process::start(&mut self.command(words)).await
    }
}

fn client() -> reqwest::Client {
    // With no roots to load, a client is quick to make.
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

pub(crate) struct Process {
    child: Child,
    client: reqwest::Client,
    pub url: String,
    /// What it wrote as it started.
    pub said: String,
}

impl Process {
    pub(crate) async fn start(command: &mut Command) -> Self {
        let mut child = command.args(["--port", "0"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let start = tokio::task::spawn_blocking(move || {
            let mut said = String::new();
            while !said.contains("listening on ") {
                said += &format!("{}\n", lines.next().unwrap_or_else(|| panic!("it did not start: {said}")));
            }
            std::thread::spawn(move || lines.count());
            said
        });
        let mut process = Process { child, url: String::new(), said: String::new(), client: client() };
        process.said = start.await.unwrap();
        process.url = process.said.rsplit_once("listening on ").unwrap().1.split_whitespace().next().unwrap().into();
        process
    }

    pub(crate) fn post(&self, path: &str, body: &impl ToString) -> reqwest::RequestBuilder {
        self.client
            .post(format!("{}{path}", self.url))
            .header("content-type", "application/json")
            .body(body.to_string())
    }

    pub(crate) fn request(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    /// The most memory that it has held.
    #[cfg(target_os = "linux")]
    pub(crate) fn peak_bytes(&self) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, Value) {
        outcome(self.request(reqwest::Method::GET, path)).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(crate) async fn outcome(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// A proxy in front of a scripted model.
pub(crate) struct Rig {
    pub proxy: Process,
    pub model: Server,
    pub folder: Folder,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::with(Folder::with(POLICY), "").await
    }

    pub(crate) async fn with(folder: Folder, flags: &str) -> Self {
        let model = Server::start().await;
        let proxy = Self::start(&folder, &model, flags).await;
        Self { proxy, model, folder }
    }

    async fn start(folder: &Folder, model: &Server, flags: &str) -> Process {
        folder
            .serve(&format!(
                "gateway --policy policy.yaml --audit-log audit.jsonl --model-upstream {} {flags} {}",
                model.url,
                // Most tests script one reply, and look at what the application makes of its refusal.
                if flags.contains("--retries") || flags == AS_SHIPPED { "" } else { "--retries 0" }
            ))
            .await
    }

    pub(crate) async fn restart(&mut self) {
        self.proxy = Self::start(&self.folder, &self.model, "").await;
    }

    /// What the application gets when the model answers `history` with `reply`.
    pub(crate) async fn turn(&self, api: Api, history: &[Said], reply: &[Said]) -> Seen {
        self.send(api, &api.request(history), api.answer(reply)).await
    }

    pub(crate) async fn send(&self, api: Api, request: &Value, answer: Answer) -> Seen {
        self.model.will(answer);
        api.read(self.proxy.post(api.path(), request)).await
    }
}

/// Flags that change none of the defaults.
pub(crate) const AS_SHIPPED: &str = "--log-format text";
