import sqlite3
from contextlib import closing

import pytest

from tests.scoring.pets import SEED


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    path = tmp_path_factory.mktemp("pets") / "pets.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SEED)
    return path


@pytest.fixture(scope="session")
def duck_pets(tmp_path_factory):
    import duckdb

    path = tmp_path_factory.mktemp("pets") / "pets.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(SEED)
    return path


@pytest.fixture(scope="session")
def live_pets(postgres):
    return postgres.create_database(SEED)


@pytest.fixture(params=["pets", "duck_pets", "live_pets"], ids=["sqlite", "duckdb", "postgres"])
def any_pets(request):
    return request.getfixturevalue(request.param)
