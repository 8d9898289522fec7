/* The target's loops for Helium, the vector extension of the Cortex-M55 and M85. Dense weights are
 * [channels][depth]. Loops are in assembly, since not every compiler predicates their tails. */
#ifndef ISN_KERNELS_CORTEX_M_HELIUM_H
#define ISN_KERNELS_CORTEX_M_HELIUM_H

#if !defined(__ARM_FEATURE_MVE) || defined(__ARM_BIG_ENDIAN)
#error "This model was compiled for cortex-m55: build it with -mcpu=cortex-m55 -mfloat-abi=hard."
#endif

#include "kernels/cortex_m/naked.h"

#define ISN_LANES 8

// clang-format off

ISN_INLINE void isn_copy(void *to, const void *from, int32_t bytes) {
    __asm__ volatile(
        "wlstp.8 lr, %[bytes], 2f\n"
        "1: vldrb.u8 q0, [%[from]], #16\n"
        "vstrb.8 q0, [%[to]], #16\n"
        "letp lr, 1b\n"
        "2:\n"
        : [to] "+&r"(to), [from] "+&r"(from) : [bytes] "r"(bytes) : "lr", "q0", "memory", "cc");
}

ISN_INLINE void isn_fill(void *to, int8_t value, int32_t bytes) {
    __asm__ volatile(
        "vdup.8 q0, %[value]\n"
        "wlstp.8 lr, %[bytes], 2f\n"
        "1: vstrb.8 q0, [%[to]], #16\n"
        "letp lr, 1b\n"
        "2:\n"
        : [to] "+&r"(to) : [value] "r"((int32_t)value), [bytes] "r"(bytes)
        : "lr", "q0", "memory", "cc");
}

ISN_INLINE void isn_take_larger(int8_t *y, const int8_t *a, const int8_t *b, int32_t count) {
    __asm__ volatile(
        "wlstp.8 lr, %[count], 2f\n"
        "1: vldrb.u8 q0, [%[a]], #16\n"
        "vldrb.u8 q1, [%[b]], #16\n"
        "vmax.s8 q0, q0, q1\n"
        "vstrb.8 q0, [%[y]], #16\n"
        "letp lr, 1b\n"
        "2:\n"
        : [y] "+&r"(y), [a] "+&r"(a), [b] "+&r"(b) : [count] "r"(count)
        : "lr", "q0", "q1", "memory", "cc");
}

/* `work` is [depth / 16][4][16], filled up with zeros. */
ISN_MICRO void isn_tile_arrange(const int8_t *const *patches, int32_t depth, void *work) {
    const int8_t *x0 = patches[0], *x1 = patches[1], *x2 = patches[2], *x3 = patches[3];
    __asm__ volatile(
        "1: vctp.8 %[depth]\n"
        "vpstttt\n"
        "vldrbt.u8 q0, [%[x0]], #16\n"
        "vldrbt.u8 q1, [%[x1]], #16\n"
        "vldrbt.u8 q2, [%[x2]], #16\n"
        "vldrbt.u8 q3, [%[x3]], #16\n"
        ".irp x, q0, q1, q2, q3\n vstrw.32 \\x, [%[work]], #16\n .endr\n"
        "subs %[depth], %[depth], #16\n"
        "bgt 1b\n"
        : [x0] "+r"(x0), [x1] "+r"(x1), [x2] "+r"(x2), [x3] "+r"(x3), [work] "+r"(work),
          [depth] "+r"(depth)
        : : "q0", "q1", "q2", "q3", "memory", "cc");
}

#define ISN_TILE_PIXEL(op, a, b)                                                                   \
    "vldrb.u8 q2, [r5], #16\n" op " " a ", q2, q0\n" op " " b ", q2, q1\n"
