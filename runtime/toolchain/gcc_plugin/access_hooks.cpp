// The hooks of loads and stores. To the optimiser each is a call that may change any shared memory, so it
// neither drops one nor moves an access across one. Those on a function's private locals are taken out again
// once inlining has shown which they are, and the locals can then live in registers.
#include "runtime/toolchain/gcc_plugin/passes.hpp"

namespace {

constexpr built_in_function kAccessHooks[] = {
    BUILT_IN_TSAN_READ1,      BUILT_IN_TSAN_READ2,   BUILT_IN_TSAN_READ4,      BUILT_IN_TSAN_READ8,
    BUILT_IN_TSAN_READ16,     BUILT_IN_TSAN_WRITE1,  BUILT_IN_TSAN_WRITE2,     BUILT_IN_TSAN_WRITE4,
    BUILT_IN_TSAN_WRITE8,     BUILT_IN_TSAN_WRITE16, BUILT_IN_TSAN_READ_RANGE, BUILT_IN_TSAN_WRITE_RANGE,
    BUILT_IN_TSAN_VPTR_UPDATE};

bool isHook(const gimple* statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  if (callee == NULL_TREE) return false;
  for (const built_in_function hook : kAccessHooks) {
    if (fndecl_built_in_p(callee, hook)) return true;
  }
  return callee == runtimeFunction(kBeginScope) || callee == runtimeFunction(kEndScope) ||
         callee == runtimeFunction(kAssemblyAccess);
}

/// The locals whose address no other function can keep, by gcc's points-to analysis.
class PrivateLocals {
 public:
  explicit PrivateLocals(function* compiled) {
    unsigned index = 0;
    tree variable = NULL_TREE;
    FOR_EACH_LOCAL_DECL(compiled, index, variable) addIfAddressable(variable);
    for (variable = DECL_ARGUMENTS(compiled->decl); variable; variable = DECL_CHAIN(variable))
      addIfAddressable(variable);
    if (empty()) return;
    compute_may_aliases();
    for (tree candidate : candidates_) {
#if __GNUC__ >= 14
      if (pt_solution_includes(&compiled->gimple_df->escaped_return, candidate)) continue;
#endif
      if (!pt_solution_includes(&compiled->gimple_df->escaped, candidate))
        bitmap_set_bit(ids_, DECL_PT_UID(candidate));
    }
    excludeReturned(compiled);
    excludeOutlived(compiled);
  }

  [[nodiscard]] bool empty() const { return candidates_.is_empty(); }

  bool holdAllTargetsOf(tree address) {
    if (TREE_CODE(address) == ADDR_EXPR) {
      tree base = get_base_address(TREE_OPERAND(address, 0));
      return base != NULL_TREE && DECL_P(base) && bitmap_bit_p(ids_, DECL_PT_UID(base));
    }
    if (TREE_CODE(address) != SSA_NAME || SSA_NAME_PTR_INFO(address) == nullptr) return false;
    const pt_solution& targets = SSA_NAME_PTR_INFO(address)->pt;
    return !targets.anything && !targets.nonlocal && !targets.escaped && !targets.ipa_escaped &&
           targets.vars != nullptr && !bitmap_empty_p(targets.vars) &&
           !bitmap_intersect_compl_p(targets.vars, ids_);
  }

