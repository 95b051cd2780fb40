// libstdc++.so follows and changes the links of trees and lists, hashes keys and keeps memory pools with no
// hook. These note the accesses, so that races through them are seen.
#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

struct TreeLinks {
  int colour;
  TreeLinks *parent, *left, *right;
};

struct ListLinks {
  ListLinks *next, *previous;
};

template <typename... Parts>
void noteWrites(std::uintptr_t pc, Parts*... parts) {
  (noteRange(parts, sizeof(Parts), true, pc), ...);
}

void noteRead(std::uintptr_t pc, const auto* links) { noteRange(links, sizeof(*links), false, pc); }

/// A step may follow any link, so it reads the header too. That is red, and its parent's parent.
void noteTreeStep(std::uintptr_t pc, const TreeLinks* node) {
  constexpr int kRed = 0;
  constexpr int kMaxHeight = 128;
  noteRead(pc, node);
  if (machine.solo) return;
  for (int height = 0; height < kMaxHeight && node->parent != nullptr; ++height, node = node->parent) {
    if (node->colour == kRed && node->parent->parent == node) return noteRead(pc, node);
  }
}

void noteNeighbours(std::uintptr_t pc, ListLinks* node) {
  noteWrites(pc, node);
  noteWrites(pc, &node->next->previous, &node->previous->next);
}

void noteTransfer(std::uintptr_t pc, ListLinks* position, ListLinks* first, ListLinks* last) {
  for (ListLinks* node : {position, first, last}) {
    noteWrites(pc, &node->previous);
    noteWrites(pc, &node->previous->next);
  }
}

void noteReversal(std::uintptr_t pc, ListLinks* head) {
  noteWrites(pc, head);
  for (ListLinks* node = head->next; node != head; node = node->next) noteWrites(pc, node);
}

}  // namespace

// Every search of a tree starts at its header, which therefore stands for the nodes that are rotated.
HEDDLE_BEFORE_LIBRARY(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_, "GLIBCXX_3.4", void,
                      (bool left, TreeLinks* node, TreeLinks* parent, TreeLinks* header),
                      (left, node, parent, header), noteWrites(HEDDLE_CALLER, header, parent, node));
HEDDLE_BEFORE_LIBRARY(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_, "GLIBCXX_3.4", TreeLinks*,
                      (TreeLinks * node, TreeLinks* header), (node, header),
                      noteWrites(HEDDLE_CALLER, header, node), noteWrites(HEDDLE_CALLER, node->parent));

#define HEDDLE_TREE_STEP(symbol)                                                       \
  HEDDLE_BEFORE_LIBRARY(symbol, "GLIBCXX_3.4", TreeLinks*, (TreeLinks * node), (node), \
                        noteTreeStep(HEDDLE_CALLER, node))

HEDDLE_TREE_STEP(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base);
HEDDLE_TREE_STEP(_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base);
HEDDLE_TREE_STEP(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base);
HEDDLE_TREE_STEP(_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base);

HEDDLE_BEFORE_LIBRARY(_ZNSt8__detail15_List_node_base7_M_hookEPS0_, "GLIBCXX_3.4.15", void,
                      (ListLinks * node, ListLinks* position), (node, position),
                      noteWrites(HEDDLE_CALLER, node, &position->previous),
                      noteWrites(HEDDLE_CALLER, &position->previous->next));
HEDDLE_BEFORE_LIBRARY(_ZNSt8__detail15_List_node_base9_M_unhookEv, "GLIBCXX_3.4.15", void, (ListLinks * node),
                      (node), noteNeighbours(HEDDLE_CALLER, node));
HEDDLE_BEFORE_LIBRARY(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_, "GLIBCXX_3.4.15", void,
                      (ListLinks * position, ListLinks* first, ListLinks* last), (position, first, last),
                      noteTransfer(HEDDLE_CALLER, position, first, last));
HEDDLE_BEFORE_LIBRARY(_ZNSt8__detail15_List_node_base10_M_reverseEv, "GLIBCXX_3.4.15", void,
                      (ListLinks * head), (head), noteReversal(HEDDLE_CALLER, head));
HEDDLE_BEFORE_LIBRARY(_ZNSt8__detail15_List_node_base4swapERS0_S1_, "GLIBCXX_3.4.15", void,
                      (ListLinks * one, ListLinks* other), (one, other), noteNeighbours(HEDDLE_CALLER, one),
                      noteNeighbours(HEDDLE_CALLER, other));

HEDDLE_BEFORE_LIBRARY(_ZSt11_Hash_bytesPKvmm, "CXXABI_1.3.5", std::size_t,
                      (const void* bytes, std::size_t size, std::size_t seed), (bytes, size, seed),
                      noteRange(bytes, size, false, HEDDLE_CALLER));

HEDDLE_BEFORE_LIBRARY(__dynamic_cast, "CXXABI_1.3", void*,
                      (const void* object, const void* from, const void* to, std::ptrdiff_t hint),
                      (object, from, to, hint), noteRange(object, sizeof(void*), false, HEDDLE_CALLER));

// The word after the virtual table's address stands for all of a pool's state.
HEDDLE_BEFORE_LIBRARY(_ZNSt3pmr28unsynchronized_pool_resource11do_allocateEmm, "GLIBCXX_3.4.26", void*,
                      (void** pool, std::size_t size, std::size_t alignment), (pool, size, alignment),
                      noteWrites(HEDDLE_CALLER, pool + 1));
HEDDLE_BEFORE_LIBRARY(_ZNSt3pmr28unsynchronized_pool_resource13do_deallocateEPvmm, "GLIBCXX_3.4.26", void,
                      (void** pool, void* block, std::size_t size, std::size_t alignment),
                      (pool, block, size, alignment), noteWrites(HEDDLE_CALLER, pool + 1));

}  // namespace heddle
