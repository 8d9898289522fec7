/* The integer layers that run a tile at a time: their weights, biases and scaling. */
#include "codegen/product.h"

#include "ir/ops/weighted.h"

#include <stdlib.h>
#include <string.h>

/* As in kernels/micro/target.h. */
enum {
    TILE = 4,
    CHUNK = 32,
    UNIFORM_COPIES = 4,
    VECTOR_BYTES = 16,
    FLIP = 0x80
};

#define QUICK_SUM_LIMIT (1 << 30)
#define MOST_DEPTHWISE_TAPS 16384
#define DEEPEST_TILED_ROW 1024 /* a deeper fully connected layer would need too much scratch */
#define WIDE_BIAS_LIMIT (INT64_C(1) << 46)
#define LOW_BYTE_ZERO 128
#define LEAST_EVEN_EXPONENT (-55) /* as in kernels/micro/finish.h */
#define MOST_EVEN_EXPONENT (-26)

/* 8-bit values are as int8: uint8 values and zero points are less 128. */
typedef struct tiled {
    isn_unit *unit;
    const isn_product *product;
    size_t channels, depth;
    int32_t input_zero, input_flip;
    isn_int_range range; /* of y, as stored */
    int8_t *rows, *zeros;
    bool has_zeros;
    int32_t *biases;
    isn_rescale *rescales;
    bool is_quick, is_wide; /* a wide layer's `biases` are only what is folded into them */
} tiled;

static bool is_depthwise(const isn_product *product) {
    return product->groups > 1 && product->groups == product->plane.input_channels;
}

static bool is_one_tap(const isn_window_axis *axis) {
    return axis->kernel == 1 && axis->pad_before == 0 &&
           (axis->output - 1) * axis->stride < axis->input;
}

static bool covers_input(const isn_window_axis *axis) {
    return axis->output == 1 && axis->kernel == axis->input && axis->pad_before == 0 &&
           (axis->dilation == 1 || axis->kernel == 1);
}

/* How many vectors the layer is, if it is best run a vector at a time; else 0. */
static size_t dense_rows(const isn_product *product) {
    const isn_plane *plane = &product->plane;
    const isn_window_axis *height = &plane->height;
    if (product->groups > 1 || !covers_input(&plane->width))
        return 0;
    if (covers_input(height))
        return plane->batch;
    const bool is_stack = is_one_tap(height) && height->input == height->output;
    return is_stack && (height->output < TILE - 1 || isn_product_depth(product) > DEEPEST_TILED_ROW)
               ? plane->batch * (size_t)height->output
               : 0;
}

static int64_t bias_of(const isn_product *product, size_t channel) {
    const isn_tensor *bias = product->bias;
    return bias ? isn_load_integer(bias->type, bias->data, channel) : 0;
}

static int64_t weight_of(const isn_product *product, size_t channel, size_t k) {
    return isn_load_integer(product->weights->type, product->weights->data,
                            isn_product_index(product, channel, k));
}

/* Whether a channel's products with int16 always sum within 32 bits, and can be finished. */
static bool takes_int16(const isn_node *node, const isn_product *product, size_t channel) {
    int64_t reach = 0;
    for (size_t k = 0; k < isn_product_depth(product); k++)
        reach += llabs(weight_of(product, channel, k)) * (LOW_BYTE_ZERO - INT16_MIN);
    if (reach > INT32_MAX ||
        isn_tensor_zero_point(product->weights, isn_product_scale_index(product, channel)) != 0)
        return false;
    if (!isn_weighted_is_wide(node))
        return true;
    const isn_micro_factor factor = isn_factor_of(isn_weighted_rescale(node, channel), true);
    const int64_t bias = bias_of(product, channel);
    return factor.rounding == ISONN_ROUND_SHIFT && factor.exponent < 0 && bias < WIDE_BIAS_LIMIT &&
           bias > -WIDE_BIAS_LIMIT;
}

bool isn_product_is_tiled(const isn_node *node, const isn_product *product) {
    if (!product->weights->data || isn_type_bits(product->weights->type) > 8 ||
        product->is_transposed ||
        (product->groups > 1 &&
         (!is_depthwise(product) || isn_product_taps(product) > MOST_DEPTHWISE_TAPS)))
        return false;
    if (product->x->type != ISONN_INT16)
        return isn_type_is_8bit(product->x->type);
    bool is_tiled = product->y->type == ISONN_INT16 && isn_tensor_is_quantized(product->y) &&
                    product->weights->type != ISONN_UINT8 &&
                    isn_tensor_zero_point(product->x, 0) == 0;
    for (size_t c = 0; is_tiled && c < product->plane.output_channels; c++)
        is_tiled = takes_int16(node, product, c);
    return is_tiled;
}

