// Prints a message or a value on disk, such as `Promise{2, {1, "x"}}`, with no help from its author.
#pragma once

#include <heddle/sim/abi.hpp>
#include <type_traits>
#include <utility>
#include <variant>

namespace heddle::sim::detail {

/// Without its namespaces.
template <typename T>
constexpr auto nameOf() {
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("T = ") + 4);
  name.remove_suffix(1);
  const std::size_t scope = name.substr(0, name.find('<')).rfind("::");
  return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

template <std::size_t>
struct AnyField {
  template <typename T>
  operator T() const;
};

template <typename Derived>
struct AnyBase {
  template <typename T>
  requires(std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>) operator T() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"
/// Braces would count each element of an array as a field, and parentheses refuse to.
template <typename T, std::size_t... Index>
constexpr bool hasFields(std::index_sequence<Index...>) {
  if constexpr (!std::is_aggregate_v<T> || std::is_union_v<T> || std::is_array_v<T>) {
    return false;
  } else {
    return requires { T{AnyField<Index>()...}; }
    &&std::is_constructible_v<T, AnyField<Index>...> && !requires { T{AnyField<Index>()..., AnyField<0>()}; }
    &&!requires { T{AnyField<Index>()..., {}}; }
    &&!requires { T{AnyBase<T>()}; };
  }
}
#pragma GCC diagnostic pop

template <typename T, std::size_t Count>
concept HasFields = hasFields<T>(std::make_index_sequence<Count>());

template <typename T>
void print(const T& value);

template <typename First, typename... Rest>
void printList(const First& first, const Rest&... rest) {
  heddle_sim_print("{");
  detail::print(first);
  ((heddle_sim_print(", "), detail::print(rest)), ...);
  heddle_sim_print("}");
}

template <typename T>
void printFields(const T& value) {
  if constexpr (HasFields<T, 1>) {
    const auto& [a] = value;
    detail::printList(a);
  } else if constexpr (HasFields<T, 2>) {
    const auto& [a, b] = value;
    detail::printList(a, b);
  } else if constexpr (HasFields<T, 3>) {
    const auto& [a, b, c] = value;
    detail::printList(a, b, c);
  } else if constexpr (HasFields<T, 4>) {
    const auto& [a, b, c, d] = value;
    detail::printList(a, b, c, d);
  } else if constexpr (HasFields<T, 5>) {
    const auto& [a, b, c, d, e] = value;
    detail::printList(a, b, c, d, e);
  } else if constexpr (HasFields<T, 6>) {
    const auto& [a, b, c, d, e, f] = value;
    detail::printList(a, b, c, d, e, f);
  } else {
    heddle_sim_print(std::is_empty_v<T> ? "{}" : "{...}");
  }
}

template <typename T>
void print(const T& value) {
  if constexpr (requires { std::string_view(value.describe()); }) {
    heddle_sim_print("{");
    heddle_sim_print(value.describe());
    heddle_sim_print("}");
  } else if constexpr (std::is_same_v<T, bool>) {
    heddle_sim_print(value ? "true" : "false");
  } else if constexpr (std::is_floating_point_v<T>) {
    heddle_sim_print_real(static_cast<double>(value));
  } else if constexpr (std::is_unsigned_v<T>) {
    heddle_sim_print_unsigned(static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    heddle_sim_print_signed(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    heddle_sim_print(value == nullptr ? "nullptr" : "&...");
  } else if constexpr (std::is_base_of_v<Id, T>) {
    heddle_sim_print_node(value);
  } else if constexpr (std::is_convertible_v<const T&, Duration>) {
    heddle_sim_print_real(static_cast<double>(Duration(value).count()) / 1000);
    heddle_sim_print("ms");
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    heddle_sim_print("\"");
    heddle_sim_print(value);
    heddle_sim_print("\"");
  } else if constexpr (requires { value.has_value(), *value; }) {
    value.has_value() ? detail::print(*value) : heddle_sim_print("none");
  } else if constexpr (requires { std::variant_size<T>::value; }) {
    std::visit([](const auto& held) { detail::print(held); }, value);
  } else if constexpr (requires {
                         typename T::first_type;
                         value.first, value.second;
                       }) {
    detail::printList(value.first, value.second);
  } else if constexpr (requires { value.begin() != value.end(); }) {
    heddle_sim_print("[");
    bool first = true;
    for (const auto& element : value) {
      if (!std::exchange(first, false)) heddle_sim_print(", ");
      detail::print(element);
    }
    heddle_sim_print("]");
  } else {
    detail::printFields(value);
  }
}

}  // namespace heddle::sim::detail
