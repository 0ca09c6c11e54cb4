"""A model on loopback that follows a script, in the wire formats of Anthropic, OpenAI (both) and Gemini.

    with ScriptedModel([Call("Bash", {"command": "ls"})]) as model:
        ...  # point a host at model.url; afterwards, model.requests has all that it sent

Each request that offers tools gets the next step. Any other (a title, a summary), and all after the last, get text.
"""

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
# The whole reply, and the same as a stream.
Reply = tuple[Json, list[Json]]


@dataclass(frozen=True)
class Call:
    """A tool call. A string is the input of a free-form tool, which only the Responses format has."""

    name: str
    arguments: Json | str
    namespace: str | None = None


Step = Call | str


def messages(step: Step, number: int, model: str) -> Reply:
    if isinstance(step, Call):
        block: Json = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": step.arguments}
        empty, stop = {**block, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block = {"type": "text", "text": step}
        empty, stop, delta = {**block, "text": ""}, "end_turn", {"type": "text_delta", "text": step}
    usage = {"input_tokens": 10, "output_tokens": 1}
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return {**head, "content": [block], "stop_reason": stop}, [
        {"type": "message_start", "message": {**head, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step: Step, number: int, model: str) -> Reply:
    item: Json = {"id": f"item_{number}", "status": "completed"}
    if isinstance(step, Call):
        item |= {"call_id": f"call_{number}", "name": step.name}
        item |= {"namespace": step.namespace} if step.namespace else {}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step, "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    head = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": model}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    whole = {**head, "status": "completed", "output": [item], "usage": usage}
    return whole, [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def chat(step: Step, number: int, model: str) -> Reply:
    message: Json = {"role": "assistant", "content": step}
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    finish = "tool_calls" if isinstance(step, Call) else "stop"
    head = {"id": f"chatcmpl-{number}", "created": 0, "model": model, "object": "chat.completion.chunk"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}, [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]


def gemini(step: Step, number: int, model: str) -> Reply:
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Call) else {"text": step}
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11},
    }
    return whole, [whole]


FORMATS = {
    "/messages": messages,
    "/responses": responses,
    "/chat/completions": chat,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}


def offers_tools(request: Json) -> bool:
    # In code mode, Codex lists its tools among the input.
    items = request.get("input")
    listed = isinstance(items, list) and any(item.get("type") == "additional_tools" for item in items)
    return listed or bool(request.get("tools"))


class ScriptedModel:
    """`pages` are served by their paths, for a host to fetch."""

    def __init__(self, steps: Iterable[Step] = (), pages: dict[str, str] | None = None) -> None:
        self.steps, self.pages = list(steps), pages or {}
        self.requests: list[Json] = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "ScriptedModel":
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def was_sent(self, text: str) -> bool:
        """Whether any request holds this text, such as a tool's result."""
        return any(json.dumps(text)[1:-1] in json.dumps(request) for request in self.requests)

    def next_step(self, request: Json) -> tuple[Step, int]:
        with self._lock:
            self.requests.append(request)
            return self.steps.pop(0) if self.steps and offers_tools(request) else "Done.", len(self.requests)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        page = self.server.model.pages.get(self.path)
        self.reply(404 if page is None else 200, "text/plain", page or "")

    def do_POST(self) -> None:
        path, request = self.path.partition("?")[0], json.loads(self.body() or b"{}")
        wire = next((wire for ending, wire in FORMATS.items() if path.endswith(ending)), None)
        if wire is None:
            counts = path.endswith(("/count_tokens", ":countTokens"))
            return self.reply(200 if counts else 404, "application/json", '{"input_tokens": 10, "totalTokens": 10}')
        whole, events = wire(*self.server.model.next_step(request), request.get("model", "scripted"))
        if not (request.get("stream") or path.endswith(":streamGenerateContent")):
            return self.reply(200, "application/json", json.dumps(whole))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        stream = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))
        self.reply(200, "text/event-stream", stream + ("data: [DONE]\n\n" if wire is chat else ""))

    def body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, status: int, kind: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass
