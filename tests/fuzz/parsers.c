/* A libFuzzer target for the parsers that the project wrote. FUZZED names one: table, keys, npy,
 * pnm, media, state or uhi. The tool exits on bad input, so the linker sends that here, and its
 * allocations too: they are freed after a refusal, and after a success none may be left. */
#include "histogram/state/exported.h"
#include "input/formats/wav_chunks.h"
#include "input/reader.h"
#include "output/bins.h"
#include "output/saved.h"
#include "pipeline/groups/partition.h"
#include "pipeline/groups/texts.h"

#include <setjmp.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 1 << 16, MOST_BYTES = 8 << 20 };

static jmp_buf refusal;
static void *blocks[MOST_BLOCKS];
static size_t block_count;
static source input;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
_Noreturn void __wrap__exit(int status);
void __real_free(void *memory);
void __wrap_free(void *memory);
void *__wrap_allocate(size_t count, size_t size);
void *__wrap_reallocate(void *memory, size_t count, size_t size);
char *__wrap_copy_text(const char *text, size_t length);
void *__wrap_calloc(size_t count, size_t size);

void __wrap__exit(int status) {
    longjmp(refusal, status);
}

static void forget(const void *memory) {
    for (size_t i = block_count; i-- > 0;) {
        if (blocks[i] == memory) {
            blocks[i] = blocks[--block_count];
            return;
        }
    }
}

void __wrap_free(void *memory) {
    forget(memory);
    __real_free(memory);
}

void *__wrap_reallocate(void *memory, size_t count, size_t size) {
    if ((size > 0 && count > MOST_BYTES / size) || block_count == MOST_BLOCKS)
        longjmp(refusal, 1);
    forget(memory);
    return blocks[block_count++] = reallocarray(memory, count ? count : 1, size ? size : 1);
}

void *__wrap_allocate(size_t count, size_t size) {
    return memset(__wrap_reallocate(NULL, count, size), 0, count * size);
}

char *__wrap_copy_text(const char *text, size_t length) {
    return memcpy(allocate(length + 1, 1), text, length);
}