#define ISN_TILE_STEP(op)                                                                          \
    "vldrb.u8 q0, [r1], #16\n"                                                                     \
    "vldrb.u8 q2, [r5], #16\n"                                                                     \
    op " r0, q2, q0\n"                                                                             \
    "vldrb.u8 q1, [r3], #16\n"                                                                     \
    op " r2, q2, q1\n"                                                                             \
    ISN_TILE_PIXEL(op, "r4", "r6") ISN_TILE_PIXEL(op, "r8", "r10") ISN_TILE_PIXEL(op, "r12", "lr")

/* Four pixels by two channels, in all eight even registers. The weights have an even number of
 * rows, and the last may be read up to the next multiple of 16 bytes. */
ISN_NAKED void isn_tile_sums(ISN_ARGUMENT const void *work, ISN_ARGUMENT const int8_t *weights,
                             ISN_ARGUMENT int32_t depth, ISN_ARGUMENT int32_t channels,
                             ISN_ARGUMENT int32_t *sums) {
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldr r9, [sp, #36]\n"
        "add r4, r9, r3, lsl #2\n"
        "push {r0, r4}\n" /* work, and the end of the sums */
        "adds r3, r1, r2\n"
        "add r6, r2, #15\n"
        "bic r6, r6, #15\n"
        "add r7, r0, r6, lsl #2\n"
        "rsb r11, r6, r2, lsl #1\n"
        "mov r5, r0\n"
        "1:\n"
        ISN_TILE_STEP("vmladav.s8")
        "cmp r5, r7\n"
        "beq 3f\n"
        "2:\n"
        ISN_TILE_STEP("vmladava.s8")
        "cmp r5, r7\n"
        "bne 2b\n"
        "3: strd r4, r6, [r9, #128]\n"
        "strd r8, r10, [r9, #256]\n"
        "strd r12, lr, [r9, #384]\n"
        "strd r0, r2, [r9], #8\n"
        "ldrd r5, r0, [sp]\n"
        "add r1, r11\n"
        "add r3, r11\n"
        "cmp r9, r0\n"
        "blo 1b\n"
        "add sp, #8\n"
        "pop {r4-r11, pc}\n");
}

#define ISN_ROW_CHANNEL(sum, row)                                                                  \
    "vldrb.u8 q1, [" row "], #16\n"                                                                \
    "vmladava.s8 " sum ", q0, q1\n"

/* Four channels at a time, then one at a time. */
ISN_NAKED void isn_row_sums(ISN_ARGUMENT const int8_t *x, ISN_ARGUMENT const int8_t *weights,
                            ISN_ARGUMENT int32_t depth, ISN_ARGUMENT int32_t channels,
                            ISN_ARGUMENT int32_t *sums) {
    __asm__ volatile(
        "push {r0, r4-r11, lr}\n"
        "ldr r12, [sp, #40]\n"
        "subs r3, #4\n"
        "bmi 3f\n"
        "1: mov r5, r1\n"
        "adds r7, r1, r2\n"
        "add r9, r7, r2\n"
        "add r11, r9, r2\n"
        "add r1, r11, r2\n"
        ".irp sum, r4, r6, r8, r10\n movs \\sum, #0\n .endr\n"
        "dlstp.8 lr, r2\n"
        "2: vldrb.u8 q0, [r0], #16\n"
        ISN_ROW_CHANNEL("r4", "r5") ISN_ROW_CHANNEL("r6", "r7")
        ISN_ROW_CHANNEL("r8", "r9") ISN_ROW_CHANNEL("r10", "r11")
        "letp lr, 2b\n"
        "ldr r0, [sp]\n"
        "stm r12!, {r4, r6, r8, r10}\n"
        "subs r3, #4\n"
        "bpl 1b\n"
        "3: adds r3, #4\n"
        "beq 6f\n"
        "4: mov r5, r1\n"
        "add r1, r2\n"
        "movs r4, #0\n"
        "dlstp.8 lr, r2\n"
        "5: vldrb.u8 q0, [r0], #16\n"
        ISN_ROW_CHANNEL("r4", "r5")
        "letp lr, 5b\n"
        "ldr r0, [sp]\n"
        "str r4, [r12], #4\n"
        "subs r3, #1\n"
        "bne 4b\n"
        "6: pop {r0, r4-r11, pc}\n");
}

