"""The parts of a random program. Each is an exchange between two threads, on variables of its own.

In the text, `$` stands for the episode's number, which keeps its names apart. An episode is correct unless it
is asked for a bug, and then it has exactly one.
"""

import dataclasses


@dataclasses.dataclass
class Episode:
    declarations: str
    first: str
    second: str
    answers: set  # "verified" or kinds of violation. With several, all runs must still give the same.
    check: str = ""  # Runs when the threads have been joined.
    spins: bool = False  # Some loop has no bound.


def answer(bug, kind="data-race"):
    return {kind if bug else "verified"}


# A declaration, a write, and a read that is 0 before the write and 1 after it.
PAYLOADS = [
    ("int data$ = 0;", "data$ = 1;", "data$"),
    ("long double data$ = 0;", "data$ = 1;", "int(data$)"),
    ("Record<2> data${};", "data$ = makeRecord<2>();", "firstOf(data$)"),
    ("Record<5> data${};", "data$ = makeRecord<5>();", "firstOf(data$)"),
    ("Fields data$;", "data$.high = 1;", "data$.low * data$.high"),
    ("char data$[8] = {};", 'std::memcpy(data$, "a", 2);', "std::strlen(data$)"),
    ("std::array<char, 4> data${};", "data$.fill(1);", "(data$ != std::array<char, 4>{})"),
    ("std::array<int, 3> data${};", "std::fill(data$.begin(), data$.end(), 1);", "data$[2]"),
    ("std::string data$;", "data$ += 'a';", "data$.size()"),
    ("std::vector<int> data$;", "data$.push_back(1);", "(data$.empty() ? 0 : data$.back())"),
    ("std::map<int, int> data$;", "data$[1] = 1;", "data$.count(1)"),
    ("std::optional<int> data$;", "data$ = 1;", "data$.value_or(0)"),
    ("std::shared_ptr<int> data$;", "data$ = std::make_shared<int>(1);", "(data$ ? *data$ : 0)"),
    ("std::unique_ptr<Shape> data$;", "data$ = std::make_unique<Shape>();", "(data$ ? data$->sides() : 0)"),
]

# What a loop declares, and what it does after a failed attempt.
PAUSES = [
    ("", ""),
    ("", "relax();"),
    ("", "std::this_thread::yield();"),
    ("", "std::this_thread::sleep_for(1ms);"),
    ("BackOff backOff;", "backOff.pause();"),
    ("int waits = 0;", "if (waits < 3) ++waits; else std::this_thread::yield();"),
]


def unused(expression):
    return f"{{ [[maybe_unused]] const auto copy = {expression}; }}"


def payload(dice, bug):
    """With a bug the value is not looked at, so that the race is the only violation."""
    declaration, write, read = dice.choice(PAYLOADS)
    return declaration, write, unused(read) if bug else f"assert({read} == 1);"


def spin_until(dice, condition):
    state, pause = dice.choice(PAUSES)
    return f"{{ {state} while (!({condition})) {{ {pause} }} }}"


def counted_spin(dice, condition, success, failure):
    state, pause = dice.choice(PAUSES)
    count = dice.choice([2, 5, 7])
    loop = dice.choice([f"for (int tries = 0; tries < {count}; ++tries)",
                        f"for (int tries = {count}; tries--;)"])
    return f"[&] {{ {state} {loop} {{ if ({condition}) {{ {success} return; }} {pause} }} {failure} }}();"


def flag_orders(dice, bug):
    """Returns a statement that sets the flag, an expression that tests it, and what follows a true test."""
    weak = dice.choice(["release", "acquire"]) if bug else None

    def side(order):
        style = "relaxed" if order == weak else dice.choice([order, "seq_cst", "fence"])
        if style == "fence":
            return "Order::relaxed", f"std::atomic_thread_fence(Order::{order});"
        return f"Order::{style}", ""

    (store, before), (load, after) = side("release"), side("acquire")
    setter = dice.choice(["store", "exchange", "fetch_add"])
    return f"{before} flag$.{setter}(1, {store});", f"flag$.load({load}) != 0", after


def spin_handover(dice, bug):
    declaration, write, read = payload(dice, bug)
    signal, is_set, fence = flag_orders(dice, bug)
    return Episode(f"{declaration} std::atomic<int> flag$;", f"{write} {signal}",
                   f"{spin_until(dice, is_set)} {fence} {read}", answer(bug), spins=True)


def counted_handover(dice, bug):
    """Spins, then sleeps. The bug may be on the slow path only."""
    declaration, write, read = payload(dice, bug)
    slow_bug = bug and dice.random() < 0.6
    signal, is_set, fence = flag_orders(dice, bug and not slow_bug)
    slow = f"flag$.wait(0, Order::{'relaxed' if slow_bug else 'acquire'}); {read}"
    return Episode(f"{declaration} std::atomic<int> flag$;", f"{write} {signal} flag$.notify_one();",
                   counted_spin(dice, is_set, fence + read, slow), answer(bug))


