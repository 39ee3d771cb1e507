"""Tells from its name alone what a file or folder holds, such as decisions, specs or vendored code."""

import re

from hookd.records import Status

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc", ".mdown", ".mkd")
RST_SUFFIXES = (".rst",)
ASCIIDOC_SUFFIXES = (".adoc", ".asciidoc")
SHARED_MEMORIES = ".hookd/memories/"
HOSTING_FOLDERS = (".github", ".gitlab", ".gitea", ".forgejo")
VENDORED = "vendored or generated"
COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"

_DECISION_FOLDER = re.compile(
    r"\.?(?:adrs?|madr|(?:(?:architect(?:ure|ural)|design|technical)[ _-]?)?"
    r"decisions?(?:[ _-]?(?:records?|logs?))?)"
)
_RFC_FOLDERS = frozenset({"rfc", "rfcs", "rfd", "rfds", "proposals", "keps", "enhancements"})
_METADATA_NAMES = ("kep.yaml", "kep.yml", "metadata.yaml", "metadata.yml")
_SPEC_FOLDERS = frozenset({"specs", ".specs", "openspec", "constitutional"})
_RULE_AND_MEMORY_FOLDERS = (
    "/.kiro/steering",
    "/.cursor/rules",
    "/.windsurf/rules",
    "/.github/instructions",
    "/.specify/memory",
    "/" + SHARED_MEMORIES.rstrip("/"),
)
_PARENT_OF_KNOWN_FOLDER = re.compile(
    r"(?:^|/)(?:\.?docs?(?:/architecture)?|\.(?:kiro|cursor|windsurf|specify|claude|github|hookd|agents?)"
    r"|\.opencode(?:/skills?(?:/system-spec-kit)?)?)$"
)
_VENDORED_NAMES = frozenset(
    {"node_modules", "bower_components", "jspm_packages", "site-packages", "dist-packages", "__pycache__"}
    | {".venv", ".tox", ".terraform", ".next", ".cache", "_site", "_build"}
)
# These count as vendored only outside documentation. In docs/build/ or specs/vendor/ the name is a topic.
_VENDORED_OUTSIDE_DOCS = frozenset(
    {"vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty", "pods", "carthage"}
    | {"venv", "build", "dist", "target", "out", "coverage", "htmlcov", "generated", "__generated__"}
)
# Agent frameworks install their prompts and templates in these. Their output, as in _bmad-output/, stays.
_FRAMEWORK_FOLDER = re.compile(
    r"(?:^|/)(?:[._]bmad|[._]?bmad-(?:core|agent|method)|get-shit-done|gsd-core|(?:aws-)?aidlc-rule(?:s|-details)"
    r"|\.?agent-os/(?:commands|instructions)|\.cursor/rules/(?:bmad|taskmaster))$|^(?:bmad|web-bundles)$"
)
_FIXTURE_FOLDER = re.compile(r"_*(?:(?:tests?[-_]?)?fixtures?|test[-_]?(?:data|files|resources|assets))_*")
_TEST_FOLDER = re.compile(r"_*(?:tests?|testing|e2e)_*")
# These hold fixtures only when they lie in a folder of tests.
_TEST_INPUT_FOLDER = re.compile(
    r"_*(?:assets|cases|corpus|data|examples?|expected|files|golden|inputs?|mocks|outputs?|resources|roots"
    r"|samples?|snapshots?)_*"
)
_ADR_NAME = re.compile(r"m?adr[-_ ]?\d", re.IGNORECASE)
# A log's name has a date or a long number. A chapter on a product's own sessions or chats has a short one.
_CONVERSATION_LOG = re.compile(
    r"(?:^|/)(?:(?:ai|agent|claude)[-_])?(?:session|conversation|chat|transcript)(?:s|[-_](?:logs?|history))"
    r"/(?:[a-z]+[-_])?\d{3}[^/]*$"
)
_TOOLING_FOLDER = re.compile(
    r"(?:^|/)\.[^/]+/(?:[^/]+/)*?"
    r"(?:agents?|skills?|commands?|extensions|plugins|prompts|templates?|workflows|worktrees)(?:/|$)"
)
_STATUS_FOLDERS = {
    **dict.fromkeys(("accepted", "approved", "implemented", "active"), Status.ACCEPTED),
    **dict.fromkeys(("proposed", "draft", "drafts"), Status.PROPOSED),
    **dict.fromkeys(("rejected", "withdrawn"), Status.REJECTED),
    **dict.fromkeys(("deprecated", "obsolete"), Status.DEPRECATED),
    **dict.fromkeys(("superseded", "superceded"), Status.SUPERSEDED),
}
_DOCUMENT_FOLDERS = frozenset({"doc", "docs", "documentation"})
# Projects keep the plans and guidance that they write for agents in these, hidden only to be out of the way.
_AGENT_DOCUMENTS = r"(?:^|/)\.(?:agents?|ai|docs?|learnings|planning|plans)"
_AGENT_DOCUMENT_FOLDER = re.compile(rf"{_AGENT_DOCUMENTS}$")
_AGENT_TOOL_FOLDER = re.compile(rf"{_AGENT_DOCUMENTS}/(?:skills?|commands?|plugins|prompts|workflows)$")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)


