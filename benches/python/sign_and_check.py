"""Times each library signing a call and checking it, on one chain of ten tools, in turns.

Tenuo is called through its Rust core, on a chain that is already decoded, with none of its Python layer.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import tenuo_core as tenuo
import wardsmith

CALLS, ROUNDS = 2000, 7
Work = Callable[[dict[str, Any]], object]


def sides(depth: int) -> tuple[Work, Work]:
    keys = [tenuo.SigningKey.generate() for _ in range(depth + 1)]
    links: list[Any] = []
    for level, (signer, holder) in enumerate(zip(keys, keys[1:], strict=False)):
        rules = {
            "amount": tenuo.Range(0, 100_000 - level),
            "path": tenuo.Pattern("/data/" + "a/" * level + "*"),
            "unit": tenuo.OneOf(["eur", "usd"]),
        }
        tools = {f"tool_{number}": rules for number in range(10)}
        if links:
            links.append(links[-1].attenuate(tools, signer, holder=holder.public_key))
        else:
            links.append(tenuo.Warrant.issue(signer, tools, 3600, holder.public_key))

    authorizer = tenuo.Authorizer(trusted_roots=[keys[0].public_key])
    warrant, key = wardsmith.Warrant(tenuo.encode_warrant_stack(links)), wardsmith.Key.from_pem(keys[-1].to_pem())
    verifier = wardsmith.Verifier([keys[0].public_key.to_pem()])

    def theirs(arguments: dict[str, Any]) -> None:
        proof = links[-1].sign(keys[-1], "tool_3", arguments, int(time.time()))
        authorizer.check_chain(links, "tool_3", arguments, bytes(proof))

    def ours(arguments: dict[str, Any]) -> None:
        verifier.check(warrant.sign(key, "tool_3", arguments), "tool_3", arguments)

    return theirs, ours


def cpu_microseconds(work: Work) -> float:
    """Either side raises if it denies a call."""
    started = time.process_time()
    for amount in range(CALLS):
        work({"amount": amount, "path": "/data/a/a/report.txt", "unit": "eur"})
    return (time.process_time() - started) * 1e6 / CALLS


if __name__ == "__main__":
    print(f"CPU time for each of {CALLS} calls, median of {ROUNDS} rounds")
    for depth in 3, 1:
        pair = sides(depth)
        rounds = [[cpu_microseconds(work) for work in pair] for _ in range(ROUNDS)]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"links: {depth}   Tenuo {theirs:6.1f} us   Wardsmith {ours:5.1f} us   {theirs / ours:3.1f}x")
