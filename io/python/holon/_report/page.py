"""What a report is made of. All of it is text or a picture: only the template has markup."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2


@dataclass
class Chart:
    caption: str
    png_base64: str
    wide: bool = False


@dataclass
class Listing:
    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass
class Section:
    title: str
    notes: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    source: str = ""


@dataclass
class Page:
    title: str
    subtitle: str
    headlines: Mapping[str, str]
    sections: Sequence[Section]

    def html(self) -> str:
        templates = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        text = files("holon._report").joinpath("page.html").read_text(encoding="utf-8")
        return templates.from_string(text).render(page=self)


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def duration(seconds: float) -> str:
    for unit, length, least in (("h", 3600, 7200), ("min", 60, 120), ("s", 1, 1)):
        if seconds >= least:
            return f"{seconds / length:.3g} {unit}"
    return f"{seconds * 1000:.3g} ms"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def provenance_section(record: Mapping[str, Any], facts: Mapping[str, Any]) -> Section:
    tables = {
        "Made by": {"holon": record["version"], **facts},
        "Parameters": record["parameters"],
        "Input files, with their SHA-256": record["inputs"],
    }
    listings = [
        Listing(caption, [], [[name, str(value)] for name, value in table.items()])
        for caption, table in tables.items()
        if table
    ]
    return Section("Provenance", listings=listings, source=record["resolved_model"])
