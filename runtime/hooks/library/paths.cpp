// The members of std::filesystem::path that are in libstdc++.so. The address and the length of its text stand
// for all of it.
#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {

#define HEDDLE_NOTE_PATH(path, writes) noteRange(path, 2 * sizeof(void*), writes, HEDDLE_LIBRARY_CALLER)
// Each takes at most three words, and returns at most one.
#define HEDDLE_PATH_MEMBER(symbol, ...)                                                            \
  HEDDLE_BEFORE_LIBRARY(symbol, "GLIBCXX_3.4.26", void*, (void* first, void* second, void* third), \
                        (first, second, third), __VA_ARGS__)
#define HEDDLE_PATH_CHANGE(name, ...)                      \
  HEDDLE_PATH_MEMBER(_ZNSt10filesystem7__cxx114path##name, \
                     HEDDLE_NOTE_PATH(first, true) __VA_OPT__(, ) __VA_ARGS__)
#define HEDDLE_PATH_QUERY(name, ...) HEDDLE_PATH_MEMBER(_ZNKSt10filesystem7__cxx114path##name, __VA_ARGS__)

HEDDLE_PATH_CHANGE(aSERKS1_, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_CHANGE(dVERKS1_, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_CHANGE(pLERKS1_, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_CHANGE(16replace_filenameERKS1_, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_CHANGE(17replace_extensionERKS1_, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_CHANGE(15remove_filenameEv);
HEDDLE_PATH_CHANGE(9_M_appendESt17basic_string_viewIcSt11char_traitsIcEE);
HEDDLE_PATH_CHANGE(9_M_concatESt17basic_string_viewIcSt11char_traitsIcEE);

HEDDLE_PATH_QUERY(7compareERKS1_, HEDDLE_NOTE_PATH(first, false), HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(7compareESt17basic_string_viewIcSt11char_traitsIcEE, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(12has_filenameEv, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(13has_root_nameEv, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(13has_root_pathEv, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(15has_parent_pathEv, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(17has_relative_pathEv, HEDDLE_NOTE_PATH(first, false));
HEDDLE_PATH_QUERY(18has_root_directoryEv, HEDDLE_NOTE_PATH(first, false));

// The first word is where these put their result.
HEDDLE_PATH_QUERY(9root_nameEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(9root_pathEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(11parent_pathEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(13relative_pathEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(14root_directoryEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(16lexically_normalEv, HEDDLE_NOTE_PATH(second, false));
HEDDLE_PATH_QUERY(18lexically_relativeERKS1_, HEDDLE_NOTE_PATH(second, false),
                  HEDDLE_NOTE_PATH(third, false));

// For `stem` and `extension`.
struct PathPart {
  const void* text;
  std::size_t position;
};
HEDDLE_BEFORE_LIBRARY(_ZNKSt10filesystem7__cxx114path17_M_find_extensionEv, "GLIBCXX_3.4.26", PathPart,
                      (void* path), (path), HEDDLE_NOTE_PATH(path, false));

}  // namespace heddle
