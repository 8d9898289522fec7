#include "backends/opencl/lower/path.h"

/* Below this size along either axis, a tile of the transposing kernel is mostly empty. */
#define MIN_TRANSPOSED_SIZE 16

void isn_cl_path_add(isn_cl_path *path, isn_cl_path_axis axis) {
    if (axis.size == 1)
        return;
    isn_cl_path_axis *last = &path->axes[ISN_MAX(path->rank - 1, 0)];
    bool is_one_run = path->rank > 0;
    for (int i = 0; i < ISN_CL_PATH_TENSORS; i++)
        is_one_run &= axis.stride[i] == last->stride[i] * last->size;
    if (is_one_run)
        last->size *= axis.size;
    else
        path->axes[path->rank++] = axis;
}

isn_cl_path isn_cl_broadcast_path(const isn_shape *shape, const isn_tensor *first,
                                  const isn_tensor *second, const isn_tensor *third) {
    const isn_tensor *tensors[] = {first, second, third};
    int64_t strides[] = {1, 1, 1};
    isn_cl_path path = {0};
    for (int axis = -1; axis >= -shape->rank; axis--) {
        isn_cl_path_axis added = {shape->dim[shape->rank + axis]};
        for (int i = 0; i < ISN_CL_PATH_TENSORS; i++) {
            if (!tensors[i] || -axis > tensors[i]->shape.rank ||
                isn_tensor_dim(tensors[i], axis) == 1)
                continue;
            added.stride[i] = strides[i];
            strides[i] *= added.size;
        }
        isn_cl_path_add(&path, added);
    }
    return path;
}

isn_cl_walk isn_cl_walk_of(const isn_cl_path *path) {
    isn_cl_walk walk = {.count = 1, .rank = (uint32_t)path->rank};
    for (int axis = 0; axis < path->rank; axis++) {
        walk.count *= (uint32_t)path->axes[axis].size;
        walk.size[axis] = isn_cl_divide_by((size_t)path->axes[axis].size);
    }
    for (int i = 0; i < ISN_CL_PATH_TENSORS; i++) {
        walk.start[i] = (int32_t)path->start[i];
        for (int axis = 0; axis < path->rank; axis++)
            walk.stride[i][axis] = (int32_t)path->axes[axis].stride[i];
    }
    return walk;
}

/* Makes a copy's path count pairs of its elements, if both tensors have them in aligned pairs. */
static bool pair_up(isn_cl_path *path) {
    isn_cl_path_axis *inner = &path->axes[0];
    if (path->rank == 0 || inner->stride[0] != 1 || inner->stride[1] != 1)
        return false;
    int64_t bits = inner->size | path->start[0] | path->start[1];
    for (int axis = 1; axis < path->rank; axis++)
        bits |= path->axes[axis].stride[0] | path->axes[axis].stride[1];
    if (bits % 2)
        return false;
    inner->size /= 2;
    for (int i = 0; i < 2; i++) {
        path->start[i] /= 2;
        for (int axis = 1; axis < path->rank; axis++)
            path->axes[axis].stride[i] /= 2;
    }
    return true;
}

/* The axis along which x is dense, if y is dense along another one and both are long; or 0. */
static int transposed_axis(const isn_cl_path *path) {
    if (path->axes[0].stride[1] != 1 || path->axes[0].size < MIN_TRANSPOSED_SIZE)
        return 0;
    for (int axis = 1; axis < path->rank; axis++)
        if (path->axes[axis].stride[0] == 1 && path->axes[axis].size >= MIN_TRANSPOSED_SIZE)
            return axis;
    return 0;
}

static void transpose(isn_cl_lowering *lowering, const isn_cl_path *path, int dense_axis,
                      isn_cl_value *x, isn_cl_value *y) {
    isn_cl_path corners = {.start = {path->start[0], path->start[1]}};
    for (int axis = 1; axis < path->rank; axis++)
        if (axis != dense_axis)
            isn_cl_path_add(&corners, path->axes[axis]);
    const isn_cl_path_axis *rows = &path->axes[0];
    const isn_cl_path_axis *columns = &path->axes[dense_axis];
    const isn_cl_transpose params = {isn_cl_walk_of(&corners), (uint32_t)rows->size,
                                     (uint32_t)columns->size, (int32_t)rows->stride[0],
                                     (int32_t)columns->stride[1]};
    isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params, ISN_CL_OPERANDS(x, y));
    const size_t tiles = isn_divide_up(params.rows, ISN_CL_TRANSPOSE_TILE) *
                         isn_divide_up(params.columns, ISN_CL_TRANSPOSE_TILE);
    isn_cl_run_items(lowering, "transpose", tiles * lowering->backend->device->group_size,
                     params.walk.count);
}

static void copy(isn_cl_lowering *lowering, isn_cl_path path, size_t element_bytes, isn_cl_value *x,
                 isn_cl_value *y) {
    size_t block_bytes = element_bytes;
    const int dense_axis = transposed_axis(&path);
    if (dense_axis) {
        transpose(lowering, &path, dense_axis, x, y);
    } else {
        while (block_bytes < ISN_CL_VECTOR_BYTES && pair_up(&path))
            block_bytes *= 2;
        const isn_cl_elementwise params = {isn_cl_walk_of(&path)};
        isn_cl_add_launch(lowering, ISN_CL_BYTE, &params, sizeof params, ISN_CL_OPERANDS(x, y));
        isn_cl_run_items(lowering, "copy", params.walk.count, 1);
    }
    isn_cl_define(lowering, "BLOCK_BYTES", (int)block_bytes);
}

isn_cl_value *isn_cl_gather(isn_cl_lowering *lowering, isn_cl_value *x, isn_cl_path path,
                            size_t element_bytes) {
    int64_t count = 1;
    for (int axis = 0; axis < path.rank; axis++) {
        path.axes[axis].stride[1] = count;
        count *= path.axes[axis].size;
    }
    const size_t bytes = (size_t)count * element_bytes;
    const bool is_dense = path.rank == 0 || (path.rank == 1 && path.axes[0].stride[0] == 1);
    if (!x || (is_dense && bytes == x->bytes))
        return x;
    isn_cl_value *y = isn_cl_temporary(lowering, bytes);
    copy(lowering, path, element_bytes, x, y);
    return y;
}

isn_cl_value *isn_cl_permute(isn_cl_lowering *lowering, isn_cl_value *x, const isn_shape *shape,
                             const int *order, size_t element_bytes) {
    size_t strides[ISONN_MAX_RANK];
    isn_shape_strides(shape, strides);
    isn_cl_path path = {0};
    for (int axis = shape->rank - 1; axis >= 0; axis--)
        isn_cl_path_add(
            &path, (isn_cl_path_axis){shape->dim[order[axis]], {(int64_t)strides[order[axis]]}});
    return isn_cl_gather(lowering, x, path, element_bytes);
}

isn_cl_elementwise isn_cl_elementwise_of(const isn_shape *shape, const isn_tensor *first,
                                         const isn_tensor *second, const isn_tensor *third) {
    isn_cl_path path = isn_cl_broadcast_path(shape, first, second, third);
    isn_cl_path_axis *inner = &path.axes[0];
    isn_cl_elementwise params = {.has_second = second != NULL,
                                 .width = path.rank > 0 && inner->size % 4 == 0 ? 4 : 1};
    inner->size /= params.width;
    for (int i = 0; i < ISN_CL_PATH_TENSORS; i++) {
        params.repeats[i] = !inner->stride[i];
        inner->stride[i] *= params.width;
    }
    params.walk = isn_cl_walk_of(&path);
    return params;
}
