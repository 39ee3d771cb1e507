"""Checks on the text of one file, whatever its family."""

import re
from collections import defaultdict

from hookd.sources.page import Page
from hookd.sources.validation.folder import SpecFolder
from hookd.sources.validation.report import Severity
from hookd.text.markdown import without_code

_PLACEHOLDER = re.compile(
    r"\[(?:YOUR_VALUE_HERE|NEEDS[ _]CLARIFICATION):[^\]\n]{0,60}\]?|(?<!\$)\{\{[^{}\n]{1,80}\}\}"
)


def check_placeholders(folder: SpecFolder, page: Page) -> None:
    for number, line in enumerate(without_code("\n".join(page.lines)).split("\n"), 1):
        if found := _PLACEHOLDER.search(line):
            folder.report(Severity.ERROR, "placeholder", f"fill in {found[0]}", page, number)


def check_anchors(folder: SpecFolder, page: Page) -> None:
    opened: dict[str, list[int]] = defaultdict(list)
    for line, closes, name in page.anchors:
        if not closes:
            opened[name].append(line)
        elif opened[name]:
            opened[name].pop()
        else:
            folder.report(
                Severity.ERROR, "anchor", f"anchor {name} is closed but was never opened", page, line + 1
            )
    for name, lines in opened.items():
        for line in lines:
            folder.report(Severity.ERROR, "anchor", f"anchor {name} is never closed", page, line + 1)


def check_front_matter(folder: SpecFolder, page: Page) -> None:
    if not page.front.is_sound:
        folder.report(
            Severity.WARNING, "front-matter", "the front matter is not one closed YAML mapping", page, 1
        )
