#include "vision/boxes.h"

#include "base/checked.h"
#include "base/error.h"

#include <math.h>

/* Ties are broken by value, so the order in which boxes arrive never matters. */
static bool is_worse(const isonn_box *a, const isonn_box *b) {
    if (a->score != b->score)
        return a->score < b->score;
    if (a->class_index != b->class_index)
        return a->class_index > b->class_index;
    if (a->top != b->top)
        return a->top > b->top;
    if (a->left != b->left)
        return a->left > b->left;
    return a->bottom != b->bottom ? a->bottom > b->bottom : a->right > b->right;
}

static void replace_top(isonn_box *heap, size_t count, isonn_box box) {
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && is_worse(&heap[child + 1], &heap[child]);
        if (!is_worse(&heap[child], &box))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = box;
}

void isn_best_boxes_offer(isn_best_boxes *best, isonn_box box) {
    if (!isfinite(box.left + box.top + box.right + box.bottom + box.score) || best->capacity == 0)
        return;
    isonn_box *heap = best->boxes;
    if (best->count == best->capacity) {
        if (is_worse(&heap[0], &box))
            replace_top(heap, best->count, box);
        return;
    }
    size_t place = best->count++;
    for (; place > 0 && is_worse(&box, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = box;
}

void isn_best_boxes_sort(isn_best_boxes *best) {
    for (size_t count = best->count; count-- > 1;) {
        const isonn_box worst = best->boxes[0];
        replace_top(best->boxes, count, best->boxes[count]);
        best->boxes[count] = worst;
    }
}

static float area_of(const isonn_box *box) {
    return (box->right - box->left) * (box->bottom - box->top);
}

static float overlap_of(const isonn_box *a, const isonn_box *b) {
    const float width = ISN_MIN(a->right, b->right) - ISN_MAX(a->left, b->left);
    const float height = ISN_MIN(a->bottom, b->bottom) - ISN_MAX(a->top, b->top);
    if (width <= 0 || height <= 0)
        return 0;
    return width * height / (area_of(a) + area_of(b) - width * height);
}

size_t isonn_suppress_boxes(isonn_box *boxes, size_t count, float max_overlap, int across_classes) {
    isn_best_boxes best = {boxes, count};
    for (size_t i = 0; boxes && i < count; i++)
        isn_best_boxes_offer(&best, boxes[i]);
    isn_best_boxes_sort(&best);
    size_t kept = 0;
    for (size_t i = 0; i < best.count; i++) {
        bool is_hidden = false;
        for (size_t k = 0; k < kept && !is_hidden; k++)
            is_hidden = (across_classes || boxes[k].class_index == boxes[i].class_index) &&
                        overlap_of(&boxes[k], &boxes[i]) > max_overlap;
        if (!is_hidden)
            boxes[kept++] = boxes[i];
    }
    return kept;
}

static void map_axis(const float row[3], const isonn_box *box, int low, int length, float *first,
                     float *last) {
    const float a = row[0] * box->left + row[1] * box->top + row[2];
    const float b = row[0] * box->right + row[1] * box->bottom + row[2];
    *first = fminf(fmaxf(fminf(a, b), (float)low), (float)low + (float)length);
    *last = fminf(fmaxf(fmaxf(a, b), (float)low), (float)low + (float)length);
}

isonn_status isonn_map_boxes(const isonn_frame_map *map, isonn_box *boxes, size_t count) {
    ISN_REQUIRE(map && (boxes || count == 0), ISONN_ERROR_ARGUMENT,
                "the map or the boxes are NULL");
    for (size_t i = 0; i < count; i++) {
        const isonn_box box = boxes[i];
        map_axis(map->m[0], &box, map->crop.x, map->crop.width, &boxes[i].left, &boxes[i].right);
        map_axis(map->m[1], &box, map->crop.y, map->crop.height, &boxes[i].top, &boxes[i].bottom);
    }
    return ISONN_OK;
}
