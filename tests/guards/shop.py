"""A small project with guards, and an agent that really changes its files."""

import subprocess

from tests.changes.project import Agent, commit
from tests.support.documents import adr
from tests.support.home import write_files

MONEY = "docs/adr/0001-money.md"
JOBS = "docs/adr/0002-jobs.md"
MONEY_GUARDS = ".hookd/guards/money.toml"
SAY = "Money is whole cents in an integer. Use `Cents`."
FLOAT = "total: float = 0\n"
CART = "src/cart.py"

NO_FLOAT = f"""
[[guard]]
id = "no-float-money"
say = "{SAY}"
files = ["src/**/*.py"]
except = ["src/reports/**"]
adds = '\\b(price|total)\\w*\\s*:\\s*float\\b'
bad = [{{ path = "src/cart.py", text = "total: float = 0" }}]
good = [{{ path = "src/cart.py", text = "weight: float = 0" }}]
"""
SLOW = "adds = '^(\\w+\\s?)*(\\w|\\w\\w)+(?<=b)\\1$'"
SLOW_TEXT = "a" * 60 + "b!\n"


def guard(name, conditions):
    return f'\n[[guard]]\nid = "{name}"\nsay = "Keep to {name}."\n{conditions}\n'


def guard_file(source, *guards):
    return f'source = "{source}"\n' + "".join(guards)


FILES = {
    MONEY: adr("Store money as cents", "Money is whole cents."),
    JOBS: adr("Run jobs with RQ", "Jobs go through one queue."),
    "CLAUDE.md": "# Rules\n\nNever force a push.\n",
    MONEY_GUARDS: guard_file(MONEY, NO_FLOAT),
    ".hookd/guards/jobs.toml": guard_file(JOBS, guard("only-rq", 'packages = ["celery"]')),
    ".hookd/guards/claude.toml": guard_file(
        "CLAUDE.md", guard("no-force", "command = 'git push.* --force\\b'")
    ),
    CART: "import os\n\n\ndef add(line):\n    return line\n",
}


def guarded_project(home, more_files=()):
    root = home.project(FILES | dict(more_files))
    commit(home, root)
    return root


def fired(said):
    return [memory["guard"] for memory in said.memories if "guard" in memory]


class Worker(Agent):
    """A conversation that has started, and whose tool calls take effect."""

    def __init__(self, home, root):
        super().__init__(home, root)
        home.run("sync", cwd=root)
        self.start = home.start(root, self.session)

    def save(self, path, content):
        file = self.root / path
        before = file.read_text() if file.exists() else None
        write_files(self.root, {path: content})
        return self.call("Write", {"file_path": str(file), "content": content}, {"originalFile": before})

    def shell(self, command):
        identity = {
            f"GIT_{who}_{what}": "test@example.com"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        done = subprocess.run(
            ["sh", "-c", command], cwd=self.root, env=self.home.env | identity, capture_output=True, text=True
        )
        if done.returncode:
            fields = {
                "tool_name": "Bash",
                "tool_input": {"command": command},
                "error": f"Exit code {done.returncode}",
            }
            return self.home.event(self.root, "PostToolUseFailure", self.session, **fields)
        return self.run(command)

    def prompt(self):
        return self.home.ask(self.root, "thanks", self.session)

    def stop(self):
        return self.home.event(self.root, "Stop", self.session)
