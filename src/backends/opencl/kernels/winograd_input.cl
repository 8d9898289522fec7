/* The first step of isn_cl_winograd. A work item transforms one channel of one tile. */
#define SIDE ISN_CL_WINOGRAD_SIDE

/* In place, on six values that lie `step` apart. */
INLINE void transform(float *v, int step) {
    const float v0 = v[0], v1 = v[step], v2 = v[2 * step], v3 = v[3 * step], v4 = v[4 * step];
    const float even = v4 - 4 * v2, odd = v3 - 4 * v1, near = v4 - v2, far = 2 * (v3 - v1);
    v[0] = near + 4 * (v0 - v2);
    v[step] = even + odd;
    v[2 * step] = even - odd;
    v[3 * step] = near + far;
    v[4 * step] = near - far;
    v[5 * step] = (v[5 * step] - v3) - 2 * far;
}

KERNEL(GROUP_SIZE) winograd_input(isn_cl_winograd p, INPUT(x), OUTPUT(y)) {
    const uint index = get_global_id(0), channels = p.channels.divisor, count = p.tiles * channels;
    if (index >= count)
        return;
    uint rest = index;
    const uint channel = split(&rest, p.channels);
    const int left = split(&rest, p.across) * ISN_CL_WINOGRAD_TILE - p.width.pad;
    const int top = split(&rest, p.down) * ISN_CL_WINOGRAD_TILE - p.height.pad;
    global const float *image =
        DATA(const float, x) + rest * p.height.input * p.width.input * channels + channel;
    float v[SIDE * SIDE];
    UNROLL for (int i = 0; i < SIDE * SIDE; i++) {
        const uint row = top + i / SIDE, column = left + i % SIDE;
        v[i] = 0;
        if ((row < (uint)p.height.input) & (column < (uint)p.width.input))
            v[i] = image[(row * p.width.input + column) * channels];
    }
    UNROLL for (int i = 0; i < SIDE; i++)
        transform(v + i * SIDE, 1);
    UNROLL for (int i = 0; i < SIDE; i++)
        transform(v + i, SIDE);
    UNROLL for (int i = 0; i < SIDE * SIDE; i++)
        DATA(float, y)[i * count + index] = v[i];
}
