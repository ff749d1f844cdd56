import pytest

from harness.core.secrets import redact, scrub


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ann:p@s/s w@db:5432/shop", "postgresql://ann:***@db:5432/shop"),
        ("postgresql:/ann:pw@db/shop", "postgresql:/ann:***@db/shop"),
        (
            "postgresql://db/shop?password=pw&sslmode=require",
            "postgresql://db/shop?password=***&sslmode=require",
        ),
        ("host=db password = 'p w' user=ann", "host=db password = *** user=ann"),
        ("https://models/v1?api-key=k&token=t", "https://models/v1?api-key=***&token=***"),
        ("postgresql://ann@db:5432/shop", "postgresql://ann@db:5432/shop"),
        ("see http://models:8000/v1 or ann@work", "see http://models:8000/v1 or ann@work"),
    ],
)
def test_redact(text, shown):
    assert redact(text) == shown


def test_scrub_hides_the_pieces_of_a_misread_password():
    assert (
        scrub("no host 'ss@db', in passing", "postgresql://ann:p@ss@db/shop")
        == "no host '***@db', in passing"
    )
