// The functions of gcc's OpenMP runtime that are modelled. The test's imports are bound to them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace heddle::openmp {

/// Whether the name is one of an OpenMP runtime's, gcc's or LLVM's.
bool isEntry(std::string_view name);
/// The model's address; 0 if there is none.
std::uintptr_t modelOf(std::string_view name);

class Entries {
 public:
  template <typename Function>
  void add(const std::string& name, Function function) {
    byName.emplace(name, reinterpret_cast<std::uintptr_t>(+function));
  }

  std::map<std::string, std::uintptr_t, std::less<>> byName;
};

void addWorksharing(Entries& entries);
void addTasks(Entries& entries);
void addLocks(Entries& entries);

}  // namespace heddle::openmp
