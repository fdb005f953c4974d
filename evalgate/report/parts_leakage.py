"""evalgate's own results as parts of a report."""

from evalgate.files.documents import to_model
from evalgate.files.source import Record, Source
from evalgate.report.part import Part
from evalgate.report.parts import check_part


def leakage_part(source: Source, saved: Record) -> Part | None:
    if {"clusters", "findings"} <= saved.keys():
        from evalgate.qa.leakage import Leakage
        from evalgate.report.views.leakage import document

        return check_part("leakage", saved, document(to_model(source, saved, Leakage)))
    return None
