// The places at which a test names memory orders, and other orders to search it under.
#pragma once

#include <compare>
#include <map>
#include <string>

#include "runtime/vocabulary/operation.hpp"

namespace heddle {

enum class AtomicKind : std::uint8_t { Load, Store, Update, CompareExchange, Fence };

struct Orders {
  Order order = Order::Relaxed;
  Order onFailure = Order::Relaxed;  ///< Only of a compare-exchange.

  auto operator<=>(const Orders&) const = default;
};

/// The operations of one kind that one line of the test's own source performs with the same orders.
struct OrderSite {
  std::string path;
  std::uint32_t line = 0;
  AtomicKind kind = AtomicKind::Load;
  Orders written;

  auto operator<=>(const OrderSite&) const = default;
};

struct OrderAssignment {
  std::map<OrderSite, Orders> chosen;
  bool othersAreSeqCst = false;  ///< Or else as written.

  [[nodiscard]] Orders at(const OrderSite& site) const {
    if (const auto found = chosen.find(site); found != chosen.end()) return found->second;
    if (!othersAreSeqCst) return site.written;
    return {Order::SeqCst, site.kind == AtomicKind::CompareExchange ? Order::SeqCst : Order::Relaxed};
  }

  bool operator==(const OrderAssignment&) const = default;
};

}  // namespace heddle
