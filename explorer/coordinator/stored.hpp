// What outlives one run of `explorer`: a checkpoint, and a shard's part of the result.
#pragma once

#include <map>
#include <string_view>

#include "explorer/coordinator/search_state.hpp"

namespace heddle {

/// What must be the same for two runs to be parts of one search.
struct Identity {
  std::uint64_t build = 0;
  std::vector<std::string> programArguments;
  std::vector<std::string> tests;
  Settings settings;
  Facts facts;
  std::uint32_t shards = 1;
};

/// What differs, such as "another binary"; empty if nothing does.
std::string_view difference(const Identity& one, const Identity& other);

struct Checkpoint {
  Identity identity;
  std::uint32_t shard = 1;
  std::map<std::string, TestState> searches;  ///< By test.
};

struct ShardTest {
  TestResult result;  ///< Before it was judged.
  Facts facts;
  std::optional<std::uint64_t> division;  ///< Absent if the shard stopped before it got that far.
};

struct ShardReport {
  Identity identity;
  std::uint32_t shard = 1;
  std::string binary;
  std::vector<ShardTest> tests;
};

// The readers throw `CheckError`, with a message that starts with `path`.

std::string formatCheckpoint(const Checkpoint& checkpoint);
Checkpoint parseCheckpoint(std::string_view bytes, const std::string& path);

/// Text for `Result::shard`.
std::string formatShard(const ShardReport& report);
/// From the whole text of a JSON report.
ShardReport parseShard(std::string_view json, const std::string& path);

}  // namespace heddle
