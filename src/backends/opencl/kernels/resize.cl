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

KERNEL(GROUP_SIZE) resize(isn_cl_resize p, INPUT(x), INPUT(taps), OUTPUT(y)) {
    uint index = get_global_id(0);
    if (index >= p.count)
        return;
    const uint channel = 4 * split(&index, p.quads), count = p.channels - channel;
    const bool is_aligned = p.channels % 4 == 0;
    global element *y = DATA(element, y) + index * p.channels + channel;
    global const isn_cl_resize_tap *taps = DATA(const isn_cl_resize_tap, taps);
    const isn_cl_resize_tap across = taps[p.height.divisor + split(&index, p.width)];
    const isn_cl_resize_tap down = taps[split(&index, p.height)];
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
#else
    const int4 v =
        p.interpolation == ISN_CL_LINEAR_FIXED
            ? blend_fixed(corners, down.fixed_fraction, across.fixed_fraction)
            : clamp(convert_int4(blend_real(corners, down.fraction, across.fraction) + 0.5f), 0, 255);
#endif
    store4(y, encode4(v), is_aligned, count);
}
