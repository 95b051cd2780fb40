// Lets a search pass over the threads that have ended, which in a long test are nearly all.
#pragma once

#include <algorithm>
#include <bit>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "runtime/vocabulary/thread_view.hpp"

namespace heddle {

/// The first few have a bit each. Each run of later ones is kept at its two ends, as an allocator's boundary
/// tags do.
class EndedThreads {
 public:
  void push(ThreadId thread) {
    if (thread < kFirstTagged) return void(firstFew_ |= 1U << thread);
    if (tags_.size() < thread + 2) tags_.resize(thread + 2);
    const ThreadId first = thread - tags_[thread - 1].back;
    const ThreadId last = thread + tags_[thread + 1].ahead;
    const ThreadId length = last + 1 - first;
    undos_.push_back(
        {first, last, std::exchange(tags_[first].ahead, length), std::exchange(tags_[last].back, length)});
  }
  /// Undoes the latest `push`, which was of this thread.
  void pop(ThreadId thread) {
    if (thread < kFirstTagged) return void(firstFew_ &= ~(1U << thread));
    tags_[undos_.back().first].ahead = undos_.back().ahead;
    tags_[undos_.back().last].back = undos_.back().back;
    undos_.pop_back();
  }

  /// A later thread. All between the two have ended.
  [[nodiscard]] ThreadId next(ThreadId thread) const {
    if (thread < kFirstTagged) return thread + 1 + std::countr_one(std::uint64_t{firstFew_} >> (thread + 1));
    return thread + (thread < tags_.size() ? std::max<ThreadId>(1, tags_[thread].ahead) : 1);
  }

 private:
  static constexpr ThreadId kFirstTagged = 32;

  struct Tag {
    ThreadId ahead = 0;  ///< So many have ended, from this one on.
    ThreadId back = 0;   ///< And up to this one.
  };
  struct Undo {
    ThreadId first, last, ahead, back;
  };

  std::uint32_t firstFew_ = 0;
  std::vector<Tag> tags_;
  std::vector<Undo> undos_;
};

/// A range of the threads from `from` on, which leaves out most of those that have ended.
class RemainingThreads {
 public:
  RemainingThreads(std::span<ThreadView* const> threads, const EndedThreads& ended,
                   ThreadId from = kRootThread)
      : threads_(threads), ended_(ended), id_(from) {}

  [[nodiscard]] RemainingThreads begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return id_ >= threads_.size(); }
  ThreadView* operator*() const { return threads_[id_]; }
  void operator++() { id_ = ended_.next(id_); }

 private:
  std::span<ThreadView* const> threads_;
  const EndedThreads& ended_;
  ThreadId id_;
};

/// The first thread from `from` on that is live and matches, or null.
template <typename Predicate>
ThreadView* findLive(std::span<ThreadView* const> threads, const EndedThreads& ended, Predicate matches,
                     ThreadId from = kRootThread) {
  for (ThreadView* thread : RemainingThreads(threads, ended, from)) {
    if (thread->live() && matches(*thread)) return thread;
  }
  return nullptr;
}

}  // namespace heddle
