// Rewrites the calls in which gcc's sanitizer pass would miss something.
#include "runtime/toolchain/gcc_plugin/passes.hpp"

namespace {

/// A type that is not trivially copyable goes by reference, so the callee's accesses have hooks.
bool isCopiedAggregate(tree operand) {
  tree type = TREE_TYPE(operand);
  return AGGREGATE_TYPE_P(type) && !TREE_ADDRESSABLE(type) && int_size_in_bytes(type) > 0 &&
         !is_empty_type(type) && (DECL_P(operand) || REFERENCE_CLASS_P(operand));
}

/// `initialised` says that the operand's lifetime begins here, when no other thread can know of a local.
bool mayBeShared(tree operand, bool initialised) {
  tree base = get_base_address(operand);
  if (base == NULL_TREE || TREE_CODE(base) == RESULT_DECL) return false;
  if (!DECL_P(base)) return TREE_CODE(base) == MEM_REF;
  return is_global_var(base) || (TREE_ADDRESSABLE(base) && !initialised);
}

gassign* assignmentAt(const gcall* call, tree destination, tree source) {
  gassign* assignment = gimple_build_assign(destination, source);
  gimple_set_location(assignment, gimple_location(call));
  return assignment;
}

/// That pass skips the operands of a call, so `shared = make()` and `use(shared)` have no hook if `shared` is
/// a structure. An assignment gets one.
void separateOperands(gimple_stmt_iterator* position, gcall* call) {
  for (unsigned number = 0; number < gimple_call_num_args(call); ++number) {
    tree argument = gimple_call_arg(call, number);
    if (!isCopiedAggregate(argument) || !mayBeShared(argument, false)) continue;
    tree copy = create_tmp_var(TYPE_MAIN_VARIANT(TREE_TYPE(argument)));
    gsi_insert_before(position, assignmentAt(call, copy, argument), GSI_SAME_STMT);
    gimple_call_set_arg(call, number, copy);
  }

  tree result = gimple_call_lhs(call);
  if (result != NULL_TREE && isCopiedAggregate(result) &&
      mayBeShared(result, gimple_call_return_slot_opt_p(call))) {
    tree copy = create_tmp_var(TYPE_MAIN_VARIANT(TREE_TYPE(result)));
    gsi_insert_after(position, assignmentAt(call, result, copy), GSI_SAME_STMT);
    gimple_call_set_lhs(call, copy);
  }
}

/// It takes a compare-exchange for a strong one unless the flag is a constant, which libstdc++ 13's is not.
void announceWeakExchange(gimple_stmt_iterator* position, const gcall* call) {
  if (!gimple_call_builtin_p(call, BUILT_IN_NORMAL)) return;
  const built_in_function code = DECL_FUNCTION_CODE(gimple_call_fndecl(call));
  if (code < BUILT_IN_ATOMIC_COMPARE_EXCHANGE_1 || code > BUILT_IN_ATOMIC_COMPARE_EXCHANGE_16) return;
  tree isWeak = gimple_call_arg(call, 3);
  if (TREE_CODE(isWeak) == INTEGER_CST) return;

  tree weak = create_artificial_label(gimple_location(call));
  tree strong = create_artificial_label(gimple_location(call));
  gimple* const statements[] = {
      gimple_build_cond(NE_EXPR, isWeak, build_zero_cst(TREE_TYPE(isWeak)), weak, strong),
      gimple_build_label(weak), gimple_build_call(runtimeFunction(kWeakExchangeFollows), 0),
      gimple_build_label(strong)};
  for (gimple* statement : statements) {
    gimple_set_location(statement, gimple_location(call));
    gsi_insert_before(position, statement, GSI_SAME_STMT);
  }
}

/// A pure function such as strlen reads memory, so its call must stay even if the result is unused.
void keepPureCall(const gcall* call) {
  tree callee = gimple_call_fndecl(call);
  if (callee != NULL_TREE && DECL_PURE_P(callee) && !fndecl_built_in_p(callee))
    DECL_LOOPING_CONST_OR_PURE_P(callee) = 1;
}

tree prepareCall(gimple_stmt_iterator* position, bool* /*handled*/, walk_stmt_info* /*info*/) {
  auto* call = dyn_cast<gcall*>(gsi_stmt(*position));
  if (call == nullptr || gimple_call_internal_p(call) || gimple_call_must_tail_p(call)) return NULL_TREE;
  keepPureCall(call);
  announceWeakExchange(position, call);
  separateOperands(position, call);
  return NULL_TREE;
}

}  // namespace

unsigned prepareCalls(function* compiled) {
  walk_stmt_info info{};
  walk_gimple_seq_mod(&compiled->gimple_body, prepareCall, nullptr, &info);
  return 0;
}
