/* The last steps of detectors: moving boxes by their deltas, and choosing among them. Class 0 is
 * the background. An operator whose count of boxes depends on data has room for all, and gives the
 * count as its last output. */
#include "custom.h"
#include "suppress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct box_options {
    isnn_suppression suppression;
    float threshold;        /* that a score must pass */
    int32_t limit;          /* before suppression for proposals, and else after it */
    float scales[4];        /* a detector's divisors, or the strides (x, y) between anchors */
    float least_side;       /* of a proposal */
    int32_t labels_per_box; /* 0: each class is suppressed apart */
    int32_t label_offset;
} box_options;

static box_options options_of(const isonn_custom_call *call) {
    box_options options;
    memcpy(&options, call->options, sizeof options);
    return options;
}

static bool is_box(const float box[4]) {
    return box[0] <= box[2] && box[1] <= box[3];
}

/* The deltas shift the centre by parts of the sides, and scale those by their exponentials. */
static void move_side(float centre, float side, const float deltas[4], int axis, float moved[4]) {
    const float middle = centre + deltas[axis] * side, half = expf(deltas[axis + 2]) * side / 2;
    moved[axis] = middle - half;
    moved[axis + 2] = middle + half;
}

/* Moves (x1, y1, x2, y2), and clips it to a picture of (height, width). */
static void move_box(const float box[4], const float deltas[4], const float size[2],
                     float moved[4]) {
    for (int axis = 0; axis < 2; axis++)
        move_side((box[axis] + box[axis + 2]) / 2, box[axis + 2] - box[axis], deltas, axis, moved);
    for (int i = 0; i < 4; i++)
        moved[i] = fminf(fmaxf(moved[i], 0), size[1 - i % 2]);
}

/* (boxes [n, 4], deltas [n, 4 * classes], entries [n], sizes [batch, 2]) -> [n, 4 * classes] */
static isonn_status infer_transform(void *user, isonn_custom_call *call) {
    (void)user;
    const isonn_tensor_info *const *in = call->inputs;
    const int64_t count = in[0]->shape[0], width = in[1]->shape[1];
    ISNN_EXPECT(call, ISNN_IS(in[0], count, 4) && ISNN_IS(in[1], count, width) &&
                          (width == ISONN_UNKNOWN || width % 4 == 0) && ISNN_IS(in[2], count) &&
                          ISNN_IS(in[3], ISONN_UNKNOWN, 2));
    isnn_set_shape(call->outputs[0], ISNN_ARRAY(int64_t, count, width));
    return ISONN_OK;
}

static isonn_status transform(void *user, isonn_custom_call *call) {
    (void)user;
    const float *boxes = call->inputs[0]->data, *deltas = call->inputs[1]->data,
                *sizes = call->inputs[3]->data;
    const int32_t *entries = call->inputs[2]->data;
    const int64_t width = call->inputs[1]->shape[1];
    float *moved = call->outputs[0]->data;
    for (int64_t i = 0; i < call->inputs[0]->shape[0]; i++) {
        ISNN_FAIL_UNLESS(call,
                         entries[i] >= 0 && entries[i] < call->inputs[3]->shape[0] &&
                             is_box(boxes + 4 * i),
                         ISONN_ERROR_DATA, "a box is reversed, or its batch index is out of range");
        for (int64_t at = i * width; at < (i + 1) * width; at += 4)
            move_box(boxes + 4 * i, deltas + at, sizes + 2 * entries[i], moved + at);
    }
    return ISONN_OK;
}

/* Runs `choose` with zeroed outputs, and with room for a candidate for each score of input 0. */
static isonn_status with_candidates(isonn_custom_call *call,
                                    isonn_status (*choose)(isonn_custom_call *call,
                                                           isnn_candidate *candidates)) {
    isnn_candidate *candidates =
        calloc(call->inputs[0]->bytes / sizeof(float) + 1, sizeof *candidates);
    ISNN_FAIL_UNLESS(call, candidates, ISONN_ERROR_MEMORY, "out of memory");
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outputs[i]->bytes > 0)
            memset(call->outputs[i]->data, 0, call->outputs[i]->bytes);
    const isonn_status status = choose(call, candidates);
    free(candidates);
    return status;
}

