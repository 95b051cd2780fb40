// The one place where a verdict is reached.
#pragma once

#include "explorer/protocol/result.hpp"

namespace heddle {

/// For a part of a search, or a replay: it follows from the error, the violations and the tally's sentences.
void judgePart(TestResult& test);

/// For one shard of a search, which is `bounded` at best.
void judgeShard(TestResult& test, std::uint32_t index, std::uint32_t count);

/// For a whole search. It also states the bound that was asked for, and draws the conclusions that need every
/// execution: unreached goals, and a test that never ran to its end.
void judgeWhole(TestResult& test);

}  // namespace heddle
