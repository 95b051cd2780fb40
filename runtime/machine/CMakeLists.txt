find_package(Boost 1.74 REQUIRED)
find_library(HEDDLE_BOOST_CONTEXT libboost_context.a REQUIRED HINTS ${Boost_LIBRARY_DIRS})

heddle_component(heddle_machine heddle_audit heddle_dead_values heddle_fmt Boost::headers ${HEDDLE_BOOST_CONTEXT})
file(GLOB parts CONFIGURE_DEPENDS ../arch/x86_64/*.cpp ../host/*.cpp ../loops/*.cpp ../memory/*.cpp ../objects/*.cpp ../scripted/*.cpp)
target_sources(heddle_machine PRIVATE ${parts})
# Call chains are walked by frame pointer, hooks tell their caller by return address, and the guard of a
# local static is itself a hook.
target_compile_options(heddle_machine PUBLIC -fno-threadsafe-statics -fcf-protection=none
                       PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls -Wno-invalid-offsetof)
# One unit lets the compiler inline along the path of a step. gcc 12 sees unset strings in designated
# initialisers where there are none.
set_target_properties(heddle_machine PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(heddle_machine PUBLIC -O2 -fno-plt -march=x86-64-v2 -fno-tree-slp-vectorize $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
