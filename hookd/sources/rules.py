"""When a rule applies: always, to some files, when it is relevant, or when it is asked for."""

from msgspec.structs import replace

from hookd.records import Record, Status, Tier


def always(record: Record, home: str) -> Record:
    """`home` is the folder that the rule belongs to. One package's rule does not stand over the project."""
    if home:
        return replace(record, governs=(f"{home}/**",))
    is_in_force = record.tier is Tier.NORMAL and record.status in (None, Status.ACCEPTED, Status.PROPOSED)
    return replace(record, tier=Tier.CONSTITUTIONAL if is_in_force else record.tier, governs=())


def for_files(record: Record, home: str, globs: tuple[str, ...]) -> Record:
    if home:
        globs = tuple(_under(home, glob) for glob in globs)
    return replace(record, governs=globs)


def home_of(path: str, marker: str) -> str | None:
    """The folder that holds a tool's own, such as ".kiro/steering/"; None if the path is not in one."""
    home, found, _ = f"/{path}".partition(f"/{marker}")
    return home.lstrip("/") if found else None


def _under(home: str, glob: str) -> str:
    if glob.startswith(f"{home}/"):
        return glob
    return f"{home}/{glob.lstrip('/')}" if "/" in glob else f"{home}/**/{glob}"
