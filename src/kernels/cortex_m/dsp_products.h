/* The multiplying loops of the DSP target. */
#ifndef ISN_KERNELS_CORTEX_M_DSP_PRODUCTS_H
#define ISN_KERNELS_CORTEX_M_DSP_PRODUCTS_H

#include "kernels/cortex_m/naked.h"

// clang-format off

/* Four pixels by two channels, two depths at a time, in r4 to r11: 13 instructions of 4 bytes. */
#define ISN_TILE_STEP(op, a, b, c, d, e, f, g, h)                                                  \
    "ldr r3, [r1], #4\n"                                                                           \
    "ldrd r12, lr, [r0], #16\n"                                                                    \
    "sxtb16 r2, r3\n"                                                                              \
    "sxtb16 r3, r3, ror #8\n"                                                                      \
    op " r4, r12, r2" a "\n" op " r5, r12, r3" b "\n"                                              \
    op " r6, lr, r2" c "\n" op " r7, lr, r3" d "\n"                                                \
    "ldrd r12, lr, [r0, #-8]\n"                                                                    \
    op " r8, r12, r2" e "\n" op " r9, r12, r3" f "\n"                                              \
    op " r10, lr, r2" g "\n" op " r11, lr, r3" h "\n"
#define ISN_TILE_START ISN_TILE_STEP("smuad", "", "", "", "", "", "", "", "")
#define ISN_TILE_ADD                                                                               \
    ISN_TILE_STEP("smlad", ", r4", ", r5", ", r6", ", r7", ", r8", ", r9", ", r10", ", r11")

/* For each four depths k, `work` holds the pairs (k0, k2) of four pixels, then their (k1, k3). The
 * weights of two channels a and b are the bytes a0 b0 a2 b2 a1 b1 a3 b3. The loop over depth is
 * unrolled eight times, and entered part of the way through. */
ISN_NAKED void isn_tile_products(ISN_ARGUMENT const void *work, ISN_ARGUMENT const int8_t *weights,
                                 ISN_ARGUMENT int32_t *sums, ISN_ARGUMENT int32_t *sums_end,
                                 ISN_ARGUMENT int32_t quads) {
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldr r4, [sp, #36]\n"
        "add r5, r0, r4, lsl #5\n"
        "subs r4, #1\n"
        "and r4, r4, #7\n"
        "movs r6, #104\n"
        "adr.w r7, 3f\n"
        "mls r4, r4, r6, r7\n"
        "orr r4, r4, #1\n"
        "push {r0, r2-r5}\n" /* work, sums, sums_end, the way in, the end of work */
        "1:\n"
        ISN_TILE_START ISN_TILE_ADD
        "ldr pc, [sp, #12]\n"
        ".p2align 2\n"
        "2:\n"
        ".rept 16\n" ISN_TILE_ADD ".endr\n"
        "3: ldr r2, [sp, #16]\n"
        "cmp r0, r2\n"
        "bne 2b\n"
        "ldm sp, {r0, r2, r3}\n"
        "strd r6, r7, [r2, #128]\n"
        "strd r8, r9, [r2, #256]\n"
        "strd r10, r11, [r2, #384]\n"
        "strd r4, r5, [r2], #8\n"
        "str r2, [sp, #4]\n"
        "cmp r2, r3\n"
        "blo 1b\n"
        "add sp, #20\n"
        "pop {r4-r11, pc}\n");
}

#define ISN_ROW_CHANNEL(sum, word)                                                                 \
    "sxtb16 r12, " word "\n"                                                                       \
    "sxtb16 " word ", " word ", ror #8\n"                                                          \
    "smlad " sum ", r2, r12, " sum "\n"                                                            \
    "smlad " sum ", r3, " word ", " sum "\n"
#define ISN_ROW_CHANNELS                                                                           \
    ISN_ROW_CHANNEL("r4", "r8") ISN_ROW_CHANNEL("r5", "r9")                                        \
    ISN_ROW_CHANNEL("r6", "r10") ISN_ROW_CHANNEL("r7", "r11")

/* Each takes four values of the vector: the even ones in r2, and the odd ones in r3. */
#define ISN_ROW_STEP                                                                               \
    "ldr r3, [r0], #4\n"                                                                           \
    "ldm r1!, {r8-r11}\n"                                                                          \
    "sxtb16 r2, r3\n"                                                                              \
    "sxtb16 r3, r3, ror #8\n"                                                                      \
    ISN_ROW_CHANNELS
#define ISN_ROW_STEP16                                                                             \
    "ldr r3, [r0, #4]\n"                                                                           \
    "ldr r12, [r0], #8\n"                                                                          \
    "ldm r1!, {r8-r11}\n"                                                                          \
    "pkhbt r2, r12, r3, lsl #16\n"                                                                 \
    "pkhtb r3, r3, r12, asr #16\n"                                                                 \
    ISN_ROW_CHANNELS

#define ISN_ROW_LOOP(step, unrolled)                                                               \
    "push {r2, r4-r11, lr}\n"                                                                      \
    ".irp sum, r4, r5, r6, r7\n movs \\sum, #0\n .endr\n"                                          \
    "subs lr, r3, #" unrolled "\n"                                                                 \
    "bmi 2f\n"                                                                                     \
    "1:\n"                                                                                         \
    ".rept " unrolled "\n" step ".endr\n"                                                          \
    "subs lr, lr, #" unrolled "\n"                                                                 \
    "bpl 1b\n"                                                                                     \
    "2: adds lr, lr, #" unrolled "\n"                                                              \
    "beq 4f\n"                                                                                     \
    "3:\n"                                                                                         \
    step                                                                                           \
    "subs lr, lr, #1\n"                                                                            \
    "bne 3b\n"                                                                                     \
    "4: ldr r2, [sp]\n"                                                                            \
    "stm r2!, {r4-r7}\n"                                                                           \
    "pop {r2, r4-r11, pc}\n"

