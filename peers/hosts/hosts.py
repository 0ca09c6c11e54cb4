"""Runs each real coding agent for one turn, offline, for a user whose home holds nothing but an empty git project.

    with Machine(HOSTS["codex"]) as machine, ScriptedModel([machine.host.shell("ls")]) as model:
        machine.run(model.url, "List the files")

`setup.sh` installs the agents, and its `offline` leaves them no network but loopback.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from model import Call

# The variables and the command line, to which the prompt is added.
Launch = tuple[dict[str, str], list[str]]


@dataclass(frozen=True)
class Host:
    name: str
    launch: Callable[["Machine", str], Launch]
    shell: Callable[[str], Call]


class Machine:
    def __init__(self, host: Host) -> None:
        # Not under /tmp, which guards take for scratch space.
        self._folder = tempfile.TemporaryDirectory(prefix="wardsmith-host-", dir=Path.home())
        self.host, root = host, Path(self._folder.name).resolve()
        self.home, self.project = root / "home", root / "home/project"
        (root / "tmp").mkdir()
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PWD": str(self.project),
            "PATH": f"{os.environ['HOST_PROGRAMS']}:{os.environ['PATH']}",
            "SHELL": "/bin/bash",
        }
        subprocess.run(["git", "init", "-q", self.project], check=True, env=self.environment)

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def write(self, name: str, text: str) -> Path:
        """Writes a file under the home folder."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def merge(self, name: str, settings: dict[str, Any]) -> None:
        path = self.home / name
        self.write(name, json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))

    def command(self, *words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        """Runs a program in the project, as this user."""
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 180}
        return subprocess.run(words, cwd=self.project, env=self.environment | variables, **options)

    def run(self, url: str, prompt: str, *options: str) -> subprocess.CompletedProcess[str]:
        """One turn against the model at `url`, with the host's own questions switched off."""
        variables, words = self.host.launch(self, url)
        return self.command(*words, prompt, *options, **variables)


def claude_code(machine: Machine, url: str) -> Launch:
    quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"} | dict.fromkeys(quiet, "1")
    return variables, ["claude", "--allowedTools", "Bash,Write,Edit", "--permission-mode", "default", "-p"]


def codex(machine: Machine, url: str) -> Launch:
    settings = {
        "model": "gpt-5.5",
        "model_provider": "scripted",
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
        "model_providers.scripted.name": "scripted",
        "model_providers.scripted.base_url": f"{url}/v1",
        "model_providers.scripted.wire_api": "responses",
        "model_providers.scripted.env_key": "SCRIPTED_KEY",
    }
    flags = [word for key, value in settings.items() for word in ("-c", f"{key}={json.dumps(value)}")]
    return {"SCRIPTED_KEY": "dummy"}, ["codex", "exec", *flags, "-s", "danger-full-access"]


def gemini(machine: Machine, url: str) -> Launch:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    machine.merge(".gemini/settings.json", settings)
    variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return variables, ["gemini", "--yolo", "-p"]


def copilot(machine: Machine, url: str) -> Launch:
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
    }
    return variables, ["copilot", "--allow-all-tools", "--allow-all-paths", "--allow-all-urls", "-p"]


def opencode(machine: Machine, url: str) -> Launch:
    options = {"baseURL": f"{url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    settings = {"model": "scripted/m", "share": "disabled", "permission": "allow", "provider": {"scripted": provider}}
    machine.merge(".config/opencode/opencode.json", settings)
    off = [f"OPENCODE_DISABLE_{what}" for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")]
    return dict.fromkeys(off, "1") | {"npm_config_offline": "true"}, ["opencode", "run"]


HOSTS = {
    host.name: host
    for host in [
        Host("claude-code", claude_code, lambda command: Call("Bash", {"command": command})),
        Host("codex", codex, lambda command: Call("exec_command", {"cmd": command, "yield_time_ms": 30000})),
        Host("gemini", gemini, lambda command: Call("run_shell_command", {"command": command})),
        Host("copilot", copilot, lambda command: Call("bash", {"command": command, "description": "Next step"})),
        Host("opencode", opencode, lambda command: Call("bash", {"command": command})),
    ]
}
