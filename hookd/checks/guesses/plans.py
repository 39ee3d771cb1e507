"""Splits a plan into its steps, and finds the decisions that bear on each.

A step is prose, like a prompt, so the gate for prompts judges it. It is also searched for direct evidence, as
an edit is: the name of a tool that a record rejects.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from hookd.checks.guesses.additions import Additions
from hookd.checks.guesses.finding import BAR, Finding
from hookd.checks.guesses.judge import direct_findings
from hookd.checks.guesses.names import NAME, code_terms, prose_terms, term_of
from hookd.checks.guesses.rivals import is_unmistakable_tool
from hookd.checks.guesses.scan import NameCounts
from hookd.checks.packages.commands import installed_by
from hookd.recall.catalog import Catalog
from hookd.recall.files import is_binding
from hookd.recall.precedence import shortlist
from hookd.recall.ranking.gate import judge
from hookd.recall.ranking.query import read_prompt
from hookd.recall.ranking.query_embedder import COMMAND_WAIT_SECONDS, QueryEmbedder
from hookd.records import Kind, Record, is_in_force
from hookd.text.format import shorten
from hookd.text.markdown import opening_fence, strip_markdown
from hookd.text.sentences import sentences_of

MOST_RECORDS = 5
MOST_STEPS = 60

_MOST_MEMORY_STEPS = 5
_LONGEST_PLAN = 100_000
_LONGEST_STEP = 2000
_QUERY_CHARACTERS = 320
_NAME_CHARACTERS = 60

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +")
_NUMBER = re.compile(r"[#*\s]*(?:(?:step|phase|task|part) +(\d{1,3})\b[.:)]?|(\d{1,3})[.)])", re.IGNORECASE)
_NOT_PLANNED = re.compile(
    r"non-?goals?|out of scope|alternatives?|rejected|not (?:doing|chang)", re.IGNORECASE
)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
# The part of a sentence that says what a step avoids, or does away with.
_DENIED = re.compile(
    r"(?:n't|\b(?:no|not|never|without|instead of|rather than|avoid|stop using|uninstall|delete|drop"
    r"|remov(?:e|ing)|replac(?:e|es|ing)|away from|from(?=[^,;]* to )))\b"
    r"(?:(?! (?:with|by|to) )[^,;:.])*",
    re.IGNORECASE,
)


@dataclass
class Step:
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)[:_LONGEST_STEP]

    @property
    def name(self) -> str:
        """Such as `Step 2 ("Add a queue")`. The words tell apart two lists that both have a step 2."""
        number = _NUMBER.match(self.lines[0])
        words = shorten(strip_markdown(self.lines[0][number.end() if number else 0 :]), _NAME_CHARACTERS)
        return f'Step {number[1] or number[2]} ("{words}")' if number else f'The step "{words}"'


def steps_of(plan: str) -> list[Step]:
    """Return the steps: each section with a numbered heading, and elsewhere each list item or paragraph."""
    steps: list[Step] = []
    fence = ""
    step_depth = skipped_depth = 0  # The level of the heading of a numbered section, or of an ignored one.
    is_open = is_after_blank = False
    for line in plan[:_LONGEST_PLAN].split("\n"):
        heading = None if fence else _HEADING.match(line)
        if heading:
            depth = len(heading[1])
            if not 0 < skipped_depth < depth:
                skipped_depth = depth if _NOT_PLANNED.match(heading[2]) else 0
            if not 0 < step_depth < depth:
                step_depth, is_open = depth if _NUMBER.match(line) else 0, False
        elif not (fence or step_depth or line[:1].isspace() or opening_fence(line)):
            is_open = is_open and not (_ITEM.match(line) or (is_after_blank and line))
        if line.strip() and not skipped_depth and (step_depth or not heading):
            if not is_open:
                steps.append(Step())
            steps[-1].lines.append(line)
            is_open = True
        fence = ("" if line.strip().startswith(fence) else fence) if fence else opening_fence(line.lstrip())
        is_after_blank = not line.strip()
    return steps


def judge_plan(
    catalog: Catalog,
    steps: Sequence[Step],
    counts: NameCounts,
    embedder: QueryEmbedder,
    deadline: float,
    is_wanted: Callable[[Record], bool] = is_binding,
) -> list[Finding]:
    """Return the findings for a plan, surest first. Steps that there is no time for are left out."""
    steps = steps[:MOST_STEPS]
    queries = [read_prompt(shorten(" ".join(sentences_of(step.text)), _QUERY_CHARACTERS)) for step in steps]
    asked = [(s, q, embedder.begin(q.texts, deadline)) for s, q in zip(steps, queries, strict=True) if q]
    found = [
        finding
        for step in steps
        if time.monotonic() < deadline
        for finding in direct_findings(catalog, _additions_of(step), counts)
    ]
    for step, query, vectors in asked:
        if time.monotonic() < deadline:
            judgement = judge(catalog.corpus, query, vectors, catalog.settings.eagerness)
            chosen = shortlist(catalog, judgement.candidates, query.request, {}).choices
            found += [
                Finding(
                    choice.record,
                    f"{step.name}: this record may bear on it.",
                    max(choice.relevance, BAR),
                    passage=choice.passage,
                    replaces=choice.replaces,
                    terms=frozenset(query.terms),
                )
                for choice in chosen
                if is_wanted(choice.record)
            ][:1]
        vectors.abandon()
    return sorted(found, key=lambda finding: -finding.score)


def decision_on_subject(
    before: Catalog, after: Catalog, memory: Record, counts: NameCounts, embedder: QueryEmbedder
) -> Record | None:
    """Return the accepted decision that a memory bears on most, as if it were a step of a plan.

    The catalogs are from before and after it was saved, so a decision that it supersedes is not named.
    """
    if not before.corpus.records:
        return None
    steps = steps_of("\n".join(passage.text for passage in memory.passages))[:_MOST_MEMORY_STEPS]

    def is_accepted(record: Record) -> bool:
        is_decision = record.kind is Kind.DECISION and record.id != memory.id
        return is_decision and is_in_force(after.status(record), record.status_note)

    findings = judge_plan(
        before, steps, counts, embedder, time.monotonic() + COMMAND_WAIT_SECONDS, is_accepted
    )
    return next((each.record for each in findings if each.is_shown and is_accepted(each.record)), None)


def _additions_of(step: Step) -> Additions:
    """Describe a step by the names that it proposes to use."""
    spans = _CODE_SPAN.findall(step.text)
    commands = [*spans, *(line.strip() for line in step.lines)]
    names = list(
        dict.fromkeys(_proposed_names(step, {name for span in spans for name in NAME.findall(span)}))
    )
    packages = [package for command in commands for package in installed_by(command)]
    return Additions(f"{step.name} uses", names, code_terms(names), packages, mentioned=names)


def _proposed_names(step: Step, written_as_code: set[str]) -> Iterator[str]:
    """Yield the words that look like names, except where the step says to avoid or remove them."""
    for sentence in sentences_of(step.text):
        avoided = prose_terms("\n\n".join(_DENIED.findall(sentence))).all
        for position, name in enumerate(NAME.findall(sentence)):
            term = term_of(name)
            is_capitalised = not (name if position else name[1:]).islower()
            if (
                name in written_as_code or is_capitalised or is_unmistakable_tool(term)
            ) and term not in avoided:
                yield name
