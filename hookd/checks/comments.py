"""Tells a file's comments and long strings from its code, by the file's language."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hookd.checks.change import Line, lines_of


class _CommentSyntax(NamedTuple):
    marks: tuple[str, ...] = ()  # Each starts a comment that runs to the end of the line.
    blocks: tuple[tuple[str, str], ...] = ()


_C_BLOCK, _XML_BLOCK = ("/*", "*/"), ("<!--", "-->")
# Each language is known by its suffix, or by the whole name of its file.
_LANGUAGES = {
    """c h cc cpp cxx hh hpp hxx m mm cs java kt kts scala sbt groovy gradle go mod rs swift dart js mjs cjs
    ts mts cts scss less proto jsonc json5 zig sol prisma bicep
    jenkinsfile""": _CommentSyntax(("//",), (_C_BLOCK,)),
    "jsx tsx": _CommentSyntax(("//",), (_C_BLOCK, ("{/*", "*/}"))),
    "vue svelte astro html htm": _CommentSyntax(("//",), (_C_BLOCK, _XML_BLOCK, ("{#", "#}"))),
    "css": _CommentSyntax((), (_C_BLOCK,)),
    "php tf tfvars hcl": _CommentSyntax(("//", "#"), (_C_BLOCK,)),
    """py pyi ipynb rb rake gemspec sh bash zsh fish pl pm r jl ex exs nix yaml yml toml conf env properties
    ps1 graphql gql cmake mk bzl feature in dockerfile containerfile makefile justfile gemfile rakefile
    podfile pipfile gitignore""": _CommentSyntax(("#",)),
    "ini cfg": _CommentSyntax(("#", ";")),
    "sql": _CommentSyntax(("--",), (_C_BLOCK,)),
    "lua hs elm": _CommentSyntax(("--",)),
    "fs fsx": _CommentSyntax(("//",)),
    "clj cljs el lisp scm asm": _CommentSyntax((";",)),
    "erl hrl tex": _CommentSyntax(("%",)),
    "xml svg csproj fsproj props xaml md mdx": _CommentSyntax((), (_XML_BLOCK,)),
    "j2 jinja jinja2 njk twig": _CommentSyntax((), (("{#", "#}"), _XML_BLOCK)),
}
_SYNTAXES = {name: syntax for names, syntax in _LANGUAGES.items() for name in names.split()}
_NOT_COMMENTS = ("#!", "#[")  # A script's interpreter, and an attribute in PHP.
# " * text" or " */" goes on with a comment that began above. "*out = 1;" and "* {" are code.
_INSIDE_C_BLOCK = re.compile(r"\*(?:/\s*$|\*?$| (?![^ ]* ?[{=]))")
# A comment, a string in triple quotes (the first group), or any other string.
_PYTHON_TEXT = re.compile(r"""#[^\n]*|(("{3}|'{3})(?:\\.|[^\\])*?\2)|(["'])(?:\\.|[^\\\n])*?\3""", re.DOTALL)
# A comment or a string in backticks (the first group), or any other string. None starts in `src/*` or /`/.
_C_TEXT = re.compile(
    r"""(//[^\n]*|(?<![\w\\])/\*.*?(?:\*/|\Z)|(?<![/\\])`(?:\\.|[^\\`])*+`)|(["'])(?:\\.|(?!\2)[^\\\n])*+\2?""",
    re.DOTALL,
)


def without_comments(path: str, lines: Sequence[Line]) -> list[Line]:
    """Leave out the whole-line comments. A language that hookd does not know has none."""
    syntax = _syntax_of(path)
    code = []
    closing, previous, may_be_in_block = "", 0, False
    for line in lines:
        if line.number != previous + 1:
            # A block may begin, or end, among the lines that were not given.
            closing, may_be_in_block = "" if line.number > previous else closing, True
        text, previous = line.text.strip(), line.number
        if not closing and (block := next((b for b in syntax.blocks if text.startswith(b[0])), None)):
            text, closing = text.removeprefix(block[0]), block[1]
        if closing:
            _, is_closed, rest = text.partition(closing)
            closing = "" if is_closed else closing
            is_comment = not rest.strip()
        else:
            is_comment = text.startswith(syntax.marks) and not text.startswith(_NOT_COMMENTS)
            if may_be_in_block and _C_BLOCK in syntax.blocks:
                is_comment = is_comment or bool(_INSIDE_C_BLOCK.match(text))
            if "/*" in text or "*/" in text:
                may_be_in_block = text.rfind(" /*") > text.rfind("*/")
        if not is_comment:
            code.append(line)
    return code


def bare_code(path: str, text: str) -> str:
    """Empty the comments and template strings of a language like C. Line breaks and each `${code}` stay."""

    def emptied(found: re.Match[str]) -> str:
        kept = r"\n|\$\{[^{}]*\}" if found[0].startswith("`") else r"\n"
        return " " + "".join(re.findall(kept, found[0])) if found[1] else found[0]

    return _C_TEXT.sub(emptied, text) if "//" in _syntax_of(path).marks else text


def as_in_file(lines: Sequence[Line], content: str | None, reduce: Callable[[str], str]) -> list[Line]:
    """Return what `reduce` leaves of some lines. It sees the whole file if their places in it are known."""
    whole = dict(enumerate(lines_of(content or ""), 1))
    if not lines or any(whole.get(line.number) != line.text for line in lines):
        return [line._replace(text=reduce(line.text)) for line in lines]
    reduced = dict(enumerate(lines_of(reduce(content or "")), 1))
    return [line._replace(text=reduced.get(line.number, "")) for line in lines]


def lines_in_long_strings(path: str, text: str) -> set[int]:
    """Return the numbers of the lines that a Python file's docstrings and other long strings spread over."""
    numbers: set[int] = set()
    line, counted_to = 1, 0
    for found in _PYTHON_TEXT.finditer(text) if path.endswith((".py", ".pyi")) else ():
        if found[1] and "\n" in found[1]:
            line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
            has_code_first = text[text.rfind("\n", 0, counted_to) + 1 : counted_to].strip(" \trfbu")
            numbers.update(range(line + bool(has_code_first), line + found[1].count("\n") + 1))
    return numbers


def comment_marks(path: str) -> tuple[str, ...]:
    """Return all that can start a comment in a file."""
    syntax = _syntax_of(path)
    return (*syntax.marks, *(opening for opening, _ in syntax.blocks))


def _syntax_of(path: str) -> _CommentSyntax:
    name = posixpath.basename(path).lower()
    if re.search(r"requirements.*\.txt$|cmakelists\.txt$|(?:^|/)dockerfile", path.lower()):
        name = "sh"
    return _SYNTAXES.get(name.rpartition(".")[2], _CommentSyntax())