/* Writes a row of the first three outputs: a score, a box, and a label or a batch index. */
static void put_row(const isonn_custom_call *call, int64_t row, const isnn_candidate *chosen,
                    int32_t tag) {
    ((float *)call->outputs[0]->data)[row] = chosen->score;
    memcpy((float *)call->outputs[1]->data + 4 * row, chosen->box, sizeof chosen->box);
    ((int32_t *)call->outputs[2]->data)[row] = tag;
}

static void shape_rows(isonn_custom_call *call, int64_t rows) {
    for (size_t i = 0; i < call->output_count; i++)
        isnn_set_shape(call->outputs[i], (int64_t[]){i + 1 < call->output_count ? rows : 1, 4},
                       i == 1 ? 2 : 1);
}

/* Scores [count, classes] with their boxes. Where `class_step` is 0, a row's classes share a box.
 */
typedef struct scored_boxes {
    const float *scores, *boxes;
    int64_t count, classes, class_step;
} scored_boxes;

static isnn_candidate candidate_of(const scored_boxes *all, int64_t row, int64_t label) {
    isnn_candidate made = {
        .score = all->scores[row * all->classes + label], (int32_t)label, (int32_t)row};
    memcpy(made.box,
           all->boxes +
               (all->class_step ? (row * all->classes + label) * all->class_step : 4 * row),
           sizeof made.box);
    return made;
}

static size_t choose_by_class(const scored_boxes *all, const box_options *options,
                              isnn_candidate *candidates) {
    size_t chosen = 0;
    for (int64_t label = 1; label < all->classes; label++) {
        size_t count = 0;
        for (int64_t row = 0; row < all->count; row++)
            if (all->scores[row * all->classes + label] > options->threshold)
                candidates[chosen + count++] = candidate_of(all, row, label);
        chosen += isnn_suppress(candidates + chosen, count, &options->suppression);
    }
    return isnn_keep_best(candidates, chosen, options->limit);
}

/* (scores [n, classes], boxes [n, 4 * classes], entries [n]) -> scores, boxes, labels, entries,
 * count */
static isonn_status infer_limit(void *user, isonn_custom_call *call) {
    (void)user;
    const isonn_tensor_info *const *in = call->inputs;
    const int64_t count = in[0]->shape[0], classes = in[0]->shape[1];
    ISNN_EXPECT(call, ISNN_IS(in[0], count, classes) &&
                          ISNN_IS(in[1], count, isnn_times(classes, 4)) && ISNN_IS(in[2], count));
    shape_rows(call, isnn_times(count, classes));
    return ISONN_OK;
}

static isonn_status choose_limited(isonn_custom_call *call, isnn_candidate *candidates) {
    const box_options options = options_of(call);
    const float *scores = call->inputs[0]->data, *boxes = call->inputs[1]->data;
    const int32_t *entries = call->inputs[2]->data;
    const int64_t count = call->inputs[0]->shape[0], classes = call->inputs[0]->shape[1];
    int32_t *rows = call->outputs[4]->data;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end] == entries[first])
            end++;
        const scored_boxes all = {scores + first * classes, boxes + 4 * first * classes,
                                  end - first, classes, 4};
        const size_t chosen = choose_by_class(&all, &options, candidates);
        isnn_group_by_label(candidates, chosen);
        for (size_t i = 0; i < chosen; i++) {
            ISNN_FAIL_UNLESS(call, is_box(candidates[i].box), ISONN_ERROR_DATA,
                             "a box is reversed");
            put_row(call, *rows, &candidates[i], candidates[i].label);
            ((int32_t *)call->outputs[3]->data)[(*rows)++] = entries[first];
        }
    }
    return ISONN_OK;
}

