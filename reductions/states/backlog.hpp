// The work of a state search that is on no process's stack. Any process may add to it and take from it.
#pragma once

#include "reductions/graph/plan.hpp"
#include "reductions/states/state_graph.hpp"

namespace heddle::states {

struct Task {
  static constexpr std::uint32_t kWholeState = ~std::uint32_t{0};

  StateId state = 0;
  std::uint32_t edge = kWholeState;  ///< Otherwise just this edge is to be run, by the next two.
  Decision decision;
  Site eagerSite = 0;
  bool isDeferred = false;  ///< The state has had a spurious event, and may yet be subsumed.
};

class Backlog {
 public:
  explicit Backlog(const Sharing& sharing);

  void add(const Task& task);
  /// For one that a helper has failed at.
  void addForWorker(const Task& task);
  /// It waits until all others that are known now are finished.
  void defer(const Task& task);

  /// The caller must call `finish` when all that it has led to is done, or is in the backlog.
  std::optional<Task> take(bool isWorker);
  void finish();
  /// Gives back those that this process has claimed and not taken.
  void giveBackClaims();
  /// In a new helper, which has a copy of what the worker holds.
  void forgetHeldTasks() { claimed_.clear(), deferring_.clear(); }
  /// Whether nothing is left, here or with any process. If only deferred tasks are, it lets them go.
  bool isOver();

  /// Whether a process is idle, and there is nothing for it.
  [[nodiscard]] bool isWanted() const {
    return counts().idle.load(std::memory_order_relaxed) > ready_.size();
  }
  void noteIdle(bool isIdle) { counts().idle += isIdle ? 1 : -1; }
  /// Tells the helpers to give back their work and end.
  void recall(bool recalls) { counts().isRecalled = recalls; }
  [[nodiscard]] bool isRecalled() const { return counts().isRecalled.load(std::memory_order_relaxed); }

  /// Call while alone, before sharing it, with the number of states that the graph has room for.
  void makeRoom(std::size_t states);
  [[nodiscard]] std::size_t bytes() const { return ready_.bytes() + deferred_.bytes(); }

 private:
  class Queue {
   public:
    explicit Queue(const Sharing& sharing) : entries_(sharing), taken_(sizeof(Index), sharing.isPossible) {}

    void push(std::span<const Task> tasks);
    /// Moves some of the first `limit` that were pushed to `tasks`, the oldest last. False if there are none.
    bool pop(std::vector<Task>& tasks, std::uint32_t limit = ~std::uint32_t{0});
    [[nodiscard]] std::uint32_t pushed() const { return entries_.size(); }
    [[nodiscard]] std::uint32_t size() const { return pushed() - taken().load(std::memory_order_relaxed); }
    [[nodiscard]] std::size_t bytes() const { return entries_.bytes(); }
    void makeRoom(std::size_t more) {
      if (entries_.capacity() < pushed() + more) entries_.reserve(pushed() + 2 * more);
    }

   private:
    using Index = std::atomic<std::uint32_t>;
    struct Entry {
      Task task;
      bool isWritten;
    };

    [[nodiscard]] Index& taken() const { return *taken_.as<Index>(); }

    SharedArray<Entry> entries_;
    Pages taken_;
  };

  struct Counts {
    std::atomic<std::uint32_t> idle;
    std::atomic<bool> isRecalled;
    alignas(64) std::atomic<std::uint32_t> unfinished;  ///< Without the deferred ones that still wait.
    std::atomic<std::uint32_t> released;                ///< How many deferred ones have ceased to.
  };

  void passOnDeferred();
  [[nodiscard]] Counts& counts() const { return *counts_.as<Counts>(); }

  Queue ready_, forWorker_, deferred_;
  Pages counts_;
  // A process's tasks in a row share most of their paths, so it keeps them together both ways.
  std::vector<Task> claimed_, deferring_;
};

}  // namespace heddle::states
