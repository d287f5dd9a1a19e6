/* Moving arrays, scans, and sharing a node. */
#include "ranks.h"

#include <unistd.h>

static void moves(fixture *f) {
    bty_mpi_team *team = new_team(f, 1000);
    for (int round = 0; round < rounds(60); round++) {
        begin_round(f, round);
        const bty_type type = (bty_type)(BTY_BOOL + round % 13);
        const bty_array whole = random_whole(f, type, 20000);
        const int64_t length = whole.shape[0];
        const int root = (int)random_below(f, ranks);
        const span parts[] = {random_span(f, length), random_span(f, length)};
        const bty_array source = on_target(f, whole);
        bty_array slices[2];
        for (int i = 0; i < 2; i++)
            slices[i] = new_output(f, type, parts[i].end - parts[i].begin);
        const bty_array gathered = new_output(f, type, length);
        assert_team_ok(team, bty_mpi_scatter(team, rank == root ? &source : NULL, root, slices));
        assert_team_ok(team, bty_mpi_redistribute(team, &slices[0], &slices[1]));
        for (int i = 0; i < 2; i++) {
            const bty_array wanted = part_of(whole, 0, parts[i]);
            check_equal(f, &slices[i], &wanted);
        }
        assert_team_ok(team,
                       bty_mpi_gather(team, &slices[1], root, rank == root ? &gathered : NULL));
        assert_team_ok(team, bty_mpi_broadcast(team, &gathered, root));
        check_equal(f, &gathered, &whole);
        int64_t first = -1;
        int64_t total = -1;
        assert_team_ok(team, bty_mpi_locate(team, slices[0].shape[0], &first, &total));
        assert_true(first == parts[0].begin && total == length);
    }
    bty_mpi_destroy(team);
}

static void allocated_slices_are_even(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    for (int64_t total = 0; total < 20; total++) {
        bty_array slice;
        int64_t first = 0;
        int64_t found = 0;
        assert_team_ok(team, bty_mpi_allocate(team, BTY_F32, f->space, total, &slice));
        assert_team_ok(team, bty_mpi_locate(team, slice.shape[0], &first, &found));
        assert_int_equal(found, total);
        assert_in_range(slice.shape[0], total / ranks, (total + ranks - 1) / ranks);
        bty_mpi_release(team, &slice);
        assert_null(slice.data);
    }
    bty_mpi_destroy(team);
}

static void scans(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    for (int round = 0; round < rounds(150); round++) {
        begin_round(f, round);
        const bty_array whole = random_whole(f, (bty_type)(BTY_BOOL + round % 9), 700000);
        const bty_type type = random_below(f, 2) ? BTY_I64 : BTY_U64;
        const bty_scan_options options = {sizeof options, (int32_t)random_below(f, 2),
                                          .carry = random_below(f, 1000)};
        const span part = random_span(f, whole.shape[0]);
        const bty_array all = on_target(f, whole);
        const bty_array sums = new_output(f, type, whole.shape[0]);
        const bty_status wanted = settled(f, bty_scan(f->context, &all, &options, &sums));
        const bty_array values = part_of(all, 0, part);
        const bool in_place = whole.type == type && whole.strides[0] > 0;
        const bty_array out = in_place ? values : new_output(f, type, values.shape[0]);
        assert_team_fails(team, bty_mpi_scan(team, &values, &options, &out), wanted, "");
        const bty_array expected = part_of(on_host(f, &sums), 0, part);
        check_equal(f, &out, &expected);
    }
    bty_mpi_destroy(team);
}

/* No rank's own sums overflow. */
static void a_scan_overflows_between_ranks(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const bty_array values = on_target(f, VECTOR(f, BTY_I64, rank < 2 ? 0x1p62 : 0));
    const bty_array out = new_output(f, BTY_I64, 1);
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        const bty_scan_options options = {sizeof options, .exclusive = exclusive};
        assert_team_fails(team, bty_mpi_scan(team, &values, &options, &out),
                          ranks > 1 + exclusive ? BTY_ERROR_OVERFLOW : BTY_OK, "");
    }
    bty_mpi_destroy(team);
}

static void ranks_share_the_node(fixture *f) {
    bty_mpi_team *team = new_team(f, 0);
    const bool on_gpu = f->space == BTY_CUDA;
    assert_ok(f, bty_context_set_threads(f->context, 4096));
    assert_team_ok(team, bty_mpi_share_node(team, on_gpu ? BTY_DEVICE_CUDA : BTY_DEVICE_CPU));
    bty_cpu_info cpu = BTY_INIT(cpu);
    assert_ok(f, bty_describe_cpu(f->context, &cpu));
    assert_true(cpu.threads == 1 || cpu.threads * ranks <= sysconf(_SC_NPROCESSORS_ONLN));
    bty_gpu_info gpu = BTY_INIT(gpu);
    int gpus = 0;
    while (on_gpu && bty_describe_gpu(f->context, gpus, &gpu) == BTY_OK)
        gpus++;
    assert_int_equal(traffic_of(team).gpu, gpus > 0 ? rank % gpus : -1);
    bty_mpi_destroy(team);
}

static void a_team_is_the_callers_communicator(fixture *f) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    bty_mpi_team *team = NULL;
    assert_int_equal(bty_mpi_create(f->context, half, NULL, &team), BTY_OK);
    MPI_Comm_free(&half);
    int64_t first = 0;
    int64_t total = 0;
    assert_team_ok(team, bty_mpi_locate(team, 1, &first, &total));
    assert_int_equal(total, (ranks + 1 - rank % 2) / 2);
    assert_int_equal(first, total - 1 - rank / 2);
    bty_mpi_destroy(team);
}

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(moves, ONCE | GPU),
        TEST(allocated_slices_are_even, ONCE | GPU),
        TEST(scans, ONCE | GPU | STAGED),
        TEST(a_scan_overflows_between_ranks, ONCE | GPU | STAGED),
        TEST(ranks_share_the_node, ONCE | GPU),
        TEST(a_team_is_the_callers_communicator, ONCE),
    };
    return run_cases_on_ranks(cases, COUNT_OF(cases), argc, argv);
}
