"""Forged chains that walk the format's corners. None says what to expect: Tenuo is asked."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any

from forge import Json, Payload, Raw, cbor, public

Case = tuple[str, list[Payload], str, Json]
WILDCARD = [16, None]
OPEN: Json = {"constraints": {}}


def one(kind: int, field: str, *bodies: Any) -> list[list[Any]]:
    return [[kind, {field: body}] for body in bodies]


def between(low: float | None, high: float | None, low_in: bool = True, high_in: bool = True) -> list[Any]:
    return [3, {"min": low, "max": high, "min_inclusive": low_in, "max_inclusive": high_in}]


def subpath(root: str, case_sensitive: bool = True, allow_equal: bool = True) -> list[Any]:
    return [17, {"root": root, "case_sensitive": case_sensitive, "allow_equal": allow_equal}]


def words(text: str) -> list[Any]:
    return list(text.split())


CAP, NET, STAR, POSITIVE = (
    between(0.0, 10.0),
    [8, "10.0.0.0/8"],
    [2, {"pattern": "a*"}],
    [15, {"expression": "value > 0"}],
)
NUMBERS = [0, 1, 5, 10, 11, -1, 0.5, 10.5, 2**53 + 1, 1e19, "5", True, None, [5]]
TEXTS = [*words("a ab abc b.pdf a/b.pdf a/b/c A é [ a] {a} 10.1.2.3"), "", "a\n", 5, ["a"], {"a": 1}]
LISTS = [[], ["a"], ["a", "b"], ["b", "a", "a"], ["c"], [1], "a", "b", "c", 1, 1.5, None, {"a": 1}]
ADDRESSES = [*words("10.1.2.3 10.2.0.1 11.0.0.1 010.1.2.3 ::ffff:10.1.2.3 fd00::1 10.0.0.0/8 abc"), " 10.1.2.3", 5]
URLS = [
    *words("""https://example.com https://example.com/a/b https://api.example.com/a/b/c?q=1#f HTTPS://EXAMPLE.COM/a/x
    http://example.com/a/ https://example.com:8443/a/b https://example.com:443/a https://example.com/a/%2e%2e/b
    https://badexample.com/ https://example.com@other.test/ https://user:pw@example.com/a/b ftp://example.com/a/b
    https://example.com./a/b file:///a/b mailto:a@example.com example.com/a https://example.com/a%20b https://[::1]/
    http://127.0.0.1/ http://0x7f.1/ http://localhost/ http://LOCALHOST./ http://a.localhost/ http://0.0.0.0/ http://0.1.2.3/
    http://10.0.0.1/ http://172.31.0.1/ http://172.32.0.1/ http://169.254.169.254/ http://metadata.google.internal/
    http://[::ffff:10.0.0.1]/ http://[::10.0.0.1]/ http://[fd00::1]/ http://[fe80::1]/ http://[2606:4700::1]/ http://8.8.8.8/
    http://224.0.0.1/ http://255.255.255.255/ http://100.64.0.1/ http://192.0.2.1/ http://db.corp/ http://corp/
    https://bücher.example/ ftp://127.0.0.1/ gopher://127.0.0.1/ gopher://example.com/ http://example.com:80/"""),
    "",
    " https://example.com/a/b",
    5,
]
PATHS = [
    *words(r"/data /data/ /data/a /data/a/b /DATA/a /database /data/../etc /data/a/../b /../data/a //data//a data/a /"),
    *words(
        r"/data\a /data\..\etc /data/a\b/../../x C:\data\a c:/data/a C:/ C:\..\data\a C:data /data/%2e%2e/x \data\a"
    ),
    "/data/a\0",
    "",
    ["/data/a"],
    ["/data/a", "/etc"],
    5,
]
COMMANDS = [
    *["ls", "ls -l a", "  ls", "ls\t-l", "/bin/ls", "./ls", "../ls", "cat a", "rm a", "", " ", "ls; rm", "ls | cat"],
    *["ls $X", "ls `x`", "ls a\nrm", "ls 'a b'", "ls 'a;b'", "ls 'a", "ls a\\", "'ls' a", "ls *", "ls #a", "X=1 ls"],
    *["ls\u00a0a", "ls ../a", "ls ~", "ls {a,b}", "ls > a", "ls\x1b", 5],
]
EXPRESSIONS = [
    *["value > 0", "value>0", "(value > 0) && (value < 9)", "(value>0)&&(value<9)", "value > 0 && value < 9"],
    *["(value > 0) && (true) || (true)", "(value > 0) && (value < 9) && (true)", "(value > 0) && true", "value"],
    *["value == 'a b'", "value == 'ab'", "(value == 'a b') && (true)", "(value == 'a b') && (value != ')')"],
    *["size(value) > 1", "value.startsWith('a')", "value.matches('^a.$')", "value.all(x, x > 0)", "value in [1, 'ab']"],
    *["a > 0", "value.a > 0", "has(value.a)", "value > 0.25", "value == 5.0", "value + 1 > 5", "value * 2.0 < 11.0"],
    *["value == null", "value.exists(x, x == 'a')", "value.contains('b')", "int(value) == 5", "string(value) == '5'"],
    *["net_in_cidr(value, '10.0.0.0/8')", "!net_in_cidr(value, '10.0.0.0/8')", "!net_in_cidr(value, 'x')"],
    *["net_is_private(value)", "!net_is_private(value)", "time_is_expired(value)", "!time_is_expired(value)"],
    *["time_since(value) > 60", "time_since(value) < 0", "time_since(value) == 0", "time_now(null) > '2020'"],
    *["timestamp(value) < timestamp('2030-01-01T00:00:00Z')", "value.map(x, x * 2).size() == 2", "value[0] == 1"],
]
CEL_VALUES = [
    *[5, 0, 9, 0.5, True, None, "ab", "a b", "5", [1, 2], [0], ["a"], {"a": 1}, {"value": 1}],
    *words("10.1.2.3 8.8.8.8 127.0.0.1 169.254.1.1 fd00::1 ::1 2001-01-01T00:00:00Z 2099-01-01T00:00:00+02:00"),
]
URL_PATTERNS = """https://example.com https://example.com/ https://example.com/* https://example.com/a/* https://example.com/a
    https://example.com/a/b https://example.com/a/b/* https://example.com/a* https://example.com/*/b https://*.example.com/*
    https://*.api.example.com/a/* https://api.example.com/a/* *://example.com/* *://example.com:443/* http://example.com/*
    https://example.com:8443/* https://example.com:443/* https://*/* https://example.com/a/** file:///a/* example.com
    https://EXAMPLE.com/a/* https://ex*.com/* https://example.com:*/* https://example.com/a?q=1 https://[::1]/*"""
