/* The plans that a context has made lately, so that a call like an earlier one need not make them
 * again.
 *
 * A plan is plain bytes under a key, and whoever recalls one copies it. So nothing is shared with a
 * histogram, which may outlive the context or move to another thread. */
#ifndef BTY_BASE_PLANS_H
#define BTY_BASE_PLANS_H

#include "base/context.h"

/* The least recently used plans go once a context has more than these. */
enum { BTY_MAX_PLANS = 32, BTY_MAX_PLAN_BYTES = 16 << 20 };

/* A key or a plan: a struct, and an array that goes with it. Any padding in a key is zero. */
typedef struct bty_record {
    const void *head, *tail;
    size_t head_bytes, tail_bytes;
} bty_record;

/* The plan lasts until the next call of these functions. */
bool bty_recall_plan(bty_context *context, bty_record key, bty_record *plan);
/* Does nothing if the plan is too large, or if memory is short. */
void bty_remember_plan(bty_context *context, bty_record key, bty_record plan);
void bty_forget_plans(bty_context *context);

#endif
