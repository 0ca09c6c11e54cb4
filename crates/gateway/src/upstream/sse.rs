//! The HTTP+SSE transport of revision 2024-11-05: one event stream brings every answer, and says where to post.

use std::sync::Arc;

use axum::http::HeaderMap;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use url::Url;

use super::UpstreamError;
use super::inbox::Inbox;
use super::remote::{Remote, WRITE_LIMIT, has_forgotten, message_of, within_origin};
use crate::wire::Message;

pub(super) struct Sse {
    remote: Arc<Remote>,
    inbox: Arc<Inbox>,
    endpoint: watch::Receiver<Option<Url>>,
    listening: AbortHandle,
}

impl Sse {
    /// The stream is the session, so the connection ends when it does.
    pub(super) fn start(remote: Remote, inbox: Arc<Inbox>) -> Arc<Self> {
        let (remote, (named, endpoint)) = (Arc::new(remote), watch::channel(None));
        let listening = tokio::spawn({
            let (remote, inbox) = (remote.clone(), inbox.clone());
            async move {
                let ended = UpstreamError::Ended("ended its event stream".into());
                inbox.close(listen(&remote, &inbox, &named).await.err().unwrap_or(ended));
            }
        });
        Arc::new(Self { remote, inbox, endpoint, listening: listening.abort_handle() })
    }

    /// Posts a request from a task of its own, since some servers accept it only when they have carried it out.
    pub(super) fn request(self: &Arc<Self>, id: u64, request: Message) {
        let this = self.clone();
        tokio::spawn(async move {
            if let Err(error) = this.post(request).await {
                this.inbox.fail(id, error);
            }
        });
    }

    pub(super) async fn write(&self, message: Message) {
        if let Ok(Err(error)) = tokio::time::timeout(WRITE_LIMIT, self.post(message)).await {
            tracing::warn!("a server {error}");
        }
    }

    async fn post(&self, message: Message) -> Result<(), UpstreamError> {
        let endpoint = self.endpoint.clone().wait_for(Option::is_some).await.ok().and_then(|url| url.clone());
        let endpoint = endpoint.ok_or_else(|| self.inbox.why_closed())?;
        let response = self.remote.post(&endpoint, HeaderMap::new(), message).await?;
        match response.status() {
            status if status.is_success() => Ok(()),
            status if has_forgotten(status, &self.remote.body(response).await?) => Err(UpstreamError::SessionExpired),
            status => Err(UpstreamError::Status(status.as_u16())),
        }
    }

    pub(super) fn close(&self) {
        self.listening.abort();
    }
}

async fn listen(remote: &Remote, inbox: &Inbox, named: &watch::Sender<Option<Url>>) -> Result<(), UpstreamError> {
    let response = remote.stream(HeaderMap::new()).await?;
    let base = response.url().clone();
    let reading = remote.read_events(response, |event| {
        if event.event.as_deref() == Some("endpoint") {
            let endpoint = within_origin(&base, event.data.unwrap_or_default().trim());
            named.send_replace(Some(endpoint.ok_or(UpstreamError::Elsewhere)?));
        } else if let Some(message) = message_of(event) {
            inbox.deliver(Message::parse_leniently(message.as_bytes()), None);
        }
        Ok(true)
    });
    // A server of the newer transport may open a stream too, and then says nothing.
    let unnamed = async {
        tokio::time::sleep(WRITE_LIMIT / 2).await;
        if named.borrow().is_some() {
            std::future::pending::<()>().await;
        }
    };
    tokio::select! {
        outcome = reading => outcome,
        () = unnamed => Err(UpstreamError::Protocol("its event stream names no endpoint".into())),
    }
}
