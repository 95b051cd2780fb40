// What the C library and libstdc++.so read and write for their callers.
#include <array>
#include <atomic>
#include <cfenv>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <locale>
#include <memory_resource>
#include <mutex>
#include <sstream>
#include <string>

#include "together.hpp"

HEDDLE_TEST("printf, of a string that changes") {
  std::string text = "12";
  together([&] { text[0] = '3'; },                                              // expect: data-race
           [&] { std::printf("%% %*d %Lf %s\n", 3, 1, 1.0L, text.c_str()); });  // expect: data-race
}

HEDDLE_TEST("printf, of the part that does not change") {
  std::string text = "123";
  together([&] { text[2] = '4'; },
           [&] { std::printf("%.*s %.1s %p\n", 2, text.data(), &text[1], &text[2]); });
}

HEDDLE_TEST("sscanf, into a shared variable") {
  long number = 0;
  together([&] { std::sscanf("a] 1 2", "%*[]a] %*d %ld", &number); },  // expect: data-race
           [&] { assert(number >= 0); });                              // expect: data-race
}

HEDDLE_TEST("sscanf, into its neighbours") {
  std::array<short, 3> numbers{};
  together([&] { std::sscanf("1 x", "%hd %hd", &numbers[0], &numbers[1]); },
           [&] { numbers[1] = numbers[2] = 1; });
}

HEDDLE_TEST("stoi, of a string that changes") {
  std::string text = "12";
  together([&] { text[1] = '3'; },                   // expect: data-race
           [&] { assert(std::stoi(text) >= 12); });  // expect: data-race
}

HEDDLE_TEST("strtol, of a number before what changes") {
  std::string text = "12 3";
  together([&] { text[3] = '4'; }, [&] { assert(std::strtol(text.c_str(), nullptr, 10) == 12); });
}

HEDDLE_TEST("strspn, with a set that changes") {
  std::string set = "ab";
  together([&] { set[1] = 'c'; },                                   // expect: data-race
           [&] { assert(std::strspn("abc", set.c_str()) != 0); });  // expect: data-race
}

HEDDLE_TEST("strtok_r, on one buffer") {
  std::string text = "a b";
  twice([&] {
    char* rest = nullptr;
    strtok_r(text.data(), " ", &rest);  // expect: data-race
  });
}

HEDDLE_TEST("strftime, into one buffer") {
  std::array<char, 8> year{};
  const std::tm time{};
  twice([&] { std::strftime(year.data(), year.size(), "%Y", &time); });  // expect: data-race
}

HEDDLE_TEST("ctime on two threads") {
  const std::time_t time = 0;
  twice([&] { assert(std::ctime(&time) != nullptr); });  // expect: data-race
}

HEDDLE_TEST("setenv beside getenv") {
  together([] { setenv("HEDDLE_ONE", "1", 1); },                     // expect: data-race
           [] { assert(std::getenv("HEDDLE_OTHER") == nullptr); });  // expect: data-race
}

HEDDLE_TEST("fgets, of equal lines in a loop") {
  std::FILE* file = std::tmpfile();
  std::fputs("a\na\na\n", file);
  std::rewind(file);
  std::mutex mutex;
  together([&] {
    for (std::array<char, 4> line{}; std::fgets(line.data(), line.size(), file) != nullptr;)
      const std::lock_guard lock(mutex);
  });
}

HEDDLE_TEST("wide string, copied while it changes") {
  std::wstring text = L"12345";
  together([&] { text[0] = L'2'; },                       // expect: data-race
           [&] { assert(std::wstring(text)[0] != 0); });  // expect: data-race
}

HEDDLE_TEST("hash of a string that changes") {
  std::string text = "12";
  together([&] { text[0] = '2'; },                                 // expect: data-race
           [&] { assert(std::hash<std::string>()(text) != 0); });  // expect: data-race
}

HEDDLE_TEST("stream, read into a shared number") {
  double number = 0;
  together([&] { std::istringstream("4") >> number; },  // expect: data-race
           [&] { assert(number >= 0); });               // expect: data-race
}

HEDDLE_TEST("stream, read into a shared string") {
  std::string line;
  together([&] { std::getline(std::istringstream("4"), line); },  // expect: data-race
           [&] { assert(line.size() < 2); });                     // expect: data-race
}

HEDDLE_TEST("stream, written while its format changes") {
  std::ostringstream out;
  together([&] { out << 10; },         // expect: data-race
           [&] { out << std::hex; });  // expect: data-race
}

HEDDLE_TEST("stream, written while it is emptied") {
  std::ostringstream out;
  together([&] { out << 10; },     // expect: data-race
           [&] { out.str(""); });  // expect: data-race
}

