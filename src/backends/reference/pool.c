#include "ir/ops/pool.h"

#include "backends/reference/ops.h"
#include "base/checked.h"
#include "ir/ops/convert.h"

typedef struct pool {
    const isn_reference_call *call;
    const isn_pool_attrs *attrs;
    isn_window_axis axes[ISN_SPATIAL_AXES];
    size_t channels;
    isn_int_range range;

    /* The window in hand. */
    size_t entry;
    int32_t position[ISN_SPATIAL_AXES];
    isn_tap_range taps[ISN_SPATIAL_AXES];
} pool;

/* What one channel of a window holds, less the zero point. */
typedef struct summary {
    double sum, squares, largest;
    int32_t largest_tap[ISN_SPATIAL_AXES];
    int64_t count;
} summary;

static size_t source_of(const pool *p, int axis, int32_t tap) {
    return (size_t)isn_window_source(&p->axes[axis], p->position[axis], tap);
}

static summary summarize(const pool *p, size_t channel) {
    const isn_tensor *x = p->call->node->inputs[0];
    summary s = {.largest = -INFINITY,
                 .largest_tap = {p->taps[0].begin, p->taps[1].begin, p->taps[2].begin}};
    for (int32_t z = p->taps[0].begin; z < p->taps[0].end; z++) {
        const size_t plane = p->entry * (size_t)p->axes[0].input + source_of(p, 0, z);
        for (int32_t y = p->taps[1].begin; y < p->taps[1].end; y++) {
            const size_t row = plane * (size_t)p->axes[1].input + source_of(p, 1, y);
            for (int32_t tap = p->taps[2].begin; tap < p->taps[2].end; tap++) {
                const size_t place = row * (size_t)p->axes[2].input + source_of(p, 2, tap);
                const double value =
                    isn_load_real(x->type, p->call->inputs[0], place * p->channels + channel) -
                    isn_tensor_zero_point(x, 0);
                if (value > s.largest)
                    s = (summary){s.sum, s.squares, value, {z, y, tap}, s.count};
                s.sum += value;
                s.squares += value * value;
                s.count++;
            }
        }
    }
    return s;
}

static double divisor_of(const pool *p, const summary *s) {
    if (!p->attrs->count_padding)
        return (double)ISN_MAX(s->count, 1);
    double divisor = 1;
    for (int i = 0; i < ISN_SPATIAL_AXES; i++) {
        isn_window_axis padded = p->axes[i];
        padded.input += padded.pad_before + padded.pad_after;
        padded.pad_before = 0;
        divisor *= ISN_MAX(isn_window_taps(&padded, p->position[i]).end, 1);
    }
    return divisor;
}

static int64_t index_of(const pool *p, const summary *s, size_t channel) {
    if (s->count == 0)
        return -1;
    const bool is_local = p->attrs->index == ISN_POOL_INDEX_WINDOW;
    uint64_t index = is_local ? 0 : p->entry * p->channels + channel;
    for (int i = 0; i < ISN_SPATIAL_AXES; i++) {
        const int axis =
            p->attrs->index == ISN_POOL_INDEX_COLUMN_MAJOR ? ISN_SPATIAL_AXES - 1 - i : i;
        const int32_t tap = s->largest_tap[axis];
        index = is_local ? index * (uint64_t)p->axes[axis].kernel + (uint64_t)tap
                         : index * (uint64_t)p->axes[axis].input + source_of(p, axis, tap);
    }
    return (int64_t)index;
}

/* `value` is in steps of the input's scale. */
static int64_t encode(const pool *p, double value) {
    const isn_node *node = p->call->node;
    const isn_encoding to = isn_encoding_of(node->outputs[0], 0);
    const bool is_alike = isn_tensor_same_encoding(node->inputs[0], node->outputs[0]);
    if (is_alike && isfinite(value) && node->rounding == ISONN_ROUND_NEAREST_EVEN)
        return (int64_t)rint(value) + to.zero_point;
    if (is_alike && isfinite(value))
        return llround(value + to.zero_point);
    return isn_quantize(&to, (float)value * isn_tensor_scale(node->inputs[0], 0), node->rounding);
}

static void pool_window(const pool *p, size_t offset) {
    const isn_node *node = p->call->node;
    const isonn_type type = node->outputs[0]->type;
    const isn_clamp clamp = p->attrs->clamp;
    for (size_t channel = 0; channel < p->channels; channel++) {
        const summary s = summarize(p, channel);
        const double value = node->op == ISN_OP_MAX_POOL  ? s.largest
                             : node->op == ISN_OP_L2_POOL ? sqrt(s.squares / divisor_of(p, &s))
                                                          : s.sum / divisor_of(p, &s);
        if (node->op == ISN_OP_FIXED_POINT_POOL)
            ((int8_t *)p->call->outputs[0])[offset + channel] =
                (int8_t)((int64_t)s.sum / ISN_MAX(s.count >> p->attrs->divisor_shift, 1));
        else if (isn_type_is_float(type))
            isn_store_real(type, p->call->outputs[0], offset + channel,
                           value < clamp.min   ? clamp.min
                           : value > clamp.max ? clamp.max
                                               : value);
        else
            isn_store_integer(type, p->call->outputs[0], offset + channel,
                              isn_clamp_i64(encode(p, value), p->range.min, p->range.max));
        if (node->output_count > 1)
            isn_store_integer(node->outputs[1]->type, p->call->outputs[1], offset + channel,
                              index_of(p, &s, channel));
    }
}

static isonn_status run_pool(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_window_geometry geometry = isn_pool_geometry_of(node);
    pool p = {call,
              node->attrs,
              {geometry.depth, geometry.height, geometry.width},
              (size_t)geometry.input_channels};
    if (!isn_type_is_float(node->outputs[0]->type))
        p.range = isn_clamp_quantized(p.attrs->clamp, node->outputs[0], node->rounding);
    const size_t count = isn_tensor_elements(node->outputs[0]);
    for (size_t offset = 0; offset < count; offset += p.channels) {
        p.entry = offset / p.channels;
        for (int axis = ISN_SPATIAL_AXES - 1; axis >= 0; axis--) {
            p.position[axis] = (int32_t)(p.entry % (size_t)p.axes[axis].output);
            p.entry /= (size_t)p.axes[axis].output;
            p.taps[axis] = isn_window_taps(&p.axes[axis], p.position[axis]);
        }
        pool_window(&p, offset);
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_pool_ops[] = {
    {ISN_OP_AVERAGE_POOL, run_pool},
    {ISN_OP_MAX_POOL, run_pool},
    {ISN_OP_L2_POOL, run_pool},
    {ISN_OP_FIXED_POINT_POOL, run_pool},
    {0},
};