 private:
  // To gcc a local whose address is returned does not escape, since any use of it is undefined.
  void excludeReturned(function* compiled) {
    tree result = TYPE_MAIN_VARIANT(TREE_TYPE(DECL_RESULT(compiled->decl)));
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, compiled) {
      for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
        gimple* statement = gsi_stmt(position);
        if (const auto* exit = dyn_cast<greturn*>(statement)) excludeTargetsOf(gimple_return_retval(exit));
        if (!AGGREGATE_TYPE_P(result) || !gimple_assign_single_p(statement)) continue;
        tree filled = get_base_address(gimple_assign_lhs(statement));
        if (filled != NULL_TREE && TYPE_MAIN_VARIANT(TREE_TYPE(filled)) == result)
          excludeTargetsOf(gimple_assign_rhs1(statement));
      }
    }
  }

  // One that some path uses after its end keeps its hooks, for the runtime to tell whether that path is
  // taken.
  void excludeOutlived(function* compiled) {
    bitmap_obstack storage;
    bitmap_obstack_initialize(&storage);
    auto_vec<bitmap> endedAfter;
    for (int index = 0; index < last_basic_block_for_fn(compiled); ++index)
      endedAfter.safe_push(BITMAP_ALLOC(&storage));
    auto_bitmap ended;
    for (bool changed = true; changed;) {
      changed = false;
      basic_block block = nullptr;
      FOR_EACH_BB_FN(block, compiled) {
        bitmap_clear(ended);
        for (edge entry : block->preds) bitmap_ior_into(ended, endedAfter[entry->src->index]);
        for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
          if (auto* call = dyn_cast<gcall*>(gsi_stmt(position))) followCall(call, ended);
        }
        changed |= bitmap_ior_into(endedAfter[block->index], ended);
      }
    }
    bitmap_obstack_release(&storage);
  }

  void followCall(gcall* call, bitmap ended) {
    const auto excludeEnded = [&](const pt_solution& used) {
      // So newer releases see a pointer that was loaded from a volatile variable.
      if (used.anything) bitmap_and_compl_into(ids_, ended);
      if (used.vars == nullptr || !bitmap_intersect_p(used.vars, ended)) return;
      auto_bitmap both;
      bitmap_and(both, used.vars, ended);
      bitmap_and_compl_into(ids_, both);
    };
    if (tree begun = subjectOf(kBeginScope, call)) {
      bitmap_clear_bit(ended, DECL_PT_UID(begun));
    } else if (tree ending = subjectOf(kEndScope, call)) {
      if (bitmap_bit_p(ids_, DECL_PT_UID(ending))) bitmap_set_bit(ended, DECL_PT_UID(ending));
    } else if (!isHook(call)) {
      excludeEnded(*gimple_call_use_set(call));
      excludeEnded(*gimple_call_clobber_set(call));
    } else if (tree address = gimple_call_arg(call, 0); TREE_CODE(address) == ADDR_EXPR) {
      tree base = get_base_address(TREE_OPERAND(address, 0));
      if (base != NULL_TREE && DECL_P(base) && bitmap_bit_p(ended, DECL_PT_UID(base)))
        excludeTargetsOf(address);
    } else if (TREE_CODE(address) == SSA_NAME && SSA_NAME_PTR_INFO(address) != nullptr) {
      excludeEnded(SSA_NAME_PTR_INFO(address)->pt);
    }
  }

  void excludeTargetsOf(tree address) {
    if (address == NULL_TREE || !POINTER_TYPE_P(TREE_TYPE(address))) return;
    if (TREE_CODE(address) == ADDR_EXPR) {
      tree base = get_base_address(TREE_OPERAND(address, 0));
      if (base != NULL_TREE && DECL_P(base)) bitmap_clear_bit(ids_, DECL_PT_UID(base));
    } else if (TREE_CODE(address) == SSA_NAME && SSA_NAME_PTR_INFO(address) != nullptr) {
      const pt_solution& targets = SSA_NAME_PTR_INFO(address)->pt;
      if (targets.anything) bitmap_clear(ids_);
      if (targets.vars != nullptr) bitmap_and_compl_into(ids_, targets.vars);
    }
  }

  void addIfAddressable(tree variable) {
    if (DECL_P(variable) && !is_global_var(variable) && TREE_ADDRESSABLE(variable))
      candidates_.safe_push(variable);
  }

  auto_vec<tree> candidates_;
  auto_bitmap ids_;
};

}  // namespace

void declareAddressUnused(tree hook) {
  tree type = TREE_TYPE(hook);
  if (lookup_attribute("fn spec", TYPE_ATTRIBUTES(type)) != NULL_TREE) return;
  constexpr char kSpecification[] = ". X ";  // See gcc's attr-fnspec.h.
  tree text = build_tree_list(NULL_TREE, build_string(sizeof kSpecification - 1, kSpecification));
  TREE_TYPE(hook) =
      build_type_attribute_variant(type, tree_cons(get_identifier("fn spec"), text, TYPE_ATTRIBUTES(type)));
}

unsigned addAccessHooks(function* compiled) {
  static gimple_opt_pass* const sanitizer = make_pass_tsan(g);
  initialize_sanitizer_builtins();
  for (const built_in_function hook : kAccessHooks) declareAddressUnused(builtin_decl_implicit(hook));
  return sanitizer->execute(compiled) | TODO_update_ssa;
}

unsigned dropPrivateHooks(function* compiled) {
  if (!flag_tree_pta) return 0;
  PrivateLocals locals(compiled);
  if (locals.empty()) return 0;
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);) {
      const gimple* statement = gsi_stmt(position);
      if (isHook(statement) && locals.holdAllTargetsOf(gimple_call_arg(statement, 0))) {
        removeStatement(&position);
      } else {
        gsi_next(&position);
      }
    }
  }
  return TODO_update_ssa | TODO_update_address_taken;
}
