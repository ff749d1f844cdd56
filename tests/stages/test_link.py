import asyncio

import pytest

from harness.core.errors import InputError
from harness.core.example import Question
from harness.database.authority import DatabaseAuthority
from harness.stages.job import Job
from harness.stages.link import HybridLinker
from tests.search.library import town


@pytest.fixture
def authority(tmp_path):
    return DatabaseAuthority(town(tmp_path / "town.sqlite"))


def link(linker, authority, text="How many trams?", evidence=""):
    return asyncio.run(linker(Job(Question(text, evidence), authority, authority.schema(), replies=None)))


def test_a_small_schema_is_passed_whole_with_no_index(authority, monkeypatch):
    monkeypatch.delattr("harness.search.tables.table_index")
    assert link(HybridLinker(max_tables=9), authority) is authority.schema()


def test_a_large_schema_is_cut_to_what_question_and_evidence_name(authority):
    linker = HybridLinker(max_tables=2, embeddings=False)
    assert link(linker, authority, evidence="Near means on a bakery's street").names == ("tram", "bakery")


@pytest.mark.parametrize("max_tables", [2, 30])
@pytest.mark.parametrize("values", [True, False])
def test_cell_values_can_be_withheld(authority, max_tables, values):
    schema = link(HybridLinker(max_tables, values, embeddings=False), authority)
    assert ("Harbour Loop" in repr(schema)) == values


def test_a_limit_of_no_tables_is_refused():
    with pytest.raises(InputError, match="max_tables"):
        HybridLinker(max_tables=0)
