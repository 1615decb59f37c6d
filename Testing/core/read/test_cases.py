"""Tables of cases, as they are read and written."""

from pathlib import Path

import pytest

from sonocut import SonoCutError
from sonocut.read.cases import read_cases
from sonocut.write.table import Numerals, write_table


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text, encoding="utf-8"):
    Path("cases.csv").write_bytes(text.encode(encoding))
    return Path("cases.csv")


@pytest.mark.parametrize(
    "text",
    [
        "image,x0,y0,x1,y1,spacing\nMüller/a.png,1,2,30,40,0.125\n",
        "\ufeffImage; X0 ;Y0;X1;Y1;Spacing;;\r\nMüller\\a.png;1,0;2;30;40;0,125;;\r\n;;;;;;;\r\n",
        'sep=,\nMy cases,,\n\nfile,box,spacing\n"Müller/a.png","1, 2, 30, 40","0,125"',
        "path\tspacing\ty1\tx1\ty0\tx0\rMüller/a.png\t1,25E-01\t40\t30\t2\t1\r",
    ],
)
def test_tables_from_any_locale_read_the_same(text):
    (case,) = read_cases(table(text))
    assert (case.path("image"), case.box(), case.number("spacing")) == (Path("Müller/a.png"), (2, 1, 40, 30), 0.125)


@pytest.mark.parametrize(
    ("cause", "text"),
    [
        ("may group thousands", "image;area\na;1.234"),
        ("may group thousands", 'image,area\na,"1,234"'),
        ("not one number", "image;area\na;1 234"),
        ("not a plain number", "image,area\na,many"),
        ("too large", "image,area\na,1e400"),
        ("more cells", "image,area\na,1,5"),
        ("twice", "image,area,area\na,1,2"),
        ("no header", "a,b\n1,2"),
        ("CSV UTF-8", "image,area\nMüller,1"),
    ],
)
def test_an_ambiguous_table_names_its_cause(cause, text):
    with pytest.raises(SonoCutError, match=cause):
        [case.number("area") for case in read_cases(table(text, "cp1252"))]


@pytest.mark.parametrize("missing", ["", "NA", "NaN", "n/a", "#N/A", "<NA>", "NULL"])
def test_a_missing_value_is_an_empty_cell_but_a_case_may_be_called_so(missing):
    (case,) = read_cases(table(f'"","case","image","spacing","organ","tight"\n"1",NA,a,{missing},{missing},{missing}'))
    assert (case.name, case.number("spacing"), case.text("organ"), case.flag("tight")) == ("NA", None, "", False)


def test_text_stays_text_in_a_spreadsheet_and_reads_back_as_it_was():
    names = ["=A1", "+1", "-x", "@a", "007", "1-2", "1e5", "case 7", "'tis"]
    write_table(Path("cases.csv"), ["case", "image", "=x"], ([name, "a", Numerals("-1.5")] for name in names))
    header, *lines = Path("cases.csv").read_text("utf-8-sig").splitlines()
    assert header == "case,image,'=x"
    assert lines == [f"'{name},a,-1.5" for name in names[:7]] + ["case 7,a,-1.5", "'tis,a,-1.5"]
    assert [case.name for case in read_cases(Path("cases.csv"))] == names


@pytest.mark.parametrize("typed_as", ["1,204.5", "1.204,5", "1\xa0204,5", "1'204.5", "１２０４．５"])
def test_unmistakable_grouping_is_read(typed_as):
    (case,) = read_cases(table(f"image;area\na;{typed_as}"))
    assert case.number("area") == 1204.5


def test_a_file_is_found_however_its_accents_are_encoded():
    Path("M\u00fcller.png").touch()
    (case,) = read_cases(table("image,frame\nMu\u0308ller.png,0"))
    assert case.path("image").exists()


def test_points_whose_commas_may_be_decimal_marks_are_refused():
    clear, unclear = read_cases(table("image;inside\na;10, 20, 30, 40\na;10,20 30,40"))
    assert clear.points("inside") == [10, 20, 30, 40]
    with pytest.raises(SonoCutError, match="part X from Y"):
        unclear.points("inside")
