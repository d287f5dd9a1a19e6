/* The options of all commands. Each command lists those that it takes. */
#ifndef CLI_APP_OPTIONS_H
#define CLI_APP_OPTIONS_H

#include "app/numbers.h"
#include "app/report.h"
#include "workload.h"

/* Values are as typed, or NULL if not given. A flag's value is its own name. */
typedef struct axis_options {
    const char *bins, *width, *edges, *range, *log, *wrap;
} axis_options;

typedef struct options {
    axis_options axis;                      /* given for no column in particular */
    axis_options column_axes[BTY_MAX_AXES]; /* given as COL=VALUE */
    const char *columns[BTY_MAX_AXES];
    int column_count;
    const char *weight, *mask, *crop, *cumulative, *density;
    const char *dtype, *per, *output, *format, *device, *threads;
    const char *n, *dist, *seed, *strategy, *grid, *block, *coarsen;
    const char *top, *percentiles, *method, *otsu, *argsort, *reverse, *clip;
    const char *taps, *mode, *constant, *origin, *axis_number;
    const char *nodata, *separator, *decimal, *header, *footer, *encoding, *no_comments;
    const char *like, *log_counts, *error_bars;
    const char *range_block, *count_block, *scan_block, *fill_block;
    const char **na;
    int na_count;
    const char **files;
    int file_count;
} options;

/* `accepted` is the command's option names, each between spaces. Returns false if --help is among
 * the arguments. Names cannot be abbreviated, so that a new option never breaks an old script. */
bool parse_options(const char *command, const char *accepted, int argc, char **argv, options *out);
void release_options(options *given);

/* These exit with a usage error that names `option` if the text is not what they take. */

/* A whole number from least to most, also written as 1e6 or 2^20. NULL gives `absent`. */
int64_t count_option(const char *option, const char *text, int64_t least, int64_t most,
                     int64_t absent);
number number_option(const char *option, const char *begin, const char *end);
/* The index of the text, in any letter case, in a list that ends with NULL. */
int choice_option(const char *option, const char *text, const char *const *choices);
void range_option(const char *text, number *lo, number *hi);
bty_type dtype_option(const char *text);
/* The same, or one that ends in "be" or "le" for its byte order. */
bty_type stored_dtype_option(const char *text);
bool is_big_endian(const char *dtype);
distribution dist_option(const char *text);

/* Percentages such as 50,99.9, exactly and as the library's quantiles take them. */
typedef struct percentile_list {
    int count;
    bty_fraction *fractions;
    bty_fraction_scale *scales;
    char **names; /* the numbers as decimals */
} percentile_list;

percentile_list percentiles_option(const char *option, const char *text);
void free_percentiles(const percentile_list *list);

bool per_file(const options *given);
bool per_page(const options *given);
/* For commands whose --per takes nothing else. */
void check_per_file_or_page(const options *given);

bty_device device_option(const options *given);
/* A context with the device, threads and GPU settings that the options ask for. */
bty_context *open_context(const options *given);
void tune(bty_context *context, const char *name, const char *value);
/* The GPU that --device names, or else this rank's. */
int gpu_option(const options *given);

#endif
