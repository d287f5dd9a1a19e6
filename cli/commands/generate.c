#include "app/progress.h"
#include "commands/commands.h"
#include "commands/synthetic.h"
#include "output/arrays/array.h"
#include "output/file.h"

#include "bench.h"

#include <stdlib.h>

enum { BLOCK_SAMPLES = 1 << 20 };

static void run(options *given) {
    if (given->file_count > 0)
        misuse("generate reads no file, but was given '%s'; name the output with -o",
               given->files[0]);
    if (!given->n || !given->dtype)
        misuse("generate needs --n and --dtype");
    const workload load = workload_for(given, dtype_option(given->dtype),
                                       count_option("--n", given->n, 0, INT64_C(1) << 56, 0));
    const array_form *form = choose_array_form(given, false);
    const bty_array whole = bty_vector(NULL, load.type, BTY_HOST, load.length);
    FILE *stream = open_output(given->output);
    array_writer writer = begin_array(stream, form, &whole, (heritage){0});
    void *samples = allocate(BLOCK_SAMPLES, bty_type_size(load.type));
    for (int64_t done = 0; done < load.length; done += BLOCK_SAMPLES) {
        const int64_t count =
            load.length - done < BLOCK_SAMPLES ? load.length - done : BLOCK_SAMPLES;
        bench_platform_of(BTY_HOST, 0)->generate(&load, done, count, samples);
        write_samples(&writer, samples, count);
        if (stream != stdout)
            show_progress(given->output, (double)done / (double)load.length);
    }
    clear_progress();
    end_array(&writer);
    free(samples);
    close_output(stream);
}

const command generate_command = {
    "generate", "write made-up samples", " --n --dtype --range --dist --seed -o --format ",
    "usage: bintally generate --n N --dtype T [options] [-o OUT]\n"
    "\n"
    "The same options give the same bytes on every machine.\n"
    "\n"
    "  --n N           how many samples: 1000, 1e6 or 2^20\n"
    "  --dtype T       bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32 or f64\n"
    "  --range LO:HI   both ends included; by default all of an integer type, or 0:1\n"
    "  --dist D        uniform (the default), constant, normal, zipf or sorted\n"
    "  --seed S        0 by default\n"
    "  -o OUT          a .npy, .raw, .bin or .txt file; by default, text on standard output\n"
    "  --format F      npy, raw or txt, whatever the name\n"
    "\n"
    "example:\n"
    "  bintally generate --n 1e6 --dtype f32 --dist normal -o samples.npy\n",
    run};
