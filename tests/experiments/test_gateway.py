import json

import pytest

from netlift.core.errors import InputError
from netlift.experiments.gateway import open_experiments, route
from tests.experiments.trials import MODELS, SETTINGS


def routed(cli, request, user=None):
    route(open_experiments(cli.path)["trial"], request, user, "default_user_id")
    return request


def test_a_session_keeps_its_arm_on_every_route_and_is_recorded_once(cli):
    cli.configure(SETTINGS)
    chat = routed(cli, {"metadata": {"session_id": "s1", "spend_logs_metadata": {"team": "web"}}})
    anthropic = routed(cli, {"litellm_session_id": "s1", "litellm_metadata": {}, "metadata": {}})
    claude = routed(cli, {}, json.dumps({"device_id": "d", "session_id": "s1"}))
    noted = chat["metadata"]["spend_logs_metadata"]
    assert chat["model"] == anthropic["model"] == claude["model"] == MODELS[noted["netlift_arm"]]
    assert (noted["team"], noted["session_id"], anthropic["metadata"]) == ("web", "s1", {})
    assert cli("assign", "trial", "s1").out.strip() == chat["model"]
    assert len(list(cli.path.glob("draws/trial/*"))) == 1


@pytest.mark.parametrize(("unit", "wanted"), [("session", "session-id header"), ("user", "a user")])
def test_a_request_with_nothing_to_draw_by_is_refused(cli, unit, wanted):
    cli.configure(SETTINGS.replace('"session"', f'"{unit}"'))
    with pytest.raises(InputError, match=wanted):
        routed(cli, {})


def test_traffic_goes_on_if_the_draw_cannot_be_written(cli, caplog):
    cli.configure(SETTINGS)
    (cli.path / "draws").write_text("in the way")
    assert routed(cli, {"litellm_session_id": "s1"})["model"] in MODELS.values()
    assert "cannot record the draw" in caplog.text
