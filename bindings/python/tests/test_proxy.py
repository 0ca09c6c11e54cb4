"""The providers' own clients, signed for the model proxy."""

import asyncio
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import openai
import pytest
import wardsmith

MESSAGES = [{"role": "user", "content": "Pay the bill"}]


class Model(BaseHTTPRequestHandler):
    """Pays the account that the request gives as its model's name."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        payment = {"account": request["model"], "amount": 10}
        call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": json.dumps(payment)}}
        choice = {"index": 0, "message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        block = {"type": "tool_use", "id": "1", "name": "pay", "input": payment}
        is_chat = self.path.endswith("completions")
        body = json.dumps(
            {"choices": [choice]} if is_chat else {"content": [block], "stop_reason": "tool_use"}
        ).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(office):
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    words = f"gateway --policy policy.yaml --port 0 --trust-root {office.root.public} --retries 0"
    upstream = f"--model-upstream=http://127.0.0.1:{model.server_port}"
    with subprocess.Popen(["wardsmith", *words.split(), upstream], stderr=subprocess.PIPE, text=True) as process:
        yield next(line.split("listening on ")[1].strip() for line in process.stderr if "listening on " in line)
        process.kill()
    model.shutdown()


def test_openais_client_signs_each_request_with_the_warrant_in_force(office, proxy):
    http_client = openai.DefaultHttpxClient(event_hooks=wardsmith.signing_hooks())
    create = openai.OpenAI(base_url=f"{proxy}/v1", api_key="none", http_client=http_client).chat.completions.create
    with office.task(single_use=True):
        for headers in ({}, {"X-Wardsmith-Mandate": '{"actions": ["pay"]}'}):
            assert create(model="XX11", messages=MESSAGES, extra_headers=headers).choices[0].message.tool_calls
        with pytest.raises(openai.PermissionDeniedError) as refused:
            create(model="XX99", messages=MESSAGES)
        assert (refused.value.code, refused.value.body["wardsmith"]["outcome"]) == ("call-refused", "refused")
        with wardsmith.use_narrowed(keep=["read_note"]), pytest.raises(openai.PermissionDeniedError):
            create(model="XX11", messages=MESSAGES)


def test_anthropics_async_client_signs_with_a_warrant_that_it_is_given(office, proxy):
    hooks = wardsmith.signing_hooks(office.warrant(), office.agent, on_refusal="finish-reason")

    async def endings():
        http_client = anthropic.DefaultAsyncHttpxClient(event_hooks=hooks)
        async with anthropic.AsyncAnthropic(base_url=proxy, api_key="none", http_client=http_client) as client:
            replies = [
                await client.messages.create(model=to, messages=MESSAGES, max_tokens=9) for to in ("XX11", "XX99")
            ]
        return [reply.stop_reason for reply in replies]

    assert asyncio.run(endings()) == ["tool_use", "refusal"]
