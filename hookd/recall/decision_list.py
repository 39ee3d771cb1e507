"""Writes the decision list, which tells an agent at the start which decisions there are, in a line each.

    In "docs/adr/":
    - ADR-4 "Money": "Store every amount as whole cents. Chosen over: Decimal; float"

With less room, the proposals and rejected ideas go first, then the gists, and then the titles that matter
least. A record's words always stand between double quotes, and hookd's own words outside them.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from hookd.index.corpus import Corpus
from hookd.recall.catalog import Catalog, lineage_of
from hookd.recall.files import claims_on
from hookd.recall.gist import FILLER, gist_of
from hookd.recall.render.block import as_text, quoted, size
from hookd.records import Kind, Record, Status, Tier, is_in_force, is_retired
from hookd.text.clean import one_line, without_comments
from hookd.text.format import counted, shorten
from hookd.text.markdown import FENCED_CODE, strip_markdown
from hookd.text.terms import terms

INTRODUCTION = (
    "The project's decisions, one to a line. Read a decision before work that it bears on, "
    "and say so if a request conflicts with one."
)

_LONGEST_TITLE = 110
_MOST_PLACES_NAMED = 3
_MOST_TOPICS = 40
_TOPIC_SHARE = 0.08  # Of the room.
_TIER_ORDER = {Tier.CONSTITUTIONAL: 2, Tier.CRITICAL: 2, Tier.IMPORTANT: 1}

_PLAIN_NAME = re.compile(r"[\w./:-]+")
_DOUBLE_QUOTES = re.compile('["“”„‟＂″〝〞〟]')
_TOPIC = re.compile(r"[^\W\d_][^\W_]{2,29}")
_LABEL = re.compile(r"\b([a-z]+)[- #]*0*(\d{1,5})\b")
_FILE_NAME = re.compile(r"[\w.-]{1,200}\.[a-z]{2,8}\b")
# "Use PostgreSQL" and "Sessions are cookies" say what was decided, and "Database choice" does not.
_STATEMENT = re.compile(
    r"^(?:use|using|adopt|add|keep|store|run|move|migrate|switch|replace|remove|drop|prefer|allow|require"
    r"|disable|deprecate|record|build|deploy|host|implement|introduce|make|rely|split|merge)\b"
    r"|\b(?:is|are|must|should|will|not|no|never|over|instead|as)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Focus:
    """What the agent is likely to work on. It decides which titles stay when not all of them fit."""

    changed: tuple[str, ...] = ()  # The files changed on this branch.
    folder: str = ""  # Where in the project the agent was started.
    used: frozenset[str] = frozenset()  # The ids of the records that were opened or cited before.


@dataclass(frozen=True)
class _Line:
    record: Record
    place: str  # Its folder or, if its file holds several decisions, that file. A captured memory has none.
    name: str  # The shortest name by which it can be found there.
    title: str
    status: str  # It is empty for a decision in force.
    decided: str = ""
    ruled_out: str = ""

    @cached_property
    def text(self) -> str:
        gist = ". ".join(filter(None, (self.decided, self.ruled_out))).replace("…. ", "… ")
        words = ": ".join(_in_quotes(part) for part in (self.title, gist) if part)
        name = self.name if _PLAIN_NAME.fullmatch(self.name) else self.name and quoted(self.name)
        remark = self.status or ("see its status" if self.record.status_note else "")
        return " ".join(filter(None, ("-", name, remark and f"({remark})", words)))

    @property
    def cost(self) -> int:
        """This is not cached, because agents that count in different units share the line."""
        return size(self.text) + 1

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(terms(self.title)) - FILLER


class DecisionList:
    """The decisions that one reader may be told of.

    `instructions` has the text of each file that the agent has loaded by itself, by its path. `find_focus`
    may be slow, and is called only if the titles do not all fit.
    """

    def __init__(
        self,
        catalog: Catalog,
        instructions: Mapping[str, str] | None = None,
        find_focus: Callable[[], Focus] = Focus,
    ) -> None:
        self._corpus, self._find_focus = catalog.corpus, find_focus
        lines = [line for line in catalog.corpus.derived(_lines_of) if not catalog.why_hidden(line.record)]
        known = {path: _listed_in(text, lines) for path, text in (instructions or {}).items()}
        known_ids = set[str]().union(*known.values())
        files = _named([path for path, ids in known.items() if ids])
        self._elsewhere = [f"Listed in {files}, and not here: {len(known_ids)}."] if known_ids else []
        self._lines = [line for line in lines if line.record.id not in known_ids]
        self._in_force = [line for line in self._lines if not line.status]

    def within(self, room: int) -> list[str]:
        """Return the lines of the list, which cost no more than `room`."""
        if not self._lines:
            return []
        spare = room - cost_of(self._written(self._in_force))
        if spare < 0:
            return self._most_important(room)
        chosen, is_whole = _with_gists(self._in_force, spare)
        if is_whole:  # What was rejected says more about what not to do than what is only proposed.
            others = [line for line in self._lines if line.status]
            others.sort(key=lambda line: line.status != Status.REJECTED)
            chosen = self._extended(chosen, others, room)
            by_file_name = self._written(list(map(_with_file_name, chosen)))
            if cost_of(by_file_name) <= room:
                return by_file_name
        return self._written(chosen)

    def _most_important(self, room: int) -> list[str]:
        topic_room = int(room * _TOPIC_SHARE)
        lines = self._written(self._extended([], self._ranked, room - topic_room), topic_room)
        return lines if cost_of(lines) <= room else []

    def _extended(self, chosen: list[_Line], more: list[_Line], room: int) -> list[_Line]:
        """Add lines from the start of `more` for as long as the list fits."""
        most = room // min((line.cost for line in more), default=1)
        low, high = 0, min(len(more), most)
        if cost_of(self._written(chosen + more[:high])) <= room:
            low = high
        while low < high:
            middle = (low + high + 1) // 2
            fits = cost_of(self._written(chosen + more[:middle])) <= room
            low, high = (middle, high) if fits else (low, middle - 1)
        return chosen + more[:low]

    @cached_property
    def _ranked(self) -> list[_Line]:
        """The decisions in force, the most important first. Among equals, each folder's latest are."""
        focus = self._find_focus()
        paths = [*focus.changed, *([f"{focus.folder}/"] if focus.folder else [])]
        claims = (claim for path in paths for claim in claims_on(self._corpus, path))
        claimed = {claim.record.id for claim in claims if not claim.objection}
        path_terms = set(terms(" ".join(re.sub(r"\.\w+$|[\W_]", " ", path) for path in paths)))
        titles_with = Counter(term for line in self._in_force for term in line.title_terms & path_terms)
        places = (list(lines) for _, lines in groupby(self._in_force, key=lambda line: line.place))
        later_ones = {line.record.id: count for lines in places for count, line in enumerate(reversed(lines))}

        def importance(line: _Line) -> tuple[bool, int, bool, float, bool, int]:
            record = line.record
            is_in_package = bool(focus.folder) and _is_kept_for(record.source, focus.folder)
            return (
                record.id in claimed or is_in_package,
                _TIER_ORDER.get(record.tier, 0),
                record.id in focus.used,
                sum(1 / titles_with[term] for term in sorted(line.title_terms & path_terms)),
                not record.spec_folder,  # One that was made for a single feature seldom binds the rest.
                -later_ones[record.id],
            )

        return sorted(self._in_force, key=importance, reverse=True)

    def _written(self, chosen: list[_Line], topic_room: int = 0) -> list[str]:
        by_id = {line.record.id: line for line in chosen}
        lines, place = [INTRODUCTION], None
        for line in filter(None, (by_id.get(each.record.id) for each in self._lines)):
            if line.place != place:
                place = line.place
                lines.append(f"In {quoted(place)}:" if place else "Remembered, for `hookd show`:")
            lines.append(line.text)
        if left_out := [line for line in self._lines if line.record.id not in by_id]:
            lines.append(_on_the_rest(left_out, topic_room))
        return lines + self._elsewhere


