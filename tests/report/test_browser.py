import json
import shutil

import pytest

from tests.report.building import HOSTILE, HOSTILE_PATH

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
# A browser in CI shares its cores.
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def opened(browser, team, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    team("report", "--out", path)
    page, problems = browser.new_context(offline=True).new_page(), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append("dialog"), dialog.dismiss()))
    page.on("request", lambda asked: asked.url == path.as_uri() or problems.append(asked.url))
    page.goto(path.as_uri())
    page.wait_for_selector("#trends .main-svg")
    return page, problems


@pytest.fixture
def page(opened):
    """Every test also asserts that nothing was logged, thrown, popped up or requested."""
    page, problems = opened
    choose(page, "all", "default", open_only=False)
    yield page
    assert problems == []


def choose(page, task_type, profile, open_only):
    page.select_option("[name=type]", task_type)
    page.select_option("[name=profile]", profile)
    page.set_checked("[name=open]", open_only)


def plotted_gains(page):
    names = page.locator(".intervals .name").all_inner_texts()
    gains = page.evaluate("document.querySelector('.intervals .plot').data[1].x")
    return dict(zip(names, gains, strict=True))


@pytest.mark.parametrize(
    ("task_type", "profile", "open_only", "leader"),
    [
        ("all", "default", False, "closed"),
        ("chat", "default", False, "open-2"),
        ("coding", "support", False, "closed"),
        ("all", "coding", True, "open-2"),
    ],
)
def test_a_filter_plots_what_the_leaderboard_estimates_for_it(
    page, team, task_type, profile, open_only, leader
):
    choose(page, task_type, profile, open_only)
    options = ["--task-type", task_type, "--profile", profile, *["--open-weights"] * open_only]
    rows = json.loads(team("leaderboard", "--format", "json", *options).out)
    assert plotted_gains(page) == pytest.approx({r["model"]: 100 * r["net_gain"] for r in rows})
    assert page.inner_text("h1").startswith(leader)
    assert page.locator(".heat thead th").count() == len(rows)


def test_names_notes_and_log_text_stay_text(page):
    assert HOSTILE in page.locator(".intervals .name").all_inner_texts()
    assert HOSTILE in page.locator("figcaption").all_inner_texts()
    assert HOSTILE in page.inner_text(".costs table")
    assert HOSTILE_PATH in page.inner_text("#failures")
    assert "New <i>prompt</i>" in page.inner_text(".marks")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_trends_mark_a_release_on_its_model_and_a_change_on_all(page):
    page.select_option("#trends select", "task_success")
    marks = page.evaluate(
        """Object.fromEntries([...document.querySelectorAll('figure')].map((figure) => [
            figure.querySelector('figcaption').textContent,
            figure.querySelector('.plot').layout.shapes.map((shape) => shape.x0),
        ]))"""
    )
    both = ["2026-03-02", "2026-03-03"]
    assert marks == {"closed": both[1:], HOSTILE: both[1:], "open-2": both}


def test_the_page_and_its_charts_fit_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        """() => {
            const plot = document.querySelector('.intervals .plot');
            return plot.layout.width <= 360 && plot.data[1].marker.color === '#74b2f7';
        }"""
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
