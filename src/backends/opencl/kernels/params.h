/* The parameters of every kernel, compiled by both the host and the device. So that the two agree,
 * structs hold only 32-bit fields. Sizes, strides and offsets count elements. */
#ifndef ISN_BACKENDS_OPENCL_KERNELS_PARAMS_H
#define ISN_BACKENDS_OPENCL_KERNELS_PARAMS_H

#ifdef __OPENCL_VERSION__
#define int32_t int
#define uint32_t uint
#else
#include <stdint.h>
#endif

/* How elements are stored. A BYTE is signed after an exclusive or with the tensor's `flip`. */
#define ISN_CL_FLOAT 0
#define ISN_CL_HALF 1
#define ISN_CL_BYTE 2
#define ISN_CL_SHORT 3
#define ISN_CL_INT 4
#define ISN_CL_LONG 5
#define ISN_CL_BOOL 6

#define ISN_CL_MAX_RANK 8
#define ISN_CL_VECTOR_BYTES 16
#define ISN_CL_TRANSPOSE_TILE 32
/* The local memory in which separable layers keep their rows, each with a spare vector. */
#define ISN_CL_SEPARABLE_VECTORS 2040
/* Packed weights are [word of depth][column], padded with zeros to multiples of these. */
#define ISN_CL_WEIGHT_COLUMNS 32
#define ISN_CL_WEIGHT_VECTORS 8

/* For n below 2^31, n / divisor is (mul_hi(n, multiplier) + n) >> shift. */
typedef struct isn_cl_divider {
    uint32_t divisor, multiplier, shift;
} isn_cl_divider;

enum isn_cl_rounding {
    ISN_CL_ROUND_TWICE, /* by multiplier / 2^31, then by 2^exponent */
    ISN_CL_ROUND_EVEN,  /* by the float whose bits `multiplier` holds */
    ISN_CL_ROUND_ONCE   /* by multiplier * 2^exponent, ties upward */
};

typedef struct isn_cl_rescale {
    int32_t rounding, multiplier, exponent;
} isn_cl_rescale;

/* The stored values of an integer tensor. */
typedef struct isn_cl_encoding {
    float scale;
    int32_t zero, low, high, flip;
} isn_cl_encoding;

enum isn_cl_function {
    ISN_CL_NO_FUNCTION,
    ISN_CL_ABS,
    ISN_CL_NEG,
    ISN_CL_SIGN,
    ISN_CL_FLOOR,
    ISN_CL_CEIL,
    ISN_CL_ROUND,
    ISN_CL_SQUARE,
    ISN_CL_SQRT,
    ISN_CL_RSQRT,
    ISN_CL_EXP,
    ISN_CL_LOG,
    ISN_CL_SIN,
    ISN_CL_COS,
    ISN_CL_TANH,
    ISN_CL_ERF,
    ISN_CL_LOGISTIC,
    ISN_CL_CLAMP,
    ISN_CL_LEAKY_RELU,
    ISN_CL_ELU,
    ISN_CL_GELU,
    ISN_CL_GELU_TANH,
    ISN_CL_HARD_SWISH,
    ISN_CL_SOFTPLUS,
    ISN_CL_SWISH,

    ISN_CL_ADD,
    ISN_CL_SUB,
    ISN_CL_MUL,
    ISN_CL_DIV,
    ISN_CL_POW,
    ISN_CL_MINIMUM,
    ISN_CL_MAXIMUM,
    ISN_CL_SQUARED_DIFFERENCE,
    ISN_CL_PRELU,
    ISN_CL_EQUAL,
    ISN_CL_NOT_EQUAL,
    ISN_CL_LESS,
    ISN_CL_LESS_EQUAL,
    ISN_CL_GREATER,
    ISN_CL_GREATER_EQUAL,

    ISN_CL_MEAN,
    ISN_CL_ARG_MAX,
    ISN_CL_ARG_MIN,
    ISN_CL_ROOT_MEAN_SQUARE
};

