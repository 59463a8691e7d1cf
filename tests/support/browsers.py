"""Debian's Chromium and Firefox behind one small interface."""

import base64
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support.programs import program, require

DESKTOP, PHONE = (1280, 800), (390, 720)


def start(name, downloads):
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        options.add_argument("--no-sandbox")  # CI may run as root
        options.add_argument("--disable-background-networking")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        driver, service = webdriver.Chrome, webdriver.ChromeService(program("chromedriver"))
    else:
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.set_preference("browser.download.folderList", 2)  # the folder below
        options.set_preference("browser.download.dir", str(downloads))
        driver, service = webdriver.Firefox, webdriver.FirefoxService(program("geckodriver"))
    options.add_argument("--headless")
    options.enable_bidi = True
    return Browser(driver(options, service), downloads)


def axe_source():
    script = "require.resolve('axe-core/axe.min.js')"
    found = subprocess.run([program("node"), "-p", script], capture_output=True, text=True)
    return Path(require(found.stdout.strip(), "axe-core on NODE_PATH")).read_text()


class Browser:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.js = driver.execute_script
        self.errors = []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def open(self, path, view="", size=DESKTOP):
        self.driver.get("about:blank")
        viewport = dict(zip(("width", "height"), size, strict=True))
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=viewport)
        self.driver.get(path.as_uri() + view)
        return self

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.one(selector).click()

    def choose(self, selector, value):
        Select(self.one(selector)).select_by_value(value)

    def search(self, words):
        self.one("#search").clear()
        self.one("#search").send_keys(words)

    def each(self, selector, expression):
        """The value of `expression` for each visible element `e`."""
        visible = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
        return self.js(f"return {visible}.map(e => {expression})", selector)

    def text(self, selector):
        return " ".join(" ".join(self.each(selector, "e.innerText")).split())

    def sites(self, selector=".site"):
        return set(self.each(selector, "e.dataset.domain"))

    def until(self, condition):
        WebDriverWait(self.driver, 10, 0.05).until(lambda _: condition())

    def in_view(self, selector):
        """Whether it is wholly on the screen, with nothing in front of it."""
        script = """
            const element = document.querySelector(arguments[0]);
            const box = element.getBoundingClientRect();
            const front = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return box.top >= 0 && box.bottom <= innerHeight && element.contains(front);"""
        return self.js(script, selector)

    def downloaded(self, selector):
        """The text of the file that a click saves."""
        before = set(self.downloads.iterdir())
        self.click(selector)

        def saved():
            new = set(self.downloads.glob("*.csv")) - before
            return next((path for path in new if path.stat().st_size), None)

        self.until(saved)
        return saved().read_text("utf-8-sig")

    def violations(self):
        """What axe-core objects to, by its rule."""
        self.js(axe_source() + "; window.axe = axe")
        found = self.driver.execute_async_script("window.axe.run().then(arguments[0])")[
            "violations"
        ]
        return {one["id"]: [node["html"] for node in one["nodes"][:3]] for one in found}

    def printed(self):
        """The text of each page of paper."""
        Path("printed.pdf").write_bytes(base64.b64decode(self.driver.print_page(PrintOptions())))
        command = [program("pdftotext"), "-layout", "printed.pdf", "-"]
        return subprocess.run(command, capture_output=True, text=True).stdout.split("\f")[:-1]
