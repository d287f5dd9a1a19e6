# Saved histograms. This is linked into the tool and the Python extension, and is not installed.
add_library(bintally_uhi STATIC base64.c document.c labels.c read.c read_axes.c read_cells.c
  storages.c write.c)
set_target_properties(bintally_uhi PROPERTIES
  C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(bintally_uhi PUBLIC ..)
target_link_libraries(bintally_uhi PUBLIC bintally::static)
