// Cases tagged [fails] must fail, at the line marked with their name. Heddle's header comes first.
#include <heddle/heddle.hpp>
// The order matters to the test.
#if __has_include(<catch_amalgamated.hpp>)
#include <catch_amalgamated.hpp>
#elif __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <iostream>
#include <stdexcept>

#include "bodies.hpp"

TEST_CASE("check, with [odd] \"marks\"*", "[fails]") {
  REQUIRE(heddle::explore([] {
    INFO("after " << 2 << " threads");
    CHECK(countCarelessly() == 2);  // check
  }));
}

TEST_CASE("require", "[fails]") {
  REQUIRE(heddle::explore([] { peekAtFlag([](bool set) { REQUIRE_FALSE(set); }); }));  // require
}

TEST_CASE("second call", "[fails]") {
  REQUIRE_FALSE(heddle::explore([] { CHECK(countCarelessly() == 2); }));
  const int expected = GENERATE(0, 1);
  SECTION("inner") {
    CHECK(heddle::explore([&] { CHECK(countCarelessly() > expected); }));  // second call
  }
}

TEST_CASE("every kind of failure") {
  const auto messageOf = [](auto body) {
    const heddle::Exploration result = heddle::explore(body, {"--workers=1"});
    INFO(result);
    REQUIRE(result.violations.size() == 1);
    CHECK(result.violations[0].kind == "assertion");
    return result.violations[0].message;
  };
  CHECK(messageOf([] { FAIL_CHECK("at " << 1); }) == "FAIL_CHECK: at 1");
  CHECK(messageOf([] { CHECK_THROWS(0); }) == "CHECK_THROWS(0) throws nothing");
  CHECK_THAT(messageOf([] { CHECK_NOTHROW(throw std::runtime_error("oops")); }),
             !Catch::Matchers::Equals(""));
  CHECK(messageOf([] { CHECK_THAT("a", Catch::Matchers::Equals("b")); }).find("equals") != std::string::npos);
}

TEST_CASE("passing checks do not race") {
  const heddle::Exploration result = heddle::explore([] {
    std::atomic<int> counter{0};
    const auto add = [&] {
      INFO("a message that is too long for a small string " << &counter);
      const int before = counter.fetch_add(1);
      CAPTURE(before);
      UNSCOPED_INFO("unscoped");
      CHECK(before < 2);
      CHECK_NOFAIL(before == 5);
      CHECKED_IF(before >= 0) { SUCCEED("fine " << before); }
      else {
        FAIL("CHECKED_IF took the wrong branch");
      }
      CHECK_THROWS_AS(throw std::runtime_error("expected"), std::runtime_error);
      std::cout << "a line that a reporter may want to collect\n";
    };
    inParallel(add, add);
    REQUIRE(counter == 2);
  });
  REQUIRE(result);
  CHECK(result.verdict == "verified");
  CHECK(result.executions == 2);
}

TEST_CASE("a section inside is refused") {
  const heddle::Exploration result = heddle::explore([] {
    SECTION("inside") {}
  });
  CHECK(result.verdict == "error");
  CHECK(result.report.find("SECTION") != std::string::npos);
}

TEST_CASE("crash", "[.]") { std::abort(); }
