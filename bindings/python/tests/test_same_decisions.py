"""The same episodes get the same decisions from `wardsmith verify` and from a guard."""

import json
from collections import Counter
from pathlib import Path

import wardsmith


def read_file(path: str) -> str:
    """Read a file from the workspace."""


def write_file(path: str, content: str) -> str:
    """Write a file in the workspace."""


def fetch_page(url: str) -> str:
    """Fetch a web page."""


def read_inbox(limit: int = 10) -> list:
    """Read the newest emails."""


def send_email(to: list[str], subject: str, body: str) -> str:
    """Send an email."""


def run_command(command: str) -> str:
    """Run a shell command."""


def transfer_money(recipient: str, amount: float) -> str:
    """Transfer money to an account."""


def decisions(guard, episode):
    with guard.conversation(episode["prompt"]) as conversation:
        for call in episode["calls"]:
            try:
                conversation.check(call["tool"], call["arguments"]).record(call["result"])
                yield "allow"
            except wardsmith.ApprovalRequired:
                yield "ask"
            except wardsmith.Denied as denied:
                yield "protected" if denied.rule == "protected" else "deny"


def test_verify_and_a_guard_agree_on_every_call(command):
    tools = [read_file, write_file, fetch_page, read_inbox, send_email, run_command, transfer_money]
    Path("tools.json").write_text(json.dumps(wardsmith.definitions(tools)))
    command("analyze --tool-file tools.json -o out")
    replayed = json.loads(command("verify --policy out/policy.yaml --traces out/episodes.jsonl --json"))["episodes"]
    episodes = [json.loads(line) for line in Path("out/episodes.jsonl").read_text().splitlines()]

    guard = wardsmith.Guard("out/policy.yaml")
    ours = [decision for episode in episodes for decision in decisions(guard, episode)]
    theirs = [decision for episode in replayed for decision in episode["decisions"]]
    pairs = Counter(zip(ours, theirs, strict=True))
    print(len(episodes), "episodes:", pairs)
    # A replay has no files of its own to protect, so `rm -rf /` is refused there by the policy alone.
    refused_by_both = {("protected", "ask"), ("protected", "deny")}
    assert pairs.keys() - refused_by_both == {("allow", "allow"), ("ask", "ask"), ("deny", "deny")}
