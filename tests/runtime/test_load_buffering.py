"""The caveat for load buffering goes to the tests that it could touch, and to no others."""

from heddle_test import HeddleTestCase

PROGRAM = """
    #include <heddle/heddle.hpp>
    #include <pthread.h>

    static int x, y;
    #define LOAD(variable, order) __atomic_load_n(&variable, __ATOMIC_##order)
    #define STORE(variable, order) __atomic_store_n(&variable, 1, __ATOMIC_##order)
    #define ADD(variable) __atomic_fetch_add(&variable, 1, __ATOMIC_RELAXED)
    #define SHAPE(name, first, second) \\
      static void* name(void* unused) { first; return unused; } \\
      HEDDLE_TEST(#name) { pthread_t t; pthread_create(&t, 0, name, 0); second; pthread_join(t, 0); }

    SHAPE(relaxed, (LOAD(x, RELAXED), STORE(y, RELAXED)), (LOAD(y, RELAXED), STORE(x, RELAXED)))
    SHAPE(one_side_relaxed, (LOAD(x, ACQUIRE), STORE(y, RELEASE)), (LOAD(y, RELAXED), STORE(x, RELAXED)))
    SHAPE(ordered, (LOAD(x, ACQUIRE), STORE(y, RELEASE)), (LOAD(y, ACQUIRE), STORE(x, RELEASE)))
    SHAPE(store_buffering, (STORE(x, RELAXED), LOAD(y, RELAXED)), (STORE(y, RELAXED), LOAD(x, RELAXED)))
    SHAPE(message, (STORE(x, RELAXED), STORE(y, RELAXED)), (LOAD(y, RELAXED), LOAD(x, RELAXED)))
    SHAPE(counter, (ADD(x), ADD(x)), (ADD(x), ADD(x)))
"""


class LoadBufferingTest(HeddleTestCase):
    def test_the_caveat(self):
        binary = self.compile_text(PROGRAM, name="shapes.cpp")
        for model, expected in (("rc11", {"relaxed", "one_side_relaxed"}), ("tso", set())):
            tests = self.explore(binary, "--model", model, "--workers", 1).report["tests"]
            self.assertEqual(len(tests), 6)
            self.assertEqual({test["name"] for test in tests if "load buffering" in str(test["caveats"])},
                             expected)
