/* Each rank lists its own distinct keys, and the lists are merged up the tree. */
#include "mpi/tree.h"

/* Vectors of one length. A parcel has the length, then the counts, then the values. */
typedef struct listing {
    bty_array values, counts;
} listing;

static void drop_listing(bty_mpi_team *team, const listing *list) {
    bty_team_drop(team, list->values.data);
    bty_team_drop(team, list->counts.data);
}

static bty_status take_listing(bty_mpi_team *team, bty_type type, bty_space space, int64_t length,
                               listing *list) {
    BTY_TRY(bty_team_acquire_vector(team, type, space, length, &list->values));
    return bty_team_acquire_vector(team, BTY_U64, space, length, &list->counts);
}

/* Into the part of `to` from `first` on. */
static bty_status copy_listing(bty_mpi_team *team, const listing *from, const listing *to,
                               int64_t first) {
    const int64_t end = first + from->values.shape[0];
    const bty_array values = bty_team_cut(to->values, 0, first, end);
    const bty_array counts = bty_team_cut(to->counts, 0, first, end);
    BTY_TRY(bty_local(team, bty_array_copy(team->context, &from->values, &values)));
    return bty_local(team, bty_array_copy(team->context, &from->counts, &counts));
}

static bty_status list_keys(bty_mpi_team *team, const bty_array *keys,
                            const bty_distinct_options *options, listing *list) {
    int64_t room = 0;
    BTY_TRY(bty_team_measure(team, keys, "keys", &room));
    if (bty_size_of(keys->type) <= 2)
        room = bty_min(room, INT64_C(1) << 16);
    BTY_TRY(take_listing(team, keys->type, keys->space, room, list));
    int64_t found = 0;
    BTY_TRY(bty_local(
        team, bty_distinct(team->context, keys, options, &list->values, &list->counts, &found)));
    list->values.shape[0] = list->counts.shape[0] = found;
    return BTY_OK;
}

static listing listing_in(bty_parcel parcel, bty_type type) {
    int64_t length = 0;
    if (!parcel.data)
        return (listing){bty_vector(NULL, type, BTY_HOST, 0),
                         bty_vector(NULL, BTY_U64, BTY_HOST, 0)};
    memcpy(&length, parcel.data, sizeof length);
    return (listing){bty_vector(parcel.data + 8 + 8 * length, type, BTY_HOST, length),
                     bty_vector(parcel.data + 8, BTY_U64, BTY_HOST, length)};
}

static bty_status pack(bty_mpi_team *team, void *state, bty_parcel *parcel) {
    const listing *own = state;
    const int64_t length = own->values.shape[0];
    parcel->bytes = 8 + length * (8 + bty_size_of(own->values.type));
    BTY_TRY(bty_team_acquire(team, BTY_HOST, parcel->bytes, &parcel->data));
    memcpy(parcel->data, &length, sizeof length);
    const listing packed = listing_in(*parcel, own->values.type);
    BTY_TRY(copy_listing(team, own, &packed, 0));
    drop_listing(team, own);
    return BTY_OK;
}

static bty_status absorb(bty_mpi_team *team, void *state, bty_parcel parcel, int peer) {
    (void)peer;
    listing *own = state;
    const listing arrived = listing_in(parcel, own->values.type);
    const int64_t length = own->values.shape[0];
    listing both;
    BTY_TRY(take_listing(team, own->values.type, own->values.space,
                         length + arrived.values.shape[0], &both));
    BTY_TRY(copy_listing(team, own, &both, 0));
    BTY_TRY(copy_listing(team, &arrived, &both, length));
    drop_listing(team, own);
    const bty_distinct_options options = {sizeof options, &both.counts};
    BTY_TRY(list_keys(team, &both.values, &options, own));
    drop_listing(team, &both);
    return BTY_OK;
}

static bty_status hand_over(bty_mpi_team *team, const bty_array *vector, bty_array *out) {
    const size_t bytes = (size_t)(vector->shape[0] * vector->strides[0]);
    if (bytes == 0)
        return BTY_OK;
    BTY_TRY(bty_local(team, bty_memory_allocate(team->context, BTY_HOST, bytes, &out->data)));
    out->shape[0] = vector->shape[0];
    memcpy(out->data, vector->data, bytes);
    return BTY_OK;
}

static bty_status prepare(bty_mpi_team *team, const bty_array *keys,
                          const bty_distinct_options *options, int root, bty_array *values,
                          bty_array *counts, listing *own) {
    BTY_REQUIRE(team, values);
    BTY_REQUIRE(team, counts);
    BTY_TRY(bty_team_check_root(team, root, true));
    return list_keys(team, keys, options, own);
}

static bty_status find(bty_mpi_team *team, const bty_array *keys,
                       const bty_distinct_options *options, int root, bty_array *values,
                       bty_array *counts) {
    listing own = {0};
    bty_status status = prepare(team, keys, options, root, values, counts, &own);
    const bty_type type = own.values.type;
    if (values && counts) {
        *values = bty_vector(NULL, type, BTY_HOST, 0);
        *counts = bty_vector(NULL, BTY_U64, BTY_HOST, 0);
    }
    BTY_TRY(bty_team_agree(team, status,
                           &(bty_terms){"bty_mpi_distinct", {{"type", type}, {"root", root}}}));
    bty_parcel parcel = {0};
    BTY_TRY(bty_team_reduce(team, &(bty_reducer){pack, absorb, &own}, root, &parcel));
    const listing all = listing_in(parcel, type);
    status = hand_over(team, &all.values, values);
    if (status == BTY_OK)
        status = hand_over(team, &all.counts, counts);
    status = bty_team_conclude(team, status);
    if (status != BTY_OK) {
        bty_mpi_release(team, values);
        bty_mpi_release(team, counts);
    }
    return status;
}

bty_status bty_mpi_distinct(bty_mpi_team *team, const bty_array *keys,
                            const bty_distinct_options *options, int root, bty_array *values,
                            bty_array *counts) {
    return team ? bty_team_finish(team, find(team, keys, options, root, values, counts))
                : BTY_ERROR_ARGUMENT;
}
