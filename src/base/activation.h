/* Activation functions on 16-bit integers, which define isonn's bits. Freestanding. */
#ifndef ISN_BASE_ACTIVATION_H
#define ISN_BASE_ACTIVATION_H

#include <stdint.h>

#define ISN_INTERPOLATED_KNOTS 513

/* A function with a knot at every 128th input, from -32768 to 32768. */
static inline int16_t isn_interpolate_i16(const int16_t *knots, int16_t x) {
    const int16_t *left = knots + 256 + (x >> 7);
    return (int16_t)(left[0] + (((left[1] - left[0]) * (x & 127) + 64) >> 7));
}

/* (x * multiplier) >> shift, rounded, is the input in units of 1 / (3 * 4096). */
typedef struct isn_sigmoid_input {
    int32_t multiplier, shift;
} isn_sigmoid_input;

/* The logistic function at i / 24, in Q0.16. */
extern const uint16_t isn_sigmoid_knots[256];

/* Both interpolate those knots, and give Q0.15. */
int16_t isn_logistic_i16(isn_sigmoid_input input, int16_t x);
int16_t isn_tanh_i16(isn_sigmoid_input input, int16_t x);

#endif
