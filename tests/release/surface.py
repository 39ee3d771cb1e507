"""Describes what a hookd offers. The same code describes a release, and today's code for comparison."""

import json
import subprocess
from pathlib import Path

from tests.release.machine import MONEY_PROMPT, PROMISED_METHODS
from tests.support.home import write_files

# The keys of this field name the ranker's signals. They are data, and change when it is fitted again.
OPEN_ENDED = ("evidence",)
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def fields(value, path="$"):
    """Every field of a JSON value with its type, such as `$[].memory.id: string`. A null has no type."""
    found = {path} if value is None else {f"{path}: {_TYPES[type(value)]}"}
    if isinstance(value, list):
        found.update(*(fields(item, f"{path}[]") for item in value))
    elif isinstance(value, dict) and not path.endswith(OPEN_ENDED):
        found.update(*(fields(item, f"{path}.{name}") for name, item in value.items()))
    return sorted(found - {line.partition(": ")[0] for line in found if ": " in line})


def missing(released, offered):
    """The lines of a release's description that today's lacks."""
    return sorted(set(released) - set(offered) - {line.partition(": ")[0] for line in offered})


def flags(machine):
    script = Path(__file__).with_name("flags.py")
    return json.loads(subprocess.check_output([machine.python, "-I", script], env=machine.env))


def prepare(machine, release, files):
    """Start a daemon with enough going on that the lists in its replies have items to describe."""
    # Rebuilding the table from the backup gives the status an incident to report.
    machine.restore(release, "exports", "checkpoints")
    machine.restore_team(release, machine.dead_endpoint)
    machine.join_team(machine.dead_endpoint, more='[model]\nreranker = "~/no-reranker"\n')
    write_files(machine.path, files)
    machine.run("sync")
    machine.run("install", "--scope", "local")
    hooks = json.loads((machine.shop / ".claude/settings.local.json").read_text())["hooks"]
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert machine.hook(command, "UserPromptSubmit", "pinned", prompt=MONEY_PROMPT).sources


def run_command(machine, step):
    done = machine.run(*map(machine.localised, step["run"]), check=False)
    has_json = "--json" in step["run"] and done.stdout
    return {"exit": done.returncode} | ({"fields": fields(json.loads(done.stdout))} if has_json else {})


def use_mcp(ask, step):
    if "tool" in step:
        result = ask("tools/call", name=step["tool"], arguments=step["arguments"]).get("result", {})
    else:
        result = ask("resources/read", uri=step["resource"]).get("result", {})
    if not result or result.get("isError"):
        return {"fields": []}
    return {"fields": fields(json.loads((result.get("content") or result["contents"])[0]["text"]))}


def mcp_listing(ask):
    resources = ask("resources/list")["result"]["resources"]
    templates = ask("resources/templates/list")["result"]["resourceTemplates"]
    return {
        "tools": {
            tool["name"]: _parameters(tool["inputSchema"]) for tool in ask("tools/list")["result"]["tools"]
        },
        "resources": [each["uri"] for each in resources] + [each["uriTemplate"] for each in templates],
    }


def _parameters(schema):
    offered = []
    for name, parameter in schema["properties"].items():
        for form in parameter.get("anyOf", [parameter]):
            if "$ref" in form:
                form = schema["$defs"][form["$ref"].rpartition("/")[2]]
            offered += [f"{name}: {form['type']}", *(f"{name} = {choice}" for choice in form.get("enum", ()))]
    return {"parameters": offered, "required": schema.get("required", [])}


def describe(machine, release, tour):
    """Take a tour's steps in order, and add to each what came of it. Later steps rely on earlier ones."""
    prepare(machine, release, tour["files"])
    found = {"flags": flags(machine), "files": tour["files"]}
    found["settings"] = [setting["key"] for setting in machine.json("config")]
    with machine.mcp() as ask:
        found |= mcp_listing(ask)
        found["mcp"] = [
            _step(step, "tool", "resource", "arguments") | use_mcp(ask, step) for step in tour["mcp"]
        ]
    found["commands"] = [_step(step, "run") | run_command(machine, step) for step in tour["commands"]]
    found["methods"] = [
        {"method": method, "fields": fields(machine.result(method))} for method in PROMISED_METHODS
    ]
    return found


def _step(step, *inputs):
    """A step without the outcome that a release recorded in it."""
    return {name: step[name] for name in inputs if name in step}
