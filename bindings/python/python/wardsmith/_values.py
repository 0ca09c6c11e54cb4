"""Python's values as the JSON that policies and warrants are written about."""

import dataclasses
import datetime
import enum
import ipaddress
import json
import os
import uuid
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping, Set
from decimal import Decimal
from typing import Any


def _plain(value: Any) -> Any:
    match value:
        case enum.Enum():
            return value.value
        case Decimal() if value.is_finite() and Decimal(repr(float(value))) == value:
            return float(value)
        case Decimal() | uuid.UUID() | ipaddress.IPv4Address() | ipaddress.IPv6Address():
            return str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case os.PathLike():
            return os.fsdecode(value)
        case Mapping():
            return dict(value)
        case Set():
            return list(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    raise TypeError(f"a {type(value).__name__} cannot be checked; if the model does not supply it, name it in `ignore`")


class _Unread(Exception):
    """What a result holds cannot be seen without using it up."""


def _shown(value: Any) -> Any:
    """A result must be read whatever it is, so what has no JSON form is read as a model would be shown it."""
    if isinstance(value, Iterator | AsyncIterator | Awaitable):
        raise _Unread(type(value).__name__)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    try:
        return _plain(value)
    except TypeError:
        return str(value)


dumps = json.JSONEncoder(default=_plain).encode
_dumps_shown = json.JSONEncoder(default=_shown).encode


def dumps_result(result: Any) -> str:
    try:
        return _dumps_shown(result)
    except _Unread as kind:
        raise TypeError(f"a guarded tool must return its whole result, and this one returned a {kind}") from None
    except (TypeError, ValueError):  # A key that is not text, or a value that holds itself.
        return dumps(str(result))
