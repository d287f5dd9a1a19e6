#include "ledger.h"

#include <stdlib.h>

typedef struct account {
    ledger *books;
    bty_space space;
} account;

static void *allocate(void *user, size_t bytes, void *stream) {
    (void)stream;
    const account *self = user;
    ledger *books = self->books;
    if (books->until_failure-- == 0)
        return NULL;
    books->live += bytes;
    books->peak = books->live > books->peak ? books->live : books->peak;
    return self->space == BTY_HOST ? aligned_alloc(64, (bytes + 63) / 64 * 64)
                                   : bench_platform_of(BTY_CUDA, 0)->allocate(bytes);
}

static void release(void *user, void *memory, size_t bytes, void *stream) {
    (void)stream;
    const account *self = user;
    self->books->live -= bytes;
    bench_platform_of(self->space, 0)->release(memory);
}

fixture open_with_ledger(const fixture *f, ledger *books) {
    static account host;
    static account gpu;
    host = (account){books, BTY_HOST};
    gpu = (account){books, BTY_CUDA};
    const bty_context_options options = {
        sizeof options, {allocate, release, &host}, {allocate, release, &gpu}};
    fixture own = {.target = f->target, .space = f->space};
    const int64_t until_failure = books->until_failure;
    books->until_failure = -1;
    assert_int_equal(bty_context_create(&options, &own.context), BTY_OK);
    assert_null(prepare_context(&own));
    books->until_failure = until_failure;
    return own;
}

void close_with_ledger(fixture *own, const ledger *books) {
    release_held(own);
    bty_context_destroy(own->context);
    assert_int_equal(books->live, 0);
}
