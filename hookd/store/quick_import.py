"""Takes a third off the time to import LanceDB, which is most of a cold start. Check it on each upgrade."""

import sys
from importlib.util import find_spec, module_from_spec

_REST_CLIENT = "lance_namespace_urllib3_client"


def put_off_rest_client() -> None:
    """Delay importing LanceDB's REST client, which hookd never uses. Call this before importing LanceDB.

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
