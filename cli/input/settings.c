#include "input/settings.h"

#define READS(field) SETS(read_settings, field)

const option format_options[] = {
    {"", NULL, NULL, READS(files)},
    {"-c", "COL", "this column, channel, field or member, by name or number", READS(columns),
     .most = BTY_MAX_AXES},
    {"--dtype", "T", "for raw files: bool, u8, i8 ... i64, f16, bf16, f32, f64; big-endian: u16be",
     READS(raw)},
    {"--nodata", "V|none", "the value that marks missing samples, in place of a GeoTIFF's own",
     READS(nodata)},
    {"--na", "TEXT", "text that stands for a missing value; may be repeated", READS(na)},
    {"--sep", "S", "what parts a table's columns: a character, tab, space, spaces or none",
     READS(separator)},
    {"--decimal", "MARK", ". or , where a table leaves it in doubt", READS(decimal)},
    {"--header", "LINE", "the line of a table's column names, or none", READS(header)},
    {"--footer", "N", "pass over a table's last N rows; 0 counts even a row of totals",
     READS(footer), .most = 1000, .absent = FIND_TOTALS},
    {"--encoding", "E", "of text that is not UTF-8, such as latin1 or utf-16", READS(encoding)},
    {"--no-comments", NULL, "a line that starts with # is a row like any other",
     READS(no_comments)},
    {0}};

const option input_options[] = {
    {.group = format_options}, GROUP(read_settings, device, device_options), {0}};
