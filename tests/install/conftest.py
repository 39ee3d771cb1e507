import pytest

from tests.support.packages import build_wheel, copy_of_repository


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return copy_of_repository(tmp_path_factory.mktemp("repository") / "a clone")


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    return build_wheel(repository, tmp_path_factory.mktemp("dist"))
