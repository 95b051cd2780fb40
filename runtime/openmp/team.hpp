// OpenMP's teams, as gcc's runtime interface has them.
//
// A team's records lie in the runtime's part of the test's heap. Those that several threads use are touched
// only right after `takeTurn`, which the search orders. No operation orders more than OpenMP says that it
// does.
#pragma once

#include "runtime/kernel/words.hpp"

namespace heddle::openmp {

using Body = void (*)(void*);

struct Dependence {
  const void* address;
  bool writes;
};

struct TaskGroup {
  TaskGroup* outer = nullptr;
  std::uint32_t unfinished = 0;
};

struct Task {
  enum class Phase : std::uint8_t { Queued, Taken, Finished };

  Body body = nullptr;
  void* data = nullptr;
  Task* parent = nullptr;
  Task* elderSibling = nullptr;
  Task* youngestChild = nullptr;
  TaskGroup* group = nullptr;      ///< That waits for it.
  TaskGroup* openGroup = nullptr;  ///< That waits for its next child.
  std::span<const Dependence> dependences;
  Phase phase = Phase::Taken;
  bool isFinal = false;
};

/// What a thread waits for, while it runs tasks.
struct Wait {
  enum class Kind : std::uint8_t { Nothing, Barrier, Children, Group, Dependences } kind = Kind::Nothing;
  const Task* task = nullptr;
};

enum class Schedule : std::uint8_t { Static, Dynamic, Guided };

/// A worksharing loop, whose iterations are counted from 0. Its values wrap, so they serve any type.
struct Loop {
  std::uint64_t first = 0;
  std::uint64_t limit = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;
  std::uint64_t chunk = 1;
  Schedule schedule = Schedule::Dynamic;
  bool isOrdered = false;

  static Loop over(bool rises, bool isEmpty, std::uint64_t first, std::uint64_t limit, std::uint64_t step);
  [[nodiscard]] std::uint64_t valueAt(std::uint64_t index) const {
    return index == count ? limit : first + index * step;
  }
};

struct Team;

/// A thread's part in one team.
struct Member {
  Team* team = nullptr;
  Member* outer = nullptr;  ///< Of the thread that started the team.
  std::uint32_t index = 0;
  std::uint32_t wantedThreads = 0;  ///< For a team that it starts; 0 for the default.
  std::uint32_t constructs = 0;     ///< The worksharing ones that it has met.
  std::uint32_t barriers = 0;
  Task implicitTask;
  Task* task = nullptr;
  Wait sleepsFor;
  Loop loop;
  std::uint64_t chunksTaken = 0;
  Range chunk;  ///< Of iterations.
};

struct Team {
  Body body = nullptr;
  void* data = nullptr;
  std::span<Member> members;
  std::uint32_t level = 0;
  bool isActive = false;  ///< It, or a team around it, has several threads.
  std::uint32_t arrivals = 0;
  std::uint32_t barriers = 0;
  std::uint32_t unfinishedTasks = 0;
  void* copied = nullptr;  ///< By `copyprivate`.
};

/// Outside any region the running thread is in a team of its own.
Member& member();
/// Runs `body` in each thread of a new team, which begins in `loop` if there is one.
void runRegion(Body body, void* data, unsigned threads, const Loop* loop = nullptr);
unsigned defaultTeamSize();

/// Calls the test's code, and leaves the running hook's own call as it was.
void callTest(Body body, void* data);

/// A location that belongs to one of these records.
inline std::uintptr_t wordOf(const void* record, std::uint64_t which = 0) {
  return kernel::wordIn(kernel::Table::Teams, mix(addressOf(record), which));
}
/// Has the operation order only so much, and gives a story its `text`.
Performed performAs(Operation operation, Order order, const char* text = "");
void takeTurn(const Team& team, Order order, const char* text = "");
/// Blocks until the word is not 0, and clears it.
Value takeFrom(std::uintptr_t word, const char* text);

/// Runs the team's tasks until all its threads have come, and all tasks have finished.
void passBarrier();

}  // namespace heddle::openmp
