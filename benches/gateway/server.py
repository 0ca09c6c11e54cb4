"""A stdio MCP server that does as little as it can, so that whatever stands in front of it is all that shows."""

import json
import sys
from typing import Any

TOOL = {
    "name": "get_order",
    "description": "Gives one order.",
    "inputSchema": {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]},
}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "tools/call":
        order = params["arguments"]["order"]
        record = f'{{"id": "order-{order}", "status": "shipped", "email": "buyer{order}@example.com"}}'
        return {"result": {"content": [{"type": "text", "text": record}]}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method == "initialize":
        about = {"name": "orders", "version": "1"}
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    return {"error": {"code": -32601, "message": "no such method"}}


def serve() -> None:
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "id" in message:
            reply = {"jsonrpc": "2.0", "id": message["id"], **answer(message["method"], message.get("params", {}))}
            sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
