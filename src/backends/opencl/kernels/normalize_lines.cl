/* Scales each line of real values by its own statistics: see isn_cl_normalize. */
#ifndef NORM
#define NORM p.norm
#endif

#define INT8_STEPS 255.0f
#define SYMMETRIC_STEPS 127.0f

INLINE float parameter(global const element *values, uint index, isn_cl_divider step,
                       isn_cl_divider count) {
    index = quotient(index, step);
    return decode(values[split(&index, count)], 0);
}

INLINE bool is_softmax(int norm) {
    return norm == ISN_CL_SOFTMAX || norm == ISN_CL_LOG_SOFTMAX;
}

INLINE bool takes_steps(int norm) {
    return norm == ISN_CL_SYMMETRIC_STEPS || norm == ISN_CL_ASYMMETRIC_STEPS;
}

/* The nearest value that an int8 can stand for, when the line runs from -below to above. */
INLINE float to_step(int norm, float v, float above, float below) {
    const bool is_symmetric = norm == ISN_CL_SYMMETRIC_STEPS;
    const float range = is_symmetric ? fmax(above, below) : above + below;
    const float steps = is_symmetric ? SYMMETRIC_STEPS : INT8_STEPS;
    if (!(range > 0))
        return 0;
    const float scale = exact_divide(range, steps);
    const float inverse = is_symmetric ? exact_divide(steps, range) : exact_divide(1, scale);
    if (is_symmetric)
        return clamp(round(v * inverse), -steps, steps) * scale;
    const float zero = round(exact_divide(below, scale) - 128);
    return (clamp(round(zero + v * inverse), -128.0f, 127.0f) - zero) * scale;
}

KERNEL(GROUP_SIZE)
normalize_lines(isn_cl_normalize p, INPUT(x), INPUT(scale), INPUT(bias), OUTPUT(y)) {
    local float shared[GROUP_SIZE];
    global const element *x = DATA(const element, x);
    const line l = find_line(&p.lines);

    /* First the largest value, or the mean; then a sum about it, or the largest negated value. */
    const bool seeks_largest = is_softmax(NORM) || takes_steps(NORM);
    float centre = is_softmax(NORM) ? -INFINITY : 0;
    if (seeks_largest || NORM == ISN_CL_STANDARDIZE)
        FOR_EACH_POSITION(i, p.lines, l) {
            const float v = p.beta * decode(x[element_of(&p.lines, &l, i)], 0);
            centre = seeks_largest ? fmax(centre, v) : centre + v;
        }
    COMBINE_LANES(float, centre, seeks_largest ? fmax(a, b) : a + b, l, shared);
    centre = seeks_largest ? centre : centre / p.lines.length;

    float spread = 0;
    FOR_EACH_POSITION(i, p.lines, l) {
        const float v = p.beta * decode(x[element_of(&p.lines, &l, i)], 0);
        if (takes_steps(NORM))
            spread = fmax(spread, -v);
        else
            spread += is_softmax(NORM) ? exp(v - centre) : (v - centre) * (v - centre);
    }
    COMBINE_LANES(float, spread, takes_steps(NORM) ? fmax(a, b) : a + b, l, shared);
    if (!l.is_real)
        return;

    const float length = LARGER(sqrt(spread), p.epsilon);
    const float factor = NORM == ISN_CL_SOFTMAX       ? 1 / spread
                         : NORM == ISN_CL_LOG_SOFTMAX ? log(spread)
                         : NORM == ISN_CL_L2_NORM     ? (length == 0 ? 0 : 1 / length)
                                                      : rsqrt(spread / p.lines.length + p.epsilon);
    FOR_EACH_POSITION(i, p.lines, l) {
        const uint index = element_of(&p.lines, &l, i);
        float v = p.beta * decode(x[index], 0);
        v = takes_steps(NORM)            ? to_step(NORM, v, centre, spread)
            : NORM == ISN_CL_SOFTMAX     ? exp(v - centre) * factor
            : NORM == ISN_CL_LOG_SOFTMAX ? v - centre - factor
                                         : (v - centre) * factor;
        if (p.has_scale)
            v *= parameter(DATA(const element, scale), index, p.scale_step, p.scale_count);
        if (p.has_bias)
            v += parameter(DATA(const element, bias), index, p.bias_step, p.bias_count);
        DATA(element, y)[index] = encode(v);
    }
}
