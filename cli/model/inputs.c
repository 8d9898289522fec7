#include "cli/model/inputs.h"

#include "cli/data/fit.h"
#include "cli/frame/print.h"
#include "runtime/program.h"

#include <string.h>
#include <unistd.h>

#define USUAL_PICTURE_SIDE 224
#define USUAL_SEQUENCE_LENGTH 128

isonn_status cli_assign_files(const cli_session *session, char *const *arguments, size_t count,
                              const char **paths) {
    const size_t inputs = session->input_count;
    const char *path = NULL;
    for (size_t i = 0; i < count; i++) {
        const size_t index = cli_find_named_input(session, arguments[i], &path);
        if (index == inputs)
            continue;
        CLI_REQUIRE_USAGE(!paths[index], "input \"%s\" is given twice",
                          session->inputs[index].info.name);
        paths[index] = path;
    }
    for (size_t i = 0, next = 0; i < count; i++) {
        if (cli_find_named_input(session, arguments[i], &path) < inputs)
            continue;
        if (strchr(path, '=') && access(path, F_OK) != 0)
            return cli_refuse_input_name(session, path);
        while (next < inputs && paths[next])
            next++;
        CLI_REQUIRE_INPUT(next < inputs, "%s: has %zu input%s, and none is left for %s",
                          session->path, inputs, cli_plural(inputs), path);
        paths[next] = path;
    }
    return ISONN_OK;
}

/* Files declare 1 for a free dimension, which suits a batch but no picture or sequence. */
static int64_t usual_length(int rank, int axis) {
    if (axis > 0 && rank == 4)
        return USUAL_PICTURE_SIDE;
    return axis == 1 && rank == 2 ? USUAL_SEQUENCE_LENGTH : 1;
}

isn_shape cli_trial_shape(const cli_session *session, size_t index) {
    const isonn_tensor_info *info = &session->inputs[index].info;
    const isn_shape own = cli_info_shape(info);
    if (isn_shape_is_static(&own))
        return own;
    const isn_graph *graph = session->model->module->graphs[session->graph];
    isn_shape shape = isn_default_shape(graph->inputs[index]);
    if (!isn_shape_is_static(&shape))
        shape = cli_smallest_shape(info);
    for (int axis = 0; axis < own.rank; axis++)
        if (own.dim[axis] == ISONN_UNKNOWN && shape.dim[axis] == 1)
            shape.dim[axis] = usual_length(own.rank, axis);
    if (own.rank == ISONN_UNKNOWN || isn_shape_product(&own, 1, own.rank) == ISONN_UNKNOWN)
        cli_note("input \"%s\" has the shape %s; taking %s, which --shape would change",
                 cli_name_text(info->name).text, isn_shape_text(&own).text,
                 isn_shape_text(&shape).text);
    return shape;
}

static isonn_status invent(const cli_session *session, size_t index, cli_array *array) {
    const cli_array wanted = cli_array_view(&session->inputs[index].info, NULL);
    const isn_shape shape = cli_trial_shape(session, index);
    ISN_TRY(cli_array_create(wanted.type, &shape, array));
    array->quant = wanted.quant;
    const bool is_complex = wanted.type == ISONN_COMPLEX64;
    const isonn_type type = is_complex ? ISONN_FLOAT32 : wanted.type;
    const bool is_signal = wanted.quant.count > 0 || isn_type_is_8bit(type);
    const size_t count = cli_array_elements(array) << is_complex;
    uint64_t state = index;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
        const int32_t bits = (int32_t)(state >> 32);
        if (isn_type_is_float(type))
            isn_store_real(type, array->buffer, i, bits * 0x1p-31);
        else
            isn_store_integer(type, array->buffer, i, is_signal ? bits : 1);
    }
    return ISONN_OK;
}

static isonn_status gather(cli_call *call, const cli_session *session, size_t index,
                           cli_input_mode mode, cli_inputs *inputs) {
    const cli_input *input = &session->inputs[index];
    const char *path = inputs->paths[index];
    cli_array *array = &inputs->arrays[index];
    if (!path) {
        const isn_shape shape = cli_info_shape(&input->info);
        CLI_REQUIRE_INPUT(mode == CLI_FILES_OR_RANDOM,
                          "%s: no file was given for input %zu (\"%s\", %s %s)", session->path,
                          index, input->info.name, isn_type_name(input->info.type),
                          isn_shape_text(&shape).text);
        return invent(session, index, array);
    }
    if (mode == CLI_STACKS) {
        ISN_TRY(cli_read_stack(call, path, input, array));
        CLI_REQUIRE_INPUT(array->shape.dim[0] == inputs->arrays->shape.dim[0],
                          "%s: has %lld steps, but %s has %lld", path,
                          (long long)array->shape.dim[0], inputs->paths[0],
                          (long long)inputs->arrays->shape.dim[0]);
        return ISONN_OK;
    }
    isonn_frame_map map = {0};
    ISN_TRY(cli_read_input(call, path, input, array, &map));
    if (map.crop.width > 0 && index < inputs->picture) {
        inputs->picture = index;
        inputs->map = map;
    }
    return ISONN_OK;
}

isonn_status cli_gather_inputs(cli_call *call, const cli_session *session, char *const *arguments,
                               size_t count, cli_input_mode mode, cli_inputs *inputs) {
    *inputs = (cli_inputs){
        .paths = ISN_REGION_NEW(&call->region, const char *, session->input_count),
        .picture = session->input_count,
    };
    if (!inputs->paths)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(cli_assign_files(session, arguments, count, inputs->paths));
    ISN_TRY(cli_new_arrays(call, session->input_count, &inputs->arrays));
    for (size_t i = 0; i < session->input_count; i++)
        ISN_TRY(gather(call, session, i, mode, inputs));
    return ISONN_OK;
}

isonn_status cli_feed_all(const cli_session *session, const cli_array *arrays) {
    for (size_t i = 0; i < session->input_count; i++)
        ISN_TRY(cli_feed(session, i, &arrays[i]));
    return ISONN_OK;
}
