// Weakens memory orders for as long as a test passes, as VSync does (Oberhauser et al., ASPLOS 2021).
//
// A stronger order only removes executions (Lahav et al., PLDI 2017). So an assignment below one that fails
// fails too, and one at which no single site can be weakened has no passing assignment below it at all.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "runtime/vocabulary/order_site.hpp"

namespace heddle {

/// Searches the test under an assignment. If it passes, gives the sites that the search met.
using OrderTrial = std::function<std::optional<std::set<OrderSite>>(const OrderAssignment&)>;

enum class OrderFloor : std::uint8_t { Relaxed, AsWritten };

/// `passing` has met `sites`. The result is the last assignment that passed.
OrderAssignment weaken(OrderAssignment passing, std::set<OrderSite> sites, OrderFloor floor,
                       const OrderTrial& trial);

}  // namespace heddle