static int32_t flip_of(const isn_tensor *tensor) {
    return tensor->type == ISONN_UINT8 ? FLIP : 0;
}

static int64_t result_of(const tiled *t, size_t channel, int64_t sum) {
    const int64_t steps = isn_rescale_apply(&t->rescales[channel], (int32_t)sum);
    return isn_clamp_i64(steps + isn_tensor_zero_point(t->product->y, 0), t->range.min,
                         t->range.max);
}

static bool has_quick_rescale(isn_rescale rescale) {
    if (rescale.rounding == ISONN_ROUND_DOUBLE)
        return rescale.exponent < 0 || rescale.multiplier == 0;
    return rescale.rounding == ISONN_ROUND_SHIFT && rescale.multiplier == 1 << 30 &&
           rescale.exponent <= 0 && rescale.exponent > -31;
}

/* Whether the channel suits the quick finishes. Training leaves dead channels with huge biases:
 * one that gives a single value is rewritten to give it with a small one. */
static bool make_quick(tiled *t, size_t channel) {
    int8_t *row = t->rows + channel * t->depth;
    int64_t reach = 0;
    for (size_t k = 0; k < t->depth; k++)
        reach += (int64_t)abs(row[k] - t->zeros[channel]) * UINT8_MAX;
    const int64_t low = t->biases[channel] - reach, high = t->biases[channel] + reach;
    if (low > -QUICK_SUM_LIMIT && high < QUICK_SUM_LIMIT)
        return has_quick_rescale(t->rescales[channel]);
    if (low < INT32_MIN || high > INT32_MAX ||
        result_of(t, channel, low) != result_of(t, channel, high))
        return false;
    const int64_t steps = result_of(t, channel, low) - isn_tensor_zero_point(t->product->y, 0);
    memset(row, t->zeros[channel], t->depth);
    t->biases[channel] = (int32_t)steps * 4;
    t->rescales[channel] = isn_rescale_make(0.25, t->unit->node->rounding);
    return has_quick_rescale(t->rescales[channel]);
}

static void read_channels(tiled *t) {
    const isn_product *product = t->product;
    const isn_tensor *weights = product->weights;
    const bool is_scaled = isn_tensor_is_quantized(product->y);
    t->is_quick = is_scaled && isn_type_is_8bit(product->y->type);
    for (size_t c = 0; c < t->channels; c++) {
        const int32_t zero = isn_tensor_zero_point(weights, isn_product_scale_index(product, c));
        t->zeros[c] = (int8_t)(zero - flip_of(weights));
        t->has_zeros |= t->zeros[c] != 0;
        for (size_t k = 0; k < t->depth; k++)
            t->rows[c * t->depth + k] = (int8_t)(weight_of(product, c, k) - flip_of(weights));
        t->biases[c] = t->is_wide ? 0 : (int32_t)bias_of(product, c);
        t->rescales[c] = is_scaled ? isn_weighted_rescale(t->unit->node, c)
                                   : isn_rescale_make(1, ISONN_ROUND_SHIFT);
        t->is_quick = t->is_quick && make_quick(t, c);
    }
}

static void fold_input_zero(tiled *t) {
    for (size_t c = 0; c < t->channels; c++) {
        uint32_t bias = (uint32_t)t->biases[c];
        for (size_t k = 0; k < t->depth; k++)
            bias -= (uint32_t)((t->rows[c * t->depth + k] - t->zeros[c]) * t->input_zero);
        t->biases[c] = (int32_t)bias;
    }
}

static isn_micro_factor factor_of(const tiled *t, size_t channel) {
    isn_micro_factor factor = isn_factor_of(t->rescales[channel], t->is_wide);
    if (t->is_quick && factor.rounding == ISONN_ROUND_SHIFT)
        factor.multiplier = INT32_MAX; /* which leaves sums as they are */
    if (t->is_quick && factor.multiplier == 0)
        factor.exponent = -1;
    return factor;
}

