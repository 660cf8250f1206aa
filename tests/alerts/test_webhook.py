"""What counts as delivered, and when a delivery is tried again."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from netlift.notify.delivery import deliver, note_failed_step


@pytest.fixture
def home(cli, hook):
    """A home with one notice to send."""
    cli.configure('[alerts]\nsend_to = ["$TEAM_HOOK"]')
    note_failed_step(cli.home, "raw_logs")
    return cli.home


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_no_delivery(home, hook, status):
    hook.statuses.append((status, {"Location": "/login"}))
    [problem] = deliver(home)
    assert f"status {status}, a redirect" in problem
    assert deliver(home) == []
    assert len(hook.received) == 1


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("soon", 0.5), ("-3", 0.5)])
def test_a_short_retry_after_is_waited_for(home, hook, header, wait):
    hook.statuses.append((429, {"Retry-After": header}))
    assert deliver(home) == []
    assert (hook.waits, len(hook.received)) == ([wait], 1)


@pytest.mark.parametrize("is_date", [False, True])
def test_a_long_retry_after_holds_back_later_runs(home, hook, is_date):
    later = datetime.now(UTC) + timedelta(hours=1)
    header = format_datetime(later, usegmt=True) if is_date else "3600"
    hook.statuses.append((503, {"Retry-After": header}))
    assert "status 503" in deliver(home)[0]
    assert "asked to wait until" in deliver(home, later - timedelta(minutes=5))[0]
    assert hook.waits == hook.received == []
    assert deliver(home, later + timedelta(minutes=5)) == []
    assert len(hook.received) == 1
