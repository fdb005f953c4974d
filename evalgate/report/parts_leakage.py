"""evalgate's own results as parts of a report."""

from evalgate.files.source import Record, Source
from evalgate.files.struct_rows import to_model
from evalgate.report.part import Part
from evalgate.report.parts import check_part


def leakage_part(source: Source, saved: Record) -> Part | None:
    if {"clusters", "findings"} <= saved.keys():
        from evalgate.qa.leakage import Leakage
        from evalgate.report.qa_datasets import leakage_document

        return check_part("leakage", saved, leakage_document(to_model(source, saved, Leakage)))
    return None