def is_markup(path: str) -> bool:
    """Tell whether a file is markdown, reStructuredText or AsciiDoc."""
    return path.lower().endswith((*MARKDOWN_SUFFIXES, *RST_SUFFIXES, *ASCIIDOC_SUFFIXES))


def is_document(path: str) -> bool:
    """Tell whether hookd reads this kind of file: markup, an editor's rules or OpenSpec's config.yaml."""
    return is_markup(path) or f"/{path}".endswith(
        ("/.cursorrules", "/.windsurfrules", "/openspec/config.yaml", "/openspec/config.yml")
    )


def is_front_page(path: str) -> bool:
    """Tell whether a document stands for its folder, as README.md does."""
    return is_markup(path) and path.rpartition("/")[2].lower().rpartition(".")[0] in ("readme", "index")


def metadata_files_of(path: str) -> list[str]:
    """Return the files that may hold a document's fields, as kep.yaml does for the README beside it."""
    folder, slash, _ = path.rpartition("/")
    beside = (folder + slash + name for name in _METADATA_NAMES)
    return list(filter(is_metadata_file, beside)) if is_front_page(path) else []


def is_metadata_file(path: str) -> bool:
    """A name as common as metadata.yaml counts only in a record's own folder among decisions."""
    *folders, name = path.split("/")
    return name in _METADATA_NAMES and (
        name.startswith("kep.")
        or any(is_rfc_folder(each) or is_decision_folder(each) for each in folders[:-1])
    )


def is_decision_folder(name: str) -> bool:
    return _DECISION_FOLDER.fullmatch(name.lower()) is not None


def is_rfc_folder(name: str) -> bool:
    return name.lower() in _RFC_FOLDERS


def holds_decisions(folder: str) -> bool:
    """Tell whether a folder is one of decisions or RFCs, or one such as "accepted" inside that."""
    *parents, name = folder.split("/")
    name = parents[-1] if parents and status_of_folder(name) else name
    return is_decision_folder(name) or name.lower() in ("rfc", "rfcs")


def holds_documentation(folder: str) -> bool:
    return any(name in _DOCUMENT_FOLDERS or is_known_folder(name) for name in folder.lower().split("/"))


def is_named_as_adr(name: str) -> bool:
    return is_markup(name) and _ADR_NAME.match(name) is not None


def is_conversation_log(path: str) -> bool:
    """Tell whether a file is one of a series of past conversations, such as sessions/007-design.md."""
    return _CONVERSATION_LOG.search(path.lower()) is not None


def is_hosting_guide(path: str) -> bool:
    """Tell whether a file is a guide that a hosting site shows, such as .github/CONTRIBUTING.md."""
    folder, _, name = path.lower().rpartition("/")
    return folder in HOSTING_FOLDERS and not name.startswith((".", "copilot-")) and "template" not in name


def is_tooling(path: str) -> bool:
    """Tell whether a path lies among a hidden tool's own parts, as .claude/skills/adr does."""
    return _TOOLING_FOLDER.search(path.lower()) is not None


def is_known_folder(path: str) -> bool:
    """Tell whether specs, decisions or rules are kept in this folder by convention."""
    name = path.rpartition("/")[2].lower()
    return (
        name in _SPEC_FOLDERS
        or name in ("rfc", "rfcs")
        or is_decision_folder(name)
        or f"/{path}".endswith(_RULE_AND_MEMORY_FOLDERS)
    )


def may_hold_known_folder(path: str) -> bool:
    """Tell whether a folder such as .kiro is searched for known folders even when it is hidden or ignored."""
    return _PARENT_OF_KNOWN_FOLDER.search(path.lower()) is not None


def is_hidden_folder(path: str) -> bool:
    """Tell whether a folder is left out as hidden. `.planning` is not, but `.agents/skills` is."""
    if _AGENT_DOCUMENT_FOLDER.search(path):
        return False
    return path.rpartition("/")[2].startswith(".") or _AGENT_TOOL_FOLDER.search(path) is not None


def is_vendored(path: str) -> bool:
    parent, _, name = path.lower().rpartition("/")
    return name in _VENDORED_NAMES or (name in _VENDORED_OUTSIDE_DOCS and not holds_documentation(parent))


def why_not_own_writing(folder: str) -> str:
    """Return why a folder's documents do not describe the project, or "" if they may."""
    if is_vendored(folder):
        return VENDORED
    if _FRAMEWORK_FOLDER.search(folder.lower()):
        return "an agent framework's installed files"
    parent, _, name = folder.lower().rpartition("/")
    holds_fixtures = _FIXTURE_FOLDER.fullmatch(name) or (
        _TEST_INPUT_FOLDER.fullmatch(name) and any(map(_TEST_FOLDER.fullmatch, parent.split("/")))
    )
    return "test fixtures" if holds_fixtures and not holds_documentation(parent) else ""


def status_of_folder(name: str) -> Status | None:
    """Return the status that a folder such as "rejected" gives to the records in it."""
    return _STATUS_FOLDERS.get(name.lower().strip("_."))


def is_archive(name: str) -> bool:
    return name.lower().strip("_.") in ("archive", "archived", "archives", "z_archive", "zz_archive")


def is_scratch(name: str) -> bool:
    return name.lower() == "scratch" or name.startswith(".backup")