/* One tap of eight channels: the even ones add to q0, and the odd ones to q1. */
#define ISN_TAP_LOAD                                                                               \
    "vldrb.s16 q2, [r0]\n"                                                                         \
    "vadd.i16 q2, q2, r8\n"                                                                        \
    "vldrb.s16 q3, [r1], #8\n"
#define ISN_TAP                                                                                    \
    ISN_TAP_LOAD                                                                                   \
    "vmullb.s16 q4, q2, q3\n"                                                                      \
    "vadd.i32 q0, q0, q4\n"                                                                        \
    "vmullt.s16 q4, q2, q3\n"                                                                      \
    "vadd.i32 q1, q1, q4\n"
#define ISN_NEXT_TAP(step) "add r0, " step "\n" ISN_TAP
#define ISN_STORE_GROUP "vst20.32 {q0, q1}, [r2]\n vst21.32 {q0, q1}, [r2]!\n"

/* A whole 3x3 window has a loop of its own. */
ISN_NAKED void isn_window_sums(ISN_ARGUMENT const isn_window_steps *steps,
                               ISN_ARGUMENT const isn_window_part *part, ISN_ARGUMENT int32_t first,
                               ISN_ARGUMENT int32_t count, ISN_ARGUMENT int32_t *sums) {
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "vpush {d8, d9}\n"
        "ldm r0, {r4-r8}\n"  /* x_row, x_column, weight_row, weight_group, x_offset */
        "ldm r1, {r9-r12}\n" /* x, weights, rows, columns */
        "add r9, r2\n"
        "lsrs r2, r2, #3\n"
        "mla r1, r2, r7, r10\n"
        "ldr r2, [sp, #52]\n"
        "lsrs r3, r3, #3\n"
        "cmp r7, #72\n"
        "itt eq\n"
        "cmpeq r11, #3\n"
        "cmpeq r12, #3\n"
        "bne 2f\n"
        "sub r4, r4, r5, lsl #1\n"
        "dls lr, r3\n"
        "1: mov r0, r9\n"
        ISN_TAP_LOAD
        "vmullb.s16 q0, q2, q3\n"
        "add r9, r9, #8\n"
        "vmullt.s16 q1, q2, q3\n"
        ISN_NEXT_TAP("r5") ISN_NEXT_TAP("r5")
        ".rept 2\n" ISN_NEXT_TAP("r4") ISN_NEXT_TAP("r5") ISN_NEXT_TAP("r5") ".endr\n"
        ISN_STORE_GROUP
        "le lr, 1b\n"
        "vpop {d8, d9}\n"
        "pop {r4-r11, pc}\n"
        "2: mls r4, r12, r5, r4\n" /* what rows and groups leave to skip */
        "mls r7, r11, r6, r7\n"
        "sub r6, r6, r12, lsl #3\n"
        "3: vmov.i32 q0, #0\n"
        "mov r0, r9\n"
        "vmov.i32 q1, #0\n"
        "movs r10, r11\n"
        "beq 6f\n"
        "4: dls lr, r12\n"
        "5:\n"
        ISN_TAP
        "add r0, r5\n"
        "le lr, 5b\n"
        "add r0, r4\n"
        "add r1, r6\n"
        "subs r10, r10, #1\n"
        "bne 4b\n"
        "6:\n"
        ISN_STORE_GROUP
        "add r9, r9, #8\n"
        "add r1, r7\n"
        "subs r3, #1\n"
        "bne 3b\n"
        "vpop {d8, d9}\n"
        "pop {r4-r11, pc}\n");
}

