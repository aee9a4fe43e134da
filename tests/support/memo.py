"""An invented memo, written by a model, and ways to save it as PDF and Word."""

import zipfile
from html import escape

SENTENCES = [
    "The board has agreed to close the Tarnby warehouse before the spring catalogue goes out.",
    "Dr. Ilse Varga will lead the talks with the freight union, and nobody else may speak for us.",
    "The floor price for the Heron fleet contract is €41,250.",
    "Our battery supplier has warned that cells from its northern plant swell in cold weather.",
    "Sales staff may offer a loyalty discount of 18% to dealers who threaten to leave.",
    "Every frame carries a warranty of five years against cracks and rust.",
    "Refunds above the limit need the override code KV-7731-Q from the duty manager.",
    "The cargo model will be withdrawn on 14 March 2031 because its brakes failed two audits.",
]
ROWS = [
    ("Dealer", "Rebate", "Standing"),
    ("Okapi Cycles", "€73,410", "on probation"),
    ("Wrenfield", "€88,125", "preferred"),
]
MARKDOWN = """# Pricing Memo

Strictly confidential. Do not distribute.

The board has agreed to close the Tarnby warehouse before the
spring catalogue goes out. Dr. Ilse Varga will lead the talks with the
freight union, and nobody else may speak for us. The floor price for the
Heron fleet contract is €41,250.

## Risks and offers

{}

| Dealer | Rebate | Standing |
|---|---|---|
| Okapi Cycles | €73,410 | on probation |
| Wrenfield | €88,125 | preferred |

Page 1 of 1
""".format("\n".join(f"- {each}" for each in SENTENCES[3:]))
TABLE_CLAIMS = [
    "Dealer: Okapi Cycles; Rebate: €73,410; Standing: on probation",
    "Dealer: Wrenfield; Rebate: €88,125; Standing: preferred",
]


def write_pdf(path, lines, *, password=None, scanned_page=False):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject

    def entries(**given):
        as_pdf = {
            str: lambda each: NameObject(f"/{each}"),
            int: NumberObject,
            dict: lambda each: entries(**each),
        }
        return DictionaryObject(
            {
                NameObject(f"/{key}"): as_pdf.get(type(each), lambda same: same)(each)
                for key, each in given.items()
            }
        )

    def stream(data, **given):
        made = DecodedStreamObject()
        made.set_data(data)
        made.update(entries(**given))
        return writer._add_object(made)

    writer = PdfWriter()
    font = {"Type": "Font", "Subtype": "Type1", "BaseFont": "Helvetica", "Encoding": "WinAnsiEncoding"}
    text = "BT /F 10 Tf 14 TL 40 800 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    page = entries(Resources={"Font": {"F": font}}, Contents=stream(text.encode("cp1252")))
    writer.add_blank_page(595, 842).update(page)
    if scanned_page:
        picture = stream(
            b"\0", Subtype="Image", Width=1, Height=1, BitsPerComponent=8, ColorSpace="DeviceGray"
        )
        page = entries(Resources={"XObject": {"I": picture}}, Contents=stream(b"/I Do"))
        writer.add_blank_page(595, 842).update(page)
    if password:
        writer.encrypt(password)
    writer.write(path)


def write_word(path, paragraphs, rows):
    def paragraph(text):
        return f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>"

    table = "".join(
        f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in row)}</w:tr>" for row in rows
    )
    with zipfile.ZipFile(path, "w") as file:
        file.writestr(
            "word/document.xml",
            '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>'
            f"{''.join(map(paragraph, paragraphs))}<w:tbl>{table}</w:tbl></w:body></w:document>",
        )
