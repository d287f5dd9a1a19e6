#include "taps.h"

#include "pool.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* Numbers with commas between them, or else blanks. Returns how many, or 0 for any other text. A
 * mixture is refused, as "0,25 0,5" could have decimal commas. */
static int64_t scan_list(const char *text, double *taps) {
    const char *end = text + strlen(text);
    const bool commas = strchr(text, ',') != NULL;
    int64_t count = 0;
    for (text += strspn(text, " \t["); *text;) {
        number tap;
        text = scan_number(text, end, &tap);
        const size_t blanks = text ? strspn(text, " \t]\r\n") : 0;
        if (!text || (text[blanks] && (commas ? text[blanks] != ',' : blanks == 0)))
            return 0;
        taps[count++] = tap.real;
        text += blanks + (text[blanks] == ',');
        text += strspn(text, " \t\r\n");
    }
    return count;
}

static bty_filter *listed_filter(bty_context *context, const char *text, int64_t *count) {
    double *taps = allocate(strlen(text) / 2 + 1, sizeof *taps);
    bty_filter *filter = NULL;
    *count = scan_list(text, taps);
    const bty_array array = bty_vector(taps, BTY_F64, BTY_HOST, *count);
    if (*count > 0)
        check(context, bty_filter_create(context, &array, &filter));
    free(taps);
    return filter;
}

/* To the readers, a file of one line would be a table of many columns. */
static bty_filter *filter_on_one_line(bty_context *context, source *in, int64_t *count) {
    size_t length = 0;
    const char *bytes = source_peek(in, SOURCE_BLOCK, &length);
    char *text = copy_text(bytes, length <= SOURCE_BLOCK && in->ended ? length : 0);
    const char *ending = text + strcspn(text, "\r\n");
    const bool alone = ending + strspn(ending, "\r\n") == text + length;
    bty_filter *filter = alone ? listed_filter(context, text, count) : NULL;
    free(text);
    return filter;
}

static bty_filter *filter_in_file(bty_context *context, const options *given, source *in,
                                  int64_t *count) {
    pool input = open_pool(context, given, in, 1, POOL_KEEP_MISSING | POOL_COMPANION);
    const bty_array taps = load_pool(&input);
    *count = length_of(&taps);
    bool in_line = false;
    for (int dim = 0; dim < taps.ndim; dim++)
        in_line = in_line || taps.shape[dim] == *count;
    if (*count == 0 || !in_line)
        fail("--taps %s %s", in->name,
             *count ? "has rows and columns; a filter has one dimension" : "holds no taps");
    bty_filter *filter = NULL;
    check(context, bty_filter_create(context, &taps, &filter));
    close_pool(&input);
    return filter;
}

bty_filter *taps_option(bty_context *context, const options *given, int64_t *count) {
    if (!given->taps || !given->taps[0])
        misuse("give the filter with --taps, as a list such as 1,2,1 or as a file");
    bty_filter *filter = listed_filter(context, given->taps, count);
    if (filter)
        return filter;
    if (strcmp(given->taps, "-") != 0 && access(given->taps, F_OK) != 0)
        misuse("--taps is '%s', which is neither a file nor a list such as 0.25,0.5,0.25",
               given->taps);
    source in = source_for(given->taps);
    filter = filter_on_one_line(context, &in, count);
    filter = filter ? filter : filter_in_file(context, given, &in, count);
    source_close(&in);
    return filter;
}

bty_filter_options filter_options(const options *given, int64_t taps) {
    static const char *const modes[] = {"wrap", "reflect", "mirror", "nearest", "constant", NULL};
    static const char *const methods[] = {"auto", "direct", "fft", NULL};
    bty_filter_options how = BTY_INIT(how);
    if (given->mode)
        how.mode = (bty_filter_mode)choice_option("--mode", given->mode, modes);
    if (given->method)
        how.method = (bty_filter_method)choice_option("--method", given->method, methods);
    if (given->constant && how.mode != BTY_MODE_CONSTANT)
        misuse("--constant needs --mode constant");
    if (given->constant)
        how.constant =
            strcasecmp(given->constant, "nan") == 0
                ? NAN
                : number_option("--constant", given->constant, strchr(given->constant, 0)).real;
    const bool centred = given->origin && (strcasecmp(given->origin, "centre") == 0 ||
                                           strcasecmp(given->origin, "center") == 0);
    how.origin =
        centred ? taps / 2 : count_option("--origin", given->origin, INT64_MIN, INT64_MAX, 0);
    return how;
}

int axis_option(const options *given, int ndim) {
    const int dim = (int)count_option("--axis", given->axis_number, -ndim, ndim - 1, -1);
    return dim < 0 ? dim + ndim : dim;
}
