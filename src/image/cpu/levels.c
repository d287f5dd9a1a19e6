/* Builds each slice's table of new levels, and maps an image through them. */
#include "array/cpu/shares.h"
#include "image/cpu/kernels.h"
#include "image/job.h"

typedef struct mapping {
    const bty_image_kernels *kernels;
    const bty_levels_job *job;
    int size;
} mapping;

static void build_tables(void *shared, bty_share share) {
    const mapping *self = shared;
    const bty_levels_job *job = self->job;
    for (int64_t slice = share.begin; slice < share.end; slice++) {
        const uint64_t *cdf = job->cdfs + slice * job->cdf_stride;
        const bty_curve curve = bty_curve_for(job, cdf);
        char *table = (char *)job->tables + slice * job->levels * self->size;
        for (int64_t pattern = 0; pattern < job->levels; pattern++)
            bty_store_bits(table + pattern * self->size, self->size,
                           bty_new_pattern(job, &curve, cdf, (uint32_t)pattern));
    }
}

static void map_pixels(void *shared, bty_share share) {
    const mapping *self = shared;
    const bty_levels_job *job = self->job;
    const int64_t per_plane = job->plane_length / job->channels;
    for (int64_t pixel = share.begin, count = 0; pixel < share.end; pixel += count) {
        count = bty_min(per_plane - pixel % per_plane, share.end - pixel);
        const int64_t slice = bty_first_slice_of(job, pixel / per_plane);
        const int64_t offset =
            (bty_first_element_of(job, pixel / per_plane) + pixel % per_plane * job->channels) *
            self->size;
        self->kernels->look_up(self->size, job->channels,
                               (const char *)job->tables + slice * job->levels * self->size,
                               (const char *)job->image + offset, (char *)job->out + offset, count);
    }
}

static bty_status map_levels(bty_context *context, const bty_levels_job *job) {
    mapping self = {BTY_KERNELS(bty_image_kernels, bty_byte_isa(context)), job,
                    bty_size_of(job->type)};
    const int64_t samples = job->planes * job->plane_length;
    bty_run_shares(bty_share_out(context, job->slices, job->levels), build_tables, &self);
    BTY_TRY(bty_check_interrupt(context));
    bty_run_shares((bty_sharing){context, samples / job->channels, job->channels,
                                 bty_shares_for(context, samples / 2)},
                   map_pixels, &self);
    return bty_check_interrupt(context);
}

const bty_image_backend bty_cpu_image_backend = {map_levels};
