#include "harness.h"

#include "bintally_tuning.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const target targets[] = {
    {"portable", CPUS, 1, {"isa", "portable"}},
    {"avx2", CPUS, 1, {"isa", "avx2"}},
    {"avx512", CPUS, 1, {"isa", "avx512"}},
    {"threads", CPUS | ONCE, 5, {NULL}},
    {"cuda", GPU, 1, {NULL}},
    {"cuda-48k", SMALL_GPUS, 1, {"shared-memory", "49152"}},
    {"cuda-99k", SMALL_GPUS, 1, {"shared-memory", "101376"}},
    {"cuda-staged", STAGED, 3, {"staging-bytes", "200000"}},
    {"cuda-naive", STRATEGIES, 1, {"strategy", "naive"}},
    {"cuda-privatized", STRATEGIES, 1, {"strategy", "privatized", "grid", "10", "block", "20"}},
    {"cuda-aggregated", STRATEGIES, 1, {"strategy", "aggregated", "coarsen", "7"}},
    {"cuda-coarsened", STRATEGIES, 1, {"strategy", "coarsened", "grid", "3", "block", "1024"}},
    {"cuda-per-thread", STRATEGIES, 1, {"strategy", "per-thread", "grid", "7", "block", "33"}},
};

typedef struct holding {
    struct holding *next;
    enum { PAGES, GPU_MEMORY, HISTOGRAM, FILTER } kind;
    void *pointer;
    size_t bytes;
} holding;

typedef struct instance {
    fixture fixture;
    const test_case *test;
    char name[128];
} instance;

static bool flag_is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

bool is_quick(void) {
    return flag_is_set("BINTALLY_QUICK");
}

int rounds(int usual) {
    return is_quick() ? (usual + 9) / 10 : usual;
}

int64_t shortened(int64_t usual) {
    return is_quick() ? (usual + 63) / 64 : usual;
}

static bool uses_gpu(const target *where) {
    return !(where->groups & CPUS);
}

const char *prepare_context(fixture *f) {
    const target *where = f->target;
    if (bty_context_set_device(f->context, uses_gpu(where) ? BTY_DEVICE_CUDA : BTY_DEVICE_CPU, 0)) {
        if (flag_is_set("BINTALLY_REQUIRE_GPU"))
            fail_msg("BINTALLY_REQUIRE_GPU is set: %s", bty_context_error(f->context));
        return bty_context_error(f->context);
    }
    assert_ok(f, bty_context_set_threads(f->context, where->threads));
    for (const char *const *setting = where->settings; *setting; setting += 2)
        assert_ok(f, bty_context_tune(f->context, setting[0], setting[1]));
    bty_cpu_info cpu = BTY_INIT(cpu);
    assert_ok(f, bty_describe_cpu(f->context, &cpu));
    const bool caps_isa = where->settings[0] && strcmp(where->settings[0], "isa") == 0;
    return caps_isa && strcmp(cpu.instruction_set, where->name) != 0 ? "the CPU lacks it" : NULL;
}

static void run_instance(void **state) {
    instance *self = *state;
    fixture *f = &self->fixture;
    assert_int_equal(bty_context_create(NULL, &f->context), BTY_OK);
    const char *obstacle = prepare_context(f);
    if (obstacle) {
        print_message("skipped: %s\n", obstacle);
        skip();
    }
    self->test->run(f);
    assert_ok(f, bty_context_wait(f->context));
}

static int clean_up(void **state) {
    fixture *f = &((instance *)*state)->fixture;
    release_held(f);
    bty_context_destroy(f->context);
    return 0;
}