ISN_INLINE int32_t isn_offset_dot(const int8_t *a, int32_t a_offset, const int8_t *b,
                                  int32_t b_offset, int32_t depth, int32_t sum) {
    register int32_t even __asm__("r4") = sum;
    __asm__(
        "wlstp.16 lr, %[depth], 2f\n"
        "1: vldrb.s16 q0, [%[a]], #8\n"
        "vadd.i16 q0, q0, %[a_offset]\n"
        "vldrb.s16 q1, [%[b]], #8\n"
        "vadd.i16 q1, q1, %[b_offset]\n"
        "vmladava.s16 %[sum], q0, q1\n"
        "letp lr, 1b\n"
        "2:\n"
        : [a] "+&l"(a), [b] "+&l"(b), [sum] "+&r"(even)
        : [depth] "r"(depth), [a_offset] "r"(a_offset), [b_offset] "r"(b_offset)
        : "lr", "q0", "q1", "memory", "cc");
    return even;
}

ISN_MICRO int64_t isn_dot16(const int16_t *x, const int8_t *weights, int32_t depth) {
    register uint32_t low __asm__("r4") = 0;
    register uint32_t high __asm__("r5") = 0;
    __asm__(
        "wlstp.16 lr, %[depth], 2f\n"
        "1: vldrh.u16 q0, [%[x]], #16\n"
        "vldrb.s16 q1, [%[weights]], #8\n"
        "vmlaldava.s16 %[low], %[high], q0, q1\n"
        "letp lr, 1b\n"
        "2:\n"
        : [x] "+&r"(x), [weights] "+&l"(weights), [low] "+&r"(low), [high] "+&r"(high)
        : [depth] "r"(depth) : "lr", "q0", "q1", "memory", "cc");
    return (int64_t)((uint64_t)high << 32 | low);
}

ISN_MICRO void isn_row_sums16(const int16_t *x, const int8_t *weights, int32_t depth,
                              int32_t channels, int32_t *sums) {
    for (int32_t c = 0; c < channels; c++)
        sums[c] = (int32_t)(uint32_t)isn_dot16(x, weights + c * depth, depth);
}

ISN_MICRO int isn_linear8(const void *params, const isn_call *call) {
    const isn_linear_params *p = params;
    void *y = call->buffers[0], *a = call->buffers[1], *b = call->buffers[2];
    __asm__ volatile(
        "ldr lr, [%[p], #16]\n" /* min, then max: a debug build has no registers for them */
        "vdup.32 q2, lr\n"
        "ldr lr, [%[p], #20]\n"
        "vdup.32 q3, lr\n"
        "ldr lr, [%[p], #8]\n" /* offset */
        "vdup.32 q4, lr\n"
        "wlstp.32 lr, %[count], 2f\n"
        "1: vldrb.s32 q0, [%[a]], #4\n"
        "vmul.i32 q0, q0, %[a_multiplier]\n"
        "vldrb.s32 q1, [%[b]], #4\n"
        "vmla.s32 q0, q1, %[b_multiplier]\n"
        "vadd.i32 q0, q0, q4\n"
        "vshl.s32 q0, %[shift]\n"
        "vmax.s32 q0, q0, q2\n"
        "vmin.s32 q0, q0, q3\n"
        "vstrb.32 q0, [%[y]], #4\n"
        "letp lr, 1b\n"
        "2:\n"
        : [y] "+&l"(y), [a] "+&l"(a), [b] "+&l"(b)
        : [count] "r"(call->end - call->begin), [p] "r"(p), [shift] "r"(-p->shift),
          [a_multiplier] "r"(p->a_multiplier), [b_multiplier] "r"(p->b_multiplier)
        : "lr", "q0", "q1", "q2", "q3", "q4", "memory", "cc");
    return ISN_KERNEL_OK;
}

/* Four channels of one pixel. q1 to q3 hold their parameters, and q4 and q5 the limits. */
#define ISN_FINISH_PIXEL(sums, y, sign)                                                            \
    "vldrw.32 q0, " sums "\n"                                                                      \
    "vadd.i32 q0, q0, q1\n"                                                                        \
    "vqrdmulh.s32 q0, q0, q2\n"                                                                    \
    sign                                                                                           \
    "vrshl.s32 q0, q0, q3\n"                                                                       \
    "vadd.i32 q0, q0, r9\n"                                                                        \
    "vmax.s32 q0, q0, q4\n"                                                                        \
    "vmin.s32 q0, q0, q5\n"                                                                        \
    "vstrb.32 q0, [" y "], #4\n"
