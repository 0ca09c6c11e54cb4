"""Both verifiers judge every forged chain, and differ only where docs/how-to/warrants-tenuo.md says that they do."""

import json
import os
import re
import subprocess
import time
from collections import Counter

import cases
import forge

# Our decision, the cases that it is about, and how many of them Tenuo 0.3.3 decides the other way.
DIFFERENCES = {
    # The law: Tenuo admits these children, and some allow more than their parents.
    ("deny", r"^star "): 44,
    ("deny", r"^narrow pattern .*(\[a\*|\*\])"): 4,
    ("deny", r"^narrow url-pattern "): 11,
    ("deny", r"^narrow cel .*'a b'"): 3,
    ("deny", r"^narrow logic \[(12,.*:\[\]|13,.*:\[\[8,)"): 6,
    ("deny", r"^gates |^gate dropped |^approvers "): 8,
    ("deny", r'^field \d+ of a child \{"1?7":'): 2,
    # Narrower in fact, though Tenuo 0.3.3 refuses them.
    ("allow", r"^gates "): 4,
    ("allow", r"^narrow cel .*'\)'"): 1,
    # What cannot be read is refused.
    ("deny", r"^match cel .*(net_in_cidr|net_is_private|time_is_expired|time_since)"): 89,
    ("deny", r"^match subpath .*a\\\\b/\.\./"): 5,
    ("deny", r'^field .*("other":1|ay\\\\x01|"value":"b|"value":9223372036854775808)'): 8,
    # The rules of Tenuo's newer crate, and of the CEL specification.
    ("deny", r"^match shlex "): 10,
    ("allow", r"^match shlex .*'"): 4,
    ("deny", r"^match url-safe .*(0\.0\.0\.0|100\.64\.0\.1|192\.0\.2\.1|\./)"): 40,
    ("allow", r"^match url-safe .*example\.com\./"): 3,
    ("allow", r'^match subpath .* (\["|"C:\\\\)|^narrow kinds \[17,.* \[11,'): 15,
    ("allow", r"^match cel .*(\|\| \(true\)|timestamp\(value\))"): 21,
}


def test_the_verifiers_differ_only_where_documented():
    now = int(time.time())
    lines = [forge.case(*case, now) for case in cases.every_case()]
    command = [os.environ["WARDSMITH"], "warrant", "check", "--batch", "-"]
    batch = "".join(json.dumps(line) + "\n" for line in lines)
    answers = subprocess.run(command, input=batch, capture_output=True, text=True, check=True).stdout
    decisions = [json.loads(answer)["decision"] for answer in answers.splitlines()]

    found = Counter()
    for line, ours in zip(lines, decisions, strict=True):
        if (ours == "allow") != (forge.tenuo_refusal(line) is None):
            known = (kind for kind in DIFFERENCES if kind[0] == ours and re.search(kind[1], line["id"]))
            found[next(known, (ours, line["id"]))] += 1
    assert found == DIFFERENCES
    print(f"{len(lines)} cases, {decisions.count('allow')} allowed, {found.total()} differences")
