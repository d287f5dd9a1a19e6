# libbintally. The static and the shared library are made of the same objects.

set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
include_directories(${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})

if(BINTALLY_HAS_CUDA)
  add_compile_definitions(BTY_HAS_CUDA)
endif()

# The sources are found by their folders, so a new operation needs only its name here.
foreach(module base device array scan reduce histogram sort select image filter window group)
  file(GLOB_RECURSE found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${module}/*.c ${module}/*.cu)
  list(APPEND sources ${found})
endforeach()

# Moves the sources whose paths match a pattern to a list of their own.
macro(set_apart list pattern)
  set(${list} ${sources})
  list(FILTER ${list} INCLUDE REGEX ${pattern})
  list(FILTER sources EXCLUDE REGEX ${pattern})
endmacro()

set_apart(cuda_sources "[.]cu$")
set_apart(without_cuda "/cuda/")
set_apart(binner_planner "/binner_plan[.]c$")
set_apart(byte_kernels "_avx512[.]c$")
set_apart(vector_kernels "/kernels/partition[.]c$")
set_apart(class_kernels "/kernels/bin[.]c$")
set_apart(wide_key_kernels "^select/cpu/kernels/keys[.]c$")
set_apart(key_kernels "/kernels/(few_values|keys|lines|selection_network|small_medians)[.]c$")
set_apart(real_kernels "^filter/cpu/kernels/")
set_apart(kernels "/kernels/")

set(objects)
macro(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

# Compiles sources once for each value of a macro, and with the flags of any further targets.
macro(add_variants name files macro values)
  foreach(value ${values})
    add_objects(${name}_${value} ${files})
    target_compile_definitions(${name}_${value} PRIVATE ${macro}=${value})
    if(${macro} STREQUAL BTY_CLASS_NAME)
      string(TOUPPER ${value} upper)
      target_compile_definitions(${name}_${value} PRIVATE BTY_CLASS=BTY_CLASS_${upper})
    endif()
    target_link_libraries(${name}_${value} PRIVATE ${ARGN})
  endforeach()
endmacro()

# Compiles the CPU kernels for one instruction set, with the given flags.
macro(add_kernels isa)
  set(flags bintally_${isa}_flags)
  add_library(${flags} INTERFACE)
  target_compile_definitions(${flags} INTERFACE BTY_ISA_NAME=${isa})
  target_compile_options(${flags} INTERFACE ${ARGN})
  # GCC 12 otherwise omits vzeroupper after some calls, which slows all later SSE code, the user's too.
  target_compile_options(${flags} INTERFACE $<$<COMPILE_LANG_AND_ID:C,GNU>:-fno-ipa-ra>)
  add_objects(bintally_${isa} ${kernels})
  target_link_libraries(bintally_${isa} PRIVATE ${flags})
  add_variants(bintally_${isa} "${class_kernels}" BTY_CLASS_NAME "i32;i64;f32;f64" ${flags})
  add_variants(bintally_${isa}_keys "${key_kernels}" BTY_KEY_BYTES "1;2;4;8" ${flags})
  add_variants(bintally_${isa}_wide_keys "${wide_key_kernels}" BTY_KEY_BYTES "4;8" ${flags})
  add_variants(bintally_${isa}_reals "${real_kernels}" BTY_REAL_BYTES "4;8" ${flags})
endmacro()

add_objects(bintally_common ${sources})
target_compile_definitions(bintally_common PRIVATE BTY_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(bintally_common PRIVATE OpenMP::OpenMP_C)
add_variants(bintally_binner ${binner_planner} BTY_CLASS_NAME "i32;i64;f32;f64")

add_kernels(portable)
if(BINTALLY_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(bintally_common PRIVATE BTY_X86_KERNELS)
  # device/cpu/isa.c checks for the same features. Generic tuning would make GCC avoid gathers.
  add_kernels(avx2 -mavx2 -mbmi2 -mfma -mtune=skylake)
  add_kernels(avx512 -mavx512bw -mavx512dq -mavx512vl -mbmi2 -mfma
              -mprefer-vector-width=512 -mtune=icelake-server)
  set_source_files_properties(${byte_kernels} PROPERTIES COMPILE_OPTIONS
    "-mavx512vbmi;-mavx512vbmi2;-mavx512bitalg;-mgfni")
  target_sources(bintally_avx2 PRIVATE ${vector_kernels})
  target_sources(bintally_avx512 PRIVATE ${vector_kernels} ${byte_kernels})
endif()

if(BINTALLY_HAS_CUDA)
  add_objects(bintally_cuda ${cuda_sources})
  # These keep the library free of the C++ runtime.
  target_compile_options(bintally_cuda PRIVATE -Xcompiler=-fno-exceptions,-fno-threadsafe-statics)
  # Uncompressed, the kernels would be most of the library's size.
  target_compile_options(bintally_cuda PRIVATE -Xfatbin=-compress-all)
else()
  target_sources(bintally_common PRIVATE ${without_cuda})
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
