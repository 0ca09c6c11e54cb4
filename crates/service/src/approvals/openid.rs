//! Who a person is, by OpenID Connect: the code flow with PKCE, or an access token of theirs.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use data_encoding::BASE64URL_NOPAD;
use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};
use wardsmith_checkpoint::Identity;

use super::settings::{SignIn, private_url, read_secret};
use crate::client::{client_for, read_answer};
use crate::jwt::Provider;
use crate::{ConfigError, Jwt};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_BYTES: usize = 1 << 20;

pub(super) struct OpenId {
    settings: SignIn,
    secret: Option<String>,
    callback: Url,
    /// A token that is for the gateway's tools as well is one that an agent holds.
    agents_audience: Option<String>,
    /// Found on first use, so that a gateway starts and judges calls while its provider is down.
    found: OnceCell<Found>,
}

struct Found {
    authorize: Url,
    token: Url,
    user_info: Option<Url>,
    wants_secret_in_body: bool,
    id_tokens: Provider,
    access_tokens: Option<Provider>,
}

/// One try at signing in. All of it follows from a random value that only the browser keeps, so any replica can finish it.
pub(super) struct Try<'a>(pub &'a str);

impl Try<'_> {
    pub(super) fn state(&self) -> String {
        self.derived("state")
    }

    fn derived(&self, purpose: &str) -> String {
        hashed(&format!("{purpose} {}", self.0))
    }
}

impl OpenId {
    pub(super) fn new(settings: &SignIn, callback: Url, agents_audience: Option<String>) -> Result<Self, ConfigError> {
        let secret = settings.client_secret_file.as_deref().map(read_secret).transpose()?;
        Ok(Self { settings: settings.clone(), secret, callback, agents_audience, found: OnceCell::new() })
    }

