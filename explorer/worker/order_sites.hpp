// Finds the test's own atomic operations as they run, and gives them the orders of an assignment.
#pragma once

#include "explorer/symbols/symbols.hpp"
#include "reductions/work.hpp"

namespace heddle {

/// Call once, before the test starts.
void imposeOrders(const OrderAssignment& assignment, Symbols& symbols);
/// Adds those that this process has met.
void addOrderSites(Tally& tally);

}  // namespace heddle
