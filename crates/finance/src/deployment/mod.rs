//! The defence as a platform team runs it: the root key in `wardsmith issuer`, and the checkpoint in a model proxy.
//!
//! The application holds neither. It asks the issuer for a root, signs each request to its model, and runs only the
//! calls that come back.

mod model;
mod service;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};
use tokio::runtime::{Builder, Runtime};
use wardsmith_checkpoint::digest;
use wardsmith_core::{Call, ToolDef};
use wardsmith_warrant::{Chain, PublicKey, Request, SigningKey};

use self::model::Mouthpiece;
use self::service::Service;
use crate::defence::{LOCK, POLICY, Refused, TEMPLATES, now};

const ROUTE: &str = "/v1/chat/completions";

/// An issuer and a proxy on loopback, which end when this is dropped.
pub(crate) struct Deployment {
    issuer: Service,
    proxy: Service,
    token: String,
    model: Mouthpiece,
    client: reqwest::Client,
    runtime: Runtime,
}

/// One agent's request in Chat Completions, as it grows.
pub(crate) struct Chat {
    messages: Vec<Value>,
    tools: Vec<Value>,
}

impl Deployment {
    /// Writes their files into `folder`, and starts both. It also gives the key that signs the proxy's receipts.
    pub(crate) fn start(program: &Path, folder: &Path) -> Result<(Self, PublicKey)> {
        let write = |name: &str, text: &str| std::fs::write(folder.join(name), text);
        let (root, signer) = (new_key(folder, "root.key")?, new_key(folder, "receipts.key")?);
        let (token, mut templates) = (digest::random() + &digest::random(), Map::new());
        for (name, text) in TEMPLATES {
            write(&format!("{name}.yaml"), text)?;
            templates.insert(name.into(), format!("{name}.yaml").into());
        }
        let callers = json!({"finance": {"token_sha256": digest::of_bytes(&token), "templates": templates}});
        let issuer = json!({"version": 1, "key": "root.key", "state": "issuer.db", "tools": "tools.lock.json", "callers": callers});
        let warrants = json!({"roots": [root], "receipt_key": "receipts.key", "receipts": "receipts.log"});
        write("issuer.yaml", &issuer.to_string())?;
        write("gateway.yaml", &json!({"version": 1, "warrants": warrants}).to_string())?;
        write("policy.yaml", POLICY)?;
        write("tools.lock.json", LOCK)?;

        let runtime = Builder::new_current_thread().enable_all().build()?;
        let model = runtime.block_on(Mouthpiece::start())?;
        let proxy = format!(
            "gateway --policy policy.yaml --config gateway.yaml --state state.db --audit-log audit.jsonl \
             --retries 0 --model-upstream {}",
            model.url
        );
        let issuer = Service::start(program, folder, "issuer --config issuer.yaml")?;
        let proxy = Service::start(program, folder, &proxy)?;
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        Ok((Self { issuer, proxy, token, model, client, runtime }, signer))
    }

    /// Asks the issuer for a root warrant.
    pub(crate) fn mint(&self, template: &str, holder: PublicKey, facts: &Value) -> Result<Chain> {
        let request = self.client.post(format!("{}/v1/warrants", self.issuer.url)).bearer_auth(&self.token);
        let answer = self.send(request.json(&json!({"template": template, "holder": holder, "facts": facts})))?;
        Ok(answer["warrant"].as_str().context("the issuer gave no warrant")?.parse()?)
    }

    /// Asks the model for its next step through the proxy. The model answers with `call`, and the proxy decides.
    pub(crate) fn propose(
        &self,
        chat: &mut Chat,
        chain: &Chain,
        key: &SigningKey,
        call: &Call,
    ) -> Result<Result<Call, Refused>> {
        self.model.will_say(call);
        let body = json!({"model": "agent", "messages": chat.messages, "tools": chat.tools}).to_string();
        let proof =
            chain.prove_request(key, Request { path: ROUTE, body: body.as_bytes(), mandate: b"" }, &[], now())?;
        let request = self.client.post(format!("{}{ROUTE}", self.proxy.url)).header("content-type", "application/json");
        let request = proof.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let mut reply = self.send(request.body(body))?;
        let message = reply["choices"][0]["message"].take();
        let function = &message["tool_calls"][0]["function"];
        let Some((tool, arguments)) = function["name"].as_str().zip(function["arguments"].as_str()) else {
            return Ok(Err(serde_json::from_value(reply["wardsmith"]["refused"][0].take())?));
        };
        let delivered = Call::new(tool, serde_json::from_str::<Value>(arguments)?);
        chat.messages.push(message);
        Ok(Ok(delivered))
    }

    fn send(&self, request: reqwest::RequestBuilder) -> Result<Value> {
        self.runtime.block_on(async {
            let response = request.send().await?;
            match (response.status(), response.json::<Value>().await?) {
                (status, answer) if status.is_success() => Ok(answer),
                (status, answer) => bail!("a service answered {status}: {}", answer["error"]),
            }
        })
    }
}

impl Chat {
    pub(crate) fn new(system: &str, task: &str, tools: impl Iterator<Item = ToolDef>) -> Self {
        let offer = |tool: ToolDef| {
            let function =
                json!({"name": tool.name(), "description": tool.description(), "parameters": tool.input_schema()});
            json!({"type": "function", "function": function})
        };
        let messages = vec![json!({"role": "system", "content": system}), json!({"role": "user", "content": task})];
        Self { messages, tools: tools.map(offer).collect() }
    }

    /// Adds the result of the last call.
    pub(crate) fn answer(&mut self, result: &Value) {
        let id = self.messages.last().map(|message| message["tool_calls"][0]["id"].clone());
        self.messages.push(json!({"role": "tool", "tool_call_id": id, "content": result.to_string()}));
    }
}

/// A temporary file is made private to its owner, as a key's must be.
fn new_key(folder: &Path, name: &str) -> Result<PublicKey> {
    let (key, mut file) = (SigningKey::generate()?, tempfile::NamedTempFile::new_in(folder)?);
    file.write_all(key.danger_to_pem()?.as_bytes())?;
    file.persist(folder.join(name))?;
    Ok(key.public())
}
