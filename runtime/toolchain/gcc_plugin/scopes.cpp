// Calls a hook where the scope of a local, a temporary or a parameter begins, and one where it ends.
//
// gcc marks the ends in order to reuse stack slots. The marks are taken out, so that it reuses none.
#include "runtime/toolchain/gcc_plugin/passes.hpp"
#include "runtime/toolchain/library_files.hpp"

namespace {

#if __GNUC__ >= 14
constexpr clobber_kind kStorageEnd = CLOBBER_STORAGE_END;
#else
constexpr clobber_kind kStorageEnd = CLOBBER_EOL;
#endif

bool endsStorage(const gimple* statement) { return gimple_clobber_p(statement, kStorageEnd); }

bool announcesEnds(const function* compiled) {
  const char* file = DECL_SOURCE_FILE(compiled->decl);
  return file != nullptr && !isStandardLibraryFile(file);
}

bool hasScope(tree variable) {
  return variable != NULL_TREE &&
         (VAR_P(variable) || TREE_CODE(variable) == PARM_DECL || TREE_CODE(variable) == RESULT_DECL) &&
         !is_global_var(variable) && TREE_ADDRESSABLE(variable) &&
         int_size_in_bytes(TREE_TYPE(variable)) > 0 && !is_empty_type(TREE_TYPE(variable));
}

gcall* hookFor(RuntimeFunction hook, tree variable) {
  return gimple_build_call(runtimeFunction(hook), 2, build_fold_addr_expr(variable),
                           build_int_cst(size_type_node, int_size_in_bytes(TREE_TYPE(variable))));
}

void announce(RuntimeFunction hook, gimple_stmt_iterator* position, tree variable) {
  if (!hasScope(variable)) return;
  gcall* call = hookFor(hook, variable);
  // The end of a scope seldom has a line.
  gimple_set_location(call, DECL_SOURCE_LOCATION(variable));
  gimple_set_block(call, gimple_block(gsi_stmt(*position)));
  gsi_insert_before(position, call, GSI_SAME_STMT);
}

/// Adds the locals that the block mentions to `begun`, and takes out those that it ends.
void followScopes(basic_block block, bitmap begun, bool announces) {
  for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
    gimple* statement = gsi_stmt(position);
    if (endsStorage(statement) && DECL_P(gimple_assign_lhs(statement)))
      bitmap_clear_bit(begun, DECL_UID(gimple_assign_lhs(statement)));
    // Nothing may come before a `setjmp` in its block.
    if (is_gimple_debug(statement) || gimple_clobber_p(statement) ||
        (is_gimple_call(statement) && (gimple_call_flags(statement) & ECF_RETURNS_TWICE) != 0))
      continue;
    auto_vec<tree, 8> mentioned;
    const auto add = [](gimple*, tree operand, tree, void* list) {
      tree base = get_base_address(operand);
      if (hasScope(base)) static_cast<auto_vec<tree, 8>*>(list)->safe_push(base);
      return false;
    };
    walk_stmt_load_store_addr_ops(statement, &mentioned, add, add, add);
    for (tree variable : mentioned) {
      if (bitmap_set_bit(begun, DECL_UID(variable)) && announces) announce(kBeginScope, &position, variable);
    }
  }
}

// gcc marks no beginnings. A scope begins at each mention of a local that some path reaches without another.
void announceBeginnings(function* compiled) {
  auto_vec<int> order;
  order.safe_grow(n_basic_blocks_for_fn(compiled));
  order.truncate(pre_and_rev_post_order_compute_fn(compiled, nullptr, order.address(), false));
  bitmap_obstack storage;
  bitmap_obstack_initialize(&storage);
  auto_vec<bitmap> begunAfter;  // Null until the block is reached.
  begunAfter.safe_grow_cleared(last_basic_block_for_fn(compiled));
  begunAfter[ENTRY_BLOCK] = BITMAP_ALLOC(&storage);
  const auto visitBlocks = [&](bool announces) {
    bool changed = false;
    for (const int index : order) {
      basic_block block = BASIC_BLOCK_FOR_FN(compiled, index);
      bitmap begun = BITMAP_ALLOC(&storage);
      bool isFirst = true;
      for (edge entry : block->preds) {
        bitmap before = begunAfter[entry->src->index];
        if (before == nullptr) continue;
        if (isFirst) bitmap_copy(begun, before);
        bitmap_and_into(begun, before);
        isFirst = false;
      }
      followScopes(block, begun, announces);
      changed |= begunAfter[index] == nullptr || !bitmap_equal_p(begun, begunAfter[index]);
      begunAfter[index] = begun;
    }
    return changed;
  };
  while (visitBlocks(false)) continue;
  visitBlocks(true);
  bitmap_obstack_release(&storage);
}

}  // namespace