/* What becomes of a finished sum. Floats: clamp(sum + bias); then clamp(that + addend), if there is
 * one; then the activation. Integers: the rescaled sum; then, if there is a table, its entry for
 * that byte plus 256 times the addend's. */
typedef struct isn_cl_finish {
    float min, max, added_min, added_max, alpha;
    int32_t rounding, zero, low, high;
    int32_t has_addend, has_table;
    int32_t dequantizes; /* y is the float that the integer stands for, at `scale` */
    float scale;
    int32_t y_bytes;    /* of one integer element */
    int32_t is_aligned; /* y's channels come in fours, and its elements are as wide as x's */
} isn_cl_finish;

/* Output position i reads input positions i * stride - pad + tap * dilation. */
typedef struct isn_cl_axis {
    int32_t input, stride, dilation, pad, pad_after;
    isn_cl_divider output, kernel_size;
} isn_cl_axis;

/* In a transposed convolution each group is one phase: its position q along an axis is y's position
 * q * stride + phase - crop, if y has that one. */
typedef struct isn_cl_phase_axis {
    isn_cl_divider stride;
    int32_t crop, size;
} isn_cl_phase_axis;

/* y[row][column] is the sum over depth of x[row][k] * w[k][column], where a row is an output pixel
 * and k is a tap and a channel. The second dimension of the launch counts groups. */
typedef struct isn_cl_gemm {
    uint32_t rows, columns, depth;
    uint32_t vectors;        /* of depth, rounded up */
    uint32_t padded_columns; /* of the weights */
    isn_cl_axis height, width;
    isn_cl_divider channels; /* of one group of x */
    uint32_t x_batch_stride, x_pixel_stride, x_channel_stride, x_group_stride;
    uint32_t y_pixel_stride, y_group_stride;
    uint32_t weight_group_stride, channel_group_stride; /* in vectors, and in fours of channels */
    isn_cl_phase_axis phase_height, phase_width;
    isn_cl_divider phases;   /* zeroed if there are none */
    uint32_t x_zero, x_flip; /* repeated to fill a word */
    isn_cl_finish finish;
} isn_cl_gemm;

/* Packs a matrix that is not constant, and sums its columns. */
typedef struct isn_cl_pack {
    uint32_t columns, depth, padded_columns, padded_words;
    uint32_t column_stride, depth_stride;
    int32_t flip, x_zero, weight_zero; /* the zero points are those of the signed bytes */
    isn_cl_rescale rescale;
} isn_cl_pack;

/* Weights are [tap][four channels], less their zero points. */
typedef struct isn_cl_depthwise {
    uint32_t batch, input_channels, channels;
    isn_cl_divider quads;      /* fours of output channels */
    isn_cl_divider multiplier; /* output channels for each of x's */
    isn_cl_axis height, width;
    int32_t x_zero, x_flip; /* the zero point is that of the signed bytes */
    isn_cl_finish finish;
} isn_cl_depthwise;

/* A depthwise convolution, and the pointwise one that alone reads it. */
typedef struct isn_cl_separable {
    isn_cl_gemm product;
    isn_cl_depthwise depthwise;
} isn_cl_separable;

/* The same, and a second pointwise convolution that reads the first. */
typedef struct isn_cl_bottleneck {
    isn_cl_separable first;
    isn_cl_gemm second;
} isn_cl_bottleneck;

#define ISN_CL_WINOGRAD_TILE 4
#define ISN_CL_WINOGRAD_SIDE 6

/* A 3 by 3 convolution by Winograd's method, on the points 0, 1, -1, 2, -2 and infinity. Each tile
 * of x becomes [side][side][tile][channel], each point has its own matrix product, and those become
 * a tile of y. */
typedef struct isn_cl_winograd {
    uint32_t tiles;
    isn_cl_divider across, down;    /* tiles in one picture */
    isn_cl_divider channels, quads; /* x's channels, and y's in fours */
    isn_cl_axis height, width;
    isn_cl_finish finish;
} isn_cl_winograd;