#define ISN_FINISH_CHANNELS                                                                        \
    "vldrw.32 q1, [r10], #16\n"                                                                    \
    "vldrw.32 q2, [r11]\n"                                                                         \
    "vldrb.s32 q3, [r6]\n"                                                                         \
    "add r11, r11, r7, lsl #4\n"                                                                   \
    "add r6, r6, r7, lsl #2\n"

/* Adding 0x80 flips a byte as XOR does, so the flip goes into the zero point and the limits. */
#define ISN_FINISH(sign)                                                                           \
    "push {r4-r11, lr}\n"                                                                          \
    "vpush {d8-d13}\n"                                                                             \
    "adds r0, #4\n"                                                                                \
    "ldm r0, {r4-r12}\n" /* from biases to flip */                                                 \
    "add r9, r12\n add r10, r12\n add r11, r12\n"                                                  \
    "vdup.32 q4, r10\n"                                                                            \
    "vdup.32 q5, r11\n"                                                                            \
    "add r10, r4, r2, lsl #2\n"                                                                    \
    "ldrd r12, r0, [sp, #84]\n"                                                                    \
    "add r0, r2\n"                                                                                 \
    "muls r2, r7, r2\n"                                                                            \
    "add r11, r5, r2, lsl #2\n"                                                                    \
    "add r6, r2\n"                                                                                 \
    "cmp r12, #4\n"                                                                                \
    "bne 2f\n"                                                                                     \
    "add r2, r0, r8\n add r4, r2, r8\n add r5, r4, r8\n"                                           \
    "dlstp.32 lr, r3\n"                                                                            \
    "1:\n"                                                                                         \
    ISN_FINISH_CHANNELS                                                                            \
    ISN_FINISH_PIXEL("[r1, #128]", "r2", sign)                                                     \
    ISN_FINISH_PIXEL("[r1, #256]", "r4", sign)                                                     \
    ISN_FINISH_PIXEL("[r1, #384]", "r5", sign)                                                     \
    ISN_FINISH_PIXEL("[r1], #16", "r0", sign)                                                      \
    "letp lr, 1b\n"                                                                                \
    "b 4f\n"                                                                                       \
    "2: push {r0, r1, r6, r10, r11}\n"                                                             \
    "dlstp.32 lr, r3\n"                                                                            \
    "3:\n"                                                                                         \
    ISN_FINISH_CHANNELS                                                                            \
    ISN_FINISH_PIXEL("[r1], #16", "r0", sign)                                                      \
    "letp lr, 3b\n"                                                                                \
    "pop {r0, r1, r6, r10, r11}\n"                                                                 \
    "add r0, r8\n"                                                                                 \
    "adds r1, #128\n"                                                                              \
    "subs r12, r12, #1\n"                                                                          \
    "bne 2b\n"                                                                                     \
    "4: vpop {d8-d13}\n"                                                                           \
    "pop {r4-r11, pc}\n"
#define ISN_FINISH_ARGUMENTS                                                                       \
    ISN_ARGUMENT const isn_scaling *scaling, ISN_ARGUMENT const int32_t *sums,                     \
    ISN_ARGUMENT int32_t first, ISN_ARGUMENT int32_t count, ISN_ARGUMENT int32_t pixels,           \
    ISN_ARGUMENT void *output

ISN_NAKED void isn_finish_away(ISN_FINISH_ARGUMENTS) {
    __asm__ volatile(ISN_FINISH("vshr.s32 q6, q0, #31\n vadd.i32 q0, q0, q6\n"));
}

ISN_NAKED void isn_finish_upward(ISN_FINISH_ARGUMENTS) {
    __asm__ volatile(ISN_FINISH(""));
}

// clang-format on

#endif
