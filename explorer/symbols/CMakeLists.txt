find_path(HEDDLE_LIBDW_INCLUDE_DIR elfutils/libdw.h REQUIRED)
find_library(HEDDLE_LIBDW dw REQUIRED)
find_library(HEDDLE_LIBELF elf REQUIRED)

heddle_component(heddle_symbols fmt::fmt-header-only ${HEDDLE_LIBDW} ${HEDDLE_LIBELF})
target_include_directories(heddle_symbols SYSTEM PRIVATE ${HEDDLE_LIBDW_INCLUDE_DIR})
