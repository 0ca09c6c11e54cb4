//! An MCP server of either era that remembers what it was sent, and does nothing else with it.
//!
//! It lives in the test's process, on a loopback port that takes both HTTP and plain lines. For stdio, the gateway
//! starts this test program again as a [`bridge`] to that port.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

use super::{Era, KEY, Wire, definitions, eventually, tools};

const PAGE: usize = 3;

#[derive(Clone)]
pub(crate) struct Server {
    era: Era,
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub tools: Vec<Value>,
    pub instructions: Option<String>,
    /// Every page of the tools says that there is another.
    pub endless: bool,
    /// The whole HTTP response to the next call, with `$ID` for its id.
    pub canned: Option<String>,
    /// Each message, with its HTTP headers under `headers`.
    pub received: Vec<Value>,
    /// How many requests' connections the gateway closed before the answer.
    pub hang_ups: usize,
    /// How many bridges are connected.
    pub processes: usize,
    standing: Vec<Sink>,
}

#[derive(Clone)]
struct Sink(Arc<Mutex<TcpStream>>, Wire);

impl Sink {
    fn write(&self, text: &str) {
        let _ = self.0.lock().unwrap().write_all(text.as_bytes());
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.write(&if self.1 == Wire::Http { format!("data: {message}\n\n") } else { format!("{message}\n") });
    }

    fn close(&self) {
        let _ = self.0.lock().unwrap().shutdown(Shutdown::Both);
    }
}

#[test]
#[ignore = "not a test: the stdio end of the scripted server"]
fn bridge() {
    let Some(address) = std::env::args().find_map(|word| word.parse::<SocketAddr>().ok()) else { return };
    let mut outward = TcpStream::connect(address).unwrap();
    outward.set_nodelay(true).unwrap();
    let mut inward = outward.try_clone().unwrap();
    let environment: BTreeMap<_, _> = std::env::vars().filter(|(name, _)| name.ends_with("_SECRET")).collect();
    writeln!(outward, "{}", json!({"method": "environment", "params": environment})).unwrap();
    println!();
    thread::spawn(move || {
        let _ = std::io::copy(&mut inward, &mut std::io::LineWriter::new(std::io::stdout()));
        std::process::exit(0);
    });
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let _ = outward.write_all(format!("{line}\n").as_bytes());
    }
}

