"""A headless browser for the tests of the HTML report: Chromium, or with HEDDLE_BROWSER=firefox that."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.firefox.service import Service as FirefoxService


def start_browser(width=1280, height=800, dark=False):
    browsers = {"chromium": start_chromium, "firefox": start_firefox}
    start = browsers[os.environ.get("HEDDLE_BROWSER", "chromium")]
    return start(width, height, dark)


def start_firefox(width, height, dark):
    options = webdriver.FirefoxOptions()
    for flag in ["-headless", f"--width={width}", f"--height={height}"]:
        options.add_argument(flag)
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0 if dark else 1)
    service = FirefoxService(shutil.which("geckodriver"), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


def start_chromium(width, height, dark):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage",
                 f"window-size={width},{height}", f"blink-settings=preferredColorScheme={0 if dark else 1}"]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to start as root with its sandbox.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
