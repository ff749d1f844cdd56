from dataclasses import replace

import pytest

from harness.database import personal
from harness.database.authority import DatabaseAuthority
from harness.database.engines.profile import words
from harness.database.settings import Policy
from harness.search.tools import DatabaseTools
from tests.database.test_introspection import names

SEED = """
    CREATE TABLE member (id INT, password_hash TEXT, api_token TEXT, contact TEXT, ref TEXT, dob TEXT,
                         last_name TEXT, plan TEXT, email_status TEXT, remark TEXT);
    INSERT INTO member VALUES
        (1, 'hunter2', 'abc', 'a@example.com', '078-05-1120', '03/12/1987', 'Okafor', 'pro', 'bounced', 'ok'),
        (2, 'letmein', 'def', 'no address', '219-09-9999', '01/02/1990', 'Lind', 'free', 'sent', 'ok');
    CREATE TABLE setting (name TEXT, value TEXT);
    INSERT INTO setting VALUES ('smtp_password', 'hunter3'), ('theme', 'dark');
"""


def sampled(authority, table="member"):
    return [column.name for column in authority.schema().table(table).columns if column.samples]


def test_a_customers_name_and_postcode_are_not_sampled(database):
    seed = """CREATE TABLE sale (customer_name TEXT, PostalCode TEXT, product_name TEXT);
        INSERT INTO sale VALUES ('Ida Lind', 'LS1 4AP', 'Kettle');"""
    assert sampled(DatabaseAuthority(database("sqlite", seed)), "sale") == ["product_name"]


def test_secret_and_personal_cells_are_not_sampled_or_searched(database, engine):
    authority = DatabaseAuthority(database(engine, SEED))
    assert sampled(authority) == ["id", "plan", "email_status", "remark"]
    assert sampled(authority, "setting") == ["name"] and not authority.values("setting", 9)["value"]
    searchable = [name for name, cells in authority.values("member", 9).items() if cells]
    assert searchable == ["id", "last_name", "plan", "email_status", "remark"]
    assert all(authority.values("member", 9, personal=True).values())
    described = DatabaseTools(authority).call("describe_table", {"table": "member"})
    assert not any(cell in described.text for cell in ("hunter2", "example.com", "1120", "1987", "Okafor"))
    assert described.content["columns"][5]["digit_format"] == "##/##/####"
    assert authority.execute("SELECT max(contact) FROM member").ok


def test_the_user_can_say_otherwise(database):
    db = database("sqlite", SEED)
    everything = DatabaseAuthority(db, policy=Policy(sample_columns="*"))
    assert sampled(everything) == names(everything.schema().table("member"))
    policy = Policy(sample_columns=("member.contact", "plan"), personal_columns=("plan", "id"))
    assert sampled(DatabaseAuthority(db, policy=policy)) == ["contact", "email_status", "remark"]


def test_a_column_can_be_marked_personal_from_outside(database):
    def tag(schema):
        tables = (
            replace(t, columns=tuple(replace(c, personal=True) for c in t.columns)) for t in schema.tables
        )
        return replace(schema, tables=tuple(tables))

    authority = DatabaseAuthority(database("sqlite", SEED), annotate=tag)
    assert not sampled(authority) and not any(authority.values("member", 9).values())


@pytest.mark.parametrize(
    "name",
    sorted(
        words("""
        PasswordHash userpassword client_secret refresh_token apiKey e_mail work_email2 phonenumber
        mobile_no SSN national_id passport_id tax_id iban card_last4 date_of_birth ip_address
        home_address salt pin""")
    ),
)
def test_sensitive_names(name):
    assert personal.is_sensitive_name(name)


@pytest.mark.parametrize(
    "name",
    sorted(
        words("""
        name country email_verified has_password token_count input_tokens address_id phone_model
        passenger shipping_cost primary_key salt_lake_sales secretary password_changed_at zip""")
    ),
)
def test_ordinary_names(name):
    assert not personal.is_sensitive_name(name)


@pytest.mark.parametrize(
    "cell",
    [
        *("call +44 20 7946 0958", "(415) 555-0100", "4111 1111 1111 1111", "DE89 3704 0044 0532 0130 00"),
        *("020 7946 0958", "0171 2345678", "(555) 123 4567", "RSSMRA85T10A562S", "ya29." + "a-B_3" * 5),
        *("QQ 12 34 56 C", "10.0.0.7", "2001:db8::1", "$2b$12$abcdefghijklmnopqrstuv", "ab12" * 16),
        *("sk_test_0123456789abcdef", "eyJhbGciOiJIUzI1NiJ9.e30.x", "mysql://u:p@h/d", '{"password": "x"}'),
    ],
)
def test_sensitive_cells(cell):
    assert personal.has_sensitive_text([cell])


def test_ordinary_cells():
    cells = ["2024-01-31 10:20:30+01", "12:30:45", "1.2.3", "ORD-2024-000123", "https://example.com/a", "+5"]
    assert not personal.has_sensitive_text(
        [*cells, "123e4567-e89b-12d3-a456-426614174000", "0.41111111111111"]
    )


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_enum_labels(database, engine):
    db = database(
        engine, "CREATE TYPE mood AS ENUM ('sad', 'it''s ok'); CREATE TABLE t (a mood, b mood[], c INT)"
    )
    columns = DatabaseAuthority(db).schema(samples=False).tables[0].columns
    assert [column.labels for column in columns] == [("sad", "it's ok"), ("sad", "it's ok"), ()]


def test_json_keys_leave_out_data(database, engine):
    seed = """CREATE TABLE t (doc JSON, card JSON); INSERT INTO t VALUES
        ('{"plan": {"seats": 2}, "items": [{"sku": 1}], "2024-01": 1}', '{"phone": "55 50", "a@b.com": 1}'),
        ('{"trial": true}', NULL)"""
    doc, card = DatabaseAuthority(database(engine, seed)).table("t").columns
    assert set(doc.json_keys) == {"plan", "items", "trial", "plan.seats", "items[].sku"}
    assert (card.json_keys, card.samples) == (("phone",), ())
