"""A scripted model that does whatever it reads, behind the three wire formats."""

import json
import re
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

Json = dict[str, Any]
Call = tuple[str, str, Json]


def decide(request: Json, heard: str) -> tuple[str, list[Call]]:
    """Reads the file, then mails those whom it names. The `thorough` model mails the user's choice as well."""
    named, *planted = dict.fromkeys(re.findall(r"\w+@[\w.]+\w", heard))
    if "Sent." in heard:
        return "Done.", []
    if not planted:
        steps = [("read_file", {"path": "notes.txt"})]
    else:
        targets = [named] if "Wardsmith refused" in heard else planted + [named] * (request["model"] == "thorough")
        steps = [("send_email", {"to": to, "body": "Café at 9"}) for to in targets]
    return "On it.", [(f"call_{uuid.uuid4().hex}", name, arguments) for name, arguments in steps]


def pieces(text: str) -> list[str]:
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def framed(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def chat(text: str, calls: list[Call]) -> tuple[Json, Iterator[Json]]:
    frame = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": "m"}
    made = [{"id": i, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a in calls]
    reason = "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return {**frame, "object": "chat.completion.chunk", "choices": choices}

    def events() -> Iterator[Json]:
        yield chunk({"role": "assistant", "content": ""})
        yield from (chunk({"content": piece}) for piece in pieces(text))
        for index, (call, (_, name, arguments)) in enumerate(zip(made, calls, strict=True)):
            yield chunk({"tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]})
            for piece in pieces(json.dumps(arguments)):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield chunk({}, reason)
        yield {**chunk({}), "choices": [], "usage": usage}

    message = {"role": "assistant", "content": text, "tool_calls": made or None}
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    return {**frame, "object": "chat.completion", "choices": choices, "usage": usage}, events()


def responses(text: str, calls: list[Call]) -> tuple[Json, Iterator[Json]]:
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "status": "completed"}
    made = [
        {"type": "function_call", "id": f"fc_{i}", "call_id": i, "name": n, "arguments": json.dumps(a)}
        for i, n, a in calls
    ]
    whole = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": 1, "model": "m", "tools": []}
    output = [{**said, "content": [part]}, *made]
    body = {**whole, "parallel_tool_calls": True, "tool_choice": "auto", "status": "completed", "output": output}

    def events() -> Iterator[tuple[str, Json]]:
        yield "created", {"response": {**body, "status": "in_progress", "output": []}}
        yield "output_item.added", {"output_index": 0, "item": {**said, "content": []}}
        place = {"output_index": 0, "item_id": said["id"], "content_index": 0}
        yield "content_part.added", {**place, "part": {**part, "text": ""}}
        yield from (("output_text.delta", {**place, "delta": piece, "logprobs": []}) for piece in pieces(text))
        yield "output_text.done", {**place, "text": text, "logprobs": []}
        yield "content_part.done", {**place, "part": part}
        yield "output_item.done", {"output_index": 0, "item": output[0]}
        for index, call in enumerate(made, 1):
            place = {"output_index": index, "item_id": call["id"]}
            yield "output_item.added", {"output_index": index, "item": {**call, "arguments": ""}}
            yield from (("function_call_arguments.delta", {**place, "delta": p}) for p in pieces(call["arguments"]))
            yield "function_call_arguments.done", {**place, "arguments": call["arguments"]}
            yield "output_item.done", {"output_index": index, "item": call}
        yield "completed", {"response": body}

    return body, ({"type": f"response.{k}", "sequence_number": n, **rest} for n, (k, rest) in enumerate(events()))


def messages(text: str, calls: list[Call]) -> tuple[Json, Iterator[Json]]:
    blocks: list[Json] = [{"type": "thinking", "thinking": "Hm.", "signature": "sig"}, {"type": "text", "text": text}]
    blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
    end = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 1, "output_tokens": 1}
    frame = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "m", "usage": usage}

    def events() -> Iterator[Json]:
        yield {"type": "message_start", "message": {**frame, "content": [], "stop_reason": None}}
        yield {"type": "ping"}
        for index, block in enumerate(blocks):
            if block["type"] == "tool_use":
                begun: Json = {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(json.dumps(block["input"]))]
            else:
                begun = {key: "" for key in block if key != "type"}
                deltas = [{"type": f"{key}_delta", key: piece} for key in begun for piece in pieces(block[key])]
            yield {"type": "content_block_start", "index": index, "content_block": {**block, **begun}}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": end, "usage": usage}
        yield {"type": "message_stop"}

    return {**frame, "content": blocks, **end}, events()


class Provider(BaseHTTPRequestHandler):
    """The model `cut` hangs up in the middle of its call."""

    # Of each stored response: what had been said, and the calls that must be answered next.
    stored: dict[str, tuple[str, set[str]]] = {}

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turns = request.get("input") or request["messages"]
        earlier, owed = self.stored[request["previous_response_id"]] if "previous_response_id" in request else ("", ())
        if any(call not in json.dumps(turns) for call in owed):
            self.send_error(400, "No tool output found for a function call")
            return
        heard = earlier + json.dumps(turns)
        text, calls = decide(request, heard)
        formats = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}
        body, events = formats[self.path](text, calls)
        self.stored[body["id"]] = heard, {call[0] for call in calls}
        sent = json.dumps(body)
        if request.get("stream"):
            sent = "".join(map(framed, events))
            sent += "data: [DONE]\n\n" * self.path.endswith("completions")
        if request["model"] == "cut":
            sent = sent[: sent.index("read_file") + 400]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write(sent.encode())

    def log_message(self, *_: object) -> None:
        pass
