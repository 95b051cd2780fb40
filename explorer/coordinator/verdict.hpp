// The one place where a verdict is reached.
#pragma once

#include "explorer/protocol/result.hpp"

namespace heddle {

/// For a part of a search, or a replay: it follows from the error, the violations and the tally's sentences.
void judgePart(TestResult& test);

/// For a whole search. It also states the bound that was asked for, and draws the conclusions that need every
/// execution: unreached goals, and a test that never ran to its end.
void judgeWhole(TestResult& test);

}  // namespace heddle
