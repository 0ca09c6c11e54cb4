"""What one side makes, the other reads. Key 1 is the root, and key n + 2 holds the link at depth n."""

import base64
import hashlib
import json
import os
import subprocess
import time
from pathlib import Path

import pytest
import tenuo_core as tenuo
from forge import key, tenuo_refusal

# A rule of ours, Tenuo's constraint for it, a value that meets it and one that does not.
RULES = {
    "exact": ({"equals": "é"}, tenuo.Exact("é"), "é", "e"),
    "pattern": ({"glob": "a*"}, tenuo.Pattern("a*"), "ab", "b"),
    "range": ({"at_least": 0, "at_most": 1200.5}, tenuo.Range(0, 1200.5), 99.5, 1201),
    "one_of": ({"one_of": ["a", "b"]}, tenuo.OneOf(["a", "b"]), "b", "c"),
    "none_of": ({"none_of": ["a"]}, tenuo.NotOneOf(["a"]), "b", "a"),
    "regex": ({"regex": "^a+$"}, tenuo.Regex("^a+$"), "aa", "ab"),
    "cidr": ({"network": "10.0.0.0/8"}, tenuo.Cidr("10.0.0.0/8"), "10.1.2.3", "11.0.0.1"),
    "url": ({"url": "https://a.test/*"}, tenuo.UrlPattern("https://a.test/*"), "https://a.test/x", "https://b.test/"),
    "safe": ({"public_url": "any"}, tenuo.UrlSafe(block_internal_tlds=True), "https://a.test/", "http://10.0.0.1/"),
    "contains": ({"includes": ["a"]}, tenuo.Contains(["a"]), ["b", "a"], ["b"]),
    "subset": ({"only": ["a"]}, tenuo.Subset(["a"]), ["a"], ["a", "b"]),
    "all": ({"all_of": [{"glob": "a*"}]}, tenuo.All([tenuo.Pattern("a*")]), "ab", "b"),
    "any": ({"any_of": [{"glob": "a*"}]}, tenuo.AnyOf([tenuo.Pattern("a*")]), "ab", "b"),
    "not": ({"not": {"glob": "a*"}}, tenuo.Not(tenuo.Pattern("a*")), "b", "ab"),
    "cel": ({"cel": "value > 0"}, tenuo.CEL("value > 0"), 1, 0),
    "subpath": ({"within": "/data"}, tenuo.Subpath("/data"), "/data/a", "/data/../a"),
    "shlex": ({"programs": ["ls"]}, tenuo.Shlex(["ls"]), "ls -l", "ls; rm"),
}
OUR_TOOLS = {tool: {"arguments": {"v": rule[0], "free": "any"}} for tool, rule in RULES.items()}
THEIR_TOOLS = {tool: {"v": rule[1], "free": tenuo.Wildcard()} for tool, rule in RULES.items()}
FREE = {"b": [1, 0.1, None, True], "aa": {"z": -5.0}}


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(1, 10):
        Path(f"{number}.key").touch(0o600)
        Path(f"{number}.key").write_text(key(number).to_pem())
        Path(f"{number}.pub").write_text(key(number).public_key.to_pem())


def warrant(words, *more, given=None, status=0):
    command = [os.environ["WARDSMITH"], "warrant", *words.split(), *more]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout.strip()


def depth_of(chain):
    return len(tenuo.decode_meta_chain(chain)) if chain else 0


def our_link(chain=None, **template):
    depth = depth_of(chain)
    Path("template.yaml").write_text(json.dumps({"version": 1, "lifetime": "5m", "tools": OUR_TOOLS} | template))
    flags = f"--key {depth + 1}.key --holder {depth + 2}.pub --template template.yaml --no-schemas"
    return warrant(f"narrow - {flags}" if chain else f"mint {flags}", given=chain)


def their_link(chain=None):
    depth, links = depth_of(chain), tenuo.decode_meta_chain(chain) if chain else []
    signer, holder = key(depth + 1), key(depth + 2).public_key
    if not links:
        return tenuo.encode_warrant_stack([tenuo.Warrant.issue(signer, THEIR_TOOLS, 300, holder)])
    return tenuo.encode_warrant_stack([*links, links[-1].attenuate(THEIR_TOOLS, signer, holder=holder)])


def our_call(chain, tool, arguments, flags=""):
    signing = f"sign - --key {depth_of(chain) + 1}.key --tool {tool} {flags} --arguments"
    return warrant(signing, json.dumps(arguments), given=chain)


def our_meta(chain, tool, arguments):
    return json.loads(our_call(chain, tool, arguments))["_meta"]["tenuo"]


def their_meta(chain, tool, arguments):
    links = tenuo.decode_meta_chain(chain)
    return tenuo.sign_meta(links, key(len(links) + 1), tool, json.dumps(arguments), int(time.time()))


def line(meta, tool, arguments):
    signed = {"chain": meta["warrant"], "proof": meta["signature"], "tool": tool, "arguments": arguments}
    return {"id": tool, "trusted_root": bytes(key(1).public_key_bytes()).hex(), "now": int(time.time())} | signed


def authorizer():
    return tenuo.Authorizer(trusted_roots=[key(1).public_key])


