/* bty_clahe(): its checks, and its tiles. */
#include "image/clahe.h"

#include "base/float_mode.h"

#include <inttypes.h>
#include <math.h>

static bty_status find_sides(bty_context *context, const bty_array *image, uint32_t slice_dims,
                             bty_clahe_job *job) {
    int found = 0;
    for (int dim = 0; dim < image->ndim; dim++)
        if (!(slice_dims >> dim & 1))
            *(found++ ? &job->across : &job->down) =
                (bty_clahe_side){dim, .length = image->shape[dim]};
    if (found != 2)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "each slice must be a picture of 2 dimensions, not %d", found);
    return BTY_OK;
}

/* If either side is no multiple of its tiles, OpenCV lengthens the tiles of both. */
static void cut_side(bty_clahe_side *side, int64_t tiles, bool is_padded) {
    side->tile = side->length / tiles + is_padded;
    side->tiles = bty_min(tiles, (side->length - 1 + side->tile / 2) / side->tile + 1);
}

static bty_status equalize_tiles(bty_work *work, bty_clahe_job *job, const bty_array *image,
                                 const bty_levels_options *options, const bty_array *out) {
    BTY_TRY(bty_open_slices(work, image, options, out, &job->pictures));
    BTY_TRY(BTY_BACKEND(clahe, work->processor)->clahe(work, job));
    return bty_download(work, job->pictures.out.data, out, bty_array_elements(out));
}

bty_status bty_clahe(bty_context *context, const bty_array *image, double clip, int64_t tiles_down,
                     int64_t tiles_across, const bty_levels_options *options,
                     const bty_array *out) {
    bty_levels_options chosen;
    BTY_TRY(bty_check_levels_call(context, image, options, out, false, &chosen));
    BTY_TRY(bty_check_types(context, image, "image", BTY_LEVEL_TYPES));
    BTY_TRY(bty_check_types(context, out, "out", 1U << image->type));
    if (isnan(clip) || clip < 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "clip is %g; it must be 0 or more", clip);
    const bool too_few = bty_min(tiles_down, tiles_across) < 1;
    if (too_few || bty_max(tiles_down, tiles_across) > BTY_MAX_CLAHE_TILES)
        return BTY_FAIL(context, too_few ? BTY_ERROR_ARGUMENT : BTY_ERROR_LIMIT,
                        "the tiles are %" PRId64 " x %" PRId64 "; each must be from 1 to %d",
                        tiles_down, tiles_across, BTY_MAX_CLAHE_TILES);
    bty_clahe_job job = {.clip = clip};
    BTY_TRY(find_sides(context, image, chosen.slice_dims, &job));
    if (bty_array_elements(image) == 0)
        return BTY_OK;
    const bool is_padded = job.down.length % tiles_down || job.across.length % tiles_across;
    cut_side(&job.down, tiles_down, is_padded);
    cut_side(&job.across, tiles_across, is_padded);
    if ((bty_i128)job.down.tile * job.across.tile > UINT32_MAX)
        return BTY_FAIL(context, BTY_ERROR_LIMIT, "a tile has 2^32 pixels or more; use more tiles");
    bty_work work = bty_work_for(context, image->space);
    const bty_float_mode saved = bty_standard_floats();
    const bty_status status = equalize_tiles(&work, &job, image, &chosen, out);
    bty_restore_floats(saved);
    return bty_finish(&work, status);
}