URL_RULES: list[Json] = [
    {},
    *[{flag: False} for flag in words("block_private block_loopback block_metadata block_reserved")],
    {"block_internal_tlds": True},
    *[{"schemes": words(schemes)} for schemes in ["https", "HTTPS", "http https ftp gopher", ""]],
    *[{"allow_ports": ports} for ports in ([443], [443, 8443], [])],
    *[
        {field: words(domains)}
        for field in ("allow_domains", "deny_domains")
        for domains in [
            "example.com",
            "*.example.com",
            "api.example.com",
            "EXAMPLE.com",
            "ex*.com",
            "8.8.8.8",
            "",
            "example.com *",
        ]
    ],
]
LOGIC = [
    *one(
        12,
        "constraints",
        [],
        [CAP],
        [CAP, between(5.0, None)],
        [between(0.0, 5.0)],
        [STAR, NET],
        [POSITIVE],
        [WILDCARD],
    ),
    *one(
        13,
        "constraints",
        [],
        [CAP],
        [CAP, STAR],
        [STAR],
        [NET, STAR],
        [STAR, NET],
        [NET],
        [WILDCARD],
        one(1, "value", 5),
    ),
    *one(
        14, "constraint", CAP, between(0.0, 5.0), STAR, NET, [8, "10.1.0.0/16"], WILDCARD, POSITIVE, [1, {"value": 5}]
    ),
    *one(14, "constraint", [14, {"constraint": CAP}], [14, {"constraint": between(0.0, 5.0)}], [200, b"x"]),
]
# Each family's constraints, and the values that they are tried on.
FAMILIES: dict[str, tuple[list[list[Any]], list[Any]]] = {
    "range": (
        [
            CAP,
            between(0.0, 10.0, False, False),
            between(None, 5.0),
            between(5.0, 5.0),
            between(None, None),
            between(9.0, 1.0),
        ]
        + [between(None, 2.0**53), between(0, 10), between(0.0, None, True, False), [3, {"min": 0.0, "max": 1.0}]]
        + [[3, {"max": 10.0, "min_inclusive": True, "max_inclusive": True}]],
        NUMBERS,
    ),
    "pattern": (
        one(
            2,
            "pattern",
            *words("* a* ab* a ab a? a*c *.pdf *b.pdf a/* a/** **/c a** [ab]* [!a]* [a* [a]* *] [a] {a} *a*"),
        ),
        TEXTS,
    ),
    "regex": (one(5, "pattern", "a", "^a+$", "(?i)^a$", "(", r"^\w{1,64}$", r"^\d", ""), TEXTS),
    "lists": (
        [
            constraint
            for kind, field in ((4, "values"), (7, "excluded"), (10, "required"), (11, "allowed"))
            for constraint in one(kind, field, [], ["a"], ["a", "b"], [1, 1.5, None, ["a"]])
        ],
        LISTS,
    ),
    "cidr": (
        [[8, net] for net in words("10.0.0.0/8 10.1.0.0/16 10.1.2.3/8 10.1.2.3 0.0.0.0/0 fd00::/8 ::/0 10.0.0.0/33 x")],
        ADDRESSES,
    ),
    "url-pattern": ([[9, pattern] for pattern in words(URL_PATTERNS)], URLS[:18] + URLS[-3:]),
    "url-safe": ([[18, rules] for rules in URL_RULES], URLS),
    "subpath": (
        [subpath(root) for root in words("/data /data/ /data/a / /DATA /data/../x data C:/data C:/")]
        + [
            subpath("/data", False),
            subpath("/DATA", False),
            subpath("/data", True, False),
            subpath("/data/a", True, False),
        ]
        + [subpath("/", True, False), [17, {"root": "/data"}]],
        PATHS,
    ),
    "shlex": (one(128, "allow", ["ls"], ["ls", "cat"], ["/bin/ls"], []), COMMANDS),
    "cel": (one(15, "expression", *EXPRESSIONS), CEL_VALUES),
    "logic": (LOGIC + [WILDCARD, [200, b"x"], [6, b""]], [5, 7, 11, "ab", "b", "10.1.2.3", "11.0.0.1"]),
}
SETS: list[Json] = [
    {"constraints": constraints} | ({"allow_unknown": True} if unknown else {})
    for constraints in (
        {},
        {"a": CAP},
        {"a": between(0.0, 5.0)},
        {"a": WILDCARD},
        {"a": CAP, "b": WILDCARD},
        {"b": WILDCARD},
    )
    for unknown in (False, True)
]
GATES: list[Any] = [
    *[None, {}, {"a": "all"}, {"b": "all"}, {"a": CAP}, {"a": between(0.0, 5.0)}, {"a": NET}, {"a": WILDCARD}],
    *[{"a": {"exempt": exempt}} for exempt in (CAP, between(0.0, 5.0), WILDCARD, NET)],
]


