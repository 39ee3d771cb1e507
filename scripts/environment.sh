# Functions that make a Python environment for hookd. Sourced by install.sh, plugin/setup.sh and tests/run.
# shellcheck shell=sh

fail() {
    printf 'hookd: %s\n' "$*" >&2
    exit 1
}

# Prints why hookd cannot run on this machine, or nothing if it can. The locked onnxruntime and lancedb have
# wheels for few platforms, and an installer's own message would not say that.
platform_problem() {
    system=$(uname -s)
    machine=$(uname -m)
    case $system/$machine in
        Linux/x86_64 | Linux/aarch64 | Linux/arm64)
            libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || libc=
            case $libc in
                'glibc 2.'[0-9] | 'glibc 2.1'[0-9] | 'glibc 2.2'[0-7]) unsupported "$libc" ;;
                '') if ldd --version 2>&1 | grep -q musl; then unsupported "musl, the C library of Alpine"; fi ;;
            esac
            ;;
        Darwin/arm64)
            macos=$(sw_vers -productVersion)
            case $macos in 1[0-3] | 1[0-3].*) unsupported "macOS $macos" ;; esac
            ;;
        Darwin/*)
            if [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then
                echo "this shell runs under Rosetta, as an Intel program; start a native one with: arch -arm64 zsh"
            else
                unsupported "an Intel Mac"
            fi
            ;;
        *) unsupported "$system on $machine" ;;
    esac
}

unsupported() {
    echo "onnxruntime or lancedb has no build for $1. hookd needs Linux with glibc 2.28 or later" \
        "(x86-64 or ARM64), or macOS 14 or later on Apple silicon. On Windows, use WSL 2."
}

# is_supported PYTHON: accepts 3.11 to 3.14, except an Intel build on a Mac. Others have no onnxruntime.
is_supported() {
    "$1" -I -c 'import os, sys
sys.exit(not (3, 11) <= sys.version_info < (3, 15) or (sys.platform, os.uname()[4]) == ("darwin", "x86_64"))
' 2>/dev/null
}

# Prints $PYTHON if it is set, or else the first interpreter on PATH that is supported, or else one from uv.
find_python() {
    if [ -n "${PYTHON:-}" ]; then
        is_supported "$PYTHON" || fail "PYTHON=$PYTHON is not a native Python 3.11 to 3.14; correct it or unset it"
        printf '%s\n' "$PYTHON"
        return
    fi
    for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if is_supported "$candidate"; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    if command -v uv >/dev/null 2>&1 && candidate=$(python_from_uv) && is_supported "$candidate"; then
        printf '%s\n' "$candidate"
        return
    fi
    fail "no native Python 3.11 to 3.14 is on PATH; install one or uv, or name one with PYTHON=/path/to/python"
}

# Prints the path of a Python that uv has or downloads. It runs in /, so that no project's environment is taken.
python_from_uv() {
    (cd / && uv run --no-project --python-preference only-managed --python '>=3.11,<3.15' \
        python -I -c 'import sys; print(sys.executable)')
}

# make_environment FOLDER: makes a virtual environment, unless FOLDER holds one that still works.
make_environment() {
    is_supported "$1/bin/python" && return
    python=$(find_python) || exit 1
    "$python" -I -m venv --clear --without-pip "$1" || fail "could not make an environment in $1"
}

# install_into FOLDER ARGUMENT...: installs packages with their bytecode, using uv if it can and pip if not.
install_into() {
    target=$1/bin/python
    shift
    if command -v uv >/dev/null 2>&1; then
        uv pip install --quiet --python "$target" --compile-bytecode --reinstall-package hookd "$@" && return
        echo "uv failed; trying pip, which reads other settings" >&2
    fi
    set -- install --quiet --disable-pip-version-check --no-input "$@"
    if "$target" -I -c 'import pip' 2>/dev/null || "$target" -I -m ensurepip >/dev/null 2>&1; then
        "$target" -I -m pip "$@"
    elif python=$(find_python) && "$python" -m pip --version >/dev/null 2>&1; then
        "$python" -m pip --python "$target" "$@"
    else
        fail "this Python has no pip; install it (on Debian and Ubuntu: python3-venv) or uv, and try again"
    fi
}

# install_hookd SOURCE FOLDER: installs the checkout SOURCE into an environment in FOLDER.
# It runs inside SOURCE, because installers split the path of a constraints file at spaces.
install_hookd() {
    make_environment "$2"
    (cd "$1" && install_into "$2" --constraint requirements.lock .) ||
        fail "the packages could not be installed; see above, check the network, and try again"
}
