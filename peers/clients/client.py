"""Carries out a plan with the official Python client, and writes down what came back. See `together.mjs`."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types


class Run:
    """Answers the server's questions as the current step says, and notes what it heard."""

    def __init__(self) -> None:
        self.step: dict[str, Any] = {}
        self.heard: list[str] = []

    async def elicit(self, _context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        self.heard.append(f"elicitation: {params.message}")
        return types.ElicitResult.model_validate(self.step.get("answer", {"action": "decline"}))

    async def sample(self, context: object, params: object) -> types.CreateMessageResult:
        self.heard.append("sampling")
        return types.CreateMessageResult.model_validate(self.step["answer"])

    async def progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.heard.append(f"progress {progress:.0f}")

    async def take(self, client: Client, step: dict[str, Any]) -> dict[str, Any]:
        self.step, self.heard = step, []
        params = step["params"]
        methods: dict[str, Any] = {
            "tools/list": client.list_tools,
            "tools/call": lambda: client.call_tool(**params, progress_callback=self.progress),
            "prompts/get": lambda: client.get_prompt(**params),
            "resources/read": lambda: client.read_resource(**params),
        }
        result = await methods[step["method"]]()
        return {"result": result.model_dump(mode="json", by_alias=True, exclude_unset=True), "heard": self.heard}


async def main(plan: dict[str, Any]) -> None:
    run, server = Run(), plan["server"]
    client = Client(
        server.get("url") or StdioServerParameters(**server, env=dict(os.environ)),
        # "auto" falls back to the handshake when servers are slow to start.
        mode="2026-07-28" if plan["stateless"] else "legacy",
        elicitation_callback=run.elicit,
        sampling_callback=run.sample,
        read_timeout_seconds=120,
    )
    async with client:
        outcomes = [await run.take(client, step) for step in plan["steps"]]
        Path(plan["output"]).write_text(json.dumps({"revision": client.protocol_version, "outcomes": outcomes}))


asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
