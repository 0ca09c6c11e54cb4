//! HTTP towards one server, as a browser or an SDK would speak it: cookies, redirects and a signed-in user's token.

use std::error::Error;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, COOKIE, LOCATION, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use cookie_store::CookieStore;
use futures::StreamExt;
use reqwest::{Client, Response};
use sse_stream::Sse;
use url::Url;
use wardsmith_checkpoint::sync::lock;
use wardsmith_service::client_for;

use super::UpstreamError;
use crate::headers;
use crate::sign_in::{Challenge, Keyring};
use crate::wire::{Message, code};

/// How long to wait for the acceptance of a message that has no answer.
pub(super) const WRITE_LIMIT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
const MAX_COOKIES: usize = 50;

pub(super) struct Remote {
    client: Client,
    pub url: Url,
    /// The gateway's own credentials for this server. Nothing of a client's is ever added.
    headers: HeaderMap,
    /// `None` where the user gave an `Authorization` header.
    keyring: Option<Keyring>,
    /// This connection's alone, so that no other server or caller is sent them.
    cookies: Mutex<CookieStore>,
    /// The server redirects to its address with a slash added or dropped, so we go there at once.
    slashed: AtomicBool,
    max_bytes: usize,
}

impl Remote {
    pub(super) fn new(url: &Url, headers: &HeaderMap, max_bytes: usize) -> Result<Self, UpstreamError> {
        let client = client_for(url).map_err(UpstreamError::Unreachable)?;
        let keyring = Keyring::of(url).ok().filter(|_| !headers.contains_key(AUTHORIZATION));
        let (cookies, slashed) = Default::default();
        Ok(Self { client, url: url.clone(), headers: headers.clone(), keyring, cookies, slashed, max_bytes })
    }

    pub(super) async fn post(
        &self,
        to: &Url,
        mut headers: HeaderMap,
        message: Message,
    ) -> Result<Response, UpstreamError> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let body = message.to_bytes().into();
        drop(message);
        self.send(Method::POST, to, headers, body).await
    }

    /// Opens an event stream at the server's address.
    pub(super) async fn stream(&self, mut headers: HeaderMap) -> Result<Response, UpstreamError> {
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        let response = self.send(Method::GET, &self.url, headers, Bytes::new()).await?;
        let is_stream = headers::media_type(response.headers()).as_deref() == Some("text/event-stream");
        let status = response.status();
        if status.is_success() && is_stream { Ok(response) } else { Err(UpstreamError::Status(status.as_u16())) }
    }

    /// Sends a request, and once more with a renewed token if the server turned it away for want of one.
    pub(super) async fn send(
        &self,
        method: Method,
        to: &Url,
        own: HeaderMap,
        body: Bytes,
    ) -> Result<Response, UpstreamError> {
        let mut headers = self.headers.clone();
        headers.extend(own);
        let Some(keyring) = &self.keyring else { return self.follow(&method, to, &headers, &body).await };
        let mut refused = None;
        for _ in 0..2 {
            let token = keyring.token(refused.as_ref()).await.map_err(UpstreamError::Unreachable)?;
            if token.is_none() && refused.is_some() {
                break;
            }
            token.iter().for_each(|token| drop(headers.insert(AUTHORIZATION, token.clone())));
            let response = self.follow(&method, to, &headers, &body).await?;
            let challenge = Challenge::of(response.headers());
            match response.status() {
                StatusCode::FORBIDDEN if challenge.wants_more_scope() && token.is_some() => {
                    keyring.remember_wanted(challenge).await;
                    break;
                }
                StatusCode::UNAUTHORIZED if token.is_some() => refused = token,
                StatusCode::UNAUTHORIZED if response.headers().contains_key(WWW_AUTHENTICATE) => break,
                _ => return Ok(response),
            }
        }
        Err(UpstreamError::SignIn)
    }

    async fn follow(
        &self,
        method: &Method,
        to: &Url,
        headers: &HeaderMap,
        body: &Bytes,
    ) -> Result<Response, UpstreamError> {
        let mut url = if *to == self.url && self.slashed.load(Relaxed) { toggle_slash(to) } else { to.clone() };
        for _ in 0..=MAX_REDIRECTS {
            let mut request =
                self.client.request(method.clone(), url.clone()).headers(self.with_cookies(headers, &url));
            if !body.is_empty() {
                request = request.body(body.clone());
            }
            let response = request.send().await.map_err(unreachable)?;
            self.keep_cookies(response.headers(), &url);
            // A 303 says that a POST was carried out, so that one is not sent again.
            let moved = matches!(response.status().as_u16(), 301 | 302 | 307 | 308)
                || response.status() == StatusCode::SEE_OTHER && method == Method::GET;
            let Some(location) = response.headers().get(LOCATION).filter(|_| moved) else { return Ok(response) };
            let next = location.to_str().ok().and_then(|location| within_origin(&url, location));
            let next = next.ok_or(UpstreamError::Elsewhere)?;
            if url == self.url && next == toggle_slash(&url) {
                self.slashed.store(true, Relaxed);
            }
            url = next;
        }
        Err(UpstreamError::Unreachable(format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    fn with_cookies(&self, headers: &HeaderMap, url: &Url) -> HeaderMap {
        let (jar, mut headers) = (lock(&self.cookies), headers.clone());
        let set: Vec<_> = jar.get_request_values(url).collect();
        let given = headers.get(COOKIE).and_then(|given| given.to_str().ok()).unwrap_or_default();
        let is_replaced = |pair: &&str| set.iter().any(|(name, _)| pair.split('=').next() == Some(name));
        let given = given.split(';').map(str::trim).filter(|pair| !pair.is_empty() && !is_replaced(pair));
        let all: Vec<_> =
            given.map(str::to_owned).chain(set.iter().map(|(name, value)| format!("{name}={value}"))).collect();
        if let (false, Ok(mut cookies)) = (set.is_empty(), HeaderValue::try_from(all.join("; "))) {
            cookies.set_sensitive(true);
            headers.insert(COOKIE, cookies);
        }
        headers
    }

    fn keep_cookies(&self, headers: &HeaderMap, url: &Url) {
        let mut jar = lock(&self.cookies);
        for cookie in headers.get_all(SET_COOKIE).iter().filter_map(|cookie| cookie.to_str().ok()) {
            if jar.iter_any().count() >= MAX_COOKIES {
                jar.clear();
            }
            let _ = jar.parse(cookie, url);
        }
    }

    pub(super) async fn body(&self, mut response: Response) -> Result<Vec<u8>, UpstreamError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > self.max_bytes {
                return Err(self.too_large());
            }
        }
        Ok(body)
    }

    /// Hands over each event, until the stream ends or breaks, or `take` says that it has had enough.
    pub(super) async fn read_events(
        &self,
        response: Response,
        mut take: impl FnMut(Sse) -> Result<bool, UpstreamError>,
    ) -> Result<(), UpstreamError> {
        let unparsed = AtomicUsize::new(0);
        let bytes = response.bytes_stream().take_while(|chunk| {
            let length = chunk.as_ref().map_or(0, |chunk| chunk.len());
            std::future::ready(unparsed.fetch_add(length, Relaxed) + length <= self.max_bytes)
        });
        let mut events = std::pin::pin!(sse_stream::SseByteStream::new(bytes));
        while let Some(Ok(event)) = events.next().await {
            unparsed.store(0, Relaxed);
            if !take(event)? {
                // Reading to the end lets the connection be used again, but a server may never end it.
                let _ = tokio::time::timeout(Duration::from_millis(100), events.next()).await;
                return Ok(());
            }
        }
        if unparsed.load(Relaxed) > self.max_bytes { Err(self.too_large()) } else { Ok(()) }
    }

    fn too_large(&self) -> UpstreamError {
        UpstreamError::Protocol(format!("the message is larger than the limit of {} bytes", self.max_bytes))
    }
}

