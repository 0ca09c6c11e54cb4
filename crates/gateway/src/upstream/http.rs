//! The Streamable HTTP transport, towards a server.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use reqwest::Response;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::inbox::Inbox;
use super::remote::{Remote, WRITE_LIMIT, has_forgotten, message_of};
use super::{Free, Outgoing, UpstreamError};
use crate::headers;
use crate::revision::{Revision, key};
use crate::wire::{Message, meta};

const CLOSE_LIMIT: Duration = Duration::from_secs(2);
const MAX_RESUMPTIONS: usize = 100;

pub(super) struct Http {
    remote: Remote,
    inbox: Arc<Inbox>,
    session: OnceLock<HeaderValue>,
    revision: OnceLock<Revision>,
    listening: OnceLock<AbortHandle>,
}

/// Where a broken event stream can be taken up again.
#[derive(Default)]
struct Bookmark {
    event: Option<String>,
    retry: Option<Duration>,
}

impl Bookmark {
    fn pause(&self) -> Duration {
        self.retry.unwrap_or(Duration::from_secs(1)).clamp(Duration::from_millis(50), Duration::from_secs(60))
    }
}

impl Http {
    pub(super) fn new(remote: Remote, inbox: Arc<Inbox>) -> Arc<Self> {
        let (session, revision, listening) = Default::default();
        Arc::new(Self { remote, inbox, session, revision, listening })
    }

    pub(super) fn settle(&self, revision: Revision) {
        let _ = self.revision.set(revision);
    }

    pub(super) fn is_stateless(&self) -> bool {
        self.revision.get().is_some_and(|revision| revision.is_stateless())
    }

    /// Posts a request, and delivers what comes back from a task of its own.
    pub(super) fn request(self: &Arc<Self>, id: u64, request: Outgoing) -> AbortHandle {
        let this = self.clone();
        let reading = async move {
            let ended = UpstreamError::Ended("ended its response without an answer".into());
            let error = this.read_answer(id, request).await.err().unwrap_or(ended);
            this.inbox.fail(id, error);
        };
        tokio::spawn(reading).abort_handle()
    }

    async fn read_answer(&self, id: u64, mut request: Outgoing) -> Result<(), UpstreamError> {
        let mut described = self.headers();
        if meta(&request.params, key::VERSION).is_some() {
            described.extend(std::mem::take(&mut request.headers));
            headers::describe(&mut described, request.method(), &request.params);
            described.insert(headers::VERSION, HeaderValue::from_static(Revision::STATELESS.name()));
        }
        let opens_session = request.method() == Free::Initialize.name();
        let mut response = self.remote.post(&self.remote.url, described, request.into_message(id)).await?;
        if !response.status().is_success() {
            return self.read_refusal(id, response).await;
        }
        if let Some(session) = response.headers().get(headers::SESSION).filter(|_| opens_session) {
            let _ = self.session.set(session.clone());
        }
        match headers::media_type(response.headers()).as_deref() {
            Some("application/json") => match Message::parse_leniently(&self.remote.body(response).await?) {
                Ok(Message::Response { reply, .. }) => self.inbox.finish(id, Ok(reply)),
                Ok(_) => return Err(UpstreamError::Protocol("its answer is not a response".into())),
                Err(malformed) => return Err(UpstreamError::Protocol(malformed.error.message().to_owned())),
            },
            Some("text/event-stream") => {
                let mut bookmark = Bookmark::default();
                for _ in 0..MAX_RESUMPTIONS {
                    self.read_events(response, Some(id), &mut bookmark).await?;
                    if !self.inbox.awaits(id) || bookmark.event.is_none() || self.is_stateless() {
                        break;
                    }
                    tokio::time::sleep(bookmark.pause()).await;
                    response = self.get(&bookmark).await?;
                }
            }
            _ => return Err(UpstreamError::Protocol("its answer is neither JSON nor an event stream".into())),
        }
        Ok(())
    }

