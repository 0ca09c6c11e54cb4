//! The errors that the proxy itself answers with, in a shape that every provider's SDK reads.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Fault, Refusal};

#[derive(Debug)]
pub(super) struct Rejection {
    status: StatusCode,
    code: &'static str,
    message: String,
    /// The refusals that it stands for, as data.
    refusals: Option<Value>,
}

impl Rejection {
    pub(crate) fn new(status: StatusCode, code: &'static str, why: impl Display) -> Self {
        Self { status, code, message: format!("Wardsmith: {why}"), refusals: None }
    }

    /// For a request whose warrant does not let it in.
    pub(crate) fn of_request(refusal: &Refusal, why: &str) -> Self {
        match refusal.denial {
            Some(_) => {
                Self::refused("warrant-refused", why, json!({"outcome": "refused", "refused": [refusal.to_json()]}))
            }
            None => Self::new(StatusCode::SERVICE_UNAVAILABLE, "store-unavailable", &refusal.reason),
        }
    }

    pub(crate) fn refused(code: &'static str, why: &str, refusals: Value) -> Self {
        let why = why.trim_start_matches("Wardsmith ");
        Self { refusals: Some(refusals), ..Self::forbidden(code, why) }
    }

    pub(crate) fn malformed(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "malformed-request", why)
    }

    pub(crate) fn too_large(limit: usize) -> Self {
        let why = format!("the request is cut short, or over the limit of {} MiB", limit >> 20);
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too-large", why)
    }

    pub(crate) fn forbidden(code: &'static str, why: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, code, why)
    }

    /// `why` must quote nothing of the reply, which may hold a call.
    pub(crate) fn upstream(why: impl Display) -> Self {
        tracing::warn!("the model's provider failed: {why}");
        Self::new(StatusCode::BAD_GATEWAY, "provider-failed", format!("the model's provider failed: {why}"))
    }

    /// A body, or the data of a stream's last event. Responses has its fields at the top, the others under `error`.
    pub(crate) fn to_json(&self) -> Value {
        let kind = match self.status.as_u16() {
            403 => "permission_error",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => "api_error",
        };
        let Self { code, message, .. } = self;
        let mut error = json!({"type": kind, "code": code, "message": message, "param": null});
        self.refusals.iter().for_each(|refusals| error["wardsmith"] = refusals.clone());
        json!({"type": "error", "code": code, "message": message, "param": null, "error": error})
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "store-unavailable", fault)
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.status, Json(self.to_json())).into_response()
    }
}
