"""Small turns of phrase that the commands, the report and the daemon share."""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def truncated(text: str, length: int) -> str:
    """Its first `length` characters, and an ellipsis if there were more."""
    return text if len(text) <= length else text[:length] + "…"
