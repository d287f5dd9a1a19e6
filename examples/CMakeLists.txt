set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name counting_sort image_histogram)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE bintally::static)
endforeach()

if(BINTALLY_HAS_MPI)
  foreach(name distributed_correlation hybrid_histogram)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE bintally::mpi_static OpenMP::OpenMP_C)
  endforeach()
endif()
