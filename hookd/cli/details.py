"""What `hookd COMMAND --help` says after the options: behaviour, limits, JSON fields and exit codes.

The texts are printed as they are, so they are wrapped to 80 columns.
"""

DETAILS = {
    "search": """\
Search always lists its best matches, however weak, and finds muted records
too. A superseded record is listed below its successor. Records of the
deprecated tier, and expired temporary ones, are left out.

--deep adds words that the best passages share, searches again, and has a
second model reorder the first 10 records. That model (about 90 MB) is
downloaded on first use and unloaded after ten idle minutes. If it cannot be
loaded, hookd says why and searches as usual.

With --json each result has id, source, title, kind, namespace, tier, origin,
status (null if unknown), note (what it replaces or is replaced by), text (up
to 1,200 characters), lines and score. The best result scores 1, so scores
cannot be compared between searches.
""",
    "why": """\
With no argument, this explains the project's last prompt. The daemon keeps
that in memory only, so a restart forgets it. With a PROMPT, it explains what a
new conversation would get, and marks nothing as shown.
""",
    "feedback": """\
Feedback is about the last thing that hookd showed in this project. With a
SOURCE, it is about the last time that this record was shown, among the last
20. A second vote on the same thing replaces the first.

After `bad`, the record does not come again for the same prompt (even lightly
reworded), file, plan steps, packages or failed command. From the second `bad`
that no `good` makes up for, it also needs a better match to come for any
prompt, plan or edit. It still comes when a prompt names it, when it applies
to a file, and for a conflict that you have not marked bad. `good` only
cancels `bad`. Always-on rules, search and check are not affected.

hookd keeps the last 5,000 votes, for you alone. It stores a hash of each
prompt, path or command, a one-byte hash of each word of a prompt, and none of
the text, though someone who can read the hash could confirm a guess.

With --json it prints verdict, occasion and records, each with id, source,
title, good, bad and raised_bar. It exits 1 if there is nothing to vote on or
to undo.
""",
    "sync": """\
When this returns, every earlier change to a file is indexed and embedded. If a
settings file has a mistake, it still syncs, names the mistake and exits 1.
""",
    "report": """\
The report is one HTML file that needs no server and loads nothing. It shows
what needs attention, the conflicts caught, your feedback, which records were
used, the tokens spent, the latency, and which decisions replaced which. Press
/ to search it.

It holds no prompts, but it has the title and opening words of every record,
your personal memories included. Read it before you share it.

Tokens are estimated at four characters each, over the last 2,000 things shown,
without MCP replies. Latency is the time inside the daemon for its last 1,000
prompts. "Opened or cited" is a lower bound, since only the last reply of a
turn is looked at.
""",
    "eval": """\
The file has one JSON object on each line. Sources are relative to the project.
Each prompt is tried in a new conversation, and nothing is logged as shown.

  prompt    required
  relevant  required: sources that hold the answer, or [] if there are none
  history   earlier prompts of the conversation, oldest first
  also_ok   sources that are neither a hit nor noise
  stale     sources that must not be shown as current
  id, kind  your own labels; results are also given by kind

The scores are:

  hit        share of prompts whose relevant source was among the first three
             shown, or was already in the conversation
  quoted     the same, counting only quotations of at least 60 characters
  silence    share of the other prompts that got nothing outside also_ok
  precision  share of the sources shown that are relevant or also_ok
  stale      times a stale source was shown without a status that says so
  chars      mean characters added to a prompt
  p50, p95   milliseconds inside the daemon
""",
    "guards": """\
A guard is an exact check that belongs to one written rule; docs/guards.md has
the format. Its state is one of these:

  ok       It runs.
  stale    It runs, but its source has changed since it was confirmed.
  off      Its source is superseded, rejected, deprecated, proposed or gone.
  invalid  Its file has a mistake, or a pattern is too slow.

--json gives guards, a list with id, source, level, state, reason and in_code,
and unguarded, a list with source and title. No daemon is needed.
""",
    "draft": """\
Give the output to any coding agent, or tell the agent to run this command. It
lists up to ten sources that have no guard file, or whose guards are stale. It
writes nothing and calls no model.
""",
    "test": """\
For each guard this also reports a missing example, and each entry of its files
that matches nothing. --json gives what hookd guards does, with in_history,
failed_examples and missing_examples.

Exits 1 if a guard is invalid or an example fails.
""",
    "check": """\
The guards run on all of the change, as they are in the work tree, whichever
commits you name. During a merge, only what neither side had is checked. The
result also lists the guards and decisions that the change removes or alters,
and hookd's guesses at other decisions that bear on it. It says when a new
decision's number is taken: here, on the branch that you name or, if you name
none, on any other. That is never a conflict.

The guesses need the daemon, and cover the first 2,000 files or 6 MB of code. If
this command has to start the daemon, it stops it again, unless a conversation
or another command has come to use it. No hooks need to be registered.

The formats markdown, github and sarif are for others to read, so they use only
the records and guards that are committed or staged, as git has them.

--json gives a list, conflicts first, with source, title, status, path, line,
reason, conflict, quote, kind (guard, guess or rule-change), guard, text, waived
and waiver. What could not be checked goes to standard error.

Exits 0, or 2 if the check could not be made. With --strict, exits 1 on a
conflict, and 2 if some guard could not run on all of the change. That depends
on the repository alone, and never on your mutes, memories or settings.
""",
    "decide": """\
The new file goes beside the record that it supersedes. Otherwise it goes in
the folder that .adr-dir or .log4brains.yml names, in the nearest folder of
ADRs, or in docs/decisions/. It follows the folder's template or its latest
record. It takes today's date, or the number after all that are used here, on
local and fetched branches, and in other work trees. Nothing is fetched. Topic
folders share one sequence, unless their numbers mostly repeat each other's.

In the superseded file only the status changes. That file is left alone if the
new record is only proposed, or if it holds several decisions. Both files are
read back first. If either would be wrong, nothing is written, and the message
says what to edit by hand.

This command never overwrites a file or writes outside the project, and it
redacts credentials. It leaves out fields that it would have to guess, such as
who decided. It does not update an index page, or convert your text to
reStructuredText or AsciiDoc. A title may have 180 characters and a text
64,000. --json gives source, label, title, status, superseded and notes.
""",
    "audit": """\
These are the kinds of finding:

  duplicate-number     Two records of one sequence have the same number, here
                       or once the default branch is merged.
  duplicate-number-on-branch
                       Another local or fetched branch has taken the number too.
  dead-link            A link to a file, or a "superseded by", leads nowhere.
  missing-path         A current record names a source path that is gone.
  open-proposal        A record is still proposed after 90 days.
  retired-privately    One of your own memories supersedes the record, so your
                       teammates still see it as current.
  broken-guard         Today's code breaks a guard of the level conflict.
  stale-guard          A guard's source has changed since it was confirmed.
  invalid-guard        A guard has a mistake, or is too slow.
  guard-without-files  No file matches a guard's files.
  no-guards            A decision has no guard file, though others have.

Web addresses are not followed. No hooks need to be registered. --json gives a
list with kind, source, message and line.

Exits 0, or 2 if the audit could not be made. With --strict, exits 1 on any
finding but no-guards and duplicate-number-on-branch.
""",
    "validate": """\
This reads the disk, changes nothing and needs no daemon. Archived spec folders
are checked only when you name them. Each kind of folder needs these files:

  Kiro                 requirements.md or bugfix.md, design.md, tasks.md
  OpenSpec change      proposal.md, tasks.md
  OpenSpec capability  spec.md
  any other            spec.md, plan.md, tasks.md

Spec Kit Memory also needs checklist.md from level 2, decision-record.md from
level 3, and implementation-summary.md once a checklist item is ticked. The
level comes from <!-- SPECKIT_LEVEL: 2 -->, a Level field, or the files
present.

  Errors    missing-file, unreadable, placeholder
  Warnings  front-matter, empty, status (a broken supersession link, or two
            statuses that clash), scenario (an OpenSpec requirement has none)

For Spec Kit Memory there are also the errors folder-name, anchor and level,
and the warnings template-marker, section, priority, evidence, size and
protocol. Each finding says what is wrong.

--json prints folders (path, family, level), the counts records, errors and
warnings, and findings (severity, check, path, message, line). Line 0 means the
whole file or folder.

Exits 0 on a pass, 1 on warnings, 2 on errors. Do not register it as a prompt
hook, because Claude Code blocks the prompt on exit 2.
""",
    "remember": """\
The reply says when Claude will see the memory (delivery, in JSON). It also
names any accepted decision on the same subject (may_contradict), without
judging whether the two disagree.

A glob starts at the project's root, unless it begins with ./ or ../ or is
absolute. One with no slash matches at any depth, and a folder matches
everything below it. In a user or team memory it applies in every project.

An exact repeat is merged with the earlier memory, and adds its tags and globs.
A memory that is only similar is stored, and the reply names the one that it
may supersede. A temporary memory lasts seven days from its last change or
repeat. Credentials, terminal control codes and blocks that hookd itself gave
Claude are left out. --share is refused if .hookd or .hookd/memories is a link.

A memory may have 64,000 characters, 64 tags, 64 globs and 64 superseded
records. A tag, namespace or author may have 200 characters.
""",
    "edit": """\
--tag and --applies-to replace the earlier values, and "" clears them. The
editor is $VISUAL or $EDITOR. If the text is changed elsewhere while you edit
it, this exits 1 and says where your draft is.
""",
    "forget": """\
--purge erases the memory from the table and its old versions, the stored
vectors, this project's checkpoints, the automatic export and your feedback.
Reports in the state folder that show it, and files of a damaged table that
hold it, are removed whole. Only its id and the time remain.

It does not touch your own exports, backups or `report --output` files, copies
in other projects, or Claude Code's transcripts.
""",
    "checkpoint": """\
A checkpoint holds this project's memories. It holds no documents, and no user
or team memories.

`restore` first saves the present state as before-restore-DATE-TIME, and then
changes everything or nothing. Memories made since the checkpoint are
forgotten, and can be brought back. Only the newest 20 of those automatic
checkpoints are kept; yours stay until you delete them.

A name is up to 200 bytes of letters and digits, with spaces or . _ - : + @
between them. `create` never overwrites.
""",
    "export": """\
This writes ID.md for each memory, with the same bytes every time, and removes
the files of memories that were forgotten since. A file that was edited by
hand, or is newer than the stored memory, is reported and left alone. An export
inside the project is not indexed.

Exits 1 if any file had a problem, after doing the rest.
""",
    "import": """\
DIR is searched with its subfolders, and may also be one file. A memory that is
new here, or was forgotten here, is added. If the memory is already here, the
file wins unless the stored one was updated later. Other projects keep their
own copies.

Imported memories are found by keyword at once. They are embedded in the
background, which `hookd sync` waits for.

Exits 1 if any file had a problem, after doing the rest.
""",
    "mute": """\
A path mutes a whole file, and a label mutes one decision in it. A glob also
mutes files that are added later, and any one of them can be unmuted. If one
name matches nothing, nothing changes. `search` and `show` still find a muted
record.
""",
    "install": """\
If the model cannot be fetched, hookd says so and matches by
keyword until you run this again.

Other settings in the agent's files stay as they were, and each file is first
copied to NAME.hookd.bak. If a file does not parse, nothing is changed.
CLAUDE_CONFIG_DIR is honoured. The local scope covers a project's subfolders
and linked worktrees.

An agent other than Claude Code has only the user scope. Without --agent, any
that are found are named, and left alone. Codex skips the hooks until you
approve them in Codex.

The hooks keep the XDG_ folders of the terminal that ran this, so run it again
after changing one. HOOKD_HOME and HOOKD_MODEL_DIR are not recorded.
""",
    "uninstall": """\
This also stops the daemon, and a session that is still open does not start it
again.

--purge lists what it will remove, and asks. It removes your own and this
project's registrations with their backups, all memories, checkpoints, the
index, logs, your settings, the model, and what install.sh installed for this
home. In a folder named by HOOKD_HOME or HOOKD_MODEL_DIR it removes only
hookd's files. It leaves a program installed by uv or pipx or for another home,
the plugin, registrations in other projects, and a team's table.
""",
    "doctor": """\
Run this in the folder where you start your agent. It checks the versions, the
settings, the registered hooks and MCP server, the state folder, the socket,
the daemon, the model, the project, the watcher and the team, and sends a trial
prompt through the registered command. It does not start the daemon.

Exits 1 on a problem, and 0 on warnings alone. --json suits a bug report.
""",
    "completions": """\
Save the script where your shell looks for it:

  bash  ~/.local/share/bash-completion/completions/hookd
  zsh   _hookd, in any folder of $fpath
  fish  ~/.config/fish/completions/hookd.fish
""",
    "statusline": """\
To use it, add this to ~/.claude/settings.json. From a script of your own, pass
it the JSON that Claude Code sends on standard input.

  {"statusLine": {"type": "command", "command": "hookd statusline"}}

It prints the number of records and the last one shown, or one of these:

  paused            `hookd pause` is in force here.
  idle              The project is not open. The next prompt opens it.
  not running       There is no daemon. The next prompt starts one.
  busy              The daemon did not answer within a second.
  run hookd doctor  The request failed.

It always exits 0, and never starts the daemon.
""",
}
