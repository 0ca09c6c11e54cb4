"""FastMCP's proxy in front of a stdio server. It keeps one upstream session, which is its fastest form."""

import asyncio
import sys

from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy


async def serve(command: list[str]) -> None:
    async with Client(StdioTransport(command[0], command[1:])) as upstream:
        await create_proxy(upstream).run_async(show_banner=False, log_level="ERROR")


asyncio.run(serve(sys.argv[1:]))
