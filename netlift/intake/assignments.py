"""The assignments table: every draw, and the sessions that it led to."""

from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec
import polars as pl

from netlift.causal.trial_checks import FAILS_BELOW, draw_checks
from netlift.core.code_version import CodeVersion, code_version
from netlift.core.contract import UTC_TIME, Column, Table
from netlift.core.fingerprints import digest
from netlift.core.model_names import canonical_model
from netlift.core.sql import connect, limit_memory, sql_text
from netlift.intake.draw_matching import match_draws
from netlift.intake.manifest import Manifest, load_manifest
from netlift.intake.part_files import part_file_key
from netlift.intake.stored_draws import describe_draws, stored_draw_rows
from netlift.intake.tables import SESSION_INDEX
from netlift.settings.experiments import UNITS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet
from netlift.warehouse.staged_write import Audit, StagedWrite, StageResult
from netlift.warehouse.store import Store

ASSIGNMENTS_KEY = "warehouse/assignments.parquet"
STATUSES = ("matched", "no_session", "ambiguous")

_NOTE = "netlift.assignments"


def _drawn(column: Column, *origins: str) -> Column:
    return column.made_from("desensitized_events", *(origins or ["attributes"]))


def _tied(column: Column) -> Column:
    return column.made_from("session_index", "session_id", "project", "user_id", "timestamp")


def _chance(description: str, origin: str) -> Column:
    return _drawn(Column(pl.Float64, description, minimum=0, maximum=1), origin)


ASSIGNMENTS = Table(
    name="assignments",
    key=("draw_id",),
    columns={
        "draw_id": _drawn(Column(pl.String, "The draw."), "event_id"),
        "drawn_at": _drawn(Column(UTC_TIME, "When it was made."), "timestamp"),
        "experiment": _drawn(Column(pl.String, "The experiment's name.")),
        "version": _drawn(Column(pl.String, "Changes with the unit, the arms or their weights.")),
        "unit": _drawn(Column(pl.String, "What gets an arm.", values=UNITS)),
        "unit_id": _drawn(Column(pl.String, "The same for the draws that share one toss.")),
        "arm": _drawn(Column(pl.String, "The arm drawn.")),
        "model": _drawn(Column(pl.String, "The arm's model."), "model_raw"),
        "propensity": _chance("The arm's chance.", "propensity"),
        "model_propensity": _chance("The chance of any arm with that model.", "attributes"),
        "user_id": _tied(Column(pl.String, "Whose it is, as a keyed hash.", nullable=True)),
        "status": _tied(Column(pl.String, "Whether it has a session.", values=STATUSES)),
        "tied_by": _tied(
            Column(
                pl.String,
                "How its first session was found.",
                nullable=True,
                values=("session_id", "folder", "user"),
            )
        ),
        "session_id": _tied(Column(pl.String, "Its first session.", nullable=True)),
        "sitting_ids": _tied(
            Column(pl.List(pl.String), "The first sitting of each of its sessions, in order.")
        ),
        "ended_at": _tied(Column(UTC_TIME, "The last event of those sittings.", nullable=True)),
        "is_relaunched": _drawn(
            Column(pl.Boolean, "Whether the person launched again there within two minutes."),
            "timestamp",
        ),
        "is_sound": _tied(
            Column(
                pl.Boolean,
                "Whether its experiment's split is as drawn, and the arms are alike in draws "
                "with no session and in quick relaunches.",
            )
        ),
    },
)


class _State(msgspec.Struct):
    """Kept in the file's footer, so that it is replaced with the rows."""

    fingerprint: str = ""
    # A digest of what each day's segments take from the table.
    days: dict[date, str] = {}


def assignments_version() -> CodeVersion:
    return code_version(__name__, "update_assignments")


def read_assignments(store: Store) -> pl.DataFrame:
    if not has_assignments(store):
        return ASSIGNMENTS.empty()
    return read_parquet(store, ASSIGNMENTS_KEY)


def has_assignments(store: Store) -> bool:
    return ASSIGNMENTS_KEY in store.list("warehouse")


def assigned_days(home: Home) -> dict[date, str]:
    """The days that have a drawn sitting, each with a digest of its draws."""
    return _state(home).days


def are_assignments_current(home: Home, manifest: Manifest) -> bool:
    return not manifest.part_files or _state(home).fingerprint == _fingerprint(home, manifest)


