#include "ir/ops/sample.h"

#include "backends/reference/ops.h"
#include "base/checked.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>

#define MAX_AXIS_TAPS 4
#define MAX_TAPS (MAX_AXIS_TAPS * MAX_AXIS_TAPS * MAX_AXIS_TAPS)
#define CUBIC_A (-0.75)
/* Positions further out than this, and NaN, count as being this far out. */
#define FARTHEST 0x1p40

typedef struct tap {
    size_t pixel;
    double weight;
} tap;

static double cubic_weight(double distance) {
    if (distance <= 1)
        return ((CUBIC_A + 2) * distance - (CUBIC_A + 3)) * distance * distance + 1;
    return ((distance - 5) * distance + 8) * distance * CUBIC_A - 4 * CUBIC_A;
}

/* The pixel that stands for `index`, or -1 for a zero. */
static int64_t bring_inside(const isn_grid_sample_attrs *attrs, int64_t index, int64_t length) {
    if (index >= 0 && index < length)
        return index;
    if (attrs->outside == ISN_OUTSIDE_ZEROS)
        return -1;
    if (attrs->outside == ISN_OUTSIDE_BORDER || length == 1)
        return isn_clamp_i64(index, 0, length - 1);
    const int64_t period = attrs->align_corners ? 2 * length - 2 : 2 * length;
    const int64_t phase = (index % period + period) % period;
    return phase < length ? phase : period - phase - !attrs->align_corners;
}

static size_t axis_taps(const isn_grid_sample_attrs *attrs, double position, int64_t length,
                        tap taps[MAX_AXIS_TAPS]) {
    position = fmin(fmax(position, -FARTHEST), FARTHEST);
    const int reach = attrs->mode == ISN_SAMPLE_CUBIC ? 2 : 1;
    const bool is_nearest = attrs->mode == ISN_SAMPLE_NEAREST;
    const int64_t first = (int64_t)(is_nearest ? rint(position) : floor(position) + 1 - reach);
    size_t count = 0;
    for (int64_t index = first; index < first + (is_nearest ? 1 : 2 * reach); index++) {
        const double distance = fabs(position - (double)index);
        const int64_t pixel = bring_inside(attrs, index, length);
        if (pixel >= 0)
            taps[count++] = (tap){(size_t)pixel, is_nearest   ? 1
                                                 : reach == 1 ? 1 - distance
                                                              : cubic_weight(distance)};
    }
    return count;
}

/* From [-1, 1] to pixels. Ties between pixels fall as float32 arithmetic makes them. */
static double grid_position(const isn_reference_call *call, size_t index, int64_t length) {
    const isonn_type type = call->node->inputs[1]->type;
    const bool aligns = ((const isn_grid_sample_attrs *)call->node->attrs)->align_corners;
    const double value = isn_load_real(type, call->inputs[1], index);
    if (type == ISONN_FLOAT64)
        return ((value + 1) * (double)(length - aligns) - !aligns) / 2;
    return (((float)value + 1) * (float)(length - aligns) - (float)!aligns) / 2;
}

static size_t point_taps(const isn_reference_call *call, size_t batch, size_t point,
                         tap taps[MAX_TAPS]) {
    const isn_shape *x = &call->node->inputs[0]->shape;
    const size_t axes = (size_t)x->rank - 2;
    size_t count = 1;
    taps[0] = (tap){batch, 1};
    for (size_t axis = 0; axis < axes; axis++) {
        const int64_t length = x->dim[axis + 1];
        const double position = grid_position(call, point * axes + axes - 1 - axis, length);
        tap along[MAX_AXIS_TAPS];
        const size_t spread = axis_taps(call->node->attrs, position, length, along);
        for (size_t i = count * spread; i-- > 0;)
            taps[i] = (tap){taps[i / spread].pixel * (size_t)length + along[i % spread].pixel,
                            taps[i / spread].weight * along[i % spread].weight};
        count *= spread;
    }
    return count;
}

static isonn_status run_grid_sample(const isn_reference_call *call) {
    const isn_tensor *y = call->node->outputs[0];
    const size_t channels = (size_t)isn_tensor_dim(y, -1);
    const size_t per_batch = (size_t)isn_shape_product(&y->shape, 1, y->shape.rank - 1);
    for (size_t point = 0; point < (size_t)y->shape.dim[0] * per_batch; point++) {
        tap taps[MAX_TAPS];
        const size_t count = point_taps(call, point / per_batch, point, taps);
        for (size_t channel = 0; channel < channels; channel++) {
            double sum = 0;
            for (size_t i = 0; i < count; i++)
                sum += taps[i].weight *
                       isn_load_real(y->type, call->inputs[0], taps[i].pixel * channels + channel);
            isn_store_real(y->type, call->outputs[0], point * channels + channel, sum);
        }
    }
    return ISONN_OK;
}

