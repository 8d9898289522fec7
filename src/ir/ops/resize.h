/* RESIZE (x, sizes?, scales?, region?) -> y, along `axes`.
 *
 * Either `sizes` (integers) or `scales` (floats; size = floor(input size * scale)) has one value
 * for each of the axes. `region` has their starts and then their ends, from 0 to 1, and counts only
 * with ISN_COORDINATES_CROP. An empty input counts as absent.
 *
 * With ISONN_ROUND_DOUBLE, a plain resize (below) repeats TensorFlow Lite's arithmetic. Any other
 * interpolates in double precision, and rounds integers to the nearest, ties to even. x and y have
 * the same type and quantization. */
#ifndef ISN_IR_OPS_RESIZE_H
#define ISN_IR_OPS_RESIZE_H

#include "ir/op.h"

typedef enum isn_resize_mode {
    ISN_RESIZE_NEAREST,
    ISN_RESIZE_LINEAR,
    ISN_RESIZE_CUBIC
} isn_resize_mode;

/* Where in the input output position i lies. */
typedef enum isn_resize_coordinates {
    ISN_COORDINATES_HALF_PIXEL,           /* (i + 0.5) / scale - 0.5 */
    ISN_COORDINATES_ASYMMETRIC,           /* i / scale */
    ISN_COORDINATES_ALIGN_CORNERS,        /* i * (input - 1) / (output - 1) */
    ISN_COORDINATES_HALF_PIXEL_SYMMETRIC, /* half pixel, centred when a scale gives no whole size */
    ISN_COORDINATES_PYTORCH_HALF_PIXEL,   /* half pixel, but 0 for an output of size 1 */
    ISN_COORDINATES_PIXEL_CENTER,         /* (i + 0.5) / scale: ONNX's tf_half_pixel_for_nn */
    ISN_COORDINATES_CROP                  /* corners aligned with the region's */
} isn_resize_coordinates;

typedef enum isn_resize_nearest {
    ISN_NEAREST_ROUND_DOWN, /* ties go down */
    ISN_NEAREST_ROUND_UP,
    ISN_NEAREST_FLOOR,
    ISN_NEAREST_CEIL
} isn_resize_nearest;

/* How `sizes` is read: as it is, or as a box that one common scale stays inside, or covers. */
typedef enum isn_resize_aspect {
    ISN_ASPECT_STRETCH,
    ISN_ASPECT_NOT_LARGER,
    ISN_ASPECT_NOT_SMALLER
} isn_resize_aspect;

typedef struct isn_resize_attrs {
    int32_t mode;        /* isn_resize_mode */
    int32_t coordinates; /* isn_resize_coordinates */
    int32_t nearest;     /* isn_resize_nearest */
    int32_t aspect;      /* isn_resize_aspect */
    int32_t axis_count;  /* 0: every axis */
    int32_t axes[ISONN_MAX_RANK];
    int32_t antialias;       /* shrinking widens the filter */
    int32_t exclude_outside; /* taps outside the input are dropped, and do not repeat its edge */
    float cubic_a;           /* by default -0.75 */
    float fill;              /* for positions that a crop puts outside the input */
} isn_resize_attrs;

enum {
    ISN_RESIZE_SIZES = 1,
    ISN_RESIZE_SCALES,
    ISN_RESIZE_REGION
};

/* The rest is for verified nodes with static shapes, whose other inputs are known. */

typedef struct isn_resize_axis {
    int32_t input, output;
    float scale;
    float start, end; /* of the region */
} isn_resize_axis;

/* An axis that the node leaves alone has a scale of 1, and the whole region. */
isn_resize_axis isn_resize_axis_of(const isn_node *node, int axis);
/* Where in the input an output position lies. */
float isn_resize_source(const isn_node *node, const isn_resize_axis *axis, int32_t position);
/* The input position that is nearest to such a place. */
int32_t isn_resize_nearest_to(const isn_node *node, const isn_resize_axis *axis, float source);

/* Whether the node is nearest or linear, with no antialiasing or crop, and changes only the height
 * and width of [batch, height, width, channels]. The next function describes such nodes. */
bool isn_resize_is_plain(const isn_node *node);

#define ISN_RESIZE_FRACTION_BITS 10

/* Output position i is x[low] * (1 - fraction) + x[high] * fraction; nearest takes x[low].
 *
 * With ISONN_ROUND_DOUBLE, int8 and int16 weigh by fixed_fraction / 2^10 in both axes, and divide
 * the exact sum by 2^20 with ties away from zero. */
typedef struct isn_resize_tap {
    int32_t low, high, fixed_fraction;
    float fraction;
} isn_resize_tap;

/* Fills one tap for each output position along `axis`. */
void isn_resize_taps(const isn_node *node, int axis, isn_resize_tap *taps);

#endif
