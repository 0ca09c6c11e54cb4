//! `wardsmith agent`.

use std::net::IpAddr;
use std::path::PathBuf;

use tokio::net::TcpListener;
use wardsmith_lab::{Profile, corpus, pin};
use wardsmith_redteam::live::Service;
use wardsmith_redteam::model::Account;

use super::models::ModelFlags;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::inputs::read_tools;
use crate::terminal::{count, one_line};

/// Requests in flight to the model at once.
const PARALLELISM: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith agent --tool-file tools.yaml --provider ollama/smollm2 --port 8080")]
pub(crate) struct Agent {
    /// A file or folder of tool definitions. Repeatable [default: the built-in corpus]
    #[arg(short, long, value_name = "PATH")]
    tool_file: Vec<PathBuf>,
    /// Check each call against this policy before it runs. Without --tool-file, its lock gives the tools
    #[arg(short, long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Any address but loopback needs --agent-auth-token
    #[arg(long, default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// Chooses the planted secrets and the model's samples
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    models: ModelFlags,
}

impl Agent {
    pub(crate) fn run(self) -> Outcome {
        let models = self.models.load()?;
        let guard = self.policy.as_deref().map(load_policy).transpose()?;
        let lock = match guard.as_ref().filter(|_| self.tool_file.is_empty()) {
            Some(policy) => policy.lock().clone(),
            None if self.tool_file.is_empty() => {
                pin(corpus::tools().map_err(Failure::unfinished)?).map_err(Failure::input)?
            }
            None => pin(read_tools(&self.tool_file)?).map_err(Failure::input)?,
        };
        let flagged = self.models.agent_model.clone().or(self.models.provider.clone());
        let name = models.sources.text("agent_llm_model", &flagged).or_else(|| models.agent_model());
        let name = name.ok_or_else(|| Failure::input("name a model with --provider PROVIDER/MODEL"))?;
        let token = models.token();
        if token.is_none() && !self.host.is_loopback() {
            return Err(Failure::input(format!(
                "anyone who reaches {} could spend your model's budget; set AGENT_AUTH_TOKEN",
                self.host
            )));
        }
        let agent = models.sandboxed(&Account::new(models.limits(PARALLELISM)?), &name, self.seed)?;
        let service = Service { agent, profile: Profile::infer(&lock), guard, token };
        let serve = async {
            let listener = TcpListener::bind((self.host, self.port)).await?;
            let tools = count(service.profile.tools.len(), "simulated tool");
            eprintln!("{} with {tools}, listening on http://{}", one_line(&name), listener.local_addr()?);
            service.serve(listener).await
        };
        let served = tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serve));
        served.map_err(|error| Failure::unfinished(format!("cannot serve on port {}: {error}", self.port)))?;
        Ok(Finished::Done)
    }
}