@pytest.mark.parametrize("sign", [our_meta, their_meta])
@pytest.mark.parametrize("makers", ["o", "t", "ooo", "ttt", "oto", "tot"])
def test_both_accept_chains_and_proofs_from_either(makers, sign):
    chain = None
    for maker in makers:
        chain = our_link(chain) if maker == "o" else their_link(chain)
    calls = [(tool, {"v": value, "free": FREE}) for tool, rule in RULES.items() for value in rule[2:]]
    lines = [line(sign(chain, *call), *call) for call in calls]
    ours = warrant("check --batch -", given="\n".join(map(json.dumps, lines))).splitlines()
    assert [json.loads(answer)["decision"] for answer in ours] == ["allow", "deny"] * len(RULES)
    assert [tenuo_refusal(one) is None for one in lines] == [True, False] * len(RULES)


def test_tenuo_ignores_our_extensions_unless_the_warrant_is_strict():
    spent = {"tools": {"pay": "any"}, "single_use": True, "budgets": [{"tool": "pay", "max": 0}]}
    assert tenuo_refusal(line(our_meta(our_link(**spent), "pay", {}), "pay", {})) is None
    strict = our_link(**spent, strict=True)
    call = warrant("sign - --key 2.key --tool pay", given=strict)
    assert tenuo_refusal(line(json.loads(call)["_meta"]["tenuo"], "pay", {})) is not None
    assert warrant("check - --root 1.pub", given=call) == "allow"


def test_to_tenuo_an_optional_argument_is_required():
    chain = our_link(tools={"pay": {"arguments": {"memo": {"glob": "a*", "optional": True}}}})
    refusals = [tenuo_refusal(line(our_meta(chain, "pay", given), "pay", given)) for given in ({"memo": "a"}, {})]
    assert [refusal is None for refusal in refusals] == [True, False]


def test_approvals_pass_both_ways():
    approver = bytes(key(8).public_key_bytes()).hex()
    chain = our_link(tools={"pay": {"others": "any", "approval": "always"}}, approvers=[approver])
    arguments, now, links = {"amount": 900}, int(time.time()), tenuo.decode_meta_chain(chain)
    call = our_call(chain, "pay", arguments)
    meta = json.loads(call)["_meta"]["tenuo"]
    assert tenuo_refusal(line(meta, "pay", arguments)) is not None
    ours = tenuo.decode_meta_approval(warrant("approve - --key 8.key --by controller", given=call))
    authorizer().check_chain(links, "pay", arguments, tenuo.decode_meta_signature(meta["signature"]), [ours])

    wanted = json.loads(warrant("check - --root 1.pub --json", given=call, status=1))["request_hash"]
    payload = tenuo.ApprovalPayload(bytes.fromhex(wanted), os.urandom(16), "controller", now, now + 60)
    Path("approval").write_bytes(base64.b64encode(bytes(tenuo.SignedApproval.create(payload, key(8)).to_bytes())))
    assert warrant("check - --root 1.pub", given=our_call(chain, "pay", arguments, "--approval approval")) == "allow"


def test_revocation_lists_and_requests_pass_between_us():
    chain = their_link()
    links, checker = tenuo.decode_meta_chain(chain), authorizer()
    checker.verify_chain(links)
    warrant(f"revoke {links[0].id} --key 1.key --list ours.list")
    checker.set_revocation_list(tenuo.SignedRevocationList.from_bytes(base64.b64decode(Path("ours.list").read_text())))
    with pytest.raises(Exception, match="(?i)revoked"):
        checker.verify_chain(links)

    theirs = tenuo.SrlBuilder()
    theirs.revoke(links[0].id)
    Path("theirs.list").write_bytes(base64.b64encode(bytes(theirs.build(key(1)).to_bytes())))
    assert "warrant-revoked" in warrant("inspect - --root 1.pub --revocations theirs.list", given=chain, status=1)

    asked = json.loads(warrant("revoke - --key 2.key --request done", given=chain))["request"]
    request = tenuo.RevocationRequest.from_bytes(base64.b64decode(asked))
    request.verify_signature()
    assert request.warrant_id == links[0].id


def test_we_verify_a_run_of_its_receipts():
    links, issuer = tenuo.decode_meta_chain(their_link()), tenuo.ReceiptIssuer(key(5))
    issuer.bind_authorizer(authorizer())
    run = [issuer.issue_denial_receipt(links, "x", {}, 1, name, "tool-not-authorized") for name in "abc"]
    checked = json.loads(warrant("receipts - --signer 5.pub --json", given="\n".join(run)))
    assert (checked["denied"], checked["last_hash"]) == (3, hashlib.sha256(bytes.fromhex(run[2])).hexdigest())
    assert "broken at line 2" in warrant("receipts - --signer 5.pub", given="\n".join(run[::2]), status=1)


def test_it_reads_our_key_files_and_pem_chains():
    public = warrant("keygen new.key")
    assert bytes(tenuo.SigningKey.from_pem(Path("new.key").read_text()).public_key_bytes()).hex() == public
    pem = warrant("narrow - --key 2.key --holder 3.pub --pem", given=tenuo.decode_meta_chain(their_link())[0].to_pem())
    authorizer().verify_chain(tenuo.decode_warrant_stack_base64(pem))
