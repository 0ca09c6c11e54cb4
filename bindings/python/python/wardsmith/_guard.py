"""A policy in force, and the decorator that puts functions behind it."""

import functools
import inspect
import os
import shlex
import uuid
import warnings
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast, overload

from . import _native
from ._conversation import Conversation, Layer
from ._functions import Binder
from ._mandate import Mandate

F = TypeVar("F", bound=Callable[..., Any])
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class HeldCall:
    """A call that the policy holds for a person. `summary` is the text to show them."""

    id: str
    scope: str
    tool: str
    arguments: dict[str, Any]
    summary: str


class Guard:
    """The checkpoint that `wardsmith gateway` runs, in this process. Make one, and share it between threads and tasks.

    Args:
        policy: `policy.yaml`, with `tools.lock.json` beside it. It is reloaded when it changes.
        roots: The public keys whose warrants are trusted.
        config: A gateway's configuration. Its `warrants` section gives more roots, a revocation list and receipts.
        state: A SQLite file or a `redis://` URL. By default `$WARDSMITH_STATE`, or else this policy's own file.
        audit_log: Where decisions are appended. By default, this policy's own file.
        caller: The name in the audit log.
        danger_observe: Refuse nothing, and append episodes for `wardsmith analyze --traces` to this file.
    """

    def __init__(
        self,
        policy: FilePath,
        *,
        roots: Sequence[str] = (),
        config: FilePath | None = None,
        state: FilePath | None = None,
        audit_log: FilePath | None = None,
        caller: str = "python",
        danger_observe: FilePath | None = None,
    ) -> None:
        place = os.fspath(state or os.environ.get("WARDSMITH_STATE", ""))
        self._remote_store = "://" in place
        store, log = place if self._remote_store else _absolute(place), _absolute(audit_log)
        # A refusal quotes these flags, and a URL may hold a password.
        flags = {"policy": _absolute(policy), "state": "URL" if self._remote_store else store, "audit-log": log}
        self._checkpoint = _native.Checkpoint(
            policy=os.path.abspath(policy),
            roots=roots,
            config=_absolute(config),
            state=store,
            audit_log=log,
            caller=caller,
            observe=_absolute(danger_observe),
            flags="".join(f" --{name} {shlex.quote(value)}" for name, value in flags.items() if value),
        )
        self._observing = bool(danger_observe)
        self._current: ContextVar[Conversation | None] = ContextVar("wardsmith.conversation", default=None)
        weakref.finalize(self, self._checkpoint.close)
        if self._observing:
            warnings.warn("Wardsmith is only observing: nothing is blocked", stacklevel=2)

    @contextmanager
    def conversation(
        self,
        request: str | None = None,
        *,
        mandate: Mandate | None = None,
        scope: str | None = None,
        instructions: str = "",
        after: Sequence[str] | None = None,
    ) -> Iterator[Conversation]:
        """Judges the calls in the block, and in the tasks that it starts, as one conversation.

        `request` is what the user wrote, and `mandate` is what they asked for as data; give either, or both. Giving the
        `scope` of an earlier conversation goes on from what that one read, in any process on the same store; without
        it, the conversation starts clean. `instructions` is the system prompt, for the policy's `replies`.

        Opened inside another, it is a helper: it has read what that one has, and that one what it has by its end.
        `after` names the scopes that it takes over from instead, and may be empty.
        """
        if isinstance(after, str):
            raise TypeError("`after` is a list of scopes")
        name = uuid.uuid4().hex if scope is None else scope
        conversation = Conversation(self._checkpoint, name, remote_store=self._remote_store, instructions=instructions)
        outer = self._current.get() if after is None else None
        for giver in [outer.scope] if outer else after or ():
            conversation.follow(giver)
        if request and not request.isspace():
            conversation.add_request(request)
        if mandate is not None:
            conversation.add_mandate(mandate)
        token = self._current.set(conversation)
        try:
            yield conversation
        finally:
            self._current.reset(token)
            if outer:
                outer.follow(name)

    @property
    def current(self) -> Conversation:
        """The conversation that this code runs in. Outside any it raises, so that no call goes unchecked."""
        if (conversation := self._current.get()) is None:
            raise RuntimeError(
                "a guarded tool was called outside `with guard.conversation(...)`; "
                "in a new thread, run it through `contextvars.copy_context().run`"
            )
        return conversation

    @overload
    def tool(self, function: F, /, *, name: str | None = None, ignore: Collection[str] = ()) -> F: ...
    @overload
    def tool(self, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Callable[[F], F]: ...
    def tool(self, function: F | None = None, /, *, name: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Checks each call to a function or coroutine function, with its defaults filled in, and records its result.

        `name` is the tool's name in the policy, by default the function's. `ignore` names the parameters that the
        program supplies and the model cannot, such as a connection. A method's `self` or `cls` needs no naming.
        """
        if function is None:
            return functools.partial(self.tool, name=name, ignore=ignore)
        return self._guarded(function, name or function.__name__, ignore)

    def _guarded(self, function: F, tool: str, ignore: Collection[str]) -> F:
        if isinstance(ignore, str):
            raise TypeError("`ignore` is a list of names")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"`{tool}` is a generator; a guarded tool must return its whole result")
        if self._checkpoint.required(tool) is None and not self._observing:
            raise ValueError(f"the policy has no tool `{tool}`; give `name=`, or run `wardsmith analyze` again")
        binder = Binder(function, ignore)
        layer = Layer(binder, binder.defaults)

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Layer, str, Any, Callable[[], Any]]:
            return layer, tool, binder.given(args, kwargs), lambda: function(*args, **kwargs)

        def checked(*args: Any, **kwargs: Any) -> Any:
            return self.current._call(*call(args, kwargs))

        async def checked_async(*args: Any, **kwargs: Any) -> Any:
            return await self.current._acall(*call(args, kwargs))

        return cast(F, functools.wraps(function)(checked_async if inspect.iscoroutinefunction(function) else checked))

    def held_calls(self) -> list[HeldCall]:
        """The calls that wait for a person, oldest first."""
        return [HeldCall(**call) for call in self._checkpoint.held()]

    def answer(
        self,
        approval_id: str,
        answer: Literal["once", "always", "conversation", "conversation-wide", "project", "project-wide", "refuse"],
        *,
        by: str,
    ) -> bool:
        """Records a person's answer to a held call, which is then made again. False if it no longer waits."""
        return self._checkpoint.answer(approval_id, answer, by)

    def spent(self) -> list[dict[str, Any]]:
        """What each call has spent of its warrant's budgets, oldest first, as `wardsmith spent list --json` has it."""
        return self._checkpoint.spent()

    def release(self, spent_id: str, *, by: str, reason: str, danger_unknown_outcome: bool = False) -> None:
        """Gives back what a call spent, on a person's word that it failed. With no result on record, a `ValueError`."""
        self._checkpoint.release(spent_id, by, reason, danger_unknown_outcome)

    def close(self) -> None:
        """Writes out observed episodes and lets go of the store, as happens at exit. A later call opens it again."""
        self._checkpoint.close()


def _absolute(path: FilePath | None) -> str | None:
    return os.path.abspath(path) if path else None
