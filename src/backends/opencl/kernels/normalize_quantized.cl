/* The quantized norms and SOFTMAX that go through real values: see isn_cl_normalize_quantized. Doubles
 * round correctly on every device, so the reference's order of operations gives its bits. That
 * leaves each sum to one lane. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define NORM p.norm.norm

INLINE double parameter(global const double *values, uint index, isn_cl_divider step,
                        isn_cl_divider count) {
    index = quotient(index, step);
    return values[split(&index, count)];
}

#define STORED(position) decode(x[element_of(&p.norm.lines, &l, position)], p.x.flip)
#define VALUE(position) ((double)(STORED(position) - p.x.zero) * p.x.scale)
#define SUM_IN_ORDER(total, term)                                                                  \
    _Pragma("unroll 8") for (uint i = 0; i < (l.lane == 0 ? length : 0); i++) total += (term);     \
    COMBINE_LANES(double, total, a, l, shared)

KERNEL(GROUP_SIZE)
normalize_quantized(isn_cl_normalize_quantized p, INPUT(x), INPUT(scale), INPUT(bias), OUTPUT(y)) {
    local double shared[GROUP_SIZE];
    global const element *x = DATA(const element, x);
    global const double *scale = DATA(const double, scale);
    const line l = find_line(&p.norm.lines);
    const uint length = p.norm.lines.length;

    int largest = INT_MIN;
    FOR_EACH_POSITION(i, p.norm.lines, l)
        largest = max(largest, STORED(i));
    COMBINE_LANES(int, largest, max(a, b), l, shared);
    double first = 0, second = 0;
    SUM_IN_ORDER(first, NORM == ISN_CL_SOFTMAX       ? scale[largest - STORED(i)]
                        : NORM == ISN_CL_STANDARDIZE ? VALUE(i)
                                                     : VALUE(i) * VALUE(i));
    const double mean = NORM == ISN_CL_STANDARDIZE ? first / length : 0;
    SUM_IN_ORDER(second, NORM == ISN_CL_STANDARDIZE ? (VALUE(i) - mean) * (VALUE(i) - mean) : 0);
    if (!l.is_real)
        return;

    const double squares = NORM == ISN_CL_STANDARDIZE ? second : first;
    const double inverse_deviation = 1 / sqrt(squares / length + p.norm.epsilon);
    const double root = fmax(sqrt(squares), (double)p.norm.epsilon);
    FOR_EACH_POSITION(i, p.norm.lines, l) {
        const uint index = element_of(&p.norm.lines, &l, i);
        double v = NORM == ISN_CL_SOFTMAX   ? scale[largest - STORED(i)] / first
                   : NORM == ISN_CL_L2_NORM ? (root == 0 ? 0 : VALUE(i) / root)
                                            : (VALUE(i) - mean) * inverse_deviation;
        if (p.norm.has_scale)
            v *= parameter(scale, index, p.norm.scale_step, p.norm.scale_count);
        if (p.norm.has_bias)
            v += parameter(DATA(const double, bias), index, p.norm.bias_step, p.norm.bias_count);
        store_integer(DATA(uchar, y), p.y_bytes, index,
                      quantize(p.conversion, convert_float_rte(v), p.y));
    }
}
