"""Scoring surfacing on labelled prompts."""

from collections.abc import Generator

from hookd.daemon.backlog import until_embedded
from hookd.daemon.dispatch import handles
from hookd.daemon.handlers.why import consider
from hookd.daemon.occasions.moment import library_of
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.recall import Evaluate, Scores
from hookd.protocol.wire import Progress
from hookd.recall.block import Memory
from hookd.recall.conversation import Conversation
from hookd.recall.evaluation import run_trial, score


@handles(Evaluate)
def evaluate(services: Services, request: Evaluate) -> Generator[Progress, None, Scores]:
    if not request.prompts:
        raise HookdError("there are no prompts to score; write one JSON object a line")
    project = services.projects.open_scanned(request.folder)
    yield from until_embedded(services, project)  # scores on a part of the vectors would not repeat
    library = library_of(project)

    def ask(prompt: str, conversation: Conversation) -> list[Memory]:
        found = consider(services, project, prompt, conversation)
        return found.memories if found else []

    trials = []
    for done, label in enumerate(request.prompts):
        yield Progress("Scoring", done, len(request.prompts))
        trials.append(run_trial(library, label, ask))
    return score(library, trials)
