// The advice of `explorer orders`, in words. Users' text in them is not yet escaped.
#pragma once

#include <string>
#include <vector>

#include "explorer/protocol/result.hpp"

namespace heddle {

/// "load", "compare-exchange failure".
std::string operationName(const OrderChange& change);
/// "relaxed -> acquire".
std::string orderTransition(const OrderChange& change);
/// The sentence that stands above the changes, and those below them.
std::string orderHeadline(const OrderAdvice& advice);
std::vector<std::string> orderRemarks(const TestResult& test, const OrderAdvice& advice);

}  // namespace heddle
