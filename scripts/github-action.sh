# The one step of action.yml. It installs hookd in the runner's temporary folder, and checks the checkout.
# shellcheck shell=sh
set -eu

# shellcheck source=scripts/environment.sh
. "$GITHUB_ACTION_PATH/scripts/environment.sh"

environment=$RUNNER_TEMP/hookd-venv
export HOOKD_HOME="$RUNNER_TEMP/hookd"
[ -x "$environment/bin/hookd" ] || install_hookd "$GITHUB_ACTION_PATH" "$environment"
if [ "$MODEL" = true ]; then
    "$environment/bin/python" -I -m hookd.models.download || echo "hookd: matching by names alone"
fi

hookd=$environment/bin/hookd
trap '"$hookd" stop >/dev/null' EXIT
"$hookd" start >/dev/null # One daemon serves both checks.
"$hookd" check --format markdown -- "$BASE..HEAD" >>"$GITHUB_STEP_SUMMARY"
[ "$STRICT" = true ] && set -- --strict
"$hookd" check --format github "$@" -- "$BASE..HEAD"
