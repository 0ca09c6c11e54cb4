"""Has a provider's client send the warrant in force, and its proof, to the model proxy."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, Literal

from ._native import Key, Warrant
from ._warrants import Held, held


class _Done:
    """An async client awaits what a hook returns, and any other ignores it."""

    def __await__(self) -> Generator[None, None, None]:
        yield from ()


def signing_hooks(
    warrant: Warrant | None = None,
    key: Key | None = None,
    *,
    on_refusal: Literal["error", "finish-reason", "text"] = "error",
    agent: str | None = None,
    after: Sequence[str] = (),
) -> dict[str, list[Callable[..., Any]]]:
    """The `event_hooks` for an `httpx` client, async or not, that talks to the proxy. Each try is signed afresh.

    It signs with `warrant` and `key`, or else with what `use_warrant` has put in force when a request is sent. With
    neither, the request raises and is not sent. `agent` names this agent, and `after` those that it takes over from.
    """
    if (warrant is None) != (key is None):
        raise ValueError("give both the warrant and its key, or neither")
    if isinstance(after, str):
        raise TypeError("`after` is a list of names")
    fixed = Held(warrant, key) if warrant and key else None
    named = {"x-wardsmith-on-refusal": on_refusal, "x-wardsmith-agent": agent, "x-wardsmith-after": ",".join(after)}

    def sign(request: Any) -> _Done:
        # An upload cannot return a call, so it needs no warrant.
        if "json" not in request.headers.get("content-type", ""):
            return _Done()
        if (found := fixed or held.get()) is None:
            raise RuntimeError("no warrant is in force here; enter `use_warrant(warrant, key)` first")
        path = request.url.raw_path.decode().partition("?")[0]
        mandate = request.headers.get("x-wardsmith-mandate", "")
        proof = found.warrant.prove(found.key, path, request.content, mandate=mandate, approvals=found.approvals)
        request.headers.update({name: value for name, value in named.items() if value and name not in request.headers})
        request.headers.update(proof)
        return _Done()

    return {"request": [sign]}
