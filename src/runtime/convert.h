/* Copying elements between two arrangements of memory, changing their type on the way. */
#ifndef ISN_RUNTIME_CONVERT_H
#define ISN_RUNTIME_CONVERT_H

#include "isonn/types.h"

#include <stdbool.h>

typedef struct isn_extent {
    size_t images, height, width, channels;
} isn_extent;

/* Rows follow each other at `row_stride` bytes. One holds all the channels of `width` pixels or, if
 * planar, one channel of them: then an image is a whole plane of rows for each channel. */
typedef struct isn_raster {
    unsigned char *data; /* at any alignment */
    isonn_type type;     /* of whole bytes */
    float scale;         /* 1 if it is not quantized */
    int32_t zero_point;
    bool is_planar;
    size_t row_stride;
} isn_raster;

static inline bool isn_raster_same_encoding(const isn_raster *a, const isn_raster *b) {
    return a->type == b->type && a->scale == b->scale && a->zero_point == b->zero_point;
}

/* The two do not overlap. Values become integers as QUANTIZE makes them, ties away from zero. */
void isn_convert(const isn_raster *from, const isn_raster *to, const isn_extent *extent);

#endif
