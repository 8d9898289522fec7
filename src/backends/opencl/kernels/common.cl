/* What every kernel starts with. FORMAT says how its tensors are stored.
 *
 * A macro that defaults to a field of the parameters is fixed when building for a GPU, and read at
 * run time elsewhere, where fewer builds matter more than speed. */
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define KERNEL(size) __attribute__((reqd_work_group_size(size, 1, 1))) kernel void

/* A tensor is a buffer and an offset, which is a multiple of ISN_CL_VECTOR_BYTES. */
#define INPUT(name) global const uchar *restrict name##_buffer, ulong name##_offset
#define OUTPUT(name) global uchar *restrict name##_buffer, ulong name##_offset
#define DATA(type, name) ((global type *)(name##_buffer + name##_offset))

#ifdef HAS_FMA
#define MULTIPLY_ADD fma
#else
#define MULTIPLY_ADD mad
#endif

#define IS_REAL (FORMAT == ISN_CL_FLOAT || FORMAT == ISN_CL_HALF)

#if FORMAT == ISN_CL_FLOAT
typedef float element;
typedef float4 element4;
#define ELEMENT_BYTES 4
#elif FORMAT == ISN_CL_HALF
typedef ushort element;
typedef ushort4 element4;
#define ELEMENT_BYTES 2
#elif FORMAT == ISN_CL_BYTE
typedef uchar element;
typedef uchar4 element4;
#define ELEMENT_BYTES 1
#elif FORMAT == ISN_CL_SHORT
typedef short element;
typedef short4 element4;
#define ELEMENT_BYTES 2
#else
typedef int element;
typedef int4 element4;
#define ELEMENT_BYTES 4
#endif

INLINE float float_from_half(ushort bits) {
#ifdef IS_NVIDIA
    float value;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return vload_half(0, (const private half *)&bits);
#endif
}

