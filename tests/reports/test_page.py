"""The HTML report, in a headless browser."""

import itertools
import math
import re

from selenium.webdriver import ActionChains, Keys

from page_case import PageCase
from samples import MARKUP

LOST_WAKE_UP = """
    #include <pthread.h>
    #include <stdatomic.h>
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    atomic_int ready, count;
    void* announce(void* unused) {
      for (int step = 0; step < 20; ++step) ++count;
      ready = 1;
      pthread_cond_signal(&changed);
      return unused;
    }
    int main(void) {
      pthread_t thread;
      pthread_create(&thread, 0, announce, 0);
      pthread_mutex_lock(&mutex);
      while (!ready) pthread_cond_wait(&changed, &mutex);
      pthread_mutex_unlock(&mutex);
      pthread_join(thread, 0);
    }
"""


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return sum(weight * value for weight, value in zip([0.2126, 0.7152, 0.0722], linear))


class Page(PageCase):
    dark = True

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
        ((start, end),) = self.each(".arrow.reads-from", """[0, each.getTotalLength()].map((length) =>
            each.getPointAtLength(length).matrixTransform(each.getScreenCTM())).map(({x, y}) => ({x, y}))""")
        self.assertTrue(store["top"] < start["y"] < store["bottom"])
        self.assertTrue(load["top"] < end["y"] < load["bottom"])
        self.assertAlmostEqual(start["x"], store["left"], delta=1)
        self.assertAlmostEqual(end["x"], load["right"], delta=1)
        self.assertEqual(len(self.boxes(".arrow.stale")), 1)

    def test_steps_with_the_keyboard(self):
        self.open("verdicts")
        for keys, action in [([Keys.LEFT], "load data -> 0"), ([Keys.HOME, Keys.UP], "start thread 0"),
                             ([Keys.DOWN, "j"], "store ready <- true"), (["]", "]"], "load ready -> true"),
                             ([Keys.END, Keys.RIGHT], "assertion fails")]:
            self.press(*keys)
            self.assertEqual(self.texts(".step.current .action"), [action])
        self.press("n")
        self.assertEqual((self.texts(".summary h2"), self.texts(".step")), (["clean: verified"], []))
        self.press("nnnnn")
        self.assertEqual(self.texts("h2 .kind"), ["unreached"])

    def test_a_load_links_to_its_store(self):
        self.open("verdicts")
        self.press(Keys.LEFT, Keys.LEFT)
        self.find(".origin button").click()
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
        self.wait_until(lambda: self.texts(".flash"))
        self.assertEqual(self.texts(".play"), ["Play"])

    def test_a_stopped_run_says_all_that_the_terminal_does(self):
        self.open("verdicts", "#test=large")
        shown = " ".join(self.find(".summary").text.split())
        terminal = (self.folder / "report.txt").read_text()
        for line in terminal.split("large: incomplete: ")[1].split("broken:")[0].splitlines():
            self.assertIn(" ".join(line.replace(" | ", " ").split()), shown)
        for words in ["about 1% of", "dropped 3", "75% src é/a b.cpp:2 ready.store(true);", "--budget",
                      "arguments: 3 'two words'"]:
            self.assertIn(words, shown)
        self.open("verdicts", "#test=clean")
        self.assertIn("Addresses are not reused.", self.find(".summary").text)

    def test_messages_in_flight_stand_apart_and_are_listed(self):
        self.open("traffic")
        self.assertEqual(self.texts(".messages li"), ["a → b Put{1}", "a → b Put{2}", "a → b Put{3}",
                                                      "test → a Start{}", "b → b Tick{}"])
        self.assertEqual(self.texts(".packet"), list("12345"))
        (picture,), packets = self.boxes(".picture"), self.boxes(".packet circle")
        for one, other in itertools.combinations(packets, 2):
            self.assertGreaterEqual(math.dist((one["x"], one["y"]), (other["x"], other["y"])), one["width"])
        self.assertTrue(all(picture["left"] <= packet["left"] < picture["right"] for packet in packets))
        self.find(".messages li:nth-child(2) button").click()
        self.assertRegex(self.texts(".position")[0], "^step 2 ")

    def test_shows_each_node_s_fields_as_they_change(self):
        self.open("traffic")
        self.assertEqual(self.texts(".fields dl > *"),
                         ["history", "leaders = []", "a (down)", 'disk["term"] = 1'])
        self.press(Keys.LEFT)
        self.assertEqual(self.texts(".fields dd")[1], 'term = 0, role = Leader, disk["term"] = 1')
        self.assertEqual(self.texts(".fields mark"), ["role = Leader,"])
        self.press(Keys.HOME)
        self.assertEqual(self.texts(".fields dd")[1], "term = 0, role = Follower")

    def test_a_note_marks_its_step_and_links_to_it(self):
        for sample, step in [("verdicts", "store data <- 1"), ("crowd", "waits on ready")]:
            self.open(sample)
            self.assertEqual(self.texts(".step.noted .action"), [step])
            self.assertIn("note 1", self.texts(".step.noted .badge"))
            self.find(".note button").click()
            self.assertEqual(self.current(), step)

    def test_a_missed_notification_is_not_drawn_as_read(self):
        self.open("crowd")
        self.press(Keys.LEFT)
        self.assertEqual(self.each(".arrow", "each.classList.contains('missed')"), [True])
        self.assertEqual(self.texts(".origin"), ["Has missed thread 0: notifies ready"])

    def test_a_real_lost_wake_up_shows_its_cause_and_the_missed_notification(self):
        self.explore(self.compile_text(LOST_WAKE_UP, name="lost.c"), "--workers", 1, "--html", "lost.html")
        for address in ["", "#story=full"]:
            self.browser.get("about:blank")
            self.browser.get((self.folder / "lost.html").as_uri() + address)
            self.assertIn("before", self.texts("p.cause")[0])
            self.assertEqual(len(self.boxes(".arrow.missed")), 1)
            self.find(".note button").click()
            self.assertIn("pthread_cond_wait", self.texts(".line.here")[0])

    def test_opens_on_the_cause_and_the_short_story(self):
        self.open("crowd")
        self.assertEqual(self.texts("p.cause"), ["thread 0 notified before thread 4 waited."])
        self.assertEqual(self.texts(".step.decisive .action"), ["notifies ready", "waits on ready"])
        self.assertEqual((len(self.texts(".step")), self.texts(".other-story")), (3, ["All 6 steps"]))
        self.find(".other-story").click()
        self.wait_until(lambda: len(self.texts(".step")) == 6)

    def test_copies_the_script(self):
        self.open("verdicts")
        self.find(".copy").click()
        self.wait_until(lambda: self.texts(".status")[0] == "Copied")
        self.browser.get(self.write("paste.html", "<textarea></textarea>").as_uri())
        self.find("textarea").send_keys(Keys.CONTROL, "v")
        self.assertRegex(self.find("textarea").get_property("value"),
                         r"^// heddle script 1[^<]*switchContextTo\(0\);\n$")

    def test_a_button_goes_to_the_failing_step(self):
        self.open("verdicts")
        self.press(Keys.HOME)
        self.find(".to-failure").click()
        self.assertEqual(self.current(), "assertion fails")

    def test_the_address_names_the_test_and_the_step(self):
        self.open("awkward")
        self.press(Keys.HOME, Keys.RIGHT)
        self.wait_until(lambda: self.browser.current_url.endswith("&step=2"))
        self.browser.refresh()
        self.assertEqual(self.current(), "store data <- 1")
        self.open("verdicts", "#test=gone&step=99")
        self.assertEqual(self.current(), "assertion fails")
        self.find("nav .bounded").click()
        self.wait_until(lambda: self.texts(".summary h2") == ["sampled: bounded"])
        self.browser.back()
        self.wait_until(lambda: self.texts(".summary h2") == ["stale: violation"])

    def test_names_and_values_are_whole_at_any_width(self):
        for width in [1280, 390]:
            self.open("crowd", "#story=full", width)
            self.assertEqual(self.texts(".heads div"), [f"thread {number}" for number in range(5)])
            self.assertIn("-> 123456789 (relaxed)", self.texts(".step .action")[1])
            for selector, side in [("html, .lanes, .heads div, .step .action", "Width"),
                                   (".heads div, .step", "Height")]:
                self.assertEqual(set(self.each(selector, f"each.scroll{side} - each.client{side}")), {0})

    def test_a_focused_control_keeps_its_keys(self):
        self.open("verdicts")
        self.find(".controls button").send_keys(Keys.SPACE)
        self.assertEqual((self.current(), self.texts(".play")), ("load data -> 0", ["Play"]))
        self.find("input").send_keys(Keys.DOWN)
        self.assertEqual(self.current(), "load ready -> true", "down lowers a slider")
        self.find("pre").send_keys(Keys.RIGHT)
        self.assertEqual(self.current(), "load ready -> true")

    def test_a_slow_click_counts_while_it_plays(self):
        self.open("long")
        self.press(Keys.HOME, Keys.SPACE)
        ActionChains(self.browser).click_and_hold(self.find(".step")).pause(1).release().perform()
        self.assertEqual((self.current(), self.texts(".play")), ("start thread 0", ["Play"]))

    def test_later_steps_are_legible_in_the_dark(self):
        self.open("verdicts")
        self.press(Keys.HOME)
        self.assertEqual(set(self.each(".later", "getComputedStyle(each).opacity")), {"1"})
        colours = self.each(".step.later",
                            "[getComputedStyle(each).color, getComputedStyle(each).backgroundColor]")
        self.assertEqual(len(colours), 6)
        for ink, paper in colours:
            self.assertGreater((luminance(ink) + 0.05) / (luminance(paper) + 0.05), 4.5)
