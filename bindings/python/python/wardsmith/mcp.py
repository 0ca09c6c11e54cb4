"""Guards a server or a client of the MCP SDK, and carries the warrant in force from one to the other."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mcp import Client
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import CallToolResult, TextContent

from ._conversation import Layer
from ._errors import Denied
from ._guard import Guard
from ._native import Presented
from ._warrants import held, sign_call

__all__ = ["GuardMiddleware", "call_guarded", "call_signed"]

_Context = ServerRequestContext[Any, Any]


class GuardMiddleware:
    """For a server's `middleware`, last in the list. It checks each `tools/call`, with the warrant that it carries.

    Calls with one `scope` are one conversation. Derive it from who the caller is, never from what the caller says.
    """

    def __init__(self, guard: Guard, *, scope: str | Callable[[_Context], str] = "local") -> None:
        self._guard = guard
        self._scope = scope

    async def __call__(self, ctx: _Context, call_next: CallNext) -> HandlerResult:
        if ctx.method != "tools/call":
            return await call_next(ctx)
        presented, params = Presented.take_from_mcp(ctx.params or {})
        scope = self._scope if isinstance(self._scope, str) else self._scope(ctx)
        # A warrant that was in force when the server started is not this caller's.
        token = held.set(None)
        try:
            with self._guard.conversation(scope=scope, after=()) as conversation:
                name, passed_on = str(params.get("name")), replace(ctx, params=params)
                return await conversation._acall(
                    Layer(self), name, params.get("arguments"), lambda: call_next(passed_on), _shown, presented
                )
        except Denied as denied:
            return _refusal(denied)
        finally:
            held.reset(token)


async def call_signed(
    client: Client, name: str, arguments: dict[str, Any] | None = None, **options: Any
) -> CallToolResult:
    """`client.call_tool`, signed with the warrant in force, for a gateway or a guarded server to check."""
    options["meta"] = {**(options.get("meta") or {}), "tenuo": sign_call(name, arguments or {}).to_meta()}
    return await client.call_tool(name, arguments, **options)


async def call_guarded(
    guard: Guard,
    client: Client,
    name: str,
    arguments: dict[str, Any] | None = None,
    *,
    local: bool = True,
    **options: Any,
) -> CallToolResult:
    """`client.call_tool`, checked here before it is sent. A refused call's result is an error with the reason."""
    try:
        return await guard.current.acall(
            name, arguments, lambda: client.call_tool(name, arguments, **options), shown=_shown, local=local
        )
    except Denied as denied:
        return _refusal(denied)


def _shown(result: HandlerResult) -> Any:
    """The result as it is on the wire, without the protocol's own fields."""
    if result is not None and not isinstance(result, dict):
        result = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {key: value for key, value in (result or {}).items() if key not in ("_meta", "resultType")}


def _refusal(denied: Denied) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=str(denied))], is_error=True)
