// Lets a long step pass over an access that it has made before, without a look at the shadow.
//
// No other thread has run since, so the checks would pass again, and the step's record already stands for it.
// Only the step itself can change that, by ending a lifetime or by taking back its reads.
#pragma once

#include <array>

#include "runtime/machine/machine.hpp"

namespace heddle {

class RepeatedAccesses {
 public:
  /// For an access to these bytes of one word. Whether it is a repeat; if not, it is remembered.
  bool repeats(std::uintptr_t word, std::uint8_t bytes, bool writes) {
    Entry& entry = entryOf(word);
    const std::uint64_t deeds = writes ? bytes * 0x101U : bytes;
    const std::uint64_t era = presentEra() << kDeedBits;
    if (entry.word != word || (entry.state & ~kDeeds) != era) entry = {word, era};
    if ((deeds & ~entry.state) == 0) return true;
    entry.state |= deeds;
    return false;
  }

  void forget(Range range) {
    if (range.size() > kMostBytesForgottenSingly) {
      ++sweeps_;
      return;
    }
    for (std::uintptr_t word = alignDown(range.begin, 8); word < range.end; word += 8) {
      if (Entry& entry = entryOf(word); entry.word == word) entry.state = 0;
    }
  }

 private:
  static constexpr unsigned kDeedBits = 16;
  static constexpr std::uint64_t kDeeds = (1U << kDeedBits) - 1;
  static constexpr std::size_t kMostBytesForgottenSingly = 1024;

  struct Entry {
    std::uintptr_t word = 0;
    std::uint64_t state = 0;  ///< The era; then a bit for each byte written, and for each read or written.
  };

  /// Neither term ever falls, so no era comes twice.
  [[nodiscard]] std::uint64_t presentEra() const { return machine.accessesBeforeStep + sweeps_; }
  Entry& entryOf(std::uintptr_t word) { return entries_[word / 8 * 0x9e3779b97f4a7c15 >> 54]; }

  std::array<Entry, 1024> entries_{};
  std::uint64_t sweeps_ = 0;
};

}  // namespace heddle
