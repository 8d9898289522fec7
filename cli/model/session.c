#include "cli/model/session.h"

#include "base/thread_pool.h"
#include "cli/frame/print.h"
#include "cli/frame/suggest.h"
#include "cli/model/metadata.h"
#include "runtime/model.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const cli_option cli_model_options[] = {
    {"shape", CLI_TEXT, "[NAME=]D,D,...",
     "An input's shape, in place of the model's. Without names, repeat it in graph order"},
    {"signature", CLI_TEXT, "NAME", "Which of the model's signatures to use"},
    {"memory-limit", CLI_INTEGER, "MB", "Refuses a model that needs more memory than this",
     .minimum = 1, .maximum = (double)(SIZE_MAX >> 21)},
    {0},
};

const cli_option cli_program_options[] = {
    {"backend", CLI_CHOICE, "cpu|reference|opencl", "Where to run (default: cpu)"},
    {"threads", CLI_INTEGER, "N", "Threads to use (default: one for each usable core)",
     .minimum = 1, .maximum = ISN_MAX_THREADS},
    {"isa", CLI_TEXT, "NAME",
     "The highest CPU tier allowed, such as portable, avx2, avx512 or neon (default: the best)"},
    {"device", CLI_TEXT, "DEVICE",
     "For opencl: a number from \"isonn devices\", gpu, cpu, accelerator, or part of a name "
     "(default: the best)"},
    {"plugin", CLI_FILE, "FILE",
     "A back-end plug-in, which is offered each node first. May be repeated"},
    {"pin", CLI_TEXT, "OP=BACKEND",
     "Runs an operator, or the node of that name, on that back end. May be repeated"},
    {"timeout", CLI_REAL, "SECONDS",
     "Stops a run, between two operators, once it has taken this long", .minimum = 1e-6,
     .maximum = 1e9},
    {"float16", CLI_FLAG, NULL, "Lets a GPU compute float32 operators in float16"},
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

static void try_input_name(const char *argument, const char *name, size_t index, size_t *found,
                           const char **rest) {
    const size_t length = name ? strlen(name) : 0;
    if (length > 0 && strncmp(argument, name, length) == 0 && argument[length] == '=' &&
        argument + length >= *rest) {
        *found = index;
        *rest = argument + length + 1;
    }
}

size_t cli_find_named_input(const cli_session *session, const char *argument, const char **rest) {
    const isn_module *module = session->model->module;
    size_t found = session->input_count;
    *rest = argument;
    for (size_t i = 0; i < session->input_count; i++) {
        try_input_name(argument, session->inputs[i].info.name, i, &found, rest);
        for (size_t k = 0; k < module->signature_count; k++)
            if (module->signatures[k].graph == session->graph && module->signatures[k].input_names)
                try_input_name(argument, module->signatures[k].input_names[i], i, &found, rest);
    }
    return found;
}

isonn_status cli_refuse_input_name(const cli_session *session, const char *argument) {
    cli_suggestion suggestion = {argument, strcspn(argument, "=")};
    for (size_t i = 0; i < session->input_count; i++)
        cli_suggest(&suggestion, session->inputs[i].info.name);
    const int length = (int)suggestion.length;
    CLI_REQUIRE_INPUT(!suggestion.best, "%s: has no input \"%.*s\"; did you mean \"%s\"?",
                      session->path, length, argument, suggestion.best);
    return ISN_FAIL(ISONN_ERROR_ARGUMENT, "%s: has no input \"%.*s\"; \"isonn info\" lists them",
                    session->path, length, argument);
}

static isonn_status parse_shape(const char *text, isn_shape *shape) {
    *shape = (isn_shape){0};
    for (const char *next = text + strspn(text, "[( "); *next; next += strspn(next, ",xX )]")) {
        CLI_REQUIRE_USAGE(*next >= '0' && *next <= '9' && shape->rank < ISONN_MAX_RANK,
                          "--shape takes up to %d dimensions, as in 1,224,224,3, not \"%s\"",
                          ISONN_MAX_RANK, text);
        char *end = NULL;
        shape->dim[shape->rank++] = strtoll(next, &end, 10);
        next = end;
    }
    return isn_shape_check(shape) == ISONN_OK ? ISONN_OK : ISN_FAIL_AT(CLI_BAD_USAGE, "--shape");
}

static isonn_status apply_shapes(cli_call *call, const isn_graph *graph, cli_session *session) {
    const char *text = NULL;
    for (size_t i = 0, next = 0; (text = cli_nth_text(call, "shape", i)); i++) {
        size_t index = cli_find_named_input(session, text, &text);
        if (index == session->input_count && strchr(text, '='))
            return cli_refuse_input_name(session, text);
        index = index == session->input_count ? next++ : index;
        CLI_REQUIRE_INPUT(index < session->input_count, "%s: has fewer inputs than --shape gives",
                          session->path);
        isn_shape shape;
        ISN_TRY(parse_shape(text, &shape));
        session->inputs[index].info = isn_describe(graph->inputs[index], &shape);
    }
    if (!cli_has(call, "shape"))
        return ISONN_OK;
    session->shapes = ISN_REGION_NEW(&call->region, isonn_shape, session->input_count);
    for (size_t i = 0; session->shapes && i < session->input_count; i++) {
        session->shapes[i].rank = session->inputs[i].info.rank;
        memcpy(session->shapes[i].dim, session->inputs[i].info.shape, sizeof session->shapes->dim);
    }
    return session->shapes ? ISONN_OK : ISN_OUT_OF_MEMORY();
}

isonn_status cli_describe_model(cli_call *call, cli_session *session) {
    const isonn_model *model = session->model;
    session->signature = cli_text(call, "signature", NULL);
    ISN_TRY(
        isn_model_report(model, isn_model_find_graph(model, session->signature, &session->graph)));
    const isn_graph *graph = model->module->graphs[session->graph];
    session->input_count = graph->input_count;
    session->output_count = graph->output_count;
    session->inputs = ISN_REGION_NEW(&call->region, cli_input, graph->input_count);
    session->outputs = ISN_REGION_NEW(&call->region, isonn_tensor_info, graph->output_count);
    if (!session->inputs || !session->outputs)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < graph->input_count; i++) {
        session->inputs[i].info = isn_describe(graph->inputs[i], &graph->inputs[i]->shape);
        cli_find_normalization(session, i, &session->inputs[i]);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        session->outputs[i] = isn_describe(graph->outputs[i], &graph->outputs[i]->shape);
    return apply_shapes(call, graph, session);
}

/* Says that a model which was to run on a GPU does not do so wholly. */
static void note_fallback(void *user, isonn_log_level level, const char *message) {
    (void)user;
    if (level == ISONN_LOG_WARNING)
        cli_note("%s", message);
}

isonn_status cli_load_model(cli_call *call, const char *path, cli_session *session) {
    *session = (cli_session){.path = path};
    const bool asks_for_gpu = strcasecmp(cli_text(call, "backend", ""), "opencl") == 0;
    const isonn_model_options options = {
        sizeof options, .memory_limit = (size_t)cli_integer(call, "memory-limit", 0) << 20,
        .log = asks_for_gpu ? note_fallback : NULL};
    ISN_TRY(isonn_model_load(path, &options, &session->model));
    ISN_TRY(cli_defer(call, release_model, session->model));
    return cli_describe_model(call, session);
}

static size_t count_of(const cli_call *call, const char *name) {
    size_t count = 0;
    while (cli_nth_text(call, name, count))
        count++;
    return count;
}

/* Whatever is missing, for lack of an "=" or of memory, the library refuses. */
static void choose_plugins_and_pins(cli_call *call, isonn_program_options *options) {
    options->plugin_count = count_of(call, "plugin");
    options->pin_count = count_of(call, "pin");
    const char **plugins = ISN_REGION_NEW(&call->region, const char *, options->plugin_count);
    isonn_pin *pins = ISN_REGION_NEW(&call->region, isonn_pin, options->pin_count);
    for (size_t i = 0; plugins && i < options->plugin_count; i++)
        plugins[i] = cli_nth_text(call, "plugin", i);
    for (size_t i = 0; pins && i < options->pin_count; i++) {
        const char *text = cli_nth_text(call, "pin", i);
        const char *sign = strrchr(text, '=');
        if (sign)
            pins[i] = (isonn_pin){isn_region_string(&call->region, text, (size_t)(sign - text)),
                                  sign + 1};
    }
    options->plugins = plugins;
    options->pins = pins;
}

isonn_program_options cli_chosen_program_options(cli_call *call) {
    static const char *const backends[] = {"cpu", "reference", "opencl"};
    isonn_program_options options = {
        .struct_size = sizeof(isonn_program_options),
        .backend = backends[cli_choice(call, "backend", 0)],
        .isa = cli_text(call, "isa", NULL),
        .threads = (int)cli_integer(call, "threads", 0),
        .flags = cli_has(call, "float16") ? ISONN_ALLOW_FLOAT16 : 0,
        .device = cli_text(call, "device", NULL),
    };
    choose_plugins_and_pins(call, &options);
    return options;
}

isonn_status cli_compile_model(cli_call *call, const isonn_program_options *options,
                               cli_session *session) {
    isonn_program_options shaped = *options;
    shaped.input_shapes = session->shapes;
    shaped.input_shape_count = session->shapes ? session->input_count : 0;
    shaped.shaped_signature = session->signature;
    const isonn_status status = isonn_program_create(session->model, &shaped, &session->program);
    ISN_TRY(status == ISONN_ERROR_ARGUMENT ? CLI_BAD_USAGE
                                           : status); /* all are the user's options */
    ISN_TRY(cli_defer(call, release_program, session->program));
    const isonn_execution_options chosen = {sizeof chosen, session->signature,
                                            .timeout_ns =
                                                (uint64_t)(cli_real(call, "timeout", 0) * 1e9)};
    ISN_TRY(isonn_execution_create(session->program, &chosen, &session->execution));
    return cli_defer(call, release_execution, session->execution);
}

isonn_status cli_open_session(cli_call *call, const char *path, cli_session *session) {
    const isonn_program_options options = cli_chosen_program_options(call);
    ISN_TRY(cli_load_model(call, path, session));
    return cli_compile_model(call, &options, session);
}

isonn_status cli_choose_output(const cli_call *call, const cli_session *session, size_t *index) {
    const char *name = cli_text(call, "output", NULL);
    *index = 0;
    if (name && isn_model_find_port(session->model, session->graph, true, name, index))
        return ISONN_OK;
    char *end = NULL;
    *index = strtoul(name ? name : "0", &end, 10);
    CLI_REQUIRE_INPUT(*end == '\0' && *index < session->output_count,
                      "%s: has no output \"%s\"; \"isonn info\" lists them", session->path,
                      name ? name : "0");
    return ISONN_OK;
}

isonn_status cli_count_classes(const cli_session *session, size_t index, const cli_array *output,
                               size_t *count) {
    const isn_shape *shape = &output->shape;
    int axis = shape->rank - 1;
    while (axis > 1 && shape->dim[axis] == 1)
        axis--;
    *count = axis < 0 ? 1 : (size_t)shape->dim[axis];
    CLI_REQUIRE_INPUT(output->bytes > 0 &&
                          (axis < 2 || isn_shape_product(shape, 1, axis) == 1 || shape->rank == 3),
                      "%s: output %zu has the shape %s, which is not a score for each class",
                      session->path, index, isn_shape_text(shape).text);
    return ISONN_OK;
}

isonn_status cli_feed(const cli_session *session, size_t index, const cli_array *array) {
    ISN_TRY(isonn_set_input_shape(session->execution, index, array->shape.rank, array->shape.dim));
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
