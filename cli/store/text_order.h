/* Puts texts in order. */
#ifndef CLI_STORE_TEXT_ORDER_H
#define CLI_STORE_TEXT_ORDER_H

#include "app/span.h"

#include "bintally.h"

/* The indices of distinct texts in byte order, which the caller frees. The time follows the bytes
 * that it takes to tell them apart. With `by_value`, if every text is a number or a word for a
 * missing one, their values go before their bytes, and the missing ones are last. */
uint32_t *order_texts(bty_context *context, const span *texts, int64_t count, bool by_value,
                      int threads);
/* For texts that may repeat: writes the place of each in that order of the distinct ones, and
 * returns how many those are. */
int64_t rank_texts(bty_context *context, const span *texts, int64_t count, bool by_value,
                   uint32_t *ranks, int threads);

/* Whether the text is empty, or NA or the like. */
bool is_word_for_missing(span text);

#endif
