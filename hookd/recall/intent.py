"""What a prompt is after."""

import re

from hookd.settings.schema import Intent

_SAMPLE = 600  # characters; a request has shown its intent by then

# The first that matches wins: "why does it fail" is about the failure, and "how does it work" asks no steps.
_SIGNALS: dict[Intent, str] = {
    "comparison": r"differences?\s+between|differs?\s+from|vs|versus|compar(?:e[ds]?|ing|ison)|"
    r"pros\s+and\s+cons|trade-?offs?|(?:better|worse)\s+than|which\s+is\s+(?:better|best|faster)|"
    r"should\s+(?:we|i)\s+use\s+\S+\s+or",
    "troubleshooting": r"fail(?:s|ed|ing)?|crash\w*|broken?|breaks|bugs?|debug\w*|fix(?:ing)?|traceback|"
    r"panic\w*|hangs?|flaky|troubleshoot\w*|(?:error|exception|failure)s?(?!\s+(?:handl|type|code|messag))|"
    r"(?:not|isn't|doesn't|won't|stopped)\s+work\w*",
    "location": r"where(?:'s)?|which\s+(?:file|module|folder|directory|package|class)|locate|find",
    "explanation": r"why|what(?:'s|\s+(?:is|are|does|was))|explain|describe|purpose\s+of|"
    r"how\s+(?:does|is|are)",
    "how-to": r"how\s+(?:do|to|can|should|would)|steps\s+(?:to|for)|implement|create|build|add|write|"
    r"set\s+up|configure",
}
_PATTERNS = {intent: re.compile(rf"\b(?:{signals})\b") for intent, signals in _SIGNALS.items()}


def detect_intent(request: str) -> Intent:
    sample = request[:_SAMPLE].lower().replace("’", "'")
    return next((intent for intent, pattern in _PATTERNS.items() if pattern.search(sample)), "general")
