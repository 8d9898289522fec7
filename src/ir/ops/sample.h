/* Reading a picture at positions that are data, as ONNX's operators of these names do, but with the
 * channels last. Positions have any float type.
 *
 * GRID_SAMPLE (x [batch, 1 to 3 spatial axes, channels], grid [batch, as many axes, that count])
 *         -> [batch, the grid's axes, channels]
 *     A grid point lists its coordinates innermost axis first (x, y, z), from -1 to 1.
 * ROI_ALIGN (x [batch, height, width, channels], boxes [n, 4], entries [n])
 *         -> [n, output_height, output_width, channels]
 *     A box is (x1, y1, x2, y2) in the batch entry that `entries` gives. An entry out of range, or
 * a box that is not finite or needs over ISN_MAX_ROI_SAMPLES along an axis, is ISONN_ERROR_DATA. */
#ifndef ISN_IR_OPS_SAMPLE_H
#define ISN_IR_OPS_SAMPLE_H

#include "ir/op.h"

#define ISN_MAX_ROI_SAMPLES 16384

typedef enum isn_sample_mode {
    ISN_SAMPLE_LINEAR,
    ISN_SAMPLE_NEAREST, /* ties to even */
    ISN_SAMPLE_CUBIC    /* with the coefficient -0.75 */
} isn_sample_mode;

typedef enum isn_sample_outside {
    ISN_OUTSIDE_ZEROS,
    ISN_OUTSIDE_BORDER,
    ISN_OUTSIDE_REFLECTION
} isn_sample_outside;

typedef struct isn_grid_sample_attrs {
    int32_t mode;          /* isn_sample_mode */
    int32_t outside;       /* isn_sample_outside */
    int32_t align_corners; /* -1 and 1 are the centres of the end pixels, not their outer edges */
} isn_grid_sample_attrs;

typedef struct isn_roi_align_attrs {
    int32_t output_height, output_width;
    int32_t sampling_ratio; /* samples along each axis of a bin; 0: the bin's size, rounded up */
    int32_t maximum;        /* the largest weighted corner of any sample, and not the mean */
    int32_t half_pixel;     /* boxes shift by -0.5; without this they are at least 1 x 1 */
    float spatial_scale;
} isn_roi_align_attrs;

#endif
