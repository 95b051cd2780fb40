#include "runtime/kernel/blob.hpp"

#include <unordered_map>

#include "runtime/machine/machine.hpp"

namespace heddle::kernel {
namespace {

std::unordered_map<std::uint64_t, std::string> bytesByName;

}  // namespace

Blob Blob::of(std::string_view bytes) {
  if (bytes.empty()) return {};
  const std::uint64_t name = std::hash<std::string_view>{}(bytes) | 2;
  const auto [entry, isNew] = bytesByName.try_emplace(name, bytes);
  if (isNew) ++machine.discoveries;
  if (entry->second != bytes) {
    giveUp("two states of the modelled kernel have one hash: any change to the test's data avoids that");
  }
  return {name};
}

std::string_view Blob::bytes() const { return empty() ? std::string_view("") : bytesByName.at(name); }

}  // namespace heddle::kernel
