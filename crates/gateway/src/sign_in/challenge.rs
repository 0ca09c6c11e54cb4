//! What a server's `WWW-Authenticate` header says.

use std::sync::LazyLock;

use axum::http::HeaderMap;
use axum::http::header::WWW_AUTHENTICATE;
use regex::Regex;
use wardsmith_core::matching::built_in;

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| built_in(r#"(?-u:(\w+) *= *)(?:"((?:[^"\\]|\\.)*)"|([^ ,"]+))"#));

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Challenge {
    pub(super) metadata: Option<String>,
    pub(super) scope: Option<String>,
    error: Option<String>,
}

impl Challenge {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let mut challenge = Self::default();
        let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        for parameter in values.flat_map(|value| PARAMETER.captures_iter(value)) {
            let place = match parameter[1].to_ascii_lowercase().as_str() {
                "resource_metadata" => &mut challenge.metadata,
                "scope" => &mut challenge.scope,
                "error" => &mut challenge.error,
                _ => continue,
            };
            *place = parameter.get(2).or(parameter.get(3)).map(|value| value.as_str().to_owned());
        }
        challenge
    }

    pub(crate) fn wants_more_scope(&self) -> bool {
        self.error.as_deref() == Some("insufficient_scope")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_forges_no_parameter() {
        let text = r#"Bearer error=insufficient_scope, scope="a b", error_description="try \"x\", scope=admin""#;
        let challenge = Challenge::of(&HeaderMap::from_iter([(WWW_AUTHENTICATE, text.parse().unwrap())]));
        assert!(challenge.wants_more_scope());
        assert_eq!((challenge.scope.as_deref(), challenge.metadata), (Some("a b"), None));
    }
}
