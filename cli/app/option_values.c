/* What the text of each option means. */
#include "app/options.h"
#include "pipeline/ranks.h"

#include "bintally_tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

number number_option(const char *option, const char *begin, const char *end) {
    begin += strspn(begin, " ");
    while (end > begin && end[-1] == ' ')
        end--;
    number value;
    if (begin >= end || scan_number(begin, end, &value) != end || isnan(value.real))
        misuse("%s: '%.*s' is not a number", option, (int)(end > begin ? end - begin : 0), begin);
    if (!value.is_integer && value.real == floor(value.real) && fabs(value.real) < 0x1p63)
        value = (number){true, (int64_t)value.real, value.real};
    return value;
}

int64_t count_option(const char *option, const char *text, int64_t least, int64_t most,
                     int64_t absent) {
    if (!text)
        return absent;
    const bool power = strncmp(text, "2^", 2) == 0;
    number value = number_option(option, power ? text + 2 : text, text + strlen(text));
    if (power) {
        value.is_integer = value.is_integer && value.integer >= 0 && value.integer < 64;
        value.integer = value.is_integer ? (i128)1 << value.integer : 0;
    }
    if (!value.is_integer || value.integer < least || value.integer > most)
        misuse("%s is %s; it must be a whole number from %" PRId64 " to %" PRId64, option, text,
               least, most);
    return (int64_t)value.integer;
}

int choice_option(const char *option, const char *text, const char *const *choices) {
    char list[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0)
            return i;
        const size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    misuse("%s is '%s'; it must be one of %s", option, text, list);
}

void range_option(const char *text, number *lo, number *hi) {
    const char *colon = strchr(text, ':');
    if (!colon)
        misuse("--range is '%s'; write it as LO:HI", text);
    *lo = number_option("--range", text, colon);
    *hi = number_option("--range", colon + 1, text + strlen(text));
    if (is_less(*hi, *lo) || isinf(lo->real) || isinf(hi->real))
        misuse("--range is %s; LO and HI must be finite, and LO must not exceed HI", text);
}

bty_type dtype_option(const char *text) {
    static const char *const numpy_names[] = {"bool",     "uint8",   "int8",   "uint16", "int16",
                                              "uint32",   "int32",   "uint64", "int64",  "float16",
                                              "bfloat16", "float32", "float64"};
    const char *names[COUNT_OF(numpy_names) + 1] = {NULL};
    for (size_t i = 0; i < COUNT_OF(numpy_names); i++) {
        if (strcasecmp(text, numpy_names[i]) == 0)
            return (bty_type)(BTY_BOOL + i);
        names[i] = bty_type_name((bty_type)(BTY_BOOL + i));
    }
    return (bty_type)(BTY_BOOL + choice_option("--dtype", text, names));
}

static bool ends_with(const char *text, const char *ending) {
    return strlen(text) > strlen(ending) &&
           strcasecmp(strchr(text, 0) - strlen(ending), ending) == 0;
}

bool is_big_endian(const char *dtype) {
    return ends_with(dtype, "be");
}

bty_type stored_dtype_option(const char *text) {
    char name[NUMBER_CHARS];
    const bool ordered = is_big_endian(text) || ends_with(text, "le");
    snprintf(name, sizeof name, "%.*s", (int)strlen(text) - (ordered ? 2 : 0), text);
    return dtype_option(name);
}

distribution dist_option(const char *text) {
    static const char *const names[] = {"uniform", "constant", "normal", "zipf", "sorted", NULL};
    return text ? (distribution)choice_option("--dist", text, names) : DIST_UNIFORM;
}

/* Adds the percentage at `text` to the list. Returns where it ends, or NULL if there is none. */
static const char *scan_percentile(const char *text, percentile_list *list) {
    text += strspn(text, " ");
    const size_t whole = strspn(text, "0123456789");
    const bool point = text[whole] == '.';
    const size_t decimals = point ? strspn(text + whole + 1, "0123456789") : 0;
    bty_fraction share = {0, 1};
    uint32_t places = (uint32_t)decimals + 2;
    for (size_t i = 0; i < whole + point + decimals; i++) {
        if (share.numerator > (UINT64_MAX - 9) / 10)
            return NULL;
        if (i != whole)
            share.numerator = 10 * share.numerator + (uint64_t)(text[i] - '0');
    }
    for (; places > 0 && share.denominator <= UINT64_MAX / 10; places--)
        share.denominator *= 10;
    if (whole + decimals == 0 || share.numerator > share.denominator)
        return NULL;
    /* The name has no leading zeros but the one before a point. */
    const size_t zeros = strspn(text, "0");
    const size_t length = whole - zeros + (decimals ? decimals + 1 : 0);
    char *name = allocate(length + 2, 1);
    snprintf(name, length + 2, "%s%.*s", zeros == whole ? "0" : "", (int)length, text + zeros);
    list->names[list->count] = name;
    list->scales[list->count] = (bty_fraction_scale){places, places};
    list->fractions[list->count++] = share;
    text += whole + point + decimals;
    return text + strspn(text, "% ");
}

percentile_list percentiles_option(const char *option, const char *text) {
    const size_t room = strlen(text) / 2 + 1;
    percentile_list list = {0, allocate(room, sizeof *list.fractions),
                            allocate(room, sizeof *list.scales), allocate(room, sizeof(char *))};
    for (const char *at = text;; at++) {
        at = scan_percentile(at, &list);
        if (!at || (*at && *at != ','))
            misuse("%s is '%s'; it must list percentages from 0 to 100, such as 50,99.9, with up "
                   "to 19 significant digits",
                   option, text);
        if (!*at)
            return list;
    }
}

void free_percentiles(const percentile_list *list) {
    for (int i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    free(list->scales);
    free(list->fractions);
}

bool per_file(const options *given) {
    return given->per && strcasecmp(given->per, "file") == 0;
}

bool per_page(const options *given) {
    return given->per && strcasecmp(given->per, "page") == 0;
}

void check_per_file_or_page(const options *given) {
    if (given->per)
        choice_option("--per", given->per, (const char *const[]){"file", "page", NULL});
}

static bool names_a_gpu(const options *given) {
    return given->device && strncasecmp(given->device, "cuda:", 5) == 0;
}

int gpu_option(const options *given) {
    return names_a_gpu(given)
               ? (int)count_option("the GPU of --device", given->device + 5, 0, 999, 0)
               : ranks.gpu;
}

void tune(bty_context *context, const char *name, const char *value) {
    if (value && bty_context_tune(context, name, value) != BTY_OK)
        misuse("--%s", bty_context_error(context));
}

bty_device device_option(const options *given) {
    static const char *const devices[] = {"auto", "cpu", "cuda", "cuda:N", NULL};
    if (names_a_gpu(given))
        return BTY_DEVICE_CUDA;
    return given->device ? (bty_device)choice_option("--device", given->device, devices)
                         : BTY_DEVICE_AUTO;
}

bty_context *open_context(const options *given) {
    bty_context *context = NULL;
    if (bty_context_create(NULL, &context) != BTY_OK)
        fail("out of memory");
    check(context, bty_context_set_threads(
                       context, (int)count_option("--threads", given->threads, 1, 4096, 0)));
    tune(context, "grid", given->grid);
    tune(context, "block", given->block);
    tune(context, "coarsen", given->coarsen);
    tune(context, "range-block", given->range_block);
    tune(context, "count-block", given->count_block);
    tune(context, "scan-block", given->scan_block);
    tune(context, "fill-block", given->fill_block);
    check(context, bty_context_set_device(context, device_option(given), gpu_option(given)));
    return context;
}
