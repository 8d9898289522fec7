/* Reading regions of a picture. A box is (x1, y1, x2, y2), so pairs here are (x, y). */
#include "custom.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SAMPLES = 1 << 10 /* along one side of a bin */
};

typedef struct roi_options {
    int32_t bins[2], samples[2];
    float scale[2];
} roi_options;

/* One picture of a batch. */
typedef struct picture {
    const float *data;
    int64_t size[2], depth;
} picture;

static picture picture_of(const isonn_tensor_info *batch, int64_t entry) {
    const int64_t *shape = batch->shape;
    return (picture){(const float *)batch->data + entry * shape[1] * shape[2] * shape[3],
                     {shape[2], shape[1]},
                     shape[3]};
}

static const float *pixel(const picture *map, int64_t x, int64_t y) {
    return map->data + (y * map->size[0] + x) * map->depth;
}

/* (pictures, boxes [n, 4], entries [n]) -> [n, height, width, depth] */
static isonn_status infer_rois(void *user, isonn_custom_call *call) {
    (void)user;
    roi_options options;
    memcpy(&options, call->options, sizeof options);
    const isonn_tensor_info *const *in = call->inputs;
    const int64_t count = in[1]->shape[0];
    ISNN_EXPECT(call, isnn_has_shape(in[0], 4, ISNN_ANY) && in[0]->shape[1] != 0 &&
                          in[0]->shape[2] != 0 && ISNN_IS(in[1], count, 4) &&
                          ISNN_IS(in[2], count));
    isnn_set_shape(call->outputs[0],
                   ISNN_ARRAY(int64_t, count, options.bins[1], options.bins[0], in[0]->shape[3]));
    return ISONN_OK;
}

/* Fills one bin of a box that is in the picture's own coordinates. */
typedef void bin_filler(const picture *map, const roi_options *options, const float box[4],
                        const int32_t bin[2], float *out);

static void add_sample(const picture *map, const float at[2], float *out) {
    int64_t low[2], high[2];
    float fraction[2];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t last = map->size[axis] - 1;
        low[axis] = at[axis] < (float)last ? (int64_t)at[axis] : last;
        high[axis] = low[axis] < last ? low[axis] + 1 : last;
        fraction[axis] = low[axis] < last ? at[axis] - (float)low[axis] : 0;
    }
    for (int corner = 0; corner < 4; corner++) {
        const bool is_right = corner & 1, is_below = corner & 2;
        const float *values = pixel(map, is_right ? high[0] : low[0], is_below ? high[1] : low[1]);
        const float weight =
            (is_right ? fraction[0] : 1 - fraction[0]) * (is_below ? fraction[1] : 1 - fraction[1]);
        for (int64_t channel = 0; channel < map->depth; channel++)
            out[channel] += weight * values[channel];
    }
}

/* The mean of a grid of interpolated samples. A box counts as at least one pixel. */
static void align_bin(const picture *map, const roi_options *options, const float box[4],
                      const int32_t bin[2], float *out) {
    float start[2], step[2];
    int64_t samples[2];
    for (int axis = 0; axis < 2; axis++) {
        const float side = fmaxf(box[axis + 2] - box[axis], 1) / (float)options->bins[axis];
        samples[axis] = options->samples[axis] ? options->samples[axis] : (int64_t)ceilf(side);
        step[axis] = side / (float)samples[axis];
        start[axis] = box[axis] + side * (float)bin[axis] + step[axis] / 2;
    }
    memset(out, 0, (size_t)map->depth * sizeof *out);
    for (int64_t y = 0; y < samples[1]; y++)
        for (int64_t x = 0; x < samples[0]; x++)
            add_sample(map, (float[]){start[0] + step[0] * (float)x, start[1] + step[1] * (float)y},
                       out);
    for (int64_t channel = 0; channel < map->depth; channel++)
        out[channel] /= (float)(samples[0] * samples[1]);
}

/* The largest of the pixels that the bin touches, or 0. The box is rounded to whole pixels, and
 * includes its far edges. */
