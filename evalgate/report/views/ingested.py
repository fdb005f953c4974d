"""What `ingest` found and added."""

from evalgate.pack.ingest import Ingested
from evalgate.report.document import Document
from evalgate.report.views.pack_report import unchecked_warning
from evalgate.text import count


def document(result: Ingested) -> Document:
    return Document(summary(result), [])


def summary(result: Ingested) -> str:
    text = _traces_summary(result)
    if result.incidents:
        incidents = count(result.incidents, "incident is", "incidents are")
        text += f" {incidents} not copied: `evalgate compile` needs the file of incidents too."
    if result.unchecked:
        text += " " + unchecked_warning(result.unchecked)
    return text


def _traces_summary(result: Ingested) -> str:
    counts = {"failing": result.failing, "golden": result.golden, "named by an incident": result.named}
    kept = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
    if not kept:
        return "No trace failed or is golden. Mark failures with `--mark TRACE_ID` or `--map score=FIELD`."
    added = f"Added {count(result.added, 'trace')} to {result.file}"
    if result.already_there:
        added += f"; {count(result.already_there, 'was', 'were')} already there"
    return f"Found {kept}. {added}."
