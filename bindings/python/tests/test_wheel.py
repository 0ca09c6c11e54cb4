"""The wheel, installed as a user would install it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import wardsmith

README = Path(__file__).parents[1] / "README.md"
REAL_ENVIRONMENT = dict(os.environ)


def test_the_readme_example_runs_in_a_clean_environment(tmp_path):
    assert "-cp310-abi3-" in os.environ["WARDSMITH_WHEEL"]
    scripts = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    install = [sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--quiet"]
    # pip finds its configuration, and so its index, through the real home folder.
    subprocess.run([*install, os.environ["WARDSMITH_WHEEL"] + "[definitions]"], check=True, env=REAL_ENVIRONMENT)

    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", README.read_text(), re.DOTALL))
    clean = {"PATH": str(scripts), "HOME": str(tmp_path)}
    done = subprocess.run([scripts / "python", "-c", blocks["python"]], env=clean, capture_output=True, text=True)
    assert done.stdout.endswith(blocks["text"]), done.stdout + done.stderr


def test_the_command_keeps_its_statuses_and_knows_its_own_path(office, command):
    assert command("--version") == f"wardsmith {wardsmith.__version__}"
    command("check --policy missing.yaml", status=2)
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"office": {"command": "office-server"}}}))
    command("install --config mcp.json --policy policy.yaml")
    installed = json.loads(Path("mcp.json").read_text())["mcpServers"]["office"]
    assert Path(installed["command"]) == Path(sys.prefix, "bin", "wardsmith")


def test_uvx_and_pipx_run_the_command_and_no_hook_is_left_in_a_cache(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "UV_OFFLINE": "1", "UV_PYTHON": sys.executable}
    wheel, settings = os.environ["WARDSMITH_WHEEL"], tmp_path / ".claude" / "settings.json"

    def run(*words):
        return subprocess.run(words, env=env, capture_output=True, text=True)

    for runner in (["uvx", "--from", wheel, "wardsmith"], ["pipx", "run", "--spec", wheel, "wardsmith"]):
        assert run(*runner, "--version").stdout.split()[-1] == wardsmith.__version__
        refused = run(*runner, "install", "claude-code")
        assert refused.returncode == 2 and "uv tool install" in refused.stderr and not settings.exists()
    assert run("uv", "tool", "install", wheel).returncode == 0
    assert run(tmp_path / ".local/bin/wardsmith", "install", "claude-code").returncode == 0 and settings.exists()
