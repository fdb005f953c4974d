import pytest

from tests.github.stand_in import GitHub


@pytest.fixture
def github(github_openapi):
    with GitHub(github_openapi) as stand_in:
        yield stand_in
