import pytest

from tests.models.endpoint import Endpoint
from tests.runs.pets import Pets, reply


@pytest.fixture
def endpoint():
    with Endpoint(reply) as endpoint:
        yield endpoint


@pytest.fixture
def pets(tmp_path, endpoint):
    return Pets(tmp_path, endpoint.url)
