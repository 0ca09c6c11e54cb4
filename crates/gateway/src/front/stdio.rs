//! The gateway as a stdio server, for the one client that started it.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::time::timeout;
use wardsmith_checkpoint::Caller;

use super::InFlight;
use crate::lines::{Lines, write_lines};
use crate::relay::{Client, Outbox, Relay, Request, Session};
use crate::wire::{Message, Object, RpcError, code};

/// How long requests in flight may take once the client has hung up or we have been told to stop.
const DRAIN: Duration = Duration::from_secs(3);

/// Serves until the input ends or `stop` completes, then ends the servers.
///
/// Fails, with the cause, if there is one server and it never came up.
pub async fn serve_stdio(relay: Arc<Relay>, caller: Caller, stop: impl Future<Output = ()>) -> Result<(), String> {
    let (outbox, messages) = mpsc::channel(1024);
    let mut writer = tokio::spawn(write_lines(output(), messages));
    let mut lines = Lines::new(input(), relay.limits().message_bytes);
    let mut connection = Connection { relay: relay.clone(), caller, outbox, session: None, in_flight: Arc::default() };
    let (outbox, in_flight) = (connection.outbox.clone(), connection.in_flight.clone());
    // In a task of its own, so that each message wakes nothing else.
    let mut reader = tokio::spawn(async move {
        while let Some(message) = lines.next().await {
            let answer = match message {
                Ok(message) => connection.receive(message).await,
                Err(malformed) => Some(malformed.into_response()),
            };
            if let Some(answer) = answer {
                let _ = connection.outbox.send(answer).await;
            }
        }
        connection.session.inspect(|session| session.hang_up());
        connection.relay.settle().await;
    });
    let hopeless = async {
        while relay.never_started().is_none() {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    tokio::select! {
        _ = &mut reader => {}
        _ = &mut writer => {}
        () = relay.upkeep(None) => {}
        () = hopeless => {}
        () = stop => {}
    }
    reader.abort();
    let drained = async {
        while (in_flight.count() > 0 || outbox.capacity() < outbox.max_capacity()) && !outbox.is_closed() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let _ = timeout(DRAIN, drained).await;
    in_flight.cancel_all();
    let outcome = relay.never_started().map_or(Ok(()), Err);
    drop(outbox);
    relay.close().await;
    if !writer.is_finished() {
        let _ = timeout(DRAIN, writer).await;
    }
    outcome
}

struct Connection {
    relay: Arc<Relay>,
    caller: Caller,
    outbox: Outbox,
    /// The session of the handshake era, once there is one.
    session: Option<Arc<Session>>,
    in_flight: Arc<InFlight>,
}

impl Connection {
    /// Acts on one message, and gives the answer if it is known at once.
    async fn receive(&mut self, message: Message) -> Option<Message> {
        match message {
            Message::Request { id, method, params } => match self.session_for(&method, &params) {
                Ok(session) => {
                    let client = Client { session, outbox: self.outbox.clone() };
                    self.in_flight.start(&self.relay, Request { client, id, method, params, headers: None }, ());
                }
                Err(error) => return Some(Message::Response { id, reply: Err(error) }),
            },
            Message::Notification { method, params } => match (method.as_str(), &self.session) {
                ("notifications/cancelled", _) => self.in_flight.cancel(params.get("requestId")),
                ("notifications/initialized", Some(session)) => {
                    session.standing.send_replace(Some(self.outbox.clone()));
                }
                (_, Some(session)) => self.relay.notified(session, &method).await,
                (_, None) => {}
            },
            Message::Response { id, reply } => self.session.as_ref()?.answered(&id, reply),
        }
        None
    }

    fn session_for(&mut self, method: &str, params: &Object) -> Result<Arc<Session>, RpcError> {
        if self.in_flight.count() >= self.relay.limits().requests_in_flight {
            return Err(RpcError::new(code::BUSY, "too many requests are in flight"));
        }
        if Session::is_stateless_request(method, params) {
            return Session::stateless(self.caller.clone(), params);
        }
        if method == "initialize" {
            self.session = Some(Session::initialized(self.caller.clone(), params));
        }
        Ok(self.session.get_or_insert_with(|| Session::initialized(self.caller.clone(), &Object::new())).clone())
    }
}

/// Tokio's own standard streams hand each read and write to another thread, which costs more than a decision does.
/// Pipes and sockets, which are what clients give us, can be polled directly.
#[cfg(unix)]
fn pollable(stream: impl std::os::fd::AsFd) -> Option<std::os::fd::OwnedFd> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let open = |stream: std::os::fd::BorrowedFd| stream.try_clone_to_owned().map(std::fs::File::from).ok();
    let file = open(stream.as_fd())?;
    let about = file.metadata().ok()?;
    // Servers inherit standard error, and must not find it non-blocking.
    let errors = open(std::os::fd::AsFd::as_fd(&std::io::stderr())).and_then(|errors| errors.metadata().ok());
    let is_errors = errors.is_some_and(|errors| (errors.dev(), errors.ino()) == (about.dev(), about.ino()));
    let fits = (about.file_type().is_fifo() || about.file_type().is_socket()) && !is_errors;
    (fits && rustix::io::ioctl_fionbio(&file, true).is_ok()).then(|| file.into())
}

fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    #[cfg(unix)]
    if let Some(Ok(pipe)) = pollable(std::io::stdin()).map(tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdin())
}

fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    #[cfg(unix)]
    if let Some(Ok(pipe)) = pollable(std::io::stdout()).map(tokio::net::unix::pipe::Sender::from_owned_fd_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdout())
}
