/* Conversions between float and the 16-bit formats. Narrowing rounds to nearest, ties to even. */
#ifndef ISN_BASE_HALF_H
#define ISN_BASE_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t isn_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float isn_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float isn_float_from_half(uint16_t half) {
    const uint32_t sign = (uint32_t)(half & 0x8000U) << 16;
    const uint32_t magnitude = half & 0x7fffU;
    if (magnitude >= 0x7c00U)
        return isn_float_from_bits(sign | 0x7f800000U | magnitude << 13);
    if (magnitude < 0x400U)
        return isn_float_from_bits(sign | isn_float_bits((float)magnitude * 0x1p-24F));
    return isn_float_from_bits(sign | ((magnitude << 13) + ((127U - 15U) << 23)));
}

static inline uint16_t isn_half_from_float(float value) {
    const uint32_t sign = isn_float_bits(value) >> 16 & 0x8000U;
    const uint32_t magnitude = isn_float_bits(value) & 0x7fffffffU;
    if (magnitude >= isn_float_bits(65520.0F))
        return (uint16_t)(sign | (magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U));
    /* Floats from 0.5 to 1 are as far apart as subnormal halves, so this addition rounds. */
    if (magnitude < isn_float_bits(0x1p-14F))
        return (uint16_t)(sign | (isn_float_bits(isn_float_from_bits(magnitude) + 0.5F) & 0x7ffU));
    const uint32_t rebiased = magnitude - ((127U - 15U) << 23);
    return (uint16_t)(sign | (rebiased + 0xfffU + (rebiased >> 13 & 1U)) >> 13);
}

static inline float isn_float_from_bfloat(uint16_t bfloat) {
    return isn_float_from_bits((uint32_t)bfloat << 16);
}

static inline uint16_t isn_bfloat_from_float(float value) {
    const uint32_t bits = isn_float_bits(value);
    if ((bits & 0x7fffffffU) > 0x7f800000U)
        return (uint16_t)(bits >> 16 | 0x40U);
    return (uint16_t)((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16);
}

#endif