static const char *finish_of(const tiled *t) {
    const bool goes_below_zero = t->range.min < isn_tensor_zero_point(t->product->y, 0);
    if (t->is_quick)
        return factor_of(t, 0).rounding == ISONN_ROUND_DOUBLE && goes_below_zero ? "away"
                                                                                 : "upward";
    bool is_even = isn_type_is_8bit(t->product->y->type);
    for (size_t c = 0; is_even && c < t->channels; c++) {
        const isn_micro_factor factor = factor_of(t, c);
        is_even = factor.rounding == ISONN_ROUND_NEAREST_EVEN &&
                  factor.exponent >= LEAST_EVEN_EXPONENT && factor.exponent <= MOST_EVEN_EXPONENT;
    }
    return t->is_wide ? "wide" : is_even ? "even" : "exactly";
}

static void set_biases(const tiled *t) {
    if (!t->is_wide) {
        isn_set_array(t->unit, "scaling.biases", ISONN_INT32, t->biases, t->channels);
        return;
    }
    int64_t *biases = isn_unit_memory(t->unit, t->channels, sizeof *biases);
    for (size_t c = 0; biases && c < t->channels; c++)
        biases[c] = bias_of(t->product, c) + t->biases[c];
    isn_set_array(t->unit, "scaling.wide_biases", ISONN_INT64, biases, t->channels);
}

static void set_scaling(const tiled *t) {
    isn_unit *unit = t->unit;
    const isn_tensor *y = t->product->y;
    const isn_micro_factor first = factor_of(t, 0);
    bool is_uniform = true;
    for (size_t c = 1; c < t->channels; c++)
        is_uniform &= factor_of(t, c).multiplier == first.multiplier &&
                      factor_of(t, c).exponent == first.exponent;
    const size_t count = is_uniform ? UNIFORM_COPIES : t->channels;
    int32_t *multipliers = isn_unit_memory(unit, count, sizeof *multipliers);
    int8_t *exponents = isn_unit_memory(unit, count, 1);
    for (size_t c = 0; exponents && c < count; c++) {
        multipliers[c] = factor_of(t, is_uniform ? 0 : c).multiplier;
        exponents[c] = (int8_t)factor_of(t, is_uniform ? 0 : c).exponent;
    }
    const int32_t zero = isn_tensor_zero_point(y, 0), flip = t->is_quick ? flip_of(y) : 0;
    isn_set_text(unit, "scaling.finish", "isn_finish_%s", finish_of(t));
    set_biases(t);
    isn_set_array(unit, "scaling.multipliers", ISONN_INT32, multipliers, count);
    isn_set_array(unit, "scaling.exponents", ISONN_INT8, exponents, count);
    isn_set(unit, "scaling.step", !is_uniform);
    isn_set(unit, "scaling.channels", (int64_t)t->channels);
    isn_set(unit, "scaling.zero", zero - flip);
    isn_set(unit, "scaling.min", t->range.min - flip);
    isn_set(unit, "scaling.max", t->range.max - flip);
    isn_set(unit, "scaling.flip", flip);
    if (!t->is_quick) {
        isn_unit_needs(unit, "kernels/micro/finish.h");
        isn_set_text(unit, "scaling.rule", "%s", isn_rule_name(first.rounding));
        isn_set_text(unit, "scaling.type", "%s", isn_element_name(y->type));
    }
    isn_set(unit, "output_pixel_bytes", (int64_t)(t->channels * isn_type_size(y->type)));
}

static void set_zeros(const tiled *t) {
    if (t->has_zeros)
        isn_set_array(t->unit, "weight_zeros", ISONN_INT8, t->zeros, t->channels);
    isn_set(t->unit, "input_flip", t->input_flip);
}

const int8_t *isn_pack_rows(isn_unit *unit, const int8_t *rows, size_t channels, size_t depth) {
    if (unit->target->instructions != ISN_ARM_DSP)
        return rows;
    int8_t *packed = isn_unit_memory(unit, channels, depth);
    const size_t rest = depth % 4, whole = depth - rest;
    for (size_t c = 0; packed && c < channels; c++)
        for (size_t k = 0; k < depth; k++) {
            const size_t within =
                k < whole ? k / 4 * 16 + c % 4 * 4 + k % 4 : 4 * whole + c % 4 * rest + k - whole;
            const size_t to = c < channels / 4 * 4 ? c / 4 * 4 * depth + within : c * depth + k;
            packed[to] = rows[c * depth + k];
        }
    return packed;
}

