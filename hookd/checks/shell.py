"""Reads a shell command, as far as that can be done without running it."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from hookd.checks.change import lines_of

_LONGEST_COMMAND = 100_000
# The groups are what stands before `<<`, the word that ends the document, and the rest of its first line.
_HERE_DOCUMENT = re.compile(r"""^(.*?)(?<!<)<<-?[ \t]*['"\\]?([A-Za-z_][\w-]*)['"]?(.*)""")
_QUOTATION_OR_COMMENT = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\.)|(?<!\S)#[^\n]*""", re.DOTALL)
# What grep looks for, or else a quotation or a comment as above. The groups are what is to be kept of them.
_MENTION = re.compile(
    r"""((?<![\w-])(?:grep|rg)(?: +-[\w-]+){0,8} +)(?:'[^']*'|"[^"$`]*")|""" + _QUOTATION_OR_COMMENT.pattern,
    re.DOTALL,
)
_COPIES_ITS_INPUT = re.compile(r"\b(?:cat|tee|git commit)\b[^|;&]*$")
_PRINTS_FILES = frozenset(("cat", "head", "tail", "sed", "nl", "less", "more", "bat"))
_SELDOM_WRITES = _PRINTS_FILES | frozenset(
    ": true false echo printf cd pwd ls tree find grep rg wc sort uniq cut diff stat file which jq".split()  # noqa: SIM905
)
_GIT_QUESTION = re.compile(r"git (?:status|log|diff|show|blame|grep|ls-files|rev-parse)\b")
# "> out", "sed -i", "find -delete" or "$(...)", but not "2>&1" or "> /dev/null".
_SIGN_OF_WRITING = re.compile(
    r">(?!&\d| ?/dev/null)|\bsed\b[^|;&]* -(?:\w*i|-in-place)| -delete| -exec|\$\(|`"
)
# "git -C lib stash pop", but not "git checkout -b name", which brings no file, or "git commit -m reset".
_BRINGS_FROM_GIT = re.compile(
    r"\b(?:git(?: -[cC] \S+| --\S+)*|gh pr) (?:(?:checkout|switch)(?!(?: -q)? -q?[bBcC] \S+$)"
    r"|restore|merge|pull|rebase|stash|cherry-pick|revert|reset)(?!\S)"
)


def simple_commands(command: str) -> Iterator[list[str]]:
    """Yield the words of each command between operators such as `&&`, without its redirections."""
    script = "\n".join(_lines_run_by(command, with_scripts=False))[:_LONGEST_COMMAND]
    lexer = shlex.shlex(_QUOTATION_OR_COMMENT.sub(r"\1", script), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    is_ignored = False
    try:
        for word in lexer:
            if not word.strip("();|&\n"):
                yield words
                words, is_ignored = [], False
            elif word.startswith(("<", ">", "&>")):
                is_ignored = True
            elif not is_ignored:
                words.append(word)
    except ValueError:  # A quotation is not closed, so the shell would not run the rest either.
        return
    yield words


def without_mentions(command: str) -> str:
    """Leave out what a command only speaks of: its comments, the text that it saves, and what it seeks."""
    script = "\n".join(_lines_run_by(command, with_scripts=True))
    return _MENTION.sub(r"\1\2", script)


def _lines_run_by(command: str, *, with_scripts: bool) -> Iterator[str]:
    """Yield a command's lines, with those that a backslash continues joined, and without here-documents.

    `with_scripts` keeps a here-document that a program may run, unlike a file's text or a commit message.
    """
    lines = lines_of(command.replace("\\\n", ""))
    last_places = {line.strip(): number for number, line in enumerate(lines)}
    closing = ""
    for number, line in enumerate(lines):
        if closing:
            closing = "" if line.strip() == closing else closing
            continue
        yield line
        if (found := _HERE_DOCUMENT.match(line)) and last_places.get(found[2], 0) > number:
            is_text = _COPIES_ITS_INPUT.search(found[1]) and "|" not in found[3]
            closing = found[2] if is_text or not with_scripts else ""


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
    return any(_BRINGS_FROM_GIT.search(" ".join(words)) for words in simple_commands(command))
