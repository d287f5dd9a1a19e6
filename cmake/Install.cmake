# Installs the libraries, with a CMake package and a pkg-config file that work wherever they are put.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bintally)

install(TARGETS bintally_static bintally_shared EXPORT bintally)
install(FILES include/bintally.h include/bintally_tuning.h TYPE INCLUDE)
if(BINTALLY_HAS_MPI)
  install(TARGETS bintally_mpi_static bintally_mpi_shared EXPORT bintally)
  install(FILES include/bintally_mpi.h TYPE INCLUDE)
  configure_file(cmake/bintally-mpi.pc.in bintally-mpi.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/bintally-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
install(EXPORT bintally NAMESPACE bintally:: FILE bintallyConfig.cmake DESTINATION ${package_dir})
export(EXPORT bintally NAMESPACE bintally:: FILE bintallyConfig.cmake)
write_basic_package_version_file(bintallyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bintallyConfigVersion.cmake DESTINATION ${package_dir})

list(TRANSFORM BINTALLY_DEPENDENCIES REPLACE "^([^/]+)$" "-l\\1" OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bintally.pc.in bintally.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bintally.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
