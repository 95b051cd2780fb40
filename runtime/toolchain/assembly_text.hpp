// What the plugins can tell of inline assembly from its text, and of a processor's intrinsic from its name.
#pragma once

#include <cstring>
#include <initializer_list>

namespace heddle {

/// The hook takes an address, a size that is 0 if it is unknown, and whether the memory is written.
constexpr const char* kAssemblyHook = "heddle_assembly_access";
/// Takes the place of `rdtsc` in its usual forms. Any other is trapped, which takes a hundred times as long.
constexpr const char* kCycleCounterHook = "heddle_cycle_counter";

inline bool mentionsAny(const char* text, std::initializer_list<const char*> words) {
  for (const char* word : words) {
    if (strstr(text, word) != nullptr) return true;
  }
  return false;
}

inline bool isCacheHint(const char* name) {
  return mentionsAny(name, {"prefetch", "clflush", "clwb", "cldemote", "monitor"});
}

/// False for a mere compiler barrier, and for one instruction that only names an address.
inline bool mayAccessMemory(const char* assembly) {
  assembly += strspn(assembly, " \t\n");
  if (*assembly == 0) return false;
  const char* rest = assembly + strcspn(assembly, ";\n");
  return rest[strspn(rest, "; \t\n")] != 0 || !(isCacheHint(assembly) || strncmp(assembly, "lea", 3) == 0);
}

/// Whether it follows a register other than the stack pointer, or has a string instruction. gcc writes an
/// operand as `%0`, and LLVM as `$0`.
inline bool followsRegister(const char* assembly) {
  for (const char* at = assembly; (at = strchr(at, '(')) != nullptr;) {
    const size_t signs = strspn(++at, "%$ ,");
    if (signs != 0 && strncmp(at + signs, "rsp", 3) != 0) return true;
  }
  return mentionsAny(assembly,
                     {"rep movs", "rep stos", "rep; movs", "rep; stos", "rep ; movs", "rep ; stos"});
}

}  // namespace heddle
