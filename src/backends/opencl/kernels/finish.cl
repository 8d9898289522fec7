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
INLINE float4 layer_result(const isn_cl_finish *p, global const channel_quad *channels, sum4 sums) {
    const float4 v = sums + channels->bias;
    return CLAMP(v, p->min, p->max);
}

/* Stores the first `count` channels of the quad at `offset` in y. */
INLINE void finish(const isn_cl_finish *p, const destination *to, sum4 sums, uint quad, uint offset,
                   uint count) {
    float4 v = layer_result(p, to->channels + quad, sums);
    if (p->has_addend) {
        v += decode4(load4(to->addend + offset, IS_ALIGNED, count), 0);
        v = CLAMP(v, p->added_min, p->added_max);
    }
    store4(to->y + offset, encode4(activate4(ACTIVATION, v, p->alpha)), IS_ALIGNED, count);
}

#else

INLINE int requantize(const isn_cl_finish *p, sum value, int multiplier, int exponent) {
    return encode_steps(rescale(value, ROUNDING, multiplier, exponent), p->zero, p->low, p->high);
}

INLINE int4 layer_result(const isn_cl_finish *p, global const channel_quad *channels, sum4 sums) {
    const int4 multiplier = channels->multiplier, exponent = channels->exponent;
    sums += channels->bias;
    return (int4)(requantize(p, sums.x, multiplier.x, exponent.x),
                  requantize(p, sums.y, multiplier.y, exponent.y),
                  requantize(p, sums.z, multiplier.z, exponent.z),
                  requantize(p, sums.w, multiplier.w, exponent.w));
}

/* The same for integers. It returns them, if they are aligned. */
INLINE int4 finish(const isn_cl_finish *p, const destination *to, sum4 sums, uint quad, uint offset,
                   uint count) {
    int4 v = layer_result(p, to->channels + quad, sums);
#if FORMAT == ISN_CL_BYTE
    if (p->has_table) {
        v &= 0xff;
        if (p->has_addend)
            v |= convert_int4(load4(to->addend + offset, IS_ALIGNED, count)) << 8;
        v = (int4)(to->table[v.x], to->table[v.y], to->table[v.z], to->table[v.w]);
    }
#endif
    if (IS_ALIGNED) {
        store4(to->y + offset, encode4(v), true, 4);
        return v;
    }
    if (p->dequantizes)
        v = as_int4(convert_float4(v - p->zero) * p->scale);
    for (uint i = 0; i < min(count, 4U); i++, v = v.yzwx)
        store_integer((global uchar *)to->y, p->y_bytes, offset + i, v.x);
    return 0;
}

#endif
