use std::fs;

use serde_json::{Value, json};

use crate::user::{PROGRAM, User};

const APPLICATIONS: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
const CURSOR: &str = ".cursor/mcp.json";
const PLAIN: &str = r#"{"mcpServers": {"files": {"command": "npx", "args": ["-y", "files"]}}}"#;

const COMMENTED: &str = r#"// Shared with the team.
{
    "inputs": [{"id": "token", "type": "promptString", "password": true}],
    "servers": {
        /* The project's own folder only. */
        "files": {
            "type": "stdio",
            "command": "npx", // pinned below
            "args": [
                // No prompt.
                "-y",
                "files@1.0",
                "${workspaceFolder}",
            ],
            "env": {"FILES_KEY": "hunter2"},
        },
        "clock": {"command": "clock"},
        "tracker": {
            "type": "streamable-http",
            "url": "https://tracker.example.com/mcp",
            "headers": {
                "Authorization": "Bearer ${input:token}" // asked for once
            }
        }
    },
    "editor.fontSize": 1.50
}
"#;

fn statuses(report: &Value) -> Vec<String> {
    let servers = report["files"].as_array().unwrap().iter().flat_map(|file| file["servers"].as_array().unwrap());
    servers.map(|server| format!("{} {}", server["name"], server["status"]).replace('"', "")).collect()
}

#[test]
fn only_the_entries_change_and_comments_stay() {
    let user = User::new();
    user.write("project/.vscode/mcp.json", COMMENTED);
    user.write_policy(&["files__read", "clock__now", "tracker__search"]);
    user.run("install vscode --policy policy.yaml").ends_with(0);
    let installed = user.read("project/.vscode/mcp.json").replace(PROGRAM, "/bin/wardsmith");
    insta::assert_snapshot!(installed.replace(user.path("").to_str().unwrap(), "/home/"));
}

#[test]
fn undo_gives_back_every_byte_however_the_file_was_saved() {
    let windows = format!("\u{feff}{}", COMMENTED.replace('\n', "\r\n"));
    for text in [COMMENTED, &windows, &COMMENTED.replace("    ", "\t"), PLAIN] {
        let user = User::new();
        user.write(CURSOR, text);
        let report = user.run("install cursor --observe --json").ends_with(0).json();
        assert_eq!(fs::read_to_string(report["files"][0]["backup"].as_str().unwrap()).unwrap(), text);
        let installed = user.read(CURSOR);
        assert!(installed.contains("\"gateway\""));
        assert_eq!(installed.matches('\r').count(), if text == windows { installed.matches('\n').count() } else { 0 });
        user.run("install cursor --observe --scope other").ends_with(0);
        user.run("uninstall cursor").ends_with(0);
        assert_eq!(user.read(CURSOR), text);
    }
}

#[test]
fn undo_keeps_what_was_edited_since() {
    let user = User::new();
    user.write(CURSOR, COMMENTED);
    user.run("install cursor --observe").ends_with(0);
    let edit = |text: &str| text.replace("files@1.0", "files@2.0").replace("1.50", "2, // bigger\n\"new\": true");
    user.write(CURSOR, edit(&user.read(CURSOR)));
    user.run("uninstall cursor").ends_with(0);
    assert_eq!(user.read(CURSOR), edit(COMMENTED));
}

