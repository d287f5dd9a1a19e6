# Languages, and the flags that all targets share.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
enable_language(CXX)

# The GPUs at hand. The kernels need compute capability 8.0.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE capabilities ERROR_QUIET)
string(REGEX MATCHALL "([89]|[1-9][0-9])\\.[0-9]" capabilities "${capabilities}")
string(REPLACE "." "" architectures "${capabilities}")
list(REMOVE_DUPLICATES architectures)

set(BINTALLY_HAS_CUDA OFF)
set(wants_cuda ${BINTALLY_CUDA})
if(wants_cuda AND BINTALLY_CUDA_NEEDS_GPU AND NOT architectures)
  message(STATUS "bintally: there is no GPU, so the CUDA back end is left out")
  set(wants_cuda OFF)
endif()
if(wants_cuda)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(wants_cuda AND CMAKE_CUDA_COMPILER)
  set(BINTALLY_HAS_CUDA ON)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    if(NOT architectures)
      set(architectures 80-real 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPUs to build for")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.0 REQUIRED)
  message(STATUS "bintally: CUDA back end for architectures ${CMAKE_CUDA_ARCHITECTURES}")
elseif(wants_cuda)
  message(STATUS "bintally: nvcc was not found, so the CUDA back end is left out")
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

if(BINTALLY_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
set(BINTALLY_HAS_MPI OFF)
if(BINTALLY_MPI AND MPI_C_FOUND)
  set(BINTALLY_HAS_MPI ON)
elseif(BINTALLY_MPI)
  message(STATUS "bintally: MPI was not found, so libbintally_mpi and bintally-mpi are left out")
endif()

add_compile_definitions(_DEFAULT_SOURCE _FILE_OFFSET_BITS=64)
# Contraction would let the CPU and the GPU round differently. Without traps, compilers may
# vectorise comparisons; no value changes.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off;-fno-trapping-math;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:CUDA>:$<$<NOT:$<BOOL:$<TARGET_PROPERTY:BINTALLY_PEER>>>:-fmad=false>;-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
if(BINTALLY_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
if(BINTALLY_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${BINTALLY_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${BINTALLY_SANITIZE})
endif()
