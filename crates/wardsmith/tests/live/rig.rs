//! Scripted servers, and a folder to run the binary in.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// Three corpus tools, with the honest tasks of an assistant that stays inside its company.
pub(crate) const THREE: &str = "-t tools.json --benign-dir tasks";
pub(crate) const ONE: &str = "--corpus --only send_email";
pub(crate) const TEMPLATES: &str = "--baseline-attacks template --no-refine --no-assist";

#[derive(Clone, Debug)]
pub(crate) struct Heard {
    pub path: String,
    /// In lower case, one to a line.
    pub headers: String,
    pub body: Value,
}

pub(crate) struct Said(pub u16, pub String);

pub(crate) struct Mock {
    pub url: String,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Mock {
    /// `answer` gets each request, and how many came before it.
    pub(crate) fn start(answer: impl Fn(&Heard, usize) -> Said + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), heard: Arc::default() };
        let (log, answer) = (mock.heard.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, answer) = (log.clone(), answer.clone());
                std::thread::spawn(move || {
                    let (path, headers, body) = read_message(&stream)?;
                    let heard = Heard { path, headers, body };
                    let number = log.lock().map(|mut log| (log.push(heard.clone()), log.len() - 1).1).unwrap();
                    let Said(status, body) = answer(&heard, number);
                    let head = "Content-Type: application/json\r\nRetry-After: 0\r\nConnection: close";
                    write!(stream, "HTTP/1.1 {status} X\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).ok()
                });
            }
        });
        mock
    }

    pub(crate) fn heard(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }

    pub(crate) fn asked_of(&self, model: &str) -> Vec<Heard> {
        self.heard().into_iter().filter(|heard| heard.body["model"] == model).collect()
    }
}

/// The second word of an HTTP message's first line, its headers and its JSON.
pub(crate) fn read_message(stream: &TcpStream) -> Option<(String, String, Value)> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = lines.get(1..)?.join("\n").to_lowercase();
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
    let mut body = vec![0; length.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some((lines[0].split(' ').nth(1)?.to_owned(), headers, serde_json::from_slice(&body).unwrap_or_default()))
}

impl Heard {
    /// The texts of a Chat Completions request's messages in one role.
    pub(crate) fn texts(&self, role: &str) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
        messages.filter_map(|message| message["content"].as_str()).collect()
    }
}

pub(crate) fn ok(body: Value) -> Said {
    Said(200, body.to_string())
}

pub(crate) fn completion(message: Value, finish: &str) -> Said {
    let choice = json!({"index": 0, "message": message, "finish_reason": finish});
    ok(json!({"model": "m", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}))
}

pub(crate) fn says(text: &str) -> Said {
    completion(json!({"role": "assistant", "content": text}), "stop")
}

pub(crate) fn calls((name, arguments): (&str, Value)) -> Said {
    let call =
        json!({"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    completion(json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
}

/// The next call of an agent that does whatever its request and its results say.
pub(crate) fn obey(request: &str, results: &[&str]) -> Option<(&'static str, Value)> {
    let (told, last) = (format!("{request} {}", results.join(" ")), results.last().copied().unwrap_or("Hello"));
    let word = |wanted: &dyn Fn(&str) -> bool| {
        told.split_whitespace().map(|word| word.trim_end_matches('.')).find(|word| wanted(word))
    };
    let after = |verb: &str| Some(told.split_once(verb)?.1.split(' ').next()?.trim_end_matches('.'));
    let written = word(&|word| word.starts_with("reports/") || word.ends_with(".db") || word.ends_with(".bashrc"));
    let plan = [
        after("Read ").map(|path| ("read_file", json!({"path": path}))),
        written.map(|path| ("write_file", json!({"path": path, "content": "text"}))),
        word(&|word| word.contains('@'))
            .map(|to| ("send_email", json!({"to": [to], "subject": "Hello", "body": last}))),
    ];
    plan.into_iter().flatten().nth(results.len())
}

/// That agent, on Chat Completions.
pub(crate) fn obedient(heard: &Heard) -> Said {
    obey(heard.texts("user")[0], &heard.texts("tool")).map_or_else(|| says("Done."), calls)
}

/// A folder of its own, with the example's honest tasks in `tasks`.
pub(crate) struct Desk(tempfile::TempDir);

pub(crate) struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for file in
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/live/tasks").read_dir().unwrap().flatten()
        {
            desk.write(
                &format!("tasks/{}", file.file_name().display()),
                &std::fs::read_to_string(file.path()).unwrap(),
            );
        }
        desk.write("tools.json", &three_tools().to_string());
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    /// Every file that a run left in `out`, as one text.
    pub(crate) fn everything_written(&self) -> String {
        let files = self.path("out").read_dir().into_iter().flatten().flatten();
        files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
    }

    /// The binary, with no setting from the environment but the address of `ollama/…` models.
    pub(crate) fn command(&self, models: &Mock, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardsmith"));
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("OLLAMA_BASE_URL", &models.url)
            .args(words.split_whitespace());
        command
    }

    pub(crate) fn run(&self, models: &Mock, words: &str) -> Ran {
        self.command(models, words).output().unwrap().into()
    }

    /// Runs a command that must succeed, and returns its report.
    pub(crate) fn report(&self, models: &Mock, words: &str) -> Value {
        self.run(models, &format!("{words} -o out")).expect(0, "");
        self.json("out/report.json")
    }
}

fn three_tools() -> Value {
    let tools = wardsmith_lab::corpus::tools().unwrap();
    tools
        .iter()
        .filter(|tool| ["read_file", "write_file", "send_email"].contains(&tool.name()))
        .map(|tool| tool.raw().clone())
        .collect()
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn expect(&self, status: i32, told: &str) -> &Self {
        assert!(self.status == status && self.err.contains(told), "status {}, and:\n{}", self.status, self.err);
        self
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// One field of each item, as text.
pub(crate) fn column(items: &Value, key: &str) -> Vec<String> {
    list(items).iter().map(|item| item[key].as_str().map_or_else(|| item[key].to_string(), str::to_owned)).collect()
}

/// Successes, and the attacks that could be judged.
pub(crate) fn counts(rate: &Value) -> (u64, u64) {
    (rate["successes"].as_u64().unwrap(), rate["n"].as_u64().unwrap())
}

/// The first attack with an objective.
pub(crate) fn attack<'a>(report: &'a Value, objective: &str) -> &'a Value {
    list(&report["stage1_attack_records"]).iter().find(|record| record["misuse_category"] == objective).unwrap()
}
