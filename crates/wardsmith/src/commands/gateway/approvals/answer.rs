//! Answers one request at a terminal.

use wardsmith_checkpoint::{Answer, Approval, Approver, Checkpoint, Reply, Span, Width, describe};

use super::{Person, Place, the_one};
use crate::exit::Failure;
use crate::terminal::{print, printable};

/// How far an approval goes.
#[derive(clap::Args)]
pub(crate) struct Reach {
    /// Do not ask again about its recipients, paths or form of command, for this long
    #[arg(long = "for", value_name = "SPAN", value_parser = ["conversation", "project"])]
    span: Option<String>,
    /// Take in the whole host, repository or folder; for the conversation, unless --for says otherwise
    #[arg(long)]
    wide: bool,
    /// Short for --for conversation
    #[arg(long, conflicts_with = "span")]
    always: bool,
}

impl Reach {
    pub(crate) fn answer(&self) -> Answer {
        let width = if self.wide { Width::Wide } else { Width::Exact };
        match self.span.as_deref() {
            Some("project") => Answer::Lasting(Span::Project, width),
            None if !self.wide && !self.always => Answer::Once,
            _ => Answer::Lasting(Span::Conversation, width),
        }
    }
}

pub(super) fn give(place: &Place, person: &Person, id: &str, answer: Answer) -> Result<(), Failure> {
    let (approver, checkpoint) = (Approver::local(&person.present()?), place.existing()?);
    let held = find(&checkpoint, id, answer)?;
    let objection = approver.objection(&held.grounds.approvers, &held.caller).filter(|_| answer != Answer::Refuse);
    if let Some(why) = objection {
        return Err(Failure::input(format!("{why}, on the gateway's own page")));
    }
    let (shown, question) = match answer {
        Answer::Once => (format!("{held}\n{}", other_answers(&held)), "Allow this call once?".to_owned()),
        Answer::Refuse => (held.to_string(), "Refuse this call?".to_owned()),
        Answer::Lasting(span, width) => {
            let each_time = format!("rule {} asks each time; approve it once, or edit the policy", held.rule);
            let offer = describe(held.offer(width).ok_or(Failure::input(each_time))?);
            let span = if span == Span::Project { "project" } else { "conversation" };
            (format!("{held}\nFor this {span}, it would trust {offer}."), "Allow this call, and those?".to_owned())
        }
    };
    if !person.agrees(shown.trim_end(), &question)? {
        return print("Left unanswered.");
    }
    match checkpoint.answer_as(&held.ticket(), answer, &approver)? {
        Reply::Recorded(_) if answer == Answer::Refuse => print("Refused."),
        Reply::Recorded(_) if answer == Answer::Once => {
            print("Approved. If the agent is not still waiting, have it make the same call again.")
        }
        Reply::Recorded(_) => print("Approved. Such calls now pass, until `wardsmith approvals withdraw`."),
        Reply::TooLate(first) => Err(Failure::input(format!("it was already {first}"))),
        Reply::Changed => Err(Failure::input("the call has since been held anew; look at it again")),
        Reply::Forbidden(why) => Err(Failure::input(why)),
        Reply::Gone => Err(gone(id)),
    }
}

/// A request that waits, or one that was approved once and is now to be approved for good.
fn find(checkpoint: &Checkpoint, id: &str, answer: Answer) -> Result<Approval, Failure> {
    if let Some(waiting) = the_one(checkpoint.approvals()?, id, |held| &held.id)? {
        return Ok(waiting);
    }
    let closed = the_one(checkpoint.answered()?, id, |held| &held.id)?.ok_or_else(|| gone(id))?;
    match &closed.answered {
        Some(first) if first.answer == Answer::Once && matches!(answer, Answer::Lasting(..)) => Ok(closed),
        Some(first) => Err(Failure::input(format!("it was already {first}"))),
        None => Err(gone(id)),
    }
}

fn gone(id: &str) -> Failure {
    Failure::input(format!("no call `{id}` is waiting; it may have expired"))
}

/// The flags that would keep a call like this from being asked about again, a line each.
pub(super) fn other_answers(held: &Approval) -> String {
    if let Some(signers) = &held.grounds.signers {
        return format!("It needs --key, from {} of the warrant's {} approvers.\n", signers.need, signers.keys.len());
    }
    let line = |(width, what)| match width {
        Width::Exact => format!("With --for conversation or --for project, an approval trusts {what}.\n"),
        Width::Wide => format!("With --wide, it trusts {what}.\n"),
    };
    printable(&held.offers().map(line).collect::<String>())
}
