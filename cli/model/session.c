#include "cli/model/session.h"

#include "base/thread_pool.h"
#include "cli/frame/suggest.h"

#include <string.h>
#include <unistd.h>

const cli_option cli_program_options[] = {
    {"backend", CLI_CHOICE, "cpu|reference|opencl", "Where to run (default: cpu)"},
    {"threads", CLI_INTEGER, "N", "Threads to use (default: one for each usable core)",
     .minimum = 1, .maximum = ISN_MAX_THREADS},
    {"isa", CLI_TEXT, "NAME",
     "The highest CPU tier allowed, such as portable, avx2, avx512 or neon (default: the best)"},
    {0},
};

static void release_model(void *model) {
    isonn_model_release(model);
}

static void release_program(void *program) {
    isonn_program_release(program);
}

static void release_execution(void *execution) {
    isonn_execution_release(execution);
}

isonn_status cli_load_model(cli_call *call, const char *path, cli_session *session) {
    *session = (cli_session){.path = path};
    ISN_TRY(isonn_model_load(path, NULL, &session->model));
    ISN_TRY(cli_defer(call, release_model, session->model));
    session->input_count = isonn_model_input_count(session->model);
    session->output_count = isonn_model_output_count(session->model);
    session->inputs = ISN_REGION_NEW(&call->region, isonn_tensor_info, session->input_count);
    session->outputs = ISN_REGION_NEW(&call->region, isonn_tensor_info, session->output_count);
    if (!session->inputs || !session->outputs)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < session->input_count; i++) {
        session->inputs[i].struct_size = sizeof(isonn_tensor_info);
        ISN_TRY(isonn_model_input_info(session->model, i, &session->inputs[i]));
    }
    for (size_t i = 0; i < session->output_count; i++) {
        session->outputs[i].struct_size = sizeof(isonn_tensor_info);
        ISN_TRY(isonn_model_output_info(session->model, i, &session->outputs[i]));
    }
    return ISONN_OK;
}

isonn_program_options cli_chosen_program_options(const cli_call *call) {
    static const char *const backends[] = {"cpu", "reference", "opencl"};
    return (isonn_program_options){
        .struct_size = sizeof(isonn_program_options),
        .backend = backends[cli_choice(call, "backend", 0)],
        .isa = cli_text(call, "isa", NULL),
        .threads = (int)cli_integer(call, "threads", 0),
    };
}

isonn_status cli_compile_model(cli_call *call, const isonn_program_options *options,
                               cli_session *session) {
    ISN_TRY(isonn_program_create(session->model, options, &session->program));
    ISN_TRY(cli_defer(call, release_program, session->program));
    ISN_TRY(isonn_execution_create(session->program, NULL, &session->execution));
    return cli_defer(call, release_execution, session->execution);
}

isonn_status cli_open_session(cli_call *call, const char *path, cli_session *session) {
    const isonn_program_options options = cli_chosen_program_options(call);
    ISN_TRY(cli_load_model(call, path, session));
    return cli_compile_model(call, &options, session);
}

/* The input that an argument NAME=FILE names, or input_count. Names and paths may both hold '='. */
static size_t find_named_input(const cli_session *session, const char *argument) {
    size_t found = session->input_count;
    size_t longest = 0;
    for (size_t i = 0; i < session->input_count; i++) {
        const char *name = session->inputs[i].name;
        const size_t length = strlen(name);
        if (length > longest && strncmp(argument, name, length) == 0 && argument[length] == '=') {
            found = i;
            longest = length;
        }
    }
    return found;
}

static isonn_status refuse_unknown_name(const cli_session *session, const char *argument) {
    cli_suggestion suggestion = {argument, strcspn(argument, "=")};
    for (size_t i = 0; i < session->input_count; i++)
        cli_suggest(&suggestion, session->inputs[i].name);
    const int length = (int)suggestion.length;
    CLI_REQUIRE_INPUT(!suggestion.best, "%s: has no input \"%.*s\"; did you mean \"%s\"?",
                      session->path, length, argument, suggestion.best);
    return ISN_FAIL(ISONN_ERROR_ARGUMENT, "%s: has no input \"%.*s\"; \"isonn info\" lists them",
                    session->path, length, argument);
}

isonn_status cli_assign_files(cli_call *call, const cli_session *session, char *const *arguments,
                              size_t count, const char ***paths) {
    const size_t inputs = session->input_count;
    const char **assigned = *paths = ISN_REGION_NEW(&call->region, const char *, inputs);
    if (!assigned)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) {
        const size_t index = find_named_input(session, arguments[i]);
        if (index == inputs)
            continue;
        const char *name = session->inputs[index].name;
        CLI_REQUIRE_USAGE(!assigned[index], "input \"%s\" is given twice", name);
        assigned[index] = arguments[i] + strlen(name) + 1;
    }
    for (size_t i = 0, next = 0; i < count; i++) {
        if (find_named_input(session, arguments[i]) < inputs)
            continue;
        if (strchr(arguments[i], '=') && access(arguments[i], F_OK) != 0)
            return refuse_unknown_name(session, arguments[i]);
        while (next < inputs && assigned[next])
            next++;
        CLI_REQUIRE_INPUT(next < inputs, "%s: has %zu input(s), but %zu files were given",
                          session->path, inputs, count);
        assigned[next] = arguments[i];
    }
    return ISONN_OK;
}

isonn_status cli_require_files(const cli_session *session, const char *const *paths) {
    for (size_t i = 0; i < session->input_count; i++) {
        const isonn_tensor_info *input = &session->inputs[i];
        const isn_shape shape = cli_info_shape(input);
        CLI_REQUIRE_INPUT(paths[i], "%s: no file was given for input %zu (\"%s\", %s %s)",
                          session->path, i, input->name, isn_type_name(input->type),
                          isn_shape_text(&shape).text);
    }
    return ISONN_OK;
}

isonn_status cli_feed(const cli_session *session, size_t index, const cli_array *array) {
    isonn_tensor_info info = {sizeof info};
    ISN_TRY(isonn_input_info(session->execution, index, &info));
    const isn_shape current = cli_info_shape(&info);
    if (!isn_shape_equal(&current, &array->shape))
        ISN_TRY(
            isonn_set_input_shape(session->execution, index, array->shape.rank, array->shape.dim));
    return isonn_write_input(session->execution, index, array->data, array->bytes);
}

isonn_status cli_fetch(const cli_session *session, size_t index, cli_array *array) {
    isonn_tensor_info info = {sizeof info};
    ISN_TRY(isonn_output_info(session->execution, index, &info));
    const cli_array output = cli_array_view(&info, NULL);
    cli_array_release(array);
    ISN_TRY(cli_array_create(output.type, &output.shape, array));
    array->quant = output.quant;
    return isonn_read_output(session->execution, index, array->buffer, array->bytes);
}