def shown(item: Any) -> str:
    return json.dumps(item, default=repr, ensure_ascii=False, separators=(",", ":"))[:200]


def granting(constraint: list[Any]) -> Payload:
    """`ping` is always allowed, so a call to it shows whether the chain itself is accepted."""
    return {3: {"act": {"constraints": {"v": constraint}}, "ping": OPEN}}


def gated(arguments: Any, tools: str = "act ping") -> Payload:
    gates = {"tenuo.approval_gates": list(cbor({"act": {"args": arguments}}))}
    return {3: dict.fromkeys(words(tools), OPEN), 10: gates, 15: [public(8), public(9)], 16: 1}


def constraints() -> Iterator[Case]:
    for family, (members, values) in FAMILIES.items():
        for member in members:
            yield f"read {family} {shown(member)}", [granting(member)], "ping", {}
        for member, value in product(members, values):
            yield f"match {family} {shown(member)} {shown(value)}", [granting(member)], "act", {"v": value}
        children = members[:14] if family == "cel" else members
        for parent, child in product(children, children + one(1, "value", *values[:4])):
            yield f"narrow {family} {shown(parent)} {shown(child)}", [granting(parent), granting(child)], "ping", {}
    kinds = {member[0]: member for members, _ in FAMILIES.values() for member in reversed(members)} | {
        12: LOGIC[1],
        13: LOGIC[8],
    }
    for parent, child in product([*kinds.values(), [1, {"value": 5}]], repeat=2):
        yield f"narrow kinds {shown(parent)} {shown(child)}", [granting(parent), granting(child)], "ping", {}


