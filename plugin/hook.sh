# The plugin's hook: hook.sh EVENT [ask]. It runs the hook that setup.sh installed.
# shellcheck shell=sh

# A plugin's hooks cannot follow the settings. This one is for a setting that few turn on, so it looks first.
if [ "${2:-}" = ask ]; then
    settings=${HOOKD_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/hookd}/config.toml
    [ -f "$settings" ] && grep -aqi '^[^#]*ask_before_conflict' "$settings" || exec cat >/dev/null
fi
environment=$CLAUDE_PLUGIN_DATA/venv
if [ -e "$CLAUDE_PLUGIN_DATA/installed" ] && [ -x "$environment/bin/python" ]; then
    exec "$environment/bin/python" -I -S "$environment"/lib/python*/site-packages/hookd/bundled/hooks/hook.py "$1" plugin
fi
# A plugin that is enabled in the middle of a session sees no SessionStart.
if [ "$1" = UserPromptSubmit ] && [ ! -e "$CLAUDE_PLUGIN_DATA/setup.log" ]; then
    exec /bin/sh "$CLAUDE_PLUGIN_ROOT/plugin/setup.sh"
fi
