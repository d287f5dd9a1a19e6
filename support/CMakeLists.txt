# Data generators, the plain reference and timers, for the tool's `bench`, the scoreboard and the tests.
add_library(bintally_support OBJECT host.c timing.c)
target_include_directories(bintally_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bintally_support PUBLIC bintally::static PRIVATE OpenMP::OpenMP_C)
if(BINTALLY_HAS_CUDA)
  target_sources(bintally_support PRIVATE gpu.cu)
  target_compile_definitions(bintally_support PUBLIC BENCH_HAS_CUDA)
endif()
