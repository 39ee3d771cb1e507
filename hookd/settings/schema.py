"""The shape of the settings. Their defaults and meanings are in config/hookd.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Intent = Literal["how-to", "troubleshooting", "location", "explanation", "comparison", "general"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]

USER_ONLY = ("index.auto_memory", "model", "detector", "daemon", "team", "shared")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class IndexSettings(Section, frozen=True):
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    auto_memory: bool


class RecallSettings(Section, frozen=True):
    eagerness: Annotated[float, Meta(ge=0, le=1)]
    max_memories: Annotated[int, Meta(ge=1, le=20)]
    max_characters: Annotated[int, Meta(ge=400, le=10_000)]
    standing_tokens: Annotated[int, Meta(ge=0, le=2_400)]
    intent_weights: dict[Intent, dict[str, Positive]]


class SurfaceSettings(Section, frozen=True):
    prompts: bool
    briefing: bool
    files: bool
    failures: bool
    subagents: bool
    spec_folder_gate: bool


class ModelSettings(Section, frozen=True):
    name: str
    file: str
    reranker: str


class DetectorSettings(Section, frozen=True):
    url: str
    api: Literal["anthropic", "openai"]
    model: str
    key_file: str
    timeout_ms: Annotated[int, Meta(ge=1, le=60_000)]


class DaemonSettings(Section, frozen=True):
    idle_minutes: Positive
    rescan_seconds: Positive


class TeamSettings(Section, frozen=True):
    uri: str
    name: str
    endpoint: str
    region: str
    credentials_file: str
    profile: str
    poll_seconds: Positive


class SharedFolder(Section, frozen=True):
    path: Annotated[str, Meta(pattern="^[~/]")]
    name: str = ""
    projects: tuple[str, ...] = ()


class Settings(Section, frozen=True):
    index: IndexSettings
    recall: RecallSettings
    surface: SurfaceSettings
    model: ModelSettings
    detector: DetectorSettings
    daemon: DaemonSettings
    team: TeamSettings
    shared: tuple[SharedFolder, ...] = ()
