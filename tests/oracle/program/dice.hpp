#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace oracle {

/// SplitMix64, so that a seed names the same program with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint8_t below(std::size_t bound) { return static_cast<std::uint8_t>(next() % bound); }
  std::uint8_t between(int least, int most) { return least + below(most - least + 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <typename Item>
  Item oneOf(std::initializer_list<Item> items) {
    return from(items);
  }
  template <typename Range>
  auto from(const Range& items) {
    return *std::next(items.begin(), static_cast<std::ptrdiff_t>(next() % items.size()));
  }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t state_;
};

}  // namespace oracle
