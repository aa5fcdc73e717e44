"""Small documents of each format, written here, and a plain view of what they are read into."""

import io
import zipfile

from exactreg.audit.documents.content import CellGrid, Passage
from exactreg.audit.documents.reading import read_document

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def read(content, name, folder=None):
    return read_document(content.encode() if isinstance(content, str) else content, name, folder)


def grids(contents):
    return [content for content in contents if isinstance(content, CellGrid)]


def texts(contents):
    return [content.text for content in contents if isinstance(content, Passage)]


def table(grid):
    """Each row as text: bars part the columns, and `<` fills those that a cell spans."""
    rows = []
    for row in grid.rows:
        cells = []
        for cell in row.cells:
            cells += [""] * (cell.column - len(cells)) + [cell.text] + ["<"] * (cell.columns - 1)
        rows.append("|".join(cells).rstrip("|"))
    return rows


def archive(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as package:
        for name, text in parts.items():
            package.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def docx(body):
    return archive({"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"})


def put(x, y, text, font="Text", size=10):
    """Text at x points from the left and y from the top."""
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {800 - y} Td ({escaped}) Tj ET\n"


def rule(left, right, y):
    return f"0.4 w {left} {800 - y} m {right} {800 - y} l S\n"


def put_rows(rows, columns, top, step=13, **style):
    """Rows of cells between bars, each cell beginning at its column's position."""
    return "".join(
        put(x, top + step * number, cell, **style)
        for number, row in enumerate(rows)
        for x, cell in zip(columns, row.split("|"), strict=False)
        if cell
    )


def pdf(*pages):
    """The font Pi draws − < = ∀ ( ) for the codes 2 , 5 1 3 4, and misnames them, as publishers' fonts do."""
    names = "<32> <0032> <2C> <002C> <35> <0035> <31> <0001> <33> <0031> <34> <0032>"
    misnaming = (
        f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 6 beginbfchar {names} endbfchar endcmap"
    )
    drawn = "<< /Differences [44 /less 49 /universal /minus /parenleft /parenright 53 /equal] >>"
    fonts = (
        "/Text << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> "
        "/Mono << /Type /Font /Subtype /Type1 /BaseFont /Courier >> "
        f"/Pi << /Type /Font /Subtype /Type1 /BaseFont /Symbol /Encoding {drawn} /ToUnicode 3 0 R >>"
    )

    def stream(text):
        return f"<< /Length {len(text)} >>\nstream\n{text}\nendstream"

    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    objects.append(stream(misnaming))
    for page in pages:
        boxes = f"/MediaBox [0 0 600 800] /Resources << /Font << {fonts} >> >>"
        objects += [f"<< /Type /Page /Parent 2 0 R {boxes} /Contents {len(objects) + 2} 0 R >>", stream(page)]
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}".encode("latin-1")
