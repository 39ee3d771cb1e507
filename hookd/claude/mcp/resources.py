"""The resources. Each docstring here is what the model reads."""

from hookd.claude.mcp.daemon import ask, project_folder
from hookd.claude.mcp.replies import QUOTED, listing, record_page
from hookd.protocol.records import Show, TopicRecords, Topics


async def topics() -> str:
    """The topics of this project's records, with how many each has, the largest first."""
    return listing("topics", await ask(Topics(folder=project_folder())), notice=QUOTED)


async def topic(topic: str) -> str:
    """The records that are filed under one topic."""
    return listing("records", await ask(TopicRecords(folder=project_folder(), topic=topic)), notice=QUOTED)


async def memory(id: str) -> str:
    """One record: a saved memory by its id, or a document by its label or percent-encoded source."""
    return record_page(await ask(Show(folder=project_folder(), name=id)))
