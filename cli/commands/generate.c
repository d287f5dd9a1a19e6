#include "app/progress.h"
#include "commands/commands.h"
#include "commands/synthetic.h"
#include "output/arrays/array.h"

#include "bench.h"

#include <stdlib.h>

enum { BLOCK_SAMPLES = 1 << 20 };

typedef struct generate_settings {
    text_list files;
    synthetic_settings samples;
    output_settings output;
} generate_settings;

static void run(const void *settings) {
    const generate_settings *given = settings;
    if (given->files.count > 0)
        misuse("generate reads no file, but was given '%s'; name the output with -o",
               given->files.items[0]);
    if (given->samples.length < 0 || !given->samples.type)
        misuse("generate needs --n and --dtype");
    const workload load = workload_for(&given->samples, given->samples.type);
    const array_form *form = choose_array_form(&given->output, true, false);
    const bty_array whole = bty_vector(NULL, load.type, BTY_HOST, load.length);
    FILE *stream = open_output(&given->output);
    array_writer writer = begin_array(stream, form, &whole, (heritage){0});
    void *samples = allocate(BLOCK_SAMPLES, bty_type_size(load.type));
    for (int64_t done = 0; done < load.length; done += BLOCK_SAMPLES) {
        const int64_t count =
            load.length - done < BLOCK_SAMPLES ? load.length - done : BLOCK_SAMPLES;
        bench_platform_of(BTY_HOST, 0)->generate(&load, done, count, samples);
        write_samples(&writer, samples, count);
        if (stream != stdout)
            show_progress(given->output.path, (double)done / (double)load.length);
    }
    clear_progress();
    end_array(&writer);
    free(samples);
    close_output(stream);
}

static const option options[] = {
    {"", NULL, NULL, SETS(generate_settings, files)},
    {"--n", "N", "how many samples: 1000, 1e6 or 2^20", SETS(generate_settings, samples.length),
     .most = INT64_C(1) << 56, .absent = -1},
    {"--dtype", "T", "bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32 or f64",
     SETS(generate_settings, samples.type)},
    GROUP(generate_settings, samples, synthetic_options),
    OUTPUT_OPTIONS(generate_settings, "a .npy, .raw, .bin or .txt file", "npy, raw or txt"),
    {0}};

const command generate_command = {
    "generate",
    "--n N --dtype T [options]",
    "write made-up samples",
    "The same options give the same bytes on every machine. Without -o, they are written as "
    "text.\n",
    "bintally generate --n 1e6 --dtype f32 --dist normal -o samples.npy\n",
    options,
    sizeof(generate_settings),
    run};