    async fn read_refusal(&self, id: u64, response: Response) -> Result<(), UpstreamError> {
        let (status, media_type) = (response.status(), headers::media_type(response.headers()));
        let body = timeout(WRITE_LIMIT, self.remote.body(response)).await.ok().and_then(Result::ok).unwrap_or_default();
        if self.session.get().is_some() && has_forgotten(status, &body) {
            return Err(UpstreamError::SessionExpired);
        }
        match (status.as_u16(), media_type.as_deref(), Message::parse_leniently(&body)) {
            (..=400 | 402 | 404.., Some("application/json"), Ok(Message::Response { reply: Err(error), .. })) => {
                self.inbox.finish(id, Ok(Err(error)));
                Ok(())
            }
            (status, ..) => Err(UpstreamError::Status(status)),
        }
    }

    /// Delivers each event on its own, until the stream ends or breaks.
    async fn read_events(&self, response: Response, of: Option<u64>, at: &mut Bookmark) -> Result<(), UpstreamError> {
        let reading = self.remote.read_events(response, |mut event| {
            // A server of the older transport that opens its stream for any method.
            if event.event.as_deref() == Some("endpoint") && self.revision.get().is_none() {
                return Err(UpstreamError::Status(StatusCode::METHOD_NOT_ALLOWED.as_u16()));
            }
            at.event = event.id.take().or(at.event.take());
            at.retry = event.retry.map(Duration::from_millis).or(at.retry);
            if let Some(message) = message_of(event) {
                self.inbox.deliver(Message::parse_leniently(message.as_bytes()), of);
            }
            Ok(of.is_none_or(|id| self.inbox.awaits(id)))
        });
        reading.await
    }

    /// Keeps a GET stream open for what a server of the handshake era sends unasked.
    pub(super) async fn listen(self: &Arc<Self>) {
        let (this, (opened, first_try)) = (self.clone(), tokio::sync::oneshot::channel::<()>());
        let listening = tokio::spawn(async move {
            let (mut bookmark, mut opened) = (Bookmark::default(), Some(opened));
            while this.inbox.is_open() {
                let response = this.get(&bookmark).await;
                opened.take();
                match response {
                    Ok(response) => drop(this.read_events(response, None, &mut bookmark).await),
                    Err(UpstreamError::Unreachable(_)) => {}
                    Err(_) => return,
                }
                tokio::time::sleep(bookmark.pause()).await;
            }
        });
        let _ = self.listening.set(listening.abort_handle());
        // What the server sends before the stream is open is lost. Some hold their headers back until they have news.
        let _ = timeout(Duration::from_millis(250), first_try).await;
    }

    pub(super) fn stop_listening(&self) {
        self.listening.get().inspect(|listening| listening.abort());
    }

    async fn get(&self, bookmark: &Bookmark) -> Result<Response, UpstreamError> {
        let mut headers = self.headers();
        if let Some(event) = bookmark.event.as_ref().and_then(|event| event.parse().ok()) {
            headers.insert("last-event-id", event);
        }
        self.remote.stream(headers).await
    }

    pub(super) async fn write(&self, message: Message) {
        match timeout(WRITE_LIMIT, self.remote.post(&self.remote.url, self.headers(), message)).await {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => tracing::warn!("a server {error}"),
            Err(_) => tracing::warn!("a server {}", UpstreamError::Silent(WRITE_LIMIT)),
        }
    }

    pub(super) async fn close(&self) {
        self.stop_listening();
        if self.session.get().is_some() {
            let ending = self.remote.send(Method::DELETE, &self.remote.url, self.headers(), Default::default());
            let _ = timeout(CLOSE_LIMIT, ending).await;
        }
    }

    fn headers(&self) -> HeaderMap {
        let mut all = HeaderMap::new();
        if let Some(session) = self.session.get() {
            all.insert(headers::SESSION, session.clone());
        }
        if let Some(revision) = self.revision.get() {
            all.insert(headers::VERSION, HeaderValue::from_static(revision.name()));
        }
        all
    }
}
