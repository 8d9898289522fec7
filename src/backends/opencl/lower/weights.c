/* Packs weights, and the record of each output channel, as kernels/params.h lays them out. */
#include "backends/opencl/lower/constants.h"
#include "backends/opencl/lower/weighted.h"
#include "base/half.h"
#include "ir/ops/weighted.h"

#include <string.h>

/* Columns are packed this many at a time, which fills a cache line of the result. */
#define COLUMN_BLOCK 16
#define WORD_BYTES 4
#define NO_TAP SIZE_MAX

/* The integer fields of the kernels' channel_quad, which follow its biases. */
typedef struct integer_quad {
    int32_t multiplier[4], exponent[4], weight_zero[4], unused[4];
} integer_quad;

typedef struct packer {
    const isn_cl_filter *filter;
    const isn_tensor *tensor;
    size_t phases, taps, depth;
    size_t element_bytes; /* of a packed weight */
    size_t padded_columns, padded_words;
} packer;

bool isn_cl_accepts_weighted(const isn_cl_backend *backend, const isn_node *node, bool is_known) {
    const isn_tensor *weights = node->inputs[1];
    const isn_tensor *bias = isn_node_input(node, 2);
    const isn_tensor *y = node->outputs[0];
    const int format = isn_cl_format(backend, node->inputs[0]->type);
    if (bias && !(bias->data && is_known))
        return false;
    if (!is_known && (isn_cl_format(backend, weights->type) != format || weights->quant.count > 1))
        return false;
    if (isn_cl_is_real(format))
        return true;
    const bool is_narrow = format == ISN_CL_BYTE || format == ISN_CL_SHORT;
    if (y->type == ISONN_INT32)
        return format == ISN_CL_BYTE && isn_type_bits(weights->type) <= 8 &&
               !isn_tensor_zero_point(y, 0);
    return is_narrow && isn_type_bits(weights->type) <= 8 && isn_tensor_is_quantized(y);
}

isn_cl_rescale isn_cl_channel_rescale(const isn_node *node, size_t channel) {
    if (!isn_tensor_is_quantized(node->outputs[0]))
        return (isn_cl_rescale){ISN_CL_ROUND_ONCE, 1, 0};
    const isn_rescale rescale = isn_weighted_rescale(node, channel);
    return isn_cl_rescale_of(&rescale, isn_weighted_is_wide(node));
}

size_t isn_cl_packed_taps(const isn_cl_filter_axis *axis) {
    return axis->stride ? isn_divide_up((axis->taps - 1) * axis->dilation + 1, axis->stride)
                        : axis->taps;
}

/* A phase slides over x as a convolution does, so it meets its taps in reverse. */
static size_t stored_tap(const isn_cl_filter_axis *axis, size_t phase, size_t packed_tap) {
    if (!axis->stride)
        return packed_tap;
    const size_t reach = (isn_cl_packed_taps(axis) - 1 - packed_tap) * axis->stride + phase;
    const size_t tap = reach / axis->dilation;
    return reach % axis->dilation == 0 && tap < axis->taps ? tap : NO_TAP;
}

static packer packer_of(const isn_node *node, const isn_cl_filter *filter) {
    const bool is_widened = filter->is_depthwise && filter->format == ISN_CL_BYTE;
    packer p = {.filter = filter,
                .tensor = node->inputs[1],
                .phases = ISN_MAX(filter->height.stride * filter->width.stride, 1),
                .taps = isn_cl_packed_taps(&filter->height) * isn_cl_packed_taps(&filter->width),
                .element_bytes = filter->format == ISN_CL_FLOAT                 ? 4
                                 : filter->format == ISN_CL_BYTE && !is_widened ? 1
                                                                                : 2};
    p.depth = p.taps * filter->channels;
    p.padded_columns =
        isn_round_up(filter->columns, filter->is_depthwise ? 4 : ISN_CL_WEIGHT_COLUMNS);
    p.padded_words =
        isn_round_up(p.depth * p.element_bytes, ISN_CL_WEIGHT_VECTORS * ISN_CL_VECTOR_BYTES) /
        WORD_BYTES;
    return p;
}

static size_t scale_index(const packer *p, size_t group, size_t column) {
    return (group / p->phases * p->filter->columns + column) % ISN_MAX(p->tensor->quant.count, 1);
}

/* What is left of a column's zero point once its weights are packed. Only a weight that would not
 * fit a signed byte without it leaves any. */
static int32_t remaining_zero(const packer *p, size_t index) {
    const int32_t zero = isn_tensor_zero_point(p->tensor, index);
    const bool fits = isn_type_min(p->tensor->type) - zero >= INT8_MIN &&
                      isn_type_max(p->tensor->type) - zero <= INT8_MAX;
    return p->element_bytes > 1 || fits ? 0 : zero - isn_cl_flip_of(p->tensor->type);
}

