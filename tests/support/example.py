"""The bundled example project, as a test's own."""

import shutil

from hookd import paths
from hookd.agents.claude.demo import PROMPT

MONEY_PROMPT = PROMPT
MONEY = 'source="docs/adr/0004-money-as-integer-cents.md"'
WEBHOOKS = 'source="docs/adr/0005-idempotent-payment-webhooks.md"'
SESSIONS = 'source="docs/adr/0003-sessions-in-cookies.md"'


def example_project(home):
    root = home.project()
    shutil.copytree(paths.bundled("examples/shop"), root, dirs_exist_ok=True)
    return root
