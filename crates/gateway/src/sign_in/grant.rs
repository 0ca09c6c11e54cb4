//! One sign-in's tokens, and the requests that get and renew them.

use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use reqwest::RequestBuilder;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};
use wardsmith_checkpoint::store::{Moment, later, now};
use wardsmith_service::client_for;

use super::discovery::Authority;

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(20);
pub(super) const VERSION: u32 = 1;
const MAX_BYTES: usize = 1 << 20;

/// It has no `Debug`, so that no log can show it.
#[derive(Serialize, Deserialize)]
pub(super) struct Grant {
    pub version: u32,
    resource: String,
    /// Fixed at the sign-in, so that a server which names another provider later is not given the refresh token.
    token_endpoint: String,
    client: Registration,
    /// What to ask for at the next sign-in.
    pub scope: String,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// A little before the access token expires.
    renew_at: Option<Moment>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Registration {
    pub id: String,
    pub secret: Option<String>,
    pub secret_in_body: bool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// Trying again will not help.
    #[error("the provider gave no token: {0:.64}")]
    Refused(String),
    #[error("{0}")]
    Passing(String),
}

impl Grant {
    pub(super) fn new(authority: &Authority, client: Registration, scope: String) -> Self {
        let (resource, token_endpoint) = (authority.resource.clone(), authority.token_endpoint.to_string());
        let (access_token, refresh_token, renew_at) = Default::default();
        Self { version: VERSION, resource, token_endpoint, client, scope, access_token, refresh_token, renew_at }
    }

    pub(super) fn is_due(&self) -> bool {
        self.refresh_token.is_some() && self.renew_at.is_some_and(|moment| moment <= now())
    }

    pub(super) async fn renew(&mut self) -> Result<(), Failure> {
        let token = self.refresh_token.clone().ok_or_else(|| Failure::Refused("there is no refresh token".into()))?;
        self.obtain(&[("grant_type", "refresh_token"), ("refresh_token", &token)]).await
    }

    pub(super) async fn obtain(&mut self, form: &[(&str, &str)]) -> Result<(), Failure> {
        let (status, mut answer) =
            read_json(self.request(form).map_err(Failure::Passing)?).await.map_err(Failure::Passing)?;
        let is_bearer = answer["token_type"].as_str().is_none_or(|kind| kind.eq_ignore_ascii_case("bearer"));
        match (answer["access_token"].take(), answer["error"].as_str()) {
            (Value::String(token), _) if status.is_success() && is_bearer => self.access_token = token,
            (_, Some(error)) if matches!(status.as_u16(), 200 | 400 | 401 | 403) => {
                return Err(Failure::Refused(error.into()));
            }
            _ => {
                return Err(Failure::Passing(format!(
                    "its provider gave no bearer token (status {})",
                    status.as_u16()
                )));
            }
        }
        // A provider that does not rotate refresh tokens sends none.
        if let Value::String(token) = answer["refresh_token"].take() {
            self.refresh_token = Some(token);
        }
        let life = answer["expires_in"].as_u64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        self.renew_at = life.map(|life| later(now(), Duration::from_secs(life - (life / 10).min(60))));
        Ok(())
    }

    fn request(&self, form: &[(&str, &str)]) -> Result<RequestBuilder, String> {
        let endpoint = Url::parse(&self.token_endpoint).map_err(|error| error.to_string())?;
        let mut request = client_for(&endpoint)?.post(endpoint);
        let mut body = form_urlencoded::Serializer::new(String::new());
        body.extend_pairs(form).append_pair("resource", &self.resource).append_pair("client_id", &self.client.id);
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        match &self.client.secret {
            Some(secret) if self.client.secret_in_body => drop(body.append_pair("client_secret", secret)),
            Some(secret) => request = request.basic_auth(encoded(&self.client.id), Some(encoded(secret))),
            None => {}
        }
        Ok(request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(body.finish()))
    }
}

/// The status and the body, which is null if it is not a JSON object.
pub(super) async fn read_json(request: RequestBuilder) -> Result<(StatusCode, Value), String> {
    let failed = |error: reqwest::Error| format!("its provider could not be reached: {}", error.without_url());
    let mut response = request.header(ACCEPT, "application/json").timeout(TIME_LIMIT).send().await.map_err(failed)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(format!("its provider's answer is larger than {MAX_BYTES} bytes"));
        }
    }
    let parsed = wardsmith_core::json::parse(&String::from_utf8_lossy(&body)).ok().filter(Value::is_object);
    Ok((response.status(), parsed.unwrap_or_default()))
}