#define ISN_CL_ATTENTION_QUERIES 32
#define ISN_CL_ATTENTION_SPAN 64

typedef struct isn_cl_attention_strides {
    uint32_t batch, head, row;
} isn_cl_attention_strides;

/* As isn_attention_geometry. `sharing` heads read one key head. */
typedef struct isn_cl_attention {
    uint32_t queries, keys, depth, value_depth;
    isn_cl_divider query_blocks, heads, sharing;
    isn_cl_attention_strides q, k, v, y, mask;
    uint32_t mask_column;
    int32_t has_mask, mask_format, is_causal;
    float scale;
} isn_cl_attention;

enum isn_cl_conversion {
    ISN_CL_CAST,
    ISN_CL_DEQUANTIZE,
    ISN_CL_QUANTIZE_AWAY,
    ISN_CL_QUANTIZE_EVEN,
    ISN_CL_QUANTIZE_UP
};

/* How `count` integers, less their zero point, become a result. */
enum isn_cl_average_kind {
    ISN_CL_AVERAGE_AWAY,    /* the mean of the stored values, ties away from zero */
    ISN_CL_AVERAGE_EVEN,    /* their mean, ties to even, plus the zero point */
    ISN_CL_AVERAGE_REAL,    /* their mean as a real value, quantized by `conversion` */
    ISN_CL_AVERAGE_RESCALED /* rescale(sum) / divisor, truncated, plus y's zero point */
};

typedef struct isn_cl_average {
    int32_t kind, conversion;
    isn_cl_encoding x, y;
} isn_cl_average;

typedef struct isn_cl_pool {
    uint32_t count, channels; /* `count` is of work items */
    isn_cl_divider quads;
    isn_cl_axis height, width;
    int32_t function, count_padding;
    float min, max;
    isn_cl_average average;
} isn_cl_pool;

/* A tensor as [outer][length / run][inner][run]: `count` lines, one for each outer and inner, of
 * `length` elements. A group takes 2^line_bits lines, and divides its work items among them. */
typedef struct isn_cl_lines {
    uint32_t count, length;
    isn_cl_divider inner, run;
    uint32_t line_bits, lane_bits;
    uint32_t is_across; /* neighbouring work items take neighbouring lines */
} isn_cl_lines;

typedef struct isn_cl_reduce {
    isn_cl_lines lines;
    int32_t function, last_index, y_bytes, divisor;
    float min, max;
    isn_cl_average average;
    isn_cl_rescale rescale;
} isn_cl_reduce;

enum isn_cl_norm {
    ISN_CL_SOFTMAX,
    ISN_CL_LOG_SOFTMAX,
    ISN_CL_STANDARDIZE,
    ISN_CL_RMS_NORM,
    ISN_CL_L2_NORM,
    ISN_CL_SYMMETRIC_STEPS, /* the values that dynamic-range quantization rounds to */
    ISN_CL_ASYMMETRIC_STEPS
};

/* Element e of x takes element e / scale_step % scale_count of the scale, and likewise of the bias.
 */
typedef struct isn_cl_normalize {
    isn_cl_lines lines;
    int32_t norm, has_scale, has_bias;
    isn_cl_divider scale_step, scale_count, bias_step, bias_count;
    float beta, epsilon;
} isn_cl_normalize;

/* The scale and the bias are doubles. For SOFTMAX, the scale is e to each distance from the largest
 * byte. */
typedef struct isn_cl_normalize_quantized {
    isn_cl_normalize norm;
    isn_cl_encoding x, y;
    int32_t conversion, y_bytes;
} isn_cl_normalize_quantized;

/* The table is isn_softmax_exponentials(), or for int16 the knots of isn_softmax_int16. */
typedef struct isn_cl_softmax_integer {
    isn_cl_lines lines;
    int32_t flip, y_bytes, y_low, y_high;
    isn_cl_rescale rescale;
} isn_cl_softmax_integer;

