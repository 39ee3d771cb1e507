#!/bin/sh
# Installs or upgrades hookd for this user. Needs Python 3.11 to 3.14, or uv; asks nothing and needs no root.
# Arguments go to `hookd install`, such as: --scope local
set -eu

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck source=scripts/environment.sh
. "$source_dir/scripts/environment.sh"

case "$*" in
    '' | '--scope'[\ =]user | '--scope'[\ =]project | '--scope'[\ =]local) ;;
    -h | --help)
        echo "usage: install.sh [--scope user|project|local]"
        exit 0
        ;;
    *) fail "unknown arguments: $*; see install.sh --help" ;;
esac

problem=$(platform_problem)
[ -z "$problem" ] || fail "nothing was installed: $problem"

environment=${XDG_DATA_HOME:-$HOME/.local/share}/hookd-venv
bin_dir=$HOME/.local/bin

echo "Installing hookd into $environment (a minute or two the first time)"
install_hookd "$source_dir" "$environment"
: >"$environment/made-by-install.sh" # This lets `hookd uninstall --purge` remove the folder.

mkdir -p "$bin_dir"
ln -sf "$environment/bin/hookd" "$bin_dir/hookd"

"$environment/bin/python" -I -m hookd stop >/dev/null # A running daemon would keep using the old code.
"$environment/bin/python" -I -m hookd install "$@"
"$environment/bin/python" -I -m hookd.agents.claude.demo

case ":$PATH:" in
    *":$bin_dir:"*) ;;
    *) echo "The hooks work as they are. To type the hookd command, add $bin_dir to your PATH." ;;
esac