/* Sets the weights for isn_tile_sums(), and returns the bytes of isn_tile_arrange()'s work. */
static size_t set_tile_weights(const tiled *t) {
    const isn_instruction_set set = t->unit->target->instructions;
    const size_t stride = set == ISN_ARM_DSP ? isn_round_up(t->depth, 4) : t->depth;
    const size_t vectors = isn_round_up(t->depth, VECTOR_BYTES);
    const size_t bytes = isn_round_up(t->channels, set == ISN_PLAIN_C ? 1 : 2) * stride +
                         (set == ISN_ARM_HELIUM ? vectors - t->depth : 0);
    int8_t *packed = isn_unit_memory(t->unit, bytes, 1);
    for (size_t c = 0; packed && c < t->channels; c++)
        for (size_t k = 0; k < t->depth; k++) {
            const size_t paired = c / 2 * 2 * stride + k / 4 * 8 + k % 2 * 4 + (k & 2) + c % 2;
            packed[set == ISN_ARM_DSP ? paired : c * stride + k] = t->rows[c * t->depth + k];
        }
    isn_set_array(t->unit, "weights", ISONN_INT8, packed, bytes);
    isn_set(t->unit, "weight_stride", (int64_t)stride);
    return set == ISN_ARM_HELIUM ? TILE * vectors : TILE * stride * sizeof(int16_t);
}

static isn_micro_step step_of(const tiled *t, uint64_t product_cost) {
    const isn_plane *plane = &t->product->plane;
    const uint64_t outputs = (uint64_t)plane->height.output * plane->width.output * t->channels;
    return (isn_micro_step){
        .task = {.cost = outputs * (t->depth * product_cost / 16 + t->unit->target->output_cost),
                 .scratch_bytes = TILE * CHUNK * sizeof(int32_t)},
        .places = {t->product->output, t->product->input}};
}

static void add_conv(tiled *t) {
    isn_unit *unit = t->unit;
    const isn_plane *plane = &t->product->plane;
    const bool picks_pixels = is_one_tap(&plane->height) && is_one_tap(&plane->width);
    const size_t size = isn_type_size(t->product->x->type);
    const bool is_direct = picks_pixels && !t->input_flip && size == 1 &&
                           (unit->target->instructions != ISN_ARM_DSP || t->depth % 4 == 0);
    isn_begin_layer(unit, size == 1 ? "conv8" : "conv16", size == 1 ? "isn_conv8" : "isn_conv16",
                    "isn_conv8_params");
    isn_set_plane(unit, "", plane);
    isn_set(unit, "input_channels", (int64_t)plane->input_channels);
    isn_set(unit, "depth", (int64_t)t->depth);
    isn_set(unit, "input_zero", (int8_t)(t->input_zero + t->input_flip));
    isn_set(unit, "direct", is_direct);
    const size_t work_bytes = set_tile_weights(t);
    isn_set(unit, "work_bytes", (int64_t)work_bytes);
    set_zeros(t);
    set_scaling(t);
    isn_micro_step step = step_of(t, size * unit->target->product_cost);
    step.task.scratch_bytes += work_bytes + (is_direct ? 0 : TILE * isn_round_up(t->depth, 4));
    step.task.is_pointwise = picks_pixels && plane->height.stride == 1 && plane->width.stride == 1;
    step.task.row_pixels = (size_t)plane->width.output;
    step.task.tile = TILE / size;
    isn_add_plane_steps(unit, plane, size, isn_type_size(t->product->y->type), true, step);
}

static void add_dense(tiled *t, size_t rows) {
    isn_unit *unit = t->unit;
    const size_t size = isn_type_size(t->product->x->type);
    isn_begin_layer(unit, size == 1 ? "conv8" : "conv16", size == 1 ? "isn_dense8" : "isn_dense16",
                    "isn_conv8_params");
    isn_set(unit, "depth", (int64_t)t->depth);
    isn_set_array(unit, "weights", ISONN_INT8, isn_pack_rows(unit, t->rows, t->channels, t->depth),
                  t->channels * t->depth);
    isn_set(unit, "weight_stride", (int64_t)t->depth);
    set_zeros(t);
    set_scaling(t);
    isn_micro_step step = step_of(t, 2 * unit->target->product_cost);
    step.task.rows = rows;
    step.task.scratch_bytes = CHUNK * sizeof(int32_t) + (t->input_flip ? t->depth : 0);
    step.task.operands[0] = isn_by_rows(rows, t->channels * isn_type_size(t->product->y->type));
    step.task.operands[1] = isn_by_rows(rows, t->depth * size);
    isn_add_step(unit, step);
}

