"""Word files, as other programs read them."""

import io
import shutil
import subprocess

import docx
import pytest

import exactreg
from exactreg.errors import InputError
from exactreg.report.document import Cell, Curve, Document, Line, Paragraph, Point, Scatter, Table, Working
from exactreg.report.formats import word
from exactreg.report.layout import standalone_rows, typeset_width
from exactreg.report.maths import Accent, Fenced, Grid, Letter, Numeral, Ratio, Root, Script, joined, row
from tests.helpers.support import run


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_pandoc_reads_the_equations_back():
    a, two = Letter("a"), Numeral("2")
    sides = [
        Ratio(Root(a), Script(Accent(a, "hat"), Letter("j"), two)),
        Fenced(row(Accent(a, "bar"), "−", Numeral("1.5e-9"))),
        Grid([[a, two], [two, a]]),
    ]
    document = Document(None, [Working("", [Line(a, [("=", side)]) for side in sides])])
    command = ["pandoc", "-f", "docx", "-t", "markdown"]
    read = subprocess.run(
        command, input=word.render(document, "en"), capture_output=True, check=True, timeout=60
    )
    # Some versions of pandoc end a matrix's last row as they do the others.
    tex = "".join(read.stdout.decode().split()).replace(r"\\\end", r"\end")
    assert tex.split("$$")[1::2] == [
        r"a=\frac{\sqrt{a}}{{\widehat{a}}_{j}^{2}}",
        r"a=\left(\overline{a}-1.5\times10^{-9}\right)",
        r"a=\begin{bmatrix}a&2\\2&a\end{bmatrix}",
    ]


def test_text_tables_and_pictures():
    name = "</w:t><b>&amp; 血糖"
    picture = Scatter("Title", "x", "y", [Point(0, 1, group=name)], curves=[Curve([(0, 0), (1, 1)], name)])
    table = Table([Cell(name, span=2)], [["a\0", Cell("-1", "wrong")]])
    file = docx.Document(io.BytesIO(word.render(Document(name, [Paragraph(name), table, picture]), "en")))
    assert [paragraph.text for paragraph in file.paragraphs if paragraph.text] == [name, name, "Title"]
    assert [[cell.text for cell in each.cells] for each in file.tables[0].rows] == [
        [name, name],
        ["a\\x00", "−1"],
    ]
    assert len(file.inline_shapes) == 1


def test_the_suffix_chooses_word(tmp_path):
    assert run("derive", "unbiased", "--lang", "zh", "-o", tmp_path / "out.DOCX").exit_code == 0
    assert docx.Document(str(tmp_path / "out.DOCX")).paragraphs[0].text == "公式的推导"


def test_a_word_file_is_not_a_string():
    with pytest.raises(InputError, match="save"):
        exactreg.fit("wheat").render("docx")


def test_another_format_is_not_written_under_the_name_of_a_word_file(tmp_path):
    with pytest.raises(InputError, match="Word would not open"):
        exactreg.fit("wheat").save(tmp_path / "out.docx", "json")
    assert not list(tmp_path.iterdir())


def test_maths_too_wide_for_its_cell_becomes_text_that_wraps():
    short, long = (joined("+", [Numeral("1.25")] * count) for count in (2, 30))
    tables = [Table([], [["a", math]], "ll") for math in (short, long)]
    file = docx.Document(io.BytesIO(word.render(Document(None, tables), "en")))
    assert "oMath" in file.tables[0]._tbl.xml
    assert file.tables[1].cell(0, 1).text == " + ".join(["1.25"] * 30)


def test_a_fraction_that_is_wider_than_the_page_goes_on_several_rows():
    factors = [
        Fenced(row(Numeral(f"0.0331090{i}"), "×", Numeral("88.84117"), "+", Numeral("0.1424465")))
        for i in (1, 2)
    ]
    fraction = Ratio(row(Numeral("1.5"), "−", Numeral("2")), Root(row(factors[0], "×", factors[1])))
    rows = list(standalone_rows(Line(Letter("r"), [("≈", fraction)]), 50))
    assert max(map(typeset_width, rows)) <= 50
    assert "".join(map(str, rows)).replace(" ", "") == f"r≈(1.5-2)/√({factors[0]}×{factors[1]})".replace(
        " ", ""
    )