/// The message in an event, if it is of the kind that carries one.
pub(super) fn message_of(event: Sse) -> Option<String> {
    let is_message = event.event.is_none_or(|kind| kind.is_empty() || kind == "message");
    event.data.filter(|data| is_message && !data.trim().is_empty())
}

/// Whether a server turned a request away unread, because it no longer knows the session that it named.
///
/// The specification says 404. Servers copied from the SDKs' examples say it in words, under another status.
pub(super) fn has_forgotten(status: StatusCode, body: &[u8]) -> bool {
    let blames_arguments = || matches!(Message::parse(body), Ok(Message::Response { reply: Err(error), .. }) if error.code() == code::INVALID_PARAMS);
    let words = String::from_utf8_lossy(&body[..body.len().min(4096)]).to_lowercase();
    let says_so = ["session", "not initialized", "no transport"].iter().any(|sign| words.contains(sign));
    matches!(status.as_u16(), 404 | 410) || status.is_client_error() && says_so && !blames_arguments()
}

/// Where a server's reference leads, unless that is another origin, which must get neither its token nor the call.
pub(super) fn within_origin(base: &Url, reference: &str) -> Option<Url> {
    let mut url = base.join(reference).ok()?;
    // A server behind a proxy that ends TLS names itself with `http`, and one that insists on TLS moves to `https`.
    let schemes = [base.scheme(), url.scheme()];
    if matches!(schemes, ["http", "https"] | ["https", "http"])
        && (url.host(), url.port()) == (base.host(), base.port())
    {
        return url.set_scheme("https").ok().map(|()| url);
    }
    (url.origin() == base.origin()).then_some(url)
}

fn toggle_slash(url: &Url) -> Url {
    let mut toggled = url.clone();
    toggled.set_path(&url.path().strip_suffix('/').map_or_else(|| format!("{}/", url.path()), str::to_owned));
    toggled
}

/// Gives the root cause, and not the URL, which may hold a key.
fn unreachable(error: reqwest::Error) -> UpstreamError {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source()).last();
    UpstreamError::Unreachable(root.map(ToString::to_string).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_never_leaves_the_origin_or_drops_tls() {
        let base = Url::parse("https://mcp.example/mcp").unwrap();
        for near in ["/mcp/", "https://mcp.example:443/mcp/", "http://mcp.example/mcp/"] {
            assert_eq!(within_origin(&base, near).unwrap().as_str(), "https://mcp.example/mcp/");
        }
        for far in ["//other.example/", "https://mcp.example:8443/", "https://mcp.example@other.example/", "file:///a"]
        {
            assert_eq!(within_origin(&base, far), None, "{far}");
        }
    }

    #[test]
    fn a_complaint_about_an_argument_is_no_lost_session() {
        let answer =
            |code: i64| format!(r#"{{"jsonrpc":"2.0","id":1,"error":{{"code":{code},"message":"bad session id"}}}}"#);
        assert!(has_forgotten(StatusCode::BAD_REQUEST, answer(-32000).as_bytes()));
        assert!(!has_forgotten(StatusCode::BAD_REQUEST, answer(-32602).as_bytes()));
        assert!(!has_forgotten(StatusCode::INTERNAL_SERVER_ERROR, answer(-32000).as_bytes()));
    }
}
