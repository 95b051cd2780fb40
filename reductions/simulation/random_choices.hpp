// The draws of a timed run.
#pragma once

#include <map>
#include <vector>

#include "runtime/vocabulary/simulation.hpp"

namespace heddle::simulation {

/// Each node has a stream for each kind of draw, so a change in one place leaves most others as they were.
class RandomChoices : public Chooser {
 public:
  /// A stream, and a place in it.
  using Position = std::pair<std::uint32_t, std::uint64_t>;
  using Overrides = std::map<Position, std::uint64_t>;

  struct Drawn {
    Position position;
    Draw::Kind kind;
    std::uint64_t value;
    std::uint64_t last;
  };

  explicit RandomChoices(std::uint64_t seed, Overrides overrides = {}, std::vector<Drawn>* log = nullptr)
      : seed_(mix(0, seed)), overrides_(std::move(overrides)), log_(log) {}

  std::uint64_t draw(const Draw& draw) override {
    const auto stream = static_cast<std::uint32_t>((draw.node + 1) * kKinds + static_cast<int>(draw.kind));
    if (stream >= drawn_.size()) drawn_.resize(stream + 1);
    const Position position{stream, drawn_[stream]++};
    std::uint64_t value = valueOf(draw, mix(mix(seed_, stream), position.second));
    if (const auto forced = overrides_.find(position); forced != overrides_.end()) {
      value = std::min(forced->second, draw.last);
    }
    if (log_ != nullptr) log_->push_back({position, draw.kind, value, draw.last});
    return value;
  }

 private:
  static constexpr int kKinds = 5;

  static bool happens(double probability, std::uint64_t bits) {
    return static_cast<double>(bits >> 11) * 0x1p-53 < probability;
  }

  static std::uint64_t valueOf(const Draw& draw, std::uint64_t bits) {
    if (draw.kind == Draw::Kind::Chance) return happens(draw.probability, bits) ? 1 : 0;
    if (draw.kind == Draw::Kind::Fate) {
      if (happens(draw.probability, bits)) return kDropped;
      return happens(draw.duplication, mix(bits, 1)) ? kDuplicated : kDelivered;
    }
    return static_cast<std::uint64_t>((__uint128_t{draw.last} + 1) * bits >> 64);
  }

  std::uint64_t seed_;
  Overrides overrides_;
  std::vector<Drawn>* log_;
  std::vector<std::uint64_t> drawn_;
};

}  // namespace heddle::simulation
