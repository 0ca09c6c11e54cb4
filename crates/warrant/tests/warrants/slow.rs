//! A slow, obvious evaluator, with the small world of values and constraints that it knows. It shares no code with
//! the real one, and parses nothing: URLs and commands come already taken apart.

use std::net::IpAddr;
use std::ops::Bound;

use serde_json::{Value as Json, json};
use wardsmith_warrant::Constraint::{self, *};
use wardsmith_warrant::{self as warrant, ArgumentSet, Authority, Terms, Trigger, Value};

use crate::support::value;

/// Text, scheme, host, port, path, and the class that `UrlSafe` may block.
const URLS: [(&str, &str, &str, u16, &str, &str); 8] = [
    ("https://example.com/a/b", "https", "example.com", 443, "/a/b", ""),
    ("https://EXAMPLE.com/a/../c", "https", "example.com", 443, "/c", ""),
    ("https://api.example.com:8443/a/", "https", "api.example.com", 8443, "/a/", ""),
    ("http://example.com/a/b", "http", "example.com", 80, "/a/b", ""),
    ("https://badexample.com/a/b", "https", "badexample.com", 443, "/a/b", ""),
    ("https://example.com@other.test/", "https", "other.test", 443, "/", ""),
    ("http://0x7f.1/", "http", "127.0.0.1", 80, "/", "loopback"),
    ("http://10.0.0.1/", "http", "10.0.0.1", 80, "/", "private"),
];
/// Text, then scheme, host, port and path, each empty for any.
const URL_PATTERNS: [(&str, &str, &str, &str, &str); 6] = [
    ("https://example.com/*", "https", "example.com", "", "*"),
    ("https://example.com/a/*", "https", "example.com", "", "/a/*"),
    ("https://example.com/a/b", "https", "example.com", "", "/a/b"),
    ("https://*.example.com/*", "https", "*.example.com", "", "*"),
    ("https://*.example.com:8443/a/*", "https", "*.example.com", "8443", "/a/*"),
    ("*://example.com", "", "example.com", "", "*"),
];
const TEXTS: &str =
    "a ab abb b ba 10.1.2.3 10.2.0.1 11.0.0.1 ::1 / /d /d/ /d/e /d/e/f /D/e /de /d/../x /x/../d/e ls cat";
/// Commands that are not one plain command.
const COMPOUND: [&str; 2] = ["ls ; cat", "ls $x"];

pub(crate) fn values() -> Vec<Value> {
    let texts = TEXTS.split(' ').chain(["", "ls -l"]).chain(COMPOUND).chain(URLS.map(|url| url.0));
    let others =
        json!([-1, 0, 1, 5, 7, 10, 11, 4.5, true, null, [], ["a"], ["a", "b"], ["/d/e"], ["/d/e", "/x"], {"k": 1}]);
    texts.map(Value::from).chain(others.as_array().unwrap().iter().cloned().map(value)).collect()
}

