// Calls whose treatment follows from a row of the table alone.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <cwchar>

#include "together.hpp"

HEDDLE_TEST("a wide string, measured while it changes") {
  std::array<wchar_t, 4> text{L"abc"};
  together([&] { text[2] = L'd'; },                          // expect: data-race
           [&] { assert(std::wcslen(text.data()) == 3); });  // expect: data-race
}

HEDDLE_TEST("the kernel fills one structure for two threads") {
  struct stat status {};
  twice([&] { stat("/", &status); });  // expect: data-race
}

HEDDLE_TEST("more arguments than registers") {
  twice([] {
    char* text = nullptr;
    assert(asprintf(&text, "%d%d%d%d%d%d%s %.1f %.1Lf", 1, 2, 3, 4, 5, 6, "7", 8.0, 9.0L) > 0);
    assert(std::strcmp(text, "1234567 8.0 9.0") == 0 && std::strtold(text + 12, nullptr) == 9.0L);
    std::free(text);
  });
}

HEDDLE_TEST("a watched call, found by name") {
  auto* const parse = reinterpret_cast<int (*)(const char*)>(dlsym(RTLD_DEFAULT, "atoi"));
  std::array<char, 3> text{"12"};
  together([&] { text[0] = '3'; },                      // expect: data-race
           [&] { assert(parse(text.data()) >= 12); });  // expect: data-race
}

HEDDLE_TEST("a refused call") {
  // says: sbrk is not modelled
  assert(sbrk(0) != nullptr);  // expect: error
}

HEDDLE_TEST("state of the process, changed before the first thread") {
  umask(022);
  together([] {});
}

HEDDLE_TEST("state of the process, changed after it") {
  together([] { umask(022); });  // expect: error
}

HEDDLE_TEST("a reading that varies") {
  // says: calls getrusage, whose result comes from outside the model
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
}

HEDDLE_TEST("a file, removed while another thread runs") {
  // says: one worker searched it
  twice([] { rmdir("absent"); });
}

HEDDLE_TEST("the environment is fresh in each execution") {
  std::atomic<int> order = 0;
  twice([&] { ++order; });
  assert(std::getenv("HEDDLE_SET") == nullptr);
  setenv("HEDDLE_SET", "1", 1);
  assert(*std::getenv("HEDDLE_SET") == '1');
}

HEDDLE_TEST("unlocked output, without the lock") {
  twice([] { fputs_unlocked("text\n", stdout); });  // expect: data-race
}

HEDDLE_TEST("lines of one stream go to either thread") {
  std::array<char, 5> text{"a\nb\n"};
  std::FILE* file = fmemopen(text.data(), 4, "r");
  together([&] { assert(std::fgetc(file) == 'a'); },  // expect: assertion
           [&] { std::fgetc(file); });
}

HEDDLE_TEST("the size of a stream in memory, read beside a flush") {
  char* text = nullptr;
  std::size_t size = 0;
  std::FILE* file = open_memstream(&text, &size);
  together([&] { std::fflush(file); },   // expect: data-race
           [&] { assert(size == 0); });  // expect: data-race
}

HEDDLE_TEST("mktime beside setenv") {
  std::tm time{};
  together([] { setenv("TZ", "UTC", 1); },  // expect: data-race
           [&] { std::mktime(&time); });    // expect: data-race
}

HEDDLE_TEST("a conversion, whose module the library loads") {
  twice([] { iconv_close(iconv_open("UTF-16LE", "UTF-8")); });
}

HEDDLE_TEST("a thread names itself") {
  twice([] { assert(prctl(PR_SET_NAME, "worker") == 0); });
  assert(prctl(PR_SET_VMA, PR_SET_VMA_ANON_NAME, nullptr, 0, "arena") == 0);
}

HEDDLE_TEST("a sort with a buffer of its own, whose comparison is a switch point") {
  static std::atomic<int> turns;
  twice([] {
    std::array<int, 400> numbers{};
    std::qsort(numbers.data(), numbers.size(), sizeof(int), [](const void*, const void*) {
      static thread_local int comparisons = 0;
      if (++comparisons == 50) ++turns;
      return 0;
    });
  });
}

HEDDLE_TEST("the last byte of an IPv6 address") {
  in6_addr address{};
  together([&] { inet_pton(AF_INET6, "::1", &address); },  // expect: data-race
           [&] { assert(address.s6_addr[15] < 2); });      // expect: data-race
}

HEDDLE_TEST("the bytes after an IPv4 address") {
  std::array<in_addr, 2> addresses{};
  together([&] { inet_pton(AF_INET, "127.0.0.1", addresses.data()); }, [&] { addresses[1].s_addr = 1; });
}

HEDDLE_TEST("a conversion with no state of its own") {
  // says: calls mbrtowc, whose hidden state is not checked
  twice([] { assert(std::mbrtowc(nullptr, "a", 1, nullptr) == 1); });
}

HEDDLE_TEST("a function that sets signgam") {
  // says: calls lgamma, whose hidden state is not checked
  static volatile double three = 3;
  twice([] { assert(std::abs(std::lgamma(three) - std::log(2)) < 1e-9); });
}

HEDDLE_TEST("a stream on the test's own buffer") {
  // says: calls fmemopen, whose later accesses to the buffer are not checked
  std::array<char, 4> buffer{};
  std::fclose(fmemopen(buffer.data(), buffer.size(), "w"));
}

HEDDLE_TEST("a thread's locale is put back for each execution") {
  const locale_t wide = newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
  std::atomic<bool> isLate = false;
  together(
      [&] {
        if (!isLate) uselocale(wide);
        assert(MB_CUR_MAX > 1);  // expect: assertion
      },
      [&] { isLate = true; });
}

HEDDLE_TEST("so is the text of an address") {
  std::atomic<int> turns = 0;
  twice([&] {
    for (const in_addr peer : {in_addr{1}, in_addr{2}}) {
      const char* text = inet_ntoa(peer);
      ++turns;
      assert(inet_addr(text) == peer.s_addr);
    }
  });
}

HEDDLE_TEST("and the text for an unknown error") {
  std::atomic<int> turns = 0;
  twice([&] {
    for (const int code : {-1, -2}) {
      const char* text = std::strerror(code);
      ++turns;
      assert(std::atoi(std::strchr(text, '-')) == code);
    }
  });
}

HEDDLE_TEST("a new time zone") {
  // says: a change of the time zone is not modelled
  together([] { setenv("TZ", "JST-9", 1); });
  tzset();  // expect: error
}

HEDDLE_TEST("a generator that another thread has seeded") {
  // says: which here each thread has and seeds for itself
  srand48(1);
  together([] { assert(lrand48() >= 0); });
}
