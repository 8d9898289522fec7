/* The sums of a depthwise convolution, for four channels of TILE_HEIGHT by TILE_WIDTH pixels. Tiles
 * above 1 by 1 need a fixed window without dilation, and read each input once. IS_CONTIGUOUS says
 * that the four channels are four aligned ones of x. */
#ifndef TILE_HEIGHT
#define TILE_HEIGHT 1
#define TILE_WIDTH 1
#endif
#ifndef KERNEL_HEIGHT
#define KERNEL_HEIGHT ((int)p->height.kernel_size.divisor)
#define KERNEL_WIDTH ((int)p->width.kernel_size.divisor)
#define STRIDE_HEIGHT p->height.stride
#define STRIDE_WIDTH p->width.stride
#define UNROLL_WINDOW
#else
#define UNROLL_WINDOW UNROLL
#endif
#ifndef IS_CONTIGUOUS
#define IS_CONTIGUOUS (p->multiplier.divisor == 1 && p->channels % 4 == 0)
#endif

#if IS_REAL
typedef element4 weight4;
#define weight_values(w) decode4(w, 0)
#else
typedef short4 weight4;
#define weight_values convert_int4
#endif

/* Padding reads as x's zero point, for which the bias makes up. */
INLINE number4 load_pixel(const isn_cl_depthwise *p, global const element *image, int y, int x,
                          uint4 channels) {
    if (((uint)y >= (uint)p->height.input) | ((uint)x >= (uint)p->width.input))
        return IS_REAL ? 0 : p->x_zero;
    global const element *pixel = image + (uint)(y * p->width.input + x) * p->input_channels;
    const element4 stored = IS_CONTIGUOUS ? *(global const element4 *)(pixel + channels.x)
                                          : (element4)(pixel[channels.x], pixel[channels.y],
                                                       pixel[channels.z], pixel[channels.w]);
#if FORMAT == ISN_CL_BYTE
    const int word = as_int(stored) ^ p->x_flip * 0x01010101U;
    return (int4)((char)word, (char)(word >> 8), (char)(word >> 16), word >> 24);
#else
    return decode4(stored, 0);
#endif
}

INLINE uint4 input_channels(const isn_cl_depthwise *p, uint quad) {
    if (IS_CONTIGUOUS)
        return 4 * quad;
    const uint4 c = min(4 * quad + (uint4)(0, 1, 2, 3), p->channels - 1);
    return (uint4)(quotient(c.x, p->multiplier), quotient(c.y, p->multiplier),
                   quotient(c.z, p->multiplier), quotient(c.w, p->multiplier));
}

INLINE sum4 add_tap(number4 x, weight4 w, sum4 total) {
#if IS_REAL
    return MULTIPLY_ADD(x, weight_values(w), total);
#elif FORMAT == ISN_CL_BYTE
    return total + x * weight_values(w);
#else
    return total + convert_long4(x * weight_values(w));
#endif
}

/* `corner` is the tile's batch entry, top and left. */
INLINE void sum_depthwise(const isn_cl_depthwise *p, global const element *input,
                          global const weight4 *weights, uint3 corner, uint quad,
                          sum4 sums[TILE_HEIGHT][TILE_WIDTH]) {
    global const element *image =
        input + corner.x * p->height.input * p->width.input * p->input_channels;
    const int top = corner.y * STRIDE_HEIGHT - p->height.pad;
    const int left = corner.z * STRIDE_WIDTH - p->width.pad;
    const uint4 channels = input_channels(p, quad);
    UNROLL_WINDOW for (int y = 0; y < (TILE_HEIGHT - 1) * STRIDE_HEIGHT + KERNEL_HEIGHT; y++)
        UNROLL_WINDOW for (int x = 0; x < (TILE_WIDTH - 1) * STRIDE_WIDTH + KERNEL_WIDTH; x++) {
            const number4 pixel = load_pixel(p, image, top + y * p->height.dilation,
                                             left + x * p->width.dilation, channels);
            UNROLL for (int i = 0; i < TILE_HEIGHT; i++)
                UNROLL for (int j = 0; j < TILE_WIDTH; j++) {
                    const int tap_y = y - i * STRIDE_HEIGHT, tap_x = x - j * STRIDE_WIDTH;
                    if (tap_y >= 0 && tap_y < KERNEL_HEIGHT && tap_x >= 0 && tap_x < KERNEL_WIDTH)
                        sums[i][j] = add_tap(
                            pixel, weights[(tap_y * KERNEL_WIDTH + tap_x) * p->quads.divisor + quad],
                            sums[i][j]);
                }
        }
}
