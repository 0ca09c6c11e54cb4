"""One conversation's way through the checkpoint: what was asked, each call, and each result."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import _layers, _native
from ._mandate import Mandate
from ._values import dumps, dumps_result
from ._warrants import held

T = TypeVar("T")


@dataclass(frozen=True)
class Layer:
    """One place at which calls are checked: a decorated function, or a framework's adapter."""

    owner: object = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    local: bool = True


class Permit:
    """A call that was allowed, paid for and audited."""

    def __init__(self, native: _native.Permit) -> None:
        self._native = native

    def record(self, result: Any) -> None:
        """Records what the tool answered. Give the result to the model only after this has returned."""
        self._native.record(dumps_result(result))

    def record_error(self, error: BaseException) -> None:
        """Records a tool's failure, whose text the model may be shown too."""
        self.record({"content": [{"type": "text", "text": str(error)}], "isError": True})


class Conversation:
    """All that one model has read. Get one from `Guard.conversation`."""

    def __init__(
        self, checkpoint: _native.Checkpoint, scope: str, *, remote_store: bool, instructions: str = ""
    ) -> None:
        self._instructions = instructions
        self._checkpoint = checkpoint
        self._remote_store = remote_store
        self.scope = scope

    def add_request(self, text: str) -> None:
        """Records a turn of the user's. The values in it gain a trusted origin, so mark what the user did not write."""
        self._checkpoint.observe_request(self.scope, text)

    def add_mandate(self, mandate: Mandate) -> None:
        """Records what the user asked for, as data. It adds to what the conversation has, and so does its `amount`."""
        self._checkpoint.observe_mandate(self.scope, dumps(mandate))

    def add_untrusted(self, text: str, *, source: str) -> None:
        """Records text that the model sees and no guarded tool returned, such as a retrieved document."""
        self._checkpoint.observe_text(self.scope, source, text)

    def check(
        self, tool: str, arguments: Any, *, presented: _native.Presented | None = None, local: bool = True
    ) -> Permit:
        """Judges a call, or raises `Denied`.

        It is signed with the warrant in force, unless another party has `presented` one. `local` says that the tool
        works on this machine, so that the links in its paths are followed and judged too.
        """
        return Permit(
            self._checkpoint.judge(self.scope, tool, arguments, presented or held.get(), local, self._instructions)
        )

    def check_reply(self, text: str) -> str:
        """Gives back the agent's words, or raises `Denied` if they repeat what the policy's `replies` keep private."""
        self._checkpoint.check_reply(self.scope, text, self._instructions)
        return text

    def follow(self, scope: str) -> None:
        """Records a hand-off: whatever the conversation with that scope has read, this one has read."""
        self._checkpoint.follow(self.scope, scope)

    def call(self, tool: str, arguments: Any, run: Callable[[], T], *, shown: Callable[[T], Any] | None = None) -> T:
        """Judges a call, runs it, and records its result, or the part of it that is `shown` to the model."""
        return self._call(Layer(), tool, arguments, run, shown)

    async def acall(
        self,
        tool: str,
        arguments: Any,
        run: Callable[[], Awaitable[T]],
        *,
        shown: Callable[[T], Any] | None = None,
        presented: _native.Presented | None = None,
        local: bool = True,
    ) -> T:
        """As `call`, for a coroutine."""
        return await self._acall(Layer(local=local), tool, arguments, run, shown, presented)

    def _call(
        self, layer: Layer, tool: str, arguments: Any, run: Callable[[], T], shown: Callable[[T], Any] | None = None
    ) -> T:
        call, permit = self._enter(layer, tool, arguments, None)
        try:
            with _layers.running(call):
                result = run()
        except Exception as error:
            if permit:
                permit.record_error(error)
            raise
        if permit:
            permit.record(shown(result) if shown else result)
        return result

    async def _acall(
        self,
        layer: Layer,
        tool: str,
        arguments: Any,
        run: Callable[[], Awaitable[T]],
        shown: Callable[[T], Any] | None = None,
        presented: _native.Presented | None = None,
    ) -> T:
        call, permit = await self._aside(self._enter, layer, tool, arguments, presented)
        try:
            with _layers.running(call):
                result = await run()
        except Exception as error:
            if permit:
                await self._aside(permit.record_error, error)
            raise
        if permit:
            await self._aside(permit.record, shown(result) if shown else result)
        return result

    def _enter(
        self, layer: Layer, tool: str, arguments: Any, presented: _native.Presented | None
    ) -> tuple[_layers.Running, Permit | None]:
        """The permit is `None` where an outer layer has it, and will record the result."""
        arguments = self._with_defaults(tool, arguments, layer.defaults)
        setting = (self._checkpoint, self.scope, tool, layer.local, held.get())
        outer = None if presented else _layers.claim(setting, arguments, layer.defaults, layer.owner)
        if outer is None:
            permit = self.check(tool, arguments, presented=presented, local=layer.local)
            return _layers.Running(setting, _layers.as_judged(arguments), permit._native, (layer.owner,)), permit
        judged = _layers.as_judged(arguments)
        if isinstance(judged, dict) and judged.keys() - outer.arguments.keys():
            outer.permit.check_defaults(judged)
        return _layers.Running(setting, judged, outer.permit, (*outer.layers, layer.owner)), None

    async def _aside(self, work: Callable[..., T], *given: Any) -> T:
        """A store across a network must not stall the event loop. A local one answers sooner than a thread starts."""
        return await asyncio.to_thread(work, *given) if self._remote_store else work(*given)

    def _with_defaults(self, tool: str, given: Any, defaults: Mapping[str, Any]) -> Any:
        """The arguments that the tool will get. `None` where that is the default is an argument left out."""
        if not defaults or not isinstance(given, Mapping):
            return given
        required = self._checkpoint.required(tool) or ()
        absent = {name for name, default in defaults.items() if default is None and name not in required}
        return {name: value for name, value in {**defaults, **given}.items() if value is not None or name not in absent}
