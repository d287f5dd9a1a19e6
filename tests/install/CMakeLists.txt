# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
find_package(bintally 0.1 REQUIRED)

configure_file(consumer.c consumer.cpp COPYONLY)
add_executable(from_c consumer.c)
add_executable(from_cxx ${PROJECT_BINARY_DIR}/consumer.cpp)
target_link_libraries(from_c PRIVATE bintally::static)
target_link_libraries(from_cxx PRIVATE bintally::bintally)
