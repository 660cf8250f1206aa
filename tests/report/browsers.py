"""Chromium and Firefox, offline, through WebDriver: Playwright cannot drive a stock Firefox."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # Chromium does not start as root otherwise.
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
# A browser in CI shares its cores.
PATIENCE_SECONDS = 120
# The page's policy forbids every request, so one that is tried shows as a violation.
WATCH = """() => {
    window.problems = [];
    const note = (what) => { window.problems.push(String(what)); };
    addEventListener("error", (event) => note(event.message));
    addEventListener("unhandledrejection", (event) => note(event.reason));
    addEventListener("securitypolicyviolation", (event) => note(event.violatedDirective));
    window.alert = console.error = console.warn = console.log = note;
}"""


def on_path(program):
    return shutil.which(program) or pytest.skip(f"{program} is not on the PATH")


def chromium(is_dark=False):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = on_path("chromium"), True
    for flag in [*CHROMIUM_FLAGS, f"--blink-settings=preferredColorScheme={int(not is_dark)}"]:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(on_path("chromedriver")))


def firefox(is_dark=False):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = on_path("firefox"), True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("layout.css.prefers-color-scheme.content-override", int(not is_dark))
    return webdriver.Firefox(options, webdriver.FirefoxService(on_path("geckodriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver
        driver.script.pin(WATCH)

    def open(self, path):
        self.driver.get(path.as_uri())
        self.wait_for("document.querySelector('.main-svg')")

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait_for(self, condition):
        WebDriverWait(self.driver, PATIENCE_SECONDS).until(lambda _: self.value(f"!!({condition})"))

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """The text of each such element that is shown."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText)"""
        return [" ".join(text.split()) for text in self.driver.execute_script(script, selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def select(self, selector, text):
        Select(self.find(selector)).select_by_visible_text(text)

    def resize(self, width, height):
        size = {"width": width, "height": height}
        window = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=window, viewport=size)
        self.wait_for(f"innerWidth === {width}")
        # The page sees its new width in one frame, and draws in the next.
        for _ in range(3):
            self.driver.execute_async_script("requestAnimationFrame(arguments[0])")
