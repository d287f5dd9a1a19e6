/* The dictionary is 64 hash tables, called shards, and a text's hash chooses among them. A batch is
 * encoded in two steps. First every thread looks up a slice of it, and notes the texts that it
 * misses. Then every thread adds the missed texts of its own shards. So no table is read while it
 * is written, a batch of known texts writes nothing, and a code is simply a shard's number below a
 * text's place in that shard.
 *
 * The hash multiplies by secret random numbers, so nobody can prepare texts that collide. */
#include "store/dictionary.h"

#include "app/report.h"
#include "store/field.h"
#include "store/spill.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

enum { SHARD_BITS = 6, SHARDS = 1 << SHARD_BITS, MAX_SHARD_ENTRIES = 1 << (30 - SHARD_BITS) };
enum { SHORT_BYTES = 24, MIN_PAGE_BYTES = 256, MAX_PAGE_BYTES = 1 << 20 };
/* A table has 2^order slots. */
enum { MIN_ORDER = 3, MAX_CACHED_ORDER = 7, ORDERS = 32 };
/* The slots of this many texts are fetched from memory together. */
enum { WINDOW = 32 };

__extension__ typedef unsigned __int128 u128;

/* A short text is compared where it lies in the slot, so it costs one cache miss. */
typedef struct slot {
    uint64_t first; /* bytes of a short text, or the hash of a long one */
    uint64_t middle;
    union {
        uint64_t last;
        const char *text; /* of a long one */
    };
    uint32_t size; /* its length plus one, or 0 if the slot is empty */
    uint32_t code;
} slot;

/* Texts are copied to pages, which never move. */
typedef struct page {
    struct page *earlier;
    size_t used, size;
    char bytes[];
} page;

typedef struct shard {
    slot *slots;
    size_t mask; /* the number of slots less one */
    span *texts;
    uint32_t count;
    int order;
    page *latest;
    char apart[64]; /* keeps the shards of different threads off one cache line */
} shard;

/* The shards grow at one pace, so their tables of each size share a block. That is large enough for
 * huge pages long before one table is. */
typedef struct table_block {
    char *memory;
    int outgrown; /* by this many shards */
} table_block;

struct dictionary {
    uint64_t secrets[4];
    pthread_rwlock_t lock;
    table_block blocks[ORDERS];
    shard shards[SHARDS];
};

static void give_table(dictionary *self, shard *to, int order) {
    table_block *block = &self->blocks[order];
#pragma omp critical(table_blocks)
    if (!block->memory)
        block->memory = allocate_pages(((size_t)SHARDS << order) + 1, sizeof(slot));
    slot *aligned = (slot *)(block->memory + -(uintptr_t)block->memory % sizeof(slot));
    to->slots = memset(aligned + ((to - self->shards) << order), 0, sizeof(slot) << order);
    to->mask = ((size_t)1 << order) - 1;
    to->order = order;
}

dictionary *new_dictionary(void) {
    dictionary *self = allocate(1, sizeof *self);
    if (getentropy(self->secrets, sizeof self->secrets) != 0)
        fail("the system gives no random numbers: %s", strerror(errno));
    pthread_rwlock_init(&self->lock, NULL);
    for (shard *each = self->shards; each < self->shards + SHARDS; each++)
        give_table(self, each, MIN_ORDER);
    return self;
}

void free_dictionary(dictionary *self) {
    for (shard *each = self->shards; each < self->shards + SHARDS; each++) {
        for (page *earlier = NULL; each->latest; each->latest = earlier) {
            earlier = each->latest->earlier;
            free(each->latest);
        }
        free(each->texts);
    }
    for (int order = 0; order < ORDERS; order++)
        free(self->blocks[order].memory);
    pthread_rwlock_destroy(&self->lock);
    free(self);
}

INLINE uint64_t load(const char *at, size_t bytes) {
    uint64_t word = 0;
    memcpy(&word, at, bytes);
    return word;
}

