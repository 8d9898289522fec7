/* Pictures in, boxes out: camera frames into a model's input, and a detector's outputs back onto
 * the frame. Nothing here allocates or keeps a pointer, and any thread may call it.
 *
 * Structs with a `struct_size` follow isonn.h's rule: a zero field asks for the default. */
#ifndef ISONN_VISION_H
#define ISONN_VISION_H

#include "isonn/isonn.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Frames ---- */

#define ISONN_MAX_FRAME_SIDE 65535

/* Eight bits a sample, named in the order of the bytes. Alpha is ignored. */
typedef enum isonn_pixel_format {
    ISONN_PIXELS_RGB = 0,
    ISONN_PIXELS_BGR = 1,
    ISONN_PIXELS_RGBA = 2,
    ISONN_PIXELS_BGRA = 3,
    ISONN_PIXELS_GRAY = 4,
    ISONN_PIXELS_NV12 = 5, /* a plane of Y, then a U and a V for each 2 x 2 pixels */
    ISONN_PIXELS_NV21 = 6, /* the same with V first */
    ISONN_PIXELS_YUYV = 7,
    ISONN_PIXELS_UYVY = 8
} isonn_pixel_format;

/* How YUV stands for RGB. Y runs from 16 to 235 or, in the full forms, from 0 to 255. */
typedef enum isonn_color_space {
    ISONN_BT601 = 0,
    ISONN_BT601_FULL = 1,
    ISONN_BT709 = 2,
    ISONN_BT709_FULL = 3
} isonn_color_space;

typedef struct isonn_frame {
    size_t struct_size;
    isonn_pixel_format format;
    int width, height;
    const void *data;
    size_t size;   /* of `data`; a frame that needs more is refused */
    size_t stride; /* bytes from one row to the next; default: no padding */
    /* The second plane of NV12 and NV21. By default it follows `height` rows of `data`, and has
     * their stride, rounded up to even. */
    const void *chroma;
    size_t chroma_size, chroma_stride;
    isonn_color_space color_space;
} isonn_frame;

typedef struct isonn_rectangle {
    int x, y, width, height;
} isonn_rectangle;

/* What to do when the frame and the input differ in their proportions. */
typedef enum isonn_fit {
    ISONN_FIT_STRETCH = 0,
    ISONN_FIT_LETTERBOX = 1, /* all of the frame, centered, with padding on two sides */
    ISONN_FIT_CENTER = 2     /* the middle of the frame fills the input */
} isonn_fit;

/* Both put pixel centers at the halves. They differ only where the frame shrinks. */
typedef enum isonn_filter {
    ISONN_FILTER_AREA = 0,    /* the mean of what each new pixel covers, up to 256 pixels a side */
    ISONN_FILTER_BILINEAR = 1 /* the nearest 2 x 2: faster, but fine detail aliases */
} isonn_filter;

/* A frame is cropped, rotated, mirrored, fitted and normalized, in that order. */
typedef struct isonn_frame_options {
    size_t struct_size;
    isonn_rectangle crop; /* default: the whole frame */
    int rotation;         /* clockwise: 0, 90, 180 or 270 */
    int mirror;           /* nonzero: swap left and right */
    isonn_fit fit;
    isonn_filter filter;
    isonn_layout layout; /* the tensor's; default: channels last if that axis has 1 or 3 */
    int bgr;             /* nonzero: the tensor's channels are blue, green, red */
    /* For each of the tensor's channels, a pixel p from 0 to 255 becomes (p - mean) / std, which is
     * then quantized if the tensor is. If all six are 0, p is stored as it is; in int8, p - 128. */
    float mean[3], std[3];
    uint8_t padding[4]; /* the letterbox's pixel, for each of the tensor's channels */
} isonn_frame_options;

/* Where the input lies on the frame. The point (x, y), in fractions of the input's width and
 * height, is at m[0][0] * x + m[0][1] * y + m[0][2] across the frame, in pixels, and likewise at
 * m[1] down it. */
typedef struct isonn_frame_map {
    float m[2][3];
    isonn_rectangle crop;
} isonn_frame_map;

