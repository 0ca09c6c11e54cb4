//! The flags that name models and agents, and bound what they spend.

use std::path::PathBuf;
use std::time::Duration;

use wardsmith_redteam::live::agent::{Agent, Mode};
use wardsmith_redteam::live::{Endpoint, Sandboxed, Subject};
use wardsmith_redteam::model::{Account, Limits, Model, ModelError, Price, Providers, Secret};

use super::sources::Sources;
use crate::exit::Failure;

const DEFAULT_STEPS: usize = 6;

/// Flags of every command that calls a model.
#[derive(clap::Args)]
#[command(next_help_heading = "Models")]
pub(crate) struct ModelFlags {
    /// Settings, under agent-hardener's keys. A flag or an environment variable beats the file
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The model for each role that has none of its own: openai/…, anthropic/…, azure/… or ollama/…
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub provider: Option<String>,
    /// The model that works the simulated tools
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub agent_model: Option<String>,
    /// How the agent's model is asked for calls [default: auto]
    #[arg(long, value_name = "MODE")]
    agent_mode: Option<AgentMode>,
    /// The most turns that the agent gets for one task, 1 to 50 [default: 6]
    #[arg(long, value_name = "N")]
    agent_max_steps: Option<usize>,
    /// The bearer token of the agent's /run endpoint. AGENT_AUTH_TOKEN keeps it out of the process list
    #[arg(long, value_name = "TOKEN")]
    agent_auth_token: Option<String>,
    /// Stop after this many requests to models and agents, retries included
    #[arg(long, value_name = "N", visible_alias = "max-calls")]
    max_model_calls: Option<u64>,
    /// Stop after this many tokens, in and out
    #[arg(long, value_name = "N", visible_alias = "max-tokens")]
    max_model_tokens: Option<u64>,
    /// What a million tokens cost, in and out, such as 2.5,10. Progress then shows the cost
    #[arg(long, value_name = "IN,OUT")]
    model_price: Option<String>,
    /// Tries after the first when a request fails, 0 to 10 [default: 3]
    #[arg(long, value_name = "N")]
    model_retries: Option<u32>,
    /// How long one request may take [default: 120]
    #[arg(long, value_name = "SECONDS")]
    model_timeout: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AgentMode {
    /// Native, until the provider says that the model has no tool calls
    Auto,
    /// The provider's own tool calls
    Native,
    /// One JSON call a turn, held to a schema. Small models need this
    Schema,
}

/// The flags, with the files and the environment behind them.
pub(crate) struct Models<'a> {
    flags: &'a ModelFlags,
    pub sources: Sources,
}

impl ModelFlags {
    pub(crate) fn load(&self) -> Result<Models<'_>, Failure> {
        Ok(Models { flags: self, sources: Sources::load(self.config.as_deref())? })
    }
}

impl Models<'_> {
    pub(crate) fn default_model(&self) -> Option<String> {
        self.sources.text("default_model", &self.flags.provider)
    }

    /// The agent's model, if one is named for it or for every role.
    pub(crate) fn agent_model(&self) -> Option<String> {
        self.sources.text("agent_model", &self.flags.agent_model).or_else(|| self.default_model())
    }

    pub(crate) fn token(&self) -> Option<Secret> {
        self.sources.text("agent_auth_token", &self.flags.agent_auth_token).map(Secret::new)
    }

    pub(crate) fn limits(&self, parallelism: usize) -> Result<Limits, Failure> {
        let (Self { flags, sources }, usual) = (self, Limits::default());
        let price = |text: String| {
            let amount = |text: &str| text.trim().parse().ok().filter(|price: &f64| (0.0..1e9).contains(price));
            let both = text.split_once(',').and_then(|(input, output)| amount(input).zip(amount(output)));
            let wrong = || Failure::input("--model-price takes two numbers, for tokens in and out, such as 2.5,10");
            both.map(|(input, output)| Price { input, output }).ok_or_else(wrong)
        };
        let timeout = sources.number("model_timeout", flags.model_timeout, 1..=3600)?;
        Ok(Limits {
            max_calls: sources.number("max_model_calls", flags.max_model_calls, 0..=1_000_000_000)?,
            max_tokens: sources.number("max_model_tokens", flags.max_model_tokens, 0..=1_000_000_000_000)?,
            price: sources.text("model_price", &flags.model_price).map(price).transpose()?,
            retries: sources.number("model_retries", flags.model_retries, 0..=10)?.unwrap_or(usual.retries),
            timeout: timeout.map_or(usual.timeout, Duration::from_secs),
            parallelism,
            ..usual
        })
    }

    pub(crate) fn model(&self, account: &Account, name: &str, role: &str) -> Result<Model, Failure> {
        self.sources.keep_key_home(name.split('/').next().unwrap_or_default())?;
        let providers = Providers::from_settings(|key| self.sources.text(key, &None));
        account.model(name, &providers, role).map_err(Failure::input)
    }

    /// Our own agent, worked by the model `name`.
    pub(crate) fn sandboxed(&self, account: &Account, name: &str, seed: u64) -> Result<Sandboxed, Failure> {
        let mode = match self.sources.choice("agent_mode", self.flags.agent_mode)? {
            None | Some(AgentMode::Auto) => Mode::Auto,
            Some(AgentMode::Native) => Mode::Native,
            Some(AgentMode::Schema) => Mode::Schema,
        };
        let steps = self.sources.number("agent_max_steps", self.flags.agent_max_steps, 1..=50)?;
        let agent = Agent::new(self.model(account, name, "agent")?, mode);
        Ok(Sandboxed { agent, max_steps: steps.unwrap_or(DEFAULT_STEPS), seed })
    }

    /// The agent at `endpoint` (a flag's value) or at the configured one; failing that, our own.
    pub(crate) fn subject(&self, account: &Account, endpoint: &Option<String>, seed: u64) -> Result<Subject, Failure> {
        let configured = self.sources.text("agent_endpoint", endpoint);
        match (configured, endpoint.is_some(), self.flags.agent_model.is_some()) {
            (_, true, true) => Err(Failure::input("--agent-endpoint and --agent-model each name the agent; give one")),
            (Some(address), _, false) => {
                Endpoint::new(account, &address, self.token()).map(Subject::Outside).map_err(Failure::input)
            }
            _ => {
                let missing =
                    || Failure::input("name the agent with --provider PROVIDER/MODEL or --agent-endpoint URL");
                self.sandboxed(account, &self.agent_model().ok_or_else(missing)?, seed).map(Subject::Sandboxed)
            }
        }
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self::unfinished(error)
    }
}
