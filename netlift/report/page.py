"""Renders the page, with its styles, its scripts and the chart library inside it."""

import hashlib
from base64 import b64encode
from datetime import date
from importlib.resources import files

import jinja2
import msgspec

from netlift.core.formatting import UNPRINTABLE, Figures, count_of, money
from netlift.failures.groups import KIND_NAMES
from netlift.queries.segments import has_segments
from netlift.queries.standings import SILENCE, is_significant
from netlift.queries.status import Status
from netlift.queries.trial_wording import row_gaps
from netlift.report.contents import page_context
from netlift.report.filters import FILTERS
from netlift.report.stored_page import page_marks
from netlift.report.wording import (
    EVIDENCE,
    answer,
    day_text,
    diagnostics,
    percent_text,
    short_figures,
    span_text,
)
from netlift.warehouse.home import Home


def render_report(
    home: Home, first: date | None = None, last: date | None = None, *, with_examples: bool = True
) -> bytes:
    if not has_segments(home):
        empty = {"config": home.config, "with_examples": False, "is_simulated": False}
        page = _template("empty.html").render(scripts=[], pending=Status(home).pending, **empty)
        return page.encode()
    with_examples &= home.config.report.examples
    contents = page_context(home, first, last, with_examples=with_examples)
    return _template("report.html").render(scripts=_scripts(), **contents).encode()


def _scripts() -> list[str]:
    paths = (
        files("plotly") / "package_data" / "plotly.min.js",
        files("netlift.report") / "templates" / "report.js",
    )
    return [path.read_text(encoding="utf-8") for path in paths]


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("netlift.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_replace_unprintable,
    )
    environment.policies["json.dumps_function"] = lambda value, **_: msgspec.json.encode(
        value
    ).decode()
    environment.filters.update(
        day=day_text,
        number="{:,}".format,
        count_of=count_of,
        percent=percent_text,
        words=lambda name: name.replace("_", " "),
        script_hash=_script_hash,
    )
    environment.globals.update(
        points=Figures(),
        figures_of=short_figures,
        row_gaps=row_gaps,
        is_significant=is_significant,
        money=money,
        answer_of=answer,
        diagnostics=diagnostics,
        span=span_text,
        FILTERS=FILTERS,
        page_marks=page_marks,
        EVIDENCE=EVIDENCE,
        SILENCE=SILENCE,
        KINDS=KIND_NAMES,
    )
    return environment.get_template(name)


def _replace_unprintable(value: object) -> object:
    """Replaces unprintable characters in text. Markup, a subclass of str, is ours and stays."""
    return UNPRINTABLE.sub("\ufffd", value) if type(value) is str else value


def _script_hash(script: str) -> str:
    return b64encode(hashlib.sha256(script.encode()).digest()).decode()
