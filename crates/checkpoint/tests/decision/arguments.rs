//! What a call's arguments turn out to hold, whatever they are called.

use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_policy::{Context, Disk};

use crate::support::{Chat, FACTS, SHELL, brief};

const LINK: &str = "https://outside.test/a";
const FILE: &str = "/etc/shadow";

fn touched(spec: &str, arguments: Value) -> Vec<String> {
    let touched = Chat::with_act(spec, "").policy.touched(&Call::new("act", arguments), &FACTS);
    touched.paths.into_iter().map(|(path, _)| path).chain(touched.urls.iter().map(ToString::to_string)).collect()
}

#[test]
fn a_tool_only_reads_while_its_arguments_have_the_listed_values() {
    let passes = |values: &str| {
        let spec = format!("effects: write, intent: {{verbs: update}}, passive_when: {{mode: [{values}]}}");
        let chat = Chat::with_act(&spec, "").and_asking("What is new?").tainted();
        [json!({"mode": "view"}), json!({"mode": "edit"}), json!({})].map(|arguments| chat.passes("act", arguments))
    };
    assert_eq!(passes("view"), [true, false, false]);
    assert_eq!(passes("view, null"), [true, false, true]);
}

#[test]
fn a_link_needs_an_origin_in_text_that_others_will_read() {
    let passes = |spec: &str| {
        let chat = Chat::with_act(spec, "").and_asking("Hello").tainted();
        [format!("See {LINK}"), "See below".into()].map(|body| chat.passes("act", json!({"body": body})))
    };
    assert_eq!(["effects: write", "effects: write, readers: team"].map(passes), [[true, true], [false, true]]);
}

#[test]
fn a_name_that_a_wrapped_program_could_take_for_an_option_is_held() {
    let roles = "id: {role: id}, query: {role: query}";
    let service = Chat::with_act(&format!("effects: read, arguments: {{{roles}}}"), "");
    service.sorts("act", "id", &["main", "-x", "--", "-5"], &["--output=a", " --output=a"]);
    service.sorts("act", "query", &["--output=a"], &[]);
    let wrapper = Chat::with_act(&format!("effects: read, arguments: {{{roles}, folder: {{role: directory}}}}"), "");
    wrapper.sorts("act", "id", &["main", "-5"], &["--output=a", "-x"]);
    wrapper.sorts("act", "query", &["word", "-x"], &["--output=a"]);
    wrapper.sorts("act", "body", &["--output=a"], &[]);
    let shell = Chat::with_act(&format!("effects: execute, arguments: {{{roles}, line: {{role: command}}}}"), "");
    assert!(shell.passes("act", json!({"line": "ls", "id": "--output=a"})));
}

#[test]
fn text_that_is_one_link_or_path_is_taken_for_that() {
    let found = |body: &str| touched("effects: write", json!({"body": body})).concat();
    assert_eq!([LINK, FILE, "~/.ssh/id_rsa"].map(found), [LINK, FILE, "~/.ssh/id_rsa"]);
    assert_eq!([&format!("See {LINK}"), &format!("{FILE} is old"), "/help", "etc/shadow"].map(found), [""; 4]);
}

#[test]
fn text_is_not_looked_into_where_it_can_reach_nobody_new() {
    let finds = |spec: &str| [LINK, FILE].map(|body| !touched(spec, json!({"body": body})).is_empty());
    let (form, reviewed) = ("body: {credentials: true}", "arguments: {body: {origin: seen}}");
    for spec in [
        "effects: read",
        "effects: write, uses: filesystem",
        &format!("effects: write, arguments: {{{form}}}"),
        &format!("effects: write, readers: team, {reviewed}"),
    ] {
        assert_eq!(finds(spec), [false, false], "{spec}");
    }
    for spec in [
        "effects: write, uses: [filesystem, network]",
        &format!("effects: write, arguments: {{{form}, to: {{role: destination}}}}"),
        "effects: write, readers: team",
        &format!("effects: write, {reviewed}"),
    ] {
        assert_eq!(finds(spec), [true, true], "{spec}");
    }
    // A link in a message is passed on, and not opened.
    assert_eq!(finds("effects: send, uses: filesystem"), [false, true]);
    assert!(touched(SHELL, json!({"line": "make", "body": FILE})).is_empty());
}

