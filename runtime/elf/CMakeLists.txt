find_library(HEDDLE_LIBDW dw REQUIRED)
find_library(HEDDLE_LIBELF elf REQUIRED)
find_package(zydis 4 REQUIRED)

heddle_component(heddle_elf Zydis::Zydis ${HEDDLE_LIBDW} ${HEDDLE_LIBELF})