def draws_by_sitting(assignments: pl.DataFrame) -> pl.DataFrame:
    """The `draw_` columns of segments. A sitting in two experiments keeps its first draw."""
    is_sound = pl.col("is_sound")
    return (
        assignments.filter(status="matched")
        .select(
            "draw_id",
            sitting_id="sitting_ids",
            draw_unit="unit",
            draw_unit_id="unit_id",
            draw_user_id="user_id",
            draw_arm="arm",
            draw_model="model",
            draw_arm_propensity=pl.when(is_sound).then("propensity"),
            draw_model_propensity=pl.when(is_sound).then("model_propensity"),
        )
        .explode("sitting_id")
        .unique("sitting_id", keep="first", maintain_order=True)
    )


def update_assignments(home: Home, audit: Audit) -> StageResult:
    with home.store.lock("intake"), home.staging() as folder:
        manifest = load_manifest(home)
        if not manifest.part_files:
            home.store.delete(ASSIGNMENTS_KEY)
        elif not are_assignments_current(home, manifest):
            output = StagedWrite(ASSIGNMENTS, folder, home.config.privacy)
            days = _write(home, manifest, output)
            state = _State(_fingerprint(home, manifest), days)
            output.end_file({_NOTE: msgspec.json.encode(state).decode()})
            [failures] = audit([output])
            if failures:
                return StageResult(failures)
            home.store.publish(output.files[0], ASSIGNMENTS_KEY)
        statuses = read_assignments(home.store)["status"]
    return StageResult(rows=len(statuses), counts=dict(statuses.value_counts().iter_rows()))


def _write(home: Home, manifest: Manifest, output: StagedWrite) -> dict[date, str]:
    copies = stored_draw_rows(home)
    if copies.is_empty():
        output.write(ASSIGNMENTS.empty())
        return {}
    draws = _with_model_names(home, describe_draws(copies), "model")
    sittings = _first_sittings(home, manifest, output.folder)
    sittings = _with_model_names(home, sittings, "first_model", "last_model")
    matched = match_draws(draws, sittings)
    parts = [
        rows.with_columns(is_sound=min(draw_checks(rows).values()) >= FAILS_BELOW)
        for rows in matched.partition_by("experiment", "version")
    ]
    assignments = pl.concat([ASSIGNMENTS.empty(), *map(ASSIGNMENTS.conform, parts)])
    output.rows_in = copies.height
    output.dropped["duplicate"] = copies.height - draws.height
    output.dropped["launched with --arm"] = draws.filter(kind="named").height
    owners = assignments.select("experiment", "version", "sitting_ids").explode("sitting_ids")
    output.faults["sittings with two draws"] = int(owners.drop_nulls().is_duplicated().sum())
    assignments = assignments.sort("drawn_at", "draw_id")
    output.write(assignments)
    drawn = draws_by_sitting(assignments).join(sittings.select("sitting_id", "day"), "sitting_id")
    return {day: digest(rows) for day, rows in drawn.sort("sitting_id").rows_by_key("day").items()}


def _first_sittings(home: Home, manifest: Manifest, folder: Path) -> pl.DataFrame:
    parts = [str(home.store.path(part_file_key(part))) for part in manifest.part_files]
    days = [str(home.store.path(manifest.day_key(day))) for day in manifest.days]
    with connect() as connection:
        limit_memory(connection, folder)
        stored = connection.read_parquet(
            parts, filename=True, file_row_number=True, union_by_name=True
        )
        places = "parse_filename(filename, true) as piece, file_row_number as piece_row"
        stored.select(f"*, {places}").create_view("desensitized_events")
        empty = connection.from_arrow(SESSION_INDEX.empty().to_arrow())
        (connection.read_parquet(days) if days else empty).create_view("session_index")
        sittings: pl.DataFrame = connection.sql(sql_text("first_sittings.sql")).pl()
    return sittings


def _with_model_names(home: Home, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    logged = {name for column in columns for name in rows[column].drop_nulls().unique()}
    names = {name: canonical_model(name, home.config.models) for name in logged}
    return rows.with_columns(pl.col(columns).replace(names))


def _fingerprint(home: Home, manifest: Manifest) -> str:
    aliases = [(name, model.aliases) for name, model in home.config.models.items()]
    return digest(manifest.part_files, manifest.code, assignments_version().digest, aliases)


def _state(home: Home) -> _State:
    """An empty one if the file is missing or damaged, so that it is built again."""
    with suppress(pl.exceptions.PolarsError, OSError, KeyError, msgspec.DecodeError):
        notes = pl.read_parquet_metadata(home.store.footer_path(ASSIGNMENTS_KEY))
        return msgspec.json.decode(notes[_NOTE], type=_State)
    return _State()
