//! Announces each held call, signed as Standard Webhooks are.
//!
//! What has been announced is noted in the store. So one replica sends it, another takes over if that one is killed, and
//! a receiver that is down gets it later. A message can come twice, under the same id.

use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use data_encoding::BASE64;
use serde_json::{Value, json};
use url::Url;
use wardsmith_checkpoint::{Announcement, Approval, Checkpoint, Fault, digest, store};

use super::settings::{Format, Webhook, private_url, read_secret};
use crate::{Config, ConfigError, client_for};

const TIME_LIMIT: Duration = Duration::from_secs(5);
/// How long a replica has to deliver a message, and so how soon a failed one is tried again.
const LEASE: Duration = Duration::from_secs(10);
/// Between messages. Slack takes one a second, and an agent that is held in a loop must not flood a channel.
const PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_KEY: usize = 24;

/// The receivers of a configuration, with their secrets read.
pub struct Announcer {
    receivers: Vec<Receiver>,
    page: Option<Url>,
}

struct Receiver {
    url: Url,
    key: Option<hmac::Key>,
    format: Format,
}

impl Announcer {
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let receivers = config.approvals.webhooks.iter().map(Receiver::new).collect::<Result<_, _>>()?;
        Ok(Self { receivers, page: config.approvals_url() })
    }

    /// Starts a task for each receiver, so that a slow one delays no other.
    pub fn start(self, checkpoint: &Arc<Checkpoint>) {
        for receiver in self.receivers {
            let (checkpoint, page, mut held) = (checkpoint.clone(), self.page.clone(), checkpoint.held_calls());
            tokio::spawn(async move {
                loop {
                    let _ = receiver.catch_up(&checkpoint, page.as_ref()).await;
                    let _ = tokio::time::timeout(LEASE, held.changed()).await;
                }
            });
        }
    }
}

impl Receiver {
    fn new(settings: &Webhook) -> Result<Self, ConfigError> {
        let url = settings.url_file.as_deref().map(read_secret).transpose()?.or_else(|| settings.url.clone());
        let url =
            url.as_deref().and_then(private_url).ok_or(ConfigError("a webhook's address must be https".into()))?;
        let key = |secret: String| {
            let bytes = BASE64.decode(secret.strip_prefix("whsec_").unwrap_or(&secret).as_bytes());
            let unfit = || ConfigError("a webhook's secret must be what `openssl rand -base64 32` prints".into());
            bytes
                .ok()
                .filter(|bytes| bytes.len() >= SHORTEST_KEY)
                .map(|bytes| hmac::Key::new(hmac::HMAC_SHA256, &bytes))
                .ok_or_else(unfit)
        };
        let key = settings.secret_file.as_deref().map(|file| read_secret(file).and_then(key)).transpose()?;
        Ok(Self { url, key, format: settings.format })
    }

    async fn catch_up(&self, checkpoint: &Checkpoint, page: Option<&Url>) -> Result<(), Fault> {
        let mut failures = 0;
        for held in checkpoint.approvals()? {
            let id = format!("msg_{}", &digest::of_bytes(format!("{} {}", held.ticket(), self.url))[..32]);
            let key = format!("announced:{id}");
            if !checkpoint.claim(&key, LEASE)? || checkpoint.waiting(&held.ticket())?.is_none() {
                continue;
            }
            let sent = self.send(&id, self.message(&held, page).to_string()).await;
            checkpoint.metrics().count_webhook(sent.is_ok());
            match sent {
                Ok(()) => checkpoint.keep(
                    key,
                    &true,
                    Duration::from_millis((held.expires - store::now()).unsigned_abs()) + LEASE,
                )?,
                Err(why) => {
                    tracing::warn!(
                        "{} was not told of request {}: {why}",
                        self.url.origin().ascii_serialization(),
                        held.id
                    );
                    failures += 1;
                }
            }
            // The receiver is down, unless it is one message that it will not take.
            if failures == 3 {
                break;
            }
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    }

    fn message(&self, held: &Approval, page: Option<&Url>) -> Value {
        let (facts, url) = (held.announcement(), page.map(|page| format!("{page}#request={}", held.id)));
        match self.format {
            Format::Slack => for_slack(&facts, url.as_deref()),
            Format::Json => {
                let mut data = json!(facts);
                data["url"] = url.into();
                json!({"type": "approval.requested", "timestamp": facts.opened, "data": data})
            }
        }
    }

    async fn send(&self, id: &str, body: String) -> Result<(), String> {
        let now = store::now() / 1000;
        let mut request = client_for(&self.url)?.post(self.url.clone()).timeout(TIME_LIMIT);
        request = request
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now);
        if let Some(key) = &self.key {
            let signature = hmac::sign(key, format!("{id}.{now}.{body}").as_bytes());
            request = request.header("webhook-signature", format!("v1,{}", BASE64.encode(signature.as_ref())));
        }
        let status = request.body(body).send().await.map_err(|error| error.without_url().to_string())?.status();
        if status.is_success() { Ok(()) } else { Err(format!("it answered {status}")) }
    }
}

/// Names go in as `plain_text`, where nothing makes a link or a mention.
fn for_slack(facts: &Announcement, url: Option<&str>) -> Value {
    let Announcement { id, tool, caller, rule, reason, approvers, expires, .. } = facts;
    let server = facts.server.as_ref().map(|server| format!(" on {server}")).unwrap_or_default();
    let who = if approvers.is_empty() { String::new() } else { format!("\nApprovers: {}", approvers.join("; and ")) };
    let text = format!(
        "{caller} wants to call {tool}{server}.\nHeld because {reason} (rule {rule}).{who}\nIt waits until {expires}."
    );
    let text: String =
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").chars().take(2900).collect();
    let way =
        url.map_or(format!("To answer: `wardsmith approvals approve {id}`"), |url| format!("<{url}|Review the call>"));
    json!({
        "text": "Wardsmith is holding a call for approval",
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}},
            {"type": "section", "text": {"type": "mrkdwn", "text": way}},
        ],
    })
}
