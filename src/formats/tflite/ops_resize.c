#include "formats/tflite/operator.h"
#include "ir/ops/resize.h"

static isonn_status import_resize(isn_tflite_op *op) {
    const bool is_linear = op->builtin->code == ISN_TFL_RESIZE_BILINEAR;
    const bool aligns_corners =
        isn_tflite_flag(op, is_linear ? ISN_TFL_RESIZE_BILINEAR_ALIGN_CORNERS
                                      : ISN_TFL_RESIZE_NEAREST_NEIGHBOR_ALIGN_CORNERS);
    const bool has_half_pixels =
        isn_tflite_flag(op, is_linear ? ISN_TFL_RESIZE_BILINEAR_HALF_PIXEL_CENTERS
                                      : ISN_TFL_RESIZE_NEAREST_NEIGHBOR_HALF_PIXEL_CENTERS);
    ISN_REQUIRE_VALID(!aligns_corners || !has_half_pixels,
                      "align_corners and half_pixel_centers exclude each other");
    isn_resize_attrs attrs = {.mode = is_linear ? ISN_RESIZE_LINEAR : ISN_RESIZE_NEAREST,
                              .coordinates = ISN_COORDINATES_ASYMMETRIC,
                              .nearest = aligns_corners ? ISN_NEAREST_ROUND_UP : ISN_NEAREST_FLOOR,
                              .axis_count = 2,
                              .axes = {1, 2}};
    if (aligns_corners)
        attrs.coordinates = ISN_COORDINATES_ALIGN_CORNERS;
    else if (has_half_pixels)
        attrs.coordinates = is_linear ? ISN_COORDINATES_HALF_PIXEL : ISN_COORDINATES_PIXEL_CENTER;

    isn_tensor *x = op->inputs[0];
    isn_tensor *y = op->outputs[0];
    if (!isn_tensor_is_quantized(x) || !isn_tensor_is_quantized(y) ||
        isn_tensor_same_encoding(x, y))
        return isn_tflite_emit(op, &attrs);
    isn_tensor *resized =
        isn_emit(op->graph, ISN_OP_RESIZE, &attrs, op->inputs, op->input_count, NULL);
    isn_emit(op->graph, ISN_OP_QUANTIZE, NULL, ISN_TENSORS(resized), y);
    return ISONN_OK;
}

const isn_tflite_builtin isn_tflite_resize_ops[] = {
    {ISN_TFL_RESIZE_BILINEAR, 4, 2, 2, 1, ISN_TFL_OPTIONS_RESIZE_BILINEAR, import_resize,
     ISN_OP_RESIZE, "float32 int8 uint8 int16"},
    {ISN_TFL_RESIZE_NEAREST_NEIGHBOR, 4, 2, 2, 1, ISN_TFL_OPTIONS_RESIZE_NEAREST_NEIGHBOR,
     import_resize, ISN_OP_RESIZE, "float32 int8 uint8 int16"},
    {0},
};
