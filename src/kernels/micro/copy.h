/* Lines that move blocks of bytes, or look them up. */
#ifndef ISN_KERNELS_MICRO_COPY_H
#define ISN_KERNELS_MICRO_COPY_H

#include "kernels/micro/target.h"
#include "kernels/micro/walk.h"

typedef struct isn_copy_params {
    isn_walk walk;
    int32_t bytes; /* in a block */
    const void *table;
} isn_copy_params;

/* Buffers: y, x. */
ISN_MICRO int isn_copy_line(const void *params, char *const *at, const int32_t *steps,
                            int32_t count) {
    const int32_t bytes = ((const isn_copy_params *)params)->bytes;
    const int32_t y_step = steps[0], x_step = steps[1];
    char *y = at[0];
    const char *x = at[1];
    if (y_step == bytes && x_step == bytes)
        isn_copy(y, x, count * bytes);
    else if (bytes == 1)
        for (int32_t i = 0; i < count; i++)
            y[i * y_step] = x[i * x_step];
    else
        for (int32_t i = 0; i < count; i++)
            isn_copy(y + i * y_step, x + i * x_step, bytes);
    return ISN_KERNEL_OK;
}

/* Buffers: y, x. Each byte of x, as unsigned, picks a block of the table. */
ISN_MICRO int isn_table_line(const void *params, char *const *at, const int32_t *steps,
                             int32_t count) {
    const isn_copy_params *p = params;
    const int32_t y_step = steps[0], x_step = steps[1];
    const char *table = p->table;
    const uint8_t *x = (const uint8_t *)at[1];
    char *y = at[0];
    if (p->bytes == 1)
        for (int32_t i = 0; i < count; i++)
            y[i * y_step] = table[x[i * x_step]];
    else
        for (int32_t i = 0; i < count; i++)
            isn_copy(y + i * y_step, table + x[i * x_step] * p->bytes, p->bytes);
    return ISN_KERNEL_OK;
}

/* Buffers: y, condition, a, b. */
ISN_MICRO int isn_select_line(const void *params, char *const *at, const int32_t *steps,
                              int32_t count) {
    const int32_t bytes = ((const isn_copy_params *)params)->bytes;
    for (int32_t i = 0; i < count; i++) {
        const int chosen = ISN_AT(char, 1, i) ? 2 : 3;
        isn_copy(&ISN_AT(char, 0, i), &ISN_AT(char, chosen, i), bytes);
    }
    return ISN_KERNEL_OK;
}

#endif
