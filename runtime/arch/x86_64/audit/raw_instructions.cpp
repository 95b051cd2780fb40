// Finds the instructions and functions at which a test would leave the runtime's sight.
#include <Zydis/Zydis.h>
#include <emmintrin.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "runtime/elf/unwind_tables.hpp"
#include "runtime/toolchain/audit/audit.hpp"
#include "runtime/toolchain/audit/tested_module.hpp"

namespace heddle {
namespace {

using audit::NamedFunction;
using audit::Span;
using code::Address;
using code::readAt;
using Kind = RawInstruction::Kind;

constexpr std::uint8_t kLock = 0xf0;
constexpr std::uint8_t kTwoByteOpcode = 0x0f;
constexpr std::uint8_t kCall = 0xe8;
constexpr Address kLookAhead = 16;

bool isPrefix(std::uint8_t byte) {
  return (byte & 0xf0) == 0x40 || (byte >= 0x64 && byte <= 0x67) || byte == 0xf2 || byte == 0xf3 ||
         (byte & 0xe7) == 0x26;
}

/// Whether `bytes` could follow a lock prefix: a read-modify-write opcode with a memory destination.
bool mayBeLocked(const std::uint8_t* bytes) {
  for (int prefixes = 0; prefixes < 4 && isPrefix(*bytes); ++prefixes) ++bytes;
  const std::uint8_t opcode = bytes[0];
  if (opcode == kTwoByteOpcode) {
    return std::string_view("\xab\xb0\xb1\xb3\xba\xbb\xc0\xc1\xc7").find(static_cast<char>(bytes[1])) !=
           std::string_view::npos;
  }
  const int extension = bytes[1] >> 3 & 7;
  return bytes[1] < 0xc0 &&
         ((opcode < 0x38 && (opcode & 6) == 0) || ((opcode & 0xfc) == 0x80 && extension != 7) ||
          ((opcode & 0xfe) == 0xf6 && (extension & 6) == 2) || (opcode >= 0xfe && extension < 2));
}

/// Decoding all the code would take too long. This is true at some byte of every instruction sought.
bool isSuspect(const std::uint8_t* bytes) {
  switch (bytes[0]) {
    case kLock: return mayBeLocked(bytes + 1);
    case 0x86:
    case 0x87: return bytes[1] < 0xc0;   // xchg with memory
    case 0xcd: return bytes[1] == 0x80;  // int 0x80
    case kTwoByteOpcode:
      return bytes[1] == 0x05 || bytes[1] == 0x31 || bytes[1] == 0x34 ||  // syscall, rdtsc, sysenter
             (bytes[1] == 0x01 && bytes[2] == 0xf9) ||                    // rdtscp
             (bytes[1] == 0xc7 && bytes[2] >= 0xf0) ||                    // rdrand, rdseed, rdpid
             (bytes[1] == 0xae && (bytes[2] & 0xf8) == 0xf0);             // mfence
    default: return false;
  }
}

/// A bit for each of the 16 bytes at `address` that `isSuspect` has a case for.
unsigned possibleSuspects(Address address) {
  const __m128i bytes = readAt<__m128i>(address);
  unsigned found = 0;
  for (const int wanted : {0xf0, 0x86, 0x87, 0xcd, 0x0f}) {
    found |= _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(static_cast<char>(wanted))));
  }
  return found;
}

bool isLocked(const ZydisDecodedInstruction& instruction) {
  return std::any_of(instruction.raw.prefixes, instruction.raw.prefixes + instruction.raw.prefix_count,
                     [](const auto& prefix) { return prefix.value == kLock; });
}

std::optional<Kind> classify(const ZydisDecodedInstruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_RDPID:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED: return Kind::Environment;
    case ZYDIS_MNEMONIC_MFENCE: return Kind::Atomic;
    case ZYDIS_MNEMONIC_XCHG:
      if ((instruction.opcode & 0xfe) == 0x86 && instruction.raw.modrm.mod != 3) return Kind::Atomic;
      return std::nullopt;
    default: return isLocked(instruction) ? std::optional(Kind::Atomic) : std::nullopt;
  }
}