INLINE uint64_t fold(uint64_t a, uint64_t b) {
    const u128 product = (u128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

INLINE bool is_long(const slot *key) {
    return key->size > SHORT_BYTES + 1;
}

INLINE uint64_t hash_of_slot(const dictionary *self, const slot *key) {
    const uint64_t *secrets = self->secrets;
    if (is_long(key))
        return key->first;
    const uint64_t front = fold(key->first ^ secrets[0], key->middle ^ secrets[1]) + key->size;
    return fold(fold(front, key->last ^ secrets[2]), secrets[3] | 1);
}

static uint64_t hash_of_long_text(const dictionary *self, span text) {
    uint64_t state = self->secrets[1];
    for (const char *at = text.begin; text.end - at > 16; at += 16)
        state += fold(load(at, 8) ^ self->secrets[0], load(at + 8, 8) ^ state);
    state += fold(load(text.end - 16, 8) ^ self->secrets[0], load(text.end - 8, 8) ^ state);
    return fold(state + span_length(text), self->secrets[3] | 1);
}

/* The words of a short text may overlap. With its length, they tell it from every other. They are
 * stored one by one, as a copy of the whole slot would wait for those stores. */
INLINE void set_key(const dictionary *self, slot *key, span text) {
    const size_t length = span_length(text);
    key->size = (uint32_t)length + 1;
    if (length > SHORT_BYTES) {
        key->first = hash_of_long_text(self, text);
        key->middle = 0;
        key->text = text.begin;
    } else if (length >= 8) {
        key->first = load(text.begin, 8);
        key->middle = load(text.begin + (length - 8) / 2, 8);
        key->last = load(text.end - 8, 8);
    } else if (length >= 4) {
        key->first = load(text.begin, 4);
        key->middle = 0;
        key->last = load(text.end - 4, 4);
    } else {
        key->first = length > 0 ? load(text.begin, 1) : 0;
        key->middle = length > 0 ? load(text.begin + length / 2, 1) : 0;
        key->last = length > 0 ? load(text.end - 1, 1) : 0;
    }
}

INLINE uint32_t shard_of(uint64_t hash) {
    return (uint32_t)(hash >> (64 - SHARD_BITS));
}

INLINE size_t home_of(const shard *table, uint64_t hash) {
    return (size_t)(hash >> 24) & table->mask;
}

/* The key's slot, or else the empty one where it belongs. */
INLINE slot *probe(const shard *table, const slot *key, uint64_t hash) {
    for (size_t at = home_of(table, hash);; at = (at + 1) & table->mask) {
        slot *each = &table->slots[at];
        const uint64_t differences =
            (each->first ^ key->first) | (each->middle ^ key->middle) | (each->size ^ key->size);
        if (is_long(key) ? !differences && memcmp(each->text, key->text, key->size - 1) == 0
                         : !(differences | (each->last ^ key->last)))
            return each;
        if (each->size == 0)
            return each;
    }
}

static const char *keep_text(shard *table, span text) {
    const size_t length = span_length(text);
    page *to = table->latest;
    if (!to || to->size - to->used < length) {
        const size_t doubled = to ? 2 * to->size : MIN_PAGE_BYTES;
        const size_t size = length + (doubled < MAX_PAGE_BYTES ? doubled : MAX_PAGE_BYTES);
        to = reallocate(NULL, sizeof *to + size, 1);
        *to = (page){table->latest, 0, size};
        table->latest = to;
    }
    to->used += length;
    return memcpy(to->bytes + to->used - length, text.begin, length);
}

static void double_table(dictionary *self, shard *table) {
    const shard old = *table;
    give_table(self, table, old.order + 1);
    for (const slot *each = old.slots; each <= old.slots + old.mask; each++)
        if (each->size > 0)
            *probe(table, each, hash_of_slot(self, each)) = *each;
    table_block *block = &self->blocks[old.order];
#pragma omp critical(table_blocks)
    if (++block->outgrown == SHARDS) {
        free(block->memory);
        block->memory = NULL;
    }
}

/* A small table is kept sparse, as a probe that goes on costs more there than a cache line. */
static bool is_crowded(const shard *table) {
    return (size_t)table->count * (table->order <= MAX_CACHED_ORDER ? 8 : 2) > table->mask + 1;
}

static uint32_t add_entry(dictionary *self, slot *empty, slot key, span text, uint64_t hash) {
    shard *table = &self->shards[shard_of(hash)];
    if (table->count == MAX_SHARD_ENTRIES)
        fail("there are more than a billion distinct keys");
    if ((table->count & (table->count - 1)) == 0)
        table->texts = reallocate(table->texts, 2 * (size_t)table->count, sizeof text);
    const char *kept = keep_text(table, text);
    table->texts[table->count] = (span){kept, kept + span_length(text)};
    if (is_long(&key))
        key.text = kept;
    key.code = table->count++ << SHARD_BITS | shard_of(hash);
    *empty = key;
    if (is_crowded(table))
        double_table(self, table);
    return key.code;
}

typedef struct window {
    slot keys[WINDOW];
    uint64_t hashes[WINDOW];
} window;

INLINE const slot *home_slot(const dictionary *self, uint64_t hash) {
    const shard *table = &self->shards[shard_of(hash)];
    return &table->slots[home_of(table, hash)];
}

/* A probe often goes on to the next slot, which may lie on the next cache line. */
INLINE void put_in_window(const dictionary *self, window *to, int64_t index, span text) {
    set_key(self, &to->keys[index], text);
    const slot *home = home_slot(self, to->hashes[index] = hash_of_slot(self, &to->keys[index]));
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
}

/* The rows of a slice whose texts are new, and their shards. */
typedef struct miss_list {
    uint32_t *rows;
    uint8_t *shards;
    int64_t count;
} miss_list;

static void note_miss(miss_list *missed, int64_t row, int64_t end, uint64_t hash) {
    if (!missed->rows)
        *missed = (miss_list){reallocate(NULL, (size_t)(end - row), sizeof *missed->rows),
                              reallocate(NULL, (size_t)(end - row), 1), 0};
    missed->rows[missed->count] = (uint32_t)row;
    missed->shards[missed->count++] = (uint8_t)shard_of(hash);
}

static miss_list look_up_in_cache(const dictionary *self, const span *texts, int64_t begin,
                                  int64_t end, uint32_t *codes) {
    miss_list missed = {0};
    for (int64_t row = begin; row < end; row++) {
        slot key;
        set_key(self, &key, texts[row]);
        const uint64_t hash = hash_of_slot(self, &key);
        const slot *found = probe(&self->shards[shard_of(hash)], &key, hash);
        codes[row] = found->code;
        if (found->size == 0)
            note_miss(&missed, row, end, hash);
    }
    return missed;
}

/* A text's slot is fetched a window ahead of its probe, and a long one's bytes half as far. */
static miss_list look_up(const dictionary *self, const span *texts, int64_t begin, int64_t end,
                         uint32_t *codes) {
    if (self->shards->order <= MAX_CACHED_ORDER)
        return look_up_in_cache(self, texts, begin, end, codes);
    miss_list missed = {0};
    window ahead = {0};
    for (int64_t row = begin; row < end && row < begin + WINDOW; row++)
        put_in_window(self, &ahead, row & (WINDOW - 1), texts[row]);
    for (int64_t row = begin; row < end; row++) {
        const int64_t own = row & (WINDOW - 1), later = own ^ WINDOW / 2;
        if (is_long(&ahead.keys[later]))
            __builtin_prefetch(home_slot(self, ahead.hashes[later])->text);
        const uint64_t hash = ahead.hashes[own];
        const slot *found = probe(&self->shards[shard_of(hash)], &ahead.keys[own], hash);
        codes[row] = found->code;
        if (found->size == 0)
            note_miss(&missed, row, end, hash);
        if (row + WINDOW < end)
            put_in_window(self, &ahead, own, texts[row + WINDOW]);
    }
    return missed;
}

/* Adds those that belong in the shards from `begin` up to `end`. */
static void add_missed(dictionary *self, const span *texts, miss_list missed, int64_t begin,
                       int64_t end, uint32_t *codes) {
    for (int64_t next = 0; next < missed.count;) {
        uint32_t rows[WINDOW];
        int count = 0;
        for (; next < missed.count && count < WINDOW; next++) {
            rows[count] = missed.rows[next];
            count += (uint64_t)(missed.shards[next] - begin) < (uint64_t)(end - begin);
        }
        window some;
        for (int i = 0; i < count; i++)
            put_in_window(self, &some, i, texts[rows[i]]);
        for (int i = 0; i < count; i++) {
            const uint64_t hash = some.hashes[i];
            slot *found = probe(&self->shards[shard_of(hash)], &some.keys[i], hash);
            codes[rows[i]] = found->size > 0
                                 ? found->code
                                 : add_entry(self, found, some.keys[i], texts[rows[i]], hash);
        }
    }
}

void encode_texts(dictionary *self, const span *texts, int64_t count, uint32_t *codes,
                  int threads) {
    const int slices = threads_for_rows(threads, 8 * count);
    miss_list *missed = allocate((size_t)slices, sizeof *missed);
    int64_t misses = 0;
    pthread_rwlock_rdlock(&self->lock);
#pragma omp parallel for if (slices > 1) num_threads(slices) reduction(+ : misses)
    for (int slice = 0; slice < slices; slice++) {
        missed[slice] = look_up(self, texts, slice_start(count, slice, slices),
                                slice_start(count, slice + 1, slices), codes);
        misses += missed[slice].count;
    }
    pthread_rwlock_unlock(&self->lock);
    if (misses > 0) {
        const int owners = threads_for_rows(threads, 64 * misses);
        pthread_rwlock_wrlock(&self->lock);
#pragma omp parallel for if (owners > 1) num_threads(owners)
        for (int owner = 0; owner < owners; owner++)
            for (int slice = 0; slice < slices; slice++)
                add_missed(self, texts, missed[slice], slice_start(SHARDS, owner, owners),
                           slice_start(SHARDS, owner + 1, owners), codes);
        pthread_rwlock_unlock(&self->lock);
    }
    for (int slice = 0; slice < slices; slice++) {
        free(missed[slice].rows);
        free(missed[slice].shards);
    }
    free(missed);
}

int64_t code_limit(dictionary *self) {
    int64_t most = 0;
    pthread_rwlock_rdlock(&self->lock);
    for (const shard *each = self->shards; each < self->shards + SHARDS; each++)
        most = each->count > most ? each->count : most;
    pthread_rwlock_unlock(&self->lock);
    return most * SHARDS;
}

entry_list list_entries(const dictionary *self) {
    size_t count = 0;
    for (const shard *each = self->shards; each < self->shards + SHARDS; each++)
        count += each->count;
    entry_list all = {0, allocate_pages(count, sizeof(span)),
                      allocate_pages(count, sizeof(uint32_t))};
    for (uint32_t index = 0; index < SHARDS; index++) {
        for (uint32_t i = 0; i < self->shards[index].count; i++) {
            all.texts[all.count] = self->shards[index].texts[i];
            all.codes[all.count++] = i << SHARD_BITS | index;
        }
    }
    return all;
}
