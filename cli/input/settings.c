#include "input/settings.h"

#define READS(field) SETS(read_settings, field)

void check_one_column(const read_settings *given) {
    if (given->columns.count > 1)
        misuse("-c is given %d times, but this command takes one column", given->columns.count);
}

const option format_options[] = {
    {"", NULL, NULL, READS(files)},
    {"-c", "COL", "this column, channel, field or member, by name or number", READS(columns),
     .most = BTY_MAX_AXES},
    {"--dtype", "T", "for raw files: bool, u8, i8 ... i64, f16, bf16, f32, f64; big-endian: u16be",
     READS(raw), .words = "bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32 or f64"},
    {"--nodata", "V|none", "the value that marks missing samples, in place of a GeoTIFF's own",
     READS(nodata)},
    {"--na", "TEXT", "text that stands for a missing value; may be repeated", READS(na)},
    {"--sep", "S", "what parts a table's columns: a character, tab, space, spaces or none",
     READS(separator), .words = "comma, semicolon, tab, space, spaces or none"},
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

const option group_options[] = {{"--by", "COL",
                                 "take each value of this column apart; may be repeated", READS(by),
                                 .most = MAX_GROUP_COLUMNS},
                                {0}};

const option text_options[] = {
    {"--text", NULL, "take the column as it is spelt, even if it holds numbers", READS(text)},
    {"--lines", NULL, "take each whole line as text, even if it holds numbers", READS(lines)},
    {0}};
