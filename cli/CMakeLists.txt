# Everything but main(), which the fuzzers replace.
add_library(bintally_tool OBJECT
  cleanup.c companion.c distinct.c inputs.c made_up.c manual.c numbers.cpp option_values.c options.c pool.c progress.c
  ranks.c region.c report.c source.c survey.c taps.c temporary.c tool.c unpacker.c encoding.c utf8.c
  commands/bench.c commands/bench_checks.c commands/bench_correlate.c commands/bench_hist.c commands/bench_sort.c
  commands/count.c commands/filter.c commands/generate.c commands/hist.c commands/hist_axis.c
  commands/hist_fill.c commands/info.c commands/levels.c commands/merge.c commands/sort.c commands/stats.c
  formats/columns.c formats/elements.c formats/jpeg.c formats/metadata.c formats/nodata.c formats/npy.c formats/npz.c
  formats/plain.c formats/png.c formats/pnm.c formats/raw.c formats/reader.c formats/text.c
  formats/tiff.c formats/unread.c formats/wav.c formats/wav_chunks.c
  output/array.c output/bins.c output/canvas.c output/cells.c output/estimates.c output/file.c
  output/heat_map.c output/heritage.c
  output/marks.c output/npy.c output/plot.c output/png.c output/result.c output/svg.c output/svg_axes.c
  output/table.c output/tallies.c output/tiff.c
  output/wav.c
  saved/json_read.c saved/json_write.c saved/saved.c
  table/cells.c table/faults.c table/footer.c table/header.c table/layout.c table/numerals.c
  table/piece.c table/plain_rows.c table/sample.c table/style.c table/units.c)
target_include_directories(bintally_tool PUBLIC .)
target_link_libraries(bintally_tool PUBLIC bintally_bench bintally_uhi OpenMP::OpenMP_C)

# Each file library is optional. Its arguments are pkg-config's names for it.
find_package(PkgConfig QUIET)
macro(use_if_found library formats)
  if(PKG_CONFIG_FOUND AND NOT ${library} IN_LIST BINTALLY_WITHOUT)
    pkg_check_modules(${library} QUIET IMPORTED_TARGET ${ARGN})
  endif()
  if(TARGET PkgConfig::${library})
    string(TOUPPER HAVE_${library} definition)
    target_compile_definitions(bintally_tool PUBLIC ${definition})
    target_link_libraries(bintally_tool PUBLIC PkgConfig::${library})
  else()
    message(STATUS "bintally: without ${library}, the tool leaves out ${formats}")
  endif()
endmacro()

use_if_found(libpng "PNG" libpng)
use_if_found(libjpeg "JPEG" libjpeg)
use_if_found(libtiff "TIFF" libtiff-4 expat zlib)
use_if_found(libsndfile "WAV" sndfile)
use_if_found(libarchive "gzip, zstd, xz and .npz" libarchive zlib)
if(TARGET PkgConfig::libtiff)
  target_sources(bintally_tool PRIVATE formats/tiff_checksum.c formats/tiff_handle.c formats/tiff_ome.c
    formats/tiff_pages.c formats/tiff_stacks.c formats/tiff_tags.c output/tiff_tags.c)
endif()

add_executable(bintally_cli main.c)
set_target_properties(bintally_cli PROPERTIES OUTPUT_NAME bintally)
target_link_libraries(bintally_cli PRIVATE bintally_tool bintally_bench)
install(TARGETS bintally_cli)
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET bintally_cli POST_BUILD COMMAND bintally_cli --man > ${PROJECT_BINARY_DIR}/bintally.1)
  install(FILES ${PROJECT_BINARY_DIR}/bintally.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(BINTALLY_HAS_MPI)
  add_executable(bintally_mpi_cli mpi/bench.c mpi/main.c mpi/slices.c mpi/sort_and_filter.c mpi/world.c)
  set_target_properties(bintally_mpi_cli PROPERTIES OUTPUT_NAME bintally-mpi)
  target_link_libraries(bintally_mpi_cli PRIVATE bintally_tool bintally_bench bintally::mpi_static)
  install(TARGETS bintally_mpi_cli)
endif()
