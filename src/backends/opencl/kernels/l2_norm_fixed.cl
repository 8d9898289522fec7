/* TensorFlow Lite's fixed-point L2_NORM of bytes, whose sums of squares fit 31 bits. */
#define FRACTION_BITS 7

/* The bits of isn_inverse_sqrt(): a multiplier and an exponent. */
INLINE int2 inverse_sqrt(int value) {
    if (value <= 1)
        return (int2)(INT_MAX, 0);
    int shift = 11;
    for (; value >= 1 << 29; shift++)
        value /= 4;
    for (; value < 1 << 27; shift--)
        value *= 4;
    const int half_value = ((value >> 1) + 1) >> 1, three_halves = 3 << 27;
    int x = 1 << 28;
    for (int step = 0; step < 5; step++) {
        const int cube = scale_by_power_of_two(multiply_q31(multiply_q31(x, x), x), 6);
        x = scale_by_power_of_two(multiply_q31(three_halves, x) - multiply_q31(half_value, cube), 3);
    }
    const int half_root_two = 1518500250;
    x = multiply_q31(x, half_root_two);
    return shift < 0 ? (int2)(scale_by_power_of_two(x, -shift), 0) : (int2)(x, -shift);
}

KERNEL(GROUP_SIZE) l2_norm_fixed(isn_cl_normalize_quantized p, INPUT(x), OUTPUT(y)) {
    local int shared[GROUP_SIZE];
    global const element *x = DATA(const element, x);
    const line l = find_line(&p.norm.lines);
    int squares = 0;
    FOR_EACH_POSITION(i, p.norm.lines, l) {
        const int steps = decode(x[element_of(&p.norm.lines, &l, i)], p.x.flip) - p.x.zero;
        squares += steps * steps;
    }
    COMBINE_LANES(int, squares, a + b, l, shared);
    if (!l.is_real)
        return;
    /* The two types bring in y's fraction bits on different sides of the rounding. */
    const int early_bits = p.y.flip ? FRACTION_BITS : 0;
    const int2 factor = inverse_sqrt(squares);
    FOR_EACH_POSITION(i, p.norm.lines, l) {
        const uint index = element_of(&p.norm.lines, &l, i);
        const int steps = rescale((decode(x[index], p.x.flip) - p.x.zero) * (1 << early_bits),
                                  ISN_CL_ROUND_TWICE, factor.x, factor.y + FRACTION_BITS - early_bits);
        DATA(element, y)[index] = encode(encode_steps(steps, p.y.zero, p.y.low, p.y.high));
    }
}
