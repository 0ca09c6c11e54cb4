"""The warrant in force, which follows a task through `contextvars`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from ._native import Key, Presented, Template, Warrant


class Held(NamedTuple):
    warrant: Warrant
    key: Key
    approvals: tuple[str, ...] = ()


held: ContextVar[Held | None] = ContextVar("wardsmith.warrant", default=None)


@contextmanager
def _holding(new: Held) -> Iterator[Warrant]:
    token = held.set(new)
    try:
        yield new.warrant
    finally:
        held.reset(token)


def _in_force() -> Held:
    if (found := held.get()) is None:
        raise RuntimeError("no warrant is in force here; enter `use_warrant(warrant, key)` first")
    return found


@contextmanager
def use_warrant(warrant: Warrant, key: Key) -> Iterator[Warrant]:
    """Signs each call in the block, and in the tasks that it starts, with the key that holds `warrant`."""
    if key.public != warrant.holder:
        raise ValueError("the key is not the one that holds this warrant")
    with _holding(Held(warrant, key)):
        yield warrant


@contextmanager
def use_narrowed(
    *,
    keep: Sequence[str] | None = None,
    template: Template | None = None,
    facts: Mapping[str, Any] | None = None,
    lifetime: int | None = None,
) -> Iterator[Warrant]:
    """Puts a narrower child of the warrant in force for the block, as for a sub-agent. See `Warrant.narrow`."""
    warrant, key, _ = _in_force()
    with _holding(
        Held(warrant.narrow(key, keep=keep, template=template, facts=facts, lifetime=lifetime), key)
    ) as child:
        yield child


@contextmanager
def use_approvals(*approvals: str) -> Iterator[None]:
    """Presents approvals from `Key.approve` with each call in the block."""
    with _holding(_in_force()._replace(approvals=approvals)):
        yield


def current_warrant() -> Warrant | None:
    """The warrant in force, if there is one."""
    found = held.get()
    return found.warrant if found else None


def sign_call(tool: str, arguments: Mapping[str, Any]) -> Presented:
    """Signs a call with the warrant in force, for a gateway or a service that will check it."""
    warrant, key, approvals = _in_force()
    return warrant.sign(key, tool, arguments, approvals=approvals)