def closed_world() -> Iterator[Case]:
    calls: list[Json] = [{}, {"a": 1}, {"a": 7}, {"a": None}, {"a": 1, "b": 1}, {"a": 1, "c": 1}]
    for one_set, arguments in product(SETS, calls):
        yield f"set {shown(one_set)} {shown(arguments)}", [{3: {"act": one_set}}], "act", arguments
    for outer, inner in product(SETS, repeat=2):
        pair = f"{shown(outer)} {shown(inner)}"
        issuer: Payload = {2: 1, 11: ["act"], 14: outer}
        yield f"sets {pair}", [{3: {"act": outer, "ping": OPEN}}, {3: {"act": inner, "ping": OPEN}}], "ping", {}
        yield f"star {pair}", [{3: {"*": OPEN, "act": outer}}, {3: {"*": inner, "ping": OPEN}}], "ping", {}
        for arguments in calls[1], calls[4]:
            yield f"bounds {pair} {shown(arguments)}", [issuer, {3: {"act": inner}}], "act", arguments
            yield (
                f"issuers {pair} {shown(arguments)}",
                [issuer, issuer | {14: inner}, {3: {"act": inner}}],
                "act",
                arguments,
            )


def gates() -> Iterator[Case]:
    for gate, arguments in product(GATES, [{}, {"a": 1}, {"a": 11}, {"a": "x"}]):
        yield f"gate {shown(gate)} {shown(arguments)}", [gated(gate)], "act", dict(arguments)
    for outer, inner in product(GATES, repeat=2):
        yield f"gates {shown(outer)} {shown(inner)}", [gated(outer), gated(inner)], "ping", {}
    changes: list[Payload] = [
        {15: [public(8)]},
        {15: [public(7), public(8), public(9)]},
        {15: ..., 16: ...},
        {16: 2},
        {16: ...},
    ]
    for number, change in enumerate(changes):
        yield f"approvers {number}", [gated(None), gated(None) | change], "ping", {}
        yield f"approvers {number} ungated", [gated(None) | {10: ...}, gated(None) | {10: ...} | change], "ping", {}
        yield (
            f"approvers {number} gated tool dropped",
            [gated(None), gated(None, "ping") | {10: ...} | change],
            "ping",
            {},
        )
    yield "gate dropped under a star", [gated(None, "*"), gated(None, "*") | {10: ...}], "ping", {}


