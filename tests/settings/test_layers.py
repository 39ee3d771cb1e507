import os

import pytest

from hookd.access.policy import Access
from hookd.settings import UNKNOWN_EXCLUSIONS, LiveConfiguration, load_configuration
from tests.support.home import write_files


@pytest.fixture
def load(tmp_path, state):
    def with_files(project=None, user=None):
        files = {"shop/.hookd.toml": project, "state/config.toml": user}
        write_files(tmp_path, {path: content for path, content in files.items() if content is not None})
        return load_configuration(tmp_path / "shop")

    return with_files


def test_the_project_overrides_the_user_who_overrides_the_defaults(load, state):
    configuration = load("[recall]\neagerness = 0.1", "[recall]\neagerness = 0.9\nmax_memories = 5")
    recall = configuration.settings.recall
    assert (recall.eagerness, recall.max_memories, recall.max_characters) == (0.1, 5, 2400)
    assert configuration.origins["recall", "max_memories"] == state / "config.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(load, encoding, newline):
    configuration = load(f'[Index]{newline}Exclude = ["café/"]{newline}'.encode(encoding))
    assert configuration.settings.index.exclude == ("café/",)
    # A UTF-8 file with one stray byte looks just like Windows-1252, so that reading is never silent.
    assert ["stray byte" in each for each in configuration.problems] == [True] * (encoding == "cp1252")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("eagerness = 7", "line 4: recall.eagerness is wrong (Expected `float` <= 1.0)"),
        ('eagerness = "high"', "line 4: recall.eagerness is wrong"),
        ("eagerness = nan", "line 4: recall.eagerness is wrong"),
        ("briefing = true", "line 4: recall.briefing is not a setting; did you mean surface.briefing?"),
        ("eagernes = 1", "line 4: recall.eagernes is not a setting; did you mean recall.eagerness?"),
        ("eagerness.x = 1", "line 4: recall.eagerness.x is wrong"),
    ],
)
def test_a_wrong_key_is_named_with_its_line_and_costs_only_itself(load, line, complaint):
    configuration = load(f"# eagerness = 1\n[recall]\nmax_memories = 1\n{line}\n")
    [problem] = configuration.problems
    assert f".hookd.toml, {complaint}" in problem
    assert (configuration.settings.recall.max_memories, configuration.settings.recall.eagerness) == (1, 0.5)


def test_broken_syntax_names_the_line(load):
    [problem] = load("[recall]\neagerness 1\n").problems
    assert ".hookd.toml" in problem
    assert "line 2" in problem


def test_a_file_that_is_not_text_is_named(load, tmp_path):
    [problem] = load(bytes(range(256)) * 9).problems
    assert problem.startswith(f"{tmp_path / 'shop/.hookd.toml'}: it is binary")


@pytest.mark.parametrize(
    "toml",
    [
        '[detector]\nurl = "http://127.0.0.1:1"',
        '[MODEL]\nname = "someone/model"',
        '[[shared]]\npath = "/etc"',
        'team.uri = "s3://bucket"',
        "index = { auto_memory = true }",
    ],
)
def test_a_project_cannot_name_a_url_a_model_or_an_outside_path(load, toml):
    configuration = load(toml)
    assert "cannot be set by a project" in configuration.problems[0]
    assert configuration.settings == load_configuration().settings


def test_a_projects_file_cannot_be_a_pipe_or_lead_outside(load, tmp_path):
    write_files(tmp_path, {"secret.toml": "secret = 1", "shop/x": ""})
    (tmp_path / "shop/.hookd.toml").symlink_to(tmp_path / "secret.toml")
    assert "leads out of the project" in load().problems[0]
    (tmp_path / "shop/.hookd.toml").unlink()
    os.mkfifo(tmp_path / "shop/.hookd.toml")
    assert "not a plain file" in load().problems[0]


def test_a_live_configuration_follows_its_file(tmp_path, state):
    live = LiveConfiguration(tmp_path)
    assert live.current() is live.current()
    write_files(tmp_path, {".hookd.toml": "surface.files = false"})
    assert live.current().settings.surface.files is False


def test_a_project_adds_to_what_the_user_excludes_and_takes_nothing_back(load, tmp_path):
    settings = load('index.exclude = ["old/", "!mine.md"]', 'index.exclude = ["mine.md"]').settings
    access = Access.of(tmp_path / "shop", settings=settings.index)
    assert list(filter(access.allows, ["old/a.md", "mine.md", "Old/a.md", "a.md"])) == ["a.md"]


@pytest.mark.parametrize(
    "broken",
    [
        "<<<<<<< HEAD",
        'index.exclude = "private/"',
        'index.exlude = ["private/"]',
        'exclude = ["private/"]',
        '[recall]\nexclude = ["private/"]',
        bytes(range(256)),
    ],
)
def test_a_mistake_never_lifts_what_is_excluded(load, state, broken):
    state.mkdir()
    assert load(broken).settings.index.exclude == UNKNOWN_EXCLUSIONS
    load('index.exclude = ["private/"]\nrecall.max_memories = 1')
    configuration = load(broken)
    assert configuration.settings.index.exclude == ("private/",)
    assert (configuration.settings.recall.max_memories, len(configuration.problems)) == (1, 1)


def test_a_damaged_copy_is_no_good_copy(load, state):
    state.mkdir()
    load('index.exclude = ["private/"]')
    [copy] = (state / "settings").iterdir()
    copy.write_bytes(b"")
    assert load("<<<<<<< HEAD").settings.index.exclude == UNKNOWN_EXCLUSIONS
