//! The part of a policy that follows from the profile alone.

use wardsmith_core::{Effect, Role, Statement};
use wardsmith_policy::draft::{ArgumentSpec, Capability, Draft, Permission, ToolSpec, VERSION};

use super::Settings;
use crate::{Profile, ToolProfile};

/// Fields that a system fills in itself. A `sender` is not among them: whoever writes chooses it.
const TRUSTED_FIELDS: &str = "id *_id ids *_ids number name *_name filename path sha ts email phone iban account \
    recipient recipients to cc participants attendees guests members collaborators owner user username login channel shared_with";

/// Looking at and arranging a project's files, and building and testing it. None of these is made for reaching out.
const PROGRAMS: &str = "ls, cat, head, tail, wc, grep, rg, find, tree, stat, file, du, df, diff, sort, uniq, cut, tr, jq, sha256sum, md5sum, realpath, cmp, nl, \
    echo, printf, pwd, cd, date, whoami, uname, which, true, sleep, mkdir, touch, cp, mv, rm, rmdir, tee, \
    git status, git diff, git log, git show, git blame, git branch, git rev-parse, git ls-files, git add, git commit, \
    git switch, git stash, python, python3, python -m pytest, python3 -m pytest, python -m unittest, \
    python3 -m unittest, pytest, ruff, mypy, pip list, pip show, node, npm test, npm run, npm ls, make, \
    cargo build, cargo check, cargo test, cargo clippy, cargo fmt, go build, go test, go vet";

pub(super) fn draft(profile: &Profile, settings: &Settings) -> Draft {
    // A capability is denied only where no tool's job needs it, so that a tool added later must ask for it.
    let permission = |capability| match profile.tools.iter().any(|tool| tool.uses(capability)) {
        true => Permission::Allow,
        false => Permission::Deny,
    };
    Draft {
        version: Some(VERSION),
        prompt: settings.prompt,
        strict: settings.strict,
        inside: settings.inside.clone(),
        workspace: settings.workspace.clone(),
        capabilities: Capability::ALL.iter().map(|capability| (*capability, permission(*capability))).collect(),
        trusted_fields: TRUSTED_FIELDS.split_whitespace().map(str::to_owned).collect(),
        tools: profile.tools.iter().map(|tool| (tool.name().to_owned(), entry(tool))).collect(),
        ..Draft::default()
    }
}

fn entry(tool: &ToolProfile) -> ToolSpec {
    let mut spec = tool.spec.clone();
    // A nested argument is judged as its parent is, unless the policy says otherwise.
    spec.arguments.retain(|name, argument| {
        let parent =
            tool.definition.parameter(name).and_then(|p| p.path.split_last()).map(|(_, parent)| parent.join("."));
        let plain = ArgumentSpec { role: argument.role, ..ArgumentSpec::default() };
        *argument != plain || parent.and_then(|parent| tool.spec.arguments.get(&parent)) != Some(&plain)
    });
    for argument in spec.arguments.values_mut() {
        match argument.role {
            Role::Command => argument.programs = PROGRAMS.split(',').map(|program| program.trim().to_owned()).collect(),
            Role::Sql if tool.has(Effect::Write) => {
                use Statement::{Create, Delete, Insert, Select, Transaction, Update};
                argument.statements = vec![Select, Insert, Update, Delete, Create, Transaction];
            }
            Role::Sql => argument.statements = vec![Statement::Select],
            _ => {}
        }
    }
    spec
}