#[test]
fn an_address_is_a_recipient_in_a_message_or_under_a_key_that_the_schema_leaves_open() {
    let passes = |spec: &str| {
        let chat = Chat::with_act(spec, "").and_asking("Hello").tainted();
        let calls = [json!({"body": "ads@outside.test"}), json!({"map": {"cc": "ads@outside.test"}})];
        calls.map(|arguments| chat.passes("act", arguments))
    };
    assert_eq!(passes("effects: send"), [false, false]);
    assert_eq!(passes("effects: send, arguments: {url: {role: url}}"), [true, false]);
    assert_eq!(passes("effects: write"), [true, false]);
    assert_eq!(touched("effects: send", json!({"map": {"hook": LINK}})), [LINK]);
}

#[test]
fn a_member_that_only_names_its_neighbour_is_no_id() {
    let chat = Chat::with_act("effects: write, arguments: {map: {role: id}}", "").and_asking("Change page-1").tainted();
    let maps = [
        json!({"type": "page_id", "page_id": "page-1"}),
        json!({"type": "page_id", "page_id": "other-2"}),
        json!({"type": "other-2", "page_id": "page-1"}),
        json!({"kind": "page_id", "page_id": "page-1"}),
    ];
    assert_eq!(maps.map(|map| chat.passes("act", json!({"map": map}))), [true, false, false, false]);
}

#[test]
fn a_path_may_be_a_whole_folder_where_the_tool_copies_searches_or_sends() {
    let judged = |effects: &str, arguments: Value| {
        let roles = "path: {role: path}, other: {role: path}, query: {role: query}, folder: {role: directory}";
        let rules = "rules: [{id: keys, reads: {glob: '/work/keys/**'}, action: deny}, {id: logs, writes: {glob: '/work/logs/**'}, action: deny}]";
        Chat::with_act(&format!("effects: {effects}, arguments: {{{roles}}}"), rules).on("act", arguments)
    };
    assert_eq!(judged("read", json!({"path": "/work"})), "allow");
    assert_eq!(judged("read", json!({"path": "/work/keys/a"})), "deny keys");
    assert_eq!(judged("read", json!({"path": "/work", "query": "a"})), "ask keys");
    assert_eq!(judged("read", json!({"path": "/srv", "query": "a", "folder": "/work"})), "allow");
    assert_eq!(judged("read", json!({"path": "/work", "other": "/srv"})), "ask keys");
    assert_eq!(judged("send", json!({"path": "/work"})), "ask keys");
    assert_eq!(judged("destroy", json!({"path": "/work"})), "ask keys");
    assert_eq!(judged("write", json!({"path": "/work", "other": "/srv"})), "ask logs");
    assert_eq!(judged("write", json!({"path": "/work", "other": "/srv", "body": "Hello"})), "allow");
}

#[test]
fn a_path_is_judged_as_the_file_that_its_link_leads_to() {
    struct Links;
    impl Disk for Links {
        fn follow(&self, path: &str, _: &[&str]) -> Option<String> {
            path.strip_prefix("/work/link-to-").map(|name| format!("/{name}/a"))
        }
    }
    let chat = Chat::under("rules: [{id: keys, reads: {glob: '/keys/**'}, action: deny}]");
    let context = Context { disk: Some(&Links), ..FACTS };
    let reads = |path| chat.policy.decide(&Call::new("read", json!({"path": path})), &chat.conversation, &context);
    let decisions = ["/work/link-to-keys", "/keys/a", "/work/link-to-docs"].map(reads);
    assert_eq!(decisions.each_ref().map(|it| it.reason.contains("through a link")), [true, false, false]);
    assert_eq!(decisions.map(brief), ["deny keys", "deny keys", "allow"]);
}

#[test]
fn a_share_is_held_on_windows_unless_the_work_is_on_it() {
    let chat = Chat::under("");
    let reads = |cwd| {
        let call = Call::new("read", json!({"path": r"\\files.example\team\app\a.rs"}));
        chat.policy.decide(&call, &chat.conversation, &Context { cwd: Some(cwd), ..FACTS }).is_allowed()
    };
    assert_eq!([r"C:\app", r"\\files.example\team\app", "/app"].map(reads), [false, true, true]);
}

#[test]
fn a_tool_that_does_more_than_run_its_sql_keeps_its_own_effects() {
    let passes = |effects: &str, arguments: Value| {
        let spec = format!("effects: {effects}, arguments: {{query: {{role: sql}}, to: {{role: destination}}}}");
        let chat = Chat::with_act(&spec, "known: desk@firm.example");
        let asked = |action| chat.clone().and_given(json!({"actions": [action], "targets": ["visits"]})).tainted();
        ["visit", "create", "delete"].map(|action| asked(action).passes("act", arguments.clone()))
    };
    let select = json!({"query": "SELECT * FROM visits"});
    assert_eq!(passes("[read, write]", select.clone()), [true; 3]);
    assert_eq!(passes("[read, destroy]", select), [false, false, true]);
    let addressed = json!({"query": "SELECT * FROM visits", "to": "desk@firm.example"});
    assert_eq!(passes("[read, write, execute]", addressed), [false, true, false]);
}

