//! The page as the gateway serves it to a team, behind OpenID Connect. Sessions are in the store, so any replica has them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use url::Url;
use wardsmith_checkpoint::audit::Entry;
use wardsmith_checkpoint::{Approver, Checkpoint, Identity, digest};

use super::api::{self, Said};
use super::openid::{OpenId, Try};
use crate::{Callers, Config, ConfigError};

const BASE: &str = "/approvals/";
const SESSION: &str = "wardsmith-session";
const SIGNING_IN: &str = "wardsmith-signing-in";
const SIGN_IN_LIFE: Duration = Duration::from_secs(900);
/// No other site's page can send this header, since no request from one is given leave to.
const PAGE_HEADER: &str = "x-wardsmith-page";

struct Desk {
    checkpoint: Arc<Checkpoint>,
    callers: Arc<Callers>,
    provider: OpenId,
    page: Url,
    session_life: Duration,
}

/// The page's routes. There are none unless the configuration has `approvals.sign_in`.
pub(crate) fn routes(
    config: &Config,
    checkpoint: &Arc<Checkpoint>,
    callers: &Arc<Callers>,
) -> Result<Router, ConfigError> {
    let (Some(sign_in), Some(page)) = (&config.approvals.sign_in, config.approvals_url()) else {
        return Ok(Router::new());
    };
    let callback = page.join("callback").map_err(|error| ConfigError(error.to_string()))?;
    let provider = OpenId::new(sign_in, callback, config.agents_audience().map(str::to_owned))?;
    let session_life = Duration::from_secs(60 * u64::from(sign_in.session_minutes.unwrap_or(60)));
    tracing::info!("approvers sign in at {page}");
    let desk =
        Arc::new(Desk { checkpoint: checkpoint.clone(), callers: callers.clone(), provider, page, session_life });
    let doors = Router::new()
        .route("/approvals", get(Redirect::permanent("approvals/")))
        .route("/approvals/sign-in", get(begin))
        .route("/approvals/callback", get(finish))
        .route("/approvals/sign-out", post(sign_out))
        .with_state(desk.clone());
    let api = api::routes(BASE, checkpoint.clone()).route_layer(middleware::from_fn_with_state(desk, identify));
    let with_headers = async |response: Response| (super::HEADERS, response);
    Ok(api.merge(doors).merge(super::files(BASE)).route_layer(middleware::map_response(with_headers)))
}

async fn begin(State(desk): State<Arc<Desk>>) -> Result<Response, Response> {
    let seed = digest::random() + &digest::random();
    let url = desk.provider.begin(&Try(&seed)).await.map_err(|why| failed(StatusCode::BAD_GATEWAY, &why))?;
    Ok(([desk.set_cookie(SIGNING_IN, &seed, SIGN_IN_LIFE)], Redirect::to(url.as_str())).into_response())
}

async fn finish(
    State(desk): State<Arc<Desk>>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Result<Response, Response> {
    let attempt =
        desk.cookie(&headers, SIGNING_IN).map(Try).filter(|attempt| query.get("state") == Some(&attempt.state()));
    let attempt =
        attempt.ok_or_else(|| failed(StatusCode::BAD_REQUEST, "it was not begun in this browser, or took too long"))?;
    let code = query.get("code").ok_or_else(|| failed(StatusCode::FORBIDDEN, "the provider did not let you in"))?;
    let person = desk.provider.finish(&attempt, code, query.get("iss").map(String::as_str)).await;
    let person = person.map_err(|why| failed(StatusCode::FORBIDDEN, &why))?;

    let session = digest::random() + &digest::random();
    let entry = Entry { by: Some(name_of(&person)), subject: Some(person.subject.clone()), ..Entry::new("sign-in") };
    let kept = desk
        .checkpoint
        .audit(entry)
        .and_then(|()| desk.checkpoint.keep(desk.key(&session), &person, desk.session_life));
    kept.map_err(|fault| failed(StatusCode::SERVICE_UNAVAILABLE, &fault.to_string()))?;
    let cookies =
        [desk.set_cookie(SESSION, &session, desk.session_life), desk.set_cookie(SIGNING_IN, "", Duration::ZERO)];
    Ok((AppendHeaders(cookies), Redirect::to(desk.page.as_str())).into_response())
}

async fn sign_out(State(desk): State<Arc<Desk>>, headers: HeaderMap) -> Result<Response, Said> {
    let session = desk.cookie(&headers, SESSION).filter(|_| headers.contains_key(PAGE_HEADER));
    let session = session.ok_or(Said(StatusCode::FORBIDDEN, "Nobody is signed in on this page.".into()))?;
    desk.checkpoint.take::<Identity>(&desk.key(session))?;
    Ok(([desk.set_cookie(SESSION, "", Duration::ZERO)], Said(StatusCode::OK, "Signed out.".into())).into_response())
}

async fn identify(State(desk): State<Arc<Desk>>, mut request: Request, next: Next) -> Result<Response, Said> {
    let headers = request.headers().clone();
    let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let person = match (desk.cookie(&headers, SESSION), token) {
        (Some(_), _) if request.method() != Method::GET && !headers.contains_key(PAGE_HEADER) => {
            return Err(Said(StatusCode::FORBIDDEN, "An answer must come from the page itself.".into()));
        }
        (Some(session), _) => desk.checkpoint.recall::<Identity>(&desk.key(session))?,
        (None, Some((scheme, token))) if scheme.eq_ignore_ascii_case("bearer") => {
            let unreachable =
                |why| Said(StatusCode::BAD_GATEWAY, format!("The identity provider cannot be used: {why}."));
            desk.provider.bearer(token.trim()).await.map_err(unreachable)?
        }
        (None, _) => None,
    };
    let Some(mut person) = person else {
        let body = Json(json!({"message": "You are not signed in.", "sign_in": true}));
        return Ok((StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")], body).into_response());
    };
    person.callers = desk.callers.acting_for(&person);
    request.extensions_mut().insert(Approver { by: name_of(&person), identity: Some(person) });
    Ok(next.run(request).await)
}

impl Desk {
    /// The store holds only a digest, and a session is good only with the page that it was begun on.
    fn key(&self, session: &str) -> String {
        format!("approver:{}", digest::of_bytes(format!("{} {session}", self.page)))
    }

    /// A browser lets no other host, and no page without TLS, set a cookie with this prefix.
    fn prefix(&self) -> &'static str {
        if self.page.scheme() == "https" { "__Host-" } else { "" }
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
        let pairs =
            headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
        let mut values =
            pairs.filter_map(|pair| pair.trim().strip_prefix(self.prefix())?.strip_prefix(name)?.strip_prefix('='));
        values.find(|value| !value.is_empty())
    }

    fn set_cookie(&self, name: &str, value: &str, life: Duration) -> (axum::http::HeaderName, String) {
        let (prefix, seconds) = (self.prefix(), life.as_secs());
        let secure = if prefix.is_empty() { "" } else { "; Secure" };
        (SET_COOKIE, format!("{prefix}{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))
    }
}

fn name_of(person: &Identity) -> String {
    person.email.clone().unwrap_or_else(|| person.subject.clone())
}

/// In plain text, since a browser shows it as a page of its own.
fn failed(status: StatusCode, why: &str) -> Response {
    tracing::warn!("a sign-in failed: {why}");
    (status, format!("Signing in failed: {why}.\nGo back to the approvals page, and try again.\n")).into_response()
}