/* (scores [batch, height, width, anchors], deltas [batch, height, width, 4 * anchors], anchors
 * [anchors, 4], sizes [batch, 2]) -> scores, boxes, entries, count */
static isonn_status infer_proposals(void *user, isonn_custom_call *call) {
    (void)user;
    const isonn_tensor_info *const *in = call->inputs;
    const int64_t *shape = in[0]->shape;
    ISNN_EXPECT(call, isnn_has_shape(in[0], 4, ISNN_ANY) &&
                          ISNN_IS(in[1], shape[0], shape[1], shape[2], isnn_times(shape[3], 4)) &&
                          ISNN_IS(in[2], shape[3], 4) && ISNN_IS(in[3], shape[0], 2));
    shape_rows(call, isnn_times(isnn_times(shape[0], shape[1]), isnn_times(shape[2], shape[3])));
    return ISONN_OK;
}

/* Keeps the proposals that are large enough. */
static size_t drop_small(isnn_candidate *candidates, size_t count, float least_side) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const float *box = candidates[i].box;
        if (box[2] - box[0] > least_side && box[3] - box[1] > least_side)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

static isonn_status choose_proposals(isonn_custom_call *call, isnn_candidate *candidates) {
    const box_options options = options_of(call);
    const float *score = call->inputs[0]->data, *deltas = call->inputs[1]->data;
    const float *anchors = call->inputs[2]->data, *sizes = call->inputs[3]->data;
    const int64_t *shape = call->inputs[0]->shape, places = shape[1] * shape[2] * shape[3];
    int32_t *rows = call->outputs[3]->data;
    for (int32_t entry = 0; entry < shape[0]; entry++) {
        for (int64_t i = 0; i < places; i++, deltas += 4) {
            const int64_t cell[] = {i / shape[3] % shape[2], i / shape[3] / shape[2]};
            float anchor[4];
            for (int j = 0; j < 4; j++)
                anchor[j] =
                    anchors[i % shape[3] * 4 + j] + (float)cell[j % 2] * options.scales[j % 2];
            ISNN_FAIL_UNLESS(call, is_box(anchor), ISONN_ERROR_DATA, "an anchor is reversed");
            candidates[i] = (isnn_candidate){.score = *score++, .index = (int32_t)i};
            move_box(anchor, deltas, sizes + 2 * entry, candidates[i].box);
        }
        const size_t best = isnn_keep_best(candidates, (size_t)places, options.limit);
        const size_t chosen = isnn_suppress(
            candidates, drop_small(candidates, best, options.least_side), &options.suppression);
        for (size_t i = 0; i < chosen; i++)
            put_row(call, (*rows)++, &candidates[i], entry);
    }
    return ISONN_OK;
}

/* (scores [batch, n, classes], deltas [batch, n, 4 or more], anchors [n, 4]) -> scores [batch,
 * rows], boxes, labels, counts [batch], and the decoded boxes [n, 4] as scratch space */
static isonn_status infer_detections(void *user, isonn_custom_call *call) {
    (void)user;
    const box_options options = options_of(call);
    const isonn_tensor_info *const *in = call->inputs;
    const int64_t batch = in[0]->shape[0], count = in[0]->shape[1], width = in[1]->shape[2];
    ISNN_EXPECT(call, isnn_has_shape(in[0], 3, ISNN_ANY) && in[0]->shape[2] != 0 &&
                          in[0]->shape[2] != 1 && ISNN_IS(in[1], batch, count, width) &&
                          (width == ISONN_UNKNOWN || width >= 4) && ISNN_IS(in[2], count, 4));
    const int64_t rows =
        (int64_t)options.limit * (options.labels_per_box ? options.labels_per_box : 1);
    for (size_t i = 0; i < 3; i++)
        isnn_set_shape(call->outputs[i], (int64_t[]){batch, rows, 4}, i == 1 ? 3 : 2);
    isnn_set_shape(call->outputs[3], ISNN_ARRAY(int64_t, batch));
    isnn_set_shape(call->outputs[4], ISNN_ARRAY(int64_t, count, 4));
    return ISONN_OK;
}

