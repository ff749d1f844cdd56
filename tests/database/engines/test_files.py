"""CSV, TSV and Parquet files as a database."""

import os
import re
import shutil
from datetime import date, datetime, time

import duckdb
import pytest

from harness.core.files import cache_dir
from harness.database.authority import DatabaseAuthority

CLEAN = "id,name,price,sold\n1,Ada,1234.5,2024-01-31\n2,Bö,-0.25,2024-02-01\n3,,,\n"
ROWS = [(1, "Ada", 1234.5, date(2024, 1, 31)), (2, "Bö", -0.25, date(2024, 2, 1)), (3, None, None, None)]
EXPORTS = {
    "clean": CLEAN,
    "German": "\ufeffid;name;price;sold\r\n1;Ada;1.234,50;31.01.2024\r\n2;Bö;-0,25;01.02.2024\r\n3;;;\r\n",
    "padded title": "Sales, 2024;;;;\nAs of:;1.3.2024;;;\n;;;;\nid;name;price;sold;\n"
    "1;Ada;1234,5;31/01/2024;\n;;;;\n2;Bö;-0,25;1/2/2024;\n3;;;;\n;;;;\n",
    "bare title": "sep=,\nSales report\n\n" + CLEAN,
    "American": 'id,name,price,sold\n1,Ada,"$1,234.50",1/31/24\n2,Bö,($0.25),2/1/24\n3,,N/A,#N/A\n',
    "French": "id\tname\tprice\tsold\r1\tAda\t1\u202f234,50 €\t31-Jan-2024\r"
    "2\tBö\t-0,25 €\t2024/2/1\r3\t\t\t",
    "typed": 'id, name, price, sold\n1, Ada, 1234.5 , "January 31, 2024"\n2, Bö, -.25, 1 Feb 2024\n3, ,\n',
    "accounting": 'id,name,price,sold\n1,Ada," $ 1,234.50 ","Wednesday, January 31st, 2024"\n'
    '2,Bö," $ (0.25)",1. 2. 2024\n3,,#DIV/0!,TBD\n',
    "ledger": "# Exported by a tool; v2; x; y\nid;name;price;sold\n1;Ada;+1.234,50 EUR;31.1.2024\n"
    "2;Bö;0,25- EUR;1.2.2024\n"
    "3;NULL;NULL;0000-00-00\n",
    "line ends doubled": CLEAN.replace("\n", "\r\r\n"),
    "totals": CLEAN + 'Total,,"1,234.25",\n',
    "joined files": CLEAN.replace("2,B", "\ufeffid,name,price,sold\n2,B"),
}


def query(db, sql):
    with DatabaseAuthority(db) as authority:
        return authority.execute(sql)


def table(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return query(tmp_path / "t.csv", "SELECT * FROM t")


@pytest.mark.parametrize("style", EXPORTS)
def test_an_export_gives_the_clean_files_rows(tmp_path, style):
    result = table(tmp_path, EXPORTS[style])
    assert (result.columns, result.rows) == (("id", "name", "price", "sold"), ROWS), result.reason


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "zip,tel,v\n01234,+4930,1.2.3\n99999,+4931,1.2.10\n",
            [("01234", "+4930", "1.2.3"), ("99999", "+4931", "1.2.10")],
        ),
        ("id,ok,share\n1234567890123456789,TRUE,12.5%\n", [(1234567890123456789, True, 0.125)]),
        ("price\n1,5\n2,25\n", [(1.5,), (2.25,)]),
        ("a;b\n1.234;0,5\n", [(1234, 0.5)]),
        ("a,b\n1/2/2024,13/2/2024 9:30\n", [(date(2024, 2, 1), datetime(2024, 2, 13, 9, 30))]),
        ('land,2020,2021\n"NA, ""x""\ny",1,2\nNA,3,4\n', [('NA, "x"\ny', 1, 2), ("NA", 3, 4)]),
        ("name\r\r\nAda\r\r\nBo\r\r\n", [("Ada",), ("Bo",)]),
        ("kg\n950.5\n1.2345678E7\n", [(950.5,), (12345678,)]),
        ("firm,n,fines\nBP,1,0\nENI,2,0\nTotal,7,0\n", [("BP", 1, 0), ("ENI", 2, 0), ("Total", 7, 0)]),
        ("List,Secret,,\na,b,c,d\nAl,X,,\nB,Y,,\n", [("Al", "X", None, None), ("B", "Y", None, None)]),
        ("# Mailing list\n# Exported 2024-01-05\nemail\nx\n", [("x",)]),
        ("# Sales by region, in GBP\nregion,sales_2024\nWest,3\n", [("West", 3)]),
        ("# Order,who\nA-1,Ada\nA-2,Bo\n", [("A-1", "Ada"), ("A-2", "Bo")]),
        (
            "name,city,,\nAda,Rome,,\nBo,Oslo,moved,call\n",
            [("Ada", "Rome", None, None), ("Bo", "Oslo", "moved", "call")],
        ),
        (",name\n0,Ada\n", [(0, "Ada")]),
        ("firm,staff\nShell,5\nTotal,7\n", [("Shell", 5), ("Total", 7)]),
        ("a,b\n$1,x\n€2,y\n", [("$1", "x"), ("€2", "y")]),
        ("name,city\n\nAda,Oslo\n", [("Ada", "Oslo")]),
        ("Exported,2024-03-01\nname,kg\nAda,3\n", [("Ada", 3)]),
        ("a,b\nx,2\ny,4\n,5\n", [("x", 2), ("y", 4), (None, 5)]),
        ("a,b\n", []),
        ("tel\n+4930\n+4931\nunlisted\n", [("+4930",), ("+4931",), ("unlisted",)]),
        ('a,b\n"1,23,456.50",$ -\n', [(123456.5, 0)]),
        ('a,b\n"1/31/2024, 9:30pm",9:30 PM\n', [(datetime(2024, 1, 31, 21, 30), time(21, 30))]),
        ("a,b\nNULL,250.00\n\\N,V30.00\nx,1.5\n", [("NULL", "250.00"), (None, "V30.00"), ("x", "1.5")]),
        ("film,n\nUp,5\nIt,4\nTotal Recall,7\n", [("Up", 5), ("It", 4), ("Total Recall", 7)]),
    ],
)
def test_cells_keep_their_meaning(tmp_path, text, rows):
    assert (result := table(tmp_path, text)).rows == rows and result.ok, result.reason


