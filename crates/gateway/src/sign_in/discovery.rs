//! Finds who issues a server's tokens: RFC 9728, then RFC 8414 or OpenID Connect.
//!
//! Every address here is the server's word, so each is checked before it is fetched or shown in a browser.

use axum::http::header::ACCEPT;
use serde_json::{Value, json};
use url::{Host, Url};
use wardsmith_service::{client_for, is_loopback};

use super::challenge::Challenge;
use super::grant::{TIME_LIMIT, read_json};
use crate::revision::{Revision, our_info};

pub(super) struct Authority {
    /// The server's name for itself, to which its tokens are bound.
    pub resource: String,
    pub scope: String,
    pub issuer: String,
    /// It promises to name itself in its answer to the browser.
    pub names_itself: bool,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub registration_endpoint: Option<Url>,
    /// How a client may prove who it is.
    pub client_methods: Vec<String>,
}

impl Authority {
    pub(super) async fn of(server: &Url) -> Result<Self, String> {
        checked(server.as_str(), server)?;
        let challenge = challenge(server).await?;
        let path = server.path().trim_end_matches('/');
        let places = match &challenge.said.metadata {
            Some(named) => vec![checked(named, server)?],
            None => [path, ""].map(|path| at(server, &format!("/.well-known/oauth-protected-resource{path}"))).into(),
        };
        let about = first_document(places, "authorization_servers").await?;
        if about.is_none() && challenge.said.metadata.is_some() {
            return Err("the metadata that it points to cannot be read".into());
        }
        let mut own = server.clone();
        own.set_query(None);
        own.set_fragment(None);
        // Revision 2025-03-26 had no such document: a server was its own provider.
        let is_early = about.is_none();
        let origin = server.origin().ascii_serialization();
        let about = about.unwrap_or_else(|| json!({"resource": own.as_str(), "authorization_servers": [origin]}));
        let resource = about["resource"].as_str().filter(|resource| covers(resource, server));
        let resource = resource.ok_or("its metadata is another server's, whose token it must not be given")?;
        let issuer = checked(about["authorization_servers"][0].as_str().unwrap_or_default(), server)?;

        let provider = match first_document(provider_places(&issuer), "token_endpoint").await? {
            Some(provider) => provider,
            None if is_early && challenge.is_made => json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
                "code_challenge_methods_supported": ["S256"],
            }),
            None if is_early => return Err("it asks for no sign-in".into()),
            None => return Err("its provider publishes no metadata".into()),
        };
        let named =
            provider["issuer"].as_str().filter(|named| Url::parse(named).is_ok_and(|named| same(&named, &issuer)));
        let issuer = named.ok_or("its provider's metadata names another issuer")?.to_owned();
        if !words(&provider["code_challenge_methods_supported"]).contains(&"S256") {
            return Err("its provider does not offer PKCE, without which a stolen code gives a token".into());
        }
        let endpoint = |key: &str| checked(provider[key].as_str().unwrap_or_default(), server);
        let mut scope = challenge.said.scope.unwrap_or_else(|| words(&about["scopes_supported"]).join(" "));
        // Without it, a provider of OpenID Connect gives no refresh token. Alone, it would displace the default scope.
        if !scope.is_empty() && words(&provider["scopes_supported"]).contains(&"offline_access") {
            scope += " offline_access";
        }
        let registers = provider["registration_endpoint"].is_string();
        Ok(Self {
            resource: resource.to_owned(),
            scope,
            issuer,
            names_itself: provider["authorization_response_iss_parameter_supported"] == true,
            authorization_endpoint: endpoint("authorization_endpoint")?,
            token_endpoint: endpoint("token_endpoint")?,
            registration_endpoint: registers.then(|| endpoint("registration_endpoint")).transpose()?,
            client_methods: words(&provider["token_endpoint_auth_methods_supported"])
                .into_iter()
                .map(Into::into)
                .collect(),
        })
    }
}

/// The server's answer to a client with no token.
struct Probed {
    is_made: bool,
    said: Challenge,
}

async fn challenge(server: &Url) -> Result<Probed, String> {
    let params =
        json!({"protocolVersion": Revision::LAST_HANDSHAKE.name(), "capabilities": {}, "clientInfo": our_info()});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
    let client = client_for(server)?;
    let slashed = at(server, &format!("{}/", server.path().trim_end_matches('/')));
    // The GET is for the older transport, and the slash for a server that redirects before it asks.
    for request in
        [client.post(server.clone()).json(&hello), client.get(server.clone()), client.post(slashed).json(&hello)]
    {
        let response = request.header(ACCEPT, "application/json, text/event-stream").timeout(TIME_LIMIT).send().await;
        let response = response.map_err(|error| format!("it could not be reached: {}", error.without_url()))?;
        match response.status().as_u16() {
            401 => return Ok(Probed { is_made: true, said: Challenge::of(response.headers()) }),
            200..300 => break,
            _ => {}
        }
    }
    Ok(Probed { is_made: false, said: Challenge::default() })
}

fn provider_places(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths = vec![
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    paths.dedup();
    paths.iter().map(|path| at(issuer, path)).collect()
}

/// The first of these documents that has `key`.
async fn first_document(places: Vec<Url>, key: &str) -> Result<Option<Value>, String> {
    for place in places {
        let (status, document) = read_json(client_for(&place)?.get(place)).await?;
        if status.is_success() && !document[key].is_null() {
            return Ok(Some(document));
        }
    }
    Ok(None)
}

fn at(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn same(one: &Url, other: &Url) -> bool {
    one.as_str().trim_end_matches('/') == other.as_str().trim_end_matches('/')
}

/// Whether `resource` is the server, or a folder that it stands in.
fn covers(resource: &str, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(resource).is_ok_and(|it| it.origin() == server.origin() && folder(server).starts_with(&folder(&it)))
}

/// An address that codes and tokens may go to. Only a server on this machine may point to this machine, and only one
/// that goes by a bare IP address to another such.
fn checked(address: &str, server: &Url) -> Result<Url, String> {
    let url = Url::parse(address).map_err(|_| "its metadata lacks an address, or has one that is not a URL")?;
    let is_bare = |url: &Url| !matches!(url.host(), Some(Host::Domain(name)) if !name.trim_end_matches('.').ends_with("localhost"));
    match url.scheme() {
        "http" | "https" if is_loopback(&url) && is_loopback(server) => Ok(url),
        "https" if !is_loopback(&url) && (!is_bare(&url) || is_bare(server)) => Ok(url),
        "https" => Err("it points to an address on this machine or its network".into()),
        _ => Err("signing in needs https, for the server and for its provider".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_server_points_neither_inward_nor_at_a_program() {
        let server = Url::parse("https://mcp.example/v1/mcp").unwrap();
        assert!(checked("https://id.example/authorize", &server).is_ok());
        for address in
            ["http://id.example/", "http://127.0.0.1:9/", "https://localhost/", "https://10.0.0.1/", "javascript:1"]
        {
            assert!(checked(address, &server).is_err(), "{address}");
        }
    }

    #[test]
    fn a_resource_covers_only_what_stands_under_it() {
        let server = Url::parse("https://mcp.example/v1/mcp").unwrap();
        let resources =
            ["https://mcp.example", "https://mcp.example/v1/mcp/", "https://mcp.example/v", "https://bank.example"];
        assert_eq!(resources.map(|resource| covers(resource, &server)), [true, true, false, false]);
    }
}
