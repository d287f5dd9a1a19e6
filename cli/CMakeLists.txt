add_executable(bintally_cli
  companion.c made_up.c main.c numbers.cpp option_values.c options.c pool.c region.c report.c
  source.c survey.c
  commands/bench.c commands/bench_hist.c commands/bench_sort.c commands/count.c commands/generate.c
  commands/hist.c commands/hist_axis.c commands/hist_fill.c commands/info.c commands/levels.c
  commands/sort.c commands/stats.c
  formats/columns.c formats/npy.c formats/plain.c formats/png.c formats/raw.c formats/reader.c
  formats/text.c
  output/array.c output/bins.c output/canvas.c output/cells.c output/file.c output/heat_map.c
  output/npy.c output/plot.c output/png.c output/table.c output/tallies.c)
set_target_properties(bintally_cli PROPERTIES OUTPUT_NAME bintally)
target_include_directories(bintally_cli PRIVATE .)
target_link_libraries(bintally_cli PRIVATE bintally_bench)

find_package(PNG QUIET)
if(PNG_FOUND)
  target_compile_definitions(bintally_cli PRIVATE HAVE_LIBPNG)
  target_link_libraries(bintally_cli PRIVATE PNG::PNG)
else()
  message(STATUS "bintally: libpng was not found, so PNG files cannot be read or written")
endif()

install(TARGETS bintally_cli)