class Scanner {
 public:
  Scanner(const audit::TestedModule& module, std::vector<RawInstruction>& found)
      : module_(module), functions_(module.functions()), found_(found) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder_, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  }

  void findInstructions(const Span& segment) {
    for (Address chunk = segment.begin; chunk < segment.end; chunk += 16) {
      // The last bytes are too near the end of the mapping to look ahead from.
      const bool last = chunk + 16 + kLookAhead > segment.end;
      for (unsigned bits = last ? 0xffff : possibleSuspects(chunk); bits != 0; bits &= bits - 1) {
        const Address address = chunk + std::countr_zero(bits);
        if (address < decodedUpTo_ || address >= segment.end) continue;
        if (last || isSuspect(reinterpret_cast<const std::uint8_t*>(address))) decodeThrough(address);
      }
    }
  }

  /// The linker keeps the first copy of an inline function, even if that one has no hooks.
  void findDisplacedFunctions() {
    std::unordered_map<Address, const NamedFunction*> unhooked;
    for (const NamedFunction& function : functions_) {
      // C functions are left out: the compilers' own helpers, such as __clang_call_terminate, are weak.
      if (function.weak && function.symbol[0] == '_' && function.symbol[1] == 'Z' &&
          !module_.isInstrumented(function.code.begin)) {
        unhooked.emplace(function.code.begin, &function);
      }
    }
    for (const Span& code : module_.instrumentedCode()) {
      for (Address at = code.begin; !unhooked.empty() && at + 5 <= code.end; ++at) {
        if (readAt<std::uint8_t>(at) != kCall) continue;
        const auto callee = unhooked.extract(at + 5 + readAt<std::int32_t>(at + 1));
        if (callee) reportDisplaced(*callee.mapped());
      }
    }
  }

 private:
  bool decode(const Span& code, ZydisDecodedInstruction& instruction) const {
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
        &decoder_, nullptr, reinterpret_cast<const void*>(code.begin), code.end - code.begin, &instruction));
  }

  /// Only a function's start says where its instructions begin. Bytes outside any function may be data.
  void decodeThrough(Address suspect) {
    if (suspect >= function_.end) {
      if (const auto described = code::functionAt(suspect)) {
        function_ = {described->begin, described->end};
      } else if (const NamedFunction* named = functionAt(suspect)) {
        function_ = named->code;
      } else {
        return;
      }
      decodedUpTo_ = std::max(decodedUpTo_, function_.begin);
    }
    for (ZydisDecodedInstruction instruction; decodedUpTo_ <= suspect; decodedUpTo_ += instruction.length) {
      if (!decode({decodedUpTo_, function_.end}, instruction)) {
        decodedUpTo_ = function_.end;
        return;
      }
      if (const auto kind = classify(instruction)) report(decodedUpTo_, instruction, *kind);
    }
  }

  const NamedFunction* functionAt(Address address) const {
    const auto found = std::find_if(functions_.begin(), functions_.end(), [&](const NamedFunction& function) {
      return function.code.begin <= address && address < function.code.end;
    });
    return found != functions_.end() ? &*found : nullptr;
  }

  [[nodiscard]] std::string adviceAt(Address address, Kind kind) const {
    if (kind != Kind::Atomic)
      return "Call the C library's function in its place, or put a stand-in in the test";
    if (module_.isInstrumented(address))
      return "It is inline assembly or an intrinsic: use std::atomic or __atomic in its place";
    const std::string_view path = module_.image().name;
    return "That code is not instrumented: rebuild " +
           std::string(path.empty() ? "the object or static library that has it"
                                    : path.substr(path.rfind('/') + 1)) +
           " from its source with CC=heddle-cc CXX=heddle-c++, or in CMake with heddle_instrument_library";
  }

  void report(Address address, const ZydisDecodedInstruction& instruction, Kind kind) {
    if (named_ == nullptr || address >= named_->code.end) {
      named_ = functionAt(address);
      name_ = named_ != nullptr ? named_->readableName() : "";
    }
    std::string text = std::string("the instruction `") + (isLocked(instruction) ? "lock " : "") +
                       ZydisMnemonicGetString(instruction.mnemonic) + "`";
    if (!name_.empty()) text += " in " + name_;
    if (*module_.image().name != '\0') text += std::string(" in ") + module_.image().name;
    text += " has no hook, so Heddle can't see what it does. " + adviceAt(address, kind);
    found_.push_back({address, instruction.length, kind, std::move(text)});
  }

  void reportDisplaced(const NamedFunction& function) {
    ZydisDecodedInstruction first;
    if (!decode(function.code, first) || classify(first)) return;
    found_.push_back({function.code.begin, first.length, Kind::Atomic,
                      "this runs a copy of " + function.readableName() +
                          " that is not instrumented (the linker took it from a file built without Heddle; "
                          "instrument that file, or link it after the instrumented ones)"});
  }

  const audit::TestedModule& module_;
  std::vector<NamedFunction> functions_;
  std::vector<RawInstruction>& found_;
  ZydisDecoder decoder_;
  Span function_;
  Address decodedUpTo_ = 0;
  const NamedFunction* named_ = nullptr;
  std::string name_;
};

}  // namespace

std::vector<RawInstruction> findRawInstructions() {
  std::vector<RawInstruction> found;
  for (const audit::TestedModule& module : audit::testedModules()) {
    Scanner scanner(module, found);
    for (const Elf64_Phdr& segment : module.image().segments) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      const Address begin = module.image().bias + segment.p_vaddr;
      scanner.findInstructions({begin, begin + segment.p_filesz});
    }
    scanner.findDisplacedFunctions();
  }
  std::sort(found.begin(), found.end(),
            [](const RawInstruction& a, const RawInstruction& b) { return a.address < b.address; });
  return found;
}

}  // namespace heddle
