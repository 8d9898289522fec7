/* Resizes a checked frame and stores its pixels through tables. All of its arithmetic on pixels is
 * in integers, so every device gives the same bits. */
#ifndef ISN_VISION_RESAMPLE_H
#define ISN_VISION_RESAMPLE_H

#include "isonn/vision.h"

#include <stdbool.h>

#define ISN_PIXEL_LEVELS 256

/* Red, green and blue, or Y, U and V. */
typedef struct isn_component {
    const uint8_t *plane;
    size_t stride;
    int offset, step;     /* of the samples in a row, in bytes */
    int x_shift, y_shift; /* 1 where there is one sample for two pixels */
} isn_component;

/* The part [begin, end) of the frame, in pixels, becomes `count` new pixels. No pixel outside
 * [low, high) is read. */
typedef struct isn_resample_axis {
    double begin, end;
    int low, high;
    int count;
    ptrdiff_t step; /* from one new pixel to the next in the tensor, in elements */
} isn_resample_axis;

/* What each pixel level is stored as, in elements of the tensor's size. */
typedef union isn_level_table {
    uint8_t u8[ISN_PIXEL_LEVELS];
    uint16_t u16[ISN_PIXEL_LEVELS];
    uint32_t u32[ISN_PIXEL_LEVELS];
    uint64_t u64[ISN_PIXEL_LEVELS];
} isn_level_table;

typedef struct isn_resample {
    isn_component components[3];
    int component_count; /* 1 or 3 */
    bool is_yuv;
    isonn_color_space color_space;
    isonn_filter filter;
    isn_resample_axis x, y;

    void *tensor;
    size_t element_size;
    ptrdiff_t origin, channel_step; /* in elements */
    int channel_count;              /* 1 or 3 */
    bool is_bgr;
    isn_level_table tables[3];
} isn_resample;

void isn_resample_run(const isn_resample *job);

/* Stores `count` pixels of one channel, `step` elements apart, from the element `first`. */
void isn_resample_store(const isn_resample *job, int channel, const uint8_t *levels, int count,
                        ptrdiff_t first, ptrdiff_t step);

#endif
