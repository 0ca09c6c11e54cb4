"""A model that answers at once, with some words and one call. It prints its port."""

import asyncio
import itertools
import json
from typing import Any

WORDS = 20
ARGUMENTS = json.dumps({"to": "lead@acme.example", "body": "The notes say that the launch is on Monday."})


def reply(streams: bool) -> bytes:
    frame = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    call = {"id": "call_########", "type": "function", "function": {"name": "send_email", "arguments": ARGUMENTS}}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    message = {"role": "assistant", "content": "word " * WORDS, "tool_calls": [call]}
    choices: list[dict[str, Any]] = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
    kind, body = (
        "application/json",
        json.dumps({**frame, "object": "chat.completion", "choices": choices, "usage": usage}),
    )
    if streams:
        deltas: list[dict[str, Any]] = [{"role": "assistant"}, *[{"content": "word "}] * WORDS]
        deltas.append({"tool_calls": [{**call, "index": 0, "function": {"name": "send_email", "arguments": ""}}]})
        pieces = (ARGUMENTS[at : at + 10] for at in range(0, len(ARGUMENTS), 10))
        deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in pieces]
        choices = [{"index": 0, "delta": d, "finish_reason": None if d else "tool_calls"} for d in [*deltas, {}]]
        chunks = [json.dumps({**frame, "object": "chat.completion.chunk", "choices": [one]}) for one in choices]
        kind, body = "text/event-stream", "".join(f"data: {data}\n\n" for data in [*chunks, "[DONE]"])
    return f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


async def main() -> None:
    replies, ids = [reply(False), reply(True)], itertools.count()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                streams = b'"stream":true' in body or b'"stream": true' in body
                writer.write(replies[streams].replace(b"########", b"%08d" % next(ids)))
        except (asyncio.IncompleteReadError, ConnectionError, IndexError):  # The last is a GET, which has no length.
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, limit=1 << 24)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
