"""Guards the function tools of the OpenAI Agents SDK."""

import copy
import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agents import FunctionTool, Tool, ToolGuardrailFunctionOutput, ToolOutputGuardrail, ToolOutputGuardrailData
from agents.tool_context import ToolContext

from ._conversation import Layer
from ._errors import Denied
from ._functions import schema_defaults
from ._guard import Guard

__all__ = ["definitions", "guard_tools"]

_NULL = {"type": "null"}


def guard_tools(guard: Guard, tools: Iterable[Tool]) -> list[Tool]:
    """Copies of the tools whose calls are checked. A refused call's output is the reason, and the agent goes on."""
    return [_guarded(guard, tool) for tool in tools]


def definitions(tools: Iterable[FunctionTool]) -> list[dict[str, Any]]:
    """The tools as the model sees them, to save as JSON for `wardsmith analyze`."""
    return [
        {"name": tool.qualified_name, "description": tool.description, "inputSchema": tool.params_json_schema}
        | ({"outputSchema": tool.output_json_schema} if tool.output_json_schema else {})
        for tool in tools
    ]


def _guarded(guard: Guard, tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"a {type(tool).__name__} is not a function tool, so its calls cannot be checked here")
    guarded = copy.copy(tool)
    properties = tool.params_json_schema.get("properties", {})
    # A strict schema shows no default of `None`: the model gives null for an argument that it leaves out.
    optional = [name for name, one in properties.items() if isinstance(one, dict) and _NULL in one.get("anyOf", ())]
    layer = Layer(guarded, dict.fromkeys(optional) | schema_defaults(properties))
    guarded.on_invoke_tool = _Checked(guard, layer, tool.qualified_name, guarded.on_invoke_tool)
    if tool.output_json_schema is not None:
        guarded.tool_output_guardrails = [ToolOutputGuardrail(_reject_refusal), *(tool.tool_output_guardrails or [])]
    return guarded


class _Refusal(str):
    """The reason for a refusal, where the tool's output would be."""


def _reject_refusal(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    """A rejection's message is the one output that the SDK does not hold to the tool's `output_type`."""
    if isinstance(data.output, _Refusal):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


class _Checked:
    """Stands in for a tool's `on_invoke_tool`, and shows the SDK all that it looks for there."""

    def __init__(
        self, guard: Guard, layer: Layer, name: str, invoke: Callable[[ToolContext[Any], str], Awaitable[Any]]
    ) -> None:
        self._guard, self._layer, self._name = guard, layer, name
        # The SDK reads the signature through this, to see what kind of context the tool takes.
        self.__wrapped__ = invoke

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        try:
            given = json.loads(text or "{}")
        except (ValueError, RecursionError):
            given = text
        try:
            return await self._guard.current._acall(
                self._layer, self._name, given, lambda: self.__wrapped__(context, text)
            )
        except Denied as denied:
            return _Refusal(denied)

    def __agents_bind_function_tool__(self, tool: FunctionTool) -> "_Checked":
        """Called for each copy of the tool, whose own error handler must then be the one in use."""
        bind = getattr(self.__wrapped__, "__agents_bind_function_tool__", None)
        return _Checked(self._guard, self._layer, self._name, bind(tool)) if bind else self

    # The SDK asks a person whenever validation would change the arguments that `needs_approval` is shown, but it looks
    # only if the invoker is of its own private class. So this passes for that class, and for no other.
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.__wrapped__.__class__ if hasattr(self.__wrapped__, "prepare_arguments") else _Checked

    def __getattr__(self, name: str) -> Any:
        if name not in ("prepare_arguments", "_get_wrapped_callable", "__agents_sync_function_tool__"):
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Checked":
        return self