void *__wrap_calloc(size_t count, size_t size) {
    return __wrap_allocate(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void *allocate_for_library(void *user, size_t bytes, void *stream) {
    (void)user, (void)stream;
    void *memory = NULL;
    if (bytes > MOST_BYTES / 8 || block_count == MOST_BLOCKS ||
        posix_memalign(&memory, 64, bytes) != 0)
        return NULL;
    return blocks[block_count++] = memory;
}

static void release_for_library(void *user, void *memory, size_t bytes, void *stream) {
    (void)user, (void)bytes, (void)stream;
    free(memory);
}

/* In memory of just its size, so that reading past the end shows. */
static source *source_of(const uint8_t *bytes, size_t length) {
    input = source_for("input");
    input.buffer = memcpy(allocate(length, 1), bytes, length);
    input.capacity = input.end = length;
    input.open = input.ended = true;
    return &input;
}

/* The first byte chooses the options. */
static void read_samples(const format *wanted, const uint8_t *bytes, size_t length) {
    static const char *const columns[] = {"1", "2", "a", "b"};
    const char *missing[] = {"-1"};
    const unsigned choice = *bytes;
    const char *picked[] = {columns[choice % 4], "a"};
    const read_settings given = {.columns = {(int)(choice >> 2 & 3) % 3, picked},
                                 .weight = choice & 16 ? "b" : NULL,
                                 .nodata = choice & 32 ? "2" : NULL,
                                 .decimal = choice & 64 ? "," : NULL,
                                 .footer = choice % 7 == 6 ? 1 : FIND_TOTALS,
                                 .na = {(int)(choice >> 7), missing},
                                 .device.threads = 1};
    source *in = source_of(bytes + 1, length - 1);
    const format *const *found = formats;
    while (!(*found)->recognises(in->buffer, in->end < 4096 ? in->end : 4096))
        found++;
    if (*found != wanted || length < 2 || bytes[1] == 0xfd || bytes[1] == 0x28)
        longjmp(refusal, 1);
    reader from = open_reader(in, &given, READ_ROWS);

    for (chunk rows; next_chunk(&from, &rows);)
        for (const field *each = rows.fields; each < rows.fields + from.field_count; each++)
            for (int64_t row = 0; row < rows.rows; row++)
                (void)element_at(each->type, (const char *)each->data + row * each->stride,
                                 from.channels - 1);
    close_reader(&from);
    source_close(in);
}

static void read_groups(bty_context *context, const column_choice *choice, FILE *nowhere) {
    grouped_table table = load_groups(context, choice);
    for (int column = 0; column < table.columns; column++) {
        const partition all = partition_column(&table, column);
        for (int64_t i = 0; i < table.part_count; i++) {
            clear_column(&all.parts[i].values, 1);
            clear_column(&all.parts[i].members, 1);
        }
        free(all.parts);
        free(all.missing);
    }
    for (int64_t i = 0; i < table.groups.count * table.groups.cells; i++)
        put_text(nowhere, table.groups.keys[i], ',');
    free_grouped_table(&table);
}

/* As `count` and `stats` read text. The first byte chooses the options. */
static void read_keys(bty_context *context, const uint8_t *bytes, size_t length) {
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    const unsigned options = *bytes;
    const char *names[] = {options & 1 ? "a" : "1", options & 2 ? "b" : "2", "3"};
    const bool counts = options & 4;
    const read_settings given = {.columns = {(int)(options >> 3 & 1), names},
                                 .by = {(int)(options >> 4 & 3) % 3, names + 1},
                                 .text = counts && options & 64,
                                 .lines = counts && options >= 240,
                                 .footer = options % 7 == 6 ? 1 : FIND_TOTALS,
                                 .device.threads = 1};
    source *in = source_of(bytes + 1, length - 1);
    if (length < 2 || !text_format.recognises(in->buffer, in->end < 4 ? in->end : 4) ||
        strchr("\x28\x89\x93\xfd\xffIMPR", bytes[1]))
        longjmp(refusal, 1);
    column_choice choice;
    choose_columns((input_list){&given, in, 1},
                   CHOOSE_ANY_ORDER | (counts ? CHOOSE_TEXT : CHOOSE_ALL_NUMBERS), &choice);
    if (!counts) {
        read_groups(context, &choice, nowhere);
    } else if (choice.settings.keys) {
        counted_keys counted = count_keys(context, &choice);
        const tally_list tallies = tally_keys(&choice, &counted);
        for (int64_t i = 0; i < counted.groups.count * counted.groups.cells; i++)
            put_text(nowhere, counted.groups.keys[i], '\t');
        free_tallies(&tallies);
        free_groups(&counted.groups);
    }
    close_input(in);
    release_choice(&choice);
}

/* With the checksum made right, or the search would never get past it. */
static void import_state(bty_context *context, const uint8_t *bytes, size_t length) {
    unsigned char *whole = memcpy(allocate(length + BTY_CHECKSUM_BYTES, 1), bytes, length);
    const uint32_t checksum = bty_checksum(whole, length);
    for (size_t i = 0; i < BTY_CHECKSUM_BYTES; i++)
        whole[length + i] = (unsigned char)(checksum >> 8 * i);
    bty_histogram *histogram = NULL;
    if (bty_histogram_import(context, whole, length + BTY_CHECKSUM_BYTES, &histogram) == BTY_OK) {
        bins_view view = {.style.cumulative = true};
        read_bins(context, histogram, &view);
        const bty_histogram_info info = describe_histogram(context, histogram);
        const int64_t cells = cells_read(&info, 0);
        const bty_array out =
            bty_vector(allocate((size_t)cells, sizeof(double)), BTY_F64, BTY_HOST, cells);
        const bty_statistic_options options = {sizeof options, .ddof = 1};
        (void)bty_histogram_merge(context, histogram, histogram);
        for (bty_statistic each = BTY_MIN; each < BTY_COUNT; each++)
            (void)bty_histogram_statistic(context, histogram, each, &options, &out);
        free(out.data);
        release_bins(&view);
    }
    bty_histogram_destroy(context, histogram);
    free(whole);
}

static void show_saved(bty_context *context, const uint8_t *bytes, size_t length) {
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    if (*bytes != '{')
        return;
    saved_file saved = read_saved(context, source_of(bytes, length), NULL);
    bins_view view = view_of_saved(&saved);
    write_saved(context, nowhere, saved.histogram, &view);
    read_bins(context, saved.histogram, &view);
    if (view.axis_count <= 2 && view.series_count > 0) {
        view.style.log_counts = length % 2;
        view.style.error_bars = length % 3 == 0;
        plot_bins(nowhere, &view);
        draw_svg(nowhere, &view);
    }
    release_bins(&view);
    release_saved(context, &saved);
}

/* The parts of image and sound files that no library reads for us. */
static void read_media(const uint8_t *bytes, size_t length) {
    metadata *about = new_metadata();
    add_exif(about, bytes, length);
    free_metadata(about);
    const wav_chunks chunks =
        length >= 12 ? read_wav_chunks((const char *)bytes, length) : (wav_chunks){0};
    if (chunks.begin > chunks.end || chunks.end > length)
        abort();
}

static void parse(const char *parser, const uint8_t *bytes, size_t length) {
    const bty_context_options tracked = {
        sizeof tracked, .host_allocator = {allocate_for_library, release_for_library, NULL}};
    bty_context *context = NULL;
    check(NULL, bty_context_create(&tracked, &context));
    if (strcmp(parser, "state") == 0)
        import_state(context, bytes, length);
    else if (strcmp(parser, "uhi") == 0)
        show_saved(context, bytes, length);
    else if (strcmp(parser, "keys") == 0)
        read_keys(context, bytes, length);
    else if (strcmp(parser, "media") == 0)
        read_media(bytes, length);
    else
        read_samples(strcmp(parser, "npy") == 0   ? &npy_format
                     : strcmp(parser, "pnm") == 0 ? &pnm_format
                                                  : &text_format,
                     bytes, length);
    bty_context_destroy(context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    const char *parser = getenv("FUZZED");
    if (!parser)
        abort();
    if (length == 0)
        return 0;
    if (setjmp(refusal) == 0) {
        parse(parser, bytes, length);
        if (block_count > 0)
            abort();
    }
    while (block_count > 0)
        free(blocks[block_count - 1]);
    return 0;
}