/// Several of every type that does not nest.
pub(crate) fn leaves() -> Vec<Constraint> {
    use Bound::{Excluded, Included, Unbounded};
    let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
    let mut all = vec![Wildcard];
    let exact = json!([5, 11, "ab", "10.1.2.3", "/d/e", "ls", URLS[0].0, ["a"], ["/d/e"], null]);
    all.extend(exact.as_array().unwrap().iter().cloned().map(value).map(Exact));
    for members in [json!([]), json!(["a"]), json!(["a", "b", 5]), json!(["/d/e"])] {
        let Value::List(members) = value(members) else { unreachable!() };
        all.extend([OneOf, NotOneOf, Contains, Subset].map(|kind| kind(members.clone())));
    }
    let bounds = [
        (Included(0.0), Included(10.0)),
        (Excluded(0.0), Excluded(10.0)),
        (Included(0.0), Included(5.0)),
        (Unbounded, Included(10.0)),
    ];
    all.extend(bounds.map(|(min, max)| Range(warrant::Range { min, max })));
    all.extend(words("* a* ab* *b *bb ab a? /d/*").into_iter().map(Pattern));
    all.extend(words("^a b$").into_iter().map(Regex));
    all.extend(["10.0.0.0/8", "10.1.0.0/16", "::/0"].map(|network| Cidr(network.parse().unwrap())));
    all.extend(URL_PATTERNS.map(|pattern| UrlPattern(Box::new(pattern.0.parse().unwrap()))));
    let rules = warrant::UrlSafe::default;
    let url_rules = [
        rules(),
        warrant::UrlSafe { block_private: false, ..rules() },
        warrant::UrlSafe { schemes: words("https"), allow_ports: Some(vec![443]), ..rules() },
        warrant::UrlSafe { allow_domains: Some(words("*.example.com")), ..rules() },
        warrant::UrlSafe { allow_domains: Some(words("example.com")), ..rules() },
        warrant::UrlSafe { deny_domains: Some(words("*.example.com")), ..rules() },
        warrant::UrlSafe { deny_domains: Some(words("example.com")), ..rules() },
    ];
    all.extend(url_rules.map(Box::new).map(UrlSafe));
    let folders =
        [("/d", true, true), ("/d", true, false), ("/d", false, true), ("/d/e", true, true), ("/D/e", true, false)];
    all.extend(folders.map(|(root, case, equal)| Subpath(warrant::Subpath::new(root, case, equal).unwrap())));
    all.extend(["ls", "ls cat"].map(words).map(Shlex));
    all.extend(
        ["value > 0", "(value > 0) && (value < 7)", "(value > 0) && (true) || (true)"].map(String::from).map(Cel),
    );
    all
}

/// `None` is "cannot be judged".
pub(crate) fn matches(constraint: &Constraint, value: &Value) -> Option<bool> {
    let number = value.to_json().as_f64();
    match (constraint, value) {
        (Wildcard, _) => Some(true),
        (Exact(only), _) => Some(only == value),
        (OneOf(members), _) => Some(members.contains(value)),
        (NotOneOf(members), _) => Some(!members.contains(value)),
        (Range(range), _) => {
            Some(number.is_some_and(|n| is_beyond(range.min, |min| n - min) && is_beyond(range.max, |max| max - n)))
        }
        (Contains(required), Value::List(items)) => Some(required.iter().all(|item| items.contains(item))),
        (Subset(allowed), Value::List(items)) => Some(items.iter().all(|item| allowed.contains(item))),
        (Subpath(_), Value::List(items)) => Some(items.iter().all(|item| matches(constraint, item) == Some(true))),
        (All(clauses), _) => clauses.iter().try_fold(true, |so_far, next| Some(so_far && matches(next, value)?)),
        (Any(branches), _) => branches.iter().try_fold(false, |so_far, next| Some(so_far || matches(next, value)?)),
        (Not(inner), _) => Some(!matches(inner, value)?),
        (Cel(source), _) if source.ends_with("|| (true)") => Some(true),
        (Cel(source), _) => number.map(|n| n > 0.0 && (n < 7.0 || !source.contains('7'))),
        (_, Value::Text(text)) => matches_text(constraint, text),
        _ => Some(false),
    }
}

fn is_beyond(bound: Bound<f64>, distance: impl Fn(f64) -> f64) -> bool {
    match bound {
        Bound::Included(edge) => distance(edge) >= 0.0,
        Bound::Excluded(edge) => distance(edge) > 0.0,
        Bound::Unbounded => true,
    }
}

