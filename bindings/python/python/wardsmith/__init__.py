"""Limits what a fooled AI agent can do with its tools.

A `Guard` holds the policy. Inside `guard.conversation(...)`, each guarded function is checked before it runs, against
the policy and against the warrant that `use_warrant` has put in force. A refusal is a `Denied`.
"""

from ._conversation import Conversation, Permit
from ._errors import ApprovalRequired, Denied, Unavailable
from ._functions import definitions
from ._guard import Guard, HeldCall
from ._mandate import Delegation, Mandate, Source
from ._native import VERSION as __version__
from ._native import Key, Presented, Template, Verifier, Warrant, untrusted
from ._proxy import signing_hooks
from ._warrants import current_warrant, sign_call, use_approvals, use_narrowed, use_warrant

__all__ = [
    "ApprovalRequired",
    "Conversation",
    "Delegation",
    "Denied",
    "Guard",
    "HeldCall",
    "Key",
    "Mandate",
    "Permit",
    "Presented",
    "Source",
    "Template",
    "Unavailable",
    "Verifier",
    "Warrant",
    "__version__",
    "current_warrant",
    "definitions",
    "sign_call",
    "signing_hooks",
    "untrusted",
    "use_approvals",
    "use_narrowed",
    "use_warrant",
]
