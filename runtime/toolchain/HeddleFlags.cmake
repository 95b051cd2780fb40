# How a test is compiled and linked: the one source for heddle::heddle, heddle-c++ and heddle-cc.
# docs/building.md gives the reason for each flag.

# Sets heddle_{compile,link}_{common,GNU,Clang} for a Heddle whose bin/, include/ and lib/ are in `prefix`, and
# heddle_plugin_{GNU,Clang} for the compiler's plugin at `plugin`.
# The flags follow the user's, so that they win. gcc's own are in gcc.specs, out of sight of clang-based tools.
macro(heddle_set_flags prefix plugin)
  set(heddle_compile_common
      -g -grecord-gcc-switches -gno-split-dwarf -pthread -U_FORTIFY_SOURCE
      -fno-lto -fno-builtin -fno-jump-tables -fno-omit-frame-pointer -fno-optimize-sibling-calls
      -fasynchronous-unwind-tables "-I${prefix}/include" "-isystem${prefix}/lib/heddle/shadow")
  set(heddle_compile_GNU "-specs=${prefix}/lib/heddle/gcc.specs"
                         "-fmacro-prefix-map=heddle.prelude=${prefix}/lib/heddle/prelude.h")
  set(heddle_compile_Clang --config "${prefix}/lib/heddle/clang.cfg" "@${prefix}/lib/heddle/clang.flags")
  set(heddle_plugin_GNU -D__HEDDLE_PLUGIN__ "-fmacro-prefix-map=heddle.plugin=${plugin}")
  # The last option has clang mark the ends of scopes in unoptimised code too.
  set(heddle_plugin_Clang -D__HEDDLE_PLUGIN__ "-fpass-plugin=${plugin}" -Xclang -fsanitize-address-use-after-scope)

  # libheddle.so stands in for libtsan, and comes before every library whose functions it replaces.
  # A compiler with a system root of its own, as conda's are, can't find the libraries that libheddle.so needs.
  set(heddle_link_common -pthread -Wl,-z,now -Wl,-Bsymbolic-functions -Wl,--allow-shlib-undefined)
  set(heddle_link_GNU -fno-sanitize=thread)
  set(heddle_link_Clang -fno-sanitize-link-runtime)
  set(heddle_link_first --push-state --no-as-needed "${prefix}/lib/libheddle.so" --pop-state)
endmacro()

# Sets `result` to the plugin for the project's compiler of `language`, or to nothing if it can't be built.
function(_heddle_find_plugin result prefix language)
  # A project may enable C after it has found Heddle. If its C compiler differs, it gets no plugin.
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    set(language CXX)
  endif()
  set(${result}_VERSION "${CMAKE_${language}_COMPILER_VERSION}" PARENT_SCOPE)
  separate_arguments(arguments UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1}")
  execute_process(COMMAND "${prefix}/lib/heddle/find-plugin" "${CMAKE_${language}_COMPILER}" ${arguments}
                  OUTPUT_VARIABLE plugin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  # The build must outlive the cache.
  cmake_path(IS_PREFIX prefix "${plugin}" is_installed)
  if(plugin AND NOT is_installed)
    file(COPY "${plugin}" DESTINATION "${CMAKE_BINARY_DIR}/CMakeFiles/heddle")
    cmake_path(GET plugin FILENAME name)
    set(plugin "${CMAKE_BINARY_DIR}/CMakeFiles/heddle/${name}")
  endif()
  set(${result} "${plugin}" PARENT_SCOPE)
endfunction()

# Adds the flags as one group, of which CMake drops no repeated word, where `condition` holds.
function(_heddle_add_group target condition)
  list(TRANSFORM ARGN REPLACE "(.+)" "\"\\1\"")
  list(JOIN ARGN " " group)
  target_compile_options(${target} INTERFACE "$<${condition}:SHELL:${group}>")
endfunction()

# Gives an interface target the flags.
function(heddle_apply_flags target prefix)
  set_property(TARGET ${target} PROPERTY INTERFACE_HEDDLE_HOME "${prefix}")
  target_compile_definitions(${target} INTERFACE
                             "$<$<BOOL:$<TARGET_PROPERTY:HEDDLE_KEEP_NDEBUG>>:HEDDLE_KEEP_NDEBUG>")
  foreach(language C CXX)
    _heddle_find_plugin(plugin "${prefix}" ${language})
    heddle_set_flags("${prefix}" "${plugin}")
    foreach(id GNU Clang)
      set(is_used "$<COMPILE_LANG_AND_ID:${language},${id}>")
      _heddle_add_group(${target} "${is_used}" ${heddle_compile_common} ${heddle_compile_${id}})
      if(plugin)
        _heddle_add_group(${target} "$<AND:${is_used},$<${language}_COMPILER_VERSION:${plugin_VERSION}>>"
                          ${heddle_plugin_${id}})
      endif()
      target_link_options(${target} INTERFACE "$<$<LINK_LANG_AND_ID:${language},${id}>:${heddle_link_${id}}>")
    endforeach()
  endforeach()
  list(TRANSFORM heddle_link_first REPLACE "(.+)" "-Xlinker \"\\1\"")
  list(JOIN heddle_link_first " " first)
  target_link_options(${target} INTERFACE ${heddle_link_common} "SHELL:${first}")
endfunction()
