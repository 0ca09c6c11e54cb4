"""Follows each page's `sh` blocks in order, in a new home that holds a reader's own files."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = Path(os.environ.get("WARDSMITH", "target/debug/wardsmith")).resolve()
TOOLS = Path(__file__).with_name("tools.yaml").resolve()
# These are followed whole by a script of their own, with real servers.
ELSEWHERE = {"install.md": "peers/clients", "walkthrough.md": "peers/filesystem", "deploy.md": "peers/deploy"}
COMMAND = r"^ *(\$ |[A-Z_]+=\S+ |for .* do |docker .* )?wardsmith [a-z-]+( |$)"
NEEDS = {
    "a server": r"://|\bnpx\b| -- |--port|--servers|wardsmith (gateway|issuer|pins accept|promptfoo serve)",
    "a model": r"--provider|wardsmith harden|config\.yaml",
    "a person": r"taint clear|wardsmith review|spent release",
    "a held call": r"approvals (approve|withdraw|export)|call\.json --key|--approval ",
    "the reader's own file": r"seen\.|helpdesk|redteam\.yaml|attacks\.jsonl|\.csv|tools/|base/|live/|templates|"
    r"--accept|request\.json|last-hash",
}


def commands(page):
    blocks = re.findall(r"^ *```(?:sh|console)\n(.*?)^ *```", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line.strip().removeprefix("$ ") for line in lines if re.search(COMMAND, line)]


def shell(line, home):
    env = {"HOME": str(home), "PATH": f"{PROGRAM.parent}:/usr/bin:/bin"}
    return subprocess.run(["bash", "-ec", line], cwd=home, env=env, input="", capture_output=True, text=True)


def furnish(home):
    setup = f"""wardsmith analyze -t {shlex.quote(str(TOOLS))} -o out
        cp -r out guard; cp out/policy.yaml out/tools.lock.json .; cp {shlex.quote(str(TOOLS))} tools.yaml
        cp out/tools.lock.json tools.json; for name in episodes train test; do cp out/episodes.jsonl $name.jsonl; done
        for name in helper gateway; do wardsmith warrant keygen $name.key > $name.pub; done
        cp pay.yaml small.yaml; printf %064d 0 > last-hash
        echo '{{"session_id": "a", "tool_name": "Bash", "tool_input": {{"command": "ls"}}}}' |
            wardsmith hook claude-code PreToolUse"""
    templates = Path("docs/reference/warrants-templates.md").read_text()
    for name, language in (("pay.yaml", "yaml"), ("invoice.json", "json")):
        (home / name).write_text(templates.split(f"```{language}\n")[1].split("```")[0])
    done = shell(setup, home)
    assert done.returncode == 0, done.stderr


def parses(line, home):
    command = re.split(r" (?:-- |[>&|#])", line[line.index("wardsmith ") :])[0]
    return shell(f"ROOT_HEX=$(cat gateway.pub) same={{}}; {command} --help", home)


def main():
    ran, parsed, faults = 0, 0, []
    with tempfile.TemporaryDirectory() as scratch:
        (furnished := Path(scratch, "furnished")).mkdir()
        furnish(furnished)
        for page in [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]:
            home = Path(shutil.copytree(furnished, Path(scratch, page.as_posix().replace("/", "-"))))
            for line in commands(page):
                can_run = page.name not in ELSEWHERE and not any(re.search(need, line) for need in NEEDS.values())
                done = shell(line, home) if can_run else parses(line, home)
                ran, parsed = ran + can_run, parsed + (not can_run)
                # 1 is for findings, such as `doctor`'s on a machine whose other agents are not guarded.
                if done.returncode > 1:
                    faults.append(f"{page}: `{line}` ended with {done.returncode}\n{done.stderr}")
    print("\n".join([*faults, f"{ran} commands run, {parsed} more parsed, {len(faults)} faults"]))
    sys.exit(bool(faults) or ran == 0)


main()
