# libbintally. The static and the shared library are made of the same objects.

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
include_directories(${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

set(objects)
macro(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

# Compiles a source once for each class of samples in core/types.h.
macro(add_class_objects name source)
  foreach(class i32 i64 f32 f64)
    string(TOUPPER ${class} upper)
    add_objects(${name}_${class} ${source})
    target_compile_definitions(${name}_${class} PRIVATE BTY_CLASS=BTY_CLASS_${upper}
                                                        BTY_CLASS_NAME=${class})
    target_link_libraries(${name}_${class} PRIVATE ${ARGN})
  endforeach()
endmacro()

# Compiles the CPU kernels for one instruction set, with the given flags.
macro(add_kernels isa)
  add_library(bintally_${isa}_flags INTERFACE)
  target_compile_definitions(bintally_${isa}_flags INTERFACE BTY_ISA_NAME=${isa})
  target_compile_options(bintally_${isa}_flags INTERFACE ${ARGN})
  add_objects(bintally_${isa}
    cpu/kernels/cells.c cpu/kernels/count.c cpu/kernels/extremes.c cpu/kernels/lanes.c
    cpu/kernels/load.c cpu/kernels/look_up.c cpu/kernels/network.c cpu/kernels/produce.c
    cpu/kernels/table.c cpu/kernels/weights.c)
  target_link_libraries(bintally_${isa} PRIVATE bintally_${isa}_flags)
  add_class_objects(bintally_${isa} cpu/kernels/bin.c bintally_${isa}_flags)
  foreach(bytes 1 2 4 8)
    add_objects(bintally_${isa}_keys_${bytes} cpu/kernels/keys.c)
    target_compile_definitions(bintally_${isa}_keys_${bytes} PRIVATE BTY_KEY_BYTES=${bytes})
    target_link_libraries(bintally_${isa}_keys_${bytes} PRIVATE bintally_${isa}_flags)
  endforeach()
  foreach(bytes 4 8)
    add_objects(bintally_${isa}_filters_${bytes}
      cpu/kernels/fft.c cpu/kernels/fft_guard.c cpu/kernels/filter.c)
    target_compile_definitions(bintally_${isa}_filters_${bytes} PRIVATE BTY_REAL_BYTES=${bytes})
    target_link_libraries(bintally_${isa}_filters_${bytes} PRIVATE bintally_${isa}_flags)
  endforeach()
endmacro()

add_objects(bintally_common
  api/add.c api/arguments.c api/axis.c api/context.c api/distinct.c api/events.c api/expand.c
  api/export.c api/fill.c api/fill_on.c api/filter.c api/filter_apply.c api/filter_plan.c api/filter_staged.c
  api/histogram.c api/import.c api/interpolate.c api/levels.c
  api/memory.c api/minmax.c api/names.c api/otsu.c
  api/placement.c api/quantiles.c api/read.c api/rules.c api/scan.c api/selection.c api/sort.c
  api/sort_stages.c api/sum.c api/tallies.c api/tuning.c api/work.c
  core/axis.c core/context.c core/edges.c core/extremes.c core/layout.c core/rule.c core/sums.c
  core/threads.c core/tiling.c core/wide_float.c
  cpu/backend.c cpu/distinct.c cpu/expand.c cpu/extremes.c cpu/fill.c cpu/fill_buckets.c
  cpu/fill_cache.c cpu/fill_flush.c cpu/fill_lanes.c cpu/fill_plan.c cpu/filter.c
  cpu/filter_fft.c cpu/filter_roots.c cpu/filter_tiles.c cpu/gather.c cpu/isa.c cpu/levels.c
  cpu/radix.c cpu/radix_halves.c cpu/radix_leaf.c cpu/radix_pass.c cpu/runs.c cpu/scan.c
  cpu/selection.c cpu/shares.c cpu/survey.c)
target_compile_definitions(bintally_common PRIVATE BTY_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(bintally_common PRIVATE OpenMP::OpenMP_C)
add_class_objects(bintally_rule core/rule_plan.c)

add_kernels(portable)
if(BINTALLY_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(bintally_common PRIVATE BTY_X86_KERNELS)
  # cpu/isa.c checks for the same features. Generic tuning would make GCC avoid gathers.
  add_kernels(avx2 -mavx2 -mbmi2 -mfma -mtune=skylake)
  add_kernels(avx512 -mavx512bw -mavx512dq -mavx512vl -mbmi2 -mfma
              -mprefer-vector-width=512 -mtune=icelake-server)
  set(byte_kernels cpu/kernels/bytes_avx512.c cpu/kernels/look_up_avx512.c)
  set_source_files_properties(${byte_kernels} PROPERTIES COMPILE_OPTIONS
    "-mavx512vbmi;-mavx512vbmi2;-mavx512bitalg;-mgfni")
  target_sources(bintally_avx2 PRIVATE cpu/kernels/partition.c)
  target_sources(bintally_avx512 PRIVATE cpu/kernels/partition.c ${byte_kernels})
endif()

if(BINTALLY_HAS_CUDA)
  add_objects(bintally_cuda
    cuda/distinct.cu cuda/expand.cu cuda/extremes.cu cuda/fill.cu cuda/fill_batches.cu
    cuda/fill_pairs.cu cuda/fill_patterns.cu cuda/fill_plan.cu cuda/fill_vectors.cu
    cuda/fill_weights.cu
    cuda/filter_direct.cu cuda/filter_fft.cu cuda/gather.cu
    cuda/levels.cu cuda/partitions.cu cuda/radix.cu cuda/read.cu cuda/runtime.cu cuda/scan.cu
    cuda/selection.cu cuda/staging.cu cuda/strategies.cu cuda/streams.cu cuda/survey.cu
    cuda/walk.cu)
  # These keep the library free of the C++ runtime.
  target_compile_options(bintally_cuda PRIVATE -Xcompiler=-fno-exceptions,-fno-threadsafe-statics)
else()
  target_sources(bintally_common PRIVATE cuda/absent.c)
endif()

add_library(bintally_static STATIC ${objects})
add_library(bintally_shared SHARED ${objects})
foreach(library bintally_static bintally_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME bintally LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# Plain files and names, so that the installed package needs no other package.
set(BINTALLY_DEPENDENCIES ${OpenMP_C_LIBRARIES} pthread m)
if(BINTALLY_HAS_CUDA)
  list(PREPEND BINTALLY_DEPENDENCIES ${CUDA_cudart_static_LIBRARY})
  list(APPEND BINTALLY_DEPENDENCIES dl rt)
endif()
set(BINTALLY_DEPENDENCIES ${BINTALLY_DEPENDENCIES} PARENT_SCOPE)
target_link_libraries(bintally_static INTERFACE ${BINTALLY_DEPENDENCIES})
target_link_libraries(bintally_shared PRIVATE ${BINTALLY_DEPENDENCIES})
target_link_options(bintally_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(bintally_static PROPERTIES EXPORT_NAME static)
set_target_properties(bintally_shared PROPERTIES EXPORT_NAME bintally VERSION ${PROJECT_VERSION}
                                                 SOVERSION 0)
add_library(bintally::static ALIAS bintally_static)
add_library(bintally::bintally ALIAS bintally_shared)
