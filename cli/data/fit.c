#include "cli/data/fit.h"

#include <string.h>

isonn_status cli_fit_shape(const isonn_tensor_info *input, cli_array *array) {
    const isn_shape wanted = cli_info_shape(input);
    const isn_shape *shape = &array->shape;
    if (isn_shape_compatible(shape, &wanted))
        return ISONN_OK;
    int first = 0;
    int end = shape->rank;
    while (first < end && shape->dim[first] == 1)
        first++;
    while (first < end && shape->dim[end - 1] == 1)
        end--;
    for (int lead = wanted.rank - (end - first); lead >= 0; lead--) {
        isn_shape fitted = {wanted.rank};
        for (int axis = 0; axis < fitted.rank; axis++) {
            const int source = axis - lead + first;
            fitted.dim[axis] = source >= first && source < end ? shape->dim[source] : 1;
        }
        if (isn_shape_compatible(&fitted, &wanted)) {
            array->shape = fitted;
            return ISONN_OK;
        }
    }
    return ISN_FAIL(ISONN_ERROR_ARGUMENT, "has the shape %s, but input \"%s\" takes %s",
                    isn_shape_text(shape).text, input->name, isn_shape_text(&wanted).text);
}

isn_shape cli_smallest_shape(const isonn_tensor_info *input) {
    isn_shape shape = input->rank == ISONN_UNKNOWN ? isn_shape_unknown(1) : cli_info_shape(input);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dim[axis] = shape.dim[axis] == ISONN_UNKNOWN ? 1 : shape.dim[axis];
    return shape;
}

isonn_status cli_fit_count(const isonn_tensor_info *input, bool is_stack, cli_array *array) {
    const isn_shape wanted = cli_info_shape(input);
    isn_shape shape = cli_smallest_shape(input);
    const size_t unit = (size_t)isn_shape_product(&shape, 0, shape.rank);
    const size_t count = cli_array_elements(array);
    int free_axis = -1;
    for (int axis = 0; axis < wanted.rank; axis++) {
        if (wanted.dim[axis] != ISONN_UNKNOWN)
            continue;
        /* A leading one is the batch. */
        CLI_REQUIRE_INPUT(free_axis <= 0 && (axis == 0 || !is_stack),
                          "does not state a shape, and input \"%s\" has %s; give --shape",
                          input->name, isn_shape_text(&wanted).text);
        free_axis = axis;
    }
    CLI_REQUIRE_INPUT(wanted.rank != ISONN_UNKNOWN,
                      "does not state a shape, nor does input \"%s\"; give --shape", input->name);
    const bool takes_many = unit > 0 && (is_stack || free_axis >= 0);
    CLI_REQUIRE_INPUT(takes_many ? count % unit == 0 : count == unit,
                      "has %zu values, but input \"%s\" takes %s%zu, as %s", count, input->name,
                      takes_many ? "a multiple of " : "", unit, isn_shape_text(&wanted).text);
    if (is_stack) {
        ISN_REQUIRE(shape.rank < ISONN_MAX_RANK, ISONN_ERROR_LIMIT, "needs more than %d axes",
                    ISONN_MAX_RANK);
        memmove(shape.dim + 1, shape.dim, (size_t)shape.rank++ * sizeof(int64_t));
        shape.dim[0] = unit ? (int64_t)(count / unit) : 0;
    } else if (takes_many) {
        shape.dim[free_axis] = (int64_t)(count / unit);
    }
    array->shape = shape;
    return ISONN_OK;
}

isonn_status cli_fit_type(const isonn_tensor_info *input, bool are_real, cli_array *array) {
    isn_quant quant = cli_array_view(input, NULL).quant;
    quant.axis += input->rank == ISONN_UNKNOWN ? 0 : array->shape.rank - input->rank;
    isonn_status status = ISONN_OK;
    if (array->type != input->type) {
        cli_array source = *array;
        status = cli_array_convert(&source, input->type, are_real ? &quant : NULL, array);
        cli_array_release(&source);
    }
    array->quant = quant;
    return status;
}
