#include "backends/cpu/strided.h"

#include "kernels/copy.h"

enum {
    BYTES_PER_CYCLE = 8,
    /* A longer run stays an axis, so that threads can share it. */
    LONGEST_ITEM_BYTES = 4096
};

void isn_walk_add_axis(isn_walk *walk, size_t size, ptrdiff_t first, ptrdiff_t second,
                       ptrdiff_t third) {
    if (size == 1)
        return;
    isn_walk_axis axis = {size, {first, second, third}};
    const isn_walk_axis *last = &walk->axis[walk->rank - 1];
    bool runs_on = true;
    for (int array = 0; array < ISN_WALK_ARRAYS; array++)
        runs_on &= last->stride[array] == axis.stride[array] * (ptrdiff_t)size;
    if (runs_on || last->size == 1)
        axis.size *= last->size;
    else
        walk->rank++;
    walk->axis[walk->rank - 1] = axis;
}

static size_t positions_of(const isn_walk *walk) {
    size_t positions = 1;
    for (int i = 0; i < walk->rank; i++)
        positions *= walk->axis[i].size;
    return positions;
}

void isn_broadcast_strides(const isn_tensor *tensor, const isn_shape *shape,
                           ptrdiff_t strides[ISONN_MAX_RANK]) {
    ptrdiff_t stride = (ptrdiff_t)isn_type_size(tensor->type);
    for (int back = 1; back <= shape->rank; back++) {
        const int64_t size = back <= tensor->shape.rank ? isn_tensor_dim(tensor, -back) : 1;
        strides[shape->rank - back] = size == 1 ? 0 : stride;
        stride *= (ptrdiff_t)size;
    }
}

/* `dense` is the axis along which the source is dense; the target is dense along the last. */
static isonn_status add_transpose(isn_lowering *lowering, isn_slot source, isn_slot target,
                                  const isn_walk *walk, int dense, size_t element_bytes) {
    const isn_walk_axis *down = &walk->axis[walk->rank - 1];
    isn_transpose_params params = {.walk = ISN_EMPTY_WALK,
                                   .item_bytes = element_bytes,
                                   .height = down->size,
                                   .width = walk->axis[dense].size,
                                   .source_stride = down->stride[0],
                                   .target_stride = walk->axis[dense].stride[1]};
    for (int i = 0; i < walk->rank - 1; i++)
        if (i != dense)
            isn_walk_add_axis(&params.walk, walk->axis[i].size, walk->axis[i].stride[0],
                              walk->axis[i].stride[1], 0);
    params.walk.axis[params.walk.rank++] = (isn_walk_axis){
        isn_divide_up(down->size, ISN_TRANSPOSE_TILE),
        {down->stride[0] * ISN_TRANSPOSE_TILE, down->stride[1] * ISN_TRANSPOSE_TILE}};
    const size_t rows = positions_of(&params.walk);
    const double cycles = (double)(params.width * ISN_MIN(params.height, ISN_TRANSPOSE_TILE));
    return isn_cpu_add_step(lowering,
                            &(isn_step){.name = "transpose",
                                        .kernel = isn_transpose_kernel,
                                        .params = &params,
                                        ISN_SLOTS(source, target),
                                        .rows = rows,
                                        .grain = isn_cpu_grain(lowering, rows, cycles, 1)},
                            sizeof params);
}

isonn_status isn_cpu_copy(isn_lowering *lowering, isn_slot source, isn_slot target,
                          const isn_walk *walk, size_t element_bytes) {
    const ptrdiff_t element = (ptrdiff_t)element_bytes;
    const isn_walk_axis *last = &walk->axis[walk->rank - 1];
    for (int i = 0; i < walk->rank - 1 && last->stride[0] != element && last->stride[0] != 0; i++)
        if (walk->axis[i].stride[0] == element && last->stride[1] == element)
            return add_transpose(lowering, source, target, walk, i, element_bytes);
    isn_copy_params params = {*walk, element_bytes};
    const bool has_dense_runs = last->stride[0] == element && last->stride[1] == element;
    if (walk->rank > 1 && has_dense_runs && last->size * element_bytes <= LONGEST_ITEM_BYTES) {
        params.item_bytes *= last->size;
        params.walk.rank--;
    }
    const size_t rows = positions_of(&params.walk);
    const double cycles = (double)params.item_bytes / BYTES_PER_CYCLE;
    return isn_cpu_add_step(
        lowering,
        &(isn_step){.name = "copy",
                    .kernel =
                        walk->rank == 1 && has_dense_runs ? isn_copy_dense_kernel : isn_copy_kernel,
                    .params = &params,
                    ISN_SLOTS(source, target),
                    .rows = rows,
                    .grain = isn_cpu_grain(lowering, rows, cycles,
                                           isn_divide_up(ISN_ALIGNMENT, params.item_bytes))},
        sizeof params);
}

isonn_status isn_cpu_fill_around(isn_lowering *lowering, isn_slot target, size_t bytes,
                                 size_t first, const isn_walk *walk, const void *element,
                                 size_t element_bytes) {
    isn_fill_params params = {.items = {*walk, element_bytes}, .first_item = first, .bytes = bytes};
    isn_walk_axis *last = &params.items.walk.axis[walk->rank - 1];
    if (last->stride[1] == (ptrdiff_t)element_bytes) {
        params.items.item_bytes *= last->size;
        last->size = 1;
        params.items.walk.rank = ISN_MAX(walk->rank - 1, 1);
    }
    params.item_count = positions_of(&params.items.walk);
    for (size_t done = 0; done < sizeof params.pattern; done += element_bytes)
        memcpy(params.pattern + done, element, element_bytes);
    return isn_cpu_add_step(lowering,
                            &(isn_step){.name = "fill",
                                        .kernel = isn_fill_kernel,
                                        .params = &params,
                                        ISN_SLOTS(target),
                                        .rows = 1},
                            sizeof params);
}