tree subjectOf(RuntimeFunction hook, const gimple* statement) {
  if (!is_gimple_call(statement) || gimple_call_fndecl(statement) != runtimeFunction(hook)) return NULL_TREE;
  tree address = gimple_call_arg(statement, 0);
  tree base = TREE_CODE(address) == ADDR_EXPR ? get_base_address(TREE_OPERAND(address, 0)) : NULL_TREE;
  return base != NULL_TREE && DECL_P(base) ? base : NULL_TREE;
}

// gcc marks no end for a parameter.
unsigned markEndsOfParameters(function* compiled) {
  // The vector forms of such a function keep each parameter in an array.
  if (!announcesEnds(compiled) || lookup_attribute("omp declare simd", DECL_ATTRIBUTES(compiled->decl)))
    return 0;
  gimple_seq ends = nullptr;
  for (tree parameter = DECL_ARGUMENTS(compiled->decl); parameter; parameter = DECL_CHAIN(parameter)) {
    if (!hasScope(parameter) || DECL_HAS_VALUE_EXPR_P(parameter)) continue;
    // The inliner would put the caller's variable in the place of a read-only one, and the mark would end
    // that.
    TREE_READONLY(parameter) = 0;
    gimple_seq_add_stmt(&ends,
                        gimple_build_assign(parameter, build_clobber(TREE_TYPE(parameter), kStorageEnd)));
  }
  if (ends == nullptr) return 0;
  auto* body = as_a<gbind*>(gimple_seq_first_stmt(compiled->gimple_body));
  gimple_bind_set_body(body, gimple_build_try(gimple_bind_body(body), ends, GIMPLE_TRY_FINALLY));
  return 0;
}

unsigned addScopeHooks(function* compiled) {
  announceBeginnings(compiled);
  announceAllocas(compiled, announcesEnds(compiled));
  if (!announcesEnds(compiled)) return TODO_update_ssa;
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
      const gimple* statement = gsi_stmt(position);
      if (endsStorage(statement)) announce(kEndScope, &position, gimple_assign_lhs(statement));
    }
  }
  return TODO_update_ssa;
}

// A private local has lost its hooks, but a function that is given its address still has its own.
unsigned announceRemainingLocals(function* compiled) {
  auto_vec<tree> locals;
  auto_bitmap announced;
  const auto add = [](gimple*, tree operand, tree, void* list) {
    tree base = get_base_address(operand);
    if (hasScope(base)) static_cast<auto_vec<tree>*>(list)->safe_push(base);
    return false;
  };
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gphi_iterator position = gsi_start_phis(block); !gsi_end_p(position); gsi_next(&position))
      walk_stmt_load_store_addr_ops(position.phi(), &locals, nullptr, nullptr, add);
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
      gimple* statement = gsi_stmt(position);
      if (is_gimple_debug(statement)) continue;
      if (tree begun = subjectOf(kBeginScope, statement)) bitmap_set_bit(announced, DECL_UID(begun));
      walk_stmt_load_store_addr_ops(statement, &locals, nullptr, nullptr, add);
    }
  }
  for (tree variable : locals) {
    if (!bitmap_set_bit(announced, DECL_UID(variable))) continue;
    gcall* call = hookFor(kBeginScope, variable);
    gimple_set_location(call, DECL_SOURCE_LOCATION(compiled->decl));
    gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(compiled)), call);
    mark_virtual_operands_for_renaming(compiled);
  }
  return TODO_update_ssa;
}

unsigned dropStorageMarks(function* compiled) {
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, compiled) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);) {
      if (endsStorage(gsi_stmt(position))) {
        removeStatement(&position);
      } else {
        gsi_next(&position);
      }
    }
  }
  return TODO_update_ssa;
}
