// Branches on the time that change no operation, except in schedules that a trial is unlikely to take.
#include <cstring>
#include <ctime>
#include <mutex>

#include "../../runtime/programs/together.hpp"

namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
std::atomic<int> turn;
std::atomic<bool> busy;
std::atomic<bool> marked;
volatile int mark;
volatile bool flag;

[[gnu::noinline]] bool isLate() {
  const auto start = Clock::now();
  return Clock::now() - start > 1s;
}

void markIfLate() {
  if (isLate()) mark = 1000;
}

[[gnu::noinline]] void setMark(int value) { mark = value; }
[[gnu::noinline]] int getMark() { return mark; }

template <typename Action>
void underLock(Action action) {
  const std::lock_guard lock(mutex);
  action();
}

/// The frozen clock has one state after both orders of `write` and `read`. Few ways on from it use the value.
template <typename Write, typename Read>
void useRarely(Write write, Read read) {
  bool seen = false;
  const auto writer = [&] { underLock(write); };
  const auto reader = [&] { underLock([&] { seen = read(); }); };
  together(reader, writer);
  if (heddle::choose(500) == 321) assert(!seen);
}

template <typename Value>
void storeLate(Value usual, Value late) {
  static Value cell;
  void (*volatile const put)(Value) = [](Value value) { cell = value; };
  const auto write = [&] {
    put(usual);
    turn = 1;
    if (isLate()) put(late);
  };
  useRarely(write, [&] { return cell == late; });
}

struct Stamp {
  Clock::time_point time;
  long status = 0;
};

/// The status is 100, or 101 after a stall.
template <typename Make, typename ShowsStall>
void restampLate(Make make, ShowsStall showsStall) {
  using Value = decltype(make(0));
  static Value cell;
  void (*volatile const put)(const Value&) = [](const Value& value) { cell = value; };
  const auto write = [&] {
    put(make(100));
    turn = 1;
    if (isLate()) put(make(101));
  };
  useRarely(write, [&] { return showsStall(cell); });
}

/// The lock orders the accesses only if the late thread has it first.
template <typename Access>
void raceRarely(Access access) {
  const auto late = [&] {
    access();
    underLock([] {});
    turn.fetch_add(1, kRelaxed);
  };
  const auto other = [] {
    underLock([] {});
    if (turn.load(kRelaxed) == 1 && heddle::choose(500) == 321) mark = 2;
  };
  together(late, other);
}

/// Sets something for a moment, while another thread is busy for a moment.
template <typename Set, typename Clear>
void overlap(Set set, Clear clear) {
  together(
      [&] {
        set();
        turn = 1;
        clear();
      },
      [] {
        busy = true;
        busy = false;
      });
}

}  // namespace

HEDDLE_TEST("late_write") {
  useRarely(markIfLate, [] { return mark != 0; });
}

HEDDLE_TEST("write_unless_late") {
  mark = 1000;
  const auto clear = [] {
    if (!isLate()) mark = 0;
    flag = true;
  };
  useRarely(clear, [] { return flag && mark != 0; });
}

HEDDLE_TEST("flag_without_a_branch") {
  useRarely([] { flag = isLate(); }, [] { return flag; });
}

HEDDLE_TEST("number_without_a_branch") {
  useRarely([] { mark = 2 * static_cast<int>(isLate()); }, [] { return mark != 0; });
}

HEDDLE_TEST("atomic_without_a_branch") {
  useRarely([] { marked = isLate(); }, [] { return marked.load(); });
}

HEDDLE_TEST("late_write_races") { raceRarely(markIfLate); }

HEDDLE_TEST("late_read_races") {
  raceRarely([] { flag = isLate() && mark != 0; });
}

// No run with one thread held up has the two late writes, unless the threads take turns between readings.
HEDDLE_TEST("one_stall_makes_two_late_writes") {
  together([] { markIfLate(); }, [] { flag = isLate(); });
  assert(mark == 0 || !flag);
}

HEDDLE_TEST("rule_sees_a_late_write") {
  HEDDLE_ALWAYS(!(mark != 0 && busy));
  overlap(markIfLate, [] { mark = 0; });
}

HEDDLE_TEST("rule_sees_a_duration") {
  HEDDLE_ALWAYS(!(mark > 1000 && busy));
  overlap(
      [] {
        const auto start = Clock::now();
        mark = static_cast<int>(std::min<long>((Clock::now() - start) / 1ms, 5000));
      },
      [] { mark = 0; });
}

HEDDLE_TEST("rule_sees_an_atomic") {
  HEDDLE_ALWAYS(!(marked && busy));
  overlap([] { marked = isLate(); }, [] { marked = false; });
}

// The first call adds in any run, so only the number tells a late one.
HEDDLE_TEST("late_refill") {
  static Clock::time_point last;
  static volatile int tokens;
  static volatile int calls = 2;
  const auto refill = [] {
    if (const auto now = Clock::now(); tokens == 0 || now - last > 1s) tokens = tokens + 1, last = now;
  };
  const auto refillTwice = [&] {
    for (int call = 0; call < calls; ++call) refill(), turn.fetch_add(1, kRelaxed);
  };
  useRarely(refillTwice, [] { return tokens == 2; });
}

// In these, the code that runs late also runs in any case.
HEDDLE_TEST("late_refresh_races") {
  together([] { setMark(1 << 30); });
  raceRarely([] { isLate() ? setMark(1 << 30) : void(); });
}