/* One vector by four channels, whose weights are [quads][4][4]. */
ISN_NAKED void isn_row_products(ISN_ARGUMENT const int8_t *x, ISN_ARGUMENT const int8_t *weights,
                                ISN_ARGUMENT int32_t *sums, ISN_ARGUMENT int32_t quads) {
    __asm__ volatile(ISN_ROW_LOOP(ISN_ROW_STEP, "8"));
}

ISN_NAKED void isn_row_products16(ISN_ARGUMENT const int16_t *x, ISN_ARGUMENT const int8_t *weights,
                                  ISN_ARGUMENT int32_t *sums, ISN_ARGUMENT int32_t quads) {
    __asm__ volatile(ISN_ROW_LOOP(ISN_ROW_STEP16, "4"));
}

/* One tap of four channels, into r4 to r7. r2 holds the input's offset in both halves. */
#define ISN_TAP_WITH(op, x, a, b, c, d)                                                            \
    "ldr r9, " x "\n"                                                                              \
    "ldr r11, [r1], #4\n"                                                                          \
    "sxtab16 r8, r2, r9\n"                                                                         \
    "sxtab16 r9, r2, r9, ror #8\n"                                                                 \
    "sxtb16 r10, r11\n"                                                                            \
    "sxtb16 r11, r11, ror #8\n"                                                                    \
    op "bb r4, r8, r10" a "\n" op "bb r5, r9, r11" b "\n"                                          \
    op "tt r6, r8, r10" c "\n" op "tt r7, r9, r11" d "\n"
#define ISN_TAP(x) ISN_TAP_WITH("smla", x, ", r4", ", r5", ", r6", ", r7")

/* isn_window_sums() for a part with at least one tap. A whole 3x3 window has a loop of its own. */
ISN_NAKED void isn_window_products(ISN_ARGUMENT const isn_window_steps *steps,
                                   ISN_ARGUMENT const isn_window_part *part,
                                   ISN_ARGUMENT int32_t first, ISN_ARGUMENT int32_t *sums_end,
                                   ISN_ARGUMENT int32_t *sums) {
    __asm__ volatile(
        "push {r3-r11, lr}\n"
        "ldm r0, {r4-r8}\n"  /* x_row, x_column, weight_row, weight_group, x_offset */
        "ldm r1, {r9-r12}\n" /* x, weights, rows, columns */
        "add r0, r9, r2\n"
        "lsrs r2, r2, #2\n"
        "mla r1, r2, r7, r10\n"
        "pkhbt r2, r8, r8, lsl #16\n"
        "mov r3, r5\n"
        "cmp r7, #36\n"
        "itt eq\n"
        "cmpeq r11, #3\n"
        "cmpeq r12, #3\n"
        "bne 2f\n"
        "mov r12, r4\n"
        "ldr lr, [sp, #40]\n"
        "1:\n"
        ISN_TAP_WITH("smul", "[r0]", "", "", "", "") ISN_TAP("[r0, r3]") ISN_TAP("[r0, r3, lsl #1]")
        ".rept 2\n"
        "add r0, r12\n"
        ISN_TAP("[r0]") ISN_TAP("[r0, r3]") ISN_TAP("[r0, r3, lsl #1]")
        ".endr\n"
        "ldr r8, [sp]\n"
        "stm lr!, {r4-r7}\n"
        "sub r0, r0, r12, lsl #1\n"
        "adds r0, #4\n"
        "cmp lr, r8\n"
        "bne 1b\n"
        "pop {r3-r11, pc}\n"
        /* What rows and groups leave to skip goes on the stack. lr counts columns, r12 rows. */
        "2: mls r9, r12, r5, r4\n"
        "sub r10, r6, r12, lsl #2\n"
        "mul r4, r11, r4\n"
        "rsb r4, r4, #4\n"
        "mls r5, r11, r6, r7\n"
        "mov r6, r11\n"
        "ldr r7, [sp, #40]\n"
        "push {r4-r7, r9, r10, r12}\n" /* group skips, rows, sums, row skips, columns */
        "mov lr, r12\n"
        "mov r12, r11\n"
        "3:\n"
        ".irp sum, r4, r5, r6, r7\n movs \\sum, #0\n .endr\n"
        "4:\n"
        ISN_TAP("[r0]")
        "add r0, r3\n"
        "subs lr, lr, #1\n"
        "bne 4b\n"
        "ldrd r8, r9, [sp, #16]\n"
        "ldr lr, [sp, #24]\n"
        "add r0, r8\n"
        "add r1, r9\n"
        "subs r12, r12, #1\n"
        "bne 4b\n"
        "ldm sp, {r8-r11}\n"
        "stm r11!, {r4-r7}\n"
        "ldr r4, [sp, #28]\n"
        "str r11, [sp, #12]\n"
        "add r0, r8\n"
        "add r1, r9\n"
        "mov r12, r10\n"
        "cmp r11, r4\n"
        "bne 3b\n"
        "add sp, #28\n"
        "pop {r3-r11, pc}\n");
}

// clang-format on

#endif
