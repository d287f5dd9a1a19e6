/* Selection networks, with a column of windows in each lane. */
#include "sort/cpu/kernels/key_vectors.h"
#include "window/cpu/kernels.h"

enum { REGISTER_VECTORS = BTY_REGISTER_BYTES / VECTOR_BYTES };

typedef key_vector network_register[REGISTER_VECTORS];

BTY_INLINE void compare(bty_opcode opcode, bty_instruction now, network_register *registers) {
    const key_vector *a = registers[bty_field_of(now, BTY_A)],
                     *b = registers[bty_field_of(now, BTY_B)];
    key_vector *low = registers[bty_field_of(now, BTY_LOW)];
    key_vector *high = registers[bty_field_of(now, BTY_HIGH)];
    key_vector x[REGISTER_VECTORS], y[REGISTER_VECTORS];
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) {
        x[i] = a[i];
        y[i] = b[i];
        if (opcode == BTY_EXCHANGE)
            exchange_keys(&x[i], &y[i]);
        else
            x[i] = y[i] = opcode == BTY_KEEP_LOW ? lesser(x[i], y[i]) : greater(x[i], y[i]);
    }
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) if (opcode & BTY_KEEP_LOW) low[i] = x[i];
    UNROLLED for (int i = 0; i < REGISTER_VECTORS; i++) if (opcode & BTY_KEEP_HIGH) high[i] = y[i];
}

BTY_INLINE void copy_register(const char *from, key_vector *to) {
    UNROLLED for (int64_t i = 0; i < REGISTER_VECTORS; i++) to[i] =
        load_vector(from + i * VECTOR_BYTES);
}

/* Instructions are read a few ahead, so that the addresses of their stores are known early, and no
 * load has to wait for one. The stores themselves are then the limit. */
static void run(const bty_network *network, const int64_t *inputs, const char *keys, char *results,
                int64_t pitch, int64_t bytes, void *scratch) {
    network_register *registers = scratch;
    for (int64_t done = 0; done < bytes; done += BTY_REGISTER_BYTES) {
        const bty_instruction *next = network->instructions + BTY_INSTRUCTIONS_AHEAD;
        bty_instruction now = next[-3], second = next[-2], third = next[-1];
        while (now) {
            const bty_instruction fourth = *next++;
            const int64_t opcode = bty_field_of(now, BTY_OPCODE);
            const int64_t a = bty_field_of(now, BTY_A), b = bty_field_of(now, BTY_B);
            if (opcode == BTY_EXCHANGE)
                compare(BTY_EXCHANGE, now, registers);
            else if (opcode == BTY_KEEP_LOW)
                compare(BTY_KEEP_LOW, now, registers);
            else if (opcode == BTY_KEEP_HIGH)
                compare(BTY_KEEP_HIGH, now, registers);
            else if (opcode == BTY_LOAD)
                copy_register(keys + done + a * pitch + inputs[b],
                              registers[bty_field_of(now, BTY_LOW)]);
            else
                copy_register((const char *)registers[a],
                              (key_vector *)(results + done + b * pitch));
            now = second, second = third, third = fourth;
        }
    }
}

const bty_network_kernels SIZED_KERNEL(network_kernels) = {run};