#[test]
fn undo_works_after_a_client_rewrote_the_file_and_the_backups_are_gone() {
    let user = User::new();
    let servers = json!({"mcpServers": {
        "files": {"command": "npx", "args": ["files"], "env": {"A": "1"}},
        "tracker": {"type": "http", "url": "https://tracker.example.com/mcp", "headers": {"X-Key": "${KEY}"}},
    }});
    user.write(".claude.json", servers.to_string());
    user.run("install claude-code --observe").ends_with(0);
    user.write(".claude.json", format!("{:#}", user.read_json(".claude.json")));
    fs::remove_dir_all(user.path(".local")).unwrap();
    user.run("uninstall claude-code").ends_with(0);
    assert_eq!(user.read_json(".claude.json"), servers);
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_credential() {
    let user = User::new();
    let text = r#"{"mcpServers": {"a": {"command": "a", "env": {"K": "hunter2"}},
        "b": {"url": "https://b.example.com/mcp", "headers": {"X": "hunter3"}},
        "c": {"command": "c", "args": ["--api-key", "hunter4", "--key=hunter5", "-phunter6", "-e", "T=hunter7"]},
        "d": {"url": "https://ann:hunter8@d.example.com/s/hunter9/mcp?k=hunter10", "oauth": {"clientSecret": "hunter11"}},
        "e": {"command": "e --token hunter12"}, // "K": "hunter13"
        "f": {"type": "local", "command": ["f", "hunter14"], "environment": {"K": "hunter15"}}}, "apiKey": "hunter16"}"#;
    user.write(CURSOR, text);
    let shown = user.run("install cursor --observe --dry-run").ends_with(0).stdout;
    assert!(shown.contains(r#""--name", "a", "--", "a"]"#) && !shown.contains("hunter"), "{shown}");
    let shown =
        user.run("install cursor --observe --dry-run --json --state redis://:hunter17@cache").ends_with(0).stdout;
    assert!(shown.contains("--api-key") && !shown.contains("hunter"), "{shown}");
    assert_eq!(user.read(CURSOR), text);
    assert!(!user.path(".local").exists());
}

#[test]
fn one_unparsable_file_stops_every_change() {
    for (broken, why) in [
        (&b"{\"mcpServers\": {\n\"a\": {\"command\": \"a\"}\n\"b\": {}}}"[..], "line 2"),
        (b"{\"mcpServers\": {\"a\": {\"command\": \"a\"}, \"a\": {\"command\": \"b\"}}}", "`a` is repeated"),
        (b"{\"mcpServers\": {}, \"mcpServers\": {}}", "`mcpServers` is repeated"),
        (b"[]", "not a JSON object"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
        (&[b'['; 100_000], "nesting"),
    ] {
        let user = User::new();
        user.write(CURSOR, PLAIN);
        user.write("project/.cursor/mcp.json", broken);
        let message = user.run("install cursor --observe").ends_with(2).stderr;
        assert!(message.contains(why) && message.contains("project/.cursor/mcp.json"), "{message}");
        assert_eq!(user.read(CURSOR), PLAIN);
        assert_eq!(fs::read(user.path("project/.cursor/mcp.json")).unwrap(), broken);
    }
}

#[test]
fn a_policy_that_does_not_load_is_not_installed() {
    let user = User::new();
    user.write(CURSOR, PLAIN);
    user.write_policy(&["files__read"]);
    user.write("project/policy.yaml", "version: 1\ntools: {files__raed: {effects: [read]}}");
    user.run("install cursor --policy policy.yaml").ends_with(2);
    assert_eq!(user.read(CURSOR), PLAIN);
}

#[test]
fn installing_again_changes_the_options_and_never_nests() {
    let user = User::new();
    user.write(CURSOR, PLAIN);
    user.write_policy(&["files__read"]);
    user.run("install cursor --observe").ends_with(0);
    assert_eq!(statuses(&user.run("install cursor --observe --json").json()), ["files unchanged"]);
    user.run("install cursor --policy policy.yaml --state state.db").ends_with(0);
    let (policy, state) = (user.path("project/policy.yaml"), user.path("project/state.db"));
    let args = json!(["gateway", "--policy", policy, "--state", state, "--name", "files", "--", "npx", "-y", "files"]);
    assert_eq!(user.read_json(CURSOR)["mcpServers"]["files"], json!({"command": PROGRAM, "args": args}));
}

#[test]
fn a_policy_made_from_one_server_keeps_its_plain_names() {
    let user = User::new();
    user.write(CURSOR, PLAIN);
    user.write_policy(&["read"]);
    assert!(user.run("install cursor --policy policy.yaml").ends_with(0).stdout.contains("names no server"));
    assert!(user.read(CURSOR).contains("\"gateway\"") && !user.read(CURSOR).contains("--name"));
}

#[test]
fn a_server_that_stays_unguarded_is_a_finding() {
    let user = User::new();
    let servers = json!({"mcpServers": {
        "_comment": "not a server",
        "my files": {"command": "files"},
        "unknown": {"command": "unknown"},
        "off": {"command": "off", "disabled": true},
        "odd": {"type": "ws", "url": "wss://odd.example.com"},
        "watcher": {"command": PROGRAM, "args": ["gateway", "--observe", "--policy", "policy.yaml", "--servers", "a"]},
        "own": {"command": PROGRAM, "args": ["gateway", "--policy", "policy.yaml", "--servers", "a"]},
    }});
    user.write(CURSOR, servers.to_string());
    user.write_policy(&["my_files__read", "odd__read"]);
    let report = user.run("install cursor --policy policy.yaml --json").ends_with(1).json();
    assert_eq!(
        statuses(&report),
        ["my files wrapped", "unknown failed", "off skipped", "odd failed", "watcher failed", "own unchanged"]
    );
    assert_eq!(user.read_json(CURSOR)["mcpServers"]["unknown"], servers["mcpServers"]["unknown"]);
}

#[test]
fn only_the_chosen_server_is_touched() {
    let user = User::new();
    user.write("project/servers.json", COMMENTED);
    let report = user.run("install --config servers.json --observe --only clock --json").ends_with(0).json();
    assert_eq!(statuses(&report), ["clock wrapped"]);
    assert_eq!(user.read("project/servers.json").matches("\"gateway\"").count(), 1);
    assert!(user.run("uninstall --config servers.json --only clok").ends_with(2).stderr.contains("`clok`"));
}

#[test]
fn each_clients_files_are_found() {
    let settings = r#"{"mcp": {"servers": {"files": {"command": "npx"}}}}"#;
    for (client, file, text) in [
        ("claude-desktop", format!("{APPLICATIONS}/Claude/claude_desktop_config.json"), PLAIN),
        ("claude-code", ".claude.json".into(), PLAIN),
        ("claude-code", "project/.mcp.json".into(), PLAIN),
        ("gemini", ".gemini/settings.json".into(), PLAIN),
        ("opencode", "project/opencode.jsonc".into(), r#"{"mcp": {"a": {"type": "local", "command": ["npx"]}}}"#),
        ("cursor", "project/.cursor/mcp.json".into(), PLAIN),
        ("vscode", format!("{APPLICATIONS}/Code/User/mcp.json"), COMMENTED),
        ("vscode", format!("{APPLICATIONS}/Code/User/profiles/3a1f/mcp.json"), COMMENTED),
        ("vscode", format!("{APPLICATIONS}/Code/User/settings.json"), settings),
    ] {
        let user = User::new();
        let message = user.run(&format!("install {client} --observe")).ends_with(2).stderr;
        assert!(message.contains("no MCP server is listed"), "{message}");
        user.write(&file, text);
        user.run(&format!("install {client} --observe")).ends_with(0);
        assert!(user.read(&file).contains("\"gateway\""), "{file}");
    }
}

#[test]
fn claude_codes_other_projects_keep_their_servers() {
    let user = User::new();
    let project = |name: &str| json!({"mcpServers": {name: {"command": "server"}}});
    let here = user.path("project").display().to_string();
    user.write(
        ".claude.json",
        json!({"projects": {here: project("ours"), "/elsewhere": project("theirs")}}).to_string(),
    );
    let report = user.run("install claude-code --observe --json").ends_with(0).json();
    assert_eq!(statuses(&report), ["ours wrapped", "theirs skipped"]);
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept_and_a_backup_is_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let user = User::new();
    let (real, link) = (user.path("dotfiles/mcp.json"), user.path("project/.mcp.json"));
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    user.write("dotfiles/mcp.json", PLAIN);
    symlink(&real, &link).unwrap();

    fs::set_permissions(&real, PermissionsExt::from_mode(0o440)).unwrap();
    assert!(user.run("install claude-code --observe").ends_with(3).stderr.contains("read-only"));
    assert_eq!(user.read("dotfiles/mcp.json"), PLAIN);

    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    let report = user.run("install claude-code vscode --observe --json").ends_with(0).json();
    assert_eq!(statuses(&report), ["files wrapped"]);
    assert!(link.is_symlink() && user.read("dotfiles/mcp.json").contains("\"gateway\""));
    assert_eq!((mode(&real), mode(report["files"][0]["backup"].as_str().unwrap().as_ref())), (0o640, 0o600));
}

#[test]
fn without_a_backup_nothing_is_changed() {
    let user = User::new();
    user.write(CURSOR, PLAIN);
    user.write(".local", "a file where the folder should be");
    user.run("install cursor --observe").ends_with(3);
    assert_eq!(user.read(CURSOR), PLAIN);
    assert_eq!(fs::read_dir(user.path(".cursor")).unwrap().count(), 1);
}
