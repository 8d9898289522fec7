/* Operators (x) -> y that change how values are stored. The type and quantization to convert to
 * are those of the output tensor.
 *
 * CAST converts stored values, whatever their quantization. Floats become integers by truncating
 *     and saturating, NaN giving 0; integers keep their low bits; anything but 0 is true. A complex
 *     number gives its real part.
 * BITCAST keeps the bytes. To a narrower type it adds a last axis, and to a wider one it drops it.
 * QUANTIZE gives integers of up to 32 bits. From floats it is isn_quantize(). From integers it is
 *     isn_requantize().
 * DEQUANTIZE is isn_dequantize(), from any integers to any floats (by default float32).
 *
 * The last two take tensors quantized per axis too, though requantizing is per tensor. */
#ifndef ISN_IR_OPS_CONVERT_H
#define ISN_IR_OPS_CONVERT_H

#include "base/rescale.h"
#include "ir/graph.h"

/* How one channel of an integer tensor stands for real values. */
typedef struct isn_encoding {
    float scale;
    int32_t zero_point;
    int64_t min, max; /* of the stored values */
} isn_encoding;

isn_encoding isn_encoding_of(const isn_tensor *tensor, size_t channel);

/* Whether the scale is 2^exponent, to within what converters lose in rounding. */
bool isn_scale_is_power_of_two(float scale, int *exponent);

/* Adds the zero point to a number of steps, and saturates. */
int64_t isn_encode_steps(const isn_encoding *encoding, int64_t steps);

/* value / scale, as a float32 division, is rounded and then encoded. Ties go away from zero for
 * ISONN_ROUND_DOUBLE and upward for ISONN_ROUND_SHIFT. NaN gives the zero point. */
int64_t isn_quantize(const isn_encoding *encoding, float value, isonn_rounding rounding);

static inline float isn_dequantize(const isn_encoding *encoding, int64_t stored) {
    return (float)(int64_t)((uint64_t)stored - (uint64_t)encoding->zero_point) * encoding->scale;
}

typedef struct isn_requantization {
    isn_encoding from, to;
    isn_rescale rescale; /* the ratio of the scales, worked out in double */
} isn_requantization;

isn_requantization isn_requantization_of(const isn_tensor *from, const isn_tensor *to,
                                         isonn_rounding rounding);

/* Encodes rescale(stored - zero point); ISONN_ROUND_NEAREST_EVEN dequantizes and quantizes. */
int64_t isn_requantize(const isn_requantization *requantization, int64_t stored);

/* A CAST to a new tensor that is not quantized, or `x` itself if it is that already. */
isn_tensor *isn_emit_cast(isn_graph *graph, isn_tensor *x, isonn_type type);

#endif
