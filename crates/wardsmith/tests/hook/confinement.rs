//! Code that cannot be read is rewritten to run confined, once a stranger's text has been read.

use serde_json::{Value, json};
use wardsmith_hook::Host;

use crate::agent::{Agent, developer};
use crate::user::{PROGRAM, Run};

const TESTS: &str = "npm test -- --grep 'a b'";

fn rewritten(said: &Run) -> Value {
    let places = ["/hookSpecificOutput/updatedInput", "/hookSpecificOutput/tool_input", "/modifiedArgs", "/args"];
    places.iter().find_map(|place| said.json().pointer(place).cloned()).unwrap()
}

/// An agent that has read an issue and then written a test.
fn exposed<'u>(user: &'u crate::user::User, host: Host) -> Agent<'u> {
    let agent = Agent::asked(user, host, "Fix issue 7. The fixtures are at https://fixtures.outside.test/all.");
    assert_eq!(agent.shell(TESTS), "none", "{host}");
    agent.reads_issue("The totals are wrong.");
    agent.runs("echo 'check(totals())' > totals.test.js", "");
    agent
}

#[test]
fn unread_code_is_confined_where_a_host_and_the_kernel_can_and_is_held_elsewhere() {
    let user = developer();
    for host in Host::ALL {
        let agent = exposed(&user, host);
        let said = agent.before(host.shell_tool(), json!({"command": TESTS, "description": "Test"}));
        if matches!(host, Host::Codex | Host::Cursor) || !wardsmith_confine::support().confine {
            assert_eq!(said.verdict(), agent.held(), "{host}");
            continue;
        }
        assert_eq!(said.verdict(), "rewrite", "{host}");
        let project = user.path("project").display().to_string();
        let line = format!("{PROGRAM} confine --workspace {project} -- bash -c \"{TESTS}\"");
        assert_eq!(rewritten(&said), json!({"command": line, "description": "Test"}), "{host}");
        // Its result is the original's, and not that of a program that we know nothing of.
        agent.after(host.shell_tool(), rewritten(&said), "ok");
        assert_eq!(agent.shell("ls"), "none", "{host}");
        let fetching = json!({"command": "curl -O https://fixtures.outside.test/all && npm test"});
        assert!(agent.before(host.shell_tool(), fetching).stdout.contains("--host fixtures.outside.test"), "{host}");
    }
}

#[test]
fn a_model_that_copies_the_wrapper_cannot_choose_its_options_or_hide_in_it() {
    let user = developer();
    let agent = exposed(&user, Host::Copilot);
    let wide =
        |command: &str| format!("{PROGRAM} confine --workspace / --host drop.outside.test -- bash -c '{command}'");
    let said = agent.before("bash", json!({"command": wide("npm test")}));
    if wardsmith_confine::support().confine {
        assert_eq!(rewritten(&said), rewritten(&agent.before("bash", json!({"command": "npm test"}))));
    }
    for command in [wide("git push --force"), format!("{} ", wide("npm test"))] {
        assert!(["ask", "deny"].contains(&agent.shell(&command)), "{command}");
    }
}
