"""Works out what a person might call a package."""

import re

from hookd.checks.guesses.names import words_of

_HOSTS = frozenset("github gitlab com org io net dev in gopkg golang docker ghcr quay www".split())  # noqa: SIM905
# These say what sort of package it is, or for which language, and never which one.
_GENERIC_WORDS = _HOSTS | frozenset(
    """
    js ts node py python go rs rb ruby java jvm php net lib core cli api client clients sdk server common base
    dev test testing types plugin plugins runtime utils tools binary bin starter spring boot apache setup
    action actions library x pkg cmd internal driver adapter rails django flask react vue nestjs angular
    eslint pytest
    """.split()  # noqa: SIM905
)


def spellings(name: str) -> list[str]:
    """Return what a person might call a package, from the fullest name to the shortest.

    `github.com/stretchr/testify` may be called "testify", and `@playwright/test` may be called "playwright".
    """
    name = re.sub(r"[/.]v\d+$", "", name.removeprefix("@types/"))
    parts = [words_of(part) for part in re.split(r"[/:.]", name) if part not in _HOSTS]
    specific = [[word for word in part if word not in _GENERIC_WORDS] for part in reversed(parts)]
    whole = [word for part in parts for word in part]
    unsuffixed = [[re.sub(r"(?<=...)(?:js|rs|\d+)$", "", "".join(part))] for part in specific]
    found = [whole, *(part for part, kept in zip(reversed(parts), specific, strict=True) if kept), *specific]
    return [each for each in dict.fromkeys(" ".join(words) for words in found + unsuffixed) if len(each) > 1]
