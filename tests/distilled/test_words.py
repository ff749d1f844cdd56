import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.schema import Column, Schema, Table
from harness.distilled.features.inputs import RELATIONS, build_input, prune, relevance
from harness.distilled.features.items import Cells, Layout
from harness.distilled.features.links import Name, Value, link
from harness.distilled.features.vectors import word_vectors
from harness.distilled.features.words import MAX_WORDS, split
from harness.search.numbers import date_in, number_in


def read(text, layout, source="question"):
    words = split(text, source)
    return link(words, word_vectors([[word.reading for word in words]])[0], layout)


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("the pets' names and Ann's", ["pets", "names", "and", "Ann"]),
        ("named 'O'Neil' or “Bo Li”.", ["named", "O'Neil", "or", "Bo Li"]),
        ("on 2020-01-05, under -3.5", ["on", "2020-01-05", ",", "under", "-3.5"]),
        ("big refers to size_cm > = 3;", ["big", "refers to", "size_cm", "> =", "3"]),
    ],
)
def test_quotations_numbers_and_names_are_one_word_each(text, heard):
    assert [word.text for word in split(text, "question") if not word.silent] == heard


@given(st.text(st.sampled_from("ab1 '\"`“”.,;-_$é表\n") | st.characters(), max_size=300))
def test_any_text_gives_words_that_are_where_they_say(text):
    words = split(text, "question")
    assert len(words) <= MAX_WORDS
    assert all(word.text and text[word.start : word.end] == word.text for word in words)
    assert number_in(text) is None or date_in(text) is None


@pytest.mark.parametrize(
    ("text", "word", "item", "level"),
    [
        ("the shipping fees", "fees", "orders.shipping_fee", Name.EXACT),
        ("fees paid for shipping", "fees", "orders.shipping_fee", Name.SCATTERED),
        ("the fees", "fees", "orders.shipping_fee", Name.PARTIAL),
        ("which nation", "nation", "customers.country", Name.CLOSE),
        ("by placed_at_utc", "placed_at_utc", "orders.placed_at_utc", Name.EXACT),
        ("the unit price", "price", "products.price", Name.SCATTERED),
        ("the name of the product", "name", "products.name", Name.EXACT),
        ("the name of the product", "name", "customers.name", Name.SCATTERED),
        ("the name of the product", "product", "products", Name.EXACT),
    ],
)
def test_words_are_linked_to_names(layout, text, word, item, level):
    passage = read(text, layout)
    assert passage.names[[w.text for w in passage.words].index(word), layout.index[item]] == level


@pytest.mark.parametrize(
    ("description", "is_name"),
    [
        ("[number of inhabitants] in thousands", True),
        ("Number of inhabitants. From the census.", True),
        ("how big it is, by its number of inhabitants", False),
    ],
)
def test_a_short_description_is_another_name_for_its_column(description, is_name):
    columns = (Column("a4", "INTEGER", description), Column("a5", "INTEGER"))
    layout = Layout(Schema("sqlite", (Table("town", columns),)), {"town": Cells({})})
    levels = read("inhabitants", layout).names[0]
    assert (levels[layout.index["town.a4"]] >= Name.PARTIAL) == is_name
    assert levels[layout.index["town.a5"]] < Name.NEAR


def test_a_formulas_words_know_their_depth_and_argument(layout):
    passage = read("DIVIDE(MULTIPLY(price, stock), 100); city", layout, "evidence")
    places = dict(zip((word.text for word in passage.words), passage.nesting.tolist(), strict=True))
    assert [places[word] for word in ("price", "stock", "100", "city")] == [[2, 0], [2, 1], [1, 1], [0, 0]]


def test_a_cell_value_is_linked_to_its_column_alone(layout):
    linked = np.flatnonzero(read("kitchen", layout).values[0] == Value.EXACT)
    assert [layout.items[number].name for number in linked] == ["products.category"]


@pytest.mark.parametrize(
    ("evidence", "stated"),
    [
        ("abroad refers to country <> 'Narnia'", {"Narnia": ["customers.country"]}),
        ("city IN ('Ys', 'Oz', 'Ur'); 'Mu'", {name: ["customers.city"] for name in ("Ys", "Oz", "Ur")}),
        ("city = 'Ys' AND `shipping fee` > 77", {"Ys": ["customers.city"], "77": ["orders.shipping_fee"]}),
        ("year(joined_on) = 1875", {"1875": ["customers.joined_on"]}),
        ("founded in 1875", {}),
    ],
)
def test_evidence_ties_a_value_to_its_column_though_no_cell_holds_it(layout, evidence, stated):
    passage = read(evidence, layout, "evidence")
    found = {
        word.text: [layout.items[n].name for n in np.flatnonzero(row)]
        for word, row in zip(passage.words, passage.stated, strict=True)
        if row.any()
    }
    assert found == stated and (passage.values >= passage.stated).all()


def test_texts_that_are_read_together_do_not_see_each_other():
    texts = [["river", "bank"], [], ["a", "bank", "loan"] * 70, ["bank"]]
    for together, text in zip(word_vectors(texts), texts, strict=True):
        assert np.allclose(together, word_vectors([text])[0], atol=0.01)


def test_pruning_keeps_what_is_mentioned_with_its_table(layout):
    passage = read("the average rating of Kitchen things", layout)
    items = prune(layout, relevance(passage, layout), 6)
    names = {layout.items[number].name for number in items}
    assert len(names) <= 6
    assert {"reviews", "reviews.rating", "products", "products.category"} <= names
    relations = build_input(passage, layout, items, with_evidence=False).relations
    assert relations.min() > 0 and relations.max() < RELATIONS