/* Each sets the filter and who reads it, and returns its step from one column to the next. */
static size_t set_target_filter(const tiled *t) {
    const size_t lanes = t->unit->target->lanes;
    const size_t bytes = isn_round_up(t->channels, lanes) * t->depth;
    int8_t *packed = isn_unit_memory(t->unit, bytes, 1);
    for (size_t c = 0; packed && c < t->channels; c++)
        for (size_t k = 0; k < t->depth; k++)
            packed[(c / lanes * t->depth + k) * lanes + c % lanes] = t->rows[c * t->depth + k];
    isn_set_array(t->unit, "weights", ISONN_INT8, packed, bytes);
    isn_set(t->unit, "quick_channels", (int64_t)(t->channels / lanes * lanes));
    if (t->channels % lanes)
        isn_set_text(t->unit, "other", "isn_last_lanes");
    return lanes;
}

static size_t set_wide_filter(const tiled *t) {
    int16_t *packed = isn_unit_memory(t->unit, t->channels * t->depth, sizeof *packed);
    for (size_t c = 0; packed && c < t->channels; c++)
        for (size_t k = 0; k < t->depth; k++)
            packed[k * t->channels + c] = (int16_t)(t->rows[c * t->depth + k] - t->zeros[c]);
    isn_set_array(t->unit, "weights", ISONN_INT16, packed, t->channels * t->depth);
    isn_unit_needs(t->unit, "kernels/micro/depthwise_wide.h");
    isn_set_text(t->unit, "other", "isn_wide_sums_%s", isn_type_name(t->product->x->type));
    isn_set(t->unit, "multiplier", (int64_t)(t->channels / t->product->groups));
    return t->channels * sizeof *packed;
}

static void add_depthwise(tiled *t) {
    isn_unit *unit = t->unit;
    const isn_plane *plane = &t->product->plane;
    const isn_tensor *x = t->product->x;
    const size_t size = isn_type_size(x->type), pixel = plane->input_channels * size;
    isn_begin_layer(unit, "depthwise8", "isn_depthwise8", "isn_depthwise8_params");
    isn_set_plane(unit, "", plane);
    const size_t column = x->type == ISONN_INT8 && !t->has_zeros && pixel == t->channels
                              ? set_target_filter(t)
                              : set_wide_filter(t);
    isn_set_text(unit, "steps", "{%zu, %zu, %zu, %zu, %d}",
                 (size_t)plane->height.dilation * (size_t)plane->width.input * pixel,
                 (size_t)plane->width.dilation * pixel, (size_t)plane->width.kernel * column,
                 t->depth * column, (int)-isn_tensor_zero_point(x, 0));
    isn_set(unit, "weight_column", (int64_t)column);
    isn_set(unit, "input_pixel_bytes", (int64_t)pixel);
    set_scaling(t);
    isn_micro_step step = step_of(t, 4 * unit->target->product_cost);
    step.task.lag = t->channels > CHUNK ? isn_divide_up(TILE - 1, (size_t)plane->width.output) : 0;
    isn_add_plane_steps(unit, plane, size, isn_type_size(t->product->y->type), true, step);
}

void isn_add_tiled_product(isn_unit *unit, const isn_product *product) {
    tiled t = {unit, product, product->plane.output_channels, isn_product_depth(product)};
    t.input_flip = flip_of(product->x);
    t.input_zero = product->x->type == ISONN_INT16
                       ? -LOW_BYTE_ZERO
                       : isn_tensor_zero_point(product->x, 0) - t.input_flip;
    t.is_wide = isn_weighted_is_wide(unit->node);
    t.range = isn_clamp_quantized(product->clamp, product->y, unit->node->rounding);
    t.rows = isn_unit_memory(unit, t.channels, t.depth);
    t.zeros = isn_unit_memory(unit, t.channels, 1);
    t.biases = isn_unit_memory(unit, t.channels, sizeof *t.biases);
    t.rescales = isn_unit_memory(unit, t.channels, sizeof *t.rescales);
    if (!t.rescales)
        return;
    read_channels(&t);
    if (is_depthwise(product)) {
        add_depthwise(&t);
        return;
    }
    if (product->x->type != ISONN_INT16 || !dense_rows(product))
        fold_input_zero(&t);
    if (dense_rows(product))
        add_dense(&t, dense_rows(product));
    else
        add_conv(&t);
}
