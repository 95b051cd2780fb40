# How a test is compiled and linked: the one source for heddle::heddle, heddle-c++ and heddle-cc.
# docs/building.md gives the reason for each flag.

# Sets heddle_{compile,link}_{common,GNU,Clang} for a Heddle whose bin/, include/ and lib/ are in `prefix`.
# The flags follow the user's, so that they win. gcc's own are in gcc.specs, out of sight of clang-based tools.
macro(heddle_set_flags prefix)
  set(heddle_compile_common
      -g -grecord-gcc-switches -gno-split-dwarf -pthread -UNDEBUG -U_FORTIFY_SOURCE
      -fno-lto -fno-builtin -fno-plt -fno-jump-tables -fno-omit-frame-pointer -fno-optimize-sibling-calls
      -fasynchronous-unwind-tables
      "-I${prefix}/include" "-isystem${prefix}/lib/heddle/shadow" "-include${prefix}/lib/heddle/prelude.h")
  set(heddle_compile_GNU "-specs=${prefix}/lib/heddle/gcc.specs")
  set(heddle_compile_Clang "@${prefix}/lib/heddle/clang.flags")

  # libheddle.so stands in for libtsan, and comes before every library whose functions it replaces.
  set(heddle_link_common -pthread -Wl,-z,now -Wl,-Bsymbolic-functions)
  set(heddle_link_GNU -fno-sanitize=thread)
  set(heddle_link_Clang -fno-sanitize-link-runtime)
  set(heddle_link_first --push-state --no-as-needed "${prefix}/lib/libheddle.so" --pop-state)
endmacro()

# Gives an interface target the flags.
function(heddle_apply_flags target prefix)
  heddle_set_flags("${prefix}")
  set_property(TARGET ${target} PROPERTY INTERFACE_HEDDLE_HOME "${prefix}")
  foreach(flag IN LISTS heddle_compile_common)
    target_compile_options(${target} INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
  endforeach()
  list(TRANSFORM heddle_link_first REPLACE "(.+)" "-Xlinker \"\\1\"")
  list(JOIN heddle_link_first " " first)
  target_link_options(${target} INTERFACE ${heddle_link_common} "SHELL:${first}")
  foreach(language C CXX)
    foreach(id GNU Clang)
      target_compile_options(${target} INTERFACE
                             "$<$<COMPILE_LANG_AND_ID:${language},${id}>:${heddle_compile_${id}}>")
      target_link_options(${target} INTERFACE "$<$<LINK_LANG_AND_ID:${language},${id}>:${heddle_link_${id}}>")
    endforeach()
  endforeach()
endfunction()