/* Sorts a row's classes, the best first. */
static size_t rank_labels(const scored_boxes *all, int64_t row, int32_t limit,
                          isnn_candidate *labels) {
    for (int64_t label = 1; label < all->classes; label++)
        labels[label - 1] = candidate_of(all, row, label);
    return isnn_keep_best(labels, (size_t)all->classes - 1, limit);
}

/* Suppresses by each box's best score, and writes each chosen box with its best labels. */
static int32_t put_by_best_class(const isonn_custom_call *call, int64_t first,
                                 const scored_boxes *all, isnn_candidate *candidates) {
    const box_options options = options_of(call);
    size_t count = 0;
    for (int64_t row = 0; row < all->count; row++) {
        candidates[count] = candidate_of(all, row, 1);
        for (int64_t label = 2; label < all->classes; label++)
            candidates[count].score =
                fmaxf(candidates[count].score, all->scores[row * all->classes + label]);
        count += candidates[count].score > options.threshold;
    }
    count = isnn_suppress(candidates, count, &options.suppression);
    isnn_candidate *labels = candidates + count;
    int32_t rows = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0,
                    kept = rank_labels(all, candidates[i].index, options.labels_per_box, labels);
             j < kept; j++)
            put_row(call, first + rows++, &labels[j], labels[j].label + options.label_offset);
    return rows;
}

static isonn_status choose_detections(isonn_custom_call *call, isnn_candidate *candidates) {
    const box_options options = options_of(call);
    const int64_t *shape = call->inputs[0]->shape;
    const float *given = call->inputs[1]->data, *anchors = call->inputs[2]->data;
    float *boxes = call->outputs[4]->data;
    int32_t *counts = call->outputs[3]->data;
    for (int64_t entry = 0; entry < shape[0]; entry++) {
        for (int64_t i = 0; i < shape[1]; i++, given += call->inputs[1]->shape[2]) {
            float deltas[4];
            for (int j = 0; j < 4; j++)
                deltas[j] = given[j] / options.scales[j];
            for (int axis = 0; axis < 2; axis++)
                move_side(anchors[4 * i + axis], anchors[4 * i + axis + 2], deltas, axis,
                          boxes + 4 * i);
        }
        const scored_boxes all = {(const float *)call->inputs[0]->data +
                                      entry * shape[1] * shape[2],
                                  boxes, shape[1], shape[2]};
        const int64_t first = entry * call->outputs[0]->shape[1];
        if (options.labels_per_box) {
            counts[entry] = put_by_best_class(call, first, &all, candidates);
            continue;
        }
        counts[entry] = (int32_t)choose_by_class(&all, &options, candidates);
        for (int32_t i = 0; i < counts[entry]; i++)
            put_row(call, first + i, &candidates[i], candidates[i].label + options.label_offset);
    }
    return ISONN_OK;
}

static isonn_status limit(void *user, isonn_custom_call *call) {
    (void)user;
    return with_candidates(call, choose_limited);
}

static isonn_status propose(void *user, isonn_custom_call *call) {
    (void)user;
    return with_candidates(call, choose_proposals);
}

static isonn_status detect(void *user, isonn_custom_call *call) {
    (void)user;
    return with_candidates(call, choose_detections);
}

const isonn_custom_op isnn_transform_boxes = {
    sizeof(isonn_custom_op), "AXIS_ALIGNED_BBOX_TRANSFORM", infer_transform, transform};
const isonn_custom_op isnn_limit_boxes = {sizeof(isonn_custom_op), "BOX_WITH_NMS_LIMIT",
                                          infer_limit, limit};
const isonn_custom_op isnn_propose_boxes = {sizeof(isonn_custom_op), "GENERATE_PROPOSALS",
                                            infer_proposals, propose};
const isonn_custom_op isnn_detect_boxes = {sizeof(isonn_custom_op), "DETECTION_POSTPROCESSING",
                                           infer_detections, detect};

