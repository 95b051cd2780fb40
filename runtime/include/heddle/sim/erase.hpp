// Turns the test's types into the tables that the runtime calls through.
#pragma once

#include <array>
#include <heddle/sim/describe.hpp>
#include <memory>
#include <new>

namespace heddle::sim::detail {

template <typename T>
void destroy(void* object) {
  static_cast<T*>(object)->~T();
}

/// Stray bytes in padding would keep equal states apart.
template <typename T>
void copy(void* storage, void* source) {
  [[maybe_unused]] T* value = new (storage) T(*static_cast<const T*>(source));
#if __has_builtin(__builtin_clear_padding)
  if constexpr (std::is_trivially_copyable_v<T>) __builtin_clear_padding(value);
#endif
}

template <typename T>
inline constexpr Type valueType{nameOf<T>(),
                                sizeof(T),
                                alignof(T),
                                std::has_unique_object_representations_v<T> ? nullptr : &copy<T>,
                                std::is_trivially_destructible_v<T> ? nullptr : &destroy<T>,
                                [](const void* object) { detail::print(*static_cast<const T*>(object)); },
                                nullptr};

template <typename Callable, typename... Argument>
inline constexpr Type callableType{
    {},
    sizeof(Callable),
    alignof(Callable),
    [](void* storage, void* source) { new (storage) Callable(std::move(*static_cast<Callable*>(source))); },
    std::is_trivially_destructible_v<Callable> ? nullptr : &destroy<Callable>,
    nullptr,
    [](void* object, [[maybe_unused]] void* argument) {
      (*static_cast<Callable*>(object))(static_cast<Argument>(argument)...);
    }};

template <typename T>
Object value(const T& object) {
  static_assert(std::is_copy_constructible_v<T>, "a message or a value on disk must be copyable");
  return {&valueType<T>, const_cast<T*>(std::addressof(object))};
}

template <typename... Argument, typename Callable>
Object callable(Callable& object) {
  return {&callableType<Callable, Argument...>, std::addressof(object)};
}

template <typename T, typename Message>
void handle(void* node, const void* message, Id from) {
  T& receiver = *static_cast<T*>(node);
  const Message& content = *static_cast<const Message*>(message);
  if constexpr (requires { receiver.on(content, from); }) {
    receiver.on(content, from);
  } else {
    static_assert(
        requires { receiver.on(content); },
        "a node needs a public on(const Message&) or on(const Message&, Id from) for each message it lists");
    receiver.on(content);
  }
}

/// Its variable keeps a compiler from merging it with that of another type.
template <typename T>
char* witness([[maybe_unused]] const T* object) {
  static char distinct;
  return &distinct;
}

template <typename T>
Witness witnessOf() {
  return reinterpret_cast<Witness>(&witness<T>);
}

template <typename T>
inline constexpr auto handlers = T::template handlersOf<T>();

template <typename T>
inline constexpr NodeClass nodeClass{
    sizeof(T),   alignof(T),         [](void* node) { static_cast<T*>(node)->start(); },
    &destroy<T>, handlers<T>.data(), &witnessOf<T>};

}  // namespace heddle::sim::detail
