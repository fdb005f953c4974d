"""The waivers that were just written."""

from evalgate.gate.waive import Waived
from evalgate.report.document import Document, Paragraph
from evalgate.text import count, quote_some


def document(result: Waived) -> Document:
    if not result.waivers:
        return Document("Nothing regressed", [])
    title = f"Waived {count(len(result.waivers), 'case')} until {result.waivers[0].until}"
    return Document(title, [Paragraph(quote_some([waiver.case for waiver in result.waivers], 20))])
