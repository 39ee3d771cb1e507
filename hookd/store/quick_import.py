"""Leaves out the work in importing LanceDB that hookd has no use for. That import is most of a cold start.

Each step leans on how LanceDB is built, so check them when it is upgraded.
"""

import sys
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import NoReturn

_REST_CLIENT = "lance_namespace_urllib3_client"


def import_lancedb_quickly() -> None:
    """Call this before anything else imports LanceDB."""
    from pydantic import BaseModel

    _leave_out_rest_client()
    # With this, each of LanceDB's many models builds its validator only if it is used.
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


def _leave_out_rest_client() -> None:
    """Keep LanceDB from importing its client for catalogue servers, which hookd never talks to.

    The client has two hundred modules, and LanceDB imports most of their classes by name. So its two
    packages are registered without running their `__init__`, and hand out a placeholder for any class.
    """

    def placeholder(name: str) -> type:
        if not name[0].isupper():  # It is a module, or some tool is looking through all modules.
            raise AttributeError(name)
        return type(name, (), {"__new__": _refuse})

    for name in (_REST_CLIENT, f"{_REST_CLIENT}.models"):
        if spec := find_spec(name):
            package = sys.modules[name] = module_from_spec(spec)
            vars(package)["__getattr__"] = placeholder


def _refuse(placeholder: type, *_: object, **__: object) -> NoReturn:
    raise NotImplementedError(f"LanceDB now needs {placeholder.__name__}, which {__name__} leaves out")
