/* Convolutions, matrix products, pools and resizing. The interface lists width before height. */
#include "op.h"

#include <math.h>

enum {
    IMPLICIT_PADDING, /* the order of the signatures */
    EXPLICIT_PADDING
};

typedef struct window {
    isonn_attribute padding, before, after, stride;
    size_t next; /* the input that follows them */
} window;

static isonn_attribute read_pair(isnn_op *op, const char *name, size_t width, size_t height) {
    return (isonn_attribute){name, 2, {isnn_int(op, height), isnn_int(op, width)}};
}

static window read_window(isnn_op *op, size_t first) {
    if (op->operation->form == EXPLICIT_PADDING)
        return (window){{"padding", .choice = "explicit"},
                        read_pair(op, "pad_before", first, first + 2),
                        read_pair(op, "pad_after", first + 1, first + 3),
                        read_pair(op, "stride", first + 4, first + 5),
                        first + 6};
    const int32_t scheme = isnn_int(op, first);
    isnn_require(op,
                 scheme == ANEURALNETWORKS_PADDING_SAME || scheme == ANEURALNETWORKS_PADDING_VALID,
                 "there is no such padding scheme");
    return (window){
        {"padding", .choice = scheme == ANEURALNETWORKS_PADDING_SAME ? "same" : "explicit"},
        {"pad_before", 1},
        {"pad_after", 1},
        read_pair(op, "stride", first + 1, first + 2),
        first + 3};
}

#define WINDOW(w) (w).padding, (w).before, (w).after, (w).stride

/* An integer bias is added to the products as it is stored, so its scale must be theirs. */
static isonn_tensor read_bias(isnn_op *op) {
    const double products = (double)isnn_input_type(op, 0)->scale * isnn_input_type(op, 1)->scale;
    const double scale = isnn_input_type(op, 2)->scale;
    isnn_require(op, fabs(scale - products) <= 1e-3 * products,
                 "the scale of a bias must be the input's times the weights'");
    return isnn_in(op, 2);
}

static void lower_convolution(isnn_op *op) {
    window sliding = read_window(op, 3);
    const bool is_depthwise = op->code == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    const int32_t number = op->code == ANEURALNETWORKS_CONV_2D ? 1 : isnn_int(op, sliding.next++);
    isnn_require(op, number > 0, "a count of groups, or a depth multiplier, must be positive");
    const bool is_nchw = isnn_flag(op, sliding.next + 1);
    const isonn_tensor x = isnn_picture_in(op, 0, is_nchw), filter = isnn_in(op, 1);
    if (is_depthwise)
        isnn_require(op,
                     isnn_dim(op, filter, 0) == 1 &&
                         isnn_dim(op, filter, 3) == isnn_dim(op, x, 3) * number,
                     "the filter does not suit the input and the depth multiplier");
    const isonn_attribute *attributes =
        ISNN_WITH(WINDOW(sliding), isnn_fused(op, sliding.next),
                  {"dilation",
                   2,
                   {isnn_int_or(op, sliding.next + 3, 1), isnn_int_or(op, sliding.next + 2, 1)}},
                  {"groups", 1, {is_depthwise ? 0 : number}},
                  {"filter_layout", .choice = is_depthwise ? "ihwo" : "ohwi"});
    isnn_picture_out(op, "CONV", attributes, ISNN_OF(x, filter, read_bias(op)), is_nchw);
}

static void lower_transposed_convolution(isnn_op *op) {
    const bool has_shape = op->operation->form == IMPLICIT_PADDING;
    const window sliding = read_window(op, has_shape ? 4 : 3);
    const bool is_nchw = isnn_flag(op, sliding.next + 1);
    isonn_tensor size = ISONN_NO_TENSOR;
    if (has_shape) {
        int32_t shape[4];
        isnn_ints(op, 3, shape, 4);
        size = ISNN_LIST(op, shape[1 + is_nchw], shape[2 + is_nchw]);
    }
    isnn_picture_out(op, "TRANSPOSE_CONV",
                     ISNN_WITH(WINDOW(sliding), isnn_fused(op, sliding.next),
                               {"filter_layout", .choice = "ihwo"}),
                     ISNN_OF(isnn_picture_in(op, 0, is_nchw), isnn_in(op, 1), read_bias(op), size),
                     is_nchw);
}

static void lower_fully_connected(isnn_op *op) {
    isnn_emit(op, "FULLY_CONNECTED", ISNN_WITH(isnn_fused(op, 3)),
              ISNN_OF(isnn_in(op, 0), isnn_in(op, 1), read_bias(op)), isnn_out(op, 0));
}

