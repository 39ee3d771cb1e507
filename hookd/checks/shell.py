"""Reads a shell command, as far as that can be done without running it."""

import posixpath
import re
import shlex
from collections.abc import Iterator

_LONGEST_COMMAND = 100_000
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1(.*?\n)(?:.*?\n)??\s*\2$", re.DOTALL | re.MULTILINE)
_PRINTS_FILES = frozenset(("cat", "head", "tail", "sed", "nl", "less", "more", "bat"))
_SELDOM_WRITES = _PRINTS_FILES | frozenset(
    ": true false echo printf cd pwd ls tree find grep rg wc sort uniq cut diff stat file which jq".split()  # noqa: SIM905
)
_GIT_QUESTION = re.compile(r"git (?:status|log|diff|show|blame|grep|ls-files|rev-parse)\b")
# "> out", "sed -i", "find -delete" or "$(...)", but not "2>&1" or "> /dev/null".
_SIGN_OF_WRITING = re.compile(
    r">(?!&\d| ?/dev/null)|\bsed\b[^|;&]* -(?:\w*i|-in-place)| -delete| -exec|\$\(|`"
)
# "git stash pop", but not "git checkout -b name", which brings no file.
_BRINGS_FROM_GIT = re.compile(
    r"\b(?:git|gh)\b[^|;&\n]*\b(?:(?:checkout|switch)(?!(?: -q)? -q?[bBcC] \S+\s*(?:$|[|;&\n]))"
    r"|restore|merge|pull|rebase|stash|cherry-pick|revert|reset)\b"
)


def simple_commands(command: str) -> Iterator[list[str]]:
    """Yield the words of each command between operators such as `&&`, without its redirections."""
    if "<<" in (command := command[:_LONGEST_COMMAND]):
        command = _HERE_DOCUMENT.sub(r"\3", command)
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    is_ignored = False
    try:
        for word in lexer:
            if not word.strip("();|&\n"):
                yield words
                words, is_ignored = [], False
            elif word.startswith(("#", "<", ">", "&>")):
                is_ignored = True
            elif not is_ignored:
                words.append(word)
    except ValueError:  # A quotation is not closed, so the shell would not run the rest either.
        return
    yield words


def files_printed_by(command: str) -> list[str]:
    """Return the words that may name a file which the command prints. Each is relative to where it began."""
    folder = ""
    files: list[str] = []
    for program, *arguments in filter(None, simple_commands(command)):
        if program == "cd" and arguments:
            folder = posixpath.join(folder, arguments[0])
        elif program in _PRINTS_FILES and not _SIGN_OF_WRITING.search(" ".join([program, *arguments])):
            names = (word for word in arguments if not word.startswith("-"))
            # A client may report the folder after the command, so a name is also tried without the `cd`.
            files += [path for name in names for path in (posixpath.join(folder, name), name)]
    return list(dict.fromkeys(files))


def seems_only_to_read(command: str) -> bool:
    """Tell whether a command is unlikely to write. This decides only whether to wait for git."""
    return not _SIGN_OF_WRITING.search(command) and all(
        words[0] in _SELDOM_WRITES or _GIT_QUESTION.match(" ".join(words))
        for words in filter(None, simple_commands(command))
    )


def may_bring_from_git(command: str) -> bool:
    return _BRINGS_FROM_GIT.search(command[:_LONGEST_COMMAND]) is not None
