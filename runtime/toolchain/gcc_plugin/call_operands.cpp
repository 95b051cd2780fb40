// gcc's sanitizer pass skips the operands of a call, so `shared = make()` and `use(shared)` have no hook
// if `shared` is a structure. This pass moves each such access into an assignment, which gets one.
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

tree separateOperands(gimple_stmt_iterator* position, bool* /*handled*/, walk_stmt_info* /*info*/) {
  auto* call = dyn_cast<gcall*>(gsi_stmt(*position));
  if (call == nullptr || gimple_call_internal_p(call) || gimple_call_must_tail_p(call)) return NULL_TREE;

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
  return NULL_TREE;
}

constexpr pass_data kPass{GIMPLE_PASS, "heddle", OPTGROUP_NONE, TV_NONE, PROP_gimple_any, 0, 0, 0, 0};

class CallOperandPass : public gimple_opt_pass {
 public:
  CallOperandPass() : gimple_opt_pass(kPass, g) {}

  unsigned execute(function* compiled) override {
    walk_stmt_info info{};
    walk_gimple_seq_mod(&compiled->gimple_body, separateOperands, nullptr, &info);
    return 0;
  }
};

}  // namespace

opt_pass* makeCallOperandPass() { return new CallOperandPass; }
