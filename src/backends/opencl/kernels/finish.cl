/* From four sums of neighbouring channels to y: see isn_cl_finish. ACTIVATION is a function. */
#ifndef IS_ALIGNED
#define IS_ALIGNED p->is_aligned
#endif
#ifndef ROUNDING
#define ROUNDING p->rounding
#endif

#if IS_REAL
typedef float sum;
typedef float4 sum4;
#elif FORMAT == ISN_CL_BYTE
typedef int sum;
typedef int4 sum4;
#else
typedef long sum;
typedef long4 sum4;
#endif

/* An integer bias also holds the terms that the zero points add to every sum. */
typedef struct channel_quad {
    sum4 bias;
#if !IS_REAL
    int4 multiplier, exponent, weight_zero, unused;
#endif
} channel_quad;

typedef struct destination {
    global const channel_quad *restrict channels;
    global const element *restrict addend;
    global const uchar *restrict table;
    global element *restrict y;
} destination;

#define DESTINATION_OPERANDS INPUT(channels), INPUT(addend), INPUT(table), OUTPUT(y)
#define DESTINATION                                                                                \
    { DATA(const channel_quad, channels), DATA(const element, addend), DATA(const uchar, table),   \
      DATA(element, y) }

#if IS_REAL

/* The layer's own result, before any node that is fused into it. */
INLINE float4 layer_result(const isn_cl_finish *p, channel_quad channels, sum4 sums) {
    const float4 v = sums + channels.bias;
    return CLAMP(v, p->min, p->max);
}

INLINE float4 fused_result(const isn_cl_finish *p, const destination *to, float4 v,
                           element4 addend) {
    if (p->has_addend) {
        v += decode4(addend, 0);
        v = CLAMP(v, p->added_min, p->added_max);
    }
    return activate4(ACTIVATION, v, p->alpha);
}

#else

/* Adding this to a small float rounds it to an integer, which its low bits then hold. */
#define ROUNDER 0x1.8p23f

INLINE int requantize(const isn_cl_finish *p, sum value, int multiplier, int exponent) {
    if (ROUNDING == ISN_CL_ROUND_EVEN && IS_ALIGNED) {
        const float steps = clamp(convert_float(value) * as_float(multiplier),
                                  (float)(p->low - p->zero), (float)(p->high - p->zero));
        return as_int(steps + ROUNDER) + (p->zero - as_int(ROUNDER));
    }
    return encode_steps(rescale(value, ROUNDING, multiplier, exponent), p->zero, p->low, p->high);
}

INLINE int4 layer_result(const isn_cl_finish *p, channel_quad channels, sum4 sums) {
    const int4 multiplier = channels.multiplier, exponent = channels.exponent;
    sums += channels.bias;
    return (int4)(requantize(p, sums.x, multiplier.x, exponent.x),
                  requantize(p, sums.y, multiplier.y, exponent.y),
                  requantize(p, sums.z, multiplier.z, exponent.z),
                  requantize(p, sums.w, multiplier.w, exponent.w));
}

INLINE int4 fused_result(const isn_cl_finish *p, const destination *to, int4 v, element4 addend) {
#if FORMAT == ISN_CL_BYTE
    if (p->has_table) {
        const uint4 key = as_uint4(v & 0xff) | convert_uint4(addend) << 8;
        v = (int4)(to->table[key.x], to->table[key.y], to->table[key.z], to->table[key.w]);
    }
#endif
    return v;
}

#endif

/* These two take the first `count` channels of the quad at `offset` in y. Without an addend, it is
 * zeros. */
INLINE element4 load_addend(const isn_cl_finish *p, const destination *to, uint offset,
                            uint count) {
    return p->has_addend ? load4(to->addend + offset, IS_ALIGNED, count) : (element4)0;
}

INLINE void store_result(const isn_cl_finish *p, const destination *to, number4 v, uint offset,
                         uint count) {
#if IS_REAL
    store4(to->y + offset, encode4(v), IS_ALIGNED, count);
#else
    if (IS_ALIGNED) {
        store4(to->y + offset, encode4(v), true, 4);
        return;
    }
    if (p->dequantizes)
        v = as_int4(convert_float4(v - p->zero) * p->scale);
    for (uint i = 0; i < min(count, 4U); i++, v = v.yzwx)
        store_integer((global uchar *)to->y, p->y_bytes, offset + i, v.x);
#endif
}

/* All of those steps. Returns what it stored. */
INLINE number4 finish(const isn_cl_finish *p, const destination *to, sum4 sums,
                      channel_quad channels, uint offset, uint count) {
    const element4 addend = load_addend(p, to, offset, count);
    const number4 v = fused_result(p, to, layer_result(p, channels, sums), addend);
    store_result(p, to, v, offset, count);
    return v;
}
