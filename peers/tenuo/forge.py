"""Writes warrants byte by byte, with no check at all, so that verifiers can be given what no minter would sign."""

import base64
import hashlib
import json
import struct
from dataclasses import dataclass
from typing import Any

import tenuo_core as tenuo

Json = dict[str, Any]
Payload = dict[int, Any]


@dataclass(frozen=True)
class Raw:
    """Bytes that are CBOR already."""

    data: bytes


def head(major: int, number: int) -> bytes:
    if number < 24:
        return bytes([major << 5 | number])
    info, width = next((24 + i, 1 << i) for i in range(4) if number < 1 << (8 << i))
    return bytes([major << 5 | info]) + number.to_bytes(width, "big")


def shortest_float(number: float) -> bytes:
    for marker, form, largest in ((b"\xf9", ">e", 65504.0), (b"\xfa", ">f", 3e38)):
        if abs(number) <= largest and struct.unpack(form, struct.pack(form, number))[0] == number:
            return marker + struct.pack(form, number)
    return b"\xfb" + struct.pack(">d", number)


def cbor(item: Any) -> bytes:
    """Maps keep the order that they are given in."""
    match item:
        case Raw(data):
            return data
        case None | bool():
            return {None: b"\xf6", False: b"\xf4", True: b"\xf5"}[item]
        case int():
            return head(0, item) if item >= 0 else head(1, ~item)
        case float():
            return shortest_float(item)
        case bytes():
            return head(2, len(item)) + item
        case str():
            return head(3, len(item.encode())) + item.encode()
        case list():
            return head(4, len(item)) + b"".join(map(cbor, item))
    return head(5, len(item)) + b"".join(cbor(name) + cbor(value) for name, value in item.items())


def key(number: int) -> Any:
    """Key 1 is the root, and key n + 2 holds the link at depth n."""
    return tenuo.SigningKey.from_bytes(bytes([number]) * 32)


def public(number: int) -> list[Any]:
    return [1, bytes(key(number).public_key_bytes())]


def sign(number: int, message: bytes) -> bytes:
    return bytes(key(number).sign_raw(b"tenuo-warrant-v1" + message))


def chain(links: list[Payload], now: int) -> str:
    """A well-formed chain, but for the fields that each link overrides. A field set to `...` is left out."""
    stack, parent = [], b""
    for depth, overrides in enumerate(links):
        fields: Payload = {0: 1, 1: bytes([depth + 1]) * 16, 2: 0, 3: {}, 4: public(depth + 2), 5: public(depth + 1)}
        fields |= {6: now - 60, 7: now + 3600, 8: 64, 18: depth}
        fields |= {9: list(hashlib.sha256(parent).digest())} if depth else {}
        parent = cbor({name: value for name, value in sorted((fields | overrides).items()) if value is not ...})
        stack.append([1, parent, [1, sign(depth + 1, b"\x01" + parent)]])
    return base64.b64encode(cbor(stack)).decode()


def as_signed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: as_signed(value[name]) for name in sorted(value, key=str.encode)}
    if isinstance(value, list):
        return [as_signed(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def case(name: str, links: list[Payload], tool: str, arguments: Json, now: int) -> Json:
    """A line for `wardsmith warrant check --batch`, honestly signed by the leaf's holder."""
    pairs = [list(pair) for pair in as_signed(arguments).items()]
    challenge = cbor([(bytes([len(links)]) * 16).hex(), tool, pairs, now // 30 * 30])
    proof = base64.b64encode(sign(len(links) + 1, b"tenuo-pop-v1" + challenge)).decode()
    signed = {"chain": chain(links, now), "proof": proof, "tool": tool, "arguments": arguments, "now": now}
    return {"id": name, "trusted_root": public(1)[1].hex()} | signed


def tenuo_refusal(line: Json) -> str | None:
    """Why Tenuo denies a batch line, if it does."""
    root = tenuo.PublicKey.from_bytes(bytes.fromhex(line["trusted_root"]))
    try:
        links, proof = tenuo.decode_meta_chain(line["chain"]), tenuo.decode_meta_signature(line["proof"])
        arguments = tenuo.args_from_json(json.dumps(line["arguments"]))
        tenuo.Authorizer(trusted_roots=[root]).check_chain(links, line["tool"], arguments, proof, as_of=line["now"])
    except KeyboardInterrupt:
        raise
    except BaseException as refusal:  # On some CEL it panics, and a panic is not an Exception.
        return f"{type(refusal).__name__}: {refusal}"
    return None
