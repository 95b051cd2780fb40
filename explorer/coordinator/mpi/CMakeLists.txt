find_package(TBB REQUIRED)

heddle_component(heddle_cluster heddle_coordinator)
target_link_libraries(heddle_cluster PRIVATE MPI::MPI_C TBB::tbb)
target_compile_definitions(heddle_cluster PRIVATE OMPI_SKIP_MPICXX)
