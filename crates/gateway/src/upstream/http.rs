//! The Streamable HTTP transport, towards a server.

use std::error::Error;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use futures::StreamExt;
use reqwest::{Client, RequestBuilder, Response};
use tokio::task::AbortHandle;
use url::Url;
use wardsmith_service::client_for;

use super::inbox::Inbox;
use super::{Outgoing, UpstreamError};
use crate::headers;
use crate::revision::{Revision, key};
use crate::wire::{Message, meta};

/// How long to wait for the acceptance of a message that has no answer.
const WRITE_LIMIT: Duration = Duration::from_secs(10);
const CLOSE_LIMIT: Duration = Duration::from_secs(2);
const MAX_RESUMPTIONS: usize = 100;

pub(super) struct Http {
    client: Client,
    url: Url,
    /// The gateway's own credentials for this server. Nothing of a client's is ever added.
    headers: HeaderMap,
    max_bytes: usize,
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
    pub fn new(
        url: &Url,
        headers: &HeaderMap,
        max_bytes: usize,
        inbox: Arc<Inbox>,
    ) -> Result<Arc<Self>, UpstreamError> {
        let (session, revision, listening) = Default::default();
        let (client, url, headers) =
            (client_for(url).map_err(UpstreamError::Unreachable)?, url.clone(), headers.clone());
        Ok(Arc::new(Self { client, url, headers, max_bytes, inbox, session, revision, listening }))
    }

    pub fn settle(&self, revision: Revision) {
        let _ = self.revision.set(revision);
    }

    pub fn is_stateless(&self) -> bool {
        self.revision.get().is_some_and(|revision| revision.is_stateless())
    }

    /// Posts a request, and delivers what comes back from a task of its own.
    pub fn request(self: &Arc<Self>, id: u64, request: Outgoing) -> AbortHandle {
        let Outgoing { method, params, headers: for_params, .. } = request;
        let mut described = HeaderMap::new();
        if meta(&params, key::VERSION).is_some() {
            described = for_params;
            headers::describe(&mut described, &method, &params);
            described.insert(headers::VERSION, HeaderValue::from_static(Revision::STATELESS.name()));
        }
        let opens_session = method == "initialize";
        let post = self.post(&Message::Request { id: id.into(), method, params }).headers(described);
        let this = self.clone();
        let reading = async move {
            let ended = UpstreamError::Ended("ended its response without an answer".into());
            let error = this.read_answer(id, post, opens_session).await.err().unwrap_or(ended);
            if matches!(error, UpstreamError::SessionExpired) {
                this.inbox.retire();
            }
            this.inbox.finish(id, Err(error));
        };
        tokio::spawn(reading).abort_handle()
    }

