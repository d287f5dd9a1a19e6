#include "bintally_tuning.h"
#include "device/backend.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const isa_names[] = {"portable", "avx2", "avx512", "auto", NULL};
static const char *const strategy_names[] = {"auto",      "naive",      "privatized", "aggregated",
                                             "coarsened", "per-thread", NULL};

static const struct number_setting {
    const char *name;
    size_t offset;
    int64_t least, most, multiple;
} number_settings[] = {
    {"shared-memory", offsetof(bty_tuning, shared_memory), 48 << 10, INT32_MAX, 1},
    {"piece-samples", offsetof(bty_tuning, piece_samples), 1, INT64_MAX, 1},
    {"staging-bytes", offsetof(bty_tuning, staging_bytes), 4096, 1 << 30, 1},
    {"grid", offsetof(bty_tuning, grid), 1, INT32_MAX, 1},
    {"block", offsetof(bty_tuning, block), 1, 1024, 1},
    {"coarsen", offsetof(bty_tuning, coarsen), 1, 1 << 20, 1},
    {"range-block", offsetof(bty_tuning, range_block), 32, 1024, 32},
    {"count-block", offsetof(bty_tuning, count_block), 32, 1024, 32},
    {"scan-block", offsetof(bty_tuning, scan_block), 32, 1024, 32},
    {"fill-block", offsetof(bty_tuning, fill_block), 32, 1024, 32},
    {"fft-length", offsetof(bty_tuning, fft_length), 1, 1 << 30, 1},
};

static bty_status parse_choice(bty_context *context, const char *name, const char *value,
                               const char *const *choices, int *chosen) {
    char list[128] = "";
    for (int i = 0; choices[i]; i++) {
        *chosen = i;
        if (strcmp(value, choices[i]) == 0)
            return BTY_OK;
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "%s is '%s'; it must be one of %s", name, value,
                    list);
}

static bty_status set_number(bty_context *context, const struct number_setting *setting,
                             const char *value) {
    char *end = NULL;
    const int64_t number = strtoll(value, &end, 10);
    if (end == value || *end || (number && number < setting->least) || number > setting->most)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is '%s'; it must be from %" PRId64 " to %" PRId64, setting->name, value,
                        setting->least, setting->most);
    if (number % setting->multiple != 0)
        return BTY_FAIL(context, BTY_ERROR_ARGUMENT,
                        "%s is '%s'; it must be a multiple of %" PRId64, setting->name, value,
                        setting->multiple);
    memcpy((char *)&context->tuning + setting->offset, &number, sizeof number);
    return BTY_OK;
}

bty_status bty_context_watch(bty_context *context, void (*on_stage)(void *user, const char *stage),
                             void *user) {
    BTY_REQUIRE(context, context);
    context->tuning.on_stage = on_stage;
    context->tuning.watcher = user;
    return BTY_OK;
}

bty_status bty_context_tune(bty_context *context, const char *name, const char *value) {
    BTY_REQUIRE(context, name);
    BTY_REQUIRE(context, value);
    int chosen = 0;
    if (strcmp(name, "isa") == 0) {
        BTY_TRY(parse_choice(context, name, value, isa_names, &chosen));
        context->tuning.isa = (bty_isa)chosen;
        return BTY_OK;
    }
    if (strcmp(name, "strategy") == 0) {
        BTY_TRY(parse_choice(context, name, value, strategy_names, &chosen));
        context->tuning.strategy = (bty_strategy)chosen;
        return BTY_OK;
    }
    for (size_t i = 0; i < BTY_COUNT_OF(number_settings); i++)
        if (strcmp(name, number_settings[i].name) == 0)
            return set_number(context, &number_settings[i], value);
    return BTY_FAIL(context, BTY_ERROR_ARGUMENT, "'%s' is not a setting", name);
}
