# libbintally_mpi, which stands on the public API and on src/base. libbintally hides the latter, so
# what is needed of it is compiled in here too.

set(CMAKE_C_VISIBILITY_PRESET hidden)
add_library(bintally_mpi_objects OBJECT
  agree.c arrays.c distinct.c exchange.c filter.c groups.c halo.c histogram.c memory.c node.c
  quantiles.c range.c scan.c sort.c sort_counts.c sort_exchange.c splitters.c team.c tree.c
  ../base/arena.c ../base/context.c ../base/options.c)
target_include_directories(bintally_mpi_objects PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bintally_mpi_objects PRIVATE MPI::MPI_C)
set_source_files_properties(node.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(bintally_mpi_${kind} ${type} $<TARGET_OBJECTS:bintally_mpi_objects>)
  set_target_properties(bintally_mpi_${kind} PROPERTIES OUTPUT_NAME bintally_mpi LINKER_LANGUAGE C)
  # Plain files and folders, so that the installed package needs no other package.
  target_include_directories(bintally_mpi_${kind} SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
  target_link_libraries(bintally_mpi_${kind} PUBLIC bintally_${kind} ${MPI_C_LIBRARIES})
endforeach()
set_target_properties(bintally_mpi_static PROPERTIES EXPORT_NAME mpi_static)
set_target_properties(bintally_mpi_shared PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION}
                                                     SOVERSION 0 INSTALL_RPATH $ORIGIN)
add_library(bintally::mpi_static ALIAS bintally_mpi_static)
add_library(bintally::mpi ALIAS bintally_mpi_shared)