static void read_run(const isn_tensor *tensor, size_t index, size_t stride, size_t count,
                     float *values) {
    const unsigned char *data = tensor->data;
    if (tensor->type == ISONN_FLOAT32)
        for (size_t i = 0; i < count; i++)
            memcpy(&values[i], data + (index + i * stride) * sizeof(float), sizeof(float));
    else if (tensor->type == ISONN_INT8)
        for (size_t i = 0; i < count; i++)
            values[i] = (int8_t)data[index + i * stride];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = (float)isn_load_real(tensor->type, data, index + i * stride);
}

/* Gives the column's stored values, in the order of depth. */
static void read_column(const packer *p, size_t group, size_t column, float *values) {
    const isn_cl_filter *f = p->filter;
    const size_t phase = group % p->phases;
    const size_t phases_across = ISN_MAX(f->width.stride, 1);
    const size_t taps_across = isn_cl_packed_taps(&f->width);
    const size_t start = group / p->phases * f->group_stride + column * f->column_stride;
    for (size_t tap = 0; tap < p->taps; tap++, values += f->channels) {
        const size_t y = stored_tap(&f->height, phase / phases_across, tap / taps_across);
        const size_t x = stored_tap(&f->width, phase % phases_across, tap % taps_across);
        if (y != NO_TAP && x != NO_TAP)
            read_run(p->tensor, start + (y * f->width.taps + x) * f->tap_stride, f->channel_stride,
                     f->channels, values);
        else
            for (size_t i = 0; i < f->channels; i++)
                values[i] = (float)isn_tensor_zero_point(p->tensor, scale_index(p, group, column));
    }
}

/* Turns stored values into packed elements, in place. Returns their sum less the zero point. */
static int64_t encode_column(const packer *p, size_t index, float *values) {
    const int32_t zero = isn_tensor_zero_point(p->tensor, index);
    if (isn_cl_is_real((int)p->filter->format)) {
        const float scale = isn_tensor_scale(p->tensor, index);
        for (size_t k = 0; isn_tensor_is_quantized(p->tensor) && k < p->depth; k++)
            values[k] = (values[k] - (float)zero) * scale;
        for (size_t k = 0; p->element_bytes == 2 && k < p->depth; k++)
            memcpy((char *)values + 2 * k, &(uint16_t){isn_half_from_float(values[k])}, 2);
        return 0;
    }
    const int32_t remaining = remaining_zero(p, index);
    int64_t sum = 0;
    for (size_t k = 0; k < p->depth; k++) {
        const int16_t weight = (int16_t)((int32_t)values[k] - zero);
        sum += weight;
        if (p->element_bytes == 1)
            ((unsigned char *)values)[k] = (unsigned char)(weight + remaining);
        else
            memcpy((char *)values + 2 * k, &weight, 2);
    }
    return sum;
}

/* `block` has room for COLUMN_BLOCK columns of `pitch` floats. */
static void pack_block(const packer *p, size_t group, size_t first, float *block, size_t pitch,
                       unsigned char *packed, int64_t *sums) {
    const size_t count = ISN_MIN(p->filter->columns - first, (size_t)COLUMN_BLOCK);
    const size_t bytes = p->depth * p->element_bytes;
    for (size_t i = 0; i < count; i++) {
        float *values = block + i * pitch;
        read_column(p, group, first + i, values);
        sums[first + i] = encode_column(p, scale_index(p, group, first + i), values);
        memset((char *)values + bytes, 0, isn_round_up(bytes, WORD_BYTES) - bytes);
    }
    if (p->filter->is_depthwise && p->element_bytes == 2) {
        for (size_t tap = 0; tap < p->depth; tap++)
            for (size_t i = 0; i < count; i++)
                memcpy(packed + (tap * p->padded_columns + first + i) * 2,
                       (char *)(block + i * pitch) + tap * 2, 2);
        return;
    }
    for (size_t word = 0; word * WORD_BYTES < bytes; word++)
        for (size_t i = 0; i < count; i++)
            memcpy(packed + (word * p->padded_columns + first + i) * WORD_BYTES,
                   block + i * pitch + word, WORD_BYTES);
}

static isn_cl_constant *pack(isn_cl_lowering *lowering, const packer *p,
                             const isn_cl_recipe *recipe) {
    const size_t groups = p->filter->groups * p->phases;
    const size_t column_bytes =
        p->filter->is_depthwise ? p->depth * p->element_bytes : p->padded_words * WORD_BYTES;
    const size_t pitch = p->depth + COLUMN_BLOCK; /* spreads the columns over the cache's sets */
    float *block = isn_cl_allocate(lowering, COLUMN_BLOCK, pitch * sizeof *block);
    int64_t *sums = isn_cl_allocate(lowering, groups * p->filter->columns, sizeof *sums);
    unsigned char *packed = isn_cl_allocate(lowering, groups * p->padded_columns, column_bytes);
    isn_cl_constant *constant = NULL;
    if (block && sums && packed) {
        const size_t group_bytes = p->padded_columns * column_bytes;
        for (size_t group = 0; group < groups; group++)
            for (size_t first = 0; first < p->filter->columns; first += COLUMN_BLOCK)
                pack_block(p, group, first, block, pitch, packed + group * group_bytes,
                           sums + group * p->filter->columns);
        const bool keeps_sums = !isn_cl_is_real((int)p->filter->format);
        constant = isn_cl_keep_constant(lowering, recipe, (isn_bytes){packed, groups * group_bytes},
                                        keeps_sums ? sums : NULL, groups * p->filter->columns);
    }
    isn_cl_release(lowering, packed);
    isn_cl_release(lowering, sums);
    isn_cl_release(lowering, block);
    return constant;
}

