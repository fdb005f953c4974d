"""Dataset cards that state only what the metadata says and what was counted in the data."""

import os
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.documents import to_model
from evalgate.files.names import field_name
from evalgate.files.records import read_document
from evalgate.files.source import Input, Record, Source
from evalgate.model.result import Result
from evalgate.qa.card_counts import FieldCount, count_data
from evalgate.text import quote
from evalgate.validation import Model

CardType = Literal["eval", "robotics"]

_EVAL_SECTIONS = (
    *("intended_use", "out_of_scope_use", "data_status", "task_domain", "rubric_design"),
    *("scoring", "validation", "leakage_risk", "limitations"),
)
SECTIONS: dict[CardType, tuple[str, ...]] = {
    "eval": _EVAL_SECTIONS,
    "robotics": (*_EVAL_SECTIONS, "embodiment", "sensors", "task", "environment", "failure_modes", "privacy"),
}

_ALIASES = {
    **dict.fromkeys(("name", "dataset_name", "pretty_name"), "title"),
    "licence": "license",
    "languages": "language",
}
_HUB_LICENSE = re.compile(
    r"mit|apache-2\.0|bsd(-[23]-clause)?|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-nc)?(-sa)?-3\.0|[al]?gpl-3\.0|gpl-2\.0"
    r"|mpl-2\.0|isc|odc-by|odbl|pddl|cdla-(sharing-1|permissive-[12])\.0|openrail|unlicense|unknown|other"
)
# The Hub's size categories, each with the number of rows that it stays below.
_HUB_SIZES = {
    "n<1K": 10**3,
    "1K<n<10K": 10**4,
    "10K<n<100K": 10**5,
    "100K<n<1M": 10**6,
    "1M<n<10M": 10**7,
    "10M<n<100M": 10**8,
    "100M<n<1B": 10**9,
}

_Texts = Annotated[list[str] | None, BeforeValidator(values.to_texts)]
_Answer = Annotated[bool | None, BeforeValidator(values.to_boolean)]


class _HubLists(Model):
    """The metadata that goes into Hugging Face's front matter as it is."""

    language: _Texts = None
    tags: _Texts = None
    task_categories: _Texts = None
    task_ids: _Texts = None
    annotations_creators: _Texts = None
    source_datasets: _Texts = None
    size_categories: _Texts = None


class _Metadata(_HubLists):
    """Any other key is a section."""

    model_config = ConfigDict(extra="allow")

    title: Annotated[str, BeforeValidator(values.to_text)] = ""
    description: Any = None
    license: Any = None
    citation: Any = None
    synthetic: _Answer = None
    human_validated: _Answer = None


class Card(Result):
    kind: Literal["card"] = "card"
    title: str
    type: CardType
    front_matter: dict[str, str | list[str]]
    description: Any
    # Null where the metadata says nothing.
    sections: dict[str, Any]
    # The rows in each data file.
    files: dict[str, int]
    fields: list[FieldCount]


def dataset_card(
    metadata: Input | None = None,
    data: Sequence[Input] = (),
    *,
    kind: CardType = "eval",
    title: str | None = None,
    license: str | None = None,
) -> Card:
    """Make a card from a metadata file and the data files. `title` and `license` take the place of the metadata's."""
    if kind not in SECTIONS:
        raise EvalgateError(f"there is no card type {quote(kind)}", suggest(kind, SECTIONS))
    stated = _read_metadata(Source.of([{}] if metadata is None else metadata))
    stated.title = " ".join((title or stated.title).split())
    stated.license = license or stated.license
    sources = [Source.of(file) for file in data]
    stated.title = stated.title or _default_title(sources)
    files, fields = count_data(sources)
    return Card(
        title=stated.title,
        type=kind,
        front_matter=_front_matter(stated, sum(files.values())),
        description=stated.description,
        sections=_sections(stated, kind),
        files=files,
        fields=fields,
    )


def _default_title(data: list[Source]) -> str:
    """The name of the only data file, without its endings."""
    if len(data) != 1 or data[0].name.startswith("<"):
        return "Dataset"
    return os.path.basename(data[0].name).partition(".")[0] or "Dataset"


def _read_metadata(source: Source) -> _Metadata:
    written = {}
    for key, value in read_document(source).items():
        name = field_name(key)
        if value not in (None, "", [], {}):
            written[_ALIASES.get(name, name)] = value
    return to_model(source, written, _Metadata)


def _front_matter(stated: _Metadata, row_count: int) -> dict[str, str | list[str]]:
    front: dict[str, str | list[str]] = {"pretty_name": stated.title}
    if isinstance(stated.license, list):
        front["license"] = [_hub_license(name) for name in stated.license]
    elif stated.license is not None:
        front["license"] = _hub_license(stated.license)
    front |= stated.model_dump(include=set(_HubLists.model_fields), exclude_none=True)
    if row_count:
        front["size_categories"] = [_hub_size(row_count)]
    return front


def _hub_license(name: object) -> str:
    license_id = "-".join(str(name).lower().split())
    return license_id if _HUB_LICENSE.fullmatch(license_id) else "other"


def _hub_size(row_count: int) -> str:
    for category, limit in _HUB_SIZES.items():
        if row_count < limit:
            return category
    return "1B<n<10B"


def _sections(stated: _Metadata, kind: CardType) -> Record:
    """The card type's sections, then the metadata's own, and last the licence and the citation."""
    sections: Record = dict.fromkeys(SECTIONS[kind])
    sections |= stated.model_extra or {}
    sentences = _status_sentences(stated)
    if sentences and sections["data_status"] is None:
        sections["data_status"] = " ".join(sentences)
    elif sentences:
        sections["data_status"] = [*sentences, sections["data_status"]]
    return sections | {"license": stated.license, "citation": stated.citation}


def _status_sentences(stated: _Metadata) -> list[str]:
    sentences = []
    if stated.synthetic is not None:
        sentences.append("The data is synthetic." if stated.synthetic else "The data is not synthetic.")
    if stated.human_validated:
        sentences.append("Its authors state that people have validated it.")
    elif stated.human_validated is not None:
        sentences.append("It has not been validated by people.")
    return sentences
