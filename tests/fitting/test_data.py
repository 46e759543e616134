"""Mappings, data frames, files and the command."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from standard_models import a, b, model, mu, normal_pdf, of_x, p, x, y, z
from sympy import Interval, Reals

from symlik import DataError

coin = model("coin")
counts = model("binomial_sample")
line = model("line", w=z)
normal = model("normal")
waiting = model("exponential_rate", lam=a)

CLEAN = "x,z\n1.5,0\n2.25,1\n4,2\n-0.5,-1\n"
SLOPE = np.polyfit([0, 1, 2, -1], [1.5, 2.25, 4, -0.5], 1)[0]


@pytest.fixture
def written(tmp_path):
    def write(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace("x,z", " X , Z "),
        CLEAN.replace("-", "−").replace("\n", ",\n"),
        'Yield x, by dose z, on 12" plots,,,,,\n\n' + CLEAN,
        CLEAN.replace("\n4", "\n\n,\n4") + "\n\n",
        'note,z,x\na,0,"1,5"\n"b, c",1,"2,25"\n,2,4\nd,-1,"-0,5"',
    ],
)
def test_a_file_in_another_dress_gives_the_same_fit(text, written):
    assert line.fit(written(text)).estimates[b] == approx(SLOPE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2.25", ""), "x is missing in row 3"),
        ("Title\n" + CLEAN.replace("2.25", "NA"), "x is missing in row 4"),
        (CLEAN.replace("2.25", "2 kg"), "'2 kg' in row 3 is not a number"),
        (CLEAN.replace("2.25", "2,25"), "row 3 has more cells"),
        (CLEAN.replace("x,z", "x,dose"), "no column is headed z"),
        ("x,z,x\n1,2,3\n", "2 columns named x"),
        ("x;z\n1,250;1\n2,500;2\n", "1,250 in row 2 may hold decimals or thousands"),
        ("x;z\n1.5;1\n2,5;2\n", "'2,5' in row 3"),
        ("id,x,z\na,1,1\nb,2,3\nTotal,3,4\n", "row 4 is marked 'Total'"),
        ("w;x;z\n1,5;1.250;1\n", "1.250 in row 2 may hold decimals or thousands"),
        ('x,z\n1,2\n"3,4\n5,6\n', "quotation mark in row 3"),
        ("w x z\n1 2 3\n4 5\n", "row 3 has fewer cells"),
        ("x,z\n", "the sample is empty"),
        ("", "the file is empty"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, message, written):
    with pytest.raises(DataError, match=message):
        line.fit(written(text))


def test_one_column(written):
    assert normal.fit(written("x\n1,5\n2,5\n\n")).estimates[mu] == 2
    with pytest.raises(DataError, match="row 3 is empty"):
        normal.fit(written("x\n1\n\n2\n"))
    with pytest.raises(DataError, match="row 2 is empty"):
        normal.fit(written("x\n\n1\n2\n"))


@pytest.mark.parametrize("cell", ["1,234,567.0", "1.234.567", "1 234 567,0", "1'234'567", "１２３４５６７"])
def test_a_number_that_can_be_read_in_one_way(cell, written):
    assert normal.fit(written(f"x\n{cell}\n1\n")).estimates[mu] == 617284


def test_another_column_casts_doubt_on_a_point(written):
    assert normal.fit(written("w\tx\n1.5\t1.250\n2\t1.750\n")).estimates[mu] == 1.5
    with pytest.raises(DataError, match="decimals or thousands"):
        normal.fit(written("w\tx\n1,5\t1.250\n2\t1.750\n"))


def test_options_settle_what_a_file_leaves_open(written):
    doubtful = written("x\n1,250\n2,750\n")
    assert [normal.fit(doubtful, decimal=mark).estimates[mu] for mark in ",."] == [2, 2000]
    western = written("Größe\nx\n1\n3\n", encoding="cp1252")
    assert normal.fit(western, encoding="cp1252").estimates[mu] == 2
    with pytest.raises(DataError, match="not UTF-8"):
        normal.fit(western)


def test_empty_rows_are_reported(written):
    assert "passed over: 4." in str(line.fit(written(CLEAN.replace("\n4", "\n\n4"))))


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (coin, {"x": [0, 2]}, r"x = 2 in observation 2 lies outside \{0, 1\}"),
        (waiting, pd.DataFrame({"x": [1, -3]}, index=["Ada", "Bo"]), "x = -3 in row Bo lies outside"),
        (counts, {"x": [3, 7], "m": 5}, "x = 7 in observation 2"),
        (of_x(1 / b, Interval(0, b), {b: Interval.Lopen(0, 2)}), {"x": [1, 3]}, "x = 3 in observation 2"),
        (normal, {"x": [1, None]}, "missing in observation 2"),
        (normal, pd.DataFrame({"x": pd.array([1, pd.NA], "Int64")}), "missing in row 1"),
        (normal, {"x": np.ma.array([1, 2], mask=[1, 0])}, "missing in observation 1"),
        (normal, {"x": [1, np.inf]}, "infinite in observation 2"),
        (normal, {"x": [1, "two"]}, "'two' in observation 2"),
        (normal, {"x": [[1, 2], [3, 4]]}, "one column"),
        (normal, {"y": [1]}, "no values are given for x"),
        (normal, 12, "expected a mapping"),
        (line, {"x": [1, 2], "z": [1]}, "sizes disagree"),
        (counts, {"x": [1]}, "known constant m"),
        (counts, {"x": [1, 2], "m": [5, 6]}, "one finite value"),
    ],
)
def test_faulty_data_are_refused_with_the_cause(model, data, message):
    with pytest.raises(DataError, match=message):
        model.fit(data)


def test_a_known_constant_comes_as_a_number_a_column_or_an_option(written):
    fits = [
        counts.fit({x: [3, 4], "m": 10}),
        counts.fit(written("x,m\n3,10\n4,\n")),
        counts.fit({"x": [3, 4]}, known={"m": 10}),
    ]
    assert [found.estimates[p] for found in fits] == approx([0.35] * 3)


def test_a_chains_first_row_is_only_its_start():
    model = of_x(normal_pdf(x, a * y + z, 1), Reals, {a: Reals}, previous={x: y}, covariates={z: Reals})
    assert model.fit(pd.DataFrame({"x": [1, 2, 5], "z": [None, 1, 1]})).estimates[a] == approx((1 * 1 + 2 * 4) / 5)