static void pool_bin(const picture *map, const roi_options *options, const float box[4],
                     const int32_t bin[2], float *out) {
    int64_t begin[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        const float start = roundf(box[axis]);
        const float side = (roundf(box[axis + 2]) - start + 1) / (float)options->bins[axis];
        begin[axis] = (int64_t)floorf(side * (float)bin[axis] + start);
        end[axis] = (int64_t)ceilf(side * (float)(bin[axis] + 1) + start);
        end[axis] = end[axis] < map->size[axis] ? end[axis] : map->size[axis];
    }
    for (int64_t channel = 0; channel < map->depth; channel++)
        out[channel] = begin[0] < end[0] && begin[1] < end[1] ? -INFINITY : 0;
    for (int64_t y = begin[1]; y < end[1]; y++)
        for (int64_t x = begin[0]; x < end[0]; x++)
            for (int64_t channel = 0; channel < map->depth; channel++)
                out[channel] = fmaxf(out[channel], pixel(map, x, y)[channel]);
}

static isonn_status fill_rois(isonn_custom_call *call, bin_filler *fill) {
    roi_options options;
    memcpy(&options, call->options, sizeof options);
    const float *boxes = call->inputs[1]->data;
    const int32_t *entries = call->inputs[2]->data;
    float *out = call->outputs[0]->data;
    for (int64_t i = 0; i < call->inputs[1]->shape[0]; i++) {
        ISNN_FAIL_UNLESS(call, entries[i] >= 0 && entries[i] < call->inputs[0]->shape[0],
                         ISONN_ERROR_DATA, "a batch index is out of range");
        const picture map = picture_of(call->inputs[0], entries[i]);
        float box[4];
        for (int axis = 0; axis < 2; axis++) {
            box[axis] = boxes[4 * i + axis] * options.scale[axis];
            box[axis + 2] = boxes[4 * i + axis + 2] * options.scale[axis];
            ISNN_FAIL_UNLESS(call,
                             box[axis] >= 0 && box[axis] <= box[axis + 2] &&
                                 box[axis + 2] <= (float)map.size[axis],
                             ISONN_ERROR_DATA, "a box is reversed, or leaves its picture");
        }
        for (int32_t y = 0; y < options.bins[1]; y++)
            for (int32_t x = 0; x < options.bins[0]; x++, out += map.depth)
                fill(&map, &options, box, (int32_t[]){x, y}, out);
    }
    return ISONN_OK;
}

static isonn_status align_rois(void *user, isonn_custom_call *call) {
    (void)user;
    return fill_rois(call, align_bin);
}

static isonn_status pool_rois(void *user, isonn_custom_call *call) {
    (void)user;
    return fill_rois(call, pool_bin);
}

const isonn_custom_op isnn_roi_align = {sizeof(isonn_custom_op), "ROI_ALIGN", infer_rois,
                                        align_rois};
const isonn_custom_op isnn_roi_pool = {sizeof(isonn_custom_op), "ROI_POOLING", infer_rois,
                                       pool_rois};

static void lower_rois(isnn_op *op) {
    const bool aligns = op->code == ANEURALNETWORKS_ROI_ALIGN,
               is_nchw = isnn_flag(op, aligns ? 9 : 7);
    roi_options options;
    for (size_t axis = 0; axis < 2; axis++) {
        const float stride = isnn_float(op, 6 - axis);
        options.bins[axis] = isnn_int(op, 4 - axis);
        options.samples[axis] = aligns ? isnn_int(op, 8 - axis) : 0;
        if (!isnn_require(op,
                          stride > 0 && options.bins[axis] > 0 &&
                              (uint32_t)options.samples[axis] <= MOST_SAMPLES,
                          "a size, a ratio or a count of samples is out of range"))
            return;
        options.scale[axis] = 1 / stride;
    }
    isonn_tensor rois;
    isnn_emit_custom(op, aligns ? &isnn_roi_align : &isnn_roi_pool, &options, sizeof options,
                     ISNN_OF(isnn_picture_in(op, 0, is_nchw), isnn_in(op, 1), isnn_in(op, 2)), "f",
                     &rois);
    isnn_narrow(
        op, is_nchw ? isnn_transpose(op, rois, ISNN_ARRAY(int32_t, 0, 3, 1, 2), ISNN_NEW) : rois,
        isnn_out(op, 0));
}

/* (heatmaps [n, side, side, k], boxes [n, 4]) -> scores [n, k], positions [n, k, 2] */
static isonn_status infer_keypoints(void *user, isonn_custom_call *call) {
    (void)user;
    const int64_t *shape = call->inputs[0]->shape, side = shape[1];
    ISNN_EXPECT(call, ISNN_IS(call->inputs[0], shape[0], side, side, shape[3]) &&
                          (side == ISONN_UNKNOWN || side >= 2) &&
                          ISNN_IS(call->inputs[1], shape[0], 4));
    isnn_set_shape(call->outputs[0], ISNN_ARRAY(int64_t, shape[0], shape[3]));
    isnn_set_shape(call->outputs[1], ISNN_ARRAY(int64_t, shape[0], shape[3], 2));
    return ISONN_OK;
}

