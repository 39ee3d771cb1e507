"""The manual agrees with the code, and its links lead somewhere."""

import re
import shlex
import tomllib

import msgspec
import pytest

from hookd.checks.guards.files import parse_guard_file
from hookd.cli.details import DETAILS
from hookd.cli.main import build_parser
from hookd.mcp.server import _RESOURCES, _TOOLS
from hookd.settings import USER_ONLY, Settings, default_configuration
from tests.manual import reference
from tests.manual.reference import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
DEFAULTS = (ROOT / "config/hookd.toml").read_text()
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def setting_names(struct, above=""):
    for field in struct.fields:
        inner = getattr(field.type, "item_type", field.type)
        if isinstance(inner, msgspec.inspect.StructType):
            yield from setting_names(inner, f"{above}{field.name}.")
        else:
            yield above + field.name


@each_page
def test_links_and_anchors_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {ROOT / link for link in links(PAGES[0])}


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text() == reference.render(), "run python -m tests.manual.reference"


def test_each_longer_help_is_printed_by_its_command():
    commands = reference.subcommands(build_parser())
    for name, details in DETAILS.items():
        parser = commands.get(name) or reference.subcommands(commands["guards"])[name]
        assert details.strip() in parser.format_help()


def test_the_commands_in_examples_parse():
    scripts = "".join(script for page in PAGES for script in examples(page, "sh")).replace("\\\n", "")
    commands = [line for line in scripts.splitlines() if line.startswith("hookd ")]
    assert commands
    for command in commands:
        build_parser().parse_args(shlex.split(command, comments=True)[1:])


def test_the_settings_reference_lists_every_setting():
    with_shared = re.sub(r"^# (?=\[\[shared|\w+ = )", "", DEFAULTS, flags=re.M)
    table = tomllib.loads(with_shared)
    [table["shared"]] = table["shared"]
    for name in setting_names(msgspec.inspect.type_info(Settings)):
        value = table
        for part in name.split("."):
            assert part in value, name
            value = value[part]


def test_the_settings_reference_marks_what_a_project_cannot_set():
    marked = re.findall(r"User only\.\n(?:# )?\[*(\w+)", DEFAULTS)
    assert sorted(marked) == sorted(name.rpartition(".")[2] for name in USER_ONLY)


def test_the_settings_in_examples_are_accepted(tmp_path):
    texts = [text for page in PAGES for text in examples(page, "toml")]
    assert texts
    for text in texts:
        if "[[guard]]" in text:
            assert parse_guard_file("a.toml", text.encode()).guards
            continue
        (tmp_path / "config.toml").write_text(text)
        configuration = default_configuration()
        configuration.apply(tmp_path / "config.toml", trusted=True)
        assert configuration.problems == []


def test_every_mcp_tool_and_resource_is_listed():
    section = prose(ROOT / "docs/conversations.md").partition("## MCP tools")[2]
    rows = "".join(line for line in section.splitlines() if line.startswith("|"))
    assert set(re.findall(r"`(\w+)`", rows)) == {tool.__name__ for tool, _, _ in _TOOLS}
    assert set(re.findall(r"`(hookd://.*?)`", section)) == set(_RESOURCES)
