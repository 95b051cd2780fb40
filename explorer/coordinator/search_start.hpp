// The start of a search, which gives it its first work.
#pragma once

#include "explorer/coordinator/search_state.hpp"
#include "explorer/coordinator/workers/pool.hpp"

namespace heddle {

/// Runs one schedule in two processes, and throws `CheckError` if they disagree. Notes the settings that
/// the test really runs with, which the pool is left assigned to.
void probe(Pool& pool, const Assignment& assignment, TestState& test, const Stop& stop);

/// Makes the shard's part of the search pending, unless new facts turn up first.
void begin(Pool& pool, TestState& test, Shard shard, const Stop& stop);

}  // namespace heddle
