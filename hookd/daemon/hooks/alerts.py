"""Puts what guards have found into words, for the agent and for the person."""

from collections.abc import Sequence

from hookd.checks.guards.engine import Breach
from hookd.daemon.hooks.guarding import Guarding
from hookd.daemon.project import Project
from hookd.feedback.store import GUARD_PREFIX
from hookd.recall.conversation import Conversation
from hookd.recall.render.block import Citation, cost
from hookd.text.clean import one_line
from hookd.text.format import counted, shorten
from hookd.text.redact import redact

_MEND = "Mend each conflict, or tell the user why it has to stay."
_MORE = "More guards have fired than fit here. `hookd check --guards-only` lists them all."
_SUBJECT = "guard"  # What feedback on an alert is about, besides its guard and its file.
_MOST_PLACES = 5  # For one guard.
_LONGEST_LINE = 300


class Alerts:
    """The breaches in a ledger that one answer is to tell of. Each guard comes once for each file."""

    def __init__(
        self, guarding: Guarding, project: Project, conversation: Conversation, subagent: str, deadline: float
    ) -> None:
        self._guarding, self._project, self._subagent = guarding, project, subagent
        self.citations: list[Citation] = []
        self.remarks: list[str] = []
        self._told: list[Breach] = []
        self._waived: list[Breach] = []
        if untold := guarding.ledger.untold(subagent):
            fresh = [breach for breach in untold if self._is_news(breach, conversation)]
            guarding.ledger.remove(subagent, set(untold) - set(fresh))
            self._waived = [breach for breach in fresh if breach.waiver]
            fitting = self._fitting([breach for breach in fresh if not breach.waiver])
            # A parallel tool call may be about to tell of some.
            free = conversation.reserve([self._citation([breach]) for breach in fitting], deadline)
            terms = {term for citation in free for term in citation.warns_of}
            self._told = [breach for breach in fitting if _term(breach) in terms]
            self.citations = list(map(self._citation, _by_guard(self._told)))
            self.remarks += [_MEND] if any(citation.is_conflict for citation in self.citations) else []

    def __bool__(self) -> bool:
        return bool(self._told or self._waived)

    @property
    def occasion(self) -> str:
        return "edit" if any(breach.path for breach in (*self._told, *self._waived)) else "command"

    @property
    def message(self) -> str:
        """The line that tells the person of a waiver, of which the agent hears nothing."""
        if not self._waived:
            return ""
        first = self._waived[0]
        return _line(
            f"guard {first.guard.id} is waived at {first.place}: {redact(first.waiver)}", self._waived
        )

    def note_told(self) -> None:
        ledger, feedback = self._guarding.ledger, self._project.feedback
        ledger.remove(self._subagent, [*self._told, *self._waived])
        ledger.told_waivers.update((breach.guard.id, breach.path) for breach in self._waived)
        feedback.note_use([GUARD_PREFIX + breach.guard.id for breach in self._told], "caught")
        feedback.note_use([GUARD_PREFIX + breach.guard.id for breach in self._waived], "waived")
        feedback.note_use({each.record.id for each in self.citations if each.is_conflict}, self.occasion)
        terms: dict[str, list[str]] = {}
        for citation in self.citations:
            terms.setdefault(citation.record.id, []).extend(citation.warns_of)
        if terms:
            feedback.note_shown(self.occasion, _SUBJECT, terms)

    def _is_news(self, breach: Breach, conversation: Conversation) -> bool:
        if not self._guarding.may_tell(breach.guard):
            return False
        if breach.waiver:
            return (breach.guard.id, breach.path) not in self._guarding.ledger.told_waivers
        record, term = self._guarding.rulebook.rule(breach.guard.source).record, _term(breach)
        is_unwanted = self._project.feedback.current.why_unwanted(record, _SUBJECT, term)
        return not (is_unwanted or conversation.was_warned(record, term))

    def _fitting(self, breaches: list[Breach]) -> list[Breach]:
        """What does not fit stays in the ledger, for the next answer."""
        fitting, room = [], self._project.catalog().room([_MEND, _MORE])
        for own in _by_guard(breaches):
            if (room := room - cost(self._citation(own))) < 0:
                self.remarks.append(_MORE)
                break
            fitting += own
        return fitting

    def _citation(self, breaches: list[Breach]) -> Citation:
        guard, is_conflict = breaches[0].guard, _is_certain(breaches[0])
        record, status, _ = self._guarding.rulebook.rule(guard.source)
        lines = [
            redact(guard.say.strip()),
            *(_evidence(breach, is_conflict) for breach in breaches[:_MOST_PLACES]),
        ]
        if len(breaches) > _MOST_PLACES:
            lines.append(f"The same holds for {counted(len(breaches) - _MOST_PLACES, 'more file')}.")
        terms = tuple(map(_term, breaches))
        return Citation(record, status, "\n".join(lines), {}, terms, is_conflict, guard=guard.id)


def describe_conflicts(breaches: Sequence[Breach], state: str) -> str:
    """Return one line for the person, such as "hookd: a.py:3 still breaks guard x (ADR.md): Use cents."."""
    first = breaches[0]
    subject = first.place or "this command"
    return _line(
        f"{subject} {state} guard {first.guard.id} ({first.guard.source}): {redact(first.guard.say)}",
        breaches,
    )


def _by_guard(breaches: list[Breach]) -> list[list[Breach]]:
    """Group breaches by their guard, with the conflicts first."""
    groups: dict[str, list[Breach]] = {}
    for breach in sorted(breaches, key=lambda breach: not _is_certain(breach)):
        groups.setdefault(breach.guard.id, []).append(breach)
    return list(groups.values())


def _line(text: str, breaches: Sequence[Breach]) -> str:
    others = len({_term(breach) for breach in breaches}) - 1
    return f"hookd: {shorten(one_line(text), _LONGEST_LINE)}" + f" (+{others} more)" * bool(others)


def _is_certain(breach: Breach) -> bool:
    """The other file that a guard asks for may be the agent's next edit."""
    return breach.is_conflict and not breach.guard.unless_changed


def _term(breach: Breach) -> str:
    return f"guard {breach.guard.id} {breach.path}"


def _evidence(breach: Breach, is_conflict: bool) -> str:
    verb = "Broken by" if is_conflict else "This applies to"
    if not breach.path:
        return f"{verb} the command: {breach.quoted}"
    place = one_line(breach.place)
    if not breach.text.strip():
        return f"{verb} the change to {place}."
    return f"{verb} the line {'removed' if breach.is_removed else 'added'} at {place}: {breach.quoted}"
