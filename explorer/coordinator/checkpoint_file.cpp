#include "explorer/coordinator/checkpoint_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/files.hpp"

namespace heddle {
namespace {

constexpr double kSaveSeconds = 2;
/// Saving takes at most a hundredth of the time.
constexpr double kPauseFactor = 100;

}  // namespace

CheckpointFile::CheckpointFile(std::string path, Checkpoint fresh)
    : path_(std::move(path)), checkpoint_(std::move(fresh)) {
  if (path_.empty()) return;
  resumed_ = std::filesystem::exists(path_);
  if (resumed_) {
    Checkpoint saved = parseCheckpoint(MappedFile(path_).bytes(), path_);
    std::string_view what = difference(saved.identity, checkpoint_.identity);
    if (what.empty() && saved.shard != checkpoint_.shard) what = "another shard";
    if (!what.empty()) {
      throw CheckError(
          fmt::format("{} is the checkpoint of a search with {}; delete it to start afresh", path_, what));
    }
    checkpoint_ = std::move(saved);
  }
  save();
}

TestState& CheckpointFile::search(const std::string& test) {
  const Identity& identity = checkpoint_.identity;
  return checkpoint_.searches.try_emplace(test, TestState{{identity.settings, identity.facts}}).first->second;
}

void CheckpointFile::saveIfDue() {
  if (!path_.empty() && now() >= nextSave_) save();
}

bool CheckpointFile::close() {
  if (path_.empty()) return false;
  const auto isOver = [&](const std::string& test) { return search(test).over(); };
  if (std::ranges::all_of(checkpoint_.identity.tests, isOver)) {
    std::filesystem::remove(path_);
    return false;
  }
  save();
  return true;
}

void CheckpointFile::save() {
  const double started = now();
  replaceFile(path_, formatCheckpoint(checkpoint_));
  nextSave_ = now() + std::max(kSaveSeconds, kPauseFactor * (now() - started));
}

}  // namespace heddle