def late_success(dice, bug):
    """The count decides more than when to give up."""
    declaration, write, read = payload(dice, bug)
    late = dice.randint(1, 6)
    order = "relaxed" if bug else "seq_cst"
    second = (f"for (int tries = 0; tries < 7; ++tries) if (flag$.load(Order::relaxed)) {{ "
              f"std::atomic_thread_fence(tries == {late} ? Order::{order} : Order::acquire); "
              f"{read} break; }}")
    return Episode(f"{declaration} std::atomic<int> flag$;", f"{write} flag$ = 1;", second, answer(bug))


def library_handover(dice, bug):
    declaration, write, read = payload(dice, bug)
    channel, signal, wait = dice.choice([
        ("std::latch gate${1};", "gate$.count_down();", "gate$.wait();"),
        ("std::barrier<> gate${2};", "gate$.arrive_and_wait();", "gate$.arrive_and_wait();"),
        ("std::binary_semaphore gate${0};", "gate$.release();", "gate$.acquire();"),
        ("std::atomic_flag gate$;", "gate$.test_and_set(); gate$.notify_all();", "gate$.wait(false);"),
        ("std::promise<void> gate$; std::future<void> end$ = gate$.get_future();", "gate$.set_value();",
         "end$.wait();"),
        ("std::mutex mutex$; std::condition_variable gate$; bool open$ = false;",
         "{ std::lock_guard lock(mutex$); open$ = true; } gate$.notify_one();",
         "{ std::unique_lock lock(mutex$); gate$.wait(lock, [&] { return open$; }); }"),
    ])
    return Episode(f"{declaration} {channel}", signal + write if bug else write + signal, wait + read,
                   answer(bug))


def timed_handover(dice, bug):
    """The bug is to go on as if the wait could not time out."""
    declaration, write, read = payload(dice, bug)
    limit = dice.choice(["for(%s10ms", "until(%sClock::now() + 1s",
                         "until(%sstd::chrono::system_clock::now() + 1s"])
    channel, signal, arrived = dice.choice([
        ("std::binary_semaphore gate${0};", "gate$.release();", f"gate$.try_acquire_{limit % ''})"),
        ("std::promise<void> gate$; std::future<void> end$ = gate$.get_future();", "gate$.set_value();",
         f"end$.wait_{limit % ''}) == std::future_status::ready"),
        ("std::mutex mutex$; std::condition_variable gate$; bool open$ = false;",
         "{ std::lock_guard lock(mutex$); open$ = true; } gate$.notify_one();",
         f"[&] {{ std::unique_lock lock(mutex$); return gate$.wait_{limit % 'lock, '}, "
         "[&] { return open$; }); }()"),
    ])
    return Episode(f"{declaration} {channel}", write + signal, f"if ({'!' * bug}({arrived})) {read}",
                   answer(bug))


def critical_section(dice, bug):
    take = "relaxed" if bug and dice.random() < 0.5 else "acquire"
    give = "relaxed" if bug and take == "acquire" else "release"
    attempt = dice.choice([
        f"!held$.exchange(true, Order::{take})",
        f"!held$.load(Order::relaxed) && !held$.exchange(true, Order::{take})",
        f"[&] {{ bool free = false; return held$.compare_exchange_weak(free, true, Order::{take}); }}()"])
    first, second = (f"{spin_until(dice, attempt)} ++total$; held$.store(false, Order::{give});"
                     for _ in range(2))
    return Episode("int total$ = 0; std::atomic<bool> held$;", first, second, answer(bug),
                   "" if bug else "assert(total$ == 2);", spins=True)


def spin_then_lock(dice, bug):
    """The bug is a slow path that forgets the lock."""
    mutex = dice.choice(["mutex", "timed_mutex", "recursive_mutex", "shared_mutex"])
    locked = "{ std::lock_guard lock(mutex$); ++total$; }"
    second = counted_spin(dice, "mutex$.try_lock()", "++total$; mutex$.unlock();",
                          "++total$;" if bug else locked)
    return Episode(f"int total$ = 0; std::{mutex} mutex$;", locked, second, answer(bug),
                   "" if bug else "assert(total$ == 2);")


def counter(dice, bug):
    kind = dice.choice(["char", "int", "long", "double"])
    order = "Order::" + dice.choice(["relaxed", "seq_cst"])
    safe = [f"count$.fetch_add(1, {order});"]
    safe += [f"for (auto old = count$.load({order}); "
             f"!count$.compare_exchange_{strength}(old, old + 1, {order});) "
             f"{{ {dice.choice(PAUSES[:4])[1]} }}" for strength in ("weak", "strong")]
    careless = [f"count$.store(count$.load({order}) + 1, {order});",
                f"{{ auto old = count$.load({order}); count$.compare_exchange_strong(old, old + 1); }}"]
    return Episode(f"std::atomic<{kind}> count$;", dice.choice(safe), dice.choice(careless if bug else safe),
                   answer(bug, "assertion"), "assert(count$ == 2);")