def test_a_type_is_decided_by_every_row(tmp_path):
    result = table(tmp_path, "a,b,c\n" + "1,1,\n" * 3000 + "1.5,x,2\n")
    assert (result.rows[0], result.rows[-1]) == ((1.0, "1", None), (1.5, "x", 2))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,sold\n1,01/02/2024\n", "01/02/2024 in the column 'sold' is ambiguous"),
        ("a,sold\n1,13/01/2024\n2,01/13/2024\n", "day first, and some the month"),
        ("a,born\n1,31.01.55\n", "no century"),
        ("a;b\nx;1.234\n", "decimal sign or a thousands separator"),
        ("a;b\nx;1,5\ny;2.5\n", "mixes decimal signs"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: the row has 3 cells"),
        ("a,b\n1,2\n3,4\nSource: the shop\n", "line 4: the row has 1 cell"),
        ('a,b\n1,"x\n2,y\n', "line 2: .*Close the quote"),
        ("a,b\nx,2\ny,4\n,\nSource: the shop,\n", "line 5: the row has 1 cell"),
        ("a,b\n1,2\n3,4\nSource: the shop,\n", "is a note or a total"),
        ("a,b\nx,2\ny,4\n,6\n", "holds the sum of those above"),
        ("1,Ada\n2,Bo\n", "no header"),
        ("Ada,2024-01-31\nBo,2024-02-01\n", "no header"),
        ("a,b\nx,1\ny,2\nN Total,3\nz,4\nS Total,4\nGrand Total,7\n", "sum up the others"),
        ("a,b\nTotal (2 items),3\nx,1\ny,2\n", "sum up the others"),
        ("a,b\nx,1\ny,3\nAverage,2\n", "sum up the others"),
        ("Region,Q1,Q2\n,units,units\nN,1,2\nS,3,4\n", "line 2: .*second header"),
        ("name,kg\nAda,3\n\ncity,people\nOslo,5\n", "line 4: .*second header"),
        ("a,b\n1,1/31/2024\n2,soon\n3,12/1/2023\n", "holds dates, but also 'soon'"),
        ("a,b\n1,9.50\n2,free\n3,10.50\n", "holds numbers, but also 'free'"),
        ("a,A\n1,2\n", "two columns are named"),
        ("a,b\n1,Bö\n".encode("cp1252"), "not UTF-8"),
        ("", "empty"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(tmp_path, text, cause):
    result = table(tmp_path, text)
    assert re.search(f"t.csv.*{cause}", result.reason or "") and not result.repairable, result


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "year=2024 [it's]").mkdir()
    (path / "sale.csv").write_text(CLEAN)
    (path / "Unit Price.TSV").write_text("id\tcents\n1\t5\n")
    (path / "parts.parquet/day=1").mkdir(parents=True)
    for name in ("stock*.parquet", "stock.parquet", "parts.parquet/day=1/0.parquet"):
        duckdb.sql("SELECT 1 AS id, 7 AS n").write_parquet(str(path / name))
    for name in (".env", ".hidden.csv", "~$sale.csv", "notes.txt"):
        (path / name).write_text("secret\nhush\n")
    return path


def test_each_file_of_a_folder_is_a_table(folder):
    with DatabaseAuthority(folder) as authority:
        assert set(authority.schema().names) == {"sale", "Unit Price", "stock", "stock*", "parts"}
        sql = 'SELECT name, cents, s.*, day FROM sale JOIN "Unit Price" USING (id), "stock*" s, parts'
        assert authority.execute(sql).rows == [("Ada", 5, 1, 7, 1)]
    assert query(folder / "stock.parquet", "SELECT * FROM sale").code == "unknown_table"


def test_a_partitioned_folder_is_a_table_whatever_its_name(tmp_path):
    for part in ("events/day=1/a.parquet", "events/day=2/a.parquet", "users/part-0.parquet", "old/a.parquet"):
        (tmp_path / part).parent.mkdir(parents=True)
        duckdb.sql("SELECT 7 AS n").write_parquet(str(tmp_path / part))
    assert DatabaseAuthority(tmp_path).schema().names == ("events", "users")
    for db in (tmp_path, tmp_path / "events"):
        assert query(db, "SELECT sum(n), max(day) FROM events").rows == [(14, 2)]


def test_no_file_can_be_read_or_written_even_without_the_guard(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    place = str(folder).replace("'", "''")
    statements = [
        f"SELECT * FROM read_text('{place}/.env')",
        f"SELECT * FROM '{place}/sale.csv'",
        f"SELECT * FROM glob('{place}/*')",
        f"COPY (SELECT 1) TO '{place}/sale.csv' (USE_TMP_FILE false)",
        f"COPY sale TO '{place}/new.csv'",
        "DELETE FROM sale",
    ]
    assert not any(result.ok for result in DatabaseAuthority(folder).execute_unguarded(statements))
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_a_changed_file_is_noticed_and_an_unchanged_one_is_not_read_again(tmp_path):
    (tmp_path / "a").mkdir()
    (path := tmp_path / "a/t.csv").write_text("n\n1\n")
    authority = DatabaseAuthority(path.parent)
    assert authority.execute("SELECT n FROM t").rows == [(1,)]
    first, identity, status = authority.location.target(), authority.identity(), path.stat()
    made = os.stat(first).st_ctime_ns  # noqa: PTH116
    assert query(path.parent, "SELECT n FROM t").ok and os.stat(first).st_ctime_ns == made  # noqa: PTH116
    assert DatabaseAuthority(shutil.copytree(path.parent, tmp_path / "b")).identity() == identity
    path.write_text("n\n2\n")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert authority.execute("SELECT n FROM t").rows == [(2,)] and authority.identity() != identity
    path.rename(path.with_name("u.csv"))
    assert authority.execute("SELECT n FROM u").rows == [(2,)]
    copy = authority.location.target()
    shutil.rmtree(path.parent)
    assert query(tmp_path / "b", "SELECT n FROM t").ok
    assert not {first, copy} & set(map(str, cache_dir("files").rglob("*"))), "old copies are deleted"


@pytest.mark.parametrize(
    ("names", "db", "cause"),
    [
        (["a.csv", "A.tsv"], "", "the same table"),
        (["a.xlsx"], "a.xlsx", "Save it as CSV"),
        (["a.txt"], "", "holds no CSV"),
        (["a.parquet"], "", "a.parquet: DuckDB cannot read it"),
        ([], "a.csv", "no database file"),
    ],
)
def test_the_command_names_what_is_wrong(cli, tmp_path, names, db, cause):
    for name in names:
        (tmp_path / name).write_text("a\n1\n")
    result = cli("query", "SELECT 1", "--db", tmp_path / db)
    assert result.exit_code and cause in result.stderr


def test_a_linked_file_keeps_its_own_name(tmp_path):
    (tmp_path / "ab12").write_text(CLEAN)
    (tmp_path / "sales.csv").symlink_to(tmp_path / "ab12")
    assert query(tmp_path / "sales.csv", "SELECT * FROM sales").rows == ROWS


def test_parts_in_hidden_and_temporary_folders_are_left_out(tmp_path):
    for folder in ("sales", "sales/_temporary/0", "sales/.trash"):
        (tmp_path / folder).mkdir(parents=True)
        duckdb.execute(f"COPY (SELECT 10 AS amount) TO '{tmp_path / folder}/part-0.parquet'")
    assert query(tmp_path, "SELECT sum(amount) FROM sales").rows == [(10,)]
