"""A store across the network."""

import asyncio
import socket
import subprocess

import pytest
import wardsmith


@pytest.fixture
def redis():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    words = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            yield server, f"redis://127.0.0.1:{port}"
        finally:
            server.kill()


def test_guards_share_a_budget_and_fail_closed_when_the_store_is_gone(office, redis):
    server, url = redis

    async def paid(account, amount):
        return "paid"

    async def attempt(guard):
        with guard.conversation():
            try:
                return await guard.tool(paid, name="pay")("XX11", 100)
            except wardsmith.Denied as denied:
                return denied.rule

    async def together(guards):
        return sorted(await asyncio.gather(*map(attempt, guards)))

    guards = [office.new_guard(state=url) for _ in range(2)]
    with office.task():
        assert asyncio.run(together(guards)) == ["budget-exceeded", "paid"]

    @guards[0].tool
    def read_note(name):
        server.kill()
        server.wait()
        return office.note

    with guards[0].conversation(), pytest.raises(wardsmith.Unavailable, match="withholds its result"):
        read_note("a")
    with office.task():
        assert asyncio.run(together(guards)) == ["store-unavailable"] * 2
