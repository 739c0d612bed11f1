import gzip
import re

import numpy as np
import pandas as pd
import pytest

from optverify.errors import InputError
from optverify.tasks.streams import cells
from optverify.tasks.streams.reading import read_table
from optverify.tasks.streams.settings import Reading

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "day": pd.date_range("2023-12-20", periods=40),
        "heat °C": np.r_[np.nan, RNG.normal(0, 900, 39).round(2)],
        "shop": ["Zürich", "Bern, old town", "Bern, old town", "Zürich"] * 10,
        "sales": RNG.normal(2000, 900, 40).round(2),
    }
)
TEXT = CLEAN.to_csv(index=False)
MIXED = CLEAN.sample(frac=1, random_state=0)


def dated(form):
    return MIXED.to_csv(index=False, date_format=form)


def numbered(form, **options):
    return CLEAN.to_csv(index=False, float_format=form, **options)


SAVED = {
    "clean": TEXT,
    "unsorted rows and columns, with pandas' index": MIXED.iloc[:, ::-1].to_csv(),
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "byte-order mark and Windows line ends": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "Windows' code page": TEXT.encode("cp1252"),
    "Excel's Unicode text": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "titles": 'sales\n"Export of 12" screens\nMeasure,sales\n\n' + TEXT,
    "empty rows": TEXT.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": TEXT.replace("\n", ",\n").replace(",\n", "\n", 1),
    "capitals, spaces and a named gap": TEXT.upper().replace(",,", ",n/a,").replace(",", " , "),
    "a row with no target": TEXT + "2024-03-01,1.5,Bern,\n",
    "thousands commas": numbered("{:,.2f}".format),
    "thousands points": numbered(
        lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "."), sep=";"
    ),
    "thousands spaces and money": numbered(lambda x: f"{x:_.2f} €".replace("_", "\xa0")),
    "accountants' minus": numbered(lambda x: f"({-x})" if x < 0 else f"{x}"),
    "serial dates": CLEAN.assign(day=range(45280, 45320)).to_csv(index=False),
    **{form: dated(form) for form in ("%d/%m/%Y", "%-m/%-d/%Y %-I:%M %p", "%d.%m.%Y", "%Y/%m/%d")},
    **{
        form: dated(form) for form in ("%d %b %Y", "%B %-d, %Y", "%d-%b-%y", "%Y-%m-%dT%H:%M+02:00")
    },
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, Reading(**{"target": "sales"} | settings))

    return read


def assert_clean(table):
    np.testing.assert_array_equal(table.numbers, CLEAN[["heat °C"]])
    np.testing.assert_array_equal(table.target, CLEAN.sales)
    assert table.categories.T.tolist() == [[0, 1, 1, 0] * 10]
    assert table.earlier.tolist() == list(range(40))


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, way):
    assert_clean(read(SAVED[way]))


def test_parquet_and_compressed_files(read):
    assert_clean(read(gzip.compress(TEXT.encode()), "table.csv.gz", time="Day"))
    for frame in (MIXED, MIXED.set_index("day"), MIXED.assign(day=MIXED.day.dt.date)):
        assert_clean(read(frame.astype({"shop": "category"}).to_parquet(), "table.parquet"))


def test_rows_of_one_moment_give_one_table_in_any_order(read):
    tied = CLEAN.assign(day=CLEAN.day.dt.to_period("W").dt.start_time)
    first, second = (read(rows.to_csv(index=False)) for rows in (tied, tied.iloc[::-1]))
    np.testing.assert_array_equal(first.target, second.target)
    assert first.earlier.tolist() == [(tied.day < day).sum() for day in tied.day]


@pytest.mark.parametrize(
    ("text", "message", "setting", "target"),
    [
        (
            "t,sales\n01/02/2024,5\n02/01/2024,6\n03/03/2024,7",
            "date_order: dmy",
            {"date_order": "mdy"},
            [5, 6, 7],
        ),
        (
            "t,sales\n24-01-02,6\n23-01-30,5\n24-02-01,7",
            "date_order: ymd",
            {"date_order": "ymd"},
            [5, 6, 7],
        ),
        ("x;sales\n1;1.250\n1;2.500\n1;7", "decimal: comma", {"decimal": "comma"}, [1250, 2500, 7]),
        ('sales\n"1,250"\n"2,500"\n7', "decimal: point", {"decimal": "point"}, [1250, 2500, 7]),
        ("year,sales\n2003,7\n2002,6\n2001,5", "newest row", {"time": "year"}, [5, 6, 7]),
        (
            "a,b,sales\n2024-01-02,2024-01-01,1\n2024-01-01,2024-01-02,2\n2024-01-03,2024-01-03,3",
            "dates in a and b",
            {"time": "a"},
            [2, 1, 3],
        ),
        ("sales\n7\n8\n9+", "'9+' in row 4", {"categories": "sales"}, [0, 1, 2]),
    ],
)
def test_what_is_ambiguous_names_the_setting_that_decides(read, text, message, setting, target):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)
    assert read(text, **setting).target.tolist() == target


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("day,sales\n", "no row with a value"),
        (TEXT.replace("sales", "sale"), "no column 'sales'; did you mean sale"),
        (TEXT.replace("shop", "Sales"), "more than one column named 'sales'"),
        ("Title\n\n" + TEXT.replace(",,", ",about 5,"), "'about 5' in row 4 of the column 'heat"),
        (TEXT + "Total,,,99\n", "'total' in row 42"),
        (TEXT + ",1,Bern,99\n", "a gap in row 42 of the column 'day'"),
        (TEXT + "2024-13-02,1,Bern,99\n", "'2024-13-02' in row 42 .* not a date"),
        (dated("%d/%m/%Y") + "01/31/2024,1,Bern,99\n", "'01/31/2024' in row 42 .* not a date"),
        (TEXT + "2024-03-01,1,5,Bern,99\n", "more cells in row 42"),
        ("sales\n1\n1\n1", "only one value"),
        (b"PK\3\4 a workbook", "save it as CSV"),
        (b"PAR1 and then nothing", "not a readable Parquet file"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=f"table.csv .*{message}"):
        read(content)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_CELLS", "MOST_COLUMNS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(cells, limit, 3)
    for content in (TEXT, CLEAN.to_parquet()):
        with pytest.raises(InputError, match="the limit"):
            read(content)
