"""Opens the samples' pages in a browser."""

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from browser import start_browser
from samples import SampleTestCase


class PageCase(SampleTestCase):
    dark = False

    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser(1500, 800, cls.dark)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        if self.browser.name != "firefox":  # Its driver does not give the console.
            self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, sample, address="", width=None):
        """A window can't be as narrow as a phone, so a page of a given width is framed."""
        self.generate(sample)
        self.browser.get("about:blank")
        if width is None:
            return self.browser.get((self.folder / "report.html").as_uri() + address)
        frame = f'<iframe src="report.html{address}" width="{width}" height="700" style="border: 0"></iframe>'
        self.browser.get(self.write("frame.html", frame).as_uri())
        self.browser.switch_to.frame(0)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def each(self, selector, expression):
        """The expression's value for `each` element."""
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map((each) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "each.textContent")

    def boxes(self, selector):
        return self.each(selector, "each.getBoundingClientRect().toJSON()")

    def current(self):
        (text,) = self.texts(".step.current .action")
        return text

    def wait_until(self, condition):
        WebDriverWait(self.browser, 120, poll_frequency=0.05).until(lambda _: condition())
