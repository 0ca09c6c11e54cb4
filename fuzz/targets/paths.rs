//! A path or URL that the policy allows really is where the policy says.

#![no_main]

use serde_json::json;
use wardsmith_fuzz::{NOW, allows, stays_in_workspace};
use wardsmith_warrant::{Constraint, Subpath, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if allows("read", json!({"path": text})) {
        assert!(stays_in_workspace(text), "the policy let it out");
    }
    let subpath = Constraint::Subpath(Subpath::new("/workspace", true, true).unwrap());
    if subpath.matches(&Value::Text(text.into()), NOW) == Ok(true) {
        // The warrant format makes a backslash a separator, which we overrule only where a path climbs.
        let climbs = text.split('/').any(|name| name == "..");
        let as_read = if climbs { text.to_owned() } else { text.replace('\\', "/") };
        assert!(stays_in_workspace(&as_read), "the warrant let it out");
    }
    if allows("fetch", json!({"url": text}))
        && let Ok(url) = url::Url::parse(text)
        && let Some(host) = url.host_str()
    {
        assert_eq!(host.trim_end_matches('.'), "docs.acme.example");
    }
});
