"""Handles `hookd feedback`."""

from hookd.daemon.commands.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.errors import HookdError
from hookd.protocol.feedback import FeedbackGiven, GiveFeedback, RatedRecord


@handles(GiveFeedback)
def give_feedback(services: Services, request: GiveFeedback) -> FeedbackGiven:
    project = services.projects.open_scanned(request)
    feedback, named = project.feedback, _ids_named(project, request)
    if request.verdict == "undo":
        if not (ids := feedback.undo(named)):
            raise HookdError("there is no such feedback to undo; hookd report lists what has been given")
        occasion = ""
    elif showing := feedback.last_showing(named):
        feedback.vote(showing, is_good=request.verdict == "good")
        ids, occasion = list(showing.subjects), showing.occasion
    elif named:
        raise HookdError(
            f"{request.name} has not been shown for a prompt or a tool call lately; "
            "see hookd log, or silence it with hookd mute"
        )
    else:
        raise HookdError("nothing has been shown for a prompt or a tool call here yet; try again once it has")
    return FeedbackGiven(
        verdict=request.verdict, occasion=occasion, records=[_rated(project, key) for key in ids]
    )


def _ids_named(project: Project, request: GiveFeedback) -> set[str] | None:
    if not request.name:
        return None
    feedback = project.feedback.current
    if request.name in feedback.good | feedback.bad:  # It may have been deleted since.
        return {request.name}
    return {record.id for record in project.find(request.name, request.folder)}


def _rated(project: Project, record_id: str) -> RatedRecord:
    record, feedback = project.get(record_id), project.feedback.current
    return RatedRecord(
        id=record_id,
        source=record.source if record else record_id,
        title=record.title if record else "",
        good=feedback.good[record_id],
        bad=feedback.bad[record_id],
        raised_bar=feedback.raised_bar(record_id),
    )
