#include "runtime/arch/x86_64/dead_values/known_calls.hpp"

#include <dlfcn.h>

#include <string>

#include "runtime/calls/table.hpp"

namespace heddle::dead_values {
namespace {

KnownCall parseKnownCall(std::string_view words) {
  KnownCall call{.arguments = takeField(words, ' ')};
  if (call.arguments == "-") call.arguments = "";
  while (!words.empty()) {
    const std::string_view word = takeField(words, ' ');
    if (word == "+returns-first") {
      call.returnsFirstArgument = true;
    } else if (word == "+noreturn") {
      call.neverReturns = true;
    } else if (word == "+returns-twice") {
      call.returnsTwice = true;
    } else if (word == "+delays") {
      call.onlyDelays = true;
    } else if (word == "+retried") {
      call.isRetried = true;
    } else if (word == "+returns-errno") {
      call.returnsErrnoAddress = true;
    } else if (word == "+zero-on-success") {
      call.trial = Trial::ZeroOnSuccess;
    } else {
      call.size = std::stoi(std::string(word));
    }
  }
  return call;
}

}  // namespace

// The compilers' hooks that come in every size are spelt out here.
KnownCalls::KnownCalls() {
  for (const int size : {1, 2, 4, 8, 16}) {
    for (const char* access : {"read", "write", "unaligned_read", "unaligned_write"}) {
      add(std::string("__tsan_") + access + std::to_string(size),
          {.arguments = "a", .onlyDelays = true, .checksRead = std::string_view(access).ends_with("read")});
    }
    // A 16-byte value takes two registers.
    const std::string atomic = "__tsan_atomic" + std::to_string(8 * size) + "_";
    add(atomic + "load", {.arguments = "vv", .trial = Trial::Load});
    for (const char* update : {"store", "exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or",
                               "fetch_xor", "fetch_nand"}) {
      add(atomic + update, {size < 16 ? "vvv" : "vvvv"});
    }
    for (const char* strength : {"strong", "weak"}) {
      add(atomic + "compare_exchange_" + strength,
          {.arguments = size < 16 ? "vrvvv" : "vrvvvv", .size = size, .trial = Trial::TrueOnSuccess});
    }
    if (size < 16)
      add(atomic + "compare_exchange_val", {.arguments = "vvvvv", .trial = Trial::EqualOnSuccess});
  }
  for (const auto& [name, row] : callTable()) {
    if (!row.values.empty()) add(std::string(name), parseKnownCall(row.values));
  }
}

// Two names with one address have one body, so either description is true of it.
void KnownCalls::add(const std::string& name, const KnownCall& call) {
  if (const void* address = dlsym(RTLD_DEFAULT, name.c_str())) {
    calls_.emplace(reinterpret_cast<Address>(address), call);
  } else {
    dlerror();  // The test must not find this error pending.
  }
}

const KnownCall* KnownCalls::find(Address target) const {
  const auto found = calls_.find(target);
  return found != calls_.end() ? &found->second : nullptr;
}

}  // namespace heddle::dead_values