/* Past its edge, a heatmap is mirrored. */
static float heat(const picture *map, int64_t channel, int64_t x, int64_t y) {
    const int64_t last = map->size[0] - 1;
    return pixel(map,
                 x < 0      ? 1
                 : x > last ? last - 1
                            : x,
                 y < 0      ? 1
                 : y > last ? last - 1
                            : y)[channel];
}

/* One Newton step from the hottest pixel, of at most 1.5 pixels. Returns the heat there. */
static float find_peak(const picture *map, int64_t channel, float flatness, float peak[2]) {
    int64_t best = 0;
    for (int64_t i = 1; i < map->size[0] * map->size[1]; i++)
        if (map->data[i * map->depth + channel] > map->data[best * map->depth + channel])
            best = i;
    const int64_t x = best % map->size[0], y = best / map->size[0];
    float near[3][3];
    for (int i = 0; i < 9; i++)
        near[i / 3][i % 3] = heat(map, channel, x + i % 3 - 1, y + i / 3 - 1);
    const float slope_x = (near[1][2] - near[1][0]) / 2, slope_y = (near[2][1] - near[0][1]) / 2;
    const float xx = near[1][0] - 2 * near[1][1] + near[1][2],
                yy = near[0][1] - 2 * near[1][1] + near[2][1];
    const float xy = (near[2][2] - near[2][0] - near[0][2] + near[0][0]) / 4;
    const float determinant = xx * yy - xy * xy;
    float dx = 0, dy = 0;
    if (fabsf(determinant) >= flatness * (1 + xx * yy)) {
        dx = (xy * slope_y - yy * slope_x) / determinant;
        dy = (xy * slope_x - xx * slope_y) / determinant;
    }
    const float shortening = 1.5F / fmaxf(fmaxf(fabsf(dx), fabsf(dy)), 1.5F);
    dx *= shortening;
    dy *= shortening;
    peak[0] = (float)x + dx;
    peak[1] = (float)y + dy;
    return near[1][1] + slope_x * dx + slope_y * dy + (xx * dx * dx + yy * dy * dy) / 2 +
           xy * dx * dy;
}

static isonn_status find_keypoints(void *user, isonn_custom_call *call) {
    (void)user;
    float flatness;
    memcpy(&flatness, call->options, sizeof flatness);
    const float *box = call->inputs[1]->data;
    float *score = call->outputs[0]->data, *position = call->outputs[1]->data;
    for (int64_t i = 0; i < call->inputs[0]->shape[0]; i++, box += 4) {
        ISNN_FAIL_UNLESS(call, box[0] <= box[2] && box[1] <= box[3], ISONN_ERROR_DATA,
                         "a box is reversed");
        const picture map = picture_of(call->inputs[0], i);
        for (int64_t channel = 0; channel < map.depth; channel++) {
            float peak[2];
            *score++ = find_peak(&map, channel, flatness, peak);
            for (int axis = 0; axis < 2; axis++)
                *position++ =
                    (peak[axis] + 0.5F) / (float)map.size[axis] * (box[axis + 2] - box[axis]) +
                    box[axis];
        }
    }
    return ISONN_OK;
}

const isonn_custom_op isnn_keypoints = {sizeof(isonn_custom_op), "HEATMAP_MAX_KEYPOINT",
                                        infer_keypoints, find_keypoints};

static void lower_keypoints(isnn_op *op) {
    const float flatness =
        isnn_input_type(op, 0)->code == ANEURALNETWORKS_TENSOR_FLOAT16 ? 1e-3F : 1e-5F;
    isonn_tensor outputs[2];
    isnn_emit_custom(op, &isnn_keypoints, &flatness, sizeof flatness,
                     ISNN_OF(isnn_picture_in(op, 0, isnn_flag(op, 2)), isnn_in(op, 1)), "ff",
                     outputs);
    for (size_t i = 0; i < 2; i++)
        isnn_narrow(op, outputs[i], isnn_out(op, i));
}

const isnn_definition isnn_region_ops[] = {
    {ANEURALNETWORKS_ROI_ALIGN, ISNN_REALS, "TRIiiffiib>T", lower_rois},
    {ANEURALNETWORKS_ROI_POOLING, ISNN_REALS, "TRIiiffb>T", lower_rois},
    {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, ISNN_REALS, "TRb>TR", lower_keypoints},
    {0},
};
