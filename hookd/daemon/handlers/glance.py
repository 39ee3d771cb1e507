"""What the status line shows."""

from hookd import paths
from hookd.daemon.controls import read_controls
from hookd.daemon.dispatch import handles
from hookd.daemon.project import Project
from hookd.daemon.services import Services
from hookd.protocol.glance import Glance, Glimpse
from hookd.recall.block import shortened

_LONGEST_NAME = 40


@handles(Glance)
def glance(services: Services, request: Glance) -> Glimpse:
    root = paths.project_root(request.folder)
    project = next((each for each in services.projects.all() if each.root == root), None)
    if project is None:
        return Glimpse(paused=read_controls(root).paused)
    return Glimpse(
        paused=project.controls.paused,
        records=len(project.corpus().records),
        indexing=any(not folder.scanned.is_set() for folder in project.folders)
        or any(map(services.embedder.pending, project.shelves())),
        last_surfaced=_last_surfaced(project, request.conversation),
    )


def _last_surfaced(project: Project, conversation: str) -> str:
    ids = project.last_surfaced.get(conversation) or ()
    record = next((found for each in ids for shelf in project.shelves() if (found := shelf.get(each))), None)
    return shortened(record.title or record.source, _LONGEST_NAME) if record else ""
