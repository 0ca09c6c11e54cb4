//! A call before it runs, and its result.

use std::time::Duration;

use serde_json::{Value, json};
use wardsmith_checkpoint::{self as checkpoint, Attempt, Fault, Permit, Refusal, digest};
use wardsmith_core::Call;
use wardsmith_policy::Verdict;

use crate::answer::Answer;
use crate::confined::Confiner;
use crate::event::{Outcome, ToolUse};
use crate::guard::Guard;
use crate::host::Host;
use crate::setup::Error;

/// How long a host's question may stay open, and the call then run.
const QUESTION_LIFE: Duration = Duration::from_secs(24 * 3600);
/// How long the other events of an approved call may take to arrive.
const APPROVED_LIFE: Duration = Duration::from_secs(60);

/// A call as the policy is to see it.
struct Subject {
    call: Call,
    /// `SERVER__tool`, if it is an MCP server's.
    mcp_name: Option<String>,
    cwd: Option<String>,
    /// It came wrapped in `wardsmith confine`.
    was_confined: bool,
}

impl Guard<'_> {
    pub(crate) fn before(&self, tool: &ToolUse, can_confine: bool) -> Result<Answer, Error> {
        if !tool.call.arguments.is_object() {
            return Err(Error("the call's arguments are missing, or cannot be read as an object".into()));
        }
        let confiner = self.confiner(tool)?;
        let subject = self.subject(tool, confiner.as_ref());
        self.note_scheduled(&subject.call)?;
        let gateway = subject.mcp_name.as_deref().and_then(|name| self.gateway_for(name));
        gateway.iter().try_for_each(|gateway| self.hand_over(gateway, &subject.call.arguments))?;
        let can_confine = can_confine && confiner.is_some();
        let permits = match self.judge(tool, &subject, can_confine, gateway.is_some())? {
            Ok(permits) => permits,
            Err(refusals) => return self.refuse(tool, &subject, refusals),
        };
        if self.host == Host::Codex {
            // Codex tells us nothing more of a call that fails or keeps running, though the model reads its output.
            self.tell(|session| session.result_in(&subject.call, subject.cwd.as_deref(), &json!("")))?;
        }
        if self.host.asks() && tool.id.is_none() {
            // An earlier question about the same call was turned down, or its result would have come.
            self.checkpoint.take::<Value>(&self.question_key(tool, &subject))?;
        }
        let Some(confiner) = confiner.filter(|_| subject.was_confined || permits.iter().any(Permit::needs_confinement))
        else {
            return Ok(Answer::Pass);
        };
        let mut hosts = permits.first().map(|permit| permit.hosts().to_vec()).unwrap_or_default();
        hosts.retain(|host| permits.iter().all(|permit| !permit.needs_confinement() || permit.hosts().contains(host)));
        let line = confiner.wrap(subject.call.arguments["command"].as_str().unwrap_or_default(), self.project, &hosts);
        let mut arguments = tool.call.arguments.clone();
        arguments["command"] = line.ok_or(Error("the command cannot be quoted to run confined".into()))?.into();
        Ok(Answer::Rewrite(arguments))
    }

    pub(crate) fn after(&self, tool: &ToolUse, outcome: &Outcome) -> Result<(), Error> {
        let subject = self.subject(tool, self.confiner(tool)?.as_ref());
        let question = self.host.asks().then(|| self.checkpoint.take::<Question>(&self.question_key(tool, &subject)));
        if let Some(question) = question.transpose()?.flatten() {
            self.settle(question, &subject, outcome)?;
        }
        Ok(self.tell(|session| session.result_in(&subject.call, subject.cwd.as_deref(), &outcome.value))?)
    }

    /// The permit of every policy, or else the refusals, each with its policy's rank.
    fn judge(&self, tool: &ToolUse, subject: &Subject, can_confine: bool, has_gateway: bool) -> Result<Ruling, Fault> {
        let approved_key = |id: &String| format!("hook-approved:{}:{}:{id}", self.host, self.root);
        let (mut permits, mut refusals) = (Vec::<Permit>::new(), Vec::new());
        for (rank, mut session) in self.sessions().enumerate() {
            // A gateway stands in for the user's policy, and a repository's may still tighten that.
            if has_gateway && rank == 0 {
                session.made(&subject.call, subject.cwd.as_deref(), true)?;
                continue;
            }
            match session.call(&subject.attempt(can_confine)) {
                Ok(permit) => permits.push(permit),
                Err(refusal) => refusals.push((rank, refusal)),
            }
        }
        // A person approves a call once, though two policies, two hooks or two of its steps may hold it.
        let mut is_approved = permits.iter().any(Permit::is_approved);
        if let Some(id) = tool.id.as_ref().filter(|_| is_approved) {
            self.checkpoint.keep(approved_key(id), &subject.fingerprint(), APPROVED_LIFE)?;
        } else if !refusals.is_empty() {
            let approved = |id: &Option<String>| {
                id.as_ref().map_or(Ok(None), |id| self.checkpoint.recall::<String>(&approved_key(id)))
            };
            is_approved |= approved(&tool.within)?.is_some() || approved(&tool.id)? == Some(subject.fingerprint());
        }
        let is_open = |refusal: &Refusal| !refusal.held.as_ref().is_some_and(checkpoint::Approval::needs_a_name);
        if is_approved && refusals.iter().all(|(_, refusal)| refusal.verdict == Verdict::Ask && is_open(refusal)) {
            let held = refusals.drain(..).map(held).collect();
            self.carry_out(held, subject, "the approval of the same call")?;
        }
        Ok(if refusals.is_empty() { Ok(permits) } else { Err(refusals) })
    }

    fn refuse(&self, tool: &ToolUse, subject: &Subject, mut refusals: Vec<Ranked>) -> Result<Answer, Error> {
        // The sort is stable, so among equals the user's own policy speaks.
        refusals.sort_by_key(|(_, refusal)| std::cmp::Reverse(refusal.verdict));
        let Some((rank, refusal)) = refusals.first() else { return Ok(Answer::Pass) };
        let whose = if *rank > 0 { " The rule is in this repository's policy." } else { "" };
        // Whoever answers the host's prompt has proved no name.
        let needs_a_name =
            |(_, refusal): &Ranked| refusal.held.as_ref().is_some_and(checkpoint::Approval::needs_a_name);
        if refusal.verdict != Verdict::Ask || !self.host.asks() || refusals.iter().any(needs_a_name) {
            return Ok(Answer::Deny(format!("{refusal}{whose}")));
        }
        let stakes = refusal
            .held
            .as_ref()
            .map(|held| held.stakes() + &self.checkpoint.how_to_stop_asking(held).unwrap_or_default());
        let stakes = stakes.unwrap_or_default();
        let reason = refusal.reason.trim_end_matches('.');
        let question = format!("Wardsmith asks you (rule {}): {reason}.{whose}{stakes}", refusal.rule);
        let held: Question = refusals.into_iter().map(held).collect();
        self.checkpoint.keep(self.question_key(tool, subject), &held, QUESTION_LIFE)?;
        Ok(Answer::Ask(question))
    }

    /// A call that the host asked about has run, so a person said yes.
    fn settle(&self, question: Question, subject: &Subject, outcome: &Outcome) -> Result<(), Fault> {
        if !outcome.succeeded {
            // A refusal can be reported as a failure too, so this counts against the conversation and grants nothing.
            let mut held =
                self.sessions().enumerate().filter(|(rank, _)| question.iter().any(|(held, _)| held == rank));
            return held.try_for_each(|(_, mut session)| session.made(&subject.call, subject.cwd.as_deref(), false));
        }
        self.carry_out(question, subject, &format!("a person, in {}'s own prompt", self.host))?;
        self.tell(|session| session.approve(&subject.call, subject.cwd.as_deref()))
    }

    /// Answers the requests that a held call left, and uses them up, so that it is audited and paid for.
    fn carry_out(&self, held: Question, subject: &Subject, by: &str) -> Result<(), Fault> {
        for (rank, request) in held {
            let Some(mut session) = self.sessions().nth(rank) else { continue };
            let is_answered =
                request.map_or(Ok(false), |id| self.checkpoint.answer(&id, checkpoint::Answer::Once, by))?;
            if !is_answered || session.call(&subject.attempt(false)).is_err() {
                session.made(&subject.call, subject.cwd.as_deref(), false)?;
            }
        }
        Ok(())
    }

    fn question_key(&self, tool: &ToolUse, subject: &Subject) -> String {
        format!(
            "hook-question:{}",
            digest::of_json(&json!([self.host.name(), self.root, tool.id, subject.fingerprint()]))
        )
    }

    /// How to confine this call, if the host would run it so.
    fn confiner(&self, tool: &ToolUse) -> Result<Option<Confiner>, Error> {
        let is_shell = tool.call.tool == self.host.shell_tool() && tool.call.arguments["command"].is_string();
        let confiner = (is_shell && self.host.takes_rewrites()).then(|| self.setup.confiner()).transpose()?;
        Ok(confiner.map(|confiner| Confiner { policy: confiner.policy.filter(|_| self.chosen.is_some()), ..confiner }))
    }

    fn subject(&self, tool: &ToolUse, confiner: Option<&Confiner>) -> Subject {
        let (mut call, mut cwd) = (tool.call.clone(), self.cwd.clone());
        let original = confiner.and_then(|confiner| confiner.unwrap(call.arguments["command"].as_str()?));
        let was_confined = original.map(|command| call.arguments["command"] = command.into()).is_some();
        if let Some(argument) = tool.folder_argument.filter(|_| call.tool == self.host.shell_tool())
            && let Some(folder) = call.arguments[argument].as_str()
        {
            // Made absolute, or the policy would take it from itself.
            cwd.push(folder);
            call.arguments[argument] = cwd.to_string_lossy().into();
        }
        if let Some(name) = self.mcp_name(&call.tool) {
            call.tool = name;
        }
        let mcp_name = call.tool.strip_prefix("mcp__").map(str::to_owned);
        // `analyze` calls a server's tool `SERVER__tool`.
        if let Some(name) = mcp_name.as_ref().filter(|name| name.contains("__") && self.lists(name)) {
            call.tool.clone_from(name);
        }
        Subject { call, mcp_name, cwd: cwd.to_str().map(str::to_owned), was_confined }
    }
}

/// A refusal, with the rank of the policy that gave it.
type Ranked = (usize, Box<Refusal>);
type Ruling = Result<Vec<Permit>, Vec<Ranked>>;
/// For each policy that holds a call, its rank and the request that it left.
type Question = Vec<(usize, Option<String>)>;

fn held((rank, refusal): Ranked) -> (usize, Option<String>) {
    (rank, refusal.held.map(|request| request.id))
}

impl Subject {
    fn attempt(&self, can_confine: bool) -> Attempt {
        let mut attempt = Attempt::tool(self.call.clone());
        (attempt.local, attempt.cwd, attempt.can_confine) = (true, self.cwd.clone(), can_confine);
        attempt
    }

    fn fingerprint(&self) -> String {
        digest::of_json(&json!([self.call.tool, self.call.arguments]))
    }
}
