//! Requests that a front makes of other servers.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::Client;
use url::{Host, Url};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// One pool of connections for servers on this machine, which no proxy should see, and one for all others.
///
/// Neither follows redirects: they would take the server's credentials, or the call, somewhere that nobody chose.
pub fn client_for(url: &Url) -> Result<Client, String> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 2] = [OnceLock::new(), OnceLock::new()];
    let local = is_loopback(url);
    let build = || {
        let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).connect_timeout(CONNECT_LIMIT);
        // Web firewalls turn away a request with no name. One that a request gives takes the place of this.
        let builder = builder.user_agent(concat!("wardsmith/", env!("CARGO_PKG_VERSION")));
        // Shorter than the five seconds after which Node.js and uvicorn hang up, which could race with a call.
        let builder = builder.pool_idle_timeout(Duration::from_secs(4));
        if local { builder.no_proxy() } else { builder }.build().map_err(|error| error.to_string())
    };
    CLIENTS[usize::from(local)].get_or_init(build).clone()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Reads a file, or fetches a URL without following redirects.
pub(crate) async fn read_document(place: &str, max_bytes: usize, limit: Duration) -> Result<String, String> {
    if !place.contains("://") {
        return std::fs::read_to_string(place).map_err(|error| format!("{place}: {error}"));
    }
    let url = url::Url::parse(place).map_err(|error| error.to_string())?;
    read_answer(client_for(&url)?.get(url).timeout(limit), max_bytes).await
}

/// The text of a successful answer. No error quotes the URL.
pub(crate) async fn read_answer(request: reqwest::RequestBuilder, max_bytes: usize) -> Result<String, String> {
    let failed = |error: reqwest::Error| error.without_url().to_string();
    let mut response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(failed)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(format!("it is larger than {max_bytes} bytes"));
        }
    }
    String::from_utf8(body).map_err(|error| error.to_string())
}
