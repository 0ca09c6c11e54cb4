"""Guards the function tools of the OpenAI Agents SDK."""

import copy
import json
from collections.abc import Iterable
from typing import Any

from agents import FunctionTool, Tool
from agents.tool_context import ToolContext

from ._errors import Denied
from ._functions import schema_defaults
from ._guard import Guard

__all__ = ["definitions", "guard_tools"]


def guard_tools(guard: Guard, tools: Iterable[Tool]) -> list[Tool]:
    """Copies of the tools whose calls are checked. A refused call's output is the reason, and the agent goes on."""
    return [_guarded(guard, tool) for tool in tools]


def definitions(tools: Iterable[FunctionTool]) -> list[dict[str, Any]]:
    """The tools as the model sees them, to save as JSON for `wardsmith analyze`."""
    return [
        {"name": tool.qualified_name, "description": tool.description, "inputSchema": tool.params_json_schema}
        for tool in tools
    ]


def _guarded(guard: Guard, tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"a {type(tool).__name__} is not a function tool, so its calls cannot be checked here")
    name, invoke = tool.qualified_name, tool.on_invoke_tool
    defaults = schema_defaults(tool.params_json_schema.get("properties", {}))

    async def checked(context: ToolContext[Any], text: str) -> Any:
        try:
            given = json.loads(text or "{}")
        except (ValueError, RecursionError):
            given = text
        arguments = guard.current._with_defaults(name, given, defaults)
        try:
            return await guard.current.acall(name, arguments, lambda: invoke(context, text))
        except Denied as denied:
            return str(denied)

    guarded = copy.copy(tool)
    guarded.on_invoke_tool = checked
    return guarded
