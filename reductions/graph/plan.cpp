#include "reductions/graph/plan.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace heddle {

Frontier::Frontier(std::vector<Entry> entries) : entries_(std::move(entries)) {
  for (const Entry& entry : entries_) {
    if (entry.shared > last_.size()) throw std::invalid_argument("a plan extends a prefix that is missing");
    last_.resize(entry.shared);
    last_.insert(last_.end(), entry.rest.begin(), entry.rest.end());
  }
}

Frontier Frontier::whole() {
  Frontier frontier;
  frontier.add({});
  return frontier;
}

void Frontier::add(const Plan& plan, std::size_t shared) {
  const auto known = static_cast<std::ptrdiff_t>(std::min({shared, plan.size(), last_.size()}));
  const auto differs =
      std::mismatch(plan.begin() + known, plan.end(), last_.begin() + known, last_.end()).first;
  shared = differs - plan.begin();
  entries_.push_back({static_cast<std::uint32_t>(shared), Plan(differs, plan.end())});
  last_.resize(shared);
  last_.insert(last_.end(), differs, plan.end());
}

void Frontier::append(const Frontier& other) {
  other.forEachShared([this](const Plan& plan, std::size_t shared) { add(plan, shared); });
}

Plan Frontier::at(std::size_t index) const {
  Plan plan(entries_[index].shared + entries_[index].rest.size());
  for (std::size_t missing = plan.size(); missing != 0; --index) {
    const Entry& entry = entries_[index];
    if (entry.shared >= missing) continue;
    std::copy_n(entry.rest.begin(), missing - entry.shared, &plan[entry.shared]);
    missing = entry.shared;
  }
  return plan;
}

std::vector<Frontier> Frontier::deal(std::size_t hands) const {
  std::vector<Frontier> dealt(hands);
  std::size_t next = 0;
  std::vector<std::size_t> sharedWithHand(hands);
  forEachShared([&](const Plan& plan, std::size_t shared) {
    for (std::size_t& length : sharedWithHand) length = std::min(length, shared);
    const std::size_t hand = next++ % hands;
    dealt[hand].add(plan, std::exchange(sharedWithHand[hand], plan.size()));
  });
  return dealt;
}

}  // namespace heddle
