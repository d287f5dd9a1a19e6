/* Overlap-save over FFTW, as a peer. FFTW is under the GPL, and only the scoreboard links it. */
#include "bench.h"

#include <fftw3.h>
#include <stdbool.h>

/* Takes turns of `real` transforms of one stretch, or else of complex ones of two. */
typedef struct overlap_save {
    const float *samples;
    float *out;
    int64_t length, taps;
    int points;
    bool real;
    float *block, *spectrum, *factors;
    fftwf_plan forward, back;
} overlap_save;

static void multiply(float *restrict spectrum, const float *restrict factors, int64_t count) {
    for (int64_t i = 0; i < 2 * count; i += 2) {
        const float re = spectrum[i];
        const float im = spectrum[i + 1];
        spectrum[i] = re * factors[i] + im * factors[i + 1];
        spectrum[i + 1] = im * factors[i] - re * factors[i + 1];
    }
}

static void run(void *argument) {
    const overlap_save *self = argument;
    const int64_t hop = self->points - self->taps + 1;
    float *restrict block = self->block;
    for (int64_t at = 0; at < self->length; at += self->real ? hop : 2 * hop) {
        const float *restrict samples = self->samples + at;
        float *restrict out = self->out + at;
        if (self->real)
            memcpy(block, samples, (size_t)self->points * sizeof *block);
        for (int64_t i = 0; !self->real && i < self->points; i++) {
            block[2 * i] = samples[i];
            block[2 * i + 1] = samples[hop + i];
        }
        fftwf_execute(self->forward);
        multiply(self->spectrum, self->factors, self->real ? self->points / 2 + 1 : self->points);
        fftwf_execute(self->back);
        if (self->real)
            memcpy(out, block, (size_t)hop * sizeof *block);
        for (int64_t i = 0; !self->real && i < hop; i++) {
            out[i] = block[2 * i];
            out[hop + i] = block[2 * i + 1];
        }
    }
}

double peer_fftw_correlate(const float *samples, int64_t length, const float *taps, int64_t count,
                           int points, int real, float *out);

/* Returns the seconds of one run, without the planning. `samples` and `out` have 2 * points more
 * elements than `length`. */
double peer_fftw_correlate(const float *samples, int64_t length, const float *taps, int64_t count,
                           int points, int real, float *out) {
    const size_t floats = 2 * (size_t)points;
    float *memory = fftwf_alloc_real(3 * floats);
    if (!memory)
        return INFINITY;
    overlap_save self = {samples,
                         out,
                         length,
                         count,
                         points,
                         real,
                         memory,
                         memory + floats,
                         .factors = memory + 2 * floats};
    fftwf_complex *block = (fftwf_complex *)self.block;
    fftwf_complex *spectrum = (fftwf_complex *)self.spectrum;
    const unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    self.forward = real ? fftwf_plan_dft_r2c_1d(points, self.block, spectrum, flags)
                        : fftwf_plan_dft_1d(points, block, spectrum, FFTW_FORWARD, flags);
    self.back = real ? fftwf_plan_dft_c2r_1d(points, spectrum, self.block, flags)
                     : fftwf_plan_dft_1d(points, spectrum, block, FFTW_BACKWARD, flags);
    memset(memory, 0, 2 * floats * sizeof *memory);
    for (int64_t i = 0; i < count; i++)
        self.block[real ? i : 2 * i] = taps[i] / (float)points;
    fftwf_execute(self.forward);
    memcpy(self.factors, self.spectrum, floats * sizeof *memory);
    const double seconds = bench_median(bench_platform_of(BTY_HOST, 0), run, &self, 0);
    fftwf_destroy_plan(self.forward);
    fftwf_destroy_plan(self.back);
    fftwf_free(memory);
    return seconds;
}
