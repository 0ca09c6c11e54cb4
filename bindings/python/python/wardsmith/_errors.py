"""The exceptions that are ours. Bad input is a `ValueError`, and a file that cannot be read an `OSError`."""


class Denied(Exception):
    """A call was refused, and did not run. Its text quotes no value, so it is fit to give to the model."""

    def __init__(self, message: str, gate: str = "", rule: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.gate = gate
        self.rule = rule
        self.reason = reason


class ApprovalRequired(Denied):
    """A call that would pass once a person has approved it.

    Where the policy holds it, `approval_id` is for `Guard.answer`. Where the warrant does, `request_hash` is for
    `Key.approve`.
    """

    def __init__(
        self,
        message: str,
        gate: str = "",
        rule: str = "",
        reason: str = "",
        approval_id: str | None = None,
        request_hash: str | None = None,
    ) -> None:
        super().__init__(message, gate, rule, reason)
        self.approval_id = approval_id
        self.request_hash = request_hash


class Unavailable(RuntimeError):
    """The store or the audit log cannot be used, so what would have been recorded must not reach the model."""
