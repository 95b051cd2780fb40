// Has threads that share atomics run one after another.
//
// A revisit deletes all that ran between the read and the write, and that is run again. Threads of another
// group are spared if they come before both.
//
// Lemma (thread-groups): TruSt runs the same complete executions under any order of threads, so nothing is
// assumed.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/vocabulary/thread_view.hpp"

namespace heddle {

class ThreadGroups {
 public:
  ThreadGroups() = default;
  /// The threads' path hashes, group by group.
  explicit ThreadGroups(std::vector<std::uint64_t> order) : order_(std::move(order)), views_(order_.size()) {}

  /// The first in that order that `matches`; or null.
  template <typename Predicate>
  ThreadView* find(std::span<ThreadView* const> threads, Predicate matches) {
    for (std::size_t place = 0; place < order_.size(); ++place) {
      ThreadView*& view = views_[place];
      if (view == nullptr || view->id >= threads.size() || threads[view->id] != view) {
        const auto found = std::ranges::find(threads, order_[place], &ThreadView::pathHash);
        view = found == threads.end() ? nullptr : *found;
      }
      if (view != nullptr && matches(*view)) return view;
    }
    return nullptr;
  }

 private:
  std::vector<std::uint64_t> order_;
  std::vector<ThreadView*> views_;  ///< As last found.
};

}  // namespace heddle
