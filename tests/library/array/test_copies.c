/* The context's memory, and copies between layouts and spaces. */
#include "filter_oracle.h"

static void copies_are_in_c_order(fixture *f) {
    for (int round = 0; round < rounds(65); round++) {
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const int64_t shape[] = {random_below(f, 5), 1 + random_below(f, 300), 3};
        const bty_array host = new_strided(f, type, round % 4, shape, round % 5 == 0);
        sprinkle_oddities(f, &host, 1);
        const bty_array view = on_target(f, host);
        int64_t length = -1;
        assert_ok(f, bty_array_length(f->context, &view, &length));
        assert_int_equal(length, length_of(&host));
        const size_t bytes = (size_t)length * bty_type_size(type);
        bty_array there = bty_vector(NULL, type, f->space, length);
        assert_ok(f, bty_memory_allocate(f->context, f->space, bytes, &there.data));
        assert_int_equal((uintptr_t)there.data % 64, 0);
        assert_ok(f, bty_array_copy(f->context, round % 2 ? &view : &host, &there));
        check_equal(f, &there, &host);
        const bty_array back = new_vector(f, type, length);
        assert_ok(f, bty_array_copy(f->context, &view, &back));
        check_equal(f, &there, &back);
        bty_memory_release(f->context, f->space, there.data, bytes);
        release_held(f);
    }
}

static void bad_copies_are_refused(fixture *f) {
    const bty_array three = VECTOR(f, BTY_I16, 1, 2, 3);
    const bty_array two = VECTOR(f, BTY_I16, 1, 2);
    const bty_array other = VECTOR(f, BTY_U16, 1, 2, 3);
    assert_fails(f, bty_array_copy(f->context, &three, &two), BTY_ERROR_ARGUMENT, "2 elements");
    assert_fails(f, bty_array_copy(f->context, &three, &other), BTY_ERROR_ARGUMENT, "not i16");
    assert_fails(f, bty_array_copy(f->context, &three, &three), BTY_ERROR_ARGUMENT, "overlaps");
    void *memory = &memory;
    assert_fails(f, bty_memory_allocate(f->context, BTY_CUDA, 8, &memory), BTY_ERROR_ARGUMENT,
                 "CPU");
    assert_null(memory);
}

static void a_filter_gives_its_taps(fixture *f) {
    const bty_array taps = VECTOR(f, BTY_I8, 3, -4);
    bty_filter_info info = BTY_INIT(info);
    assert_ok(f, bty_filter_describe(f->context, new_filter(f, &taps), &info));
    assert_true(info.count == 2 && info.taps[0] == 3 && info.taps[1] == -4);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(copies_are_in_c_order, ONCE | GPU | STAGED),
        TEST(bad_copies_are_refused, ONCE),
        TEST(a_filter_gives_its_taps, ONCE | GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
