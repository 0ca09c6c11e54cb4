"""Plain functions as tools: their arguments by name, and their definitions."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, get_type_hints


def model_parameters(function: Callable[..., Any], ignore: Collection[str]) -> dict[str, inspect.Parameter]:
    """The parameters that a model supplies."""
    parameters = dict(inspect.signature(function).parameters)
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    in_a_class = bool(owner) and not owner.endswith("<locals>") and not inspect.ismethod(function)
    if in_a_class and next(iter(parameters), None) in ("self", "cls"):
        del parameters[next(iter(parameters))]
    return {name: parameter for name, parameter in parameters.items() if name not in ignore}


class Binder:
    """Names the arguments of each call to one function."""

    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._signature = inspect.signature(function)
        self._parameters = model_parameters(function, ignore)
        self._ignore = frozenset(ignore)
        self.defaults = {name: one.default for name, one in self._parameters.items() if one.default is not one.empty}

    def given(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for name, value in self._signature.bind(*args, **kwargs).arguments.items():
            if name not in self._parameters:
                continue
            if self._parameters[name].kind is not inspect.Parameter.VAR_KEYWORD:
                named[name] = value
            elif value.keys() & (named.keys() | self.defaults.keys()):
                raise TypeError("a keyword has the name of a positional parameter, and would be checked in its place")
            else:
                named |= {key: item for key, item in value.items() if key not in self._ignore}
        return named


def schema_defaults(properties: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults in the `properties` of a JSON Schema."""
    return {name: one["default"] for name, one in properties.items() if isinstance(one, Mapping) and "default" in one}


def definitions(functions: Iterable[Callable[..., Any]], *, ignore: Collection[str] = ()) -> list[dict[str, Any]]:
    """Tool definitions from signatures and docstrings, to save as JSON for `wardsmith analyze`. It needs pydantic."""
    import pydantic

    def define(function: Callable[..., Any]) -> dict[str, Any]:
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {
            name: (hints.get(name, Any), ... if one.default is one.empty else one.default)
            for name, one in model_parameters(function, ignore).items()
            if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        }
        schema = pydantic.create_model(function.__name__, **fields).model_json_schema()
        return {"name": function.__name__, "description": inspect.getdoc(function) or "", "inputSchema": schema}

    return [define(function) for function in functions]
