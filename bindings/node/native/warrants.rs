//! Keys, templates, chains, and checking signed calls with no policy.

use std::collections::BTreeMap;
use std::path::Path;

use napi::Result;
use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_embed::warrants::{self, Narrowing};
use wardsmith_embed::{invalid, unavailable};
use wardsmith_warrant::{Denial, Presented, Request, SigningKey, Trust};

use crate::{data, thrown, unpacked};

#[napi]
pub struct Key {
    pub(crate) inner: SigningKey,
}

#[napi]
impl Key {
    #[napi(factory)]
    pub fn generate() -> Result<Self> {
        Ok(Self { inner: SigningKey::generate().map_err(unavailable).map_err(thrown)? })
    }

    #[napi(factory)]
    pub fn load(path: String) -> Result<Self> {
        Ok(Self { inner: warrants::load_key(Path::new(&path)).map_err(thrown)? })
    }

    #[napi(factory)]
    pub fn from_pem(pem: String) -> Result<Self> {
        Ok(Self { inner: SigningKey::from_pem(&pem).map_err(invalid).map_err(thrown)? })
    }

    #[napi]
    pub fn public_key(&self) -> String {
        self.inner.public().to_string()
    }

    /// `lifetime` is JSON, so that a negative or broken number is an error, and does not wrap around.
    #[napi]
    pub fn approve(&self, request_hash: String, by: String, lifetime: String) -> Result<String> {
        warrants::approve(&self.inner, &request_hash, by, unpacked(&lifetime)?).map_err(thrown)
    }
}

#[napi]
pub struct Template {
    inner: wardsmith_warrant::Template,
}

/// What a new link is made of, besides its template.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Link {
    holder: Option<String>,
    keep: Option<Vec<String>>,
    facts: Option<Value>,
    lifetime: Option<u64>,
}

#[napi]
impl Template {
    #[napi(factory)]
    pub fn parse(text: String, tools: Option<String>) -> Result<Self> {
        let checked = warrants::check_template("the template", &text, tools.as_deref().map(Path::new));
        Ok(Self { inner: checked.map_err(thrown)? })
    }

    #[napi(factory)]
    pub fn load(path: String, tools: Option<String>) -> Result<Self> {
        Ok(Self { inner: warrants::load_template(Path::new(&path), tools.as_deref().map(Path::new)).map_err(thrown)? })
    }

    #[napi]
    pub fn mint(&self, root: &Key, link: String) -> Result<Warrant> {
        let Link { holder, facts, lifetime, .. } = unpacked(&link)?;
        let minted = warrants::Warrant::mint(&self.inner, &root.inner, &holder.unwrap_or_default(), facts, lifetime);
        Ok(Warrant { inner: minted.map_err(thrown)? })
    }
}

#[napi]
pub struct Warrant {
    pub(crate) inner: warrants::Warrant,
}

#[napi]
impl Warrant {
    #[napi(factory)]
    pub fn parse(text: String) -> Result<Self> {
        Ok(Self { inner: warrants::Warrant::parse(&text).map_err(thrown)? })
    }

    #[napi]
    pub fn about(&self) -> String {
        let (chain, leaf) = (&self.inner.chain, self.inner.chain.leaf());
        json!({"text": chain.to_string(), "id": leaf.id.to_string(), "holder": leaf.holder, "expiresAt": leaf.expires_at,
               "withheld": self.inner.withheld})
        .to_string()
    }

    #[napi]
    pub fn has_tool(&self, name: String) -> bool {
        self.inner.has_tool(&name)
    }

    #[napi]
    pub fn narrow(&self, key: &Key, link: String, template: Option<&Template>) -> Result<Warrant> {
        let (Link { holder, keep, facts, lifetime }, template) = (unpacked(&link)?, template.map(|it| &it.inner));
        let narrowed = self.inner.narrow(&key.inner, Narrowing { holder, keep, template, facts, lifetime });
        Ok(Warrant { inner: narrowed.map_err(thrown)? })
    }

    #[napi]
    pub fn sign(&self, key: &Key, tool: String, arguments: String, approvals: Vec<String>) -> Result<String> {
        let presented = self.inner.sign(&key.inner, &Call::new(tool, data(&arguments)), approvals).map_err(thrown)?;
        let headers: BTreeMap<_, _> = presented.to_headers().into_iter().collect();
        Ok(json!({"meta": presented.to_meta(), "headers": headers}).to_string())
    }

    #[napi]
    pub fn prove(
        &self,
        key: &Key,
        path: String,
        body: Uint8Array,
        mandate: Uint8Array,
        approvals: Vec<String>,
    ) -> Result<String> {
        let headers = self.inner.prove(&key.inner, Request { path: &path, body: &body, mandate: &mandate }, &approvals);
        Ok(json!(headers.map_err(thrown)?).to_string())
    }
}

/// A signed call as another party sent it: MCP's `_meta.tenuo`, a whole call's params, or a request's headers.
pub(crate) fn presented(text: &str) -> Option<std::result::Result<Presented, Denial>> {
    let mut given = data(text);
    if let Some(params) = given.get_mut("mcp") {
        return Presented::take_from_mcp(params).transpose();
    }
    if let Some(meta) = given.get("meta") {
        return Some(Presented::from_meta(meta).map_err(Denial::from));
    }
    let headers = given["headers"].as_object().into_iter().flatten();
    Presented::from_headers(headers.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?.as_bytes()))))
        .transpose()
}

#[napi]
pub struct Verifier {
    inner: warrants::Verifier,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Demands {
    max_list_age: Option<u64>,
    single_use: bool,
    clearances: BTreeMap<String, u8>,
}

#[napi]
impl Verifier {
    #[napi(constructor)]
    pub fn new(roots: Vec<String>, demands: String) -> Result<Self> {
        let Demands { max_list_age, single_use, clearances } = unpacked(&demands)?;
        let roots = Trust::roots(warrants::public_keys(&roots).map_err(thrown)?);
        Ok(Self { inner: warrants::Verifier::new(Trust { max_list_age, single_use, clearances, ..roots }) })
    }

    #[napi]
    pub fn check(&self, carried: String, tool: String, arguments: String) -> Result<()> {
        // With no warrant, an empty one gives the denial.
        let presented = presented(&carried).unwrap_or_else(|| Ok(Presented::new("", ""))).map_err(thrown)?;
        self.inner.check(&presented, &Call::new(tool, data(&arguments))).map_err(thrown)
    }

    #[napi]
    pub fn set_roots(&self, roots: Vec<String>) -> Result<()> {
        self.inner.set_roots(&roots).map_err(thrown)
    }

    #[napi]
    pub fn set_revocations(&self, signed_list: String) -> Result<()> {
        self.inner.set_revocations(&signed_list).map_err(thrown)
    }
}