int run_cases(const test_case *cases, size_t count, int argc, char **argv) {
    instance *instances = calloc(count * COUNT_OF(targets), sizeof *instances);
    struct CMUnitTest *tests = calloc(count * COUNT_OF(targets), sizeof *tests);
    size_t used = 0;
    for (size_t i = 0; instances && tests && i < count * COUNT_OF(targets); i++) {
        const test_case *test = &cases[i / COUNT_OF(targets)];
        const target *where = &targets[i % COUNT_OF(targets)];
        if (!(test->groups & where->groups))
            continue;
        instance *self = &instances[used];
        const bool on_gpu = uses_gpu(where) && where->groups != STAGED;
        self->fixture = (fixture){where, NULL, on_gpu ? BTY_CUDA : BTY_HOST, i, NULL};
        self->test = test;
        (void)snprintf(self->name, sizeof self->name, "%s/%s", test->name, where->name);
        tests[used++] = (struct CMUnitTest){self->name, run_instance, NULL, clean_up, self};
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failures = _cmocka_run_group_tests(argv[0], tests, used, NULL, NULL);
    free(tests);
    free(instances);
    return used == 0 || failures != 0;
}

void check_status(const fixture *f, bty_status got, bty_status wanted, const char *words,
                  const char *file, int line) {
    const char *text = bty_context_error(f->context);
    if (got == wanted && strstr(text, words))
        return;
    print_error("wanted %s \"%s\", but got %s \"%s\"\n", bty_status_text(wanted), words,
                bty_status_text(got), text);
    _fail(file, line);
}

uint64_t random_u64(fixture *f) {
    return random_bits(17, (int64_t)f->random++, 0);
}

int64_t random_below(fixture *f, int64_t bound) {
    return (int64_t)(random_u64(f) % (uint64_t)bound);
}

static void hold(fixture *f, holding item) {
    holding *node = malloc(sizeof *node);
    if (!node || !item.pointer)
        abort();
    *node = item;
    node->next = f->held;
    f->held = node;
}

void release_held(fixture *f) {
    while (f->held) {
        holding *node = f->held;
        f->held = node->next;
        if (node->kind == PAGES)
            munmap(node->pointer, node->bytes);
        else if (node->kind == GPU_MEMORY)
            bench_platform_of(BTY_CUDA, 0)->release(node->pointer);
        else if (node->kind == FILTER)
            bty_filter_destroy(f->context, node->pointer);
        else
            bty_histogram_destroy(f->context, node->pointer);
        free(node);
    }
}

void *guarded(fixture *f, size_t bytes, bool at_end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t usable = (bytes + page - 1) / page * page;
    char *pages = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    hold(f, (holding){NULL, PAGES, pages, usable + 2 * page});
    if (usable > 0) /* QEMU refuses an empty range */
        assert_int_equal(mprotect(pages + page, usable, PROT_READ | PROT_WRITE), 0);
    return pages + page + (at_end ? usable - bytes : 0);
}

void *target_memory(fixture *f, size_t bytes) {
    if (f->space == BTY_HOST)
        return guarded(f, bytes, true);
    void *memory = bench_platform_of(BTY_CUDA, 0)->allocate(bytes ? bytes : 1);
    hold(f, (holding){NULL, GPU_MEMORY, memory, bytes});
    return memory;
}

/* The bytes from an array's lowest to its highest, and the offset of the lowest. */
static size_t extent_of(const bty_array *array, int64_t *lowest) {
    int64_t end = (int64_t)bty_type_size(array->type);
    *lowest = 0;
    for (int dim = 0; dim < array->ndim; dim++) {
        const int64_t reach = (array->shape[dim] - 1) * array->strides[dim];
        *(reach < 0 ? lowest : &end) += reach;
        if (array->shape[dim] == 0)
            return 0;
    }
    return (size_t)(end - *lowest);
}

bty_array on_target(fixture *f, bty_array host) {
    int64_t lowest = 0;
    const size_t bytes = extent_of(&host, &lowest);
    host.space = f->space;
    if (f->space == BTY_HOST || bytes == 0)
        return host;
    const char *start = (const char *)host.data + lowest;
    const size_t misalignment = (uintptr_t)start % 64;
    char *copy = (char *)target_memory(f, misalignment + bytes) + misalignment;
    bench_platform_of(BTY_CUDA, 0)->copy(copy, start, bytes);
    host.data = copy - lowest;
    return host;
}

void fetch(fixture *f, void *to, const void *from, size_t bytes) {
    bench_platform_of(f->space, 0)->copy(to, from, bytes);
}

void fetch_array(fixture *f, const bty_array *host, const bty_array *copy) {
    int64_t lowest = 0;
    const size_t bytes = extent_of(host, &lowest);
    if (copy->data != host->data)
        fetch(f, (char *)host->data + lowest, (const char *)copy->data + lowest, bytes);
}

bty_histogram *new_histogram(fixture *f, const bty_axis *axes, int axis_count,
                             const bty_histogram_options *options) {
    bty_histogram *histogram = NULL;
    assert_ok(f, bty_histogram_create(f->context, axes, axis_count, options, &histogram));
    return hold_histogram(f, histogram);
}

bty_histogram *hold_histogram(fixture *f, bty_histogram *histogram) {
    hold(f, (holding){NULL, HISTOGRAM, histogram, 0});
    return histogram;
}

bty_filter *hold_filter(fixture *f, bty_filter *filter) {
    hold(f, (holding){NULL, FILTER, filter, 0});
    return filter;
}