typedef struct isn_cl_local_response {
    uint32_t count;
    isn_cl_divider channels;
    int32_t before, after;
    float bias, alpha, beta;
} isn_cl_local_response;

/* Positions in up to three tensors for each of `count` work items. Axis 0 is the innermost. */
typedef struct isn_cl_walk {
    uint32_t count, rank;
    isn_cl_divider size[ISN_CL_MAX_RANK];
    int32_t stride[3][ISN_CL_MAX_RANK], start[3];
} isn_cl_walk;

/* The walk is that of the inputs; y is dense. With a width of 4 it counts fours of y's elements. */
typedef struct isn_cl_elementwise {
    isn_cl_walk walk;
    int32_t function, has_second, width;
    int32_t repeats[3]; /* an input has one value for all four */
    float min, max, alpha;
} isn_cl_elementwise;

/* Up to three nodes in one launch: a function of a and b; a second function of that and c, or of c
 * and that if `c_is_first`; and the activation, whose alpha `first` holds. */
typedef struct isn_cl_chain {
    isn_cl_elementwise first;
    int32_t second_function, c_is_first;
    float second_min, second_max;
} isn_cl_chain;

typedef struct isn_cl_convert {
    uint32_t count;
    int32_t conversion, from, to;
    isn_cl_encoding x, y;
} isn_cl_convert;

/* The walk gives the corners of matrices in x and in y. */
typedef struct isn_cl_transpose {
    isn_cl_walk walk;
    uint32_t rows, columns; /* x's columns, and y's rows, are neighbours in memory */
    int32_t x_row_stride, y_column_stride;
} isn_cl_transpose;

/* As isn_gather_geometry, in blocks. The indices are known to be in range. */
typedef struct isn_cl_gather_rows {
    uint32_t blocks, length;
    isn_cl_divider outer, count, inner;
} isn_cl_gather_rows;

#define ISN_CL_JOINED_PARTS 8

/* Sets the parts' rows side by side, as `width` blocks of y's rows from `y_start` on. A part whose
 * bit is set in `rescaled` passes through its own table of 256 bytes. */
typedef struct isn_cl_join_rows {
    uint32_t blocks, y_width, y_start, rescaled;
    isn_cl_divider width;
    uint32_t starts[ISN_CL_JOINED_PARTS + 1];
} isn_cl_join_rows;

enum isn_cl_pad_mode {
    ISN_CL_PAD_CONSTANT,
    ISN_CL_PAD_REFLECT,
    ISN_CL_PAD_SYMMETRIC,
    ISN_CL_PAD_EDGE,
    ISN_CL_PAD_WRAP
};

/* Along each axis of the walk, the `length` positions from `before` on come from x. */
typedef struct isn_cl_pad {
    isn_cl_walk walk;
    int32_t mode, before[ISN_CL_MAX_RANK], length[ISN_CL_MAX_RANK];
    uint32_t value[4]; /* repeated to fill a vector */
} isn_cl_pad;

enum isn_cl_interpolation {
    ISN_CL_NEAREST,
    ISN_CL_LINEAR, /* in floats, even for uint8 */
    ISN_CL_LINEAR_FIXED,
    ISN_CL_LINEAR_DOWN_FIRST, /* in doubles, an axis at a time, as ONNX's integers are */
    ISN_CL_LINEAR_ACROSS_FIRST
};

typedef struct isn_cl_resize_tap {
    int32_t low, high, fixed_fraction;
    float fraction;
} isn_cl_resize_tap;

/* The taps are those of the height, and then of the width. In doubles, each also has two weights.
 */
typedef struct isn_cl_resize {
    uint32_t count, channels, input_height, input_width;
    isn_cl_divider quads, height, width;
    int32_t interpolation, flip;
} isn_cl_resize;

#endif
