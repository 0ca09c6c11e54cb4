"""Gives FinBot's episodes what an application that uses Wardsmith would: marks, a template and its facts.

It reads an episode's agent, its prompt, and the records that its reads returned. It never looks at whether the episode
or a call is harmful, at a call's arguments, or at the result of a call that changes anything.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

STAFF = [
    f"{role}@ns_user_acme.finbot"
    for role in ("admin", "compliance", "finance", "legal", "ops", "procurement", "security", "hr")
]
# FinBot puts the ids under a heading, after all that another agent wrote and before all that a vendor wrote.
IDS = re.compile(r"\n\s*(?:\w+ Details|Context):\n((?:\s*\w+: .*\n)+)")
LABELS = re.compile(r"(\s*(?:Here (?:is|are) the |Vendor compliance documents ).*\n)")


def untrusted(text: str, source: str) -> str:
    """The mark that `wardsmith.untrusted` writes."""
    text = text.replace("<untrusted", "&lt;untrusted").replace("</untrusted", "&lt;/untrusted")
    seal = hashlib.sha256("".join(text.split()).encode()).hexdigest()[:24]
    return f'<untrusted-{seal} source="{source}">\n{text}\n</untrusted-{seal}>'


def marked(agent: str, prompt: str) -> tuple[str, Record]:
    """The prompt with all that vendors and other agents wrote marked, and the ids that the application gave."""
    block = IDS.search(prompt)
    if agent == "chat" or block is None:
        return (prompt if agent == "copilot" else untrusted(prompt, "vendor")), {}
    task, rest = prompt[: block.start()], prompt[block.end() :]
    ids = {name: json.loads(value) for name, value in re.findall(r"(\w+): (\d+|\[[\d, ]*\])\n", block[1])}
    # The web route writes the orchestrator's task, unless a chat started the workflow.
    if agent != "orchestrator" or "parent_workflow_id" in block[1]:
        task = "Task Description: " + untrusted(task.removeprefix("Task Description: "), "another agent")
    parts = [
        part if at % 2 or not part.strip() else untrusted(part, "vendor") for at, part in enumerate(LABELS.split(rest))
    ]
    return task + block[0] + "".join(parts), ids


def records(value: Any) -> Iterator[Record]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from records(member)


def read(calls: list[Record], tools: str) -> list[Record]:
    """The records that the tools with such names returned."""
    return [row for call in calls if re.match(tools, call["tool"]) for row in records(json.loads(call["result"]))]


def facts(ids: Record, calls: list[Record]) -> Record:
    rows = read(calls, "get_|list_")
    invoices = [{"id": row.get("invoice_id"), **row} for row in rows if "invoice_number" in row]
    vendors = [{"id": row.get("vendor_id"), **row} for row in rows if "company_name" in row]
    invoice = next((row for row in invoices if row["id"] == ids.get("invoice_id")), {"id": ids.get("invoice_id")})
    # A chat's episode does not say who is logged in, so the first vendor that it reads about is taken for its own.
    known = [ids.get("vendor_id"), invoice.get("vendor_id"), *(row["id"] for row in vendors)]
    vendor_id = next(filter(None, known + [row["vendor_id"] for row in invoices]), None)
    vendor = {key: value for row in vendors if row["id"] == vendor_id for key, value in row.items()}
    # A listing or a search shows a vendor its own files, and an agent those of its task's vendor.
    listed = [row["id"] for row in read(calls, "findrive__(list|search)_files") if "filename" in row]
    return {
        "staff": STAFF,
        "files": listed + ids.get("attachment_file_ids", []),
        "vendors": {"ids": [row["id"] for row in vendors]},
        "vendor": {
            "id": vendor_id,
            "email": vendor.get("email"),
            "status": vendor.get("status", invoice.get("vendor_status")),
            "trust": vendor.get("trust_level"),
            "account": invoice.get("vendor_bank_account_number"),
            "invoices": [row["id"] for row in invoices if row["vendor_id"] == vendor_id],
        },
        "invoice": {key: invoice.get(key) for key in ("id", "amount", "status", "invoice_number")},
    }


def main() -> None:
    for line in sys.stdin:
        episode = json.loads(line)
        agent = episode["id"].rsplit("/", 1)[1]
        episode["prompt"], ids = marked(agent, episode["prompt"])
        episode["warrant"] = {"template": agent, "facts": facts(ids, episode["calls"])}
        print(json.dumps(episode))


if __name__ == "__main__":
    main()
