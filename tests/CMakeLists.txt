find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

add_library(bintally_test_support STATIC
  support/exact_sum.c support/filter_oracle.c support/harness.c support/keys.c support/ledger.c
  support/lines.c support/oracle.c support/statistics_oracle.c support/values.c
  support/whole_numbers.c)
target_include_directories(bintally_test_support PUBLIC support)
target_include_directories(bintally_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(bintally_test_support PUBLIC bintally_support ${CMOCKA_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS library/*/test_*.c library/*/test_*.cu)
if(NOT BINTALLY_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "[.]cu$")
endif()
foreach(source ${sources})
  string(REGEX REPLACE ".*/test_([a-z_]+)[.].*" "\\1" name ${source})
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE bintally_test_support)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
set_tests_properties(slow PROPERTIES LABELS slow)

if(BINTALLY_HAS_MPI)
  add_subdirectory(mpi)
endif()
