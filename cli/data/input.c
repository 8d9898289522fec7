#include "cli/data/input.h"

#include "cli/data/npy.h"

#include <string.h>

const cli_option cli_input_options[] = {
    {"convert", CLI_FLAG, NULL,
     "Take an .npy of another type as real numbers, and convert or quantize them"},
    {0},
};

/* Axes of length 1 may be added or dropped at either end, which moves no value. */
static bool fit_shape(isn_shape *shape, const isn_shape *wanted) {
    if (isn_shape_compatible(shape, wanted))
        return true;
    int first = 0;
    int end = shape->rank;
    while (first < end && shape->dim[first] == 1)
        first++;
    while (first < end && shape->dim[end - 1] == 1)
        end--;
    for (int lead = wanted->rank - (end - first); lead >= 0; lead--) {
        isn_shape fitted = {wanted->rank};
        for (int axis = 0; axis < fitted.rank; axis++) {
            const int source = axis - lead + first;
            fitted.dim[axis] = source >= first && source < end ? shape->dim[source] : 1;
        }
        if (isn_shape_compatible(&fitted, wanted)) {
            *shape = fitted;
            return true;
        }
    }
    return false;
}

static isonn_status replace_by_conversion(cli_array *array, isonn_type type,
                                          const isn_quant *quant) {
    cli_array source = *array;
    const isonn_status status = cli_array_convert(&source, type, quant, array);
    cli_array_release(&source);
    return status;
}

static isonn_status fit_array(const cli_call *call, const isonn_tensor_info *input,
                              cli_array *array) {
    const cli_array wanted = cli_array_view(input, NULL);
    const bool is_own_type = array->type == input->type || array->type == cli_npy_type(input->type);
    CLI_REQUIRE_INPUT(is_own_type || cli_has(call, "convert"),
                      "holds %s, but input \"%s\" takes %s (--convert would convert the values)",
                      isn_type_name(array->type), input->name, isn_type_name(input->type));
    CLI_REQUIRE_INPUT(
        fit_shape(&array->shape, &wanted.shape), "has the shape %s, but input \"%s\" takes %s",
        isn_shape_text(&array->shape).text, input->name, isn_shape_text(&wanted.shape).text);
    if (array->type != input->type) {
        const bool quantizes = !is_own_type && wanted.quant.count > 0;
        ISN_TRY(replace_by_conversion(array, input->type, quantizes ? &wanted.quant : NULL));
    }
    array->quant = wanted.quant;
    return ISONN_OK;
}

static isonn_status read_input(const cli_call *call, const char *path,
                               const isonn_tensor_info *input, cli_array *array) {
    ISN_TRY(isn_map_file(path, &array->mapping));
    ISN_TRY(cli_parse_npy(array));
    return fit_array(call, input, array);
}

isonn_status cli_read_input(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            cli_array *array) {
    *array = (cli_array){0};
    const isonn_status status = read_input(call, path, input, array);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

static isonn_status read_stack(const cli_call *call, const char *path,
                               const isonn_tensor_info *input, cli_array *stack) {
    ISN_TRY(isn_map_file(path, &stack->mapping));
    ISN_TRY(cli_parse_npy(stack));
    CLI_REQUIRE_INPUT(stack->shape.rank > 0, "holds one number, with no leading axis");
    CLI_REQUIRE_INPUT(stack->shape.dim[0] > 0, "has no entries: its shape is %s",
                      isn_shape_text(&stack->shape).text);
    cli_array entry;
    const isonn_status status = cli_take_entry(call, stack, 0, input, &entry);
    cli_array_release(&entry);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "entry 0 of %s", isn_shape_text(&stack->shape).text);
    return ISONN_OK;
}

isonn_status cli_read_stack(const cli_call *call, const char *path, const isonn_tensor_info *input,
                            cli_array *stack) {
    *stack = (cli_array){0};
    const isonn_status status = read_stack(call, path, input, stack);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

isonn_status cli_take_entry(const cli_call *call, const cli_array *stack, size_t index,
                            const isonn_tensor_info *input, cli_array *entry) {
    *entry = cli_array_entry(stack, index);
    if (index > 0)
        isn_mapping_evict(&stack->mapping, (const char *)entry->data - entry->bytes, entry->bytes);
    return fit_array(call, input, entry);
}
