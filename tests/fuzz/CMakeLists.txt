add_executable(fuzz_parsers parsers.c)
target_link_libraries(fuzz_parsers PRIVATE bintally_tool bintally_support)
# Coverage of the kernels would only slow the search down.
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  target_compile_options(bintally_tool PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(bintally_uhi PRIVATE -fsanitize=fuzzer-no-link)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/histogram/import.c TARGET_DIRECTORY bintally_common
                              PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()
target_include_directories(fuzz_parsers PRIVATE ${PROJECT_SOURCE_DIR}/src)
# The compiler must not assume that free() leaves the list of blocks alone.
target_compile_options(fuzz_parsers PRIVATE -fno-builtin)
target_link_options(fuzz_parsers PRIVATE
  LINKER:--wrap=_exit,--wrap=allocate,--wrap=reallocate,--wrap=copy_text,--wrap=calloc,--wrap=free)