static void lower_transform(isnn_op *op) {
    isonn_tensor moved;
    isnn_emit_custom(op, &isnn_transform_boxes, NULL, 0,
                     ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), isnn_in(op, 2), isnn_in(op, 3)), "f",
                     &moved);
    isnn_narrow(op, moved, isnn_out(op, 0));
}

/* Cuts the results to the count that follows them. */
static void give_counted(isnn_op *op, const isonn_tensor *results) {
    const size_t count = op->operation->outputs.count;
    const isonn_tensor zero = ISNN_LIST(op, 0);
    for (size_t i = 0; i < count; i++)
        isnn_narrow(
            op,
            isnn_emit(op, "SLICE", NULL, ISNN_OF(results[i], zero, results[count], zero), ISNN_NEW),
            isnn_out(op, i));
}

static void lower_limit(isnn_op *op) {
    const int32_t most = isnn_int(op, 4), kernel = isnn_int(op, 5);
    isnn_require(op, (uint32_t)kernel <= ISNN_GAUSSIAN, "there is no such kernel");
    const box_options options = {
        {kernel, isnn_float(op, 6), isnn_float(op, 7), isnn_float(op, 8), most},
        isnn_float(op, 3),
        most};
    isonn_tensor results[5];
    isnn_emit_custom(op, &isnn_limit_boxes, &options, sizeof options,
                     ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), isnn_in(op, 2)), "ffiii", results);
    give_counted(op, results);
}

static void lower_proposals(isnn_op *op) {
    const int32_t before = isnn_int(op, 6), after = isnn_int(op, 7);
    const bool is_nchw = isnn_flag(op, 10);
    const box_options options = {{ISNN_DROP, isnn_float(op, 8), .limit = after > 0 ? after : -1},
                                 .limit = before > 0 ? before : -1,
                                 .scales = {isnn_float(op, 5), isnn_float(op, 4)},
                                 .least_side = isnn_float(op, 9)};
    isonn_tensor results[4];
    isnn_emit_custom(op, &isnn_propose_boxes, &options, sizeof options,
                     ISNN_OF(isnn_picture_in(op, 0, is_nchw), isnn_picture_in(op, 1, is_nchw),
                             isnn_in(op, 2), isnn_in(op, 3)),
                     "ffii", results);
    give_counted(op, results);
}

static void lower_detections(isnn_op *op) {
    const bool is_by_class = isnn_flag(op, 7);
    const int32_t most = isnn_int(op, 8), number = isnn_int(op, is_by_class ? 10 : 9);
    box_options options = {{ISNN_DROP, isnn_float(op, 12), .limit = is_by_class ? number : most},
                           isnn_float(op, 11),
                           most,
                           .labels_per_box = is_by_class ? 0 : number,
                           .label_offset = isnn_flag(op, 13) ? 0 : -1};
    for (size_t i = 0; i < 4; i++) {
        options.scales[i] = isnn_float(op, 3 + i);
        isnn_require(op, options.scales[i] > 0 && most > 0 && number > 0,
                     "the scales and the limits must be positive");
    }
    isonn_tensor results[5];
    isnn_emit_custom(op, &isnn_detect_boxes, &options, sizeof options,
                     ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), isnn_in(op, 2)), "ffiif", results);
    for (size_t i = 0; i < 4; i++)
        isnn_narrow(op, results[i], isnn_out(op, i));
}

const isnn_definition isnn_box_ops[] = {
    {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, ISNN_FLOATS | ISNN_TYPE(TENSOR_QUANT16_ASYMM),
     "TTIT>T;TQIR>R", lower_transform},
    {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT, ISNN_REALS, "TRIfii3f>TRII", lower_limit},
    {ANEURALNETWORKS_GENERATE_PROPOSALS, ISNN_REALS, "TTARffiiffb>TRI", lower_proposals},
    {ANEURALNETWORKS_DETECTION_POSTPROCESSING, ISNN_FLOATS, "3T4fb3iffb>TTII", lower_detections},
    {0},
};
