//! The page and the API through which people answer held calls, and the webhooks that tell them to.

mod api;
mod local;
mod openid;
mod settings;
mod shared;
mod webhook;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;

pub use self::local::LocalPage;
pub use self::settings::ApprovalSettings;
pub(crate) use self::shared::routes;
pub use self::webhook::Announcer;

const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

/// The page's own files, under a path that ends in `/`. They hold no call, so anyone may have them.
fn files(base: &str) -> Router {
    let file = |kind, text: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], text) });
    let script = "text/javascript; charset=utf-8";
    Router::new()
        .route(base, get(Html(include_str!("../../page/index.html"))))
        .route(&format!("{base}page.js"), file(script, include_str!("../../page/page.js")))
        .route(&format!("{base}card.js"), file(script, include_str!("../../page/card.js")))
        .route(&format!("{base}api.js"), file(script, include_str!("../../page/api.js")))
        .route(&format!("{base}page.css"), file("text/css", include_str!("../../page/page.css")))
}
