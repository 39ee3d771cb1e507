"""hookd as others get it: away from the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SHIPPED = (
    *("hookd", "hooks", "config", "examples", "plugin", ".claude-plugin", "scripts"),
    *("install.sh", "pyproject.toml", "requirements.lock", "README.md", "LICENSE"),
)


def copy_of_repository(folder, version=None):
    """What a clone has, without this checkout's environments and caches."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in SHIPPED:
        if (REPOSITORY / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore, dirs_exist_ok=True)
        else:
            shutil.copy(REPOSITORY / name, folder)
    if version:
        (folder / "hookd/__init__.py").write_text(f'__version__ = "{version}"\n')
    return folder


def build_wheel(source, folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=source, check=True
    )
    [wheel] = folder.glob("*.whl")
    return wheel


def borrowing_environment(folder, wheel):
    """An environment with the wheel in it, made in a moment: its dependencies are this one's."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/python*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    borrowed = [path for path in sys.path if path.endswith("site-packages")]
    (packages / "borrowed.pth").write_text("\n".join(borrowed))
    return folder / "bin/python"
