//! MCP servers: what their tools are called, and the gateways in front of them.
//!
//! A call that a gateway will judge is left to it, so that it is held, paid for and audited once. The gateway is told
//! what only a hook can see: the request, and what the agent's other tools have read.

use serde_json::Value;
use wardsmith_checkpoint::{Chat, Fault, Proposal};

use crate::event::ToolUse;
use crate::guard::Guard;
use crate::host::Host;
use crate::setup::Gateway;

impl Guard<'_> {
    /// Two hosts join a server's name and its tool's with a sign that either may hold, so the settings must say.
    pub(crate) fn mcp_name(&self, tool: &str) -> Option<String> {
        let joint = match self.host {
            Host::Copilot => '-',
            Host::OpenCode => '_',
            _ => return None,
        };
        if !tool.contains(joint) || self.lists(tool) {
            return None;
        }
        let mut servers: Vec<_> =
            self.setup.servers(self.host, self.project).into_iter().map(|server| server.name).collect();
        servers.extend((self.host == Host::Copilot).then(|| "github-mcp-server".into()));
        let names = servers.iter().filter_map(|server| Some((server, tool.strip_prefix(server)?.strip_prefix(joint)?)));
        names.min_by_key(|(_, name)| name.len()).map(|(server, name)| format!("mcp__{server}__{name}"))
    }

    /// The gateway that will judge a call to `SERVER__tool`, if we can be sure that one will, and its name for the tool.
    pub(crate) fn gateway_for(&self, name: &str) -> Option<(Gateway, String)> {
        let servers = self.setup.servers(self.host, self.project);
        let tool_of = |server: &str| name.strip_prefix(server)?.strip_prefix("__");
        let unnamed = tool_of(ToolUse::UNNAMED_SERVER).filter(|_| self.host == Host::Cursor);
        let mut found = None;
        for (server, tool) in servers.iter().filter_map(|server| Some((server, unnamed.or(tool_of(&server.name))?))) {
            // If any entry that could be meant is bare, or its gateway cannot start, the call is ours.
            let gateway = self.setup.gateway(server.gateway.as_ref()?).ok()?;
            let policy = gateway.caller.policy.current();
            if [tool, &format!("{}__{tool}", server.name)].iter().any(|name| policy.lock().get(name).is_some()) {
                found = Some((gateway, tool.to_owned()));
            }
        }
        found
    }

    /// Has the gateway judge a call in this conversation, on all that it has read.
    pub(crate) fn hand_over(&self, (gateway, tool): &(Gateway, String), arguments: &Value) -> Result<(), Fault> {
        let Some(ours) = self.sessions().next() else { return Ok(()) };
        self.chat_at(gateway).inherit(&ours.conversation()?.cautions().without_spending())?;
        Chat::claim(&gateway.checkpoint, &gateway.caller.scope, tool, arguments, &self.chat_id())
    }

    /// A gateway that misses the request only asks more, so its faults do not cost the prompt.
    pub(crate) fn pass_on_request(&self, proposal: &Proposal, request: &str) {
        let mut told = Vec::new();
        // Gateways with one state and scope are one conversation, which must not be granted an amount twice.
        for options in self.setup.servers(self.host, self.project).into_iter().filter_map(|server| server.gateway) {
            if !told.contains(&options)
                && let Ok(gateway) = self.setup.gateway(&options)
            {
                let _ = self.chat_at(&gateway).session().answer(|_| proposal.clone(), request);
            }
            told.push(options);
        }
    }

    fn chat_at<'g>(&self, gateway: &'g Gateway) -> Chat<'g> {
        Chat::new(&gateway.checkpoint, &gateway.caller, Some(&self.chat_id()), false)
    }

    fn chat_id(&self) -> String {
        format!("{}:{}", self.host, self.root)
    }
}
