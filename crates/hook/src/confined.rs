//! A shell command, rewritten to run under `wardsmith confine`, and read back.

use std::path::{Path, PathBuf};

/// How to start `wardsmith confine`.
pub struct Confiner {
    pub program: PathBuf,
    pub policy: Option<PathBuf>,
    /// Files of ours that are not in their usual place.
    pub hidden: Vec<PathBuf>,
}

/// The hosts' shell tools are bash, and a login shell would run files that confinement hides.
const SHELL: [&str; 3] = ["--", "bash", "-c"];

impl Confiner {
    /// `None` if something in it cannot be written in a shell's quotes.
    pub(crate) fn wrap(&self, command: &str, workspace: &Path, hosts: &[String]) -> Option<String> {
        let mut words = vec![self.program.to_str()?, "confine", "--workspace", workspace.to_str()?];
        if let Some(policy) = &self.policy {
            words.extend(["--policy", policy.to_str()?]);
        }
        for path in &self.hidden {
            words.extend(["--hide", path.to_str()?]);
        }
        words.extend(hosts.iter().flat_map(|host| ["--host", host]));
        shlex::try_join(words.into_iter().chain(SHELL).chain([command])).ok()
    }

    /// The command inside a line that is exactly as [`wrap`](Self::wrap) writes one.
    ///
    /// Some hosts show the model the rewritten line, and it may copy that with options of its own choice. So the options
    /// of a line that is read back are never kept: it is wrapped afresh.
    pub(crate) fn unwrap(&self, line: &str) -> Option<String> {
        if !line.contains(" confine --workspace ") {
            return None;
        }
        let words = shlex::split(line)?;
        let [program, verb, options @ .., dashes, shell, flag, command] = words.as_slice() else { return None };
        let is_option = |pair: &[String]| matches!(pair, [name, _] if ["--workspace", "--policy", "--hide", "--host"].contains(&&**name));
        let is_ours = Path::new(program) == self.program
            && verb == "confine"
            && options.chunks(2).all(is_option)
            && [dashes, shell, flag] == SHELL
            && shlex::try_join(words.iter().map(String::as_str)).is_ok_and(|again| again == line);
        is_ours.then(|| command.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn confiner() -> Confiner {
        Confiner { program: "/opt/my tools/wardsmith".into(), policy: None, hidden: vec!["/var/state.db".into()] }
    }

    #[test]
    fn any_command_is_read_back_as_it_was() {
        for command in ["npm test", "echo 'a' \"$b\" `c` \\ !d", "cat <<E\n^é\nE", "", "-x"] {
            let line = confiner().wrap(command, Path::new("/work"), &["crates.io".into()]).unwrap();
            assert_eq!(confiner().unwrap(&line).as_deref(), Some(command));
        }
    }

    #[test]
    fn a_line_that_does_more_is_not_ours() {
        let line = confiner().wrap("ls", Path::new("/work"), &[]).unwrap();
        let others =
            [format!("{line};id"), format!("{line} #"), line.replace("/work", "$(id)"), line.replace("opt", "tmp")];
        assert_eq!(others.map(|other| confiner().unwrap(&other)), [None, None, None, None]);
    }
}
