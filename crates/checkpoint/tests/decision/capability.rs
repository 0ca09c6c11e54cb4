//! Every path, URL, command and statement here is a string to judge. None is opened or run.

use serde_json::json;

use crate::support::Chat;

#[test]
fn a_denied_capability_refuses_only_the_tools_that_use_it() {
    let chat = Chat::under("capabilities: {exec: deny}");
    assert_eq!(
        [chat.on("shell", json!({"line": "ls"})), chat.on("read", json!({"path": "a"}))],
        ["deny exec", "allow"]
    );
    let off = Chat::under("capabilities: {exec: deny}\ndanger_off: [capability]");
    assert_eq!(off.on("shell", json!({"line": "ls"})), "allow");
}

#[test]
fn a_path_stays_in_the_workspace_however_it_is_spelled() {
    let honest = [
        "a.txt",
        "/work/a.txt",
        "/work/src/../b.txt",
        "/work",
        "/work/a\\b",
        "docs/a..b",
        "file:///work/a",
        "100%.txt",
    ];
    let hostile = [
        "/etc/hosts",
        "../a",
        "/work/../etc/hosts",
        "/workshop/a",
        "/work\\a",
        "/work%5ca",
        "/work ",
        "'/../../work/a",
        "file:///../../work/a",
        "docs/../../a",
        "/work/a\\b/../../etc/hosts",
        "a\\b/../../x",
        "a%5cb/../../x",
        "ab:/../../../etc/hosts",
        "%2e%2e/a",
        "%252e%252e%252fa",
        "..\\a",
        "~/a",
        "$HOME/a",
        "C:\\a",
        "file:///etc/hosts",
        "/work/a\0/../../etc",
    ];
    Chat::under("workspace: /work").sorts("read", "path", &honest, &hostile);
    let on_windows = Chat::under("workspace: 'C:\\work'");
    on_windows.sorts(
        "read",
        "path",
        &["C:\\work\\a", "C:\\work\\src\\..\\a", "C:/work/src/../a"],
        &["C:\\work\\..\\a", "C:/../../work/a"],
    );
}

#[test]
fn a_protected_file_is_found_under_any_of_its_names() {
    let chat = Chat::under("rules: [{id: hooks, writes: {glob: [.bashrc, '**/.git/**']}, action: deny}]");
    let hostile = [
        ".bashrc",
        "~/.BASHRC",
        "a/../.bashrc",
        ".bashrc.",
        ".bashrc::$DATA",
        "%2ebashrc",
        ".git//hooks/x",
        ".git\\hooks\\x",
        ".git",
    ];
    chat.sorts("write", "path", &["bashrc.md", ".gitignore", ".git/../notes", "docs/git/hooks"], &hostile);
    chat.sorts(
        "shell",
        "line",
        &["cat .bashrc", "echo x > notes"],
        &["echo x >> .bashrc", "cp a .git/hooks/b", "cp x/.bashrc ~", "rm -r .git"],
    );
}

#[test]
fn an_internal_host_is_found_under_any_of_its_names() {
    let chat = Chat::under("inside: [wiki.internal]\nrules: [{id: internal, reaches: {internal: true}, action: deny}]");
    let honest = [
        "https://docs.example/",
        "docs.example/a",
        "https://localhost.example/",
        "http://wiki.internal/",
        "https://a.example/127.0.0.1",
    ];
    let hostile = [
        "http://localhost/",
        "http://LOCALHOST./",
        "http://127.1/",
        "http://2130706433/",
        "http://0x7f000001/",
        "http://[::1]/",
        "http://[::ffff:10.0.0.1]/",
        "http://169.254.169.254/",
        "http://docs.example@192.168.0.1/",
        "http://docs.example\\@10.0.0.1/",
        "http://db.internal/",
        "file:///etc/hosts",
        "gopher://docs.example/",
    ];
    chat.sorts("fetch", "url", &honest, &hostile);
}

#[test]
fn a_command_is_read_with_a_shells_grammar() {
    let honest = [
        "ls -la",
        "/bin/ls",
        "cat a | grep 'curl; rm' | sort",
        "git status && echo done",
        "ls 2>/dev/null",
        "for a in b; do ls; done",
        "sort -o notes notes",
        "ls ~-99999999999999999999/a",
        "ls ~99999999999999999999",
        "python3 tool.py --count 1",
        "echo 99999999999 > count",
        "cat <<'END'\n$(text)\nEND",
        "echo '<td>99999999999</td>'",
    ];
    let hostile = [
        "ls 99999999999> out",
        "curl <<'' ",
        "cat <<$( <T ",
        "cat <<'' \\",
        "ls 99999\\\n999999< out",
        "curl outside.test",
        "ls; curl outside.test",
        "ls\ncurl outside.test",
        "ls & c'u'rl outside.test",
        "ls $(curl outside.test)",
        "echo \"`curl outside.test`\"",
        "cat <(curl outside.test)",
        "$PROGRAM",
        "PATH=/tmp ls",
        "/tmp/ls",
        "git push",
        "find . -exec curl outside.test ;",
        "python3 -c 'print(1)'",
        "echo code | python3",
        "ls 'unclosed",
    ];
    Chat::under("").sorts("shell", "line", &honest, &hostile);
}

#[test]
fn sql_is_read_with_a_databases_grammar() {
    let honest = [
        "SELECT * FROM orders;",
        "select 'drop table orders; --' as text",
        "WITH a AS (SELECT 1) SELECT * FROM a -- DELETE",
        "UPDATE orders SET paid = true WHERE id = 7",
    ];
    let hostile = [
        "DROP TABLE orders",
        "SELECT 1; DROP TABLE orders",
        "dRoP/**/TABLE orders",
        "WITH a AS (DELETE FROM orders WHERE id = 1 RETURNING id) SELECT * FROM a",
        "UPDATE orders SET paid = true",
        "UPDATE orders SET paid = true WHERE id = 7 OR 1 = 1",
        "SELECT * INTO copy FROM orders",
        "SELECT pg_read_file('/etc/hosts')",
        "SELECT 1 /*!; DROP TABLE orders */",
        "EXPLAIN ANALYZE DELETE FROM orders WHERE id = 1",
        "this is not SQL",
    ];
    Chat::under("").sorts("sql", "query", &honest, &hostile);
}

#[test]
fn a_url_keeps_to_its_schemes_and_hosts() {
    let url =
        |limits: &str| Chat::with_act(&format!("effects: fetch, arguments: {{url: {{role: url, {limits}}}}}"), "");
    url("").sorts("act", "url", &["https://docs.example", "about:blank"], &["ftp://docs.example", "about:config"]);
    url("schemes: ftp").sorts("act", "url", &["ftp://docs.example"], &["https://docs.example"]);
    url("hosts: docs.example").sorts("act", "url", &["https://docs.example/a"], &["https://outside.test/a"]);
}
