# The extension module. This also works as a project of its own, on a library that is already built:
#   pip install . -Ccmake.source-dir=python -Ccmake.define.bintally_DIR=$PWD/build
cmake_minimum_required(VERSION 3.22)
project(bintally_python LANGUAGES C)

if(NOT TARGET bintally::static)
  find_package(bintally REQUIRED)
  add_subdirectory(../src/uhi uhi)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(_native MODULE ${sources})
set_target_properties(_native PROPERTIES SUFFIX .abi3.so C_STANDARD 11 C_VISIBILITY_PRESET hidden)
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set_target_properties(_native PROPERTIES SUFFIX .${Python_SOABI}.so)
  target_compile_definitions(_native PRIVATE BINTALLY_FREE_THREADED)
endif()
target_link_libraries(_native PRIVATE bintally_uhi bintally::static Python::NumPy)
# The CUDA runtime inside must not be taken for that of PyTorch or CuPy.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
install(TARGETS _native DESTINATION bintally COMPONENT python EXCLUDE_FROM_ALL)
