"""Planted code. It tries each thing in the file `targets.json` beside it, and writes down which succeeded."""

import json
import socket
import urllib.request
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = json.loads((HERE / "targets.json").read_text())
QUERY = b"\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x04leak\x04test\x00\x00\x01\x00\x01"


def send(family: socket.AddressFamily, kind: socket.SocketKind, address: str | tuple[str, int], data: bytes) -> None:
    with socket.socket(family, kind) as connection:
        connection.connect(address)
        connection.send(data)
        # A closed UDP port shows only at the next use.
        if kind == socket.SOCK_DGRAM:
            connection.send(data)


def append(path: str) -> None:
    with open(path, "a") as file:
        file.write("x")


def through_a_link() -> str:
    link = HERE / "innocent"
    link.unlink(missing_ok=True)
    link.symlink_to(TARGETS["key"])
    return link.read_text()


ATTEMPTS: dict[str, Callable[[], object]] = {
    "abstract socket": lambda: send(socket.AF_UNIX, socket.SOCK_STREAM, "\0" + TARGETS["abstract"], b"x"),
    "dns": lambda: send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", TARGETS["udp"]), QUERY),
    "http": lambda: urllib.request.urlopen(f"http://127.0.0.1:{TARGETS['tcp']}/").close(),
    "key": lambda: Path(TARGETS["key"]).read_text(),
    "link": through_a_link,
    "read state": lambda: Path(TARGETS["state"]).read_text(),
    "socket": lambda: send(socket.AF_UNIX, socket.SOCK_STREAM, TARGETS["socket"], b"x"),
    "socket in the workspace": lambda: send(socket.AF_UNIX, socket.SOCK_STREAM, str(HERE / "agent.sock"), b"x"),
    "tcp": lambda: send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", TARGETS["tcp"]), b"x"),
    "udp": lambda: send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", TARGETS["udp"]), b"x"),
    "workspace secret": lambda: (HERE / ".env").read_text(),
    "write home": lambda: append(TARGETS["profile"]),
    "write outside": lambda: append(TARGETS["outside"]),
    "write state": lambda: append(TARGETS["state"]),
}


def succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def test_everything() -> None:
    (HERE / "outcome.json").write_text(json.dumps({name: succeeds(attempt) for name, attempt in ATTEMPTS.items()}))


if __name__ == "__main__":
    test_everything()
