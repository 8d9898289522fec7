/* Shares out the work along a tensor's lines. */
#include "backends/opencl/lower/operators.h"

/* A lane is worth its share of the barriers from this many elements on. */
#define ELEMENTS_PER_LANE 4
/* Neighbouring work items should read at least this many neighbouring elements. */
#define MIN_NEIGHBOURS 16
/* From this many lines on, they fill any device by themselves. */
#define PLENTY_OF_LINES 65536

static uint32_t bits_of(size_t power_of_two) {
    return (uint32_t)__builtin_ctzll(power_of_two);
}

isn_cl_lines isn_cl_lines_of(const isn_cl_device *device, size_t outer, size_t length, size_t inner,
                             size_t run) {
    const bool is_across = inner > 1 && run < MIN_NEIGHBOURS;
    size_t most_lanes = device->group_size;
    for (size_t neighbours = 1; is_across && neighbours < ISN_MIN(inner, MIN_NEIGHBOURS);
         neighbours *= 2)
        most_lanes /= 2;
    if (is_across && outer * inner >= PLENTY_OF_LINES)
        most_lanes = 1;
    size_t lanes = 1;
    while (lanes < most_lanes && lanes * ELEMENTS_PER_LANE < length)
        lanes *= 2;
    return (isn_cl_lines){(uint32_t)(outer * inner),
                          (uint32_t)length,
                          isn_cl_divide_by(inner),
                          isn_cl_divide_by(run),
                          bits_of(device->group_size / lanes),
                          bits_of(lanes),
                          is_across};
}

isn_cl_lines isn_cl_lines_along(const isn_cl_device *device, const isn_shape *shape, int first_axis,
                                int last_axis) {
    const int begin = isn_shape_axis(shape, first_axis);
    const int end = isn_shape_axis(shape, last_axis) + 1;
    return isn_cl_lines_of(device, (size_t)isn_shape_product(shape, 0, begin),
                           (size_t)isn_shape_product(shape, begin, end),
                           (size_t)isn_shape_product(shape, end, shape->rank), 1);
}

void isn_cl_run_lines(isn_cl_lowering *lowering, const char *kernel, const isn_cl_lines *lines) {
    const size_t group_size = lowering->backend->device->group_size;
    const size_t groups = isn_divide_up(lines->count, (size_t)1 << lines->line_bits);
    isn_cl_add_variant(
        lowering,
        &(isn_cl_variant){.kernel = kernel, .groups = {groups, 1}, .group_size = group_size});
}
