#include "commands/commands.h"
#include "formats/npy.h"
#include "output/file.h"

#include "bench.h"

#include <float.h>
#include <stdlib.h>

enum { AS_NPY, AS_RAW, AS_BIN, AS_TEXT }; /* the formats after AS_TEXT are text too */
enum { BLOCK_SAMPLES = 1 << 20 };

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

static void write_block(FILE *stream, int format, bty_type type, const void *samples,
                        int64_t count) {
    if (format < AS_TEXT)
        fwrite(samples, bty_type_size(type), (size_t)count, stream);
    for (int64_t i = 0; format >= AS_TEXT && i < count; i++) {
        char text[NUMBER_CHARS];
        fputs(format_element(type, samples, i, text), stream);
        putc('\n', stream);
    }
    check_output(stream);
}

static void run(options *given) {
    if (given->file_count > 0)
        misuse("generate reads no file, but was given '%s'; name the output with -o",
               given->files[0]);
    if (!given->n || !given->dtype)
        misuse("generate needs --n and --dtype");
    workload load = {.dist = dist_option(given->dist),
                     .type = dtype_option(given->dtype),
                     .seed = (uint64_t)count_option("--seed", given->seed, 0, INT64_MAX, 0),
                     .length = count_option("--n", given->n, 0, INT64_C(1) << 56, 0)};
    (is_float_type(load.type) ? set_real_range : set_integer_range)(&load, given->axis.range);
    int format =
        output_format(given, (const char *const[]){"npy", "raw", "bin", "txt", "tsv", "csv", NULL});
    if (format < 0)
        format = given->output && strcmp(given->output, "-") != 0 ? AS_RAW : AS_TEXT;
    if (format == AS_NPY && !npy_type_code(load.type))
        misuse(".npy has no name for %s; write a .raw file", bty_type_name(load.type));

    FILE *stream = open_output(given->output);
    if (format == AS_NPY)
        write_npy_header(stream, load.type, 1, &load.length);
    void *samples = allocate(BLOCK_SAMPLES, bty_type_size(load.type));
    for (int64_t done = 0; done < load.length; done += BLOCK_SAMPLES) {
        const int64_t count =
            load.length - done < BLOCK_SAMPLES ? load.length - done : BLOCK_SAMPLES;
        bench_platform_of(BTY_HOST, 0)->generate(&load, done, count, samples);
        write_block(stream, format, load.type, samples, count);
    }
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