    /// Where to send the browser.
    pub(super) async fn begin(&self, attempt: &Try<'_>) -> Result<Url, String> {
        let mut url = self.found().await?.authorize.clone();
        let scopes: Vec<&str> =
            ["openid", "email"].into_iter().chain(self.settings.scopes.iter().map(String::as_str)).collect();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.settings.client_id),
            ("redirect_uri", self.callback.as_str()),
            ("scope", &scopes.join(" ")),
            ("state", &attempt.state()),
            ("nonce", &attempt.derived("nonce")),
            ("code_challenge", &hashed(&attempt.derived("verifier"))),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url)
    }

    /// The person that the provider gave this code for. `issuer` is whom the browser says it came from.
    pub(super) async fn finish(&self, attempt: &Try<'_>, code: &str, issuer: Option<&str>) -> Result<Identity, String> {
        if issuer.is_some_and(|issuer| issuer != self.settings.issuer) {
            return Err("the answer came from another provider".into());
        }
        let found = self.found().await?;
        let tokens = json_of(self.redemption(found, attempt, code)?).await?;
        let claims = found.id_tokens.claims(tokens["id_token"].as_str().unwrap_or_default()).await;
        let is_ours = |claims: &Value| {
            claims["nonce"] == attempt.derived("nonce")
                && claims.get("azp").is_none_or(|to| *to == self.settings.client_id)
        };
        let mut claims = claims.filter(is_ours).ok_or("the provider's ID token is not valid for this sign-in")?;
        // Some providers put nothing but the subject in the token.
        let lacks = self.groups(&claims).is_null() || claims["email"].is_null();
        if let (true, Some(url), Some(token)) = (lacks, &found.user_info, tokens["access_token"].as_str()) {
            match json_of(client_for(url)?.get(url.clone()).bearer_auth(token)).await {
                Ok(Value::Object(more)) if more.get("sub") == claims.get("sub") => {
                    more.into_iter().for_each(|(name, value)| claims[name] = value);
                }
                Ok(_) => return Err("the provider described another person than it signed in".into()),
                Err(why) => tracing::warn!("the provider did not describe a person who signed in: {why}"),
            }
        }
        self.identity(&claims).ok_or_else(|| "the provider's ID token names nobody".into())
    }

    /// The person whose access token this is, if the API takes them.
    pub(super) async fn bearer(&self, token: &str) -> Result<Option<Identity>, String> {
        let Some(tokens) = &self.found().await?.access_tokens else { return Ok(None) };
        let is_an_agents = |claims: &Value| {
            let mut audiences = claims["aud"].as_array().into_iter().flatten();
            audiences.any(|audience| audience.is_string() && audience.as_str() == self.agents_audience.as_deref())
        };
        Ok(tokens.claims(token).await.filter(|claims| !is_an_agents(claims)).and_then(|claims| self.identity(&claims)))
    }

    fn redemption(&self, found: &Found, attempt: &Try, code: &str) -> Result<RequestBuilder, String> {
        let (id, mut form) = (&self.settings.client_id, Serializer::new(String::new()));
        form.extend_pairs([
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", self.callback.as_str()),
        ]);
        form.append_pair("code_verifier", &attempt.derived("verifier"));
        let mut request = client_for(&found.token)?.post(found.token.clone());
        match &self.secret {
            Some(secret) if found.wants_secret_in_body => {
                _ = form.extend_pairs([("client_id", id), ("client_secret", secret)])
            }
            Some(secret) => {
                let [id, secret] = [id, secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>());
                request = request.basic_auth(id, Some(secret));
            }
            None => _ = form.append_pair("client_id", id),
        }
        Ok(request.header("content-type", "application/x-www-form-urlencoded").body(form.finish()))
    }

    fn identity(&self, claims: &Value) -> Option<Identity> {
        let is_verified = claims["email_verified"] == true || claims["email_verified"] == "true";
        let groups = self.groups(claims);
        let groups = groups.as_array().map_or(std::slice::from_ref(groups), Vec::as_slice);
        Some(Identity {
            subject: claims["sub"].as_str().filter(|subject| !subject.is_empty())?.to_owned(),
            email: claims["email"].as_str().filter(|_| is_verified).map(str::to_owned),
            claimed_email: claims["email"].as_str().filter(|_| !is_verified).map(str::to_owned),
            groups: groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            callers: Vec::new(),
        })
    }

    /// A claim's own name may be a URL, with dots in it.
    fn groups<'a>(&self, claims: &'a Value) -> &'a Value {
        let name = self.settings.groups_claim.as_deref().unwrap_or("groups");
        claims.get(name).unwrap_or_else(|| name.split('.').fold(claims, |within, part| &within[part]))
    }

    async fn found(&self) -> Result<&Found, String> {
        self.found.get_or_try_init(|| self.discover()).await
    }

    async fn discover(&self) -> Result<Found, String> {
        let issuer = &self.settings.issuer;
        let url = private_url(&format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')));
        let url = url.ok_or("the issuer is not an https URL")?;
        let about = json_of(client_for(&url)?.get(url)).await?;
        if about["issuer"] != *issuer {
            return Err(format!("the provider calls itself {}, and `issuer` must be exactly that", about["issuer"]));
        }
        let endpoint = |name: &str| {
            about[name].as_str().and_then(private_url).ok_or_else(|| format!("the provider has no https `{name}`"))
        };
        let keys = endpoint("jwks_uri")?.to_string();
        let tokens_for = async |audience: &str| {
            let jwt = Jwt {
                issuer: issuer.clone(),
                keys: keys.clone(),
                audience: None,
                scope: None,
                conversation_claim: None,
            };
            Provider::new(&jwt, audience).await.map_err(|error| error.to_string())
        };
        let methods = about["token_endpoint_auth_methods_supported"].as_array();
        Ok(Found {
            authorize: endpoint("authorization_endpoint")?,
            token: endpoint("token_endpoint")?,
            user_info: endpoint("userinfo_endpoint").ok(),
            wants_secret_in_body: methods.is_some_and(|all| !all.iter().any(|method| method == "client_secret_basic")),
            id_tokens: tokens_for(&self.settings.client_id).await?,
            access_tokens: match &self.settings.api_audience {
                Some(audience) => Some(tokens_for(audience).await?),
                None => None,
            },
        })
    }
}

async fn json_of(request: RequestBuilder) -> Result<Value, String> {
    let text = read_answer(request.timeout(TIME_LIMIT), MAX_BYTES).await?;
    serde_json::from_str(&text).map_err(|_| "the provider's answer is not JSON".into())
}

fn hashed(text: &str) -> String {
    BASE64URL_NOPAD.encode(digest(&SHA256, text.as_bytes()).as_ref())
}
