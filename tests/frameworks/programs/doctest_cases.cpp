// Cases of the suite "fails" must fail, at the line marked with their name. doctest's own code is in this
// file, so that the compiler may inline it into the checks.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <heddle/heddle.hpp>
#include <ostream>
#include <stdexcept>

#include "bodies.hpp"

TEST_CASE("check, with odd \\ marks" * doctest::test_suite("fails")) {
  REQUIRE(heddle::explore([] {
    INFO("after ", 2, " threads");
    CHECK(countCarelessly() == 2);  // check
  }));
}

TEST_CASE("second call" * doctest::test_suite("fails")) {
  SUBCASE("first") {
    CHECK(heddle::explore([] {}, {"--workers=1"}));
  }
  SUBCASE("second") {
    CHECK(heddle::explore([] { peekAtFlag([](bool set) { REQUIRE_FALSE(set); }); }));  // second call
  }
}

TEST_CASE("every kind of failure") {
  const auto messageOf = [](void (*body)()) {
    const heddle::Exploration result = heddle::explore(body, {"--workers=1"});
    INFO(result);
    REQUIRE(result.violations.size() == 1);
    CHECK(result.violations[0].kind == "assertion");
    return result.violations[0].message;
  };
  CHECK(messageOf([] { FAIL_CHECK("at ", 1); }) == "FAIL_CHECK: at 1");
  CHECK(messageOf([] { FAIL("a text that is too long for a small string"); }) ==
        "FAIL: a text that is too long for a small string");
  CHECK(messageOf([] { CHECK_EQ(1, 2); }) == "CHECK_EQ(1, 2) with 1, 2");
  CHECK(messageOf([] { CHECK_THROWS(static_cast<void>(0)); }) ==
        "CHECK_THROWS(static_cast<void>(0)) throws nothing");
  CHECK(messageOf([] { CHECK_NOTHROW(throw std::runtime_error("oops")); }).ends_with("throws: \"oops\""));
}

TEST_CASE("passing checks do not race") {
  // Otherwise the threads would compete to initialise a static of doctest's.
  CHECK_THROWS_AS(throw std::runtime_error("expected"), std::runtime_error);
  const heddle::Exploration result = heddle::explore([] {
    std::atomic<int> counter{0};
    const auto add = [&] {
      const int before = counter.fetch_add(1);
      CAPTURE(before);
      CHECK_MESSAGE(before < 2, "a message that is too long for a small string ", before);
      WARN(before == 5);
      CHECK_THROWS_AS(throw std::runtime_error("expected"), std::runtime_error);
    };
    inParallel(add, add);
    MESSAGE("no failure");
    REQUIRE(counter == 2);
  });
  REQUIRE(result);
  CHECK(result.verdict == "verified");
  CHECK(result.executions == 2);
}

TEST_CASE("a subcase inside is refused, even where this pass would leave it out") {
  SUBCASE("earlier") {}
  const heddle::Exploration result = heddle::explore(
      [] {
        SUBCASE("inside") {}
      },
      {"--workers=1"});
  CHECK(result.verdict == "error");
  CHECK(result.report.find("SUBCASE") != std::string::npos);
}
