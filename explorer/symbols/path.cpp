#include "explorer/symbols/path.hpp"

#include <algorithm>
#include <array>

namespace heddle::symbols {
namespace {

using Kind = Type::Kind;

struct LibraryPart {
  std::string_view record;
  std::string_view member;
  std::string_view name;
};

constexpr std::string_view kSharedState = "shared state";
constexpr std::array kLibraryParts = {
    LibraryPart{"_Sp_counted_base", "_M_use_count", "use count"},
    LibraryPart{"_Sp_counted_base", "_M_weak_count", "weak count"},
    LibraryPart{"_State_baseV2", "_M_status", "ready flag"},
    LibraryPart{"_State_baseV2", "_M_retrieved", "retrieved flag"},
    LibraryPart{"_State_baseV2", "_M_once", kSharedState},
    LibraryPart{"_State_baseV2", "_M_result", kSharedState},
    LibraryPart{"_Result", "_M_storage", "result"},
    LibraryPart{"_Result_base", "_M_error", "exception"},
    LibraryPart{"_Stop_state_t", "_M_value", "stop state"},
    LibraryPart{"_Stop_state_t", "_M_owners", "use count"},
    LibraryPart{"basic_string", "_M_string_length", "size"},
    LibraryPart{"", "_M_local_buf", "characters"},  // In a string's unnamed union.
    LibraryPart{"_List_node_header", "_M_size", "size"},
    LibraryPart{"_Rb_tree_header", "_M_node_count", "size"},
    LibraryPart{"_Hashtable", "_M_element_count", "size"},
};

constexpr std::array<std::string_view, 4> kGuards = {"lock_guard", "unique_lock", "shared_lock",
                                                     "scoped_lock"};

/// Stands for the object at which a path without a name starts.
constexpr char kUnnamed = '\1';

std::string grouped(const std::string& text) {
  return text.find(' ') == std::string::npos ? text : "(" + text + ")";
}

/// Of overlapping members, as in a union, the first of the access's own size, or else the first.
const Member* memberAt(const Type& record, std::size_t offset, std::size_t size) {
  const Member* found = nullptr;
  for (const Member& member : record.members) {
    if (member.bits != 0 || offset < member.offset || !member.type->covers(offset - member.offset, size))
      continue;
    // A later member may lie in the tail padding of a base class.
    if (found == nullptr || member.offset > found->offset ||
        (member.type->size == size && found->type->size != size)) {
      found = &member;
    }
  }
  return found;
}

}  // namespace

Path::Wrapper Path::wrapperOf(const Type& type) {
  const auto isOneOf = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, type.name) != names.end();
  };
  if (isOneOf({"unique_ptr", "shared_ptr", "weak_ptr", "atomic", "__normal_iterator"}))
    return Wrapper::Pointer;
  if (isOneOf({"reference_wrapper", "atomic_ref", "unique_lock", "shared_lock"})) return Wrapper::Reference;
  if (isOneOf({"vector", "basic_string", "span"})) return Wrapper::Sequence;
  if (isOneOf({"future", "shared_future", "promise", "packaged_task"})) return Wrapper::Future;
  return type.name == "array" ? Wrapper::Array : Wrapper::None;
}

std::string Path::text(const std::string& unnamed) const {
  std::string object = expression_.empty() ? unnamed : expression_;
  if (const std::size_t at = object.find(kUnnamed); at != std::string::npos) {
    object.replace(at, 1, grouped(unnamed));
  }
  if (isPointee_) object.insert(0, "*");
  if (excess_ != 0) object += " +" + std::to_string(excess_);
  return part_.empty() ? object : std::string(part_) + " of " + object;
}

std::string Path::addressText(const std::string& unnamed) const {
  const std::string object = text(unnamed);
  if (expression_.empty() || !part_.empty()) return "&" + grouped(object);
  return isPointee_ ? object.substr(1) : "&" + object;
}

void Path::settle() {
  if (expression_.empty()) expression_ = kUnnamed;
  if (isPointee_) expression_ = "(*" + expression_ + ")";
  if (!part_.empty()) expression_ = "(" + std::string(part_) + " of " + expression_ + ")";
  isPointee_ = false;
  part_ = {};
  isHidden_ = false;
  wrapper_ = Wrapper::None;
}

void Path::append(const std::string& suffix) {
  settle();
  expression_ += suffix;
}

void Path::dereference() {
  settle();
  isPointee_ = true;
}

void Path::enter(const Type& record, const Member& member) {
  if (wrapper_ == Wrapper::None) wrapper_ = wrapperOf(record);
  isThroughGuard_ |= std::ranges::find(kGuards, record.name) != kGuards.end();
  if (!member.isHidden && record.kind == Kind::Closure) {
    *this = Path(member.name);
  } else if (!member.isHidden) {
    const bool useArrow = isPointee_ && part_.empty();
    if (useArrow) isPointee_ = false;
    append((useArrow ? "->" : ".") + std::string(member.name));
  } else if (record.name == "_Storage" && member.name == "_M_value") {  // Of an optional.
    dereference();
  } else if (record.name == "_Head_base" && !member.name.empty() && !isHidden_) {  // Of a tuple.
    const auto index = record.die.firstChild(DW_TAG_template_value_parameter).number(DW_AT_const_value);
    settle();
    expression_ = "get<" + std::to_string(index.value_or(0)) + ">(" + expression_ + ")";
  } else if (!member.name.empty()) {
    isHidden_ = true;
    for (const LibraryPart& part : kLibraryParts) {
      if (part.record == record.name && part.member == member.name) part_ = part.name;
    }
  }
}

const Type& Path::descend(const Type& type, std::size_t& offset, std::size_t size, bool outermost) {
  if (type.kind == Kind::Array) {
    const std::size_t stride = type.element->size;
    const bool isIndexable = !isHidden_ || wrapper_ == Wrapper::Array;
    if (!isIndexable || stride == 0 || offset % stride + size > stride) return type;
    append("[" + std::to_string(offset / stride) + "]");
    offset %= stride;
    return descend(*type.element, offset, size, outermost);
  }
  const Member* member = memberAt(type, offset, size);
  if (member == nullptr || (outermost && offset == 0 && type.size <= size)) return type;
  enter(type, *member);
  offset -= member->offset;
  return descend(*member->type, offset, size, outermost);
}

void Path::follow(const Type& pointer, const Type& pointee, bool isArray, std::size_t index) {
  const Wrapper wrapper = isHidden_ ? wrapper_ : Wrapper::Pointer;
  if (!isNamed_) {
    *this = Path();
    if (isArray) append("[" + std::to_string(index) + "]");
  } else if (isHidden_ &&
             (isReserved(pointee.name) || wrapper == Wrapper::None || wrapper == Wrapper::Future)) {
    followToContents();
  } else if (pointer.kind == Kind::Reference || wrapper == Wrapper::Reference) {
    settle();
  } else if (isArray || wrapper == Wrapper::Sequence) {
    append("[" + std::to_string(index) + "]");
  } else {
    dereference();
  }
}

void Path::followToContents() {
  if (!isNamed_) {
    *this = Path();
  } else if (isHidden_) {
    part_ = wrapper_ == Wrapper::Future ? kSharedState : kContents;
  } else {
    dereference();
  }
}

}  // namespace heddle::symbols
