//! Which failures are worth another try, and how long to wait for it.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

/// The longest wait between two tries. A server that asks for more is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(120);
/// How much of a server's error is shown.
const MAX_QUOTED: usize = 300;

/// What one request brought, and the tokens that it cost whether or not that can be used.
pub(crate) struct Answer<T> {
    pub outcome: Result<T, Fault>,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// Why one request brought nothing.
pub(crate) enum Fault {
    /// May pass. Holds the wait that the server asked for.
    Passing(String, Option<Duration>),
    Lasting(String),
    Unusable(String),
}

impl<T> From<Result<T, Fault>> for Answer<T> {
    fn from(outcome: Result<T, Fault>) -> Self {
        Self { outcome, input_tokens: 0, output_tokens: 0 }
    }
}

impl Fault {
    /// Sorts an HTTP error as the providers' own clients do, except that a 429 for spent credit is not retried.
    pub(crate) fn of_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &parsed["error"];
        let said = [&error["message"], error, &parsed["detail"]].into_iter().find_map(Value::as_str).unwrap_or(body);
        let cause = format!("HTTP {}: {said}", status.as_u16());
        match status.as_u16() {
            400 if error["code"] == "content_filter" => {
                Self::Unusable("the provider's content filter stopped it".into())
            }
            429 if error["type"] == "insufficient_quota" || error["code"] == "insufficient_quota" => {
                Self::Lasting(cause)
            }
            429 if error["details"]["error_code"] == "enforced_spend_limit_reached" => Self::Lasting(cause),
            408 | 409 | 429 | 500.. => Self::Passing(cause, asked_wait(headers)),
            _ => Self::Lasting(cause),
        }
    }

    pub(crate) fn of_transport(error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Passing("it timed out".into(), None);
        }
        let error = error.without_url();
        let root = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
        Self::Passing(root.map(ToString::to_string).unwrap_or_default(), None)
    }
}

/// The wait before retry number `retry` (from 0): what the server asked, or a doubling one with jitter.
pub(super) fn wait(retry: u32, first: Duration, asked: Option<Duration>) -> Option<Duration> {
    let doubling = || first.saturating_mul(1 << retry.min(6)).min(MAX_WAIT).mul_f64(rand::random_range(0.75..=1.0));
    Some(asked.unwrap_or_else(doubling)).filter(|wait| *wait <= MAX_WAIT)
}

/// The start of a server's words, on one line.
pub(super) fn brief(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_QUOTED).collect()
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0).or(number("retry-after"))?;
    Duration::try_from_secs_f64(seconds).ok()
}
