import json
import shlex

import pytest
from selenium.webdriver.common.keys import Keys

from tests.report.browsers import Page, chromium, firefox
from tests.report.building import HOSTILE, HOSTILE_PATH

ALL_DAYS, WINDOW = "all stored days", "last 2 days"


@pytest.fixture(scope="module")
def written(team, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    team("report", "--out", path)
    return path


@pytest.fixture(scope="module", params=[chromium, firefox])
def opened(request, written):
    with request.param(is_dark=True) as driver:
        page = Page(driver)
        page.open(written)
        yield page


@pytest.fixture
def page(opened):
    """Every test also asserts that nothing was logged, thrown, popped up or requested."""
    opened.resize(1100, 800)
    choose(opened)
    yield opened
    assert opened.value("window.problems") == []


def choose(page, period=ALL_DAYS, tasks="all", profile="default", open_only=False):
    for name, text in {"period": period, "tasks": tasks, "profile": profile}.items():
        page.select(f"[name={name}]", text)
    if page.find("[name=open]").is_selected() != open_only:
        page.find("[name=open]").click()


def plotted_gains(page):
    gains = page.value("document.querySelector('.intervals .plot').data[1].x")
    return dict(zip(page.texts(".intervals .name"), gains, strict=True))


@pytest.mark.parametrize(
    ("choices", "options", "leader"),
    [
        ({}, "", "closed"),
        ({"period": WINDOW}, "--from 2026-03-02", "closed"),
        ({"tasks": "chat"}, "--task-type chat", "open-2"),
        (
            {"tasks": "coding", "profile": "support"},
            "--task-type coding --profile support",
            "closed",
        ),
        ({"profile": "coding", "open_only": True}, "--profile coding --open-weights", "open-2"),
    ],
)
def test_a_filter_plots_what_the_leaderboard_estimates_for_it(page, team, choices, options, leader):
    choose(page, **choices)
    rows = json.loads(team("leaderboard", "--format", "json", *shlex.split(options)).out)
    assert plotted_gains(page) == pytest.approx({r["model"]: 100 * r["net_gain"] for r in rows})
    assert page.text("h1").startswith(leader)
    assert page.text("[data-part=board] code") == f"netlift leaderboard {options}".strip()
    assert len(page.texts(".heat thead th")) == len(rows)


@pytest.mark.parametrize(
    "choice", [{"period": WINDOW}, {"tasks": "chat"}, {"profile": "coding"}, {"open_only": True}]
)
def test_every_section_follows_a_filter_or_says_that_it_does_not(page, choice):
    def sections():
        script = """Object.fromEntries([...document.querySelectorAll('section')].map((each) => [
            each.querySelector('h2').firstChild.textContent,
            [each.innerText, each.dataset.trends ?? null, !!each.querySelector('.unfollowed')],
        ]))"""
        return page.value(script)

    before = sections()
    assert len(before) >= 9
    assert not page.texts(".unfollowed")
    choose(page, **choice)
    # These two releases are both open, so that filter cannot move their gap.
    same = {"Generation to generation"} if "open_only" in choice else set()
    assert {name for name, content in sections().items() if content == before[name]} == same
    assert page.text("#failures .unfollowed").startswith("This section does not follow")
    choose(page)
    assert sections() == before


def test_counts_trends_and_recovery_are_those_of_the_chosen_period_and_tasks(page, team):
    page.select("#trends select", "first pass")
    choose(page, WINDOW, "chat")
    [row] = team.sql(
        """select sum(tasks)::int as tasks, count(*) filter (model = 'open-2') as n,
            sum(shell_errors_first_try) filter (model = 'open-2')::int as mistakes
        from segments where day >= '2026-03-02' and task_type = 'chat'"""
    )
    assert page.text(".masthead span").startswith("Last 2 days: 2 Mar to 3 Mar 2026 · 600 sessions")
    assert f"of {row['tasks']} tasks" in page.text(".tiles")
    assert f"open-2 {row['mistakes']} mistakes" in page.text("#recovery")
    assert page.value("document.querySelector('#trends select').value") == "first_pass"
    series = json.loads(page.find("#trends").get_attribute("data-trends"))["series"]
    assert sum(series["first_pass"][0]["n"]) == row["n"]


def test_intervals_and_counts_need_no_pointer(page):
    assert page.value("document.querySelectorAll('main [title]').length") == 0
    for cell in page.texts(".heat td:has(small), #head-to-head td:has(b)"):
        assert "n = " in cell
        assert " to " in cell
    page.select("#trends select", "task success")
    assert not page.texts("#trends tbody tr")
    page.find("#trends select").send_keys(Keys.TAB)
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)
    newest = json.loads(page.find("#trends").get_attribute("data-trends"))["series"]["task_success"]
    day, level, low, high, n = (newest[0][key][-1] for key in ("day", "level", "low", "high", "n"))
    assert page.texts("#trends tbody tr")[0] == f"{day} n = {n} {level:g}% {low:g} to {high:g}"
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)


def test_names_notes_and_log_text_stay_text(page):
    choose(page, tasks="coding")
    assert HOSTILE in page.texts(".intervals .name")
    assert HOSTILE in page.texts("figcaption")
    assert HOSTILE in page.text(".costs table")
    assert HOSTILE_PATH in page.text("#failures")
    assert "New <i>prompt</i>" in page.text(".marks")
    assert page.value("[document.images.length, document.scripts.length]") == [0, 2]


def test_trends_mark_a_release_on_its_model_and_a_change_on_all(page):
    page.select("#trends select", "task success")
    marks = page.value(
        """Object.fromEntries([...document.querySelectorAll('figure')].map((figure) => [
            figure.querySelector('figcaption').textContent,
            figure.querySelector('.plot').layout.shapes.map((shape) => shape.x0),
        ]))"""
    )
    both = ["2026-03-02", "2026-03-03"]
    assert marks == {"closed": both[1:], HOSTILE: both[1:], "open-2": both}


def test_the_page_and_its_charts_fit_a_phone_in_the_dark(page):
    page.resize(360, 700)
    plot = "document.querySelector('.intervals .plot')"
    assert page.value(f"{plot}.layout.width") <= 360
    assert page.value(f"{plot}.data[1].marker.color") == "#74b2f7"
    assert page.value("document.documentElement.scrollWidth") <= 360


def test_with_no_rank_a_phones_first_screen_has_what_is_known_and_the_next_step(
    page, written, upgraded, tmp_path
):
    upgraded("report", "--out", tmp_path / "unranked.html")
    try:
        page.open(tmp_path / "unranked.html")
        page.resize(390, 844)
        first_screen = page.text("[data-part=answer]")
        for words in ("cannot be ranked", "Spent", "Tasks with pushback", "At the switch"):
            assert words in first_screen
        assert page.text("#next-step code").startswith("netlift experiment")
        assert (
            page.value("document.querySelector('#next-step').getBoundingClientRect().bottom") < 844
        )
        assert page.value("document.documentElement.scrollWidth") <= 390
        assert page.value("window.problems") == []
    finally:
        page.open(written)
