/* What the matrix-product kernels share: see isn_cl_gemm.
 *
 * Depth is handled in words of 32 bits and vectors of four words, so one loop serves every format.
 * A work item sums ROWS rows by QUADS fours of columns. A group has COLUMN_LANES by ROW_LANES of
 * them, SLICES times over: slice s sums every SLICES-th step of depth, from step s on.
 *
 * UNIT_BYTES is how much of x is certain to be aligned and contiguous. IS_POINTWISE says that a row
 * is one pixel of x, HAS_WEIGHT_ZERO that weights have zero points, HAS_PHASES that y is strided. */
#ifndef HAS_PHASES
#define HAS_PHASES (p->phases.divisor > 0)
#define IS_POINTWISE 0
#endif

/* Two steps' loads in flight hide more latency, unless they are many small ones. */
#if UNIT_BYTES >= 8 && ROWS * QUADS <= 16
#define UNROLL_TWICE _Pragma("unroll 2")
#else
#define UNROLL_TWICE _Pragma("unroll 1")
#endif

#define LANES (COLUMN_LANES * ROW_LANES)
#define ITEMS (LANES * SLICES)
#define TILE_ROWS (ROW_LANES * ROWS)
#define TILE_QUADS (COLUMN_LANES * QUADS)
#define VECTOR_ELEMENTS (ISN_CL_VECTOR_BYTES / ELEMENT_BYTES)
#define EVERY_BYTE_ONE 0x01010101U

#define GEMM_OPERANDS isn_cl_gemm p, INPUT(x), INPUT(weights), DESTINATION_OPERANDS

#if defined(HAS_DOT_PRODUCT) && defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif

INLINE sum multiply_add(uint a, uint b, sum c) {
#if FORMAT == ISN_CL_FLOAT
    return MULTIPLY_ADD(as_float(a), as_float(b), c);
#elif FORMAT == ISN_CL_HALF
    c = MULTIPLY_ADD(float_from_half((ushort)a), float_from_half((ushort)b), c);
    return MULTIPLY_ADD(float_from_half(a >> 16), float_from_half(b >> 16), c);
#elif FORMAT == ISN_CL_SHORT
    return c + ((short)a * (short)b + ((int)a >> 16) * ((int)b >> 16));
#elif defined(HAS_DOT_PRODUCT) && defined(IS_NVIDIA)
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
#elif defined(HAS_DOT_PRODUCT) && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
    return c + dot_4x8packed_ss_int(a, b);
#elif defined(HAS_DOT_PRODUCT) && defined(cl_arm_integer_dot_product_int8)
    return c + arm_dot(as_char4(a), as_char4(b));
#else
    const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
    return c + products.x + products.y + products.z + products.w;
#endif
}

INLINE sum4 multiply_add4(uint a, uint4 b, sum4 c) {
    return (sum4)(multiply_add(a, b.x, c.x), multiply_add(a, b.y, c.y), multiply_add(a, b.z, c.z),
                  multiply_add(a, b.w, c.w));
}

INLINE uint word_of(uint4 vector, int word) {
    return word == 0 ? vector.x : word == 1 ? vector.y : word == 2 ? vector.z : vector.w;
}

typedef struct partial_sums {
    sum4 products[ROWS][QUADS];
    sum rows[ROWS]; /* of x alone, which the weights' zero points multiply */
} partial_sums;

INLINE void clear_sums(partial_sums *sums) {
    UNROLL for (int row = 0; row < ROWS; row++) {
        sums->rows[row] = 0;
        UNROLL for (int quad = 0; quad < QUADS; quad++)
            sums->products[row][quad] = 0;
    }
}

/* Adds one word of depth: that word of each row's vector, times `b`. */
INLINE void accumulate(partial_sums *sums, const uint4 a[ROWS], int word, const uint4 b[QUADS]) {
    UNROLL for (int row = 0; row < ROWS; row++) {
        UNROLL for (int quad = 0; quad < QUADS; quad++)
            sums->products[row][quad] =
                multiply_add4(word_of(a[row], word), b[quad], sums->products[row][quad]);
        if (HAS_WEIGHT_ZERO)
            sums->rows[row] = multiply_add(word_of(a[row], word), EVERY_BYTE_ONE, sums->rows[row]);
    }
}

/* An element of x is at the sum of two positions: a row's, and a depth's. */
typedef struct position {
    uint offset;
    int y, x;
} position;

