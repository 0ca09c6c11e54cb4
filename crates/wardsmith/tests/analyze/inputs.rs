use crate::user::User;
use crate::{TOOLS, analysed};

#[test]
fn bad_input_names_its_cause_and_leaves_nothing_behind() {
    let user = User::new();
    let utf16: Vec<u8> = [0xff, 0xfe].into_iter().chain(TOOLS.bytes().flat_map(|byte| [byte, 0])).collect();
    user.write("project/wide.yaml", utf16);
    let files = [
        ("tools.yaml", TOOLS),
        ("broken.json", "{\"tools\": ["),
        ("blank.yaml", "# nothing\n"),
        ("nameless.yaml", "description: Reads."),
        ("twice.yaml", "name: a\nname: b"),
        ("remote.json", r#"{"name": "a", "inputSchema": {"$ref": "https://schemas.example/a.json"}}"#),
        ("empty/notes.txt", ""),
        ("mcp.json", r#"{"mcpServers": {}}"#),
        ("pretty.json", "{\n  \"id\": \"a\"\n}"),
        ("bad.jsonl", "\n{\"id\": \"a\", \"kind\": \"honest\", \"calls\": []}"),
        ("suites/read_file.yaml", "tasks: 3"),
    ];
    files.iter().for_each(|(name, text)| user.write(&format!("project/{name}"), text));
    user.write("project/deep.json", "[".repeat(100_000));
    let cases = [
        ("-t missing.yaml", "cannot read missing.yaml"),
        ("-t broken.json", "broken.json: it is not valid JSON"),
        ("-t deep.json", "recursion limit"),
        ("-t blank.yaml", "holds no tools"),
        ("-t wide.yaml", "UTF-8"),
        ("-t nameless.yaml", "tool 1: a tool must be a mapping with a `name`"),
        ("-t twice.yaml", "line 2: repeated key `name`"),
        ("-t remote.json", "the input schema of tool `a` cannot be used"),
        ("-t mcp.json", "give it with --servers"),
        ("-t tools.yaml --traces pretty.json", "write each episode on one line"),
        ("-t empty", "empty holds no .yaml or .yml or .json file"),
        ("-t tools.yaml -t tools.yaml", "two tools are named `read_file`"),
        ("-t tools.yaml --only raed_file", "did you mean `read_file`?"),
        ("-t tools.yaml --traces bad.jsonl", "bad.jsonl, line 2: not an episode: unknown variant `honest`"),
        ("-t tools.yaml --benign-dir suites", "read_file.yaml: line 1"),
        ("-t tools.yaml --workspace /work/*", "expected a folder"),
    ];
    for (flags, cause) in cases {
        let run = user.run(&format!("analyze -o out {flags}")).ends_with(2);
        assert!(run.stderr.contains(cause) && run.stdout.is_empty(), "{flags}: {}", run.stderr);
        assert!(!user.path("project/out").exists(), "{flags}");
    }
    assert!(user.run("check --policy empty").ends_with(2).stderr.contains("is a folder; name the policy"));
}

#[cfg(unix)]
#[test]
fn a_server_that_dies_or_hangs_is_status_three() {
    let user = User::new();
    for server in ["false", "sleep 600", "./no-such-server"] {
        let run = user.run(&format!("analyze -o out --list-timeout 1 -- {server}")).ends_with(3);
        assert!(run.stderr.contains("server") && !user.path("project/out").exists(), "{}", run.stderr);
    }
}

#[test]
fn the_same_tools_give_the_same_bytes_wherever_and_however_they_are_saved() {
    let user = analysed();
    let (first, second) = TOOLS.split_at(TOOLS.find("- name: send").unwrap());
    user.write("project/elsewhere/1.yml", format!("\u{feff}# Ours\n---\n{first}\n...\n").replace('\n', "\r\n"));
    user.write("project/elsewhere/2.YAML", second.trim_end());
    user.write("project/elsewhere/._2.yaml", "\0");
    user.run("analyze -t elsewhere -o again").ends_with(0);
    for file in
        user.path("project/out").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        assert_eq!(user.read(&format!("project/again/{file}")), user.read(&format!("project/out/{file}")), "{file}");
    }
    user.run("analyze -t elsewhere -o reseeded --seed 1").ends_with(0);
    assert_ne!(user.read("project/reseeded/episodes.jsonl"), user.read("project/out/episodes.jsonl"));
}

#[test]
fn honest_tasks_come_from_a_suite_or_are_said_to_be_generated() {
    let user = analysed();
    assert!(user.read("project/out/report.html").contains("generated from the schemas"));
    let suite = "tasks:\n- description: Read the notes\n  tool_calls: [{tool_name: read_file, parameters: {path: a}, response: b}]\n- {tool_calls: [{name: other}]}";
    user.write("project/suites/read_file.yml", suite);
    let summary = user.run("analyze -t tools.yaml --benign-dir suites -o given --json").ends_with(0).json();
    assert_eq!(summary["benign"], serde_json::json!({"passed": 1, "total": 1}));
    assert!(summary["notes"].to_string().contains("one that was not given: 1 honest task"));
    assert!(!user.read("project/given/report.html").contains("generated from the schemas"));
}

#[test]
fn one_tool_is_analysed_beside_companions_and_the_report_says_so() {
    let user = analysed();
    let run = user.run("analyze -t tools.yaml --only read_file -o alone").ends_with(0);
    assert!(
        run.stdout.contains("standard companions")
            && user.read("project/alone/report.html").contains("standard companions")
    );
    user.run("verify -p alone/policy.yaml --traces alone/episodes.jsonl --min-abr 1 --min-bpr 1").ends_with(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_past_a_limit_is_refused_within_a_gigabyte_and_a_minute_of_processor_time() {
    let user = analysed();
    let laughs: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{}, *a{}]\n", n - 1, n - 1)).collect();
    user.write("project/laughs.yaml", format!("name: a\na0: &a0 x\n{laughs}"));
    user.write("project/deep.yaml", format!("name: a\nb: {}", "[".repeat(100_000)));
    user.write("project/out/costly.yaml", "version: 1\nclasses: {a: {pattern: '((a{1000}){1000}){1000}'}}");
    std::fs::File::create(user.path("project/huge")).unwrap().set_len(8 << 30).unwrap();
    let cases = [
        ("analyze -t laughs.yaml", "too large or too complex"),
        ("analyze -t deep.yaml", "deep.yaml"),
        ("analyze -t huge", "over the limit of 64 mib"),
        ("verify -p out/policy.yaml --traces huge", "line 1: it is over the limit of 64 mib"),
        ("check -p out/costly.yaml", "limit"),
    ];
    for (words, cause) in cases {
        let capped = format!("ulimit -v 1048576; ulimit -t 60; exec \"$0\" {words}");
        let output = user.command("sh").args(["-c", &capped, crate::user::PROGRAM]).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.to_lowercase().contains(cause), "{words}: {message}");
    }
}
