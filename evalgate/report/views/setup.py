"""What `init` did, and what is left to do."""

from evalgate.model.setup import Setup
from evalgate.report.document import Bullets, Document, Heading, Paragraph
from evalgate.text import quote


def document(setup: Setup) -> Document:
    done = Bullets([Paragraph(f"{step.action} {quote(step.file)}: {step.detail}") for step in setup.steps])
    to_do = Bullets([Paragraph(text) for text in setup.to_do])
    is_set_up = any(step.file.endswith(".yml") for step in setup.steps)
    return Document(
        "evalgate is set up" if is_set_up else "evalgate has nothing to gate yet", [done, Heading("Next"), to_do]
    )
