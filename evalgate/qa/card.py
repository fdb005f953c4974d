"""Dataset cards that state only what the metadata says and what was counted in the data."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.names import field_name
from evalgate.files.records import read_document, read_records
from evalgate.files.source import Input, Record, Source
from evalgate.text import quote

_EVAL = (
    "intended_use",
    "out_of_scope_use",
    "data_status",
    "task_domain",
    "rubric_design",
    "scoring",
    "validation",
    "leakage_risk",
    "limitations",
)
SECTIONS = {
    "eval": _EVAL,
    "robotics": (*_EVAL, "embodiment", "sensors", "task", "environment", "failure_modes", "privacy"),
}

_SPELLINGS = {
    "name": "title",
    "dataset_name": "title",
    "pretty_name": "title",
    "licence": "license",
    "languages": "language",
}
_HUB_LISTS = (
    "language",
    "tags",
    "task_categories",
    "task_ids",
    "annotations_creators",
    "source_datasets",
    "size_categories",
)
_HUB_LICENSE = re.compile(
    r"mit|apache-2\.0|bsd(-[23]-clause)?|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-nc)?(-sa)?-3\.0|[al]?gpl-3\.0|gpl-2\.0"
    r"|mpl-2\.0|isc|odc-by|odbl|pddl|cdla-(sharing-1|permissive-[12])\.0|openrail|unlicense|unknown|other"
)
_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B")
_STATUS = {
    "synthetic": ("The data is not synthetic.", "The data is synthetic."),
    "human_validated": ("It has not been validated by people.", "Its authors state that people have validated it."),
}
_MOST_VALUES = 12


class FieldCount(msgspec.Struct):
    name: str
    rows: int
    values: dict[str, int] | None  # for a field with a few short values that recur


class Card(msgspec.Struct):
    title: str
    type: str
    front_matter: dict[str, Any]
    description: Any
    sections: dict[str, Any]  # null where the metadata says nothing
    files: dict[str, int]
    fields: list[FieldCount]


def dataset_card(
    metadata: Input | None = None,
    data: Sequence[Input] = (),
    *,
    kind: str = "eval",
    title: str | None = None,
    license: str | None = None,
) -> Card:
    """Keys that the card has no section for become sections of their own."""
    if kind not in SECTIONS:
        raise EvalgateError(f"there is no card type {quote(kind)}", suggest(kind, SECTIONS))
    source = Source.of([{}] if metadata is None else metadata)
    told = {_SPELLINGS.get(name := field_name(key), name): value for key, value in read_document(source).items()}
    told |= {key: value for key, value in (("title", title), ("license", license)) if value}
    told = {key: value for key, value in told.items() if value not in (None, "", [], {})}
    if "title" not in told:
        raise EvalgateError("the card has no title", "Put `title` in the --metadata file, or pass --dataset-name")
    title = " ".join(str(told.pop("title")).split())
    front: Record = {"pretty_name": title}
    if "license" in told:
        licence = told["license"]
        front["license"] = list(map(_hub_license, licence)) if isinstance(licence, list) else _hub_license(licence)
    status = []
    for key in (*_HUB_LISTS, *_STATUS):
        try:
            if key in told and key in _STATUS:
                status.append(_STATUS[key][values.to_boolean(told[key])])
            elif key in told:
                front[key] = values.to_texts(told[key])
        except ValueError as expected:
            raise source.error(f"`{key}` is {quote(told[key])}", f"Write {expected}") from None
        told.pop(key, None)
    if status:
        told["data_status"] = [*status, told["data_status"]] if "data_status" in told else " ".join(status)
    files, fields = _count(list(map(Source.of, data)))
    if files:
        step = min(max(len(str(sum(files.values()))) - 3, 0), len(_SIZES) - 1)
        front["size_categories"] = [f"{_SIZES[step - 1]}<n<{_SIZES[step]}" if step else "n<1K"]
    description, closing = told.pop("description", None), {key: told.pop(key, None) for key in ("license", "citation")}
    return Card(title, kind, front, description, dict.fromkeys(SECTIONS[kind]) | told | closing, files, fields)


def _hub_license(name: object) -> str:
    spelt = "-".join(str(name).lower().split())
    return spelt if _HUB_LICENSE.fullmatch(spelt) else "other"


def _count(sources: list[Source]) -> tuple[dict[str, int], list[FieldCount]]:
    files: dict[str, int] = {}
    filled: Counter[str] = Counter()
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    varied = set()
    names = Counter(os.path.basename(source.name) for source in sources)
    for source in sources:
        # A card is published, so it shows a folder only where the name alone would be ambiguous.
        name = os.path.basename(source.name)
        name, rows = name if names[name] == 1 else source.name, 0
        for _, record in read_records(source):
            rows += 1
            for key, value in record.items():
                if value is not None and value != "":
                    filled[key] += 1
                    if key not in varied:
                        text = str(value).lower() if isinstance(value, bool) else str(value)
                        seen[key][text] += 1
                        if isinstance(value, list | dict) or len(text) > 40 or len(seen[key]) > _MOST_VALUES:
                            varied.add(key)
        if not rows:
            raise source.error("has no rows", "Check the file")
        files[name] = rows
    few = {key for key in filled if key not in varied and 2 * len(seen[key]) <= filled[key]}
    fields = [
        FieldCount(key, filled[key], dict(sorted(seen[key].items())) if key in few else None) for key in sorted(filled)
    ]
    return dict(sorted(files.items())), fields
