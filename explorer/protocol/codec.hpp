// Converts the model's types to and from CBOR. It includes nlohmann/json, so few files should include it.
#pragma once

#define JSON_NO_IO
#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "explorer/protocol/names.hpp"
#include "explorer/protocol/protocol.hpp"

/// Lists all members of a struct, in order; it does not compile if one is missing. They are stored by name,
/// and one that is absent from what is read keeps its default.
#define HEDDLE_FIELDS(Type, ...)                                                 \
  template <>                                                                    \
  struct Fields<Type> {                                                          \
    template <typename Self, typename Visit>                                     \
    static void each(Self& self, Visit visit) {                                  \
      auto& [__VA_ARGS__] = self;                                                \
      std::string_view list = #__VA_ARGS__;                                      \
      [&](auto&... field) { (visit(takeName(list), field), ...); }(__VA_ARGS__); \
    }                                                                            \
  }

namespace heddle::codec {

using Tree = nlohmann::json;

/// A struct without members needs no list.
template <typename Type>
struct Fields {
  static_assert(std::is_empty_v<Type>, "list this struct's members with HEDDLE_FIELDS");
  template <typename Self, typename Visit>
  static void each(Self& /*self*/, Visit /*visit*/) {}
};

/// Removes the first name from `list`, in which commas separate them.
std::string takeName(std::string_view& list);
/// Throws `std::invalid_argument` unless `wellFormed`.
void require(bool wellFormed);
Bytes toCbor(const Tree& tree);
/// Throws if the bytes are malformed or nested deeper than any of the model's types.
Tree fromCbor(const Bytes& bytes);

Tree packPlan(const Plan& plan);
Plan unpackPlan(const Tree& tree);
Tree packFrontier(const Frontier& frontier);
Frontier unpackFrontier(const Tree& tree);

template <typename Type, template <typename...> class Template>
inline constexpr bool kIs = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <typename Type>
Tree pack(const Type& value) {
  if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    return value;
  } else if constexpr (NamedEnum<Type>) {
    return std::string(name(value));
  } else if constexpr (std::is_same_v<Type, Plan>) {
    return packPlan(value);
  } else if constexpr (std::is_same_v<Type, Frontier>) {
    return packFrontier(value);
  } else if constexpr (kIs<Type, std::optional>) {
    return value ? pack(*value) : Tree();
  } else if constexpr (kIs<Type, std::pair>) {
    return Tree::array({pack(value.first), pack(value.second)});
  } else if constexpr (kIs<Type, std::variant>) {
    return Tree::array({value.index(), std::visit([](const auto& held) { return pack(held); }, value)});
  } else if constexpr (requires { value.begin(); }) {
    Tree items = Tree::array();
    for (const auto& item : value) items.push_back(pack(item));
    return items;
  } else {
    Tree object = Tree::object();
    Fields<Type>::each(value, [&](const std::string& key, const auto& field) { object[key] = pack(field); });
    return object;
  }
}

template <typename Type>
Type unpack(const Tree& tree);

template <typename Variant, std::size_t kIndex = 0>
Variant unpackAlternative(std::size_t index, const Tree& tree) {
  if constexpr (kIndex + 1 < std::variant_size_v<Variant>) {
    if (index != kIndex) return unpackAlternative<Variant, kIndex + 1>(index, tree);
  }
  require(index == kIndex);
  return unpack<std::variant_alternative_t<kIndex, Variant>>(tree);
}

/// Throws a `std::exception` if the tree has another shape.
template <typename Type>
Type unpack(const Tree& tree) {
  if constexpr (std::is_integral_v<Type> && !std::is_same_v<Type, bool>) {
    require(tree.is_number_unsigned()
                ? std::in_range<Type>(tree.get<std::uint64_t>())
                : tree.is_number_integer() && std::in_range<Type>(tree.get<std::int64_t>()));
    return tree.get<Type>();
  } else if constexpr (std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>) {
    return tree.get<Type>();
  } else if constexpr (NamedEnum<Type>) {
    const std::optional<Type> value = named<Type>(tree.get<std::string>());
    require(value.has_value());
    return value.value_or(Type{});
  } else if constexpr (std::is_same_v<Type, Plan>) {
    return unpackPlan(tree);
  } else if constexpr (std::is_same_v<Type, Frontier>) {
    return unpackFrontier(tree);
  } else if constexpr (kIs<Type, std::optional>) {
    return tree.is_null() ? Type() : Type(unpack<typename Type::value_type>(tree));
  } else if constexpr (kIs<Type, std::pair>) {
    return {unpack<std::remove_const_t<typename Type::first_type>>(tree.at(0)),
            unpack<typename Type::second_type>(tree.at(1))};
  } else if constexpr (kIs<Type, std::variant>) {
    return unpackAlternative<Type>(unpack<std::size_t>(tree.at(0)), tree.at(1));
  } else if constexpr (requires(Type items) { items.begin(); }) {
    require(tree.is_array());
    Type items;
    for (const Tree& item : tree) items.insert(items.end(), unpack<typename Type::value_type>(item));
    return items;
  } else {
    require(tree.is_object());
    Type object;
    Fields<Type>::each(object, [&]<typename Field>(const std::string& key, Field& field) {
      if (const auto found = tree.find(key); found != tree.end()) field = unpack<Field>(*found);
    });
    return object;
  }
}

template <typename Type>
Bytes write(const Type& value) {
  return toCbor(pack(value));
}

/// Empty if the bytes are not what `write` gives for this type.
template <typename Type>
std::optional<Type> read(const Bytes& bytes) {
  try {
    return unpack<Type>(fromCbor(bytes));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace heddle::codec
