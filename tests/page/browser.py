"""Drives pages in headless Chromium, from files."""

import contextlib
import os
import shutil
from pathlib import Path
from urllib.parse import parse_qsl

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--window-size=1366,900",
]


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    try:
        yield driver
    finally:
        driver.quit()


class Page:
    def __init__(self, driver, path, view=""):
        self.driver = driver
        driver.get("about:blank")
        driver.get(f"{Path(path).resolve().as_uri()}#{view}")
        self.wait()

    def wait(self):
        WebDriverWait(self.driver, 60, 0.02).until(
            lambda driver: (
                self.complain() or driver.execute_script("return document.body.dataset.ready")
            )
        )

    def complain(self):
        """The hint about reading pixels back is the tests' own doing."""
        log = [
            line
            for line in self.driver.get_log("browser")
            if "willReadFrequently" not in line["message"]
        ]
        assert not log, log

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )
        self.complain()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)",
            selector,
        )

    def table(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' tbody tr:not(.detail)')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))",
            selector,
        )

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def press(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()
        self.settle()

    def search(self, query):
        """Selects the first match, and leaves the keys to the timeline."""
        self.press(Keys.ESCAPE + "/" + query + Keys.ENTER + Keys.ESCAPE)

    def pointer(self, x, y, selector="#canvas"):
        """Actions that start at so many pixels from the element's top left corner."""
        box = self.find(selector).rect
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            round(box["x"] + x), round(box["y"] + y)
        )
        actions.w3c_actions.key_action.pause()
        return actions

    def do(self, actions):
        actions.perform()
        self.settle()

    def view(self):
        """The address, once the page's timer has run: timers of one length keep their order."""
        self.driver.execute_async_script("setTimeout(arguments[0], 100)")
        return dict(parse_qsl(self.driver.current_url.partition("#")[2]))
