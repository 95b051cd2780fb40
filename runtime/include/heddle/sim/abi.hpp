// The runtime's entry points for <heddle/sim.hpp>, and the test's types as the runtime sees them.
#pragma once

#include <cstddef>
#include <heddle/sim/types.hpp>

namespace heddle::sim::detail {

/// A message, a value on disk or a callable. Its address is its identity.
struct Type {
  std::string_view name;
  std::size_t size;
  std::size_t alignment;
  void (*construct)(void* storage, void* source);  ///< Null if copying the bytes does.
  void (*destroy)(void* object);                   ///< Null if there is nothing to do.
  void (*describe)(const void* object);
  void (*invoke)(void* object, void* argument);
};

struct Handler {
  const Type* message;
  void (*handle)(void* node, const void* message, Id from);
};

/// The address of a function that takes a pointer to a type, by which reports find its debug information.
using Witness = void (*)();

struct NodeClass {
  std::size_t size;
  std::size_t alignment;
  void (*start)(void* node);
  void (*destroy)(void* node);
  const Handler* handlers;  ///< Ended by a null message.
  Witness (*witness)();
};

/// A borrowed object, which the runtime copies or moves if it keeps it.
struct Object {
  const Type* type = nullptr;
  void* address = nullptr;
};

#pragma GCC visibility push(default)
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"  // Only the names are C's. Both sides are C++.
#endif
extern "C" {

void heddle_sim_begin(const Options* options);
void heddle_sim_end();
/// `build` is invoked with the node's storage, now and at each restart.
Id heddle_sim_add(std::string_view name, const NodeClass* nodeClass, Object build);
void heddle_sim_run(Duration until);
void heddle_sim_at(Duration time, Object action);
void heddle_sim_observe(Object observer);

void heddle_sim_inject(Id to, Object message);
void heddle_sim_crash(Id node);
void heddle_sim_restart(Id node);
/// `sides` holds the nodes of each side in turn, each side ended by a default `Id`.
void heddle_sim_partition(const Id* sides, std::size_t size);
void heddle_sim_heal();
void heddle_sim_drop_next(Id from, Id to, const Type* message);
void heddle_sim_set_network(const Network* network);

/// The first node after `after` of that class, or of any if it is null; a default `Id` if there is none.
Id heddle_sim_next(Id after, const NodeClass* nodeClass, bool onlyUp);
bool heddle_sim_is_up(Id node);
void* heddle_sim_object(Id node);
const char* heddle_sim_name(Id node);
Duration heddle_sim_now();

Id heddle_sim_being_built();
void heddle_sim_send(Id from, Id to, Object message);
void heddle_sim_broadcast(Id from, Object message);
Timer heddle_sim_set_timer(Id node, Span delay, bool repeats, Object callback);
void heddle_sim_cancel(Id node, Timer timer);
void heddle_sim_write(Id node, std::string_view key, Object value);
/// Null if the key was never written.
const void* heddle_sim_read(Id node, std::string_view key, const Type* type);
void heddle_sim_log(Id node, std::string_view text);

/// The blocks that are allocated from the mark to the next call belong to the history.
std::size_t heddle_sim_mark_heap();
void heddle_sim_add_history(const void* variable, const void* value, std::size_t mark, Witness witness);
void heddle_sim_remove_history(const void* variable);
void heddle_sim_update_history(Object change);
void heddle_sim_read_history();

/// Unsigned bounds may have wrapped around, so the caller compares them.
std::int64_t heddle_sim_between(std::int64_t least, std::int64_t most, bool isEmpty);
Duration heddle_sim_time_between(Span span);
bool heddle_sim_chance(double probability);

/// For `Type::describe`.
void heddle_sim_print(std::string_view text);
void heddle_sim_print_signed(std::int64_t number);
void heddle_sim_print_unsigned(std::uint64_t number);
void heddle_sim_print_real(double number);
void heddle_sim_print_node(Id node);
}
#ifdef __clang__
#pragma clang diagnostic pop
#endif
#pragma GCC visibility pop

}  // namespace heddle::sim::detail