fn matches_text(constraint: &Constraint, text: &str) -> Option<bool> {
    let url = URLS.iter().find(|url| url.0 == text);
    let is_at = |entry: &str, host: &str| glob(entry, host) || entry.strip_prefix("*.") == Some(host);
    Some(match constraint {
        Pattern(pattern) => glob(pattern, text),
        Regex(source) => {
            if source == "^a" {
                text.starts_with('a')
            } else {
                text.ends_with('b')
            }
        }
        Cidr(network) => {
            let bits = |address| match address {
                IpAddr::V4(address) => format!("4{:032b}", address.to_bits()),
                IpAddr::V6(address) => format!("6{:0128b}", address.to_bits()),
            };
            bits(text.parse().ok()?).starts_with(&bits(network.addr())[..=network.prefix_len().into()])
        }
        UrlPattern(pattern) => {
            let (url, (_, scheme, host, port, path)) =
                (url?, URL_PATTERNS.iter().find(|known| known.0 == pattern.as_str())?);
            ["", url.1].contains(scheme)
                && is_at(host, url.2)
                && ["", &url.3.to_string()].contains(port)
                && glob(path, url.4)
        }
        UrlSafe(rules) => url.is_some_and(|(_, scheme, host, port, _, class)| {
            let listed = |entries: &Vec<String>| entries.iter().any(|entry| is_at(entry, host));
            rules.schemes.contains(&scheme.to_string())
                && rules.allow_ports.iter().all(|ports| ports.contains(port))
                && rules.allow_domains.iter().all(listed)
                && !rules.deny_domains.iter().any(listed)
                && !(*class == "private" && rules.block_private || *class == "loopback" && rules.block_loopback)
        }),
        Subpath(folder) => {
            let (root, path) =
                (steps(&folder.root), steps(&if folder.case_sensitive { text.into() } else { text.to_lowercase() }));
            text.starts_with('/') && path.starts_with(&root) && (path != root || folder.allow_equal)
        }
        Shlex(programs) => {
            !COMPOUND.contains(&text) && programs.iter().any(|program| text.split(' ').next() == Some(program))
        }
        _ => false,
    })
}

fn glob(pattern: &str, text: &str) -> bool {
    match pattern.bytes().next() {
        None => text.is_empty(),
        Some(b'*') => (0..=text.len()).any(|skipped| glob(&pattern[1..], &text[skipped..])),
        Some(first) => {
            text.bytes().next().is_some_and(|own| [own, b'?'].contains(&first)) && glob(&pattern[1..], &text[1..])
        }
    }
}

fn steps(path: &str) -> Vec<String> {
    let mut steps = Vec::new();
    for step in path.split('/').filter(|step| !step.is_empty()) {
        if step == ".." { _ = steps.pop() } else { steps.push(step.to_owned()) }
    }
    steps
}

/// Whether one link, taken alone, lets a call through when the given keys have approved it.
pub(crate) fn allows(terms: &Terms, tool: &str, arguments: &Json, approved_by: &[warrant::PublicKey]) -> bool {
    let Authority::Execution(tools) = &terms.authority else { return false };
    let meets = |constraint, name: &String| matches(constraint, &value(arguments.get(name)?.clone()));
    let fits = |set: &ArgumentSet| {
        let is_named = |name| set.constraints.contains_key(name);
        (set.constraints.is_empty() || set.allow_unknown || arguments.as_object().unwrap().keys().all(is_named))
            && set.constraints.iter().all(|(name, constraint)| {
                let left_out = set.optional.contains(name) && arguments[name].is_null();
                left_out
                    || arguments.get(name).is_some_and(|given| matches(constraint, &value(given.clone())) == Some(true))
            })
    };
    let is_gated = terms.gates.get(tool).is_some_and(|gate| {
        gate.arguments.as_ref().is_none_or(|triggers| {
            triggers.iter().any(|(name, trigger)| match trigger {
                Trigger::Always => true,
                Trigger::When(constraint) => meets(constraint, name) != Some(false),
                Trigger::Unless(constraint) => meets(constraint, name) != Some(true),
            })
        })
    });
    let approvals = terms.approvers.iter().filter(|key| approved_by.contains(key)).count();
    tools.get(tool).or(tools.get("*")).is_some_and(fits) && (!is_gated || approvals >= terms.approvals_needed().max(1))
}
