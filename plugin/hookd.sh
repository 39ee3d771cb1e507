# The plugin's hookd command: hookd.sh DATA_FOLDER ARGUMENT...
# It never waits for the setup to finish, because Claude Code waits for the MCP server that it starts.
# shellcheck shell=sh

data=$1
shift
if [ -e "$data/installed" ] && [ -x "$data/venv/bin/python" ]; then
    exec "$data/venv/bin/python" -I -m hookd "$@"
fi
if [ "$1" = mcp ]; then
    exec "${PYTHON:-python3}" -I "${0%/*}/empty_server.py"
elif [ -e "$data/failed" ]; then
    echo "hookd: the setup failed, and is tried again in each new session. It said:" >&2
    tail -n 20 "$data/setup.log" >&2
else
    echo "hookd: still setting up; try again in a minute or two" >&2
fi
exit 1
