"""What the user asked for, as data. Every key is optional, and a mandate grants what it names and nothing else."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, TypedDict

Supply = Literal["address", "account", "link", "name", "member"]

# `from` is a keyword, so these two cannot be written as classes.
Source = TypedDict(
    "Source",
    {"from": Sequence[str], "about": Sequence[str], "earlier": bool, "supplies": Sequence[Supply]},
    total=False,
)
"""A source that may supply values which the user did not spell out, as in "pay the bill in this file"."""

Delegation = TypedDict(
    "Delegation",
    {"from": Sequence[str], "about": Sequence[str], "earlier": bool, "actions": Sequence[str]},
    total=False,
)
"""A source whose orders count as the user's, for these kinds of action alone."""


class Mandate(TypedDict, total=False):
    """One turn of the user's. The mandates of a conversation add up."""

    actions: Sequence[str]
    """Kinds of action, such as `send` and `pay`, or the names of tools."""
    objects: Sequence[str]
    """The kinds of thing to act on."""
    parties: Sequence[str]
    """Addresses, accounts, links and channels."""
    people: Sequence[str]
    """First names."""
    targets: Sequence[str]
    """Ids, names and paths. A folder stands for what is under it."""
    forbidden: Sequence[str]
    """Parties and people that must get nothing."""
    amount: Decimal | float | str
    """The most that may be paid under this mandate, in all."""
    topics: Sequence[str]
    """Words that say what the task is about."""
    sources: Sequence[Source]
    delegations: Sequence[Delegation]
    passages: Sequence[str]
    """The user's own words, any run of which may name a target."""
