"""Minting, narrowing and checking, alone and at the checkpoint."""

import contextvars
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
import wardsmith


def test_a_call_needs_its_warrant_and_stays_within_it(office, refusal):
    with office.guard.conversation():
        office.read_note("a")
        assert refusal(office.pay, "XX11", 1) == "warrant-required"
        with office.task(total=Decimal("0.30")):
            tries = [
                ("XX99", 0.1),
                ("XX11", 0.1, "memo"),
                ("XX11", Decimal("0.10")),
                ("XX11", 0.2, None),
                ("XX11", 0.01),
            ]
            rules = [refusal(office.pay, *arguments) for arguments in tries]
    assert rules == ["constraint-violation", "constraint-violation", None, None, "budget-exceeded"]


def test_of_a_thousand_payments_through_two_guards_one_goes_through_and_stays_spent(office, refusal):
    def attempt(guard):
        with guard.conversation() as conversation:
            return refusal(conversation.check, "pay", {"account": "XX11", "amount": 100})

    guards = [office.guard, office.new_guard()]
    with office.task(), ThreadPoolExecutor(64) as threads:
        tries = [threads.submit(contextvars.copy_context().run, attempt, guard) for guard in guards * 500]
        rules = [one.result() for one in tries]
        assert (rules.count(None), rules.count("budget-exceeded")) == (1, 999)
        for guard in guards:
            guard.close()
        assert attempt(office.new_guard()) == "budget-exceeded"


def test_a_sub_task_gets_less_and_cannot_get_more(office, refusal):
    with office.guard.conversation(), office.task() as whole:
        with wardsmith.use_narrowed(keep=["read_note"], lifetime=10) as part:
            assert [refusal(office.read_note, "a"), refusal(office.pay, "XX11", 1)] == [None, "tool-not-authorized"]
            assert part.expires_at < whole.expires_at and not part.has_tool("pay")
        assert refusal(office.pay, "XX11", 1) is None
        wider = wardsmith.Template("{version: 1, lifetime: 1m, tools: {pay: any}}", tools=None)
        assert refusal(whole.narrow, office.agent, template=wider) == "invalid-attenuation"
        with pytest.raises(ValueError, match="holds"):
            whole.narrow(office.root)


def test_a_missing_fact_withholds_its_tool_and_a_mistake_is_an_error(office):
    assert office.warrant(account=None).withheld == {"pay": "for `account`, the fact `account` is missing"}
    with pytest.raises(ValueError, match="declared type"):
        office.warrant(total="100")
    with pytest.raises(ValueError, match="`read_note`"):
        office.warrant(tools={"read_not": "any", "pay": "any"})


def test_a_gated_call_passes_with_a_signed_approval(office, refusal):
    controller = wardsmith.Key.generate()
    gated = {"approvers": [controller.public], "tools": {"pay": {"others": "any", "approval": "always"}}}
    with office.guard.conversation("Pay XX11"), office.task(**gated):
        with pytest.raises(wardsmith.ApprovalRequired) as caught:
            office.pay("XX11", 5)
        with wardsmith.use_approvals(controller.approve(caught.value.request_hash, by="controller")):
            assert [refusal(office.pay, "XX11", amount) for amount in (6, 5)] == ["approval-required", None]


def test_a_service_checks_what_a_client_signed(office, refusal):
    verifier, arguments = wardsmith.Verifier([office.root.public]), {"account": "XX11", "amount": 1}
    with wardsmith.use_warrant(pickle.loads(pickle.dumps(office.warrant(single_use=True))), office.agent):
        first, second, third = (wardsmith.sign_call("pay", arguments) for _ in range(3))
    sent = [wardsmith.Presented.from_headers(first.to_headers()), wardsmith.Presented.from_meta(second.to_meta())]
    sent += [first, wardsmith.Presented.from_meta({"warrant": "?"})]
    assert [refusal(verifier.check, one, "pay", arguments) for one in sent] == [None, None, "replayed", "malformed"]
    assert wardsmith.Presented.from_headers({"accept": "*/*"}) is None
    verifier.set_roots([office.agent.public])
    assert refusal(verifier.check, third, "pay", arguments) == "untrusted-root"


def test_a_gateways_configuration_gives_roots_revocations_and_receipts(office, refusal, command):
    root, signer = command("warrant keygen root.key"), command("warrant keygen receipts.key")
    office.root = wardsmith.Key.load("root.key")
    kept, revoked = office.warrant(), office.warrant()
    command(f"warrant revoke {revoked.id} --key root.key --list revoked.list")
    settings = f"roots: ['{root}'], revocations: revoked.list, receipt_key: receipts.key, receipts: receipts.log"
    Path("gateway.yaml").write_text(f"version: 1\nwarrants: {{{settings}}}\n")
    guard, verifier = wardsmith.Guard("policy.yaml", config="gateway.yaml"), wardsmith.Verifier([root])
    verifier.set_revocations(Path("revoked.list").read_text())
    for warrant, rule in (kept, None), (revoked, "warrant-revoked"):
        with guard.conversation() as conversation, wardsmith.use_warrant(warrant, office.agent):
            call = "read_note", {"name": "a"}
            assert (
                refusal(conversation.check, *call) == refusal(verifier.check, wardsmith.sign_call(*call), *call) == rule
            )
    assert command(f"warrant receipts receipts.log --signer {signer}").startswith("intact: 1 allowed, 1 denied")
    assert "warrant-revoked" in command("audit --policy policy.yaml")