static void lower_batch_matmul(isnn_op *op) {
    isnn_emit(
        op, "MATMUL",
        ISNN_WITH({"transpose_a", 1, {isnn_flag(op, 2)}}, {"transpose_b", 1, {isnn_flag(op, 3)}}),
        ISNN_OF(isnn_in(op, 0), isnn_in(op, 1)), isnn_out(op, 0));
}

static void lower_pool(isnn_op *op) {
    const window sliding = read_window(op, 1);
    const bool is_nchw = isnn_flag(op, sliding.next + 3);
    isnn_picture_out(op, op->target,
                     ISNN_WITH(WINDOW(sliding),
                               read_pair(op, "kernel", sliding.next, sliding.next + 1),
                               isnn_fused(op, sliding.next + 2)),
                     ISNN_OF(isnn_picture_in(op, 0, is_nchw)), is_nchw);
}

/* A scale only sets the size: positions then follow from the two sizes. */
static int64_t resized(isnn_op *op, isonn_tensor x, int axis, size_t index) {
    const double size = isnn_input_type(op, index)->code == ANEURALNETWORKS_INT32
                            ? (double)isnn_int(op, index)
                            : floorf((float)isnn_dim(op, x, axis) * isnn_float(op, index));
    return isnn_require(op, size >= 1 && size <= INT32_MAX, "the new size is out of range")
               ? (int64_t)size
               : 0;
}

static void lower_resize(isnn_op *op) {
    const bool is_nchw = isnn_flag(op, 3), aligns_corners = isnn_flag(op, 4),
               has_half_pixels = isnn_flag(op, 5);
    isnn_require(op, !aligns_corners || !has_half_pixels,
                 "aligned corners and half-pixel centres exclude each other");
    const char *half_pixels =
        op->code == ANEURALNETWORKS_RESIZE_BILINEAR ? "half_pixel" : "pixel_center";
    const isonn_attribute *attributes =
        ISNN_WITH({"axes", 2, {1, 2}}, {"mode", .choice = op->target},
                  {"nearest", .choice = aligns_corners ? "round_up" : "floor"},
                  {"coordinates", .choice = aligns_corners    ? "align_corners"
                                            : has_half_pixels ? half_pixels
                                                              : "asymmetric"});
    const isonn_tensor x = isnn_picture_in(op, 0, is_nchw);
    const isonn_tensor size = ISNN_LIST(op, resized(op, x, 1, 2), resized(op, x, 2, 1));
    isnn_picture_out(op, "RESIZE", attributes, ISNN_OF(x, size), is_nchw);
}

#define POOL "T6i|b>T;T9i|b>T"
#define RESIZE "Tii|b|b|b>S;Tff|b|b|b>S"

const isnn_definition isnn_window_ops[] = {
    {ANEURALNETWORKS_CONV_2D, ISNN_REALS, "TWC4i|b|ii>T;TWC7i|b|ii>T", lower_convolution},
    {ANEURALNETWORKS_DEPTHWISE_CONV_2D, ISNN_REALS, "TWC5i|b|ii>T;TWC8i|b|ii>T", lower_convolution},
    {ANEURALNETWORKS_GROUPED_CONV_2D, ISNN_REALS, "TWC5ib>T;TWC8ib>T", lower_convolution},
    {ANEURALNETWORKS_TRANSPOSE_CONV_2D, ISNN_REALS, "TWCI4ib>T;TWC7ib>T",
     lower_transposed_convolution},
    {ANEURALNETWORKS_FULLY_CONNECTED, ISNN_REALS | ISNN_4D, "TTCi>T", lower_fully_connected},
    {ANEURALNETWORKS_BATCH_MATMUL, ISNN_NUMBERS | ISNN_4D, "TT|b|b>T", lower_batch_matmul},
    {ANEURALNETWORKS_AVERAGE_POOL_2D, ISNN_REALS, POOL, lower_pool, "AVERAGE_POOL"},
    {ANEURALNETWORKS_MAX_POOL_2D, ISNN_REALS, POOL, lower_pool, "MAX_POOL"},
    {ANEURALNETWORKS_L2_POOL_2D, ISNN_FLOATS, POOL, lower_pool, "L2_POOL"},
    {ANEURALNETWORKS_RESIZE_BILINEAR, ISNN_REALS, RESIZE, lower_resize, "linear"},
    {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, ISNN_REALS, RESIZE, lower_resize, "nearest"},
    {0},
};
