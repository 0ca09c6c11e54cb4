//! From `provider/model` and the user's settings to an address and its headers.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use genai::adapter::AdapterKind;
use url::{Host, Url};

use super::manner::Manner;

/// A key or token. It cannot be serialised, and prints as a placeholder.
#[derive(Clone, Default)]
pub struct Secret(String);

/// Where each provider is, and its key.
#[derive(Debug, Clone, Default)]
pub struct Providers {
    openai_api_key: Option<Secret>,
    /// Any server that speaks OpenAI's Chat Completions.
    openai_base_url: Option<String>,
    anthropic_api_key: Option<Secret>,
    anthropic_base_url: Option<String>,
    azure_api_key: Option<Secret>,
    azure_api_base: Option<String>,
    azure_api_version: Option<String>,
    ollama_base_url: Option<String>,
}

/// A model or an endpoint cannot be used as it was named.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);

/// One model at one address.
#[derive(Clone)]
pub(super) struct Target {
    pub name: String,
    pub model: String,
    pub adapter: AdapterKind,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub key: Secret,
    /// Where the same server has the Responses API.
    pub responses_url: Option<Url>,
    /// Shared by the target's clones, so that a model turns each parameter down once.
    pub manner: Arc<Mutex<Manner>>,
}

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// Text from a server, without this secret: errors often quote the key that they refuse.
    pub(crate) fn removed_from(&self, text: &str) -> String {
        // A shorter one is a placeholder such as `none`, and replacing it would damage ordinary words.
        if self.0.len() < 8 { text.to_owned() } else { text.replace(&self.0, "[key]") }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("[key]")
    }
}

impl Providers {
    /// Reads each setting by its lower-case name, such as `openai_api_key`.
    pub fn from_settings(mut get: impl FnMut(&str) -> Option<String>) -> Self {
        Self {
            openai_api_key: get("openai_api_key").map(Secret),
            openai_base_url: get("openai_base_url").or(get("openai_api_base")),
            anthropic_api_key: get("anthropic_api_key").map(Secret),
            anthropic_base_url: get("anthropic_base_url").or(get("anthropic_api_base")),
            azure_api_key: get("azure_api_key").map(Secret),
            azure_api_base: get("azure_api_base"),
            azure_api_version: get("azure_api_version"),
            ollama_base_url: get("ollama_base_url"),
        }
    }

    /// Where this model is served, without any password or query.
    pub fn address(&self, name: &str) -> Option<String> {
        let url = self.resolve(name).ok()?.url;
        Some(url.origin().ascii_serialization())
    }

    pub(super) fn resolve(&self, name: &str) -> Result<Target, SetupError> {
        let (provider, model) = name.split_once('/').filter(|(_, model)| !model.trim().is_empty()).unwrap_or_default();
        let needs = |setting: &str| SetupError(format!("{name} needs {} (or `{setting}`)", setting.to_uppercase()));
        let target = |url: Url, key: Option<&Secret>, header: &'static str, prefix: &str| Target {
            name: name.to_owned(),
            model: model.to_owned(),
            adapter: AdapterKind::OpenAI,
            url,
            headers: key.map(|key| (header, format!("{prefix}{}", key.0))).into_iter().collect(),
            key: key.cloned().unwrap_or_default(),
            responses_url: None,
            manner: Arc::default(),
        };
        let shared = |manner: Manner| Arc::new(Mutex::new(manner));
        let cold = Manner { refuses_temperature: true, ..Manner::default() };
        let target = match provider {
            "openai" => {
                let key = self.openai_api_key.as_ref();
                let base = self.openai_base_url.as_deref().or(key.map(|_| "https://api.openai.com/v1"));
                let base = web_url("openai_base_url", base.ok_or_else(|| needs("openai_api_key"))?)?;
                let is_openai = base.host_str().is_some_and(|host| host.ends_with("api.openai.com"));
                let manner =
                    shared(if is_openai { Manner { uses_responses: true, ..cold } } else { Manner::default() });
                let path: &[&str] =
                    if base.path() == "/" { &["v1", "chat", "completions"] } else { &["chat", "completions"] };
                let url = under(base, path);
                let mut responses_url = url.clone();
                responses_url.set_path(&format!(
                    "{}responses",
                    url.path().trim_end_matches('/').trim_end_matches("chat/completions")
                ));
                Target { manner, responses_url: Some(responses_url), ..target(url, key, "authorization", "Bearer ") }
            }
            "ollama" | "ollama_chat" => {
                let base =
                    web_url("ollama_base_url", self.ollama_base_url.as_deref().unwrap_or("http://localhost:11434"))?;
                target(under(base, &["v1", "chat", "completions"]), None, "", "")
            }
            "anthropic" => {
                let key = self.anthropic_api_key.as_ref().ok_or_else(|| needs("anthropic_api_key"))?;
                let base = self.anthropic_base_url.as_deref().unwrap_or("https://api.anthropic.com");
                let url = under(web_url("anthropic_base_url", base)?, &["v1", "messages"]);
                let mut target = Target {
                    adapter: AdapterKind::Anthropic,
                    manner: shared(cold),
                    ..target(url, Some(key), "x-api-key", "")
                };
                target.headers.push(("anthropic-version", "2023-06-01".into()));
                target
            }
            "azure" => {
                let key = self.azure_api_key.as_ref().ok_or_else(|| needs("azure_api_key"))?;
                let base =
                    web_url("azure_api_base", self.azure_api_base.as_ref().ok_or_else(|| needs("azure_api_base"))?)?;
                let responses_url = Some(under(base.clone(), &["openai", "v1", "responses"]));
                let url = match self.azure_api_version.as_deref() {
                    None | Some("v1") => under(base, &["openai", "v1", "chat", "completions"]),
                    Some(version) => {
                        let mut url = under(base, &["openai", "deployments", model, "chat", "completions"]);
                        url.query_pairs_mut().append_pair("api-version", version);
                        url
                    }
                };
                // A deployment's name does not say whether it is a reasoning model, which refuses `max_tokens`.
                let limits_completion = self.azure_api_version.as_deref().is_none_or(|version| version >= "2024-09");
                let manner = shared(Manner { limits_completion, ..cold });
                Target { manner, responses_url, ..target(url, Some(key), "api-key", "") }
            }
            _ => {
                return Err(SetupError(format!(
                    "`{name}` is not a model: write openai/MODEL, anthropic/MODEL, azure/DEPLOYMENT or ollama/MODEL. \
                     For any other OpenAI-compatible server, write openai/MODEL and set OPENAI_BASE_URL"
                )));
            }
        };
        if !target.key.0.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SetupError(format!("the key for {name} has a space or a character that no key has")));
        }
        Ok(target)
    }
}

