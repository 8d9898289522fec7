/* Turns the outputs of SSD and YOLO detectors into boxes. */
#include "base/checked.h"
#include "base/error.h"
#include "runtime/api.h"
#include "vision/boxes.h"
#include "vision/tensor.h"

#include <math.h>

#define BOX_VALUES 4

/* A tensor as a row of values for each box. One that is absent has NULL data. */
typedef struct table {
    isn_tensor tensor;
    size_t rows, columns;
    size_t row_step, column_step;
} table;

static float value_at(const table *from, size_t row, size_t column) {
    const isn_tensor *tensor = &from->tensor;
    const size_t index = row * from->row_step + column * from->column_step;
    if (tensor->type == ISONN_FLOAT32)
        return ((const float *)tensor->data)[index];
    const double stored = isn_load_real(tensor->type, tensor->data, index);
    return (float)(stored - isn_tensor_zero_point(tensor, 0)) * isn_tensor_scale(tensor, 0);
}

/* With `rows` 0, the last axis gives the columns. */
static isonn_status open_table(const isonn_tensor_view *view, const char *role, size_t rows,
                               size_t min_columns, table *opened) {
    const isn_tensor *tensor = &opened->tensor;
    const isonn_status status = isn_vision_tensor(view->info, &opened->tensor);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "%s", role);
    ISN_REQUIRE_ARGUMENT(view->data && (uintptr_t)view->data % isn_type_size(tensor->type) == 0,
                         "%s: the data is NULL, or not aligned to its type", role);
    opened->tensor.data = view->data;
    ISN_REQUIRE_ARGUMENT(tensor->quant.count <= 1, "%s: must have one scale, not %zu", role,
                         tensor->quant.count);
    const size_t elements = isn_tensor_elements(tensor);
    const size_t last = tensor->shape.rank ? (size_t)isn_tensor_dim(tensor, -1) : 1;
    opened->columns = opened->row_step = rows == 0 ? last : elements / rows;
    opened->rows = opened->columns ? elements / opened->columns : 0;
    opened->column_step = 1;
    ISN_REQUIRE_ARGUMENT(
        rows == 0 || (elements % rows == 0 && (opened->columns == last || elements == rows)),
        "%s: the shape %s does not have a row for each of %zu boxes", role,
        isn_shape_text(&tensor->shape).text, rows);
    ISN_REQUIRE_ARGUMENT(opened->columns >= min_columns,
                         "%s: the shape %s has too few values a box: %zu of %zu", role,
                         isn_shape_text(&tensor->shape).text, opened->columns, min_columns);
    return ISONN_OK;
}

/* Sets the box's score and class from the best column of [first, columns). */
static void choose_class(const table *scores, size_t row, size_t first, isonn_box *box) {
    box->score = -INFINITY;
    for (size_t column = first; column < scores->columns; column++) {
        const float score = value_at(scores, row, column);
        if (score > box->score) {
            box->score = score;
            box->class_index = (int32_t)(column - first);
        }
    }
}

static isonn_status read_class(const table *from, size_t row, size_t column, isonn_box *box) {
    const float value = value_at(from, row, column);
    ISN_REQUIRE(value >= 0 && value < 0x1p31F, ISONN_ERROR_DATA, "box %zu has the class %g", row,
                value);
    box->class_index = (int32_t)lroundf(value);
    return ISONN_OK;
}

static void set_centered(isonn_box *box, float x, float y, float width, float height) {
    box->left = x - width / 2;
    box->top = y - height / 2;
    box->right = x + width / 2;
    box->bottom = y + height / 2;
}

static void place_ssd_box(const isonn_ssd_outputs *ssd, const table *boxes, const table *anchors,
                          size_t row, isonn_box *box) {
    static const float usual_scales[BOX_VALUES] = {10, 10, 5, 5};
    float values[BOX_VALUES];
    for (size_t i = 0; i < BOX_VALUES; i++) {
        values[i] = value_at(boxes, row, i);
        if (!anchors->tensor.data)
            continue;
        const float offset = values[i] / (ssd->scales[i] != 0 ? ssd->scales[i] : usual_scales[i]);
        const float size = value_at(anchors, row, 2 + i % 2);
        values[i] = i < 2 ? value_at(anchors, row, i) + offset * size : expf(offset) * size;
    }
    const size_t x = ssd->x_first ? 0 : 1;
    const size_t y = 1 - x;
    if (anchors->tensor.data)
        set_centered(box, values[x], values[y], values[2 + x], values[2 + y]);
    else
        *box = (isonn_box){values[x],     values[y],  values[2 + x],
                           values[2 + y], box->score, box->class_index};
}

