# The native half of the scoreboard.

find_package(Boost 1.74 REQUIRED)
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_library(FFTW_LIBRARY fftw3f REQUIRED)
find_package(hwy REQUIRED)
add_library(bintally_scoreboard MODULE peers/boost.cpp peers/fftw.c peers/vqsort.cpp
                                       peers/zstd.c)
target_link_libraries(bintally_scoreboard PRIVATE bintally_support Boost::headers ${ZSTD_ARCHIVE}
                                                  ${FFTW_LIBRARY} hwy::hwy hwy::hwy_contrib)
# Exports the whole API, so that Python times the library and its peers on one CUDA runtime.
target_link_options(bintally_scoreboard PRIVATE
  LINKER:--exclude-libs,libzstd.a:libcudart_static.a
  LINKER:--whole-archive,$<TARGET_FILE:bintally_static>,--no-whole-archive)
# Peers get the compiler's best, where the library itself must keep to exact arithmetic.
set_target_properties(bintally_scoreboard PROPERTIES BINTALLY_PEER ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(peers/boost.cpp peers/fftw.c PROPERTIES COMPILE_OPTIONS
    "-march=x86-64-v3;-ffp-contract=fast;-funroll-loops")
endif()
if(BINTALLY_HAS_CUDA)
  target_sources(bintally_scoreboard PRIVATE peers/cub.cu)
endif()
