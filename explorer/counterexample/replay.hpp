// Single runs: of a script, with its story, and of the default schedule.
#pragma once

#include "explorer/protocol/protocol.hpp"
#include "explorer/worker/symboliser.hpp"
#include "reductions/execution.hpp"

namespace heddle {

reply::Replayed replayScript(Execution& execution, Symboliser& symboliser, const request::Replay& request);
/// Takes no checkpoint, and tells no story.
reply::Replayed runDefaultSchedule(Execution& execution, Symboliser& symboliser);

}  // namespace heddle
