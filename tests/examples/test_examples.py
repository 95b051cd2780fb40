"""Each example's bug is found and replayed, under just the memory models that have it; each fix verifies."""

from heddle_test import BUILD, HeddleTestCase

MODELS = ["sc", "tso", "rc11"]


class Examples(HeddleTestCase):
    def check_pair(self, name, kind, strongest_model):
        """Returns the violation under the default model."""
        bug = BUILD / "examples" / f"{name}_bug"
        for model in MODELS:
            found = self.explore(bug, "--model", model)
            if MODELS.index(model) < MODELS.index(strongest_model):
                self.assert_verdict(found, "verified")
                continue
            violation = self.assert_violation(found, kind)
            self.assert_violation(self.replay(bug, violation["script"]), kind, violation["line"])
        self.assert_verdict(self.explore(BUILD / "examples" / name), "verified")
        return violation

    def test_asio_shutdown(self):
        self.assert_violation(self.explore(BUILD / "examples" / "asio_shutdown_bug"), "assertion")
        self.assert_verdict(self.explore(BUILD / "examples" / "asio_shutdown"), "verified")

    def test_counter(self):
        violation = self.check_pair("counter", "assertion", "sc")
        self.assertEqual((violation["switches"], violation["minimal"]), (3, True))

    def test_pool(self):
        self.assertRegex(self.check_pair("pool", "deadlock", "sc")["cause"], "^Lost wake-up: ")

    def test_work_stealing_deque(self):
        self.assertIs(self.check_pair("work_stealing_deque", "assertion", "tso")["also_under_sc"], False)

    def test_seqlock(self):
        self.assertIs(self.check_pair("seqlock", "assertion", "rc11")["also_under_sc"], False)

    def test_peterson(self):
        self.check_pair("peterson", "data-race", "tso")

    def test_reference_count(self):
        self.check_pair("reference_count", "use-after-free", "sc")

    def test_linearizable_queue(self):
        violation = self.check_pair("linearizable_queue", "assertion", "sc")
        self.assertRegex(violation["message"], r"pop\(\) -> nothing")
        steps = [step["text"] for turn in violation["turns"] for step in turn["steps"]]
        self.assertEqual([text for text in steps if text.startswith(("read ", "write ", "free "))], [])

    def test_linearizable_stack(self):
        message = self.check_pair("linearizable_stack", "assertion", "sc")["message"]
        self.assertIn("thread 1: push(2)", message)
