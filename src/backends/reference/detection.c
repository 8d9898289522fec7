#include "ir/ops/detection.h"

#include "backends/reference/ops.h"
#include "base/checked.h"

#include <math.h>
#include <string.h>

typedef struct box {
    float top, left, bottom, right;
} box;

typedef struct candidate {
    uint32_t box, label;
    float score;
} candidate;

typedef struct suppression {
    size_t limit;
    float overlap_threshold, score_threshold, sigma;
    bool threshold_inclusive;
} suppression;

static float shared_length(float a_low, float a_high, float b_low, float b_high) {
    const float length = ISN_MIN(a_high, b_high) - ISN_MAX(a_low, b_low);
    return length > 0 ? length : 0;
}

static float intersection_over_union(const box *a, const box *b) {
    const float a_area = (a->bottom - a->top) * (a->right - a->left);
    const float b_area = (b->bottom - b->top) * (b->right - b->left);
    if (a_area <= 0 || b_area <= 0)
        return 0;
    const float shared = shared_length(a->top, a->bottom, b->top, b->bottom) *
                         shared_length(a->left, a->right, b->left, b->right);
    return shared / (a_area + b_area - shared);
}

/* Moves the best of `count` candidates to the front. The others keep their order. */
static void promote_best(candidate *candidates, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = candidates[i].score > candidates[best].score ? i : best;
    const candidate winner = candidates[best];
    memmove(candidates + 1, candidates, best * sizeof *candidates);
    candidates[0] = winner;
}

/* Leaves the candidates that are taken at the front, best first, and returns how many they are. */
static size_t suppress(const suppression *rule, const box *boxes, candidate *candidates,
                       size_t count) {
    size_t taken = 0;
    while (taken < rule->limit && taken < count) {
        promote_best(candidates + taken, count - taken);
        const box *winner = &boxes[candidates[taken++].box];
        size_t kept = taken;
        for (size_t i = taken; i < count; i++) {
            candidate other = candidates[i];
            const float overlap = intersection_over_union(winner, &boxes[other.box]);
            if (rule->sigma > 0)
                other.score *= expf(-0.5F / rule->sigma * overlap * overlap);
            const bool is_dropped =
                overlap > rule->overlap_threshold ||
                (rule->threshold_inclusive && overlap == rule->overlap_threshold) ||
                (rule->sigma > 0 && other.score <= rule->score_threshold);
            if (!is_dropped)
                candidates[kept++] = other;
        }
        count = kept;
    }
    return taken;
}

static void clear_outputs(const isn_reference_call *call) {
    for (size_t i = 0; i < call->node->output_count; i++)
        if (isn_tensor_bytes(call->node->outputs[i]) > 0)
            memset(call->outputs[i], 0, isn_tensor_bytes(call->node->outputs[i]));
}

static float load(const isn_reference_call *call, size_t input, size_t index) {
    return (float)isn_load_real(call->node->inputs[input]->type, call->inputs[input], index);
}

static float load_option(const isn_reference_call *call, size_t input, float fallback) {
    return isn_reference_input(call, input) ? load(call, input, 0) : fallback;
}

static box load_box(const isn_reference_call *call, size_t index) {
    const float a = load(call, 0, 4 * index), b = load(call, 0, 4 * index + 1);
    const float c = load(call, 0, 4 * index + 2), d = load(call, 0, 4 * index + 3);
    if (((const isn_suppression_attrs *)call->node->attrs)->centered_boxes)
        return (box){b - d / 2, a - c / 2, b + d / 2, a + c / 2};
    return (box){ISN_MIN(a, c), ISN_MIN(b, d), ISN_MAX(a, c), ISN_MAX(b, d)};
}

static isonn_status run_suppression(const isn_reference_call *call) {
    const isn_node *node = call->node;
    const isn_shape *scores = &node->inputs[1]->shape;
    const size_t classes = (size_t)scores->dim[1], count = (size_t)scores->dim[2];
    const size_t lists = (size_t)scores->dim[0] * classes;
    clear_outputs(call);
    if (lists == 0 || count == 0)
        return ISONN_OK;
    const suppression rule = {(size_t)node->outputs[0]->shape.dim[0] / lists,
                              load_option(call, 3, 0), load_option(call, 4, -INFINITY),
                              load_option(call, 5, 0),
                              ((const isn_suppression_attrs *)node->attrs)->threshold_inclusive};
    box *boxes = call->scratch;
    candidate *candidates = (candidate *)(boxes + count);
    size_t row = 0;
    for (size_t list = 0; list < lists; list++) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++) {
            if (list % classes == 0)
                boxes[i] = load_box(call, list / classes * count + i);
            candidates[found] = (candidate){(uint32_t)i, 0, load(call, 1, list * count + i)};
            found += candidates[found].score > rule.score_threshold;
        }
        const size_t taken = suppress(&rule, boxes, candidates, found);
        for (size_t i = 0; i < taken; i++, row++) {
            const size_t place[] = {list / classes, list % classes, candidates[i].box};
            for (size_t column = 0; column < 3; column++)
                isn_store_integer(node->outputs[0]->type, call->outputs[0], 3 * row + column,
                                  (int64_t)place[column]);
            isn_store_real(node->outputs[1]->type, call->outputs[1], row, candidates[i].score);
        }
    }
    isn_store_integer(node->outputs[2]->type, call->outputs[2], 0, (int64_t)row);
    return ISONN_OK;
}