/* Writes one picture of 1 or 3 channels into `data`, which has `size` bytes. The tensor's shape
 * must be known, and any batch axis must be 1. `options` and `map` may be NULL. The result has the
 * same bits on every device. It takes about 32 kB of stack. */
ISONN_API isonn_status isonn_convert_frame(const isonn_frame *frame,
                                           const isonn_frame_options *options,
                                           const isonn_tensor_info *tensor, void *data, size_t size,
                                           isonn_frame_map *map);

/* The same, straight into the execution's own buffer for an input. */
ISONN_API isonn_status isonn_write_frame(isonn_execution *execution, size_t index,
                                         const isonn_frame *frame,
                                         const isonn_frame_options *options, isonn_frame_map *map);

/* ---- Detections ---- */

/* Decoders give the sides in fractions of the input; isonn_map_boxes() turns them into pixels. */
typedef struct isonn_box {
    float left, top, right, bottom;
    float score;
    int32_t class_index;
} isonn_box;

/* A tensor of any real or quantized type, with a known shape. `data` holds info->bytes. */
typedef struct isonn_tensor_view {
    const isonn_tensor_info *info;
    const void *data;
} isonn_tensor_view;

/* The outputs of an SSD detector, for one picture. */
typedef struct isonn_ssd_outputs {
    size_t struct_size;
    isonn_tensor_view boxes;  /* [n, 4 or more]: top, left, bottom, right; or see `anchors` */
    isonn_tensor_view scores; /* [n, classes], or [n]; a box gets its best class */
    /* For a model that has already chosen its boxes, as TFLite_Detection_PostProcess does. */
    isonn_tensor_view classes; /* [n] */
    isonn_tensor_view count;   /* [1]: how many of the n are in use */
    /* [n, 4]: center y, center x, height, width. With these, `boxes` holds offsets in that order,
     * multiplied by `scales`, and the sizes' as logarithms. */
    isonn_tensor_view anchors;
    float scales[4];    /* default: 10, 10, 5, 5 */
    int x_first;        /* nonzero: boxes, anchors and scales have x before y */
    int has_background; /* nonzero: class 0 is no object, and is never chosen */
    int has_logits;     /* nonzero: the scores still need the logistic function */
} isonn_ssd_outputs;

typedef enum isonn_yolo_version {
    ISONN_YOLO_V8 = 0, /* center x, center y, width, height, then a score for each class */
    ISONN_YOLO_V5 = 1, /* the same, with the score for any object in front of the classes' */
    ISONN_YOLO_V10 = 2 /* left, top, right, bottom, score, class */
} isonn_yolo_version;

typedef struct isonn_yolo_output {
    size_t struct_size;
    isonn_tensor_view tensor; /* [values, n] for V8, and [n, values] for the others */
    isonn_yolo_version version;
    int is_transposed;             /* nonzero: the other way round */
    int input_width, input_height; /* if coordinates are in pixels; default: they are fractions */
} isonn_yolo_output;

/* Each gives the boxes that score at least `min_score`, best first. If there are more than
 * `capacity`, it keeps the best. Boxes that are not finite are left out. */
ISONN_API isonn_status isonn_decode_ssd(const isonn_ssd_outputs *outputs, float min_score,
                                        isonn_box *boxes, size_t capacity, size_t *count);
ISONN_API isonn_status isonn_decode_yolo(const isonn_yolo_output *output, float min_score,
                                         isonn_box *boxes, size_t capacity, size_t *count);

/* Sorts the boxes best first, and drops each whose intersection over union with a better one that
 * is kept is above `max_overlap`. Only boxes of one class compete, unless `across_classes` is
 * nonzero. Returns how many are left. */
ISONN_API size_t isonn_suppress_boxes(isonn_box *boxes, size_t count, float max_overlap,
                                      int across_classes);

/* Moves boxes from the input to the frame, in pixels, and clips them to the crop. */
ISONN_API isonn_status isonn_map_boxes(const isonn_frame_map *map, isonn_box *boxes, size_t count);

#ifdef __cplusplus
}
#endif

#endif
