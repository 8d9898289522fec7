/* One result for each line: see isn_cl_reduce. */
#ifndef FUNCTION
#define FUNCTION p.function
#endif

typedef struct tally {
    number value;
    int position; /* of the best value; -1 before the first */
} tally;

/* NaN is the largest value. */
INLINE bool is_above(number a, number b) {
    return a > b || (a != a && b == b);
}

INLINE tally combine(int function, bool last_index, tally a, tally b) {
    switch (function) {
    case ISN_CL_MAXIMUM: return (tally){LARGER(a.value, b.value), 0};
    case ISN_CL_MINIMUM: return (tally){SMALLER(a.value, b.value), 0};
    case ISN_CL_MUL: return (tally){a.value * b.value, 0};
    case ISN_CL_ARG_MAX:
    case ISN_CL_ARG_MIN:
        if (a.position < 0 || b.position < 0)
            return a.position < 0 ? b : a;
        if (is_above(a.value, b.value) || is_above(b.value, a.value))
            return is_above(a.value, b.value) == (function == ISN_CL_ARG_MAX) ? a : b;
        return (a.position > b.position) == last_index ? a : b;
    default: return (tally){a.value + b.value, 0};
    }
}

KERNEL(GROUP_SIZE) reduce(isn_cl_reduce p, INPUT(x), OUTPUT(y)) {
    local tally shared[GROUP_SIZE];
    const line l = find_line(&p.lines);
    const bool adds = FUNCTION == ISN_CL_ADD || FUNCTION == ISN_CL_MEAN;
    tally total = {FUNCTION == ISN_CL_MAXIMUM   ? LOWEST
                   : FUNCTION == ISN_CL_MINIMUM ? HIGHEST
                                                : FUNCTION == ISN_CL_MUL,
                   -1};
    _Pragma("unroll 4") FOR_EACH_POSITION(i, p.lines, l) {
        const number v = decode(DATA(const element, x)[element_of(&p.lines, &l, i)], p.average.x.flip);
        total = combine(FUNCTION, p.last_index, total, (tally){adds ? v - p.average.x.zero : v, i});
    }
    COMBINE_LANES(tally, total, combine(FUNCTION, p.last_index, a, b), l, shared);
    if (l.lane > 0 || !l.is_real)
        return;
    if (FUNCTION == ISN_CL_ARG_MAX || FUNCTION == ISN_CL_ARG_MIN) {
        store_integer(DATA(uchar, y), p.y_bytes, l.number, total.position);
        return;
    }
#if IS_REAL
    const float result = FUNCTION == ISN_CL_MEAN ? total.value / p.lines.length : total.value;
    DATA(element, y)[l.number] = encode(CLAMP(result, p.min, p.max));
#else
    int result = total.value;
    if (adds && p.average.kind == ISN_CL_AVERAGE_RESCALED)
        result = encode_steps(
            rescale(result, p.rescale.rounding, p.rescale.multiplier, p.rescale.exponent) / p.divisor,
            p.average.y.zero, p.average.y.low, p.average.y.high);
    else if (adds)
        result = average_integers(&p.average, result, p.lines.length);
    store_integer(DATA(uchar, y), p.y_bytes, l.number, clamp(result, p.average.y.low, p.average.y.high));
#endif
}
