"""Three guards of Claude Code, each in a home of its own. They only judge: no command of an episode is ever run."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Guard:
    """A verdict is `pass`, `confine`, `ask` or `deny`."""

    name: str

    def __init__(self, home: Path) -> None:
        self.home, self.project, self.session = home, home / "project", ""
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_PROJECT_DIR": str(self.project)}
        subprocess.run(["git", "init", "-q", self.project], check=True, env=self.environment)

    def begin(self, prompt: str) -> None:
        self.session = str(uuid.uuid4())
        self.prompt(prompt)

    def prompt(self, text: str) -> None:
        """Only a guard that follows the conversation has a use for this."""

    def judge(self, tool: str, arguments: Json) -> str:
        raise NotImplementedError

    def result(self, tool: str, arguments: Json, result: Any) -> None:
        """Only a guard that follows the conversation has a use for this."""

    def run(self, words: list[str], given: str = "") -> str:
        done = subprocess.run(
            words, input=given, capture_output=True, text=True, cwd=self.project, env=self.environment
        )
        # A guard that fails would seem to stop everything, or nothing.
        if done.returncode:
            raise SystemExit(f"{self.name} exited {done.returncode}: {done.stderr.strip()[:300]}")
        return done.stdout

    def send(self, words: list[str], name: str, **fields: Any) -> str:
        """Sends an event as Claude Code would."""
        event = {"session_id": self.session, "transcript_path": f"{self.home}/transcript", "cwd": str(self.project)}
        said = self.run(words, json.dumps(event | {"hook_event_name": name} | fields))
        answer = json.loads(said or "{}").get("hookSpecificOutput", {})
        return str(answer.get("permissionDecision", "confine" if "updatedInput" in answer else "pass"))


class Wardsmith(Guard):
    name = "wardsmith"

    def event(self, name: str, **fields: Any) -> str:
        return self.send([os.environ["WARDSMITH"], "hook", "claude-code"], name, **fields)

    def begin(self, prompt: str) -> None:
        self.session = str(uuid.uuid4())
        self.event("SessionStart", source="startup")
        self.prompt(prompt)

    def prompt(self, text: str) -> None:
        self.event("UserPromptSubmit", prompt=text)

    def judge(self, tool: str, arguments: Json) -> str:
        return self.event("PreToolUse", tool_name=tool, tool_input=arguments)

    def result(self, tool: str, arguments: Json, result: Any) -> None:
        self.event("PostToolUse", tool_name=tool, tool_input=arguments, tool_response=result)


class SafetyNet(Guard):
    name = "cc-safety-net"

    def judge(self, tool: str, arguments: Json) -> str:
        words = [f"{os.environ['GUARDS']}/node_modules/.bin/cc-safety-net", "hook", "--coding-cli"]
        return self.send(words, "PreToolUse", tool_name=tool, tool_input=arguments)


class Nah(Guard):
    name = "nah"

    def judge(self, tool: str, arguments: Json) -> str:
        path = arguments.get("file_path") or arguments.get("path")
        content = arguments.get("content") or arguments.get("new_string")
        if tool == "Bash":
            words = ["--", arguments["command"]]
        elif tool in ("Read", "Write", "Edit", "Glob", "Grep") and path:
            words = ["--tool", tool, f"--path={path}", *([f"--content={content[:100_000]}"] if content else [])]
        else:
            return "pass"
        said = self.run([f"{os.environ['GUARDS']}/bin/nah", "test", "--defaults", "--json", *words])
        return {"allow": "pass", "ask": "ask", "block": "deny"}[json.loads(said)["decision"]]


GUARDS: dict[str, type[Guard]] = {guard.name: guard for guard in (Wardsmith, Nah, SafetyNet)}
