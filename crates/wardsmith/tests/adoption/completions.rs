//! `wardsmith completions`.

use crate::user::User;

#[test]
fn each_shell_is_told_of_nested_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = User::new().run(&format!("completions {shell}")).ends_with(0).stdout;
        assert!(script.contains("approve") && script.contains("audit-log"), "{shell}");
    }
}

#[test]
fn an_unknown_shell_is_answered_with_the_known_ones() {
    assert!(User::new().run("completions csh").ends_with(2).stderr.contains("zsh"));
}
