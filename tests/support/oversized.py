"""Writers of files that are past a limit, by file name."""

import io
import zipfile

import openpyxl

MIB = 2**20


def _sparse(path):
    with path.open("wb") as file:
        file.truncate(600 * MIB)


def _text(start, piece, times, end=""):
    def write(path):
        with path.open("w") as file:
            file.writelines([start, *[piece] * times, end])

    return write


def _workbook(rows, strings=()):
    def write(path):
        plain = io.BytesIO()
        openpyxl.Workbook().save(plain)
        parts = {
            "xl/worksheets/sheet1.xml": ["<worksheet><sheetData>", *rows, "</sheetData></worksheet>"],
            "xl/sharedStrings.xml": ["<sst>", *strings, "</sst>"],
        }
        with (
            zipfile.ZipFile(plain) as old,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
        ):
            for name in {*old.namelist(), *parts}:
                with new.open(name, "w") as part:
                    for piece in parts.get(name) or [old.read(name).decode()]:
                        part.write(piece.encode())

    return write


_LAUGHS = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 12))
_CELL = '<row><c r="{}" t="s"><v>0</v></c></row>'
OVERSIZED = {
    "huge.csv": _sparse,
    "cell.csv": _text("question\n", "x" * MIB, 120),
    "open-quote.csv": _text('id,question\n1,"', ("x" * 1023 + "\n") * 1024, 120),
    "cell.jsonl": _text('{"question": "', "x" * MIB, 120, '"}'),
    "deep.json": _text("", "[" * 1000, 1000),
    "deep.yaml": _text("", "[" * 1000, 1000),
    "aliases.yaml": _text("a0: &a0 [x]\n", _LAUGHS, 1),
    "long-alias.yaml": _text(f"- &a {'x' * MIB}\n", "- *a\n", 10_000),
    "unpacks.xlsx": _workbook([" " * MIB] * 300),
    "cell.xlsx": _workbook([_CELL.format("A1")], ["<si><t>", *["x" * MIB] * 120, "</t></si>"]),
    "far-corner.xlsx": _workbook(
        [_CELL.format("A1"), _CELL.format("XFD1048576")], ["<si><t>question</t></si>"]
    ),
    "shared-text.xlsx": _workbook(
        [_CELL.format(f"A{n}") for n in range(1, 9999)], [f"<si><t>{'x' * MIB}</t></si>"]
    ),
}