HEDDLE_TEST("late_second_look_races") {
  together([] { getMark(); });
  raceRarely([] { flag = isLate() && getMark() != 0; });
}

HEDDLE_TEST("late_amount") { storeLate(100, 200); }
HEDDLE_TEST("late_error_code") { storeLate(0, -1); }
HEDDLE_TEST("late_share") { storeLate(1.0, 10.1); }
HEDDLE_TEST("late_factor") { storeLate(1.0F, 2.0F); }
HEDDLE_TEST("late_percentage") { storeLate<char>(10, 100); }
HEDDLE_TEST("late_wide_number") { storeLate(1.0L, 0.5L); }
HEDDLE_TEST("late_word") { storeLate(std::to_array("now running"), std::to_array("now overdue")); }

// What looks like a date, or lies beside one, may still be a decision.
HEDDLE_TEST("late_letter_in_a_date") { storeLate(std::to_array("R 12:34"), std::to_array("L 12:34")); }

HEDDLE_TEST("late_flag_beside_a_reading") {
  restampLate(
      [](long status) {
        return Stamp{Clock::now(), status};
      },
      [](const Stamp& stamp) { return stamp.status == 101; });
}

HEDDLE_TEST("late_field_of_a_date") {
  const auto make = [](int status) {
    const std::time_t now = std::time(nullptr);
    std::tm date{};
    gmtime_r(&now, &date);
    date.tm_isdst = status;
    return date;
  };
  restampLate(make, [](const std::tm& date) { return date.tm_isdst == 101; });
}

HEDDLE_TEST("late_end_of_time") {
  const auto make = [](long status) {
    return Stamp{status == 100 ? Clock::now() : Clock::time_point::max()};
  };
  restampLate(make, [](const Stamp& stamp) { return stamp.time == Clock::time_point::max(); });
}

HEDDLE_TEST("late_first_date") {
  const auto make = [](long status) { return Stamp{status == 100 ? Clock::time_point() : Clock::now()}; };
  restampLate(make, [](const Stamp& stamp) { return stamp.time != Clock::time_point(); });
}

HEDDLE_TEST("late_bit_of_a_stamp") {
  restampLate([](long status) { return 2 * std::time(nullptr) + status % 2; },
              [](long word) { return word % 2 == 1; });
}

HEDDLE_TEST("late_change_of_a_random_leader") {
  const auto make = [](long status) { return (std::time(nullptr) / 3600 / 24 / 365 + status) % 3; };
  static long first;
  restampLate([&](long status) { return status == 100 ? first = make(0) : (first + 1) % 3; },
              [](long leader) { return leader != first; });
}

HEDDLE_TEST("late_heartbeat") {
  static Clock::time_point first, last;
  const auto write = [] {
    last = first = Clock::now(), turn = 1, isLate() ? void(last = Clock::now()) : void();
  };
  useRarely(write, [] { return last != first; });
}

HEDDLE_TEST("late_read_under_a_lock") {
  together([] { underLock(getMark); });
  int seen = 0;
  together([] { underLock([] { mark = 1; }); }, [&] { underLock([&] { seen = isLate() ? mark : 0; }); });
  if (heddle::choose(500) == 321) assert(seen == 0);
}

HEDDLE_TEST("late_pointer") {
  static volatile void* volatile current;
  void (*volatile const point)(volatile void*) = [](volatile void* to) { current = to; };
  const auto write = [&] {
    point(&mark);
    turn = 1;
    if (isLate()) point(&flag);
  };
  useRarely(write, [] { return current == &flag; });
}

HEDDLE_TEST("late_copy_to_another_place") {
  using Entry = std::array<long, 3>;
  static std::array<Entry, 2> entries;
  void (*volatile const put)(Entry&, const Entry&) = [](Entry& to, const Entry& from) { to = from; };
  const auto write = [&] {
    put(entries[0], {1});
    if (isLate()) put(entries[1], {1});
  };
  useRarely(write, [] { return entries[1][0] == 1; });
}

// Neither a cache of one thread's own nor a measurement makes the search follow time.
HEDDLE_TEST("private_cache_and_shared_total") {
  Clock::duration total{};
  twice([&] {
    static thread_local volatile int cache;
    const auto start = Clock::now();
    if (isLate()) cache = cache + 1;
    underLock([&] { total += Clock::now() - start; });
  });
}

// Nor does a shared cache of the date, which the first thread to come fills in any case.
HEDDLE_TEST("shared_cache") {
  static volatile long cachedSecond;
  static Clock::time_point rounded;
  twice([] {
    const auto now = Clock::now();
    const long second = now.time_since_epoch() / 1s;
    underLock([&] {
      if (cachedSecond != second)
        cachedSecond = second, rounded = std::chrono::floor<std::chrono::seconds>(now);
      assert(rounded != Clock::time_point());
    });
  });
}

// Each thread has its own copy of the code.
HEDDLE_TEST("shared_cache_of_a_text") {
  static std::time_t cachedSecond;
  static std::tm fields;
  static std::array<char, 64> text;
  const auto log = [](auto /*copy*/) {
    const std::time_t second = std::time(nullptr);
    const std::lock_guard lock(mutex);
    if (cachedSecond != second) {
      cachedSecond = second;
      std::strftime(text.data(), text.size(), "%a %d %b %Y %T %D %r %j", gmtime_r(&second, &fields));
    }
    assert(std::strlen(text.data()) == 49);
  };
  together([&] { log(1); }, [&] { log(1L); });
}