static isonn_status decode_ssd(const isonn_ssd_outputs *ssd, float min_score,
                               isn_best_boxes *best) {
    table boxes;
    table scores;
    table classes = {0};
    table anchors = {0};
    ISN_TRY(open_table(&ssd->boxes, "boxes", 0, BOX_VALUES, &boxes));
    size_t rows = boxes.rows;
    if (rows == 0)
        return ISONN_OK;
    const bool skips_first = ssd->has_background && !ssd->classes.info;
    ISN_TRY(open_table(&ssd->scores, "scores", rows, skips_first ? 2 : 1, &scores));
    if (ssd->classes.info)
        ISN_TRY(open_table(&ssd->classes, "classes", rows, 1, &classes));
    if (ssd->anchors.info)
        ISN_TRY(open_table(&ssd->anchors, "anchors", rows, BOX_VALUES, &anchors));
    if (ssd->count.info) {
        table count;
        ISN_TRY(open_table(&ssd->count, "count", 1, 1, &count));
        const float used = value_at(&count, 0, 0);
        ISN_REQUIRE(used >= 0 && used <= (double)rows, ISONN_ERROR_DATA,
                    "the count is %g, but there are %zu boxes", used, rows);
        rows = (size_t)used;
    }
    for (size_t row = 0; row < rows; row++) {
        isonn_box box = {0};
        choose_class(&scores, row, skips_first, &box);
        box.class_index += skips_first;
        if (ssd->has_logits)
            box.score = 1 / (1 + expf(-box.score));
        if (box.score < min_score)
            continue;
        if (ssd->classes.info)
            ISN_TRY(read_class(&classes, row, 0, &box));
        place_ssd_box(ssd, &boxes, &anchors, row, &box);
        if (!ssd->has_background || box.class_index != 0)
            isn_best_boxes_offer(best, box);
    }
    return ISONN_OK;
}

static isonn_status open_yolo_table(const isonn_yolo_output *yolo, table *values) {
    ISN_REQUIRE_ARGUMENT((unsigned)yolo->version <= ISONN_YOLO_V10, "%d is no YOLO version",
                         yolo->version);
    ISN_REQUIRE_ARGUMENT(ISN_MIN(yolo->input_width, yolo->input_height) > 0 ||
                             (!yolo->input_width && !yolo->input_height),
                         "the input's size is %d x %d: give both sides, or neither",
                         yolo->input_width, yolo->input_height);
    ISN_TRY(open_table(&yolo->tensor, "the output", 0, 0, values));
    const isn_shape *shape = &values->tensor.shape;
    ISN_REQUIRE_ARGUMENT(shape->rank >= 2 && isn_shape_product(shape, 0, shape->rank - 2) == 1,
                         "the output has the shape %s, not that of one picture's boxes",
                         isn_shape_text(shape).text);
    values->rows = (size_t)shape->dim[shape->rank - 2];
    if ((yolo->version == ISONN_YOLO_V8) != (yolo->is_transposed != 0))
        *values = (table){values->tensor, values->columns, values->rows, 1, values->row_step};
    const size_t least = BOX_VALUES + (yolo->version == ISONN_YOLO_V8 ? 1 : 2);
    ISN_REQUIRE_ARGUMENT(values->columns >= least,
                         "the output's shape %s has too few values a box: %zu of %zu",
                         isn_shape_text(shape).text, values->columns, least);
    return ISONN_OK;
}

static isonn_status decode_yolo(const isonn_yolo_output *yolo, float min_score,
                                isn_best_boxes *best) {
    table values;
    ISN_TRY(open_yolo_table(yolo, &values));
    const float sides[2] = {(float)ISN_MAX(yolo->input_width, 1),
                            (float)ISN_MAX(yolo->input_height, 1)};
    for (size_t row = 0; row < values.rows; row++) {
        isonn_box box = {.score = 1};
        const float weight =
            yolo->version == ISONN_YOLO_V8 ? 1 : value_at(&values, row, BOX_VALUES);
        if (weight < min_score)
            continue;
        if (yolo->version == ISONN_YOLO_V10)
            ISN_TRY(read_class(&values, row, BOX_VALUES + 1, &box));
        else
            choose_class(&values, row, BOX_VALUES + (yolo->version == ISONN_YOLO_V5), &box);
        box.score *= weight;
        if (box.score < min_score)
            continue;
        float place[BOX_VALUES];
        for (size_t i = 0; i < BOX_VALUES; i++)
            place[i] = value_at(&values, row, i) / sides[i % 2];
        if (yolo->version == ISONN_YOLO_V10)
            box = (isonn_box){place[0], place[1], place[2], place[3], box.score, box.class_index};
        else
            set_centered(&box, place[0], place[1], place[2], place[3]);
        isn_best_boxes_offer(best, box);
    }
    return ISONN_OK;
}

static isonn_status hand_over(isn_best_boxes *best, isonn_status status, size_t *count) {
    isn_best_boxes_sort(best);
    *count = status == ISONN_OK ? best->count : 0;
    return status;
}

isonn_status isonn_decode_ssd(const isonn_ssd_outputs *outputs, float min_score, isonn_box *boxes,
                              size_t capacity, size_t *count) {
    ISN_REQUIRE_ARGUMENT(outputs && boxes && count, "the outputs, the boxes or the count are NULL");
    isonn_ssd_outputs ssd;
    ISN_TRY(ISN_READ_STRUCT(outputs, &ssd));
    isn_best_boxes best = {boxes, capacity};
    return hand_over(&best, decode_ssd(&ssd, min_score, &best), count);
}

isonn_status isonn_decode_yolo(const isonn_yolo_output *output, float min_score, isonn_box *boxes,
                               size_t capacity, size_t *count) {
    ISN_REQUIRE_ARGUMENT(output && boxes && count, "the output, the boxes or the count are NULL");
    isonn_yolo_output yolo;
    ISN_TRY(ISN_READ_STRUCT(output, &yolo));
    isn_best_boxes best = {boxes, capacity};
    return hand_over(&best, decode_yolo(&yolo, min_score, &best), count);
}
