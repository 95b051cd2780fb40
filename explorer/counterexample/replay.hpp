// Single runs: of a script, with its story, and of the default schedule.
#pragma once

#include "reductions/execution.hpp"
#include "explorer/protocol/protocol.hpp"

namespace heddle {

reply::Replayed replayScript(Execution& execution, const request::Replay& request);
/// Takes no checkpoint, and tells no story.
reply::Replayed runDefaultSchedule(Execution& execution);

}  // namespace heddle
