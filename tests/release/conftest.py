import pytest

from tests.release.machine import RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request, model_dir):
    """The folder of fixtures that one release made. `pin.py` says how to add another."""
    return request.param
