// Calls the hooks of scopes for arrays of variable length, and for the blocks of `alloca`.
//
// A path may reach the end of a scope without passing the allocation. So each site keeps the bounds of its
// blocks in two variables, which are 0 while there is none. The stack grows downwards.
#include "runtime/toolchain/gcc_plugin/passes.hpp"
// It needs the others first.
#include <tree-dfa.h>

namespace {

bool dominates(const gimple* one, const gimple* other) {
  return gimple_bb(one) == gimple_bb(other)
             ? gimple_uid(one) < gimple_uid(other)
             : dominated_by_p(CDI_DOMINATORS, gimple_bb(other), gimple_bb(one));
}

/// `exit` leaves the function, or restores a stack pointer.
bool releases(const gimple* exit, const gcall* site) {
  if (!is_gimple_call(exit)) return true;
  tree saved = gimple_call_arg(exit, 0);
  return gimple_call_alloca_for_var_p(const_cast<gcall*>(site)) && TREE_CODE(saved) == SSA_NAME &&
         !SSA_NAME_IS_DEFAULT_DEF(saved) && dominates(SSA_NAME_DEF_STMT(saved), site);
}

gcall* hookAt(const gcall* site, RuntimeFunction hook, tree address, tree size) {
  gcall* call = gimple_build_call(runtimeFunction(hook), 2, address, size);
  gimple_set_location(call, gimple_location(site));
  // An array whose length becomes known gets a mark at its end, before the hook.
  suppress_warning(call);
  return call;
}

void announceEnds(function* compiled, gcall* site, const vec<gimple*>& exits) {
  if (exits.is_empty()) return;
  tree bottom = create_tmp_reg(size_type_node);
  tree top = create_tmp_reg(size_type_node);
  const auto clearing = [&] {
    gimple_seq statements = nullptr;
    for (tree bound : {bottom, top})
      gimple_seq_add_stmt(&statements, gimple_build_assign(bound, build_zero_cst(size_type_node)));
    return statements;
  };
  gsi_insert_seq_on_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(compiled)), clearing());

  gimple_seq statements = nullptr;
  const auto compute = [&](tree result, tree_code code, tree left, tree right = NULL_TREE) {
    gimple_seq_add_stmt(&statements, gimple_build_assign(result, code, left, right));
    return result;
  };
  compute(bottom, NOP_EXPR, gimple_call_lhs(site));
  compute(top, MAX_EXPR, top,
          compute(make_ssa_name(size_type_node), PLUS_EXPR, bottom, gimple_call_arg(site, 0)));
  gimple_stmt_iterator position = gsi_for_stmt(site);
  gsi_insert_seq_after(&position, statements, GSI_SAME_STMT);

  for (gimple* exit : exits) {
    if (!releases(exit, site)) continue;
    statements = nullptr;
    tree address = compute(make_ssa_name(ptr_type_node), NOP_EXPR, bottom);
    tree size = compute(make_ssa_name(size_type_node), MINUS_EXPR, top, bottom);
    gimple_seq_add_stmt(&statements, hookAt(site, kEndScope, address, size));
    gimple_seq_add_seq(&statements, clearing());
    position = gsi_for_stmt(exit);
    gsi_insert_seq_before(&position, statements, GSI_SAME_STMT);
  }
}

}  // namespace

void announceAllocas(function* compiled, bool announcesEnds) {
  auto_vec<gcall*> sites;
  auto_vec<gimple*> exits;
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
      gimple* statement = gsi_stmt(position);
      if (gimple_alloca_call_p(statement) && gimple_call_lhs(statement) != NULL_TREE &&
          is_gimple_val(gimple_call_lhs(statement)))
        sites.safe_push(as_a<gcall*>(statement));
      if (announcesEnds && (gimple_code(statement) == GIMPLE_RETURN ||
                            gimple_call_builtin_p(statement, BUILT_IN_STACK_RESTORE)))
        exits.safe_push(statement);
    }
  }
  if (sites.is_empty()) return;
  renumber_gimple_stmt_uids(compiled);
  calculate_dominance_info(CDI_DOMINATORS);
  for (gcall* site : sites) {
    announceEnds(compiled, site, exits);
    gimple_stmt_iterator position = gsi_for_stmt(site);
    gsi_insert_after(&position, hookAt(site, kBeginScope, gimple_call_lhs(site), gimple_call_arg(site, 0)),
                     GSI_SAME_STMT);
  }
  gsi_commit_edge_inserts();
}
