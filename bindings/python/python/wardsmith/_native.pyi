from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, final

from typing_extensions import Self

_Path: TypeAlias = str | PathLike[str]

__all__ = ["Checkpoint", "Key", "Permit", "Presented", "Template", "VERSION", "Verifier", "Warrant", "run", "untrusted"]

VERSION: str

@final
class Key:
    """An Ed25519 private key. Nothing prints or exports it."""

    @staticmethod
    def generate() -> Key:
        """A new key, which lives only in this process."""
    @staticmethod
    def load(path: _Path) -> Key:
        """Reads a file from `wardsmith warrant keygen`, unless other users could read it too."""
    @staticmethod
    def from_pem(pem: str) -> Key:
        """Reads PKCS #8, as a secret manager would hand it over."""
    @property
    def public(self) -> str:
        """The public key, in hex."""
    def approve(self, request_hash: str, *, by: str, lifetime: int = 300) -> str:
        """Signs an approval of the one call that an `ApprovalRequired` names, good for `lifetime` seconds."""

@final
class Template:
    """Turns trusted facts into a warrant. A template that does not fit its facts or tools is a `ValueError`."""

    def __new__(cls, source: str | Mapping[str, Any], *, tools: _Path | None) -> Self:
        """From YAML, or the same as a mapping. `tools` is the `tools.lock.json` to check it against."""
    @staticmethod
    def load(path: _Path, *, tools: _Path | None) -> Template: ...
    def mint(
        self, root: Key, *, holder: str, facts: Mapping[str, Any] | None = None, lifetime: int | None = None
    ) -> Warrant:
        """Signs a warrant for the public key `holder`. `lifetime`, in seconds, can only shorten the template's."""

@final
class Warrant:
    """A chain of warrants. `str()` gives its text, which is of no use without the holder's key."""

    def __new__(cls, text: str) -> Self:
        """Reads base64 or PEM. It is verified when a call is checked, not here."""
    @property
    def id(self) -> str: ...
    @property
    def holder(self) -> str: ...
    @property
    def expires_at(self) -> int: ...
    @property
    def withheld(self) -> dict[str, str]:
        """Each tool that the template left out, and why. Only a warrant that was just signed knows."""
    def has_tool(self, name: str) -> bool:
        """Whether any call to this tool could pass, as for choosing the tools that a model is shown."""
    def narrow(
        self,
        key: Key,
        *,
        holder: str | None = None,
        keep: Sequence[str] | None = None,
        template: Template | None = None,
        facts: Mapping[str, Any] | None = None,
        lifetime: int | None = None,
    ) -> Warrant:
        """Adds a link that keeps only some tools, or follows a template. One that would allow more is `Denied`."""
    def sign(self, key: Key, tool: str, arguments: Mapping[str, Any], *, approvals: Sequence[str] = ()) -> Presented:
        """Signs one call with the holder's key."""
    def prove(
        self, key: Key, path: str, body: bytes, *, mandate: str = "", approvals: Sequence[str] = ()
    ) -> dict[str, str]:
        """Signs one request to the model proxy, and gives its headers. `mandate` is its `X-Wardsmith-Mandate`."""
    def __getnewargs__(self) -> tuple[str]: ...

@final
class Presented:
    """What travels with a signed call. One that cannot be read is denied when it is checked."""

    @staticmethod
    def from_meta(meta: Mapping[str, Any]) -> Presented: ...
    @staticmethod
    def from_headers(headers: Mapping[str, str]) -> Presented | None:
        """`None` if the request carries no warrant."""
    @staticmethod
    def take_from_mcp(params: Mapping[str, Any]) -> tuple[Presented | None, dict[str, Any]]:
        """The warrant in the params of a `tools/call`, and the params without it."""
    def to_meta(self) -> dict[str, Any]:
        """The object that goes in MCP's `_meta.tenuo`."""
    def to_headers(self) -> dict[str, str]: ...

@final
class Verifier:
    """Checks warrants alone, with no policy. It keeps budgets and used proofs in memory; a `Guard` stores them."""

    def __new__(
        cls,
        roots: Sequence[str],
        *,
        max_list_age: int | None = None,
        single_use: bool = False,
        clearances: dict[str, int] | None = None,
    ) -> Self: ...
    def check(self, presented: Presented, tool: str, arguments: Mapping[str, Any]) -> None:
        """Spends what the call costs, or raises `Denied`."""
    def set_roots(self, roots: Sequence[str]) -> None: ...
    def set_revocations(self, signed_list: str) -> None: ...

@final
class Checkpoint:
    def __new__(
        cls,
        *,
        policy: str,
        roots: Sequence[str],
        config: str | None,
        state: str | None,
        audit_log: str | None,
        caller: str,
        observe: str | None,
        flags: str,
    ) -> Self: ...
    def required(self, tool: str) -> list[str] | None: ...
    def judge(
        self,
        scope: str,
        tool: str,
        arguments: Any,
        authority: Presented | tuple[Warrant, Key, Sequence[str]] | None,
        local: bool,
        instructions: str,
    ) -> Permit: ...
    def check_reply(self, scope: str, text: str, instructions: str) -> None: ...
    def follow(self, scope: str, giver: str) -> None: ...
    def observe_request(self, scope: str, text: str) -> None: ...
    def observe_mandate(self, scope: str, mandate: str) -> None: ...
    def observe_text(self, scope: str, source: str, text: str) -> None: ...
    def held(self) -> list[dict[str, Any]]: ...
    def answer(self, id: str, answer: str, by: str) -> bool: ...
    def spent(self) -> list[dict[str, Any]]: ...
    def release(self, id: str, by: str, reason: str, danger_unknown_outcome: bool) -> None: ...
    def close(self) -> None: ...

@final
class Permit:
    def check_defaults(self, arguments: Any) -> None: ...
    def record(self, result: str) -> None: ...

def untrusted(text: str, *, source: str = "") -> str:
    """Marks a stranger's text, for a place in a user's message. Nothing in `text` can close the mark."""

def run(words: Sequence[str], launcher: str) -> int: ...