def cost_of(lines: Iterable[str]) -> int:
    """Return the number of units that some lines add to a block."""
    return sum(size(line) + 1 for line in lines)


def _in_quotes(text: str) -> str:
    """Unlike `quoted`, this keeps "a < b && c" as it is written."""
    return '"' + as_text(_DOUBLE_QUOTES.sub("'", text)) + '"'


def _lines_of(corpus: Corpus) -> list[_Line]:
    """Return a line with no gist for each decision that may be listed, in the order of the list."""
    lineage = corpus.derived(lineage_of)
    decisions = [record for record in corpus.records if record.kind is Kind.DECISION]
    labels = Counter((_place_of(record), record.label) for record in decisions)
    lines = []
    for record in decisions:
        status, place = lineage.status(record), _place_of(record)
        if is_retired(status) and status is not Status.REJECTED:
            continue
        if record.is_memory and record.is_always_on_rule:  # It is quoted whole, among the rules.
            continue
        remark = "" if is_in_force(status, record.status_note) else status or "status unclear"
        name = _name_of(record, has_own_label=labels[place, record.label] == 1)
        title = shorten(one_line(record.title), _LONGEST_TITLE, at_word=True)
        lines.append(_Line(record, place, name, title, remark))
    return sorted(lines, key=_position)


def _position(line: _Line) -> tuple[bool, str, str, int]:
    """The project's own come first, and "2-a.md" comes before "10-b.md"."""
    record = line.record
    source = re.sub(r"\d+", lambda number: number[0].zfill(8), record.source)
    start = record.passages[0].start_line if record.passages else 0
    return bool(record.origin) or record.is_captured, line.place, source, start


def _place_of(record: Record) -> str:
    if record.is_captured:
        return ""
    return record.source if record.id != record.source else f"{posixpath.dirname(record.source) or '.'}/"


def _name_of(record: Record, has_own_label: bool) -> str:
    """A label stands for a file only if the file's name has its number, as 0004-money.md has for ADR-4."""
    if record.is_captured or record.id != record.source:
        return record.source if record.is_captured else record.label
    name, label = posixpath.basename(record.source), _LABEL.fullmatch(record.label.lower())
    return record.label if has_own_label and label and re.match(rf"\D*0*{label[2]}(?!\d)", name) else name


