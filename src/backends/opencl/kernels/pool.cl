/* Pools: see isn_cl_pool. A work item makes four channels of one pixel. */
#ifndef FUNCTION
#define FUNCTION p.function
#define IS_ALIGNED (p.channels % 4 == 0)
#endif

/* How many taps lie in the input or its padding, along one axis. */
INLINE int padded_taps(isn_cl_axis axis, int first) {
    const int room = axis.input + axis.pad_after - first;
    return clamp((room + axis.dilation - 1) / axis.dilation, 1, (int)axis.kernel_size.divisor);
}

KERNEL(GROUP_SIZE) pool(isn_cl_pool p, INPUT(x), OUTPUT(y)) {
    uint index = get_global_id(0);
    if (index >= p.count)
        return;
    const uint channel = 4 * split(&index, p.quads);
    global element *y = DATA(element, y) + index * p.channels + channel;
    const int left = split(&index, p.width.output) * p.width.stride - p.width.pad;
    const int top = split(&index, p.height.output) * p.height.stride - p.height.pad;
    global const element *image =
        DATA(const element, x) + index * p.height.input * p.width.input * p.channels + channel;

    number4 total = FUNCTION == ISN_CL_MAXIMUM ? LOWEST : 0;
    int count = 0;
    for (int i = 0; i < p.height.kernel_size.divisor; i++)
        _Pragma("unroll 3") for (int j = 0; j < p.width.kernel_size.divisor; j++) {
            const uint row = top + i * p.height.dilation, column = left + j * p.width.dilation;
            if ((row >= (uint)p.height.input) | (column >= (uint)p.width.input))
                continue;
            const number4 v = decode4(load4(image + (row * p.width.input + column) * p.channels,
                                            IS_ALIGNED, p.channels - channel),
                                      p.average.x.flip);
            if (FUNCTION == ISN_CL_MAXIMUM)
                total = v > total ? v : total;
            else
                total += FUNCTION == ISN_CL_MEAN ? v - (number)p.average.x.zero : v * v;
            count++;
        }
    count = p.count_padding ? padded_taps(p.height, top) * padded_taps(p.width, left) : max(count, 1);
#if IS_REAL
    if (FUNCTION != ISN_CL_MAXIMUM)
        total = FUNCTION == ISN_CL_MEAN ? total / count : sqrt(total / count);
    total = CLAMP(total, p.min, p.max);
#else
    if (FUNCTION == ISN_CL_MAXIMUM && p.average.kind != ISN_CL_AVERAGE_REAL) {
        total = clamp(total, p.average.y.low, p.average.y.high);
    } else {
        /* A window of padding alone stands for minus infinity. */
        const int4 is_empty = total == LOWEST;
        const int4 steps = FUNCTION == ISN_CL_MAXIMUM ? sub_sat(total, (int4)p.average.x.zero) : total;
        count = FUNCTION == ISN_CL_MAXIMUM ? 1 : count;
        total = (int4)(average_integers(&p.average, steps.x, count),
                       average_integers(&p.average, steps.y, count),
                       average_integers(&p.average, steps.z, count),
                       average_integers(&p.average, steps.w, count));
        total = is_empty ? p.average.y.low : total;
    }
#endif
    store4(y, encode4(total), IS_ALIGNED, p.channels - channel);
}
