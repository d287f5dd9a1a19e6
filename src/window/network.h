/* A selection network that finds one rank in each of several windows, which lie one below the
 * other. It is a list of instructions, so one kernel serves every box and every rank. */
#ifndef BTY_WINDOW_NETWORK_H
#define BTY_WINDOW_NETWORK_H

#include "array/work.h"

/* Window i has the rows from i up to i + height, and each row has `width` inputs. */
typedef struct bty_network_shape {
    int32_t width, height, rank;
    int32_t windows; /* a multiple of bty_windows_per_core() */
} bty_network_shape;

/* How many windows share one merge of the rows that they have in common. */
static inline int32_t bty_windows_per_core(int64_t height) {
    BTY_ASSUME(height > 0);
    return 1 << (bty_bit_length((uint64_t)height) - 1);
}

typedef enum bty_opcode {
    BTY_KEEP_LOW = 1,  /* register `low` = the lesser of registers a and b */
    BTY_KEEP_HIGH = 2, /* register `high` = the greater */
    BTY_EXCHANGE = BTY_KEEP_LOW | BTY_KEEP_HIGH,
    BTY_LOAD, /* register `low` = input b of row a */
    BTY_STORE /* the result of window b = register a */
} bty_opcode;

/* An instruction is one word: these fields, and above them its opcode. It may write to the
 * registers that it reads. */
typedef uint64_t bty_instruction;
typedef enum bty_field { BTY_A, BTY_B, BTY_LOW, BTY_HIGH, BTY_OPCODE } bty_field;
enum { BTY_FIELD_BITS = 15 };

BTY_INLINE int64_t bty_field_of(bty_instruction instruction, bty_field field) {
    return (int64_t)(instruction >> BTY_FIELD_BITS * field) & ((1 << BTY_FIELD_BITS) - 1);
}

/* So many zeros follow the last instruction, for a kernel that reads ahead. */
enum { BTY_INSTRUCTIONS_AHEAD = 3 };

typedef struct bty_network {
    const bty_instruction *instructions;
    int64_t length, registers;
} bty_network;

/* About how many instructions each window takes. */
double bty_network_cost(bty_network_shape shape);

/* The shape has fewer than 2^15 inputs in a window, and as few rows in all. The network
 * lasts as long as the work, or until the context's plans change. It has no instructions if it
 * would need more registers than they can name. */
bty_status bty_make_network(bty_work *work, bty_network_shape shape, bty_network *network);

#endif
