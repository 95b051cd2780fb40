#pragma once

#include "explorer/coordinator/stored.hpp"

namespace heddle {

/// The result of the whole search, from its shards' reports, each with the path that it was read from. Throws
/// `CheckError` if they are not distinct parts of one search.
Result mergeShards(const std::vector<std::pair<std::string, ShardReport>>& reports);

}  // namespace heddle
