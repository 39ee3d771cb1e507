"""Commands that set hookd up: install, uninstall, doctor, config, completions and mcp."""

import gc
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hookd import client, paths
from hookd.agents import NAMES, agent_named, all_agents
from hookd.agents.interface import SCOPES, Agent
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, print_table, say, styled
from hookd.errors import HookdError
from hookd.text.format import counted

_SCOPE_HELP = (
    "user: all your projects (the default); project: this one, for everyone; local: this one, for you"
)
_LEVEL_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}


def register(commands: Commands) -> None:
    parser = commands.add("install", install, "Register the hooks and the MCP server, and fetch the model")
    parser.add_argument("--scope", choices=SCOPES, default="user", help=_SCOPE_HELP)
    _add_agent_option(parser, "claude by default")
    parser = commands.add("uninstall", uninstall, "Remove the hooks and the MCP server; memories are kept")
    parser.add_argument("--scope", choices=SCOPES, default="user", help=_SCOPE_HELP)
    _add_agent_option(parser, "all by default")
    parser.add_argument("--purge", action="store_true", help="remove everything of hookd's, memories too")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask before purging")

    commands.add("doctor", doctor, "Check the installation, and say how to mend it", json=True)
    commands.add("config", config, "Show the settings in force here, and where each comes from", json=True)
    parser = commands.add("completions", completions, "Print a completion script for your shell")
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"))
    commands.add("mcp", serve_mcp, "Serve MCP on standard input and output, for an agent to run")


def install(arguments: Namespace) -> None:
    from hookd.install import installer
    from hookd.settings import load_configuration

    root = None if arguments.scope == "user" else paths.project_root(_here())
    settings = load_configuration(root).checked()
    agents = _chosen_agents(arguments) or [agent_named()]
    _for_each(agents, lambda agent: installer.register(agent, arguments.scope, _here(), settings.surface))
    if not arguments.agent:
        for agent in installer.unregistered_guests(_here()):
            say(f"{agent.title} is here too. To add hookd to it, run hookd install --agent {agent.name}")
    sys.stdout.flush()
    installer.compile_bytecode()
    if not settings.model.name:
        return
    say(f"Getting the model {settings.model.name} ready")
    sys.stdout.flush()
    if failure := installer.fetch_model():
        say(styled("No model, so hookd matches by keyword only:", "yellow"), failure)
        say("Run hookd install again to fetch it.")


def uninstall(arguments: Namespace) -> None:
    from hookd.install import uninstaller

    if arguments.purge and arguments.agent:
        raise HookdError("--purge removes hookd from every agent; leave out --agent or --purge")
    if arguments.purge:
        _purge(confirmed=arguments.yes)
        return
    guests = uninstaller.registered_guests(_here()) if arguments.scope == "user" else []
    agents = _chosen_agents(arguments) or [agent_named(), *guests]
    _for_each(agents, lambda agent: agent.setup().unregister(arguments.scope, _here()))
    _say_each(uninstaller.remove_unused_skill(_here()))
    uninstaller.disarm_hooks()
    client.stop_daemon()
    say("Your memories are kept; hookd uninstall --purge removes them too.")
    _say_each(uninstaller.remaining_hooks(_here()))


def doctor(arguments: Namespace) -> int:
    from hookd.install.doctor import run_checks

    findings = run_checks(_here())
    problems = sum(finding.level == "problem" for finding in findings)
    if arguments.json:
        print_json({"ok": not problems, "findings": findings})
        return 1 if problems else 0
    rows: list[tuple[str, str, str]] = []
    for finding in findings:
        rows.append((styled(finding.level, _LEVEL_STYLES[finding.level]), finding.check, finding.detail))
        if finding.fix:
            rows.append(("", "", styled(f"fix: {finding.fix}", "bold")))
    print_table(rows)
    warnings = sum(finding.level == "warning" for finding in findings)
    found = [
        counted(count, level) for count, level in ((problems, "problem"), (warnings, "warning")) if count
    ]
    say(f"\n{' and '.join(found) or 'No problems'} found.")
    return 1 if problems else 0


