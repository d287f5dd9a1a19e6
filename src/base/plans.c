#include "base/plans.h"

/* The bytes of the key and then of the plan follow this. */
typedef struct bty_plan {
    struct bty_plan *next;
    size_t bytes;
    bty_record key, plan;
} bty_plan;

static bool are_equal(bty_record a, bty_record b) {
    return a.head_bytes == b.head_bytes && a.tail_bytes == b.tail_bytes &&
           memcmp(a.head, b.head, a.head_bytes) == 0 &&
           (a.tail_bytes == 0 || memcmp(a.tail, b.tail, a.tail_bytes) == 0);
}

bool bty_recall_plan(bty_context *context, bty_record key, bty_record *plan) {
    bty_plan **link = &context->plans;
    while (*link && !are_equal((*link)->key, key))
        link = &(*link)->next;
    bty_plan *found = *link;
    if (!found)
        return false;
    *link = found->next;
    found->next = context->plans;
    context->plans = found;
    *plan = found->plan;
    return true;
}

/* Releases the plans from the first that does not fit these limits. */
static void trim(bty_context *context, int count, size_t bytes) {
    bty_plan **link = &context->plans;
    for (; *link && count-- > 0 && (*link)->bytes <= bytes; link = &(*link)->next)
        bytes -= (*link)->bytes;
    for (bty_plan *old = *link; old; old = *link) {
        *link = old->next;
        bty_release(&context->host_allocator, old, old->bytes);
    }
}

static bty_record copy_record(bty_record from, char **to) {
    const bty_record copy = {*to, *to + from.head_bytes, from.head_bytes, from.tail_bytes};
    memcpy(*to, from.head, from.head_bytes);
    if (from.tail_bytes > 0)
        memcpy(*to + from.head_bytes, from.tail, from.tail_bytes);
    *to += from.head_bytes + from.tail_bytes;
    return copy;
}

void bty_remember_plan(bty_context *context, bty_record key, bty_record plan) {
    const size_t bytes =
        sizeof(bty_plan) + key.head_bytes + key.tail_bytes + plan.head_bytes + plan.tail_bytes;
    if (bytes > BTY_MAX_PLAN_BYTES / 4)
        return;
    trim(context, BTY_MAX_PLANS - 1, BTY_MAX_PLAN_BYTES - bytes);
    bty_plan *added = context->host_allocator.allocate(context->host_allocator.user, bytes, NULL);
    if (!added)
        return;
    char *room = (char *)(added + 1);
    added->next = context->plans;
    added->bytes = bytes;
    added->key = copy_record(key, &room);
    added->plan = copy_record(plan, &room);
    context->plans = added;
}

void bty_forget_plans(bty_context *context) {
    trim(context, 0, 0);
}
