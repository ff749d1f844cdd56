import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.search.text import phrase, terms, words


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("StuID", "stu id"),
        ("HTTPStatus", "http status"),
        ("orderIDs", "order ids"),
        ("Free Meal Count (K-12)", "free meal count k 12"),
        ("zoo__pet_2", "zoo pet 2"),
        ("Año", "ano"),
        ("客户ID", "客 户 id"),
        ("Клиенты", "клиенты"),
        ("?!", ""),
    ],
)
def test_a_name_becomes_words(name, expected):
    assert phrase(name) == expected


def test_a_plural_in_a_question_meets_a_singular_name():
    assert terms("Which of the countries?") == terms("Country")


@given(st.text())
def test_any_text_gives_words_without_spaces(text):
    assert all(word and " " not in word for word in words(text))
