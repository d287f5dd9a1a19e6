/* More bytes than MPI-3's counts hold, in all and in one slice. */
#include "ranks.h"

static uint64_t word_at(int64_t index) {
    return (uint64_t)index * UINT64_C(0x9e3779b97f4a7c15);
}

/* With `checks`, compares the words instead of writing them. */
static void visit_words(const bty_array *bytes, int64_t first_word, bool checks) {
    uint64_t *words = bytes->data;
    int64_t wrong = 0;
    for (int64_t i = 0; i < bytes->shape[0] / 8; i++) {
        wrong += checks && words[i] != word_at(first_word + i);
        words[i] = checks ? words[i] : word_at(first_word + i);
    }
    assert_int_equal(wrong, 0);
}

static void slices_of_1200_megabytes_are_scattered_and_gathered(fixture *f) {
    const int64_t each = 1200000000;
    bty_mpi_team *team = new_team(f, 0);
    bty_array slice;
    assert_team_ok(team, bty_mpi_allocate(team, BTY_U8, BTY_HOST, ranks * each, &slice));
    bty_array whole = new_vector(f, BTY_U8, rank == 1 ? ranks * each : 0);
    visit_words(&whole, 0, false);
    assert_team_ok(team, bty_mpi_scatter(team, &whole, 1, &slice));
    visit_words(&slice, rank * each / 8, true);
    release_held(f);
    whole = new_vector(f, BTY_U8, rank == 0 ? ranks * each : 0);
    assert_team_ok(team, bty_mpi_gather(team, &slice, 0, &whole));
    visit_words(&whole, 0, true);
    bty_mpi_release(team, &slice);
    const bty_array moved = new_vector(f, BTY_U8, rank == 2 ? ranks * each : 0);
    assert_team_ok(team, bty_mpi_redistribute(team, &whole, &moved));
    visit_words(&moved, 0, true);
    bty_mpi_destroy(team);
}

int main(int argc, char **argv) {
    const test_case cases[] = {TEST(slices_of_1200_megabytes_are_scattered_and_gathered, ONCE)};
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
