/* The fixed-point forms of SOFTMAX, as ir/ops/softmax.h states them. */
#define SUM_BITS 12
#define KNOTS 513

/* value / 2^shift, ties upward, for a shift of 1 or more. */
INLINE long shift_rounding(long value, int shift) {
    return ((value >> (shift - 1)) + 1) >> 1;
}

#if FORMAT == ISN_CL_BYTE

typedef int entry;

INLINE int exponential(const isn_cl_softmax_integer *p, global const entry *table, int distance) {
    return table[distance];
}

INLINE long term_of(int exponential) {
    return shift_rounding(exponential, SUM_BITS);
}

/* The bits of isn_reciprocal(), for a sum whose highest bit is `shift`. */
INLINE int reciprocal_of(global const entry *table, long total, int shift) {
    const long fraction = (ulong)total << (63 - shift) >> 32 & INT_MAX;
    const int half_divisor = (int)((fraction + INT_MAX + 1) / 2);
    int estimate = 1515870810 + multiply_q31(half_divisor, -1010580540);
    for (int step = 0; step < 3; step++) {
        const int error = (1 << 29) - multiply_q31(half_divisor, estimate);
        estimate += scale_by_power_of_two(multiply_q31(estimate, error), 2);
    }
    return scale_by_power_of_two(estimate, 1);
}

INLINE long share_of(const isn_cl_softmax_integer *p, int exponential, int reciprocal, int shift) {
    return p->y_low + shift_rounding(multiply_q31(reciprocal, exponential),
                                     shift + SUM_BITS - 8 * p->y_bytes);
}

#else

typedef short entry;

INLINE int interpolate(global const entry *knots, long argument) {
    const int x = convert_short_sat(argument);
    global const entry *left = knots + KNOTS / 2 + (x >> 7);
    return (short)(left[0] + (((left[1] - left[0]) * (x & 127) + 64) >> 7));
}

INLINE int exponential(const isn_cl_softmax_integer *p, global const entry *table, int distance) {
    const isn_cl_rescale r = p->rescale;
    return interpolate(table, (long)rescale(-distance, r.rounding, r.multiplier, r.exponent) + SHRT_MAX);
}

INLINE long term_of(int exponential) {
    return exponential;
}

INLINE int reciprocal_of(global const entry *table, long total, int shift) {
    return interpolate(table + KNOTS, shift_rounding(total << 17, shift + 1) - 3 * (1 << 15));
}

INLINE long share_of(const isn_cl_softmax_integer *p, int exponential, int reciprocal, int shift) {
    return shift_rounding((long)exponential * reciprocal, shift);
}

#endif

KERNEL(GROUP_SIZE) softmax_integer(isn_cl_softmax_integer p, INPUT(x), INPUT(table), OUTPUT(y)) {
    local long shared[GROUP_SIZE];
    global const element *x = DATA(const element, x);
    global const entry *table = DATA(const entry, table);
    const line l = find_line(&p.lines);
    long largest = INT_MIN;
    FOR_EACH_POSITION(i, p.lines, l)
        largest = max(largest, (long)decode(x[element_of(&p.lines, &l, i)], p.flip));
    COMBINE_LANES(long, largest, max(a, b), l, shared);
    long total = 0;
    FOR_EACH_POSITION(i, p.lines, l)
        total += term_of(
            exponential(&p, table, (int)largest - decode(x[element_of(&p.lines, &l, i)], p.flip)));
    COMBINE_LANES(long, total, a + b, l, shared);
    if (!l.is_real)
        return;
    const int shift = 63 - (int)clz(total);
    const int reciprocal = reciprocal_of(table, total, shift);
    FOR_EACH_POSITION(i, p.lines, l) {
        const uint index = element_of(&p.lines, &l, i);
        const int e = exponential(&p, table, (int)largest - decode(x[index], p.flip));
        store_integer(DATA(uchar, y), p.y_bytes, index,
                      clamp(share_of(&p, e, reciprocal, shift), (long)p.y_low, (long)p.y_high));
    }
}
