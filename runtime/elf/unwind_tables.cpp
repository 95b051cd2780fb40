#include "runtime/elf/unwind_tables.hpp"

#include <dwarf.h>

#include <string_view>

struct EhBases {
  void* text;
  void* data;
  void* function;
};
extern "C" const void* _Unwind_Find_FDE(void* pc, EhBases* bases);

namespace heddle::code {
namespace {

struct Reader {
  Address at;

  template <class T>
  T fixed() {
    at += sizeof(T);
    return readAt<T>(at - sizeof(T));
  }

  std::uint64_t leb128() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  std::uint64_t number(std::uint8_t encoding) {
    switch (encoding & 0x0f) {
      case DW_EH_PE_uleb128: return leb128();
      case DW_EH_PE_udata2: return fixed<std::uint16_t>();
      case DW_EH_PE_sdata2: return fixed<std::int16_t>();
      case DW_EH_PE_udata4: return fixed<std::uint32_t>();
      case DW_EH_PE_sdata4: return fixed<std::int32_t>();
      default: return fixed<std::uint64_t>();
    }
  }

  Address pointer(std::uint8_t encoding) {
    const Address field = at;
    const std::uint64_t value = number(encoding);
    return value != 0 && (encoding & 0x70) == DW_EH_PE_pcrel ? field + value : value;
  }
};

struct Encodings {
  bool augmented = false;
  std::uint8_t address = DW_EH_PE_absptr;
  std::uint8_t exceptionTable = DW_EH_PE_omit;
};

Encodings readCommonEntry(Address entry) {
  Reader reader{entry + 9};  // After the length, the identifier and the version.
  const std::string_view augmentation = reinterpret_cast<const char*>(reader.at);
  reader.at += augmentation.size() + 1;
  for (int field = 0; field < 3; ++field) reader.leb128();  // Two alignments and the return column.

  Encodings encodings;
  for (const char letter : augmentation) {
    if (letter == 'z') {
      encodings.augmented = true;
      reader.leb128();
    } else if (letter == 'P') {
      reader.number(reader.fixed<std::uint8_t>());
    } else if (letter == 'L') {
      encodings.exceptionTable = reader.fixed<std::uint8_t>();
    } else if (letter == 'R') {
      encodings.address = reader.fixed<std::uint8_t>();
    }
  }
  return encodings;
}

bool leavesFirstRowAlone(std::uint8_t opcode) {
  return (opcode & 0xc0) == DW_CFA_advance_loc || opcode == DW_CFA_nop ||
         (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4);
}

}  // namespace

Address Function::landingPad(Address returnAddress) const {
  if (exceptionTable == 0) return 0;
  Reader reader{exceptionTable};
  const auto baseEncoding = reader.fixed<std::uint8_t>();
  const Address base = baseEncoding == DW_EH_PE_omit ? begin : reader.pointer(baseEncoding);
  if (reader.fixed<std::uint8_t>() != DW_EH_PE_omit) reader.leb128();  // The table of types.
  const auto encoding = reader.fixed<std::uint8_t>();
  const std::uint64_t size = reader.leb128();
  for (const Address tableEnd = reader.at + size; reader.at < tableEnd;) {
    const Address start = begin + reader.number(encoding);
    const std::uint64_t length = reader.number(encoding);
    const std::uint64_t pad = reader.number(encoding);
    reader.leb128();  // The action.
    if (returnAddress - 1 - start < length) return pad != 0 ? base + pad : 0;
  }
  return 0;
}

std::optional<Function> functionAt(Address address) {
  EhBases bases{};
  Reader reader{reinterpret_cast<Address>(_Unwind_Find_FDE(reinterpret_cast<void*>(address), &bases))};
  if (reader.at == 0) return std::nullopt;

  const auto length = reader.fixed<std::uint32_t>();
  const Address identifier = reader.at;
  const Encodings encodings = readCommonEntry(identifier - reader.fixed<std::uint32_t>());
  Function function;
  function.begin = reader.pointer(encodings.address);
  function.end = function.begin + reader.number(encodings.address);
  if (encodings.augmented) {
    const std::uint64_t size = reader.leb128();
    if (encodings.exceptionTable != DW_EH_PE_omit) {
      function.exceptionTable = Reader{reader.at}.pointer(encodings.exceptionTable);
    }
    reader.at += size;
  }
  function.startsWithoutFrame =
      reader.at >= identifier + length || leavesFirstRowAlone(reader.fixed<std::uint8_t>());
  return function;
}

}  // namespace heddle::code
