# The one step of action.yml. It installs hookd in the runner's temporary folder, and checks the checkout.
# shellcheck shell=sh
set -eu

# shellcheck source=scripts/environment.sh
. "$GITHUB_ACTION_PATH/scripts/environment.sh"

# These are all that the guards import. A test holds the list to that.
GUARD_PACKAGES="bracex charset-normalizer docutils msgspec packaging psutil pyromark pystemmer pyyaml regex"

export HOOKD_HOME="$RUNNER_TEMP/hookd"
if [ "${GUARDS_ONLY:-}" = true ]; then
    environment=$RUNNER_TEMP/hookd-guards-venv
    if [ ! -e "$environment/installed" ]; then
        make_environment "$environment"
        # shellcheck disable=SC2086
        (cd "$GITHUB_ACTION_PATH" && install_into "$environment" --constraint requirements.lock $GUARD_PACKAGES) ||
            fail "the packages could not be installed; see above, check the network, and try again"
        # hookd itself runs from where it is, which saves building it.
        for packages in "$environment"/lib/python*/site-packages; do
            printf '%s\n' "$GITHUB_ACTION_PATH" >"$packages/hookd.pth"
        done
        : >"$environment/installed"
    fi
else
    environment=$RUNNER_TEMP/hookd-venv
    [ -x "$environment/bin/hookd" ] || install_hookd "$GITHUB_ACTION_PATH" "$environment"
    if [ "${MODEL:-true}" = true ]; then
        "$environment/bin/python" -I -m hookd.models.download || echo "hookd: matching by names alone"
    fi
fi
exec "$environment/bin/python" -I -m hookd.cli.github_action
