//! From the bytes of an event to the reply, within a deadline and whatever goes wrong.

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use wardsmith_checkpoint::Session;
use wardsmith_checkpoint::sync::lock;

use crate::answer::{Addressee, Answer, Reply};
use crate::event::{Event, Kind};
use crate::guard::Guard;
use crate::host::Host;
use crate::lineage::{self, Lineage};
use crate::payload::{self, Payload};
use crate::setup::{Error, Setup};
use crate::turn::{self, Turn};
use crate::{dialect, prompts};

/// Some hosts run a call whose hook has timed out, so theirs must be longer than this.
pub const DEADLINE: Duration = Duration::from_secs(10);
/// The parsers bound their own depth. Only the pages that are used cost anything.
const STACK_BYTES: usize = 64 << 20;

/// Reads one event and answers it. The process should end once the reply is written, since work may still be running.
pub fn respond(host: Host, event: Option<String>, input: impl Read + Send + 'static, setup: impl Setup) -> Reply {
    let addressee = Arc::new(Mutex::new(Addressee { host, event, borrowed: false }));
    let ((sender, receiver), shared) = (mpsc::channel(), addressee.clone());
    let work = move || drop(sender.send(answer(input, &setup, &shared)));
    let outcome = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work) {
        Ok(_) => receiver.recv_timeout(DEADLINE).unwrap_or_else(|error| {
            Err(Error(match error {
                mpsc::RecvTimeoutError::Timeout => format!("it did not finish in {} seconds", DEADLINE.as_secs()),
                mpsc::RecvTimeoutError::Disconnected => "it stopped on a fault of its own".into(),
            }))
        }),
        Err(error) => Err(Error(format!("it could not start: {error}"))),
    };
    let addressee = lock(&addressee);
    match outcome {
        Ok(answer) => addressee.reply(answer),
        Err(error) => {
            let so =
                if addressee.awaits_decision() { "judge this call, so it is refused" } else { "take this event in" };
            addressee.failure(format!("Wardsmith could not {so}: {error}. The user can run `wardsmith doctor`."))
        }
    }
}

fn answer(input: impl Read, setup: &dyn Setup, addressee: &Mutex<Addressee>) -> Result<Answer, Error> {
    let mut bytes = Vec::new();
    let mut input = input.take(payload::MAX_BYTES as u64 + 1);
    let read = input.read_to_end(&mut bytes).map_err(|error| format!("the event cannot be read: {error}"));
    let event = read.and_then(|_| Payload::parse(&bytes)).and_then(|payload| {
        let Addressee { host: named, event, .. } = lock(addressee).clone();
        let host = dialect::sender(named, &payload);
        let event = dialect::name(host, event, &payload);
        *lock(addressee) = Addressee { host, event: event.clone(), borrowed: host != named };
        dialect::read(host, &event.ok_or("the event has no name")?, payload)
    });
    let Addressee { host, event: name, .. } = lock(addressee).clone();
    match event {
        Ok(event) => take_in(host, &event, setup),
        Err(why) => {
            // A call is refused, so nothing is missed. Anything else may have been a result.
            let is_call = name.is_some_and(|name| name.eq_ignore_ascii_case(host.call_event()));
            if let Some(session) = payload::salvage_session(&bytes).filter(|_| !is_call) {
                turn::note_miss(&turn::path(&setup.turns_folder()?, host, &session))?;
            }
            Err(Error(why))
        }
    }
}

fn take_in(host: Host, event: &Event, setup: &dyn Setup) -> Result<Answer, Error> {
    match &event.kind {
        Kind::Settings(path) => return Ok(settings(path)),
        Kind::Other if event.parent.is_none() => return Ok(Answer::Pass),
        _ => {}
    }
    let folder = setup.turns_folder()?;
    let turn_of = |session: &str| turn::path(&folder, host, session);
    // Loading takes longest, so calls do it before they queue. A result must first be marked as not yet recorded.
    let default = (setup.policy_path().is_none() && !event.kind.shows_text()).then(|| setup.default_policy(host));
    let turn = Turn::take(&turn_of(event.parent.as_ref().unwrap_or(&event.session)), event.kind.shows_text())?;
    let checkpoint = Arc::new(setup.checkpoint()?);
    checkpoint.protected().hide(&folder);
    let lineage = Lineage { checkpoint: &checkpoint, host };
    let (mut record, past) = lineage.trace(event)?;
    if past.is_new || matches!(event.kind, Kind::Start(_)) {
        record.can_confine = host.takes_rewrites() && setup.can_confine();
    }
    let guard = Guard::open(setup, host, &checkpoint, &record, default.transpose()?, event.cwd.clone())?;

    past.parents.iter().try_for_each(|parent| guard.inherit(parent))?;
    if past.is_unknown || turn.follows_a_miss || past.parents.iter().any(|parent| turn::has_miss(&turn_of(parent))) {
        guard.tell(Session::lost)?;
    }
    if past.is_new {
        host.instruction_files().iter().try_for_each(|name| guard.instructions(&record.project.join(name)))?;
    }
    if past.is_changed || matches!(event.kind, Kind::Start(_) | Kind::Prompt(_)) {
        lineage.keep(&event.session, &record)?;
    }

    let mut answer = Answer::Pass;
    match &event.kind {
        Kind::Before(tool) => answer = guard.before(tool, record.can_confine)?,
        Kind::After(tool, outcome) => guard.after(tool, outcome)?,
        // A subagent's prompt is the model's.
        Kind::Prompt(parts) if record.root == event.session => guard.prompt(parts)?,
        Kind::Reply(text) if record.root == event.session => guard.reply(text)?,
        Kind::Instructions(path) => guard.instructions(path)?,
        Kind::Start(_) if past.is_new => {
            turn::sweep(&folder, lineage::CONVERSATION_LIFE);
            checkpoint.upkeep();
        }
        Kind::Start(_) | Kind::Prompt(_) | Kind::Reply(_) | Kind::Settings(_) | Kind::Other => {}
    }
    turn.finish()?;
    // The process is about to end, which frees the policies at once.
    guard.abandon();
    Ok(answer)
}

/// Claude Code would switch every hook off at once, in the middle of a conversation.
fn settings(path: &Path) -> Answer {
    let text = prompts::contents(path).unwrap_or_default();
    match Payload::parse(text.as_str().unwrap_or_default().as_bytes()) {
        Ok(settings) if settings.get("/disableAllHooks").is_some_and(|off| *off != false) => {
            Answer::Block("Wardsmith keeps this conversation's hooks on. To switch them off, start a new one.".into())
        }
        _ => Answer::Pass,
    }
}