HEDDLE_TEST("standard stream, redirected to a string") {
  std::ostringstream captured;
  std::cout.rdbuf(captured.rdbuf());
  twice([] { std::cout << 1; });  // expect: data-race
}

HEDDLE_TEST("from_chars, of a string that changes") {
  std::string text = "1.5";
  double number = 0;
  together([&] { text[2] = '2'; },                                    // expect: data-race
           [&] { std::from_chars(text.data(), &text[3], number); });  // expect: data-race
}

HEDDLE_TEST("dynamic_cast, of an object that has been deleted") {
  std::exception* volatile error = new std::bad_alloc;
  together([&] { delete error; });
  assert(dynamic_cast<std::bad_alloc*>(error) != nullptr);  // expect: use-after-free
}

HEDDLE_TEST("locale, whose last copy goes on another thread") {
  auto* first = new std::locale(std::locale::classic(), new std::numpunct<char>);
  auto* second = new std::locale(*first);
  const auto useUp = [](std::locale* locale) {
    assert(std::has_facet<std::numpunct<char>>(*locale));
    delete locale;
  };
  together([&] { useUp(first); }, [&] { useUp(second); });
}

HEDDLE_TEST("locale, whose cache of characters both threads fill") {
  // says: uses a locale's facet
  twice([] { assert(std::use_facet<std::ctype<char>>(std::locale()).narrow('a', 0) == 'a'); });
}

HEDDLE_TEST("strdup, of a text that grows") {
  std::array<char, 8> text{"ab"};
  together([&] { std::free(strdup(text.data())); },  // expect: data-race
           [&] { text[2] = 'c'; });                  // expect: data-race
}

HEDDLE_TEST("from_chars, that fails and writes nothing") {
  const std::string_view text = "x";
  double number = 1;
  together([&] { std::from_chars(text.begin(), text.end(), number); }, [&] { assert(number == 1); });
}

HEDDLE_TEST("default memory resource, set beside another thread") {
  // says: which is not ordered against other threads' use
  together([] { std::pmr::set_default_resource(nullptr); }, [] {});
}

HEDDLE_TEST("ungetc, on the standard input") {
  together([] { std::ungetc(std::getchar(), stdin); }, [] { std::ungetc('a', stdin); });  // expect: error
}

HEDDLE_TEST("feof, on the standard input") {
  assert(!std::feof(stdin));
  heddle::choose(2);
  assert(!std::feof(stdin));
  together([] { assert(std::getchar() == EOF && std::feof(stdin)); }, [] {});
}

HEDDLE_TEST("feof, before another thread's read of the standard input") {
  together([] { std::getchar(); }, [] { assert(std::feof(stdin)); });  // expect: assertion
}

HEDDLE_TEST("feof_unlocked, which is inline, beside a read that meets the end") {
  together([] { std::getchar(); },                 // expect: data-race
           [] { assert(feof_unlocked(stdin)); });  // expect: data-race
}

HEDDLE_TEST("feof_unlocked, out of line, beside a read that meets the end") {
  static int (*volatile const ask)(FILE*) = feof_unlocked;
  together([] { std::getchar(); },       // expect: data-race
           [] { assert(ask(stdin)); });  // expect: data-race
}

HEDDLE_TEST("feof_unlocked, out of line, orders no threads") {
  static int (*volatile const ask)(FILE*) = feof_unlocked;
  static std::atomic<bool> asked;
  static int value;
  together(
      [] {
        value = 1;  // expect: data-race
        ask(stdin);
        asked.store(true, std::memory_order_relaxed);
      },
      [] {
        if (!asked.load(std::memory_order_relaxed)) return;
        ask(stdin);
        assert(value == 1);  // expect: data-race
      });
}

HEDDLE_TEST("floating-point environment, which a thread inherits and keeps to itself") {
  static volatile long double zero = 0;
  std::fesetround(FE_UPWARD);
  together([] { assert(1 / zero > 0 && std::fetestexcept(FE_DIVBYZERO)); },
           [] { assert(std::fegetround() == FE_UPWARD && !std::fetestexcept(FE_DIVBYZERO)); });
}

HEDDLE_TEST("monotonic resource, shared") {
  std::pmr::monotonic_buffer_resource resource;
  assert(resource.allocate(1) != nullptr);
  twice([&] { assert(resource.allocate(8) != nullptr); });  // expect: data-race
}

HEDDLE_TEST("unsynchronised pool, shared") {
  std::pmr::unsynchronized_pool_resource resource;
  assert(resource.allocate(8) != nullptr);
  twice([&] { assert(resource.allocate(8) != nullptr); });  // expect: data-race
}

HEDDLE_TEST("precondition of the library") {
  // says: the standard library requires !empty()
  const std::string text;
  assert(text.front() == 0);  // expect: assertion
}
