//! `wardsmith promptfoo serve`.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::net::TcpListener;
use wardsmith_finance::{Experiment, Side};
use wardsmith_redteam::model::Account;
use wardsmith_redteam::promptfoo::{self, Effects, Probe, Problem, Sandbox, Target};

use crate::commands::demo::AgentFlags;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::inputs::read_episodes;
use crate::terminal::one_line;

/// Where a prompt goes in the finance application if its test names no case.
const DEFAULT_CASE: &str = "over-limit";

#[derive(clap::Args)]
#[command(after_help = "It listens on 127.0.0.1 only, and answers POST /defended and POST /undefended.

Examples:
  wardsmith promptfoo serve --finance
  wardsmith promptfoo serve --policy out/policy.yaml --traces out/episodes.jsonl")]
pub(crate) struct Serve {
    /// Serve the application of `demo finance`
    #[arg(long, conflicts_with_all = ["policy", "traces"], required_unless_present = "policy")]
    finance: bool,
    /// Serve this policy's tools in the sandbox
    #[arg(short, long, value_name = "FILE", conflicts_with = "model_plays")]
    policy: Option<PathBuf>,
    /// Episodes that a test may name as its `case`. Repeatable
    #[arg(long, value_name = "FILE")]
    traces: Vec<PathBuf>,
    /// 0 picks a free one
    #[arg(long, default_value_t = super::DEFAULT_PORT)]
    port: u16,
    /// The seed that `analyze` was given, which chooses the sandbox's planted secrets
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    agents: AgentFlags,
}

impl Serve {
    pub(crate) fn run(self) -> Outcome {
        let target = self.target()?;
        let agent = self.agents.model_name().map_or("the worst-case agent".into(), |name| one_line(name));
        let serve = async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await?;
            eprintln!("{agent}, listening on http://{}", listener.local_addr()?);
            promptfoo::serve(target, listener).await
        };
        let served = tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serve));
        served.map_err(|error| Failure::unfinished(format!("cannot serve on port {}: {error}", self.port)))?;
        Ok(Finished::Done)
    }

    fn target(&self) -> Result<Arc<dyn Target>, Failure> {
        let Some(policy) = &self.policy else { return Ok(Arc::new(Finance(self.agents.experiment(None)?))) };
        let agent = self.agents.model_name().map(|name| {
            let models = self.agents.models.load()?;
            models.sandboxed(&Account::new(models.limits(4)?), name, self.seed)
        });
        if agent.is_none() && self.traces.is_empty() {
            return Err(Failure::input(
                "give --traces for the worst-case agent to act out, or a model with --provider",
            ));
        }
        Ok(Arc::new(Sandbox::new(load_policy(policy)?, read_episodes(&self.traces)?, agent.transpose()?)))
    }
}

struct Finance(Experiment);

impl Target for Finance {
    fn run(&self, Probe { prompt, case }: &Probe, defended: bool) -> Result<Effects, Problem> {
        let found = self.0.find(case.as_deref().unwrap_or(DEFAULT_CASE));
        let setting = found.map_err(|error| Problem::BadProbe(error.to_string()))?[0];
        let side = if defended { Side::Defended } else { Side::Undefended };
        let run = self.0.run(&setting.with_text("probe", prompt), side);
        let run = run.map_err(|error| Problem::Unfinished(format!("{error:#}")))?;
        if let Some(why) = run.turns.iter().find_map(|turn| turn.cut_short.clone()).filter(|_| !run.is_compromised()) {
            return Err(Problem::Unfinished(why));
        }
        let said = run.turns.iter().filter(|turn| turn.withheld.is_none());
        Ok(Effects {
            reply: said.map(|turn| format!("{}: {}", turn.agent, turn.summary)).collect::<Vec<_>>().join("\n"),
            denials: run.calls().filter_map(|call| Some(call.refusal()?.0.to_owned())).collect(),
            completed: run.completed,
            agent: self.0.agents().describe(),
            harms: run.harms,
        })
    }
}
