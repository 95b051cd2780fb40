heddle_component(heddle_audit heddle_elf)
target_sources(heddle_audit PRIVATE ../../arch/x86_64/audit/raw_instructions.cpp)
