"""Taking a third off the time that importing LanceDB takes, which is most of a cold start."""

import sys
from importlib.util import find_spec, module_from_spec

_REST_CLIENT = "lance_namespace_urllib3_client"


def put_off_rest_client() -> None:
    """LanceDB wants this package's `models` alone, but its `__init__` builds a validator for every endpoint.

    So the package is registered without running that, and runs it if anything is asked of the package itself.
    """
    spec = None if _REST_CLIENT in sys.modules else find_spec(_REST_CLIENT)
    if spec is None or (loader := spec.loader) is None:
        return
    package = sys.modules[_REST_CLIENT] = module_from_spec(spec)

    def load_after_all(name: str) -> object:
        if name.startswith("_"):  # somebody is looking through all modules
            raise AttributeError(name)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load_after_all
