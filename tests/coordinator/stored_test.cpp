#include "explorer/coordinator/stored.hpp"

#include <fmt/core.h>

#include <random>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"
#include "tests/support/catch.hpp"

namespace heddle {
namespace {

Checkpoint sampleCheckpoint() {
  SearchState state;
  state.settings.preemptions = 2;
  state.facts = {"racy"};
  state.begun = true;
  state.tally.executions = 41;
  state.tally.goals["goal"].met = true;
  state.pending.resize(2);
  state.pending[0].frontier.add({{0}, {1, 1}, {2}});
  state.pending[0].frontier.add({{0}, {1, 2}});
  state.pending[1].seeds = 9;
  Checkpoint checkpoint;
  checkpoint.identity.tests = {"main"};
  TestState& test = checkpoint.searches["main"];
  test.main = state;
  test.witnesses.push_back(
      {{ViolationKind::Leak, {"a.cpp", "/", 3}, {{1, 2, 3}}}, state.settings, state.facts});
  return checkpoint;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const auto byte = static_cast<char>(random());
    switch (random() % 4) {
      case 0: bytes.erase(at, 1 + random() % 8); break;
      case 1: bytes.insert(at, 1 + random() % 40, byte); break;
      default: bytes[at] = byte;
    }
  }
  return bytes;
}

bool isRead(const std::string& bytes) {
  try {
    const Checkpoint checkpoint = parseCheckpoint(bytes, "saved");
    for (const auto& [test, state] : checkpoint.searches) {
      for (const Work& work : state.main.pending) split(work, 2);
    }
    return true;
  } catch (const CheckError& error) {
    CHECK(std::string_view(error.what()).starts_with("saved "));
    return false;
  }
}

TEST_CASE("the checksum has the check value of CRC-64/XZ") {
  CHECK(checksum("123456789") == 0x995dc9bbdf1939fa);
}

TEST_CASE("a checkpoint reads back as it was written") {
  const std::string bytes = formatCheckpoint(sampleCheckpoint());
  const Checkpoint read = parseCheckpoint(bytes, "saved");
  CHECK(read.searches.at("main").main.tally.executions == 41);
  CHECK(read.searches.at("main").main.pending.at(0).frontier.size() == 2);
  CHECK(formatCheckpoint(read) == bytes);
}

TEST_CASE("every truncated checkpoint is called so") {
  const std::string bytes = formatCheckpoint(sampleCheckpoint());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE_THROWS_WITH(parseCheckpoint(bytes.substr(0, size), "saved"), "saved is truncated");
  }
}

TEST_CASE("no damaged checkpoint is read") {
  const std::string bytes = formatCheckpoint(sampleCheckpoint());
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string damaged = mutated(bytes, random);
    REQUIRE(isRead(damaged) == (damaged == bytes));
  }
}

TEST_CASE("damage under a right checksum is read or refused, and never crashes") {
  const std::string bytes = formatCheckpoint(sampleCheckpoint());
  std::mt19937 random(2);
  int refused = 0;
  constexpr int kRounds = 10000;
  for (int round = 0; round < kRounds; ++round) {
    const std::string body = mutated(bytes.substr(bytes.find('\n') + 1), random);
    refused +=
        isRead(fmt::format("heddle checkpoint 1 {} {:016x}\n{}", body.size(), checksum(body), body)) ? 0 : 1;
  }
  CHECK(refused > 0);
  CHECK(refused < kRounds);
}

}  // namespace
}  // namespace heddle
