# `cpack` in the build folder writes a .deb. Each part installs its own files.
install(FILES LICENSE DESTINATION share/doc/heddle RENAME copyright)
install(FILES README.md DESTINATION share/doc/heddle)
install(DIRECTORY docs DESTINATION share/doc/heddle)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_CONTACT "The Heddle contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Heddle runs an unmodified C or C++ test under every thread schedule and weak-memory
behaviour, and reports each bug with a minimal script that replays it.")
set(CPACK_RESOURCE_FILE_LICENSE "${Heddle_SOURCE_DIR}/LICENSE")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | clang")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gdb")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
