"""A small project with decisions that a change can go against."""

import subprocess
import uuid

from tests.support.documents import adr
from tests.support.home import write_files

JOBS = "docs/adr/0001-background-jobs.md"
ORM = "docs/adr/0002-orm.md"
KEYS = "docs/adr/0003-iam-roles.md"
POLICY = "docs/adr/0004-gatekeeper.md"
DATES = "docs/adr/0005-dates.md"
TESTS = "docs/adr/0006-component-tests.md"

FILES = {
    JOBS: adr(
        "Run background jobs with RQ",
        "We will use RQ for background jobs, such as sending receipts.\n\n## Alternatives considered\n\n"
        "- Celery: it needs a broker that we would have to operate.\n- Cron scripts: they cannot retry.",
    ),
    ORM: adr("Use TypeORM", "We will use TypeORM to talk to the database."),
    KEYS: adr("Use IAM roles for services", "Services assume IAM roles. We will not use access keys."),
    POLICY: adr("Enforce cluster policy with Gatekeeper", "Admission rules are enforced by Gatekeeper."),
    DATES: "---\nforbids: [moment, utcnow]\n---\n" + adr("Keep dates aware", "Every date has a time zone."),
    TESTS: adr("Test components with Testing Library", "We will use Testing Library instead of Enzyme."),
    "package.json": '{\n  "dependencies": {\n    "typeorm": "^0.3.0"\n  }\n}\n',
    "shop/cart.py": "def total(lines):\n    return sum(line.price for line in lines)\n",
    **{f"web/view{number}.test.js": "import { shallow } from 'enzyme';\n" for number in range(6)},
    **{f"web/clock{number}.js": "import moment from 'moment';\n" for number in range(6)},
}
PLAN = """# Send receipts later

## Steps

1. Rename the `total` helper in the cart.
2. Add a Celery worker that sends the receipts.
3. Remove the old script.
"""


def git(home, root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=root, env=home.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(home, root, files=()):
    write_files(root, dict(files))
    git(home, root, "add", "--all")
    git(home, root, "commit", "--quiet", "--message", "Change")
    return git(home, root, "rev-parse", "HEAD")


def committed_project(home, more_files=()):
    root = home.project(FILES | dict(more_files))
    commit(home, root)
    return root


class Agent:
    """Sends the events of one conversation's tool calls. It changes no file."""

    def __init__(self, home, root, **fields):
        self.home, self.root, self.session, self.fields = home, root, str(uuid.uuid4()), fields

    def call(self, name, given, response=None, **fields):
        fields = self.fields | fields | {"tool_name": name, "tool_input": given, "tool_response": response}
        return self.home.event(self.root, "PostToolUse", self.session, **fields)

    def run(self, command):
        return self.call("Bash", {"command": command})

    def write(self, path, content, **fields):
        return self.call("Write", {"file_path": str(self.root / path), "content": content}, **fields)

    def edit(self, path, old, new, original=None):
        given = {"file_path": str(self.root / path), "old_string": old, "new_string": new}
        return self.call("Edit", given, {"originalFile": old if original is None else original})

    def plan(self, text):
        return self.write(self.home.path / ".claude/plans/plan.md", text, permission_mode="plan")
