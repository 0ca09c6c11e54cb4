//! What the tests stand on: a folder with a policy, a server, a client, and the gateway between them.

mod client;
mod server;
mod site;
mod tools;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub(crate) use self::client::{Client, Http, fetch};
pub(crate) use self::server::Server;
pub(crate) use self::site::{Gateway, Site};
pub(crate) use self::tools::{KEY, POLICY, definitions};

/// Long enough for a busy machine. Only a test that fails waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Era {
    Handshake,
    Stateless,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wire {
    Stdio,
    Http,
}

pub(crate) const ERAS: [Era; 2] = [Era::Handshake, Era::Stateless];

/// How the client and the server each speak to the gateway.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Route {
    pub client: (Wire, Era),
    pub server: (Wire, Era),
}

impl Route {
    pub(crate) const PLAIN: Self = Self::both(Wire::Stdio, Era::Handshake);

    pub(crate) const fn both(wire: Wire, era: Era) -> Self {
        Self { client: (wire, era), server: (wire, era) }
    }

    /// All sixteen. Each is printed as it is taken, so that a failure names it.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let ends = || [Wire::Stdio, Wire::Http].into_iter().flat_map(|wire| ERAS.map(|era| (wire, era)));
        ends()
            .flat_map(move |client| ends().map(move |server| Self { client, server }))
            .inspect(|at| println!("{at:?}"))
    }

    /// The four that bridge nothing.
    pub(crate) fn straight() -> impl Iterator<Item = Self> {
        let routes = [Wire::Stdio, Wire::Http].into_iter().flat_map(|wire| ERAS.map(|era| Self::both(wire, era)));
        routes.inspect(|at| println!("{at:?}"))
    }
}

/// One client, one gateway and one server.
pub(crate) struct Rig {
    pub client: Client,
    pub gateway: Gateway,
    pub server: Server,
    pub site: Site,
}

impl Rig {
    pub(crate) fn new(route: Route) -> Self {
        Self::with(route, Site::new(), &[], json!({}))
    }

    pub(crate) fn with(route: Route, site: Site, flags: &[&str], capabilities: Value) -> Self {
        let server = Server::start(route.server.1);
        let mut gateway = site.gateway(route.client.0, flags, &server.flags(route.server.0));
        let client = gateway.client().open(route.client.1, capabilities);
        Self { client, gateway, server, site }
    }
}

/// Whom the audit log names for a command of the tests', whatever `USER` says.
pub(crate) fn unattended() -> String {
    let id = |flag| String::from_utf8(std::process::Command::new("id").arg(flag).output().unwrap().stdout).unwrap();
    let (name, number) = (id("-un"), id("-u"));
    let is_listed = std::fs::read_to_string("/etc/passwd")
        .unwrap()
        .lines()
        .any(|line| line.starts_with(&format!("{}:", name.trim())));
    if is_listed { format!("{}, unattended", name.trim()) } else { format!("uid {}, unattended", number.trim()) }
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Checks on a JSON-RPC response.
pub(crate) trait Answer {
    /// The text of a result that is no error.
    fn passed(&self) -> &str;
    /// Checks that the gateway denied the request, naming this rule.
    fn refused_by(&self, rule: &str);
    /// Checks that this rule holds the request for a person.
    fn held_by(&self, rule: &str);
    fn stopped(&self, verdict: &str, rule: &str);
    /// The id of the approval that the request waits for.
    fn held(&self) -> String;
}

impl Answer for Value {
    #[track_caller]
    fn passed(&self) -> &str {
        assert!(self["result"].is_object() && self["result"]["isError"] != true, "{self}");
        self["result"]["content"][0]["text"].as_str().unwrap_or_default()
    }

    #[track_caller]
    fn stopped(&self, verdict: &str, rule: &str) {
        let (decision, text) = match self["result"]["isError"] == true {
            true => (&self["result"]["_meta"]["wardsmith/decision"], &self["result"]["content"][0]["text"]),
            false => (&self["error"]["data"], &self["error"]["message"]),
        };
        assert!(decision["rule"] == rule && text.as_str().unwrap().contains(rule), "not refused by {rule}: {self}");
        assert_eq!(decision["decision"], verdict, "{self}");
    }

    #[track_caller]
    fn refused_by(&self, rule: &str) {
        self.stopped("deny", rule);
    }

    #[track_caller]
    fn held_by(&self, rule: &str) {
        self.stopped("ask", rule);
    }

    #[track_caller]
    fn held(&self) -> String {
        let id = self["result"]["_meta"]["wardsmith/decision"]["approval"].as_str();
        id.unwrap_or_else(|| panic!("not held: {self}")).into()
    }
}