def scope(dice, bug):
    """One thread lends a local to the other. The bug is to wait for it after the scope has ended."""
    wait = "returned$.acquire();"
    lend = "lent$ = &%s; ready$.release(); " + ("" if bug else wait)
    first = dice.choice([
        f"{{ long local = 1; {lend % 'local'} }}",
        f"{{ Record<3> local{{}}; {lend % 'local.words[2]'} }}",
        f"{{ Record<80> local{{}}; {lend % 'local.words[79]'} }}",
        f"for (long round = 0; round < 1; ++round) {{ {lend % 'round'} }}",
        f"[&](long parameter) {{ {lend % 'parameter'} }}(1);",
        f"[&](Record<4> parameter) {{ {lend % 'parameter.words[1]'} }}({{}});",
        f"[&](const long& temporary) {{ {lend % 'temporary'} }}(1);",
        f"[&](const Named& temporary) {{ {lend % 'temporary.id'} }}(Named(1));",
        f"try {{ long local = 1; {lend % 'local'} throw 1; }} catch (int) {{}}"])
    # A destructor's write comes before the scope's end.
    kinds = {"use-after-free", "data-race"} if "Named" in first else {"use-after-free"}
    return Episode("const long* lent$ = nullptr; std::binary_semaphore ready${0}, returned${0};",
                   first + (wait if bug else ""),
                   f"ready$.acquire(); {unused('*lent$')} returned$.release();",
                   kinds if bug else {"verified"})


def neighbours(dice, bug):
    """An optimiser would widen or hoist these accesses, which the source makes only if `touch`."""
    first, second = dice.choice([
        ("fields$.second = 1;",
         "assert(fields$.first == 1 && fields$.third == 3 && (!touch$ || fields$.second < 2));"),
        ("fields$.last = 1;", "assert(fields$.low == 1 && (!touch$ || fields$.last < 2));"),
        ("data$ = 2;", "{ int below = 0; for (int value : values$) below += !touch$ || value < data$; "
                       "assert(below < 4); }"),
        ("data$ = 2;", "for (long value : values$) if (touch$ && value > 1) ++data$;"),
        ("pair$.words[1] = 1;", "assert((touch$ ? pair$.words[1] : pair$.words[0]) < 2);"),
        ("data$ = 2;", "if (touch$) { const int copy = data$; data$ = copy; }"),
        ("data$ = 2;", "if (touch$) data$ = 1;")])
    return Episode(f"bool touch$ = {str(bug).lower()}; int data$ = 0; Fields fields$; Record<2> pair${{}}; "
                   "std::array<int, 3> values${1, 2, 3};", first, second, answer(bug))


def time_stamp(dice, bug):
    """The bug is to read the clock before the lock is taken."""
    clock = dice.choice(["Clock", "std::chrono::system_clock"])
    reading, lock = f"const auto now = {clock}::now();", "std::lock_guard lock(mutex$);"
    stamp = f"{{ {reading + lock if bug else lock + reading} assert(now >= last$); last$ = now; }}"
    return Episode(f"std::mutex mutex$; {clock}::time_point last$;", stamp, stamp, answer(bug, "assertion"))


def elapsed_time(dice, bug):
    """Flushes when time has passed. The bug is to do so without the lock."""
    locked = "{ std::lock_guard lock(mutex$); ++total$; }"
    second = (f"{{ const auto start = Clock::now(); {locked} "
              f"if (Clock::now() - start > {dice.choice(['50ms', '2s'])}) "
              f"{'++total$;' if bug else locked} }}")
    return Episode("int total$ = 0; std::mutex mutex$;", locked, second, answer(bug))


def litmus(dice, bug):
    """Any operations in any orders, so with a bug allowed the answer is not known beforehand."""
    with_data = dice.random() < 0.5

    def operation(seen):
        place = dice.choice(["x$", "y$"])
        load, store, both = (f"Order::{dice.choice(['relaxed', order, 'seq_cst'])}"
                             for order in ("acquire", "release", "acq_rel"))
        return dice.choice([f"{place}.store({dice.randint(1, 2)}, {store});",
                            f"{seen} += {place}.load({load});", f"{seen} += {place}.exchange(1, {both});",
                            f"std::atomic_thread_fence({both});"])

    first, second = (" ".join(operation(seen) for _ in range(dice.randint(2, 3))) for seen in ("a$", "b$"))
    episode = Episode("std::atomic<int> x$, y$; int a$ = 0, b$ = 0, data$ = 0;", first, second, {"verified"})
    if bug and with_data:
        episode.first = "data$ = 1; " + first
        episode.second += f" if (b$ == {dice.randint(1, 2)}) {unused('data$')}"
        episode.answers.add("data-race")
    elif bug:
        episode.check = f"assert(a$ != {dice.randint(0, 2)} || b$ != {dice.randint(0, 2)});"
        episode.answers.add("assertion")
    return episode


EPISODES = [spin_handover, counted_handover, late_success, library_handover, timed_handover, critical_section,
            spin_then_lock, counter, scope, neighbours, time_stamp, elapsed_time, litmus]
