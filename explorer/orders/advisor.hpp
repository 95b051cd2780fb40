// Advice on a test's memory orders, from searching it again under others.
#pragma once

#include "explorer/coordinator/check.hpp"

namespace heddle {

/// The result is that of the test as written, with its verdict and its `orders`.
TestResult adviseOnOrders(Pool& pool, const CheckOptions& options, const Check::Observer& observe);

}  // namespace heddle