/* Scratch holds the boxes, a candidate for each, and `extra` more candidates. */
static size_t scratch_for(const isn_node *node, uint64_t extra) {
    const uint64_t count = (uint64_t)node->inputs[0]->shape.dim[1];
    const uint64_t bytes = count * sizeof(box) + (count + extra) * sizeof(candidate);
    return (size_t)ISN_MIN(bytes, SIZE_MAX);
}

static size_t suppression_scratch_bytes(const isn_node *node) {
    return scratch_for(node, 0);
}

typedef struct detector {
    const isn_reference_call *call;
    const isn_detection_attrs *attrs;
    size_t count, columns;
    const float *scores; /* from the first class that is not the background */
    box *boxes;
    candidate *candidates, *extra;
    suppression rule;
} detector;

static box decode_box(const float *encoding, const float *anchor, const float *scales) {
    const float y = (float)((double)encoding[0] / scales[0] * anchor[2] + anchor[0]);
    const float x = (float)((double)encoding[1] / scales[1] * anchor[3] + anchor[1]);
    const float half_height = (float)(0.5 * exp((double)encoding[2] / scales[2]) * anchor[2]);
    const float half_width = (float)(0.5 * exp((double)encoding[3] / scales[3]) * anchor[3]);
    return (box){y - half_height, x - half_width, y + half_height, x + half_width};
}

static void store_detection(const detector *state, size_t row, candidate detection) {
    ((box *)state->call->outputs[0])[row] = state->boxes[detection.box];
    ((float *)state->call->outputs[1])[row] = (float)detection.label;
    ((float *)state->call->outputs[2])[row] = detection.score;
}

static size_t detect_by_best_class(detector *state) {
    const size_t classes = (size_t)state->attrs->class_count;
    const size_t per_box = (size_t)state->attrs->max_classes_per_detection;
    size_t found = 0;
    for (size_t i = 0; i < state->count; i++) {
        const float *scores = state->scores + i * state->columns;
        float best = scores[0];
        for (size_t label = 1; label < classes; label++)
            best = scores[label] > best ? scores[label] : best;
        state->candidates[found] = (candidate){(uint32_t)i, 0, best};
        found += best >= state->rule.score_threshold;
    }
    const size_t taken = suppress(&state->rule, state->boxes, state->candidates, found);
    for (size_t i = 0; i < taken; i++) {
        const uint32_t index = state->candidates[i].box;
        for (uint32_t label = 0; label < classes; label++)
            state->extra[label] =
                (candidate){index, label, state->scores[index * state->columns + label]};
        for (size_t rank = 0; rank < per_box && rank < classes; rank++) {
            promote_best(state->extra + rank, classes - rank);
            store_detection(state, i * per_box + rank, state->extra[rank]);
        }
    }
    return taken;
}

/* Keeps the best detections so far in `extra`, sorted, with room for one more. */
static size_t detect_in_each_class(detector *state) {
    const size_t capacity = state->rule.limit;
    state->rule.limit = ISN_MIN(capacity, (size_t)state->attrs->detections_per_class);
    candidate *best = state->extra;
    size_t total = 0;
    for (uint32_t label = 0; label < (uint32_t)state->attrs->class_count; label++) {
        size_t found = 0;
        for (size_t i = 0; i < state->count; i++) {
            const float score = state->scores[i * state->columns + label];
            state->candidates[found] = (candidate){(uint32_t)i, label, score};
            found += score >= state->rule.score_threshold;
        }
        const size_t taken = suppress(&state->rule, state->boxes, state->candidates, found);
        for (size_t i = 0; i < taken; i++) {
            size_t place = total;
            for (; place > 0 && best[place - 1].score < state->candidates[i].score; place--)
                best[place] = best[place - 1];
            best[place] = state->candidates[i];
            total += total < capacity;
        }
    }
    for (size_t row = 0; row < total; row++)
        store_detection(state, row, best[row]);
    return total;
}

static isonn_status run_postprocess(const isn_reference_call *call) {
    const isn_detection_attrs *attrs = call->node->attrs;
    const isn_shape *encodings = &call->node->inputs[0]->shape;
    const size_t count = (size_t)encodings->dim[1], width = (size_t)encodings->dim[2];
    const size_t columns = (size_t)call->node->inputs[1]->shape.dim[2];
    clear_outputs(call);
    if (count == 0)
        return ISONN_OK;
    detector state = {
        .call = call,
        .attrs = attrs,
        .count = count,
        .columns = columns,
        .scores = (const float *)call->inputs[1] + (columns - (size_t)attrs->class_count),
        .boxes = call->scratch,
        .rule = {(size_t)attrs->max_detections, attrs->overlap_threshold, attrs->score_threshold}};
    state.candidates = (candidate *)(state.boxes + count);
    state.extra = state.candidates + count;
    for (size_t i = 0; i < count; i++)
        state.boxes[i] = decode_box((const float *)call->inputs[0] + i * width,
                                    (const float *)call->inputs[2] + i * 4, attrs->scales);
    *(float *)call->outputs[3] =
        (float)(attrs->per_class ? detect_in_each_class(&state) : detect_by_best_class(&state));
    return ISONN_OK;
}

static size_t postprocess_scratch_bytes(const isn_node *node) {
    const isn_detection_attrs *attrs = node->attrs;
    return scratch_for(
        node, (uint64_t)(attrs->per_class ? attrs->max_detections : attrs->class_count) + 1);
}

const isn_reference_op isn_reference_detection_ops[] = {
    {ISN_OP_NON_MAX_SUPPRESSION, run_suppression, suppression_scratch_bytes},
    {ISN_OP_DETECTION_POSTPROCESS, run_postprocess, postprocess_scratch_bytes},
    {0},
};