/* One axis of a box, cut into bins. */
typedef struct roi_axis {
    float start, bin;
    int32_t samples;
    int64_t length; /* of the picture */
} roi_axis;

static isonn_status read_roi_axis(const isn_reference_call *call, size_t box, bool is_vertical,
                                  roi_axis *axis) {
    const isn_roi_align_attrs *attrs = call->node->attrs;
    float ends[2];
    for (size_t i = 0; i < 2; i++)
        ends[i] = (float)isn_load_real(call->node->inputs[1]->type, call->inputs[1],
                                       4 * box + 2 * i + is_vertical) *
                      attrs->spatial_scale -
                  (attrs->half_pixel ? 0.5F : 0);
    const float size = attrs->half_pixel ? ends[1] - ends[0] : fmaxf(ends[1] - ends[0], 1);
    const float bin = size / (float)(is_vertical ? attrs->output_height : attrs->output_width);
    const float samples = attrs->sampling_ratio ? (float)attrs->sampling_ratio : ceilf(bin);
    ISN_REQUIRE(isfinite(ends[1] - ends[0]) && samples <= ISN_MAX_ROI_SAMPLES, ISONN_ERROR_DATA,
                "box %zu reaches from %g to %g, which is too far", box, ends[0], ends[1]);
    *axis = (roi_axis){ends[0], bin, (int32_t)fmaxf(samples, 0),
                       call->node->inputs[0]->shape.dim[is_vertical ? 1 : 2]};
    return ISONN_OK;
}

/* A sample more than a pixel outside the picture weighs nothing. */
static void roi_taps(const roi_axis *axis, size_t bin, int32_t sample, tap taps[2]) {
    const float position = axis->start + (float)bin * axis->bin +
                           ((float)sample + 0.5F) * axis->bin / (float)axis->samples;
    const bool is_inside = position >= -1 && position <= (float)axis->length;
    const double clamped = fmin(fmax(position, 0), (double)(axis->length - 1));
    const double fraction = clamped - floor(clamped);
    taps[0] = (tap){(size_t)clamped, is_inside * (1 - fraction)};
    taps[1] = (tap){(size_t)ceil(clamped), is_inside * fraction};
}

/* `first` is the index of this channel in the picture's first pixel. */
static double pool_bin(const isn_reference_call *call, const roi_axis *rows, size_t row,
                       const roi_axis *columns, size_t column, size_t first) {
    const isn_tensor *x = call->node->inputs[0];
    const size_t width = (size_t)x->shape.dim[2], channels = (size_t)x->shape.dim[3];
    const int32_t count = rows->samples * columns->samples;
    double sum = 0, largest = -INFINITY;
    for (int32_t sample = 0; sample < count; sample++) {
        tap down[2], across[2];
        roi_taps(rows, row, sample / columns->samples, down);
        roi_taps(columns, column, sample % columns->samples, across);
        for (size_t corner = 0; corner < 4; corner++) {
            const tap a = down[corner / 2], b = across[corner % 2];
            const double term = a.weight * b.weight *
                                isn_load_real(x->type, call->inputs[0],
                                              first + (a.pixel * width + b.pixel) * channels);
            sum += term;
            largest = fmax(largest, term);
        }
    }
    if (count == 0)
        return 0;
    return ((const isn_roi_align_attrs *)call->node->attrs)->maximum ? largest : sum / count;
}

static isonn_status run_roi_align(const isn_reference_call *call) {
    const isn_shape *x = &call->node->inputs[0]->shape;
    const isn_tensor *y = call->node->outputs[0];
    const size_t width = (size_t)y->shape.dim[2], channels = (size_t)y->shape.dim[3];
    const size_t bins = (size_t)y->shape.dim[1] * width;
    for (size_t box = 0; box < (size_t)y->shape.dim[0]; box++) {
        const int64_t entry = isn_load_integer(call->node->inputs[2]->type, call->inputs[2], box);
        ISN_REQUIRE(entry >= 0 && entry < x->dim[0], ISONN_ERROR_DATA,
                    "box %zu is for entry %" PRId64 " of a batch of %" PRId64, box, entry,
                    x->dim[0]);
        roi_axis rows, columns;
        ISN_TRY(read_roi_axis(call, box, true, &rows));
        ISN_TRY(read_roi_axis(call, box, false, &columns));
        const size_t first = (size_t)(entry * isn_shape_product(x, 1, x->rank));
        for (size_t bin = 0; bin < bins; bin++)
            for (size_t channel = 0; channel < channels; channel++)
                isn_store_real(
                    y->type, call->outputs[0], (box * bins + bin) * channels + channel,
                    pool_bin(call, &rows, bin / width, &columns, bin % width, first + channel));
    }
    return ISONN_OK;
}

const isn_reference_op isn_reference_sample_ops[] = {
    {ISN_OP_GRID_SAMPLE, run_grid_sample},
    {ISN_OP_ROI_ALIGN, run_roi_align},
    {0},
};
