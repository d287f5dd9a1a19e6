#include "options.h"

#include "bintally_tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define VALUE(name, field)                                                                         \
    { name, offsetof(options, field), true }
#define FLAG(name, field)                                                                          \
    { name, offsetof(options, field), false }

static const struct option_form {
    const char *name;
    size_t offset;
    bool takes_value;
} forms[] = {
    VALUE("--bins", axis.bins),
    VALUE("--width", axis.width),
    VALUE("--edges", axis.edges),
    VALUE("--range", axis.range),
    FLAG("--log", axis.log),
    FLAG("--wrap", axis.wrap),
    VALUE("-c", columns),
    VALUE("--crop", crop),
    VALUE("--weight", weight),
    VALUE("--mask", mask),
    FLAG("--cumulative", cumulative),
    FLAG("--density", density),
    VALUE("--dtype", dtype),
    VALUE("--per", per),
    VALUE("-o", output),
    VALUE("--format", format),
    VALUE("--device", device),
    VALUE("--threads", threads),
    VALUE("--n", n),
    VALUE("--dist", dist),
    VALUE("--seed", seed),
    VALUE("--strategy", strategy),
    VALUE("--grid", grid),
    VALUE("--block", block),
    VALUE("--coarsen", coarsen),
    VALUE("--na", na),
};

static const struct option_form *find_form(const char *command, const char *accepted,
                                           const char *argument, size_t length) {
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        char spaced[32];
        snprintf(spaced, sizeof spaced, " %s ", forms[i].name);
        if (strlen(forms[i].name) == length && strncmp(argument, forms[i].name, length) == 0 &&
            strstr(accepted, spaced))
            return &forms[i];
    }
    misuse("%s has no option %.*s; see 'bintally %s --help'", command, (int)length, argument,
           command);
}

/* An axis option for one column, kept until all the columns are known. */
typedef struct scoped_option {
    const struct option_form *form;
    const char *column, *value;
    size_t column_length;
} scoped_option;

static void set_once(const struct option_form *form, void *group, const char *value) {
    const char **field = (const char **)((char *)group + form->offset);
    if (*field && form->takes_value)
        misuse("%s is given twice", form->name);
    *field = value;
}

static void set_option(const struct option_form *form, const char *value, options *out) {
    const bool is_column = form->offset == offsetof(options, columns);
    if (is_column && out->column_count == BTY_MAX_AXES)
        misuse("-c can be given at most %d times", BTY_MAX_AXES);
    if (is_column)
        out->columns[out->column_count++] = value;
    else if (form->offset == offsetof(options, na))
        out->na[out->na_count++] = value;
    else
        set_once(form, out, value);
}

static void set_scoped_option(scoped_option scoped, options *out) {
    _Static_assert(offsetof(options, axis) == 0, "a form's offset serves axis_options too");
    bool found = false;
    for (int i = 0; i < out->column_count; i++) {
        if (strlen(out->columns[i]) == scoped.column_length &&
            strncmp(out->columns[i], scoped.column, scoped.column_length) == 0) {
            set_once(scoped.form, &out->column_axes[i], scoped.value);
            found = true;
        }
    }
    if (!found)
        misuse("%s is given for '%.*s', which no -c names", scoped.form->name,
               (int)scoped.column_length, scoped.column);
}

/* Takes the option at argv[*at], and moves to its last argument. `column` is null unless it is for
 * one column: --bins COL=N, or --log=COL. */
static scoped_option take_option(const struct option_form *form, int argc, char **argv, int *at) {
    const char *joined = strchr(argv[*at], '=');
    const bool of_axis = form->offset < sizeof(axis_options);
    if (form->takes_value ? !joined && *at + 1 == argc : joined && !of_axis)
        misuse("%s %s", form->name, form->takes_value ? "needs a value" : "takes no value");
    const char *value = joined ? joined + 1 : argv[ *at += form->takes_value];
    if (joined && !form->takes_value)
        return (scoped_option){form, value, form->name, strlen(value)};
    const char *equals = of_axis ? strrchr(value, '=') : NULL;
    return equals ? (scoped_option){form, value, equals + 1, (size_t)(equals - value)}
                  : (scoped_option){form, NULL, value, 0};
}

bool parse_options(const char *command, const char *accepted, int argc, char **argv, options *out) {
    *out = (options){.na = allocate((size_t)argc, sizeof(char *)),
                     .files = allocate((size_t)argc + 1, sizeof(char *))};
    scoped_option *scoped = allocate((size_t)argc, sizeof *scoped);
    int scoped_count = 0;
    bool only_files = false;
    bool help = false;
    for (int i = 0; i < argc && !help; i++) {
        const char *argument = argv[i];
        if (only_files || argument[0] != '-' || argument[1] == 0) {
            out->files[out->file_count++] = argument;
            continue;
        }
        help = strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
        only_files = strcmp(argument, "--") == 0;
        if (help || only_files)
            continue;
        const scoped_option taken = take_option(
            find_form(command, accepted, argument, strcspn(argument, "=")), argc, argv, &i);
        if (taken.column)
            scoped[scoped_count++] = taken;
        else
            set_option(taken.form, taken.value, out);
    }
    for (int i = 0; i < scoped_count && !help; i++)
        set_scoped_option(scoped[i], out);
    free(scoped);
    return !help;
}

void release_options(options *given) {
    free(given->na);
    free(given->files);
}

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
    const bool falls =
        lo->is_integer && hi->is_integer ? lo->integer > hi->integer : lo->real > hi->real;
    if (falls || isinf(lo->real) || isinf(hi->real))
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

distribution dist_option(const char *text) {
    static const char *const names[] = {"uniform", "constant", "normal", "zipf", "sorted", NULL};
    return text ? (distribution)choice_option("--dist", text, names) : DIST_UNIFORM;
}

bool per_file(const options *given) {
    return given->per && strcasecmp(given->per, "file") == 0;
}

static bool names_a_gpu(const options *given) {
    return given->device && strncasecmp(given->device, "cuda:", 5) == 0;
}

int gpu_option(const options *given) {
    return names_a_gpu(given)
               ? (int)count_option("the GPU of --device", given->device + 5, 0, 999, 0)
               : 0;
}

void tune(bty_context *context, const char *name, const char *value) {
    if (value && bty_context_tune(context, name, value) != BTY_OK)
        misuse("--%s", bty_context_error(context));
}

bty_context *open_context(const options *given) {
    static const char *const devices[] = {"auto", "cpu", "cuda", "cuda:N", NULL};
    bty_context *context = NULL;
    if (bty_context_create(NULL, &context) != BTY_OK)
        fail("out of memory");
    check(context, bty_context_set_threads(
                       context, (int)count_option("--threads", given->threads, 1, 4096, 0)));
    tune(context, "grid", given->grid);
    tune(context, "block", given->block);
    tune(context, "coarsen", given->coarsen);
    bty_device device = names_a_gpu(given) ? BTY_DEVICE_CUDA : BTY_DEVICE_AUTO;
    if (given->device && !names_a_gpu(given))
        device = (bty_device)choice_option("--device", given->device, devices);
    check(context, bty_context_set_device(context, device, gpu_option(given)));
    return context;
}
