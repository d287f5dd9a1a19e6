#include "commands/synthetic.h"

#include <float.h>

const option synthetic_options[] = {
    {"--range", "LO:HI", "both ends included; by default all of an integer type, or 0:1",
     SETS(synthetic_settings, range)},
    {"--dist", "D", "uniform, constant, normal, zipf or sorted", SETS(synthetic_settings, dist),
     .fallback = "uniform",
     .choices = (const char *const[]){"uniform", "constant", "normal", "zipf", "sorted", NULL}},
    {"--seed", "S", "a whole number", SETS(synthetic_settings, seed), .most = INT64_MAX,
     .fallback = "0"},
    {0}};

static void set_integer_range(workload *load, const char *range) {
    const int bits = load->type == BTY_BOOL ? 1 : 8 * (int)bty_type_size(load->type);
    const i128 least = is_signed_type(load->type) ? -((i128)1 << (bits - 1)) : 0;
    const i128 most = least + ((i128)1 << bits) - 1;
    number lo = {true, least, 0};
    number hi = {true, most, 0};
    if (range)
        range_option(range, &lo, &hi);
    char texts[2][NUMBER_CHARS];
    if (!lo.is_integer || !hi.is_integer || lo.integer < least || hi.integer > most)
        misuse("--range is %s, but %s holds whole numbers from %s to %s", range,
               bty_type_name(load->type), format_integer(least, texts[0]),
               format_integer(most, texts[1]));
    load->first = (uint64_t)lo.integer;
    load->span = (uint64_t)(hi.integer - lo.integer);
}

static void set_real_range(workload *load, const char *range) {
    const double greatest[] = {65504, 0x1.fep127, FLT_MAX, DBL_MAX};
    number lo = {.real = 0};
    number hi = {.real = 1};
    if (range)
        range_option(range, &lo, &hi);
    if (fmax(-lo.real, hi.real) > greatest[load->type - BTY_F16])
        misuse("--range is %s, but %s reaches only %g", range, bty_type_name(load->type),
               greatest[load->type - BTY_F16]);
    load->lo = lo.real;
    load->hi = hi.real;
}

workload workload_for(const synthetic_settings *given, bty_type usual) {
    workload load = {(distribution)given->dist, given->type ? given->type : usual,
                     (uint64_t)given->seed, .length = given->length};
    (is_float_type(load.type) ? set_real_range : set_integer_range)(&load, given->range);
    return load;
}
