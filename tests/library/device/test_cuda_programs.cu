// The library inside a program that makes CUDA calls of its own, on the same copy of the runtime.
#include "bench.h"

extern "C" {
#include "harness.h"
}

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <pthread.h>

namespace {

constexpr int LENGTH = 1000;

// Zeros, which all fall in the first bin.
bty_array zeros(fixture *f, bty_type type, int64_t length = LENGTH) {
    return bty_vector(target_memory(f, length * bty_type_size(type)), type, BTY_CUDA, length);
}

uint64_t total_of(fixture *f, bty_histogram *histogram) {
    bty_totals totals = BTY_INIT(totals);
    assert_ok(f, bty_histogram_totals(f->context, histogram, BTY_ALL_SLICES, &totals));
    return totals.total;
}

void an_error_of_the_program_is_not_ours(fixture *f) {
    const bty_axis axis = bty_integer_axis(4, 0, 1);
    const bty_array samples = zeros(f, BTY_I32), ends = zeros(f, BTY_I32, 2);
    bty_histogram *histogram = new_histogram(f, &axis, 1, nullptr);
    bty_context *fresh = nullptr;
    void *memory = nullptr;
    assert_int_equal(bty_context_create(nullptr, &fresh), BTY_OK);
    assert_int_equal(cudaMalloc(&memory, size_t(1) << 50), cudaErrorMemoryAllocation);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &samples, nullptr));
    assert_int_equal(bty_minmax(fresh, &samples, 0, &ends), BTY_OK);
    bty_context_destroy(fresh);
    assert_int_equal(total_of(f, histogram), LENGTH);
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
}

// A thread that is left with a current context is one for which GPU 0 would have been started, had
// the data been on another.
void a_new_thread_is_left_without_a_current_gpu(fixture *f) {
    struct Errand {
        bty_array samples, ends;
        bty_status status;
        CUcontext current;
    } errand = {zeros(f, BTY_I32), zeros(f, BTY_I32, 2), BTY_OK, nullptr};
    const auto run = [](void *argument) -> void * {
        Errand &job = *static_cast<Errand *>(argument);
        bty_context *context = nullptr;
        bty_context_create(nullptr, &context);
        job.status = bty_minmax(context, &job.samples, 0, &job.ends);
        job.status = job.status ? job.status : bty_context_wait(context);
        bty_context_destroy(context);
        void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
        reinterpret_cast<decltype(&cuCtxGetCurrent)>(function)(&job.current);
        return nullptr;
    };
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, run, &errand), 0);
    assert_int_equal(pthread_join(thread, nullptr), 0);
    assert_int_equal(errand.status, BTY_OK);
    assert_null(errand.current);
}

class Capture {
  public:
    explicit Capture(fixture *f) : f_(f) {
        assert_int_equal(cudaStreamCreate(&stream_), cudaSuccess);
        assert_ok(f, bty_context_set_stream(f->context, stream_));
        assert_int_equal(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    }
    void end() {
        assert_int_equal(cudaStreamEndCapture(stream_, &graph_), cudaSuccess);
        assert_int_equal(cudaGraphInstantiate(&executable_, graph_), cudaSuccess);
    }
    void launch() {
        assert_int_equal(cudaGraphLaunch(executable_, stream_), cudaSuccess);
    }
    void destroy() {
        assert_ok(f_, bty_context_wait(f_->context));
        assert_ok(f_, bty_context_set_stream(f_->context, nullptr));
        cudaGraphExecDestroy(executable_);
        cudaGraphDestroy(graph_);
        cudaStreamDestroy(stream_);
    }

  private:
    fixture *f_;
    cudaStream_t stream_;
    cudaGraph_t graph_;
    cudaGraphExec_t executable_;
};

void every_launch_of_a_captured_fill_is_counted(fixture *f) {
    const bty_axis axis = bty_integer_axis(4, 0, 1);
    const bty_array samples = zeros(f, BTY_I32), wide = zeros(f, BTY_F64);
    const bty_histogram_options weighted = {sizeof weighted, 0, BTY_FLOAT_WEIGHTS, 0, 0};
    bty_fill_options fill = BTY_INIT(fill);
    fill.weights = &samples;
    bty_histogram *histogram = new_histogram(f, &axis, 1, &weighted);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &samples, &fill));
    Capture capture(f);
    assert_ok(f, bty_histogram_fill(f->context, histogram, &samples, &fill));
    assert_fails(f, bty_context_wait(f->context), BTY_ERROR_ARGUMENT, "captured");
    capture.end();
    for (int launches = 1; launches <= 3; launches++) {
        capture.launch();
        assert_int_equal(total_of(f, histogram), (1 + launches) * LENGTH);
    }
    fill.weights = &wide;
    assert_fails(f, bty_histogram_fill(f->context, histogram, &samples, &fill), BTY_ERROR_ARGUMENT,
                 "widened");
    capture.destroy();
}

// The filter's taps pass through host memory that is gone when the graph is launched.
void a_graph_keeps_what_it_needs_from_the_host(fixture *f) {
    constexpr int SAMPLES = 100000;
    for (const int count : {3, 2000, 20000}) {
        float *host = static_cast<float *>(guarded(f, SAMPLES * sizeof(float), true));
        for (int i = 0; i < SAMPLES; i++)
            host[i] = 1;
        const bty_array signal = on_target(f, bty_vector(host, BTY_F32, BTY_HOST, SAMPLES));
        const bty_array taps = bty_vector(host, BTY_F32, BTY_HOST, count);
        const bty_array out = zeros(f, BTY_F32, SAMPLES);
        bty_filter *filter = nullptr;
        Capture capture(f);
        assert_ok(f, bty_filter_create(f->context, &taps, &filter));
        assert_ok(f, bty_correlate(f->context, &signal, filter, nullptr, &out));
        bty_filter_destroy(f->context, filter);
        capture.end();
        capture.launch();
        capture.destroy();
        fetch(f, host, out.data, SAMPLES * sizeof(float));
        for (int i = 0; i < SAMPLES; i++)
            assert_true(fabsf(host[i] / count - 1) < 2e-5f);
    }
}

} // namespace

int main(int argc, char **argv) {
    const test_case cases[] = {
        TEST(an_error_of_the_program_is_not_ours, GPU),
        TEST(a_new_thread_is_left_without_a_current_gpu, GPU),
        TEST(every_launch_of_a_captured_fill_is_counted, GPU),
        TEST(a_graph_keeps_what_it_needs_from_the_host, GPU),
    };
    return run_cases(cases, COUNT_OF(cases), argc, argv);
}