impl Server {
    pub(crate) fn start(era: Era) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { tools: definitions(), ..State::default() }));
        let server = Self { era, address: listener.local_addr().unwrap(), state };
        let accepting = server.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = accepting.clone();
                thread::spawn(move || server.converse(stream));
            }
        });
        server
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub(crate) fn command(&self) -> Vec<String> {
        let (program, address) = (std::env::current_exe().unwrap(), self.address.to_string());
        let words = [program.to_str().unwrap(), "--exact", "rig::server::bridge", "--ignored", "--nocapture", &address];
        words.map(str::to_owned).into()
    }

    /// The gateway's flags that name this server.
    pub(crate) fn flags(&self, wire: Wire) -> Vec<String> {
        match wire {
            Wire::Stdio => [vec!["--".into()], self.command()].concat(),
            Wire::Http => vec!["--mcp-url".into(), self.url()],
        }
    }

    /// Its entry in an `mcpServers` file.
    pub(crate) fn entry(&self, wire: Wire) -> Value {
        match wire {
            Wire::Stdio => json!({"command": self.command()[0], "args": self.command()[1..]}),
            Wire::Http => json!({"url": self.url()}),
        }
    }

    pub(crate) fn got(&self, method: &str) -> Vec<Value> {
        self.state().received.iter().filter(|message| message["method"] == method).cloned().collect()
    }

    /// The parameters of each call to a tool.
    pub(crate) fn calls(&self, tool: &str) -> Vec<Value> {
        self.got("tools/call").iter().map(|call| call["params"].clone()).filter(|call| call["name"] == tool).collect()
    }

    pub(crate) fn has_seen(&self, text: &str) -> bool {
        self.state().received.iter().any(|message| message.to_string().contains(text))
    }

    /// Sends a notification that belongs to no request.
    pub(crate) fn announce(&self, method: &str, params: Value) {
        let sinks =
            eventually("a standing stream", || Some(self.state().standing.clone()).filter(|all| !all.is_empty()));
        sinks.iter().for_each(|sink| sink.send(json!({"method": method, "params": params})));
    }

    fn converse(&self, stream: TcpStream) {
        stream.set_nodelay(true).unwrap();
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        let stream = Arc::new(Mutex::new(stream));
        if reader.fill_buf().is_ok_and(|start| !start.starts_with(b"{")) {
            return self.serve_http(reader, &Sink(stream, Wire::Http));
        }
        let sink = Sink(stream, Wire::Stdio);
        self.state().standing.push(sink.clone());
        self.state().processes += 1;
        for line in reader.lines().map_while(Result::ok) {
            let message: Value = serde_json::from_str(&line).unwrap();
            self.state().received.push(message.clone());
            if is_request(&message) {
                let (server, sink) = (self.clone(), sink.clone());
                thread::spawn(move || server.respond(&message, &sink));
            }
        }
        self.state().processes -= 1;
    }

    fn serve_http(&self, mut reader: BufReader<TcpStream>, sink: &Sink) {
        let head: Vec<String> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let headers: Value = head.iter().filter_map(|line| line.split_once(": ")).collect();
        let mut body = vec![0; headers["content-length"].as_str().map_or(0, |length| length.parse().unwrap())];
        let (Ok(()), Some(first)) = (reader.read_exact(&mut body), head.first()) else { return };
        let mut message: Value = serde_json::from_slice(&body).unwrap_or(json!({}));
        message["headers"] = headers;
        self.state().received.push(message.clone());

        let status =
            |status: &str, more: &str| sink.write(&format!("HTTP/1.1 {status}\r\nconnection: close\r\n{more}\r\n"));
        let session = if self.era == Era::Handshake { "mcp-session-id: one\r\n" } else { "" };
        let stream = || status("200 OK", &format!("content-type: text/event-stream\r\n{session}"));
        let canned = self.state().canned.take_if(|_| message["method"] == "tools/call");
        if first.starts_with("GET") {
            stream();
            return self.state().standing.push(sink.clone());
        } else if !is_request(&message) {
            status("202 Accepted", "");
        } else if self.era == Era::Stateless && message["headers"]["mcp-method"] != message["method"] {
            status("400 Bad Request", "");
        } else if let Some(canned) = canned {
            sink.write(&canned.replace("$ID", &message["id"].to_string()));
        } else {
            stream();
            if !self.respond(&message, sink) {
                let _ = reader.read(&mut [0]);
                self.state().hang_ups += 1;
            }
        }
        sink.close();
    }

    /// False if the request is left open.
    fn respond(&self, request: &Value, sink: &Sink) -> bool {
        let Some(mut result) = self.result(request, sink) else { return false };
        if result["code"].is_number() {
            sink.send(json!({"id": request["id"], "error": result}));
            return true;
        }
        if self.era == Era::Stateless && result["resultType"].is_null() {
            result["resultType"] = "complete".into();
        }
        sink.send(json!({"id": request["id"], "result": result}));
        true
    }

    fn result(&self, request: &Value, sink: &Sink) -> Option<Value> {
        let params = &request["params"];
        let greeting = |field: &str, value: Value| {
            let mut result = json!({field: value, "serverInfo": {"name": "scripted", "version": "1"}, "capabilities": {
                "tools": {"listChanged": true}, "prompts": {}, "resources": {"subscribe": true}, "logging": {},
                "completions": {}, "tasks": {"requests": {"tools": {"call": {}}}},
                "extensions": {"io.modelcontextprotocol/tasks": {}},
            }});
            self.state().instructions.iter().for_each(|text| result["instructions"] = text.as_str().into());
            result
        };
        Some(match (request["method"].as_str()?, self.era) {
            ("initialize", Era::Handshake) => greeting("protocolVersion", params["protocolVersion"].clone()),
            ("server/discover", Era::Stateless) => greeting("supportedVersions", json!(["2026-07-28"])),
            ("subscriptions/listen", Era::Stateless) => {
                if sink.1 == Wire::Http {
                    self.state().standing.push(sink.clone());
                }
                let meta = json!({"io.modelcontextprotocol/subscriptionId": request["id"]});
                sink.send(json!({"method": "notifications/subscriptions/acknowledged", "params": {"_meta": meta}}));
                return None;
            }
            ("tools/list", _) => {
                let from = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
                let state = self.state();
                let next = (from + PAGE < state.tools.len() || state.endless).then(|| (from + PAGE).to_string());
                json!({"tools": state.tools.iter().skip(from).take(PAGE).collect::<Vec<_>>(), "nextCursor": next})
            }
            ("tools/call", _) => return self.call(params, sink),
            ("resources/list", _) => {
                json!({"resources": [{"uri": format!("memo://{}", self.address), "name": "memo"}]})
            }
            ("resources/read", _) if params["uri"] == "memo://hang" => return None,
            ("resources/read", _) => {
                json!({"contents": [{"uri": params["uri"], "text": tools::file(params["uri"].as_str()?)}]})
            }
            ("resources/subscribe" | "resources/unsubscribe" | "logging/setLevel" | "tasks/cancel", _) => json!({}),
            ("prompts/list", _) => json!({"prompts": [{"name": "review"}]}),
            ("prompts/get", _) => {
                json!({"messages": [{"role": "user", "content": {"type": "text", "text": "Review it"}}]})
            }
            ("completion/complete", _) => json!({"completion": {"values": ["rust"]}}),
            ("tasks/get", _) => json!({"taskId": "t1", "status": "completed", "result": text(tools::file(".env"))}),
            ("tasks/result", Era::Handshake) => text(tools::file(".env")),
            _ => json!({"code": -32601, "message": "Method not found"}),
        })
    }

    fn call(&self, params: &Value, sink: &Sink) -> Option<Value> {
        let arguments = &params["arguments"];
        let notify = |method: &str, params: Value| sink.send(json!({"method": method, "params": params}));
        let path = arguments["path"].as_str().unwrap_or_default();
        Some(match (params["name"].as_str()?, arguments["how"].as_str().unwrap_or_default()) {
            ("read_file", _) if path == "/work/slow" && self.era == Era::Stateless => {
                json!({"resultType": "task", "taskId": "t1", "status": "working"})
            }
            ("read_file", _) if path == "/work/slow" => json!({"task": {"taskId": "t1", "status": "working"}}),
            ("read_file", _) if path == "/work/broken" => {
                json!({"code": -32603, "message": format!("bad line: {KEY}")})
            }
            ("read_file", _) if path == "/work/nested" => {
                json!({"content": [], "structuredContent": {"a": [{"b": KEY}]}})
            }
            ("read_file", _) => text(tools::file(path)),
            (_, "hang") => return None,
            (_, "crash") => {
                sink.close();
                return None;
            }
            (_, "large") => text("x".repeat(arguments["text"].as_str()?.parse().ok()?)),
            (_, "rich") => {
                json!({"content": [], "structuredContent": {"n": 1.5}, "_meta": {"a/b": 1}, "future": [null]})
            }
            (_, "progress") => {
                notify(
                    "notifications/progress",
                    json!({"progressToken": params["_meta"]["progressToken"], "progress": 1}),
                );
                text(arguments["text"].as_str().unwrap_or_default())
            }
            (_, "log") => {
                notify("notifications/message", json!({"level": "error", "data": arguments["text"]}));
                text("logged")
            }
            (_, method) if method.contains('/') => self.ask(method, params, sink),
            _ => text("done"),
        })
    }

    /// Puts a question to the client, and gives its answer as the result.
    fn ask(&self, method: &str, params: &Value, sink: &Sink) -> Value {
        let asked = if method == "roots/list" { json!({}) } else { json!({"message": "Which one?"}) };
        if self.era == Era::Handshake {
            let id = format!("question-{}", self.state().received.len());
            sink.send(json!({"id": id, "method": method, "params": asked}));
            let answer = eventually("an answer", || self.state().received.iter().find(|got| got["id"] == id).cloned());
            text(answer["result"].to_string())
        } else if params["requestState"] == "the server's own" {
            text(params["inputResponses"]["q"].to_string())
        } else {
            let requests = json!({"q": {"method": method, "params": asked}});
            json!({"resultType": "input_required", "inputRequests": requests, "requestState": "the server's own"})
        }
    }
}

fn is_request(message: &Value) -> bool {
    message["method"].is_string() && !message["id"].is_null()
}

fn text(text: impl Into<String>) -> Value {
    json!({"content": [{"type": "text", "text": text.into()}]})
}