INLINE ushort half_from_float(float value) {
    ushort bits;
#ifdef IS_NVIDIA
    __asm__("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    vstore_half_rte(value, 0, (private half *)&bits);
#endif
    return bits;
}

/* A number is what an element is computed as: a float, or the stored integer. */
#if IS_REAL
typedef float number;
typedef float4 number4;
#define LOWEST (-INFINITY)
#define HIGHEST INFINITY
#else
typedef int number;
typedef int4 number4;
#define LOWEST INT_MIN
#define HIGHEST INT_MAX
#endif

INLINE number decode(element stored, int flip) {
#if FORMAT == ISN_CL_HALF
    return float_from_half(stored);
#elif FORMAT == ISN_CL_BYTE
    return (char)(stored ^ flip) + flip;
#else
    return stored;
#endif
}

INLINE element encode(number value) {
#if FORMAT == ISN_CL_HALF
    return half_from_float(value);
#else
    return (element)value;
#endif
}

INLINE number4 decode4(element4 v, int flip) {
    return (number4)(decode(v.x, flip), decode(v.y, flip), decode(v.z, flip), decode(v.w, flip));
}

INLINE element4 encode4(number4 v) {
    return (element4)(encode(v.x), encode(v.y), encode(v.z), encode(v.w));
}

/* Four elements, if aligned; otherwise the first `count`, of at least one. */
INLINE element4 load4(global const element *from, bool is_aligned, uint count) {
    if (is_aligned)
        return *(global const element4 *)from;
    return (element4)(from[0], from[min(1U, count - 1)], from[min(2U, count - 1)],
                      from[min(3U, count - 1)]);
}

INLINE void store4(global element *to, element4 v, bool is_aligned, uint count) {
    if (is_aligned) {
        *(global element4 *)to = v;
        return;
    }
    to[0] = v.x;
    if (count > 1)
        to[1] = v.y;
    if (count > 2)
        to[2] = v.z;
    if (count > 3)
        to[3] = v.w;
}

INLINE uint quotient(uint n, isn_cl_divider by) {
    return (mul_hi(n, by.multiplier) + n) >> by.shift;
}

/* Divides *n, and returns the remainder. */
INLINE uint split(uint *n, isn_cl_divider by) {
    const uint whole = *n;
    *n = quotient(whole, by);
    return whole - *n * by.divisor;
}

INLINE int3 walk_offsets(const isn_cl_walk *walk, uint index) {
    int3 offsets = (int3)(walk->start[0], walk->start[1], walk->start[2]);
    UNROLL for (uint axis = 0; axis < ISN_CL_MAX_RANK; axis++) {
        if (axis >= walk->rank)
            break;
        offsets += (int)split(&index, walk->size[axis]) *
                   (int3)(walk->stride[0][axis], walk->stride[1][axis], walk->stride[2][axis]);
    }
    return offsets;
}

/* NaN passes through these. */
#define CLAMP(v, low, high) ((v) < (low) ? (low) : (v) > (high) ? (high) : (v))
#define LARGER(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))
#define SMALLER(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))

/* a / b, correctly rounded, for a positive and finite b. OpenCL does not promise that of `/`. */
INLINE float exact_divide(float a, float b) {
#ifdef HAS_EXACT_DIVIDE
    return a / b;
#else
    if (!isfinite(a) || a == 0)
        return a;
    int a_exponent, b_exponent;
    const ulong top = (ulong)(fabs(frexp(a, &a_exponent)) * 0x1p24f) << 32;
    const ulong bottom = (ulong)(frexp(b, &b_exponent) * 0x1p24f);
    const float ratio = convert_float_rte(top / bottom | (top % bottom != 0));
    return copysign(ldexp(ratio, a_exponent - b_exponent - 32), a);
#endif
}

/* value * 2^exponent, ties upward, saturated. */
INLINE int scale_by_power_of_two(long value, int exponent) {
    if (exponent >= 0)
        return convert_int_sat(convert_int_sat(value) * (1L << exponent));
    return convert_int_sat(((value >> (-exponent - 1)) + 1) >> 1);
}

INLINE int multiply_q31(int a, int b) {
    return convert_int_sat(((long)a * b + (1 << 30)) >> 31);
}

/* The bits of isn_rescale_apply() and isn_rescale_apply_wide(). */
INLINE int rescale(long value, int rounding, int multiplier, int exponent) {
    if (rounding == ISN_CL_ROUND_EVEN)
        return convert_int_sat_rte(convert_float_rte(value) * as_float(multiplier));
    if (rounding == ISN_CL_ROUND_ONCE)
        return scale_by_power_of_two(clamp(value, -(1L << 47), 1L << 47) * multiplier, exponent);
    const int shifted = exponent > 0 ? scale_by_power_of_two((int)value, exponent) : (int)value;
    const int high = (int)(((long)shifted * multiplier + (1 << 30)) >> 31);
    return exponent < 0 ? (((high - (high < 0)) >> (-exponent - 1)) + 1) >> 1 : high;
}

/* Adds the zero point, and saturates. */
INLINE int encode_steps(int steps, int zero, int low, int high) {
    return clamp(steps, low - zero, high - zero) + zero;
}

/* The bits of isn_quantize(). */
INLINE int quantize(int conversion, float value, isn_cl_encoding y) {
    const float steps = exact_divide(value, y.scale);
    const float below = floor(steps);
    const float rounded = conversion == ISN_CL_QUANTIZE_EVEN   ? rint(steps)
                          : conversion == ISN_CL_QUANTIZE_AWAY ? round(steps)
                                                               : below + (steps >= below + 0.5f);
    return encode_steps(isnan(steps) ? 0 : convert_int_sat(rounded), y.zero, y.low, y.high);
}

INLINE void store_integer(global uchar *y, int bytes, uint index, long value) {
    if (bytes == 1)
        y[index] = (uchar)value;
    else if (bytes == 2)
        ((global short *)y)[index] = (short)value;
    else if (bytes == 4)
        ((global int *)y)[index] = (int)value;
    else
        ((global long *)y)[index] = value;
}
