#include "reductions/graph/plan.hpp"

#include <algorithm>
#include <stdexcept>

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

void Frontier::add(const Plan& plan) {
  const auto differs = std::mismatch(plan.begin(), plan.end(), last_.begin(), last_.end()).first;
  const auto shared = static_cast<std::uint32_t>(differs - plan.begin());
  entries_.push_back({shared, Plan(differs, plan.end())});
  last_.resize(shared);
  last_.insert(last_.end(), differs, plan.end());
}

void Frontier::append(const Frontier& other) {
  other.forEach([this](const Plan& plan) { add(plan); });
}

std::vector<Frontier> Frontier::deal(std::size_t hands) const {
  std::vector<Frontier> dealt(hands);
  std::size_t next = 0;
  forEach([&](const Plan& plan) { dealt[next++ % hands].add(plan); });
  return dealt;
}

}  // namespace heddle
