/* A plain RESIZE: see isn_cl_resize. A work item makes four channels of one pixel. */
#define FRACTION_BITS 10

#if !IS_REAL
/* Weighs in integers, and rounds once, ties away from zero. */
INLINE int4 blend_fixed(const int4 corners[4], int down, int across) {
    const int one = 1 << FRACTION_BITS;
    const long4 left = convert_long4(corners[0] * (one - down) + corners[1] * down);
    const long4 right = convert_long4(corners[2] * (one - down) + corners[3] * down);
    const long4 total = left * (one - across) + right * across;
    return convert_int4((total + (one * one / 2) + (total < 0)) >> 2 * FRACTION_BITS);
}
#endif

/* For uint8 the order of these operations decides the bits. */
INLINE float4 blend_real(const number4 corners[4], float down, float across) {
    return convert_float4(corners[0]) * (1 - down) * (1 - across) +
           convert_float4(corners[1]) * down * (1 - across) +
           convert_float4(corners[2]) * (1 - down) * across +
           convert_float4(corners[3]) * down * across;
}

#if USES_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

INLINE double4 weigh(double4 low, double4 high, double2 weights) {
    return (weights.x * low + weights.y * high) / (weights.x + weights.y);
}

INLINE int4 blend_doubles(const int4 corners[4], double2 down, double2 across, bool is_down_first) {
    const double2 first = is_down_first ? down : across, second = is_down_first ? across : down;
    const double4 low = weigh(convert_double4(corners[0]),
                              convert_double4(is_down_first ? corners[1] : corners[2]), first);
    const double4 high = weigh(convert_double4(is_down_first ? corners[2] : corners[1]),
                               convert_double4(corners[3]), first);
    return convert_int4(rint(weigh(low, high, second)));
}
#endif

KERNEL(GROUP_SIZE) resize(isn_cl_resize p, INPUT(x), INPUT(taps), INPUT(weights), OUTPUT(y)) {
    uint index = get_global_id(0);
    if (index >= p.count)
        return;
    const uint channel = 4 * split(&index, p.quads), count = p.channels - channel;
    const bool is_aligned = p.channels % 4 == 0;
    global element *y = DATA(element, y) + index * p.channels + channel;
    global const isn_cl_resize_tap *taps = DATA(const isn_cl_resize_tap, taps);
    const uint column = p.height.divisor + split(&index, p.width), row = split(&index, p.height);
    const isn_cl_resize_tap across = taps[column], down = taps[row];
    global const element *image =
        DATA(const element, x) + index * p.input_height * p.input_width * p.channels + channel;
    if (p.interpolation == ISN_CL_NEAREST) {
        const uint pixel = down.low * p.input_width + across.low;
        store4(y, load4(image + pixel * p.channels, is_aligned, count), is_aligned, count);
        return;
    }
    number4 corners[4]; /* top left, bottom left, top right, bottom right */
    UNROLL for (int i = 0; i < 4; i++) {
        const uint pixel =
            (i % 2 ? down.high : down.low) * p.input_width + (i / 2 ? across.high : across.low);
        corners[i] = decode4(load4(image + pixel * p.channels, is_aligned, count), p.flip);
    }
#if IS_REAL
    const float4 v = blend_real(corners, down.fraction, across.fraction);
#elif USES_DOUBLES
    const int4 v = blend_doubles(corners, DATA(const double2, weights)[row],
                                 DATA(const double2, weights)[column],
                                 p.interpolation == ISN_CL_LINEAR_DOWN_FIRST);
#else
    const int4 v =
        p.interpolation == ISN_CL_LINEAR_FIXED
            ? blend_fixed(corners, down.fixed_fraction, across.fixed_fraction)
            : clamp(convert_int4(blend_real(corners, down.fraction, across.fraction) + 0.5f), 0, 255);
#endif
    store4(y, encode4(v), is_aligned, count);
}
