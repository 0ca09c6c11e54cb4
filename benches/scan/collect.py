"""Installs the servers in servers.txt, and records their tools in FOLDER/tools.

No install script runs, no tool is called, and each server starts with placeholder keys in a network namespace of its
own, so Linux only. The definitions belong to their makers, and stay out of the repository.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

SECONDS_TO_ANSWER = 120
KEYS = """AMAP_MAPS_API_KEY API_TOKEN BW_SESSION CIRCLECI_TOKEN CONFLUENCE_API_TOKEN CONFLUENCE_USERNAME
FIRECRAWL_API_KEY GITLAB_PERSONAL_ACCESS_TOKEN GOOGLE_OAUTH_CLIENT_ID GOOGLE_OAUTH_CLIENT_SECRET JIRA_API_TOKEN
JIRA_USERNAME POSTMAN_API_KEY PRIVATE_APP_ACCESS_TOKEN RESEND_API_KEY YUNXIAO_ACCESS_TOKEN"""


def environment(home: Path) -> dict[str, str]:
    client = {"client_id": "x", "client_secret": "x", "redirect_uris": ["http://localhost"]}
    (home / "oauth.json").write_text(json.dumps({"installed": client}))
    return dict.fromkeys(KEYS.split(), "placeholder") | {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "GOOGLE_OAUTH_CREDENTIALS": str(home / "oauth.json"),
        "JIRA_URL": "https://jira.invalid",
        "CONFLUENCE_URL": "https://wiki.invalid",
        "PRO_MODE": "true",
        "TOOLSETS": "all",
    }


def install(folder: Path, servers: list[list[str]]) -> None:
    def of(registry: str) -> list[str]:
        return [package for source, package, *_ in servers if source == registry]

    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps", "--omit=optional", "--silent"]
    subprocess.run(["npm", "install", "--prefix", str(folder), *quietly, *of("npm")], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
    subprocess.run([str(folder / "python/bin/pip"), "install", "-q", "--only-binary=:all:", *of("pypi")], check=True)


def command(folder: Path, registry: str, name: str) -> list[str]:
    if registry == "pypi":
        return [str(folder / "python/bin" / name)]
    package = folder / "node_modules" / name
    programs = json.loads((package / "package.json").read_text())["bin"]
    return ["node", str(package / (programs if isinstance(programs, str) else next(iter(programs.values()))))]


def tools_of(words: list[str], home: Path) -> Any:
    isolated, pipe = ["unshare", "--map-root-user", "--net", *words], subprocess.PIPE
    server = subprocess.Popen(
        isolated, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment(home), cwd=home, text=True
    )

    def send(**message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def ask(method: str, **params: Any) -> Any:
        send(id=method, method=method, params=params)
        for line in server.stdout or []:
            if line.startswith("{") and json.loads(line).get("id") == method:
                return json.loads(line)["result"]
        sys.exit(f"{words} did not answer {method}")

    deadline = threading.Timer(SECONDS_TO_ANSWER, server.kill)
    deadline.start()
    try:
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "list", "version": "1"})
        send(method="notifications/initialized")
        return ask("tools/list")["tools"]
    finally:
        deadline.cancel()
        server.kill()
        server.wait()


def main(folder: Path) -> None:
    lines = Path(__file__).with_name("servers.txt").read_text().splitlines()
    servers = [line.split() for line in lines if not line.startswith("#")]
    for name in ("home", "tools"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    is_installed = False
    for registry, package, *arguments in servers:
        name = package.rpartition("@" if registry == "npm" else "==")[0]
        file = folder / "tools" / f"{name.strip('@').replace('/', '-')}.json"
        if file.exists():
            continue
        if not is_installed:
            install(folder, servers)
            is_installed = True
        tools = tools_of(command(folder, registry, name) + arguments, folder / "home")
        file.write_text(json.dumps({"tools": tools}, indent=1))
        print(f"{name}: {len(tools)} tools", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
