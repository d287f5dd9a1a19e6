add_library(bintally_test_ranks STATIC ranks.c)
target_link_libraries(bintally_test_ranks PUBLIC bintally_test_support bintally::mpi_static)

function(add_mpi_test name)
  add_executable(test_mpi_${name} test_${name}.c)
  target_link_libraries(test_mpi_${name} PRIVATE bintally_test_ranks bintally_support)
  set_target_properties(test_mpi_${name} PROPERTIES OUTPUT_NAME test_${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  foreach(ranks ${ARGN})
    add_test(NAME mpi_${name}_${ranks}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/launch ${ranks} $<TARGET_FILE:test_mpi_${name}>)
    set_tests_properties(mpi_${name}_${ranks} PROPERTIES
      ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE} RUN_SERIAL ON TIMEOUT 600)
  endforeach()
endfunction()

foreach(name arrays failures filters reductions sort)
  add_mpi_test(${name} 1 2 3 7)
endforeach()
add_mpi_test(slow 3)
set_tests_properties(mpi_slow_3 PROPERTIES LABELS slow)
