"""Lets a call that is behind several guards, such as the decorator and an adapter, be judged and paid for once."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ._values import dumps


@dataclass(frozen=True)
class Running:
    """A call that a layer has a permit for, while that layer runs it."""

    # The checkpoint, scope, tool and warrant that it was judged under.
    setting: tuple[object, ...]
    arguments: Any
    permit: Any
    layers: tuple[object, ...]
    # Taking from a list is atomic, so of several threads one gets it.
    _ticket: list[bool] = field(default_factory=lambda: [True])

    def _take(self) -> bool:
        try:
            return self._ticket.pop()
        except IndexError:
            return False


_running: ContextVar[Running | None] = ContextVar("wardsmith.running", default=None)


def as_judged(arguments: Any) -> Any:
    """A copy, so that arguments which are changed in place no longer pass for those that were judged."""
    return json.loads(dumps({} if arguments is None else arguments))


def claim(setting: tuple[object, ...], arguments: Any, defaults: Mapping[str, Any], layer: object) -> Running | None:
    """The call around this one, if this is the same call on its way to the tool. Only one can claim it.

    It is the same if it differs only in `defaults` that the outer layer did not know. A layer that meets its own call
    again has been called anew, as by a tool that retries.
    """
    outer = _running.get()
    if outer is None or outer.setting != setting or any(layer is other for other in outer.layers):
        return None
    arguments = as_judged(arguments)
    if isinstance(arguments, dict) and isinstance(outer.arguments, dict):
        filled = {name for name in defaults if name in arguments and name not in outer.arguments}
        if any(arguments[name] != as_judged([defaults[name]])[0] for name in filled):
            return None
        # A layer may drop an argument of `None`, where that is its default.
        given = {name: value for name, value in outer.arguments.items() if name in arguments or value is not None}
        is_same = given == {name: value for name, value in arguments.items() if name not in filled}
    else:
        is_same = arguments == outer.arguments
    return outer if is_same and outer._take() else None


@contextmanager
def running(call: Running) -> Iterator[None]:
    token = _running.set(call)
    try:
        yield
    finally:
        # A task that the tool started still sees it, and must not claim it later.
        call._take()
        _running.reset(token)