static size_t bias_bytes(size_t format) {
    return format == ISN_CL_SHORT ? sizeof(int64_t) : sizeof(int32_t);
}

static size_t quad_bytes(size_t format) {
    return 4 * bias_bytes(format) + (isn_cl_is_real((int)format) ? 0 : sizeof(integer_quad));
}

/* x's zero point, as the kernels see x. */
static int32_t signed_zero(const isn_tensor *x) {
    return isn_tensor_zero_point(x, 0) - isn_cl_flip_of(x->type);
}

static void write_channel(const packer *p, const isn_node *node, size_t group, size_t column,
                          const int64_t *sums, unsigned char *quad) {
    const isn_tensor *bias = isn_node_input(node, 2);
    const size_t channel = group / p->phases * p->filter->columns + column;
    const size_t format = p->filter->format;
    if (!sums) {
        isn_store_real(ISONN_FLOAT32, quad, column % 4,
                       bias ? isn_load_real(bias->type, bias->data, channel) : 0);
        return;
    }
    const int64_t own = bias ? isn_load_integer(bias->type, bias->data, channel) : 0;
    const int64_t offset = signed_zero(node->inputs[0]) * sums[group * p->filter->columns + column];
    isn_store_integer(format == ISN_CL_SHORT ? ISONN_INT64 : ISONN_INT32, quad, column % 4,
                      (int64_t)((uint64_t)own - (uint64_t)offset));
    const isn_cl_rescale rescale = isn_cl_channel_rescale(node, channel);
    integer_quad *fields = (integer_quad *)(quad + 4 * bias_bytes(format));
    fields->multiplier[column % 4] = rescale.multiplier;
    fields->exponent[column % 4] = rescale.exponent;
    fields->weight_zero[column % 4] = remaining_zero(p, scale_index(p, group, column));
}

isn_cl_weights isn_cl_pack_known(isn_cl_lowering *lowering, const isn_node *node,
                                 const isn_cl_filter *filter) {
    const packer p = packer_of(node, filter);
    const isn_cl_recipe recipe = {p.tensor, filter, sizeof *filter};
    isn_cl_weights weights = {.padded_columns = p.padded_columns, .padded_words = p.padded_words};
    isn_cl_constant *constant = isn_cl_find_constant(lowering, &recipe);
    if (!constant)
        constant = pack(lowering, &p, &recipe);
    const size_t groups = filter->groups * p.phases;
    const size_t size = quad_bytes(filter->format);
    const size_t quad_count = groups * p.padded_columns / 4;
    unsigned char *quads = isn_cl_allocate(lowering, quad_count, size);
    if (constant && quads) {
        for (size_t group = 0; group < groups; group++)
            for (size_t column = 0; column < filter->columns; column++)
                write_channel(&p, node, group, column, constant->sums,
                              quads + (group * p.padded_columns + column) / 4 * size);
        for (size_t i = 0; constant->sums && i < ISN_MAX(p.tensor->quant.count, 1); i++)
            weights.has_zero_points |= remaining_zero(&p, i) != 0;
        weights.packed = &constant->value;
        weights.channels = isn_cl_upload(lowering, quads, quad_count * size);
    }
    isn_cl_release(lowering, quads);
    return weights;
}

isn_cl_weights isn_cl_pack_on_device(isn_cl_lowering *lowering, const isn_node *node,
                                     const isn_cl_filter *filter, isn_cl_value *b) {
    const packer p = packer_of(node, filter);
    const bool is_real = isn_cl_is_real((int)filter->format);
    const isn_cl_pack params = {(uint32_t)filter->columns,
                                (uint32_t)p.depth,
                                (uint32_t)p.padded_columns,
                                (uint32_t)p.padded_words,
                                (uint32_t)filter->column_stride,
                                (uint32_t)filter->channel_stride,
                                isn_cl_flip_of(p.tensor->type),
                                signed_zero(node->inputs[0]),
                                signed_zero(p.tensor),
                                is_real ? (isn_cl_rescale){0} : isn_cl_channel_rescale(node, 0)};
    const size_t words = p.padded_columns * p.padded_words;
    const isn_cl_weights weights = {isn_cl_temporary(lowering, filter->groups * words * WORD_BYTES),
                                    isn_cl_temporary(lowering, filter->groups * p.padded_columns /
                                                                   4 * quad_bytes(filter->format)),
                                    p.padded_columns, p.padded_words,
                                    !is_real && params.weight_zero != 0};
    isn_cl_add_launch(lowering, (int)filter->format, &params, sizeof params,
                      ISN_CL_OPERANDS(b, weights.packed, weights.channels));
    isn_cl_define(lowering, "ACTIVATION", ISN_CL_NO_FUNCTION);
    isn_cl_run_items(lowering, "pack", words, filter->groups);
    return weights;
}