def _with_file_name(line: _Line) -> _Line:
    """A file's name is longer than its label, but the agent can open it at once."""
    return replace(line, name=_name_of(line.record, has_own_label=False))


def _with_gists(lines: list[_Line], room: int) -> tuple[list[_Line], bool]:
    """Add as much of the gists as fits, and tell whether that was all.

    First comes what was decided under a title that does not say, then what was ruled out, then the rest.
    """
    additions = []
    for number, line in enumerate(lines):
        gist = gist_of(line.record)
        additions += [(2 if _STATEMENT.search(line.title) else 0, size(gist.decided), number, "decided")]
        additions += [(1, size(gist.ruled_out), number, "ruled_out")]
    lines, is_whole = list(lines), True
    for _, _, number, part in sorted(additions):
        line, gist = lines[number], gist_of(lines[number].record)
        if part == "decided":
            longer = replace(line, decided=gist.decided)
        else:  # "Chosen over: MySQL" makes no sense unless the line says what was chosen.
            decided = line.decided if _STATEMENT.search(line.title) else gist.decided
            longer = replace(line, decided=decided, ruled_out=gist.ruled_out)
        if line.record.is_captured and (longer.decided or longer.ruled_out.startswith(line.title[:-1])):
            longer = replace(longer, title="")  # Its title is only the first words of its text.
        if longer.cost - line.cost <= room:
            lines[number], room = longer, room - (longer.cost - line.cost)
        else:
            is_whole = False
    return lines, is_whole


def _is_kept_for(source: str, folder: str) -> bool:
    """Tell whether a record lies in the package that a folder is in, as api/docs/adr/1.md for api/src."""
    package = re.split(r"(?:^|/)(?:docs?|documentation|adrs?|decisions)/", source, maxsplit=1)[0]
    return source.startswith(f"{folder}/") or f"{folder}/".startswith(f"{package}/")


def _on_the_rest(left_out: list[_Line], topic_room: int) -> str:
    in_force = [line for line in left_out if not line.status]
    others = len(left_out) - len(in_force)
    counts = [f"{counted(len(in_force), 'more decision')} in force"] if in_force else []
    counts += [f"{others:,} proposed, rejected or of unclear status"] if others else []
    places = Counter(line.place for line in left_out if line.place)
    where = f", in {_named([place for place, _ in places.most_common()])}" if places else ""
    sentence = f"Not listed: {' and '.join(counts)}{where}. `hookd search QUERY` finds them."
    topics = _topics(in_force) if topic_room else []
    while topics and size(ending := f" Their topics include {quoted(', '.join(topics))}.") > topic_room:
        topics.pop()
    return sentence + ending if topics else sentence


def _topics(lines: list[_Line]) -> list[str]:
    """Return the words that most of these titles have, the commonest first."""
    words = Counter(word for line in lines for word in dict.fromkeys(_TOPIC.findall(line.title.lower())))
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word, times in words.most_common():
        for term in set(terms(word)[:1]) - FILLER:
            spellings.setdefault(term, word)
            counts[term] += times
    return [spellings[term] for term, _ in counts.most_common(_MOST_TOPICS)]


def _named(places: list[str]) -> str:
    more = len(places) - _MOST_PLACES_NAMED
    names = ", ".join(map(quoted, places[:_MOST_PLACES_NAMED]))
    return f"{names} and {counted(more, 'other place')}" if more > 0 else names


def _listed_in(instructions: str, lines: list[_Line]) -> set[str]:
    """Return the ids of the decisions that an instruction file lists.

    A line lists a decision if it has its name and its title, or starts with its name and goes on to say
    what was decided. "ADR-4: read this first" does neither. A name that two decisions share is ignored.
    """
    by_name: dict[str, list[_Line]] = {}
    for line in lines:
        for name in _names_in(f"{line.record.label} {posixpath.basename(line.record.id)}"):
            by_name.setdefault(name, []).append(line)
    listed = set()
    for written in FENCED_CODE.sub("", without_comments(instructions)).splitlines():
        for name in _names_in(written):
            if len(named := by_name.get(name, [])) == 1:
                plain = strip_markdown(written)
                first, _, rest = re.sub(r"^([A-Za-z]+) (?=\d)", r"\1-", plain).partition(" ")
                is_entry = name in _names_in(first) and written[0] in "-*+|123456789"
                if (is_entry and _sums_up(rest, named[0].record)) or named[
                    0
                ].title.casefold() in plain.casefold():
                    listed.add(named[0].record.id)
    return listed


def _sums_up(text: str, record: Record) -> bool:
    shared = set(terms(text)) & set(terms(" ".join([record.title, *gist_of(record)])))
    return len(shared - FILLER) > 1


def _names_in(text: str) -> set[str]:
    """Return the file names in a text, and its labels in one spelling: "ADR 007" gives "adr-7"."""
    text = text.lower()
    return {*_FILE_NAME.findall(text), *map("-".join, _LABEL.findall(text))}
