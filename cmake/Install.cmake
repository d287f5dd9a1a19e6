# Installs the libraries, with a CMake package and a pkg-config file that work wherever they are put.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bintally)

install(TARGETS bintally_static bintally_shared EXPORT bintally)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT bintally NAMESPACE bintally:: FILE bintallyConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(bintallyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bintallyConfigVersion.cmake DESTINATION ${package_dir})

list(TRANSFORM BINTALLY_DEPENDENCIES REPLACE "^([^/]+)$" "-l\\1" OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bintally.pc.in bintally.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bintally.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