    async fn read_answer(&self, id: u64, post: RequestBuilder, opens_session: bool) -> Result<(), UpstreamError> {
        let mut response = post.send().await.map_err(unreachable)?;
        let status = response.status();
        if status == StatusCode::NOT_FOUND && self.session.get().is_some() {
            return Err(UpstreamError::SessionExpired);
        }
        if let (true, Some(session)) = (opens_session && status.is_success(), response.headers().get(headers::SESSION))
        {
            let _ = self.session.set(session.clone());
        }
        match headers::media_type(response.headers()).as_deref() {
            _ if matches!(status.as_u16(), 401 | 403) => Err(UpstreamError::Status(status.as_u16())),
            Some("application/json") => match Message::parse(&self.body(response).await?) {
                Ok(Message::Response { reply, .. }) if status.is_success() || reply.is_err() => {
                    self.inbox.finish(id, Ok(reply));
                    Ok(())
                }
                _ if !status.is_success() => Err(UpstreamError::Status(status.as_u16())),
                Ok(_) => Err(UpstreamError::Protocol("its answer is not a response".into())),
                Err(malformed) => Err(UpstreamError::Protocol(malformed.error.message().to_owned())),
            },
            _ if !status.is_success() => Err(UpstreamError::Status(status.as_u16())),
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
                Ok(())
            }
            _ => Err(UpstreamError::Protocol("its answer is neither JSON nor an event stream".into())),
        }
    }

    async fn body(&self, mut response: Response) -> Result<Vec<u8>, UpstreamError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > self.max_bytes {
                return Err(self.too_large());
            }
        }
        Ok(body)
    }

    fn too_large(&self) -> UpstreamError {
        UpstreamError::Protocol(format!("the message is larger than the limit of {} bytes", self.max_bytes))
    }

    /// Delivers each event on its own, until the stream ends or breaks.
    async fn read_events(&self, response: Response, of: Option<u64>, at: &mut Bookmark) -> Result<(), UpstreamError> {
        let unparsed = AtomicUsize::new(0);
        let bytes = response.bytes_stream().take_while(|chunk| {
            let length = chunk.as_ref().map_or(0, |chunk| chunk.len());
            std::future::ready(unparsed.fetch_add(length, Relaxed) + length <= self.max_bytes)
        });
        let mut events = std::pin::pin!(sse_stream::SseByteStream::new(bytes));
        while let Some(Ok(event)) = events.next().await {
            unparsed.store(0, Relaxed);
            at.event = event.id.or(at.event.take());
            at.retry = event.retry.map(Duration::from_millis).or(at.retry);
            let is_message = event.event.is_none_or(|kind| kind.is_empty() || kind == "message");
            if let Some(data) = event.data.filter(|data| is_message && !data.trim().is_empty()) {
                self.inbox.deliver(Message::parse(data.as_bytes()), of);
            }
            if of.is_some_and(|id| !self.inbox.awaits(id)) {
                // Reading to the end lets the connection be used again, but a server may never end it.
                let _ = tokio::time::timeout(Duration::from_millis(100), events.next()).await;
                return Ok(());
            }
        }
        if unparsed.load(Relaxed) > self.max_bytes { Err(self.too_large()) } else { Ok(()) }
    }

    /// Keeps a GET stream open for what a server of the handshake era sends unasked.
    pub async fn listen(self: &Arc<Self>) {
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
        let _ = tokio::time::timeout(Duration::from_millis(250), first_try).await;
    }

    pub fn stop_listening(&self) {
        self.listening.get().inspect(|listening| listening.abort());
    }

    async fn get(&self, bookmark: &Bookmark) -> Result<Response, UpstreamError> {
        let mut get = self.start(Method::GET).header(ACCEPT, "text/event-stream");
        if let Some(event) = &bookmark.event {
            get = get.header("last-event-id", event);
        }
        let response = get.send().await.map_err(unreachable)?;
        let is_stream = headers::media_type(response.headers()).as_deref() == Some("text/event-stream");
        let status = response.status();
        if status.is_success() && is_stream { Ok(response) } else { Err(UpstreamError::Status(status.as_u16())) }
    }

    pub async fn write(&self, message: Message) {
        if let Err(error) = self.post(&message).timeout(WRITE_LIMIT).send().await {
            tracing::warn!("a server {}", unreachable(error));
        }
    }

    pub async fn close(&self) {
        self.stop_listening();
        if self.session.get().is_some() {
            let _ = self.start(Method::DELETE).timeout(CLOSE_LIMIT).send().await;
        }
    }

    fn post(&self, message: &Message) -> RequestBuilder {
        let post = self.start(Method::POST).header(CONTENT_TYPE, "application/json");
        post.header(ACCEPT, "application/json, text/event-stream").body(message.to_bytes())
    }

    fn start(&self, method: Method) -> RequestBuilder {
        let mut all = self.headers.clone();
        if let Some(session) = self.session.get() {
            all.insert(headers::SESSION, session.clone());
        }
        if let Some(revision) = self.revision.get() {
            all.insert(headers::VERSION, HeaderValue::from_static(revision.name()));
        }
        self.client.request(method, self.url.clone()).headers(all)
    }
}

/// Gives the root cause, and not the URL, which may hold a key.
fn unreachable(error: reqwest::Error) -> UpstreamError {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source()).last();
    UpstreamError::Unreachable(root.map(ToString::to_string).unwrap_or_default())
}
