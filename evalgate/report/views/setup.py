"""What `init` did, and what is left to do."""

from evalgate.model.setup import Setup
from evalgate.report.document import Bullets, Document, Heading, Paragraph
from evalgate.text import quote


def document(setup: Setup) -> Document:
    done = Bullets([Paragraph(f"{step.action} {quote(step.file)}: {step.detail}") for step in setup.steps])
    to_do = Bullets([Paragraph(text) for text in setup.to_do])
    return Document("evalgate is set up", [done, Heading("Next"), to_do])
