"""The record of one draw, as a file that is written once and read like any other log."""

from datetime import date, datetime
from typing import Annotated, Literal

import msgspec

# In the home, with a folder for each experiment.
DRAWS_FOLDER = "draws"

_Share = Annotated[float, msgspec.Meta(gt=0, le=1)]
_Id = Annotated[str, msgspec.Meta(min_length=1)]


class Draw(msgspec.Struct, frozen=True, omit_defaults=True):
    # The version of this form.
    netlift_draw: Literal[1]
    draw_id: _Id
    drawn_at: Annotated[datetime, msgspec.Meta(tz=True)]
    local_day: date
    experiment: _Id
    version: _Id
    unit: Literal["session", "day", "user"]
    # `named` is a launch with --arm. Nothing was drawn, but its sessions are no other launch's.
    kind: Literal["launch", "named", "key"]
    arm: _Id
    model: _Id
    propensity: _Share
    # That of the model, which several arms may share.
    model_propensity: _Share
    # The id that the agent was offered, or a router's key for a session.
    session_id: str | None = None
    # Whether this arm's command passes that id on, and whether every arm's does.
    passes_id: bool = False
    all_pass_ids: bool = False
    # Who launched, or a router's key for a user.
    user: str | None = None
    folder: str | None = None
    # The agent, as its logs name it, if the command shows which it is.
    harness: str | None = None
    # When the local day ends, for a router's draw that holds for a user.
    valid_until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