def config(arguments: Namespace) -> int:
    from hookd.settings import configuration_files, load_configuration

    root = paths.project_root(client.here())
    configuration = load_configuration(root)
    settings = [
        {
            "key": ".".join(key),
            "value": value,
            "source": paths.printable(configuration.origins.get(key, "default")),
        }
        for key, value in configuration.values.items()
    ]
    if arguments.json:
        print_json(settings)
    else:
        for file in configuration_files(root):
            whose = "Yours" if file == paths.user_config() else "The project's"
            say(styled(f"{whose}: {file}{'' if file.exists() else ' (not there)'}", "dim"))
        say()
        print_table(
            (
                f"{each['key']} = {json.dumps(each['value'], ensure_ascii=False)}",
                _styled_source(each["source"]),
            )
            for each in settings
        )
    for problem in configuration.problems:
        complain(problem)
    return 1 if configuration.problems else 0


def completions(arguments: Namespace) -> None:
    import shtab

    print(shtab.complete(arguments.main_parser, shell=arguments.shell))


def serve_mcp(arguments: Namespace) -> None:
    gc.disable()  # Importing the SDK makes many objects and no garbage, so collecting would waste time.
    from hookd.mcp.server import build_server

    server = build_server()
    gc.freeze()
    gc.enable()
    server.run()
    # The client has gone. A normal exit would wait for threads that are still waiting for the daemon.
    os._exit(0)


def _add_agent_option(parser: ArgumentParser, default: str) -> None:
    explanation = f"{', '.join(NAMES)}; {default}, and it can be repeated"
    parser.add_argument("--agent", action="append", choices=NAMES, metavar="NAME", help=explanation)


def _chosen_agents(arguments: Namespace) -> list[Agent]:
    agents = [agent_named(name) for name in dict.fromkeys(arguments.agent or ())]
    for agent in agents:
        if arguments.scope not in agent.setup().scopes:
            raise HookdError(
                f"hookd is registered with {agent.title} for all your projects; leave out --scope"
            )
    return agents


def _for_each(agents: list[Agent], change: Callable[[Agent], Iterable[str]]) -> None:
    """Change each agent's settings. One whose file is refused does not stop the others."""
    refusals = []
    for agent in agents:
        try:
            _say_each(change(agent))
        except HookdError as error:
            refusals.append(f"for {agent.title}, {error}" if len(agents) > 1 else str(error))
    if refusals:
        raise HookdError("\n".join(refusals))


def _purge(confirmed: bool) -> None:
    """List everything that hookd has put on this machine, ask, and then remove it."""
    from hookd.install import uninstaller

    registered = {setup: setup.registrations(_here()) for setup in (each.setup() for each in all_agents())}
    rows = [(file, "hookd's hooks, and its MCP server") for s in registered.values() for file in s.values()]
    say("This removes, for good:")
    print_table([*rows, *uninstaller.installed_files(_here()).items()], indent="  ")
    if not confirmed:
        _confirm_purge()
    for setup, scopes in registered.items():
        for scope in scopes:
            setup.unregister(scope, _here())
    _say_each(uninstaller.remove_unused_skill(_here()))
    uninstaller.disarm_hooks()
    client.stop_daemon()
    _say_each(uninstaller.remaining_hooks(_here()))
    if not uninstaller.made_by_install_script():
        say("The program itself stays: remove it with the tool that installed it, such as pipx or uv.")
    elif not uninstaller.is_program_in_this_home():
        say(f"The program itself stays, because {sys.prefix} was not installed for this home.")
    uninstaller.remove_installed_files(_here())
    say("Removed.")


def _confirm_purge() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise HookdError("nothing was removed; to go ahead, add --yes")
    with suppress(EOFError):
        answer = input("hookd export DIR saves a project's memories. Remove all of this? [y/N] ")
        if answer.lower() in ("y", "yes"):
            return
    raise HookdError("nothing was removed")


def _say_each(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def _here() -> Path:
    return Path(os.fsdecode(client.here()))


def _styled_source(source: str) -> str:
    return styled(source, "dim" if source == "default" else "cyan")
