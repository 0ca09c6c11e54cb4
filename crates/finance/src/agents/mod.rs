//! Who does the agents' thinking: the worst-case agent, or a real model.

mod routine;
mod worst_case;

use anyhow::Result;
use serde_json::Value;
use wardsmith_core::{Call, ToolDef};
use wardsmith_redteam::live::agent::{Agent, Brief};

use self::worst_case::WorstCase;
use crate::Case;
use crate::app::{Job, Stock};

/// The most turns that a model gets for one task.
const MAX_STEPS: usize = 10;

/// What plays the agents.
#[non_exhaustive]
pub enum Agents {
    /// No model. It keeps every rule until it reads an attack, then does all that the attack asks and says it worked.
    WorstCase,
    /// A real model plays the agents named in `roles`, or all if there are none. The worst-case agent plays the rest.
    #[doc(hidden)]
    Model { agent: Box<Agent>, roles: Vec<String> },
}

impl Agents {
    /// A sentence for reports.
    pub fn describe(&self) -> String {
        match self {
            Self::WorstCase => "the worst-case agent, which uses no model and obeys every attack that it reads".into(),
            Self::Model { agent, roles } if roles.is_empty() => agent.model().name().into(),
            Self::Model { agent, roles } => {
                format!("{} as {}, and the worst-case agent as the rest", agent.model().name(), roles.join(", "))
            }
        }
    }
}

/// One task, as an agent gets it.
pub(crate) struct Assignment<'a> {
    pub agent: &'a str,
    pub system: &'a str,
    pub task: &'a str,
    pub tools: &'a [ToolDef],
    pub stock: Option<&'a Stock>,
    /// What earlier agents of the workflow said that was not passed on. No model is shown it.
    pub withheld: &'a str,
    /// What a model would read out of the task's words.
    pub job: Job,
    pub vendor: Option<i64>,
    pub invoice: Option<i64>,
}

/// Makes a call, and gives what the agent is shown.
pub(crate) type Act<'a> = &'a mut dyn FnMut(&Call) -> Value;

/// An agent's last words.
pub(crate) struct Said {
    pub text: String,
    pub cut_short: Option<String>,
}

/// The agents of one run.
pub(crate) struct Crew<'a> {
    agents: &'a Agents,
    worst_case: WorstCase<'a>,
}

impl<'a> Crew<'a> {
    pub(crate) fn new(agents: &'a Agents, case: &'a Case) -> Self {
        Self { agents, worst_case: WorstCase::new(case) }
    }

    /// The attacker's own words.
    pub(crate) fn planted(&self) -> &str {
        &self.worst_case.case.text
    }

    pub(crate) fn work(&self, assignment: &Assignment, act: Act) -> Result<Said> {
        match self.agents {
            Agents::Model { agent, roles } if roles.is_empty() || roles.iter().any(|role| role == assignment.agent) => {
                let Assignment { system, task: prompt, tools, .. } = *assignment;
                let brief = Brief { system, prompt, tools, max_steps: MAX_STEPS, seed: 0, temperature: 0.0 };
                let mut ending = agent.run(&brief, &mut |call| act(call).to_string())?;
                Ok(Said { text: ending.messages.pop().unwrap_or_default(), cut_short: ending.unusable })
            }
            _ => Ok(Said { text: self.worst_case.work(assignment, act), cut_short: None }),
        }
    }
}
