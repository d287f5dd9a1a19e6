#include "commands/commands.h"
#include "input/unpacker.h"
#include "pipeline/summary.h"

#include <inttypes.h>

static void print_support(const char *name, const char *missing_package, const char *after) {
    if (missing_package)
        printf("%s (not built in: needs %s)%s", name, missing_package, after);
    else
        printf("%s%s", name, after);
}

static void describe_machine(bty_context *context) {
    bty_cpu_info cpu = BTY_INIT(cpu);
    check(context, bty_describe_cpu(context, &cpu));
    printf("version   %s\ncpu       %s, %d threads\n", bty_version(), cpu.instruction_set,
           cpu.threads);
    bty_gpu_info gpu = BTY_INIT(gpu);
    int count = 0;
    for (; bty_describe_gpu(context, count, &gpu) == BTY_OK; count++)
        printf("cuda:%-4d %s, compute capability %d.%d, %d multiprocessors, %.1f GiB\n", count,
               gpu.name, gpu.compute_capability / 10, gpu.compute_capability % 10,
               gpu.multiprocessors, (double)gpu.memory_bytes / 0x1p30);
    if (count == 0)
        printf("cuda      %s\n", bty_context_error(context));
    fputs("formats   ", stdout);
    for (const format *const *each = formats; *each; each++)
        print_support((*each)->name, (*each)->missing_package, each[1] ? ", " : "\npacked    ");
    print_support("gzip, zstd and xz", unpacker_missing_package, "\nsaved     UHI JSON\n");
}

static void print_extreme(const char *label, bty_type type, number value) {
    char text[NUMBER_CHARS];
    const float single = (float)value.real;
    if (value.is_integer)
        format_integer(value.integer, text);
    else if (type && type != BTY_F64)
        format_element(BTY_F32, &single, 0, text);
    else
        format_real(value.real, text);
    printf("%-9s %s\n", label, text);
}

static void describe_file(bty_context *context, const read_settings *given, const char *path) {
    source in = source_for(path);
    input_summary all = {context, {given, &in, 1}, .is_only_pass = true};
    const field_summary found = *summarise_field(&all, 0, SUMMARY_EXTREMES);
    const reader from = all.last;
    const bty_type type = from.stored_type;
    char shape[SHAPE_CHARS];
    fputs("file      ", stdout);
    put_printable(in.name, stdout);
    const char *text_type = found.real ? "floats" : "integers";
    printf("\nformat    %s\ntype      %s\n", from.format->name,
           type ? bty_type_name(type) : text_type);
    if (from.ndim > 0)
        printf("shape     %s%s\n", format_shape(&from, shape),
               from.column_major ? ", in Fortran order" : "");
    char text[NUMBER_CHARS];
    if (from.pages > 1)
        printf("pages     %" PRId64 "\n", from.pages);
    if (from.rate > 0)
        printf("rate      %d Hz, %d bits\n", from.rate, from.sample_bits);
    if (from.has_nodata)
        printf("nodata    %s\n", format_real(from.nodata.real, text));
    if (from.has_mask)
        puts("mask      in the file");
    printf("channels  %d", from.channels);
    for (int i = 0; from.channel_names && from.channels > 1 && i < from.channels; i++)
        printf("%s%s", i ? ", " : ": ", from.channel_names[i]);
    printf("\nsamples   %" PRId64 "\n", found.samples);
    if (found.any) {
        print_extreme("min", type, found.least);
        print_extreme("max", type, found.most);
    }
}

static void run(const void *settings) {
    const read_settings *given = settings;
    if (given->columns.count > 1)
        misuse("info describes one column at a time");
    bty_context *context = open_context(&given->device);
    if (given->files.count == 0)
        describe_machine(context);
    for (int i = 0; i < given->files.count; i++) {
        fputs(i > 0 ? "\n" : "", stdout);
        describe_file(context, given, given->files.items[i]);
    }
    bty_context_destroy(context);
}

static const option options[] = {
    {.group = format_options}, GROUP(read_settings, device, thread_options), {0}};

const command info_command = {
    "info",
    "[FILE...] [options]",
    "describe this build and machine, or a file",
    "With no FILE, lists the instruction set, the GPUs and the formats that were built in.\n"
    "With one, gives its format, type, shape, channels, number of samples and extremes.\n",
    "bintally info photo.png\n",
    options,
    sizeof(read_settings),
    run};
