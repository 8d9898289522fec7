#include "vision/tensor.h"

#include "base/error.h"

#include <string.h>

isonn_status isn_vision_tensor(const isonn_tensor_info *info, isn_tensor *tensor) {
    ISN_REQUIRE(info, ISONN_ERROR_ARGUMENT, "the tensor's description is NULL");
    ISN_REQUIRE(info->type > ISONN_TYPE_NONE && info->type <= ISONN_UINT64, ISONN_ERROR_ARGUMENT,
                "the tensor must be of a real type of 8 bits or more");
    ISN_REQUIRE(info->scale_count == 0 || (info->scales && info->zero_points), ISONN_ERROR_ARGUMENT,
                "a quantized tensor needs its scales and zero points");
    ISN_REQUIRE(info->rank >= 0 && info->rank <= ISONN_MAX_RANK, ISONN_ERROR_ARGUMENT,
                "the tensor's rank must be known, and at most %d", ISONN_MAX_RANK);
    *tensor = (isn_tensor){
        .name = "",
        .type = info->type,
        .quant = {info->scale_count, info->scale_axis, info->scales, info->zero_points},
        .shape = {info->rank},
    };
    memcpy(tensor->shape.dim, info->shape, sizeof info->shape);
    ISN_REQUIRE(isn_shape_is_static(&tensor->shape), ISONN_ERROR_ARGUMENT,
                "the tensor's shape %s must be known", isn_shape_text(&tensor->shape).text);
    return isn_tensor_check(tensor) == ISONN_OK ? ISONN_OK : ISONN_ERROR_ARGUMENT;
}

static bool is_channel_count(int64_t count) {
    return count == 1 || count == 3;
}

isonn_status isn_find_picture_axes(const isn_shape *shape, isonn_layout layout,
                                   isn_picture_axes *axes) {
    const int rank = shape->rank;
    bool is_picture = rank == 2 || rank == 3 || (rank == 4 && isn_dim_compatible(shape->dim[0], 1));
    *axes = (isn_picture_axes){rank - 2, rank - 1, rank - 3};
    if (is_picture && rank > 2) {
        const bool is_last =
            layout == ISONN_LAYOUT_NHWC ||
            (layout != ISONN_LAYOUT_NCHW && is_channel_count(shape->dim[rank - 1]));
        if (is_last)
            *axes = (isn_picture_axes){rank - 3, rank - 2, rank - 1};
        /* In [?, height, width], the unknown is a batch of gray pictures. */
        const int64_t channels = shape->dim[axes->channel];
        is_picture =
            is_channel_count(channels) || (axes->channel == 0 && channels == ISONN_UNKNOWN);
    }
    ISN_REQUIRE(is_picture && shape->dim[axes->height] != 0 && shape->dim[axes->width] != 0,
                ISONN_ERROR_ARGUMENT, "the shape %s is not that of one picture of 1 or 3 channels",
                isn_shape_text(shape).text);
    return ISONN_OK;
}
