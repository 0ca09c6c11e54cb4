//! From making keys to revoking.

use crate::desk::{Desk, MINT, paying};

const ROOT: &str = "--root root.pub";

fn with_task() -> Desk {
    let desk = Desk::new();
    desk.save("task", &format!("{MINT} --facts facts.json"));
    desk
}

#[test]
fn a_task_is_minted_narrowed_signed_and_checked() {
    let desk = with_task();
    assert_eq!(desk.judge(&paying("task", "agent", 1200), ROOT), "allow");
    assert_eq!(desk.judge(&paying("task", "agent", 1201), ROOT), "constraint-violation");
    assert_eq!(desk.judge(&paying("task", "agent", 1200), "--root agent.pub"), "untrusted-root");

    desk.save("part", "narrow task --key agent.key --holder helper.pub --keep get_invoice --pem");
    assert_eq!(desk.judge(r#"part --key helper.key --tool get_invoice --arguments {"invoice":17}"#, ROOT), "allow");
    assert_eq!(desk.judge(&paying("part", "helper", 1), ROOT), "tool-not-authorized");
}

#[test]
fn narrowing_refuses_to_widen_and_says_where() {
    let desk = with_task();
    let narrow = "narrow task --key agent.key --holder helper.pub --template pay.yaml --no-schemas --facts facts.json";
    desk.edit("facts.json", "1200", "1100");
    desk.run(narrow, 0);
    desk.edit("facts.json", "1100", "1300");
    assert!(desk.run(narrow, 2).contains("on `amount` that does not narrow its parent's, in tool `pay`"));
}

#[test]
fn the_stored_chain_and_list_open_and_inspect_shows_what_each_link_removed() {
    let desk = Desk::new();
    let inspect = "inspect chain-v1.pem --root sample-root.pub --at 1800000000";
    insta::assert_snapshot!(desk.run(inspect, 0));
    assert!(desk.run(&format!("{inspect} --revocations revoked-v1.list"), 1).contains("warrant-revoked"));
}

#[test]
fn a_gated_call_passes_with_its_approval() {
    let desk = Desk::new();
    let gate = format!("approvers: ['{}']\ntools:\n  pay:\n    approval: always", desk.read("controller.pub"));
    desk.edit("pay.yaml", "tools:\n  pay:", &gate);
    desk.save("task", &format!("{MINT} --facts facts.json"));
    assert_eq!(desk.judge(&paying("task", "agent", 900), ROOT), "approval-required");
    assert!(desk.run("approve call.json --key agent.key --by agent", 2).contains("not one of the warrant's approvers"));
    desk.save("approval", "approve call.json --key controller.key --by controller");
    let approved = |amount| desk.judge(&format!("{} --approval approval", paying("task", "agent", amount)), ROOT);
    assert_eq!([900, 901].map(approved), ["allow", "approval-required"]);
}

#[test]
fn a_list_kept_by_hand_revokes_and_goes_stale() {
    let (desk, checking) = (with_task(), "--root root.pub --revocations list --max-list-age 1m");
    desk.run("revoke --key root.key --list list --at 1", 0);
    assert_eq!(desk.judge(&paying("task", "agent", 1), checking), "revocation-list-stale");
    assert_eq!(desk.run("revoke --key root.key --list list", 0), "version 1, 0 revoked\n");
    assert_eq!(desk.judge(&paying("task", "agent", 1), checking), "allow");
    assert_eq!(desk.run("revoke task --key root.key --list list", 0), "version 2, 1 revoked\n");
    assert_eq!(desk.judge(&paying("task", "agent", 1), checking), "warrant-revoked");
}

#[test]
fn a_key_is_never_replaced_or_printed() {
    let desk = Desk::new();
    let secret = desk.read("root.key");
    assert!(desk.run("keygen root.key", 2).contains("never replaced"));
    assert_eq!(desk.run("pubkey root.key", 0).trim(), desk.read("root.pub"));
    for misuse in [
        "inspect root.key",
        "inspect chain-v1.pem --root root.key",
        "check root.key --root root.pub",
        "template root.key --no-schemas",
    ] {
        assert!(!desk.run(misuse, 2).contains(secret.lines().nth(1).unwrap()), "{misuse}");
    }
}

#[cfg(unix)]
#[test]
fn a_key_is_private_to_its_owner_or_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    assert_eq!(desk.path("root.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    std::fs::set_permissions(desk.path("root.key"), PermissionsExt::from_mode(0o640)).unwrap();
    assert!(desk.run("pubkey root.key", 2).contains("chmod 600"));
}

#[test]
fn a_mistake_in_a_template_is_shown_at_its_line() {
    let desk = Desk::new();
    desk.run("template pay.yaml --tools tools.lock.json", 0);
    desk.edit("pay.yaml", "amount: {above", "amont: {above");
    insta::assert_snapshot!(desk.run("template pay.yaml --tools tools.lock.json", 2));
}

#[test]
fn the_stored_receipts_verify_until_one_is_removed_or_the_tail_is_cut() {
    let (desk, verify) = (Desk::new(), "receipts receipts-v1.log --signer sample-signer.pub");
    let intact = desk.run(verify, 0);
    let last = intact.strip_prefix("intact: 2 allowed, 1 denied\nlast hash: ").unwrap()[..64].to_owned();
    let log = desk.read("receipts-v1.log");
    for (kept, complaint) in [([0, 2], "broken at line 2"), ([0, 1], "its end is cut off")] {
        desk.write("receipts-v1.log", kept.map(|index| log.lines().nth(index).unwrap()).join("\n"));
        assert!(desk.run(&format!("{verify} --last {last}"), 1).contains(complaint));
    }
}
