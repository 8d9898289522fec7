/* Keeps the best of the boxes that a decoder finds, in the caller's array. */
#ifndef ISN_VISION_BOXES_H
#define ISN_VISION_BOXES_H

#include "isonn/vision.h"

/* A heap with the worst box on top. */
typedef struct isn_best_boxes {
    isonn_box *boxes;
    size_t capacity, count;
} isn_best_boxes;

/* Ignores a box that is not finite. */
void isn_best_boxes_offer(isn_best_boxes *best, isonn_box box);
/* Leaves the array best first, and no longer a heap. */
void isn_best_boxes_sort(isn_best_boxes *best);

#endif
