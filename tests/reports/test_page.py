"""The HTML report, in headless Chromium."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from browser import start_browser
from samples import MARKUP, SampleTestCase


class Page(SampleTestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser(1500, 800)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, sample):
        self.generate(sample)
        self.browser.get((self.folder / "report.html").as_uri())

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)

    def boxes(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect())",
            selector)

    def test_opens_at_the_failing_step_in_red(self):
        self.open("verdicts")
        self.assertEqual(self.texts(".heads div"), ["root", "thread 0", "thread 1"])
        self.assertEqual(self.texts(".step.current.fails .action"), ["assertion fails"])
        self.assertEqual(self.texts(".line.here"), ["5      assert(data.load() == 1);  // <b>not bold</b>"])
        red, green, blue = self.browser.execute_script(
            r"return getComputedStyle(document.querySelector('.step.fails')).color.match(/\d+/g).map(Number)")
        self.assertGreater(red, green + blue)

    def test_an_arrow_runs_from_the_store_to_the_load(self):
        self.open("verdicts")
        steps = dict(zip(self.texts(".step .action"), self.boxes(".step")))
        store, load = steps["store ready <- true"], steps["load ready -> true"]
        (arrow,) = self.boxes(".arrow.reads-from")
        self.assertTrue(store["top"] < arrow["top"] < store["bottom"])
        self.assertTrue(load["top"] < arrow["bottom"] < load["bottom"])
        self.assertEqual((round(arrow["left"]), round(arrow["right"])),
                         (round(load["right"]), round(store["left"])))
        self.assertEqual(len(self.boxes(".arrow.stale")), 1)

    def test_steps_with_the_keyboard(self):
        self.open("verdicts")
        for keys, action in [([Keys.LEFT], "load data -> 0"), ([Keys.HOME, Keys.UP], "start thread 0"),
                             ([Keys.DOWN, "j"], "store ready <- true"), (["]", "]"], "load ready -> true"),
                             ([Keys.END, Keys.RIGHT], "assertion fails")]:
            self.press(*keys)
            self.assertEqual(self.texts(".step.current .action"), [action])
        self.press("n")
        self.assertEqual((self.texts(".summary h3"), self.texts(".step")), (["clean: verified"], []))
        self.press("nnnnn")
        self.assertEqual(self.texts("h2 .kind"), ["unreached"])

    def test_a_load_links_to_its_store(self):
        self.open("verdicts")
        self.press(Keys.LEFT, Keys.LEFT)
        self.browser.find_element(By.CSS_SELECTOR, ".origin button").click()
        self.assertEqual(self.texts(".step.current .action"), ["store ready <- true"])

    def test_text_stays_text(self):
        self.open("awkward")
        self.assertEqual(self.texts("img, .source b"), [])
        self.assertNotEqual(self.browser.title, "run")
        self.assertEqual(self.texts("h1")[0].count(MARKUP), 2, "the binary and its only test")
        for selector in ["h1", "h2", ".note", ".heads", ".step.fails", "pre"]:
            self.assertIn(MARKUP, self.texts(selector)[0], selector)

    def test_a_long_story_draws_only_what_is_in_view(self):
        self.open("long")
        (view,), (failure,) = self.boxes(".lanes"), self.boxes(".step.fails")
        self.assertTrue(view["top"] < failure["top"] < failure["bottom"] <= view["bottom"])
        self.assertLess(len(self.boxes(".step")), 200)

    def test_shows_why_nothing_was_checked(self):
        self.open("unusable")
        self.assertEqual(self.texts("pre"), ["plain is not instrumented"])

    def test_shows_the_cluster_after_each_step(self):
        def cluster():
            counts = [len(self.texts(selector)) for selector in [".packet", ".wire.cut", ".flash"]]
            return self.texts(".clock")[0], self.texts(".node.down"), *counts

        self.open("cluster")
        self.press(Keys.HOME)
        for expected in [("0.0 ms", [], 1, 0, 0), ("5.0 ms", [], 1, 2, 0), ("10.0 ms", ["c"], 1, 2, 0),
                         ("20.0 ms", ["c"], 0, 2, 0), ("30.0 ms", ["c"], 0, 0, 0), ("40.0 ms", [], 0, 0, 0),
                         ("40.0 ms", [], 0, 0, 1)]:
            self.assertEqual(cluster(), expected)
            self.press(Keys.RIGHT)

    def test_with_many_lanes_the_cards_stand_beside_them(self):
        self.open("cluster")
        heads, marks, cards = self.boxes(".heads div"), self.boxes(".mark"), self.boxes(".step")
        lanes = [sum(head["right"] < mark["left"] for head in heads) for mark in marks]
        self.assertEqual(lanes, [1, 0, 0, 2, 0, 3, 3])
        self.assertTrue(all(card["left"] >= heads[-1]["right"] and card["width"] > 300 for card in cards))

    def test_plays_until_the_rule_breaks(self):
        self.open("cluster")
        self.press(Keys.HOME, Keys.SPACE)
        WebDriverWait(self.browser, 120).until(lambda _: self.texts(".flash"))
        self.assertEqual(self.texts(".play"), ["Play"])