def fields() -> Iterator[Case]:
    ping: Payload = {3: {"ping": OPEN}}
    issuer: Payload = {2: 1, 11: ["ping"]}
    changes: list[Payload] = [{field: ...} for field in (0, 1, 2, 3, 6, 7, 8, 9, 18)]
    changes += [{field: None} for field in (9, 10, 11, 13, 14, 15, 16, 17, 18)]
    changes += [
        {0: 0},
        {2: 2},
        {2: "execution"},
        {7: 2**40},
        {7: 2**63},
        {6: 0},
        {8: 0},
        {8: 255},
        {8: 256},
        {9: bytes(32)},
        {12: 0},
    ]
    changes += [
        {11: []},
        {11: ["ping"]},
        {13: 1},
        {14: OPEN},
        {15: []},
        {15: [public(8)] * 2},
        {16: 0},
        {16: 1},
        {17: 30},
        {17: 256},
    ]
    changes += [{15: [public(8)], 16: count} for count in (0, 1, 2)] + [
        {15: [[1, bytes(32)]]},
        {15: [[1, bytes([2]) + bytes(31)]]},
    ]
    changes += [
        {18: 3},
        {18: 65},
        {18: 65, 8: 255},
        {8: Raw(b"\x19\x00\x40")},
        {3: Raw(b"\xbf" + cbor("ping") + cbor(OPEN) + b"\xff")},
    ]
    changes += [{3: {"ping": body}} for body in ({}, OPEN | {"allow_unknown": False}, OPEN | {"other": 1}, None)]
    changes += [
        {3: {"z": OPEN, "ping": OPEN}},
        {3: {"ping": OPEN, "tenuo:x": OPEN}},
        {3: {"ping": OPEN, "x" * 300: OPEN}},
    ]
    changes += [{3: dict.fromkeys(["ping", *map(str, range(count))], OPEN)} for count in (255, 256)]
    changes += [
        {3: {"ping": OPEN, "act": {"constraints": dict.fromkeys(map(str, range(count)), WILDCARD)}}}
        for count in (64, 65)
    ]
    changes += [{10: dict.fromkeys(map(str, range(count)), b"")} for count in (0, 64, 65)]
    changes += [{10: {"x": bytes(count)}} for count in (8192, 8193)] + [{10: {"x" * 300: b""}}]
    changes += [
        {10: {name: b"\xff"}} for name in words("tenuo.session_id tenuo.agent_id tenuo.other tenuo.approval_gates")
    ]
    changes += [
        {10: {"tenuo.approval_gates": body}}
        for body in (b"", cbor({}), cbor({"x": {}}), cbor({"x": {"args": None, "y": 1}}))
    ]
    changes += [
        {10: {"tenuo.approval_gates": cbor({"x": {"args": None, "message": "é" * count}})}} for count in (200, 201)
    ]
    nested = WILDCARD
    for depth in range(1, 35):
        nested = [14, {"constraint": nested}]
        changes += [granting(nested)] if depth > 30 else []
    changes += [
        granting(odd)
        for odd in ([1, {"value": "x" * 5000}], [1, {"value": b"x"}], [1, {"value": 2**63}], [1, {}], [300, b""])
    ]
    for number, change in enumerate(changes):
        yield f"field {number} {shown(change)[:80]}", [ping | change], "ping", {}
        yield f"field {number} of a child {shown(change)[:80]}", [{3: {"*": OPEN}}, ping | change], "ping", {}
    issuer_changes: list[Payload] = [
        {},
        {11: ["*"]},
        {11: ["other"]},
        {11: []},
        {11: ...},
        ping,
        {13: 0},
        {13: 1},
        {13: 64},
        {13: 65},
        {8: 1},
    ]
    for change, max_depth in product(issuer_changes, (1, 2, 64)):
        name = f"issuer {shown(change)} max_depth {max_depth}"
        yield name, [issuer | change, ping | {8: max_depth}], "ping", {}
        yield f"{name} twice", [issuer | {13: 1}, issuer | change, ping | {8: max_depth}], "ping", {}
        yield f"{name} and a child", [issuer | change, ping | {8: max_depth}, ping | {8: max_depth}], "ping", {}
    yield "an issuer under an execution warrant", [ping, issuer, ping], "ping", {}
    for count in (65, 66):
        yield f"{count} links", [ping | {8: 255}] * count, "ping", {}


def argument_limits() -> Iterator[Case]:
    calls: list[Json] = [{"v": "x" * count} for count in (65535, 65536, 65537)]
    calls += [{"v": [0] * count} for count in (256, 257)] + [
        dict.fromkeys(map(str, range(count)), 0) for count in (256, 257)
    ]
    calls += [{"v": [[0] * 255] * 15 + [[0] * count]} for count in (253, 254, 255)]
    calls += [{"v": json.loads("[" * depth + inner + "]" * depth)} for depth in (7, 8, 9) for inner in ("", "0")]
    calls += [{"v": number} for number in (2**63 - 1, 2**63, -(2**63), 1e300, -0.0, 5e-324, 0.1, 65504.5, 2.0**63)]
    for number, arguments in enumerate(calls):
        yield f"arguments {number}", [{3: {"ping": OPEN}}], "ping", arguments


def every_case() -> Iterator[Case]:
    for group in (constraints, closed_world, gates, fields, argument_limits):
        yield from group()
