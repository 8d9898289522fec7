/* What the microcontroller kernels share. They are C99, and static: `isonn compile` pastes the ones
 * that a model needs into its source, so that several models link into one firmware.
 *
 * A kernel's buffers begin at the first row that the call touches, so a caller may hold only a band
 * of a tensor. Buffers are aligned to their elements, and scratch memory to 8 bytes. */
#ifndef ISN_KERNELS_MICRO_ELEMENT_H
#define ISN_KERNELS_MICRO_ELEMENT_H

#include "kernels/kernel.h"

/* A build without optimization drops an unused function only if it is inline. It must, since what
 * such a function calls may not have been pasted. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ISN_MICRO static __attribute__((unused))
#define ISN_INLINE static inline __attribute__((unused, always_inline))
#define ISN_OUTLINE static __attribute__((unused, noinline))
#else
#define ISN_MICRO static inline
#define ISN_INLINE static inline
#define ISN_OUTLINE static inline
#endif

enum isn_element {
    ISN_I8,
    ISN_U8,
    ISN_I16,
    ISN_I32,
    ISN_I64, /* read as its low half, saturated */
    ISN_BOOL,
    ISN_F32
};

ISN_INLINE int32_t isn_least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

ISN_INLINE int32_t isn_bound(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

ISN_INLINE int32_t isn_narrow(int64_t value) {
    return value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : (int32_t)value;
}

ISN_INLINE int32_t isn_wrapping_add(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

/* These two take any type but ISN_F32. */
ISN_MICRO int32_t isn_get(int type, const void *data, ptrdiff_t index) {
    switch (type) {
    case ISN_I8: return ((const int8_t *)data)[index];
    case ISN_U8: return ((const uint8_t *)data)[index];
    case ISN_I16: return ((const int16_t *)data)[index];
    case ISN_I32: return ((const int32_t *)data)[index];
    case ISN_I64: return isn_narrow(((const int64_t *)data)[index]);
    default: return ((const uint8_t *)data)[index] != 0;
    }
}

ISN_MICRO void isn_put(int type, void *data, ptrdiff_t index, int32_t value) {
    switch (type) {
    case ISN_I16: ((int16_t *)data)[index] = (int16_t)value; break;
    case ISN_I32: ((int32_t *)data)[index] = value; break;
    case ISN_I64: ((int64_t *)data)[index] = value; break;
    case ISN_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    default: ((uint8_t *)data)[index] = (uint8_t)value; break;
    }
}

#endif
