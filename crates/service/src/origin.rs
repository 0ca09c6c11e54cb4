//! Keeps web pages from reaching a local port through the browser, directly or by rebinding a name to it.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use url::Url;

use super::Config;
use crate::is_loopback;

pub struct Origins {
    loopback: bool,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Origins {
    pub fn new(bound: IpAddr, config: &Config) -> Self {
        let public = config.public_url();
        let hosts = config.hosts.iter().filter_map(|host| authority(host)).chain(public.clone());
        let origins = config.origins.iter().filter_map(|origin| Url::parse(origin).ok()).chain(public);
        Self {
            loopback: bound.is_loopback(),
            hosts: hosts.filter_map(|url| url.host_str().map(str::to_owned)).collect(),
            origins: origins.map(|url| url.origin().ascii_serialization()).filter(|origin| origin != "null").collect(),
        }
    }

    pub fn objection(&self, headers: &HeaderMap) -> Option<&'static str> {
        // On a network, with no name configured, tokens are the defence: a rebound page has none.
        let any_host = !self.loopback && self.hosts.is_empty();
        let known_host =
            |url: Url| is_loopback(&url) || self.hosts.iter().any(|host| Some(host.as_str()) == url.host_str());
        if !any_host && !headers.get(HOST).and_then(|host| authority(host.to_str().ok()?)).is_some_and(known_host) {
            return Some("the Host header names a host that this gateway does not serve");
        }
        let known_origin =
            |url: Url| self.loopback && is_loopback(&url) || self.origins.contains(&url.origin().ascii_serialization());
        let foreign = |origin: &axum::http::HeaderValue| {
            !origin.to_str().ok().and_then(|text| Url::parse(text).ok()).is_some_and(known_origin)
        };
        headers
            .get_all(ORIGIN)
            .iter()
            .any(foreign)
            .then_some("the Origin header names a site that may not call this gateway")
    }
}

fn authority(host: &str) -> Option<Url> {
    Url::parse(&format!("http://{host}")).ok().filter(|_| !host.contains(['@', '/', '\\', '?', '#']))
}