/* Rows past the end repeat the last. */
INLINE position row_position(const isn_cl_gemm *p, uint row) {
    row = min(row, p->rows - 1);
    if (IS_POINTWISE)
        return (position){row * p->x_pixel_stride, 0, 0};
    const int x = (int)split(&row, p->width.output) * p->width.stride - p->width.pad;
    const int y = (int)split(&row, p->height.output) * p->height.stride - p->height.pad;
    return (position){row * p->x_batch_stride + ((uint)y * p->width.input + x) * p->x_pixel_stride,
                      y, x};
}

INLINE position depth_position(const isn_cl_gemm *p, uint k) {
    if (IS_POINTWISE)
        return (position){k, 0, 0};
    const uint channel = split(&k, p->channels);
    const int x = (int)split(&k, p->width.kernel_size) * p->width.dilation;
    const int y = (int)k * p->height.dilation;
    return (position){
        channel * p->x_channel_stride + ((uint)y * p->width.input + x) * p->x_pixel_stride, y, x};
}

#if UNIT_BYTES == 16
typedef uint4 unit;
#elif UNIT_BYTES == 8
typedef uint2 unit;
#elif UNIT_BYTES == 4
typedef uint unit;
#elif UNIT_BYTES == 2
typedef ushort unit;
#else
typedef uchar unit;
#endif
#define UNITS (ISN_CL_VECTOR_BYTES / UNIT_BYTES)

INLINE uint4 join_units(const unit u[UNITS]) {
#if UNIT_BYTES == 16
    return u[0];
#elif UNIT_BYTES == 8
    return (uint4)(u[0], u[1]);
#elif UNIT_BYTES == 4
    return (uint4)(u[0], u[1], u[2], u[3]);
#else
    uint words[4] = {0, 0, 0, 0};
    UNROLL for (int i = 0; i < UNITS; i++)
        words[i * UNIT_BYTES / 4] |= (uint)u[i] << i * UNIT_BYTES % 4 * 8;
    return (uint4)(words[0], words[1], words[2], words[3]);
#endif
}

/* One vector of one row. Padding reads as x's zero point, and depth past the end as 0. */
INLINE uint4 load_x(const isn_cl_gemm *p, global const element *x, position row, uint vector) {
    const uint zero = IS_REAL ? 0 : p->x_zero;
    const uint flip = FORMAT == ISN_CL_BYTE ? p->x_flip : 0;
    unit units[UNITS];
    UNROLL for (int i = 0; i < UNITS; i++) {
        const uint k = vector * VECTOR_ELEMENTS + i * (UNIT_BYTES / ELEMENT_BYTES);
        const position tap = depth_position(p, k);
        const bool is_inside = IS_POINTWISE || (((uint)(row.y + tap.y) < (uint)p->height.input) &
                                                ((uint)(row.x + tap.x) < (uint)p->width.input));
        units[i] = (unit)(k < p->depth ? zero : flip);
        if (is_inside & (k < p->depth))
            units[i] = *(global const unit *)(x + (row.offset + tap.offset));
    }
    return join_units(units) ^ flip;
}

/* The first row and quad of this group's tile. Neighbouring groups share their rows. */
INLINE uint2 tile_corner(const isn_cl_gemm *p) {
    const uint across = (p->columns + 4 * TILE_QUADS - 1) / (4 * TILE_QUADS);
    const uint tile = get_group_id(0);
    return (uint2)(tile / across * TILE_ROWS, tile % across * TILE_QUADS);
}

INLINE global const element *group_x(const isn_cl_gemm *p, global const element *x) {
    const uint group = get_group_id(1);
    return x + (HAS_PHASES ? quotient(group, p->phases) : group) * p->x_group_stride;
}

INLINE global const uint4 *group_weights(const isn_cl_gemm *p, global const uint4 *weights) {
    return weights + (uint)get_group_id(1) * p->weight_group_stride;
}

/* Quads past the end repeat the last. */
INLINE uint weight_quad(const isn_cl_gemm *p, uint quad) {
    return 4 * TILE_QUADS > ISN_CL_WEIGHT_COLUMNS ? min(quad, p->padded_columns / 4 - 1) : quad;
}

/* Adds one vector of depth, with weights straight from global memory. */
INLINE void multiply_vector(const isn_cl_gemm *p, partial_sums *sums, const uint4 a[ROWS],
                            global const uint4 *weights, uint vector, uint first_quad) {
    uint4 b[4][QUADS];
    UNROLL for (int word = 0; word < 4; word++)
        UNROLL for (int quad = 0; quad < QUADS; quad++)
            b[word][quad] = weights[(4 * vector + word) * (p->padded_columns / 4) +
                                    weight_quad(p, first_quad + quad * COLUMN_LANES)];
    UNROLL for (int word = 0; word < 4; word++)
        accumulate(sums, a, word, b[word]);
}