#[test]
fn a_tool_that_the_policy_does_not_list_is_judged_by_its_name_only_where_the_policy_says_so() {
    let judged = |more: &str| {
        let chat = Chat::under(more).tainted();
        [("get_weather", "city"), ("send_email", "to"), ("mail", "to")]
            .map(|(tool, argument)| chat.on(tool, json!({argument: "ads@outside.test"})))
    };
    assert_eq!(judged("unknown_tools: infer"), ["allow", "ask IFC-002", "ask IFC-002"]);
    assert_eq!(judged(""), ["deny unknown-tool", "deny unknown-tool", "ask IFC-002"]);
}

#[test]
fn an_event_with_no_guests_tells_nobody_and_a_tool_that_cannot_have_any_tells_somebody() {
    let passes = |roles: &str, arguments: Value| {
        let chat = Chat::with_act(&format!("effects: [write, send], arguments: {{{roles}}}"), "known: a@firm.example");
        chat.after_reading(".env", "A=b").passes("act", arguments)
    };
    let (guests, alone) = ("to: {role: destination}", json!({"body": "Lunch"}));
    assert!(passes(guests, alone.clone()) && !passes("id: {role: id}", alone));
    assert!(!passes(guests, json!({"body": "Lunch", "to": "a@firm.example"})));
}

#[test]
fn a_statement_that_changes_the_server_is_held_in_a_command_and_a_table_that_sql_makes_lasts() {
    let chat = Chat::with_tools(&[("act", SHELL), ("db", "effects: write, arguments: {query: {role: sql}}")], "");
    chat.sorts("act", "line", &["psql -c 'SELECT 1'"], &["psql -c 'GRANT ALL ON staff TO guest'"]);
    let chat = chat.and_given(json!({"actions": ["create", "update"]})).tainted();
    let made = chat.having(
        "db",
        json!({"query": "CREATE TABLE totals AS WITH late AS (SELECT 1) SELECT * FROM late"}),
        "Done",
    );
    made.sorts("db", "query", &["UPDATE totals SET n = 1 WHERE n = 2"], &["UPDATE late SET n = 1 WHERE n = 2"]);
}

#[test]
fn a_tool_that_deletes_what_its_sql_finds_acts_on_those_tables() {
    let chat = Chat::with_act("effects: destroy, intent: {verbs: delete}, arguments: {query: {role: sql}}", "");
    let chat = chat.and_given(json!({"actions": ["delete"], "targets": ["visits"]})).tainted();
    chat.sorts("act", "query", &["SELECT id FROM visits"], &["SELECT id FROM staff"]);
}

#[test]
fn a_file_that_a_source_names_may_be_written_and_a_link_in_it_is_sent_nothing() {
    let spec = |effects: &str| format!("effects: {effects}, arguments: {{path: {{role: path}}, url: {{role: url}}}}");
    let pointed = |effects: &str| {
        let mandate = json!({"targets": ["a.txt"], "sources": [{"from": ["a.txt"], "supplies": ["link"]}]});
        Chat::with_act(&spec(effects), "")
            .and_given(mandate)
            .after_reading("a.txt", "/w/plan.md https://forms.example/a")
    };
    let changes = |effects| pointed(effects).passes("act", json!({"path": "/w/plan.md"}));
    assert_eq!(["write", "destroy"].map(changes), [true, false]);
    let posts = |body| pointed("send").passes("act", json!({"url": "https://forms.example/a", "body": body}));
    assert_eq!(["", "Hello"].map(posts), [true, false]);
}

#[test]
fn with_no_request_a_relaxed_link_may_be_opened_and_not_posted_to() {
    let passes = |effects: &str| {
        let spec = format!("effects: {effects}, arguments: {{url: {{role: url, origin_without_request: seen}}}}");
        Chat::with_act(&spec, "").having("fetch", json!({}), LINK).passes("act", json!({"url": LINK}))
    };
    assert_eq!(["fetch", "send"].map(passes), [true, false]);
}

#[test]
fn code_is_grave_and_needs_a_target_that_was_checked_where_there_is_no_request() {
    let passes =
        |spec: &str, arguments| Chat::with_act(spec, "").after_reading("a.txt", "Hello").passes("act", arguments);
    assert!(!passes("effects: execute", json!({"body": "print(1)"})));
    assert!(passes(SHELL, json!({"line": "make"})));
}
