//! OpenCode's hooks, which are a plugin in a file of their own.

use wardsmith_hook::Host;

use super::Installed;

const TEMPLATE: &str = include_str!("plugin.js");
const DECLARATION: &str = "const COMMAND = ";

/// The file's new text. `None` means that there is to be no file.
pub(super) fn edited(text: &str, command: Option<&[String]>) -> Result<Option<String>, String> {
    if !text.trim().is_empty() && command_in(text).is_none() {
        return Err("it is not Wardsmith's plugin".into());
    }
    Ok(command.map(written))
}

pub(super) fn installed(text: &str) -> Option<Installed> {
    let command = command_in(text)?;
    let is_intact = text.lines().eq(written(&command).lines());
    let faulty = Host::OpenCode.subscriptions().filter(|_| !is_intact).map(|wanted| wanted.event).collect();
    Some(Installed { command: command.into_iter().chain([Host::OpenCode.call_event().into()]).collect(), faulty })
}

fn written(command: &[String]) -> String {
    let declared = format!("{DECLARATION}{};", serde_json::Value::from(command));
    TEMPLATE.lines().flat_map(|line| [if line.starts_with(DECLARATION) { &declared } else { line }, "\n"]).collect()
}

fn command_in(text: &str) -> Option<Vec<String>> {
    let declared = text.lines().find_map(|line| line.strip_prefix(DECLARATION)?.strip_suffix(';'))?;
    serde_json::from_str::<Vec<String>>(declared).ok().filter(|words| words.get(1).is_some_and(|word| word == "hook"))
}
