#include "explorer/orders/weakening.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace heddle {
namespace {

using enum Order;

bool isAtMost(Order one, Order other) {
  return one == other || (one < other && !(one == Acquire && other == Release));
}

bool isAtMost(Orders one, Orders other) {
  return isAtMost(one.order, other.order) && isAtMost(one.onFailure, other.onFailure);
}

/// C, and gcc in any language, do not let a compare-exchange fail with a stronger order than it succeeds
/// with.
std::set<Orders> legalOrders(AtomicKind kind) {
  if (kind == AtomicKind::Load) return {{Relaxed}, {Acquire}, {SeqCst}};
  if (kind == AtomicKind::Store) return {{Relaxed}, {Release}, {SeqCst}};
  std::set<Orders> legal{{Relaxed}, {Acquire}, {Release}, {AcqRel}, {SeqCst}};
  if (kind == AtomicKind::CompareExchange)
    legal.insert({{Acquire, Acquire}, {AcqRel, Acquire}, {SeqCst, Acquire}, {SeqCst, SeqCst}});
  return legal;
}

class Weakening {
 public:
  Weakening(OrderAssignment passing, std::set<OrderSite> sites, OrderFloor floor, const OrderTrial& trial)
      : current_(std::move(passing)), sites_(std::move(sites)), floor_(floor), trial_(trial) {}

  // There may be several minimal assignments. Going for seq_cst first favours one with little of it.
  OrderAssignment run() {
    // Weaker orders may lead the test to sites that it had not met.
    for (std::vector<OrderSite> sites; sites.size() < sites_.size();) {
      sites.assign(sites_.begin(), sites_.end());
      lowerTogether(sites, [&](const OrderSite& site) { return strongestBelowSeqCst(site); });
      lowerTogether(sites, [&](const OrderSite& site) { return *candidates(site).begin(); });
      for (const OrderSite& site : sites) {
        for (const Orders orders : candidates(site)) {
          if (tryChanges({&site, 1}, [&](const OrderSite& /*site*/) { return orders; })) break;
        }
      }
    }
    return current_;
  }

 private:
  using Target = std::function<Orders(const OrderSite&)>;

  /// From the floor up to the present orders. A weaker one comes before a stronger.
  [[nodiscard]] std::set<Orders> candidates(const OrderSite& site) const {
    std::set<Orders> all = legalOrders(site.kind);
    all.insert(site.written);
    const Orders floor = floor_ == OrderFloor::AsWritten ? site.written : Orders();
    std::erase_if(
        all, [&](Orders orders) { return !isAtMost(floor, orders) || !isAtMost(orders, current_.at(site)); });
    return all;
  }

  [[nodiscard]] Orders strongestBelowSeqCst(const OrderSite& site) const {
    const std::set<Orders> all = candidates(site);
    const auto found =
        std::find_if(all.rbegin(), all.rend(), [](Orders orders) { return orders.order != SeqCst; });
    return found == all.rend() ? current_.at(site) : *found;
  }

  /// A search that passes costs far more than one that fails, so many changes are tried at once.
  void lowerTogether(std::span<const OrderSite> sites, const Target& target) {
    if (tryChanges(sites, target) || sites.size() == 1) return;
    lowerTogether(sites.first(sites.size() / 2), target);
    lowerTogether(sites.subspan(sites.size() / 2), target);
  }

  bool tryChanges(std::span<const OrderSite> sites, const Target& target) {
    OrderAssignment changed = current_;
    for (const OrderSite& site : sites) changed.chosen[site] = target(site);
    const auto isAbove = [&](const OrderAssignment& other) {
      return std::ranges::all_of(
          sites_, [&](const OrderSite& site) { return isAtMost(changed.at(site), other.at(site)); });
    };
    if (std::ranges::all_of(sites,
                            [&](const OrderSite& site) { return changed.at(site) == current_.at(site); }))
      return true;
    if (std::ranges::any_of(failed_, isAbove)) return false;
    std::optional<std::set<OrderSite>> met = trial_(changed);
    if (!met) {
      failed_.push_back(std::move(changed));
      return false;
    }
    sites_.merge(*met);
    current_ = std::move(changed);
    return true;
  }

  OrderAssignment current_;
  std::set<OrderSite> sites_;
  OrderFloor floor_;
  const OrderTrial& trial_;
  std::vector<OrderAssignment> failed_;
};

}  // namespace

OrderAssignment weaken(OrderAssignment passing, std::set<OrderSite> sites, OrderFloor floor,
                       const OrderTrial& trial) {
  return Weakening(std::move(passing), std::move(sites), floor, trial).run();
}

}  // namespace heddle
