from dataclasses import dataclass, field

import pytest

from harness.config.build import describe
from harness.config.overrides import masked
from harness.core.secrets import redact, scrub, seal, unseal
from harness.models.credentials import public_command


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
        ("host=db password=x&TAIL dbname=shop", "host=db password=*** dbname=shop"),
        ("dbname=shop password=x\\ y z=1 TAIL", "dbname=shop password=***"),
        ("host=db password='it\\'s user=x'TAIL port=1", "host=db password=*** port=1"),
        ("postgresql://db/shop?password=x&TAIL&b=c&user=ann", "postgresql://db/shop?password=***&user=ann"),
        ("postgresql://db:1/shop?password=x@TAIL", "postgresql://db:***"),
        ("db=mysql://a:1/x y@h/d,mysql://b:q@h/e", "db=mysql://a:***@h/d,mysql://b:***@h/e"),
        ("https://KEY@models/v1?code=c", "https://***@models/v1?code=***"),
        ("not found at ann:pw@tcp(db:3306)/shop", "not found at ann:***@tcp(db:3306)/shop"),
        ("Server=db;User Id=ann;Password=a TAIL;", "Server=db;User Id=ann;Password=***"),
        ("Cannot reach http://h/?token=t now", "Cannot reach http://h/?token=*** now"),
        ("SELECT 1 WHERE password = 'x' AND a = 1", "SELECT 1 WHERE password = *** AND a = 1"),
        ("see http://models:8000/v1 or ann@work", "see http://models:8000/v1 or ann@work"),
    ],
)
def test_redact(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "arguments",
    [
        "--password 'a TAIL'",
        "'--api-key=a TAIL'",
        "-u ann:TAIL",
        "-H 'Authorization: Bearer TAIL'",
        "TOKEN=TAIL",
        "--then mysql -pTAIL",
        "--then 'mariadb -h db -pa TAIL'",
    ],
)
def test_a_commands_secret_is_masked_to_the_end_of_its_argument(arguments):
    shown = public_command(f"python -u bot.py {arguments} --max-tokens 9")
    assert "TAIL" not in shown and shown.startswith("python -u bot.py") and shown.endswith("--max-tokens 9")


def test_scrub_hides_the_pieces_of_a_misread_password():
    assert (
        scrub("no host 'ss@db', in passing", "postgresql://ann:p@ss@db/shop")
        == "no host '***@db', in passing"
    )


@pytest.mark.parametrize("password", ["a,TAIL", "a${TAIL}", "a&TAIL", "a TAIL", "é'(TAIL"])
@pytest.mark.parametrize("form", ["postgresql://ann:{}@db/shop", "host=db password={} dbname=shop"])
def test_a_sealed_password_holds_no_syntax_and_comes_back_whole(form, password):
    override = f"dataset.databases={form.format(password)}"
    sealed = seal(override)
    assert not any(mark in sealed for mark in (",", "$", "TAIL")) and unseal(sealed) == override
    assert seal(sealed) == sealed
    assert redact(sealed) == redact(override) == f"dataset.databases={form.format('***')}"
    assert "TAIL" not in scrub('invalid option "TAIL"', form.format(password))


def test_a_password_from_the_environment_is_not_sealed():
    override = "db='postgresql://ann:${oc.env:PASSWORD}@db/shop'"
    assert seal(override) == override


@pytest.mark.parametrize(
    "override",
    [
        'system.command="mysql -pTAIL -h db"',
        "system.command=[mysql,-pTAIL]",
        'system.command=["bot","--api-key","TAIL"]',
        "system.command='curl -u ann:TAIL bot','sshpass -p TAIL ssh bot'",
        "system.command=sh -c 'curl --user=ann:TAIL bot'",
        "system={command:'bot --token TAIL',headers:{X-Team:TAIL}}",
        'system={"headers": {"X-Team": "TAIL"}}',
        "system.body={login:{pwd:TAIL}}",
        'system.body={"token": "TAIL"}',
        'model.extra_body.extra_headers={"x-api-key": "TAIL"}',
        "system.body.pass=TAIL",
        "model.api_key=TAIL",
    ],
)
def test_an_override_is_masked_in_any_form(override):
    assert "TAIL" not in masked(override)


@pytest.mark.parametrize(
    "override",
    ["system.body.max_tokens=5,9", "system.command='python bot.py'", "repeats=range(1,3)", "hints="],
)
def test_an_override_with_no_secret_stays_as_typed(override):
    assert masked(override) == override


def test_a_printed_config_masks_a_command_that_is_a_list(cli):
    done = cli("run", "arm=external", "system=command", "system.command=[bot,--api-key,TAIL]", "--cfg", "all")
    assert "--api-key" in done.stdout and "TAIL" not in done.stdout


def test_the_key_of_a_user_s_own_model_is_not_stored():
    @dataclass(frozen=True)
    class Mine:
        api_key: str = field(default="TAIL", compare=False)

    assert (describe(Mine())["api_key"], describe(Mine(), secrets=True)["api_key"]) == ("***", "TAIL")
