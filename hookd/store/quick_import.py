"""Leaves out the work in importing LanceDB that hookd has no use for. That import is most of a cold start.

Each step leans on how LanceDB is built, so check them when it is upgraded.
"""

import sys
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_REST_CLIENT = "lance_namespace_urllib3_client"


def import_lancedb_quickly() -> None:
    """Call this before anything else imports LanceDB."""
    from pydantic import BaseModel

    _put_off_rest_client()
    # LanceDB defines two hundred models. With this, each builds its validator only if it is used.
    BaseModel.model_config["defer_build"] = True
    sys.modules["overrides"] = _overrides_without_checks()
    try:
        import lancedb  # noqa: F401
    finally:
        del BaseModel.model_config["defer_build"], sys.modules["overrides"]


def _overrides_without_checks() -> ModuleType:
    """Stand in for `overrides`, which disassembles every class to check its methods' signatures.

    LanceDB uses it only on Python 3.11. Later it uses a decorator that does nothing, as this does.
    """
    module = ModuleType("overrides")
    vars(module).update(override=lambda method: method, EnforceOverrides=object)
    return module


def _put_off_rest_client() -> None:
    """Delay importing LanceDB's REST client, which hookd never uses.

    LanceDB needs only the client's `models`, but the client's `__init__` builds a validator for every
    endpoint. The package is therefore registered without running it, and it runs if an attribute is read.
    """
    spec = None if _REST_CLIENT in sys.modules else find_spec(_REST_CLIENT)
    if spec is None or (loader := spec.loader) is None:
        return
    package = sys.modules[_REST_CLIENT] = module_from_spec(spec)

    def load_after_all(name: str) -> object:
        if name.startswith("_"):  # Some tool is looking through all modules.
            raise AttributeError(name)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load_after_all
