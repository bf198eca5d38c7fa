"""What the engine raises on purpose."""


class InvalidInput(ValueError):
    """Rows or options that cannot be clustered. The message says what to change; `reason` is stable."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


class Cancelled(Exception):
    """The job was told to stop."""
