//! Signing in to a remote server with OAuth, as MCP specifies it.
//!
//! A person signs in once, in a browser. The tokens stay in a private file that no guarded call may read, and go only
//! to the server that they were issued for. Neither the client nor the model ever holds one.

mod callback;
mod challenge;
mod discovery;
mod grant;
mod keyring;

use std::time::Duration;

use data_encoding::BASE64URL_NOPAD;
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;
use wardsmith_checkpoint::digest;

use self::callback::Callback;
pub(crate) use self::challenge::Challenge;
use self::discovery::Authority;
use self::grant::{Grant, Registration, read_json};
pub(crate) use self::keyring::Keyring;

/// What the user knows about signing in to a server, where it cannot be discovered.
#[derive(Clone, Default)]
pub struct SignInOptions {
    /// Of a client that was registered by hand, or the URL of a client's metadata document.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Separated by spaces. By default, what the server asks for.
    pub scope: Option<String>,
    /// The port in such a client's redirect address, `http://localhost:PORT/callback`.
    pub callback_port: Option<u16>,
}

/// Has a person sign in at the address that `show` is given, and keeps the tokens.
///
/// Blocks, so call it outside an async runtime.
pub fn sign_in(url: &Url, options: &SignInOptions, limit: Duration, show: impl FnOnce(&Url)) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| error.to_string())?.block_on(async {
        let keyring = Keyring::of(url).map_err(|error| error.to_string())?;
        let authority = Authority::of(url).await?;
        let callback = Callback::open(options.callback_port).await?;
        let scope = options.scope.clone().unwrap_or_else(|| scope(&authority, keyring.read()));
        let client = register(&authority, options, &callback.address, &scope).await?;

        let (state, verifier) = (digest::random(), digest::random() + &digest::random());
        let challenge = BASE64URL_NOPAD.encode(&Sha256::digest(&verifier));
        let mut page = authority.authorization_endpoint.clone();
        page.query_pairs_mut()
            .extend_pairs([("response_type", "code"), ("client_id", &client.id), ("redirect_uri", &callback.address)])
            .extend_pairs([("code_challenge_method", "S256"), ("code_challenge", &challenge), ("state", &state)])
            .append_pair("resource", &authority.resource)
            .extend_pairs(Some(("scope", &scope)).filter(|_| !scope.is_empty()));
        show(&page);

        let redirect = callback.address.clone();
        let answer = tokio::time::timeout(limit, callback.answer(state)).await;
        let code = answer.map_err(|_| format!("nobody signed in within {} s", limit.as_secs()))??.code(&authority)?;
        let mut grant = Grant::new(&authority, client, scope);
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", &redirect),
            ("code_verifier", &verifier),
        ];
        grant.obtain(&form).await.map_err(|failure| failure.to_string())?;
        keyring.replace(grant).await
    })
}

/// Deletes a server's tokens from this machine. False if there were none.
pub fn sign_out(url: &Url) -> std::io::Result<bool> {
    Keyring::of(url)?.remove()
}

pub fn is_signed_in(url: &Url) -> bool {
    Keyring::of(url).is_ok_and(|keyring| keyring.read().is_some())
}

/// What the server asks for, and what it has granted or asked for before, so that a step up loses nothing.
fn scope(authority: &Authority, earlier: Option<Grant>) -> String {
    let earlier = earlier.map(|grant| grant.scope).unwrap_or_default();
    let mut all: Vec<&str> = authority.scope.split_whitespace().chain(earlier.split_whitespace()).collect();
    all.sort_unstable();
    all.dedup();
    all.join(" ")
}

async fn register(
    authority: &Authority,
    options: &SignInOptions,
    redirect: &str,
    scope: &str,
) -> Result<Registration, String> {
    let offers = |method: &str| authority.client_methods.iter().any(|offered| offered == method);
    let in_body = offers("client_secret_post") && !offers("client_secret_basic");
    if let Some(id) = options.client_id.clone() {
        return Ok(Registration { id, secret: options.client_secret.clone(), secret_in_body: in_body });
    }
    let endpoint = authority.registration_endpoint.as_ref();
    let endpoint = endpoint.ok_or("its provider registers no clients by itself; register one, and give --client-id")?;
    let method = ["none", "client_secret_basic", "client_secret_post"].into_iter().find(|method| offers(method));
    let mut wanted = json!({
        "client_name": "Wardsmith",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method.unwrap_or("none"),
    });
    if !scope.is_empty() {
        wanted["scope"] = scope.into();
    }
    let request = wardsmith_service::client_for(endpoint)?.post(endpoint.clone()).json(&wanted);
    let (status, given) = read_json(request).await?;
    let text = |key: &str| given[key].as_str().map(str::to_owned);
    let id = text("client_id").filter(|_| status.is_success());
    let id = id.ok_or_else(|| format!("its provider refused to register a client ({status}); give --client-id"))?;
    let method = text("token_endpoint_auth_method");
    let secret = text("client_secret").filter(|_| method.as_deref() != Some("none"));
    Ok(Registration { id, secret, secret_in_body: method.map_or(in_body, |method| method == "client_secret_post") })
}
