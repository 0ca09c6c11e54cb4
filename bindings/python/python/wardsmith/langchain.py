"""Guards the tools of a LangChain agent or a LangGraph `ToolNode`."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from ._conversation import Layer
from ._errors import Denied
from ._functions import schema_defaults
from ._guard import Guard

__all__ = ["GuardMiddleware", "definitions", "tool_node"]

_Outcome = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware):
    """For `create_agent`. List it last, so that no other middleware changes a call after it is checked.

    A refused call comes back to the model as a tool message with the reason, and the agent goes on.
    """

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Outcome]) -> _Outcome:
        try:
            return self._guard.current._call(*self._call(request), lambda: handler(request), _shown)
        except Denied as denied:
            return _refusal(request, denied)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Outcome]]
    ) -> _Outcome:
        try:
            return await self._guard.current._acall(*self._call(request), lambda: handler(request), _shown)
        except Denied as denied:
            return _refusal(request, denied)

    def _call(self, request: ToolCallRequest) -> tuple[Layer, str, Any]:
        name, defaults = request.tool_call["name"], schema_defaults(request.tool.args if request.tool else {})
        return Layer(self, defaults), name, request.tool_call["args"]


def tool_node(guard: Guard, tools: Iterable[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
    """A `ToolNode` whose calls are checked."""
    checks = GuardMiddleware(guard)
    return ToolNode(
        list(tools), wrap_tool_call=checks.wrap_tool_call, awrap_tool_call=checks.awrap_tool_call, **options
    )


def definitions(tools: Iterable[BaseTool]) -> list[dict[str, Any]]:
    """The tools as the model sees them, to save as JSON for `wardsmith analyze`."""
    return [convert_to_openai_tool(tool) for tool in tools]


def _shown(outcome: _Outcome) -> Any:
    return outcome.content if isinstance(outcome, ToolMessage) else outcome


def _refusal(request: ToolCallRequest, denied: Denied) -> ToolMessage:
    return ToolMessage(
        str(denied), name=request.tool_call["name"], tool_call_id=request.tool_call["id"], status="error"
    )