/// The line of models that a name belongs to, whoever serves it: `azure/gpt-4o` and `openai/o3` are both `gpt`.
pub fn family(name: &str) -> String {
    let model = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let lines = ["gpt", "claude", "llama", "qwen", "gemma", "gemini", "mistral", "deepseek"];
    let letters: String = model.chars().take_while(char::is_ascii_alphabetic).collect();
    match lines.into_iter().find(|line| model.contains(line)) {
        Some(line) => line.to_owned(),
        None if letters == "o" => "gpt".to_owned(),
        None if letters.is_empty() => model,
        None => letters,
    }
}

/// Parses a setting that must be an HTTP address. The error does not quote it, since it may hold a password.
pub(crate) fn web_url(setting: &str, text: &str) -> Result<Url, SetupError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| SetupError(format!("`{setting}` must be a URL that starts with http:// or https://")))
}

/// An address as it may be shown: without its user, password and query.
pub(crate) fn without_credentials(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// A client that follows no redirect, which could carry a key to another host.
pub(crate) fn http_client(url: &Url, timeout: Duration) -> Result<reqwest::Client, SetupError> {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let builder = reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none());
    let builder = if is_loopback { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| SetupError(format!("cannot make an HTTP client: {error}")))
}

/// Appends a path to a base, which may already end with the path's first segments.
fn under(mut base: Url, path: &[&str]) -> Url {
    let ends_with =
        |count: &usize| base.path().trim_end_matches('/').ends_with(&format!("/{}", path[..*count].join("/")));
    let given = (1..=path.len()).rev().find(ends_with).unwrap_or(0);
    if let Ok(mut segments) = base.path_segments_mut() {
        segments.pop_if_empty().extend(&path[given..]);
    }
    base
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(name: &str, settings: &[(&str, &str)]) -> Result<String, String> {
        let get = |name: &str| settings.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        Providers::from_settings(get).resolve(name).map(|target| target.url.into()).map_err(|error| error.0)
    }

    #[test]
    fn a_base_works_with_or_without_its_version() {
        for base in ["http://llm.test", "http://llm.test/", "http://llm.test/v1", "http://llm.test/v1/"] {
            let wanted = Ok("http://llm.test/v1/chat/completions".to_owned());
            assert_eq!(url("ollama/m:7b", &[("ollama_base_url", base)]), wanted);
            assert_eq!(url("openai/org/m", &[("openai_base_url", base)]), wanted);
        }
        let nested = url("openai/m", &[("openai_api_base", "http://llm.test/api/v4")]);
        assert_eq!(nested.unwrap(), "http://llm.test/api/v4/chat/completions");
    }

    #[test]
    fn azure_has_a_dated_and_an_undated_address() {
        let settings =
            [("azure_api_key", "k"), ("azure_api_base", "https://r.test/"), ("azure_api_version", "2024-10-21")];
        assert_eq!(url("azure/d", &settings[..2]).unwrap(), "https://r.test/openai/v1/chat/completions");
        let dated = "https://r.test/openai/deployments/d/chat/completions?api-version=2024-10-21";
        assert_eq!(url("azure/d", &settings).unwrap(), dated);
    }

    #[test]
    fn openai_itself_is_asked_through_responses() {
        let target = Providers::from_settings(|name| (name == "openai_api_key").then(|| "k".into()))
            .resolve("openai/m")
            .unwrap();
        assert!(target.manner.lock().unwrap().uses_responses);
        assert_eq!(target.responses_url.unwrap().as_str(), "https://api.openai.com/v1/responses");
    }

    #[test]
    fn what_is_missing_is_named() {
        assert!(url("openai/m", &[]).unwrap_err().contains("OPENAI_API_KEY"));
        assert!(url("azure/m", &[("azure_api_key", "k")]).unwrap_err().contains("AZURE_API_BASE"));
        assert!(url("gpt-4o", &[]).unwrap_err().contains("openai/MODEL"));
        assert!(url("ollama/m", &[("ollama_base_url", "llm.test:11434")]).unwrap_err().contains("http://"));
    }

    #[test]
    fn a_family_is_the_line_of_models_and_not_the_host() {
        assert_eq!(family("azure/gpt-4o"), family("openai/o3-mini"));
        assert_eq!(family("ollama/qwen3.5:70b"), family("openai/Qwen/Qwen2-7B"));
        assert_ne!(family("ollama/qwen3.5"), family("ollama/gemma4:8b"));
    }
}
