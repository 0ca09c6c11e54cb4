//! The forms of `wardsmith gateway` for agents that do not use MCP: the model-API proxy and the `/run` gateway.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use wardsmith_checkpoint::{Checkpoint, PolicyFile};
use wardsmith_core::{Lock, ToolDef};
use wardsmith_hardener::{Agent, Gateway, HardenerPolicy};
use wardsmith_lab::Profile;
use wardsmith_policy::draft::ToolSpec;
use wardsmith_proxy::{MAX_RETRIES, OnRefusal, Options, Proxy};
use wardsmith_service::{Config, Service};

use super::place::{Place, open_log};
use crate::exit::Failure;
use crate::files::read_text;

const DEFAULT_PORT: u16 = 8090;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// Proxy an OpenAI or Anthropic model API: a request for /v1/… goes to URL/v1/…
    #[arg(long, value_name = "URL")]
    model_upstream: Option<String>,
    /// When all of a reply's calls are refused, tell the model and ask it again, up to this many times
    #[arg(long, value_name = "COUNT", default_value_t = 2, requires = "model_upstream",
        value_parser = clap::value_parser!(u8).range(..=i64::from(MAX_RETRIES)))]
    retries: u8,
    /// How a turn with no call left ends: as `text`, with the provider's `finish-reason` for a filter, or in an `error`
    #[arg(long, value_name = "HOW", default_value = "text", requires = "model_upstream")]
    on_refusal: OnRefusal,
    /// Take a warrant with no proof: whoever has seen a chain can then use it, or cut it back to a wider parent
    #[arg(long, requires = "model_upstream")]
    danger_warrant_without_proof: bool,
    /// Review the tasks of an agent that answers POST /run; --policy may be one of agent-hardener's
    #[arg(long, value_name = "URL")]
    agent_endpoint: Option<String>,
    /// The bearer token for that agent
    #[arg(long, value_name = "TOKEN", env = "AGENT_AUTH_TOKEN", hide_env_values = true)]
    agent_auth_token: Option<String>,
}

/// One of the two forms, with its input read and checked.
pub(super) enum Plan<'a> {
    Proxy { upstream: &'a str, flags: &'a Flags },
    Run { agent: Agent, converted: Option<Box<HardenerPolicy>>, audit_log: Option<PathBuf> },
}

pub(super) enum Front {
    Proxy(Box<Proxy>),
    Run(Box<Gateway>),
}

impl Flags {
    /// `None` if the gateway is in front of MCP servers. The `/run` form takes the audit log for its own lines.
    pub(super) fn plan(&self, place: &mut Place) -> Result<Option<Plan<'_>>, Failure> {
        let Some(endpoint) = &self.agent_endpoint else {
            return Ok(self.model_upstream.as_deref().map(|upstream| Plan::Proxy { upstream, flags: self }));
        };
        let agent = Agent::new(endpoint, self.agent_auth_token.clone()).map_err(Failure::input)?;
        let converted = place.policy.as_deref().map(|path| {
            let parsed = HardenerPolicy::parse(&read_text(path)?, describe);
            parsed.map_err(|why| Failure::input(format!("{}: {why}", path.display())))
        });
        let converted = converted.transpose()?.flatten().map(Box::new);
        Ok(Some(Plan::Run { agent, converted, audit_log: place.take_audit_log() }))
    }

    pub(super) fn default_port(&self) -> Option<u16> {
        (self.model_upstream.is_some() || self.agent_endpoint.is_some()).then_some(DEFAULT_PORT)
    }
}

impl Plan<'_> {
    /// Whether the policy file is in another tool's format, and so has no lock.
    pub(super) fn converts(&self) -> bool {
        matches!(self, Self::Run { converted: Some(_), .. })
    }

    pub(super) fn open(
        self,
        checkpoint: Arc<Checkpoint>,
        config: &Config,
        forget_after: Duration,
        approval_wait: Option<Duration>,
        record: Option<&Path>,
    ) -> Result<Front, Failure> {
        Ok(match self {
            Self::Proxy { upstream, flags: &Flags { retries, on_refusal, danger_warrant_without_proof, .. } } => {
                let options = Options {
                    upstream,
                    retries,
                    forget_after,
                    record,
                    approval_wait,
                    on_refusal,
                    danger_warrant_without_proof,
                };
                Front::Proxy(Box::new(Proxy::new(checkpoint, config, options).map_err(Failure::input)?))
            }
            Self::Run { agent, converted, audit_log } => {
                let audit = audit_log.as_deref().map(open_log).transpose()?;
                Front::Run(Box::new(Gateway::new(checkpoint, agent, converted.map(|policy| *policy), audit)))
            }
        })
    }
}

impl Front {
    pub(super) async fn serve(
        self,
        service: Service,
        checkpoint: Arc<Checkpoint>,
        policy: &PolicyFile,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Failure> {
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Checkpoint::UPKEEP_PERIOD).await;
                checkpoint.upkeep();
            }
        });
        let served = match self {
            Self::Proxy(proxy) => {
                tracing::info!("listening on {}", service.url());
                proxy.serve(service, stop).await
            }
            Self::Run(gateway) => gateway.serve(service, policy, stop).await,
        };
        served.map_err(Failure::unfinished)
    }
}

fn describe(tool: &ToolDef) -> ToolSpec {
    let profile = Profile::infer(&Lock::new(vec![tool.clone()]).unwrap_or_default());
    profile.tools.into_iter().next().map(|tool| tool.spec).unwrap_or_default()
}
