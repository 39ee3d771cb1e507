# A SessionStart hook. When the plugin is new or has been updated, it installs hookd into the plugin's
# data folder in the background, tells the person, and returns at once. Memories are kept elsewhere.
# shellcheck shell=sh

root=$CLAUDE_PLUGIN_ROOT
data=$CLAUDE_PLUGIN_DATA
environment=$data/venv
# The lock is a symlink to the pid of the running setup. sh can make one atomically on every platform.
lock=$data/setup.lock
release="$root
$(grep '^__version__' "$root/hookd/__init__.py")"

# shellcheck source=scripts/environment.sh
. "$root/scripts/environment.sh"

tell() {
    printf '{"systemMessage":"%s"}\n' "$1"
}

set_up() {
    unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN # Installers must not see these.
    install_hookd "$root" "$environment"
    "$environment/bin/python" -I -m hookd.models.download || echo "hookd: matching by keyword only"
    printf '%s\n' "$release" >"$data/installed"
    rm -f "$data/failed"
}

take_lock() {
    ln -s "$$" "$lock" 2>/dev/null
}

is_under_way() {
    holder=$(readlink "$lock") && kill -0 "$holder" 2>/dev/null &&
        [ -z "$(find "$lock" -mmin +60)" ] # After an hour, assume that the pid has been reused.
}

if [ "${1:-}" = --now ]; then
    take_lock || exit 0
    exec >"$data/setup.log" 2>&1
    renice -n 10 -p "$$" >/dev/null 2>&1
    (set_up) || : >"$data/failed"
    rm -f "$lock"
    exit 0
fi

[ "$(cat "$data/installed")" = "$release" ] && [ -x "$environment/bin/python" ] && exit 0
mkdir -p "$data" || exit 0
is_under_way && exit 0
if [ -L "$lock" ]; then
    rm -f "$lock"
    echo "hookd: the setup was killed before it finished" >>"$data/setup.log"
    : >"$data/failed"
fi

problem=$(platform_problem)
if [ -n "$problem" ]; then
    # Trying again cannot help, so the person is told only once.
    grep -qsF "$problem" "$data/setup.log" || tell "hookd cannot run here: $problem"
    echo "hookd: $problem" >"$data/setup.log"
    : >"$data/failed"
    exit 0
fi

if [ -e "$data/failed" ]; then
    tell "hookd could not set itself up, and is trying again. It needs the network, and uv or Python 3.11 to 3.14; /hookd:doctor shows what went wrong."
elif [ -e "$data/installed" ]; then
    tell "hookd is updating itself in the background."
else
    tell "hookd is setting itself up in the background, which takes a minute or two. Its tools and commands work from the next session."
fi
: >>"$data/setup.log"
# Run the setup as an orphan that holds none of our pipes. Otherwise Claude Code would wait for it.
# nohup is not used, because on macOS it can refuse to run under ssh or tmux.
(
    trap '' HUP
    /bin/sh "$root/plugin/setup.sh" --now </dev/null >/dev/null 2>&1 &
)
