#include "cli/frame/print.h"
#include "cli/model/describe.h"
#include "formats/source.h"
#include "ir/infer.h"
#include "runtime/segment.h"

#include <string.h>

#define NAME_WIDTH 40

typedef struct placement {
    size_t graph;
    const isn_node *node;
    const char *backend; /* NULL until its shapes are known */
    const char *kernel;  /* NULL unless it is planned */
} placement;

typedef struct check {
    cli_call *call;
    cli_session session;
    const char **problems;
    placement *placements;
    size_t problem_count, placement_count;
} check;

static void release_model(void *model) {
    isonn_model_release(model);
}

static isonn_status add_problem(check *job, const char *text) {
    isn_region *region = &job->call->region;
    job->problems = isn_region_grow(region, job->problems, job->problem_count, sizeof(char *));
    const char *copy = isn_region_string(region, text, strlen(text));
    if (!job->problems || !copy)
        return ISN_OUT_OF_MEMORY();
    job->problems[job->problem_count++] = copy;
    return ISONN_OK;
}

static isonn_status add_placement(check *job, placement placed) {
    job->placements =
        isn_region_grow(&job->call->region, job->placements, job->placement_count, sizeof placed);
    if (!job->placements)
        return ISN_OUT_OF_MEMORY();
    job->placements[job->placement_count++] = placed;
    return ISONN_OK;
}

static isonn_status add_node_problem(check *job, const isn_node *node) {
    isn_fail_at_node(ISONN_ERROR_UNSUPPORTED, node);
    return add_problem(job, isn_error_message());
}

static isonn_status find_import_problems(check *job) {
    cli_session *session = &job->session;
    ISN_TRY(isn_model_create(NULL, session->path, &session->model));
    ISN_TRY(cli_defer(job->call, release_model, session->model));
    isn_module *module = session->model->module;
    const isonn_status status = isn_import_path(session->path, module);
    if (status == ISONN_ERROR_IO)
        return isn_model_report(session->model, status);
    for (size_t i = 0; i < module->problem_count; i++)
        ISN_TRY(add_problem(job, module->problems[i]));
    if (status != ISONN_OK || (module->graph_count == 0 && isn_model_check(session->model))) {
        session->model = NULL; /* nothing more can be learnt from it */
        return add_problem(job, isn_error_message());
    }
    for (size_t i = 0; i < module->graph_count; i++) {
        ISN_FOR_EACH_NODE(node, module->graphs[i]) {
            if (node->op != ISN_OP_CUSTOM)
                continue;
            isn_error_set("is a custom operator, which only an application can supply");
            ISN_TRY(add_node_problem(job, node));
        }
    }
    return ISONN_OK;
}

static isonn_status ask_backends(check *job, isonn_program *program, size_t index,
                                 const isn_graph *graph) {
    ISN_FOR_EACH_NODE(node, graph) {
        isn_backend *backend = NULL;
        if (node->op == ISN_OP_CUSTOM || isn_node_can_be_evaluated(node))
            continue;
        if (node->op == ISN_OP_IF || node->op == ISN_OP_WHILE)
            ISN_TRY(add_placement(job, (placement){index, node, "runtime"}));
        else if (!isn_node_is_static(node))
            ISN_TRY(add_placement(job, (placement){index, node}));
        else if (isn_program_choose_backend(program, node, false, &backend) == ISONN_OK)
            ISN_TRY(add_placement(job, (placement){index, node, backend->name}));
        else
            ISN_TRY(add_node_problem(job, node));
    }
    return ISONN_OK;
}

/* A graph that is planned whole shows its real steps. Of any other, the back ends are asked. */
static isonn_status place_graph(check *job, size_t index) {
    isonn_program *program = job->session.program;
    const isn_graph *graph = program->module->graphs[index];
    const isn_segment *segment = graph->node_count ? program->routines[index].segments[0] : NULL;
    if (!segment || !segment->schedule || segment->end < graph->node_count) {
        if (index == job->session.graph)
            ISN_TRY(cli_trial_graph(job->call, &job->session, program->module, &graph));
        return ask_backends(job, program, index, graph);
    }
    for (size_t i = 0; i < segment->schedule->step_count; i++) {
        const isn_scheduled_step *entry = &segment->schedule->steps[i];
        const isn_node *node = entry->step.node;
        for (size_t k = 0; node && k <= entry->step.fused_nodes; k++) {
            ISN_TRY(add_placement(job, (placement){index, node, entry->backend, entry->step.name}));
            node = entry->step.nodes && k < entry->step.fused_nodes ? entry->step.nodes[k + 1]
                                                                    : node->next;
        }
    }
    return ISONN_OK;
}

/* A model that cannot be compiled borrows the back ends of a program that has no nodes. */
static isonn_status place_what_is_left(check *job, const isonn_program_options *options) {
    cli_session empty = {0};
    isn_graph *graph = NULL;
    ISN_TRY(isn_model_create(NULL, job->session.path, &empty.model));
    ISN_TRY(cli_defer(job->call, release_model, empty.model));
    ISN_TRY(isn_module_add_graph(empty.model->module, &graph));
    ISN_TRY(cli_compile_model(job->call, options, &empty));
    const isn_module *module = job->session.model->module;
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(ask_backends(job, empty.program, i, module->graphs[i]));
    return ISONN_OK;
}

static isonn_status examine(check *job) {
    ISN_TRY(find_import_problems(job));
    cli_session *session = &job->session;
    if (!session->model)
        return ISONN_OK;
    const isonn_program_options options = cli_chosen_program_options(job->call);
    if (job->problem_count > 0)
        return place_what_is_left(job, &options);
    ISN_TRY(cli_describe_model(job->call, session));
    if (cli_compile_model(job->call, &options, session) != ISONN_OK) {
        ISN_TRY(add_problem(job, isn_error_message()));
        return place_what_is_left(job, &options);
    }
    for (size_t i = 0; i < session->program->module->graph_count; i++)
        ISN_TRY(place_graph(job, i));
    return ISONN_OK;
}

static void print_report(const check *job) {
    if (job->placement_count > 0)
        printf("%6s  %-24s %-10s %-26s %s\n", "node", "operator", "back end", "kernel", "name");
    for (size_t i = 0; i < job->placement_count; i++) {
        const placement *placed = &job->placements[i];
        if (placed->graph != (i ? placed[-1].graph : 0))
            printf("graph %zu:\n", placed->graph);
        printf("%6zu  %-24s %-10s %-26s %s\n", placed->node->origin.index,
               cli_name_text(cli_node_operator(placed->node)).text,
               placed->backend ? placed->backend : "?",
               placed->backend ? cli_name_text(placed->kernel).text : "(chosen at run time)",
               cli_short_name_text(cli_node_name(placed->node), NAME_WIDTH).text);
    }
    if (job->placement_count > 0)
        printf("\n");
    for (size_t i = 0; i < job->problem_count; i++)
        printf("problem: %s\n", job->problems[i]);
    if (job->problem_count == 0)
        printf("%s has no problems\n", cli_name_text(job->session.path).text);
}

static void write_report(const check *job) {
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_json_text(json, "model", job->session.path);
    cli_json_array(json, "problems");
    for (size_t i = 0; i < job->problem_count; i++)
        cli_json_text(json, NULL, job->problems[i]);
    cli_json_end(json);
    cli_json_array(json, "nodes");
    for (size_t i = 0; i < job->placement_count; i++) {
        const placement *placed = &job->placements[i];
        cli_json_object(json, NULL);
        cli_json_integer(json, "graph", (int64_t)placed->graph);
        cli_json_integer(json, "node", (int64_t)placed->node->origin.index);
        cli_json_text(json, "op", cli_node_operator(placed->node));
        cli_json_text(json, "name", cli_node_name(placed->node));
        cli_json_text(json, "backend", placed->backend);
        cli_json_text(json, "kernel", placed->kernel);
        cli_json_end(json);
    }
    cli_json_end(json);
    cli_json_end(json);
}

static isonn_status check_model(cli_call *call) {
    check job = {.call = call, .session.path = call->operands[0]};
    ISN_TRY(examine(&job));
    if (cli_has(call, "json"))
        write_report(&job);
    else
        print_report(&job);
    ISN_REQUIRE_VALID(job.problem_count != 1, "%s: %s", job.session.path, job.problems[0]);
    ISN_REQUIRE_VALID(job.problem_count == 0, "%s: has %zu problems", job.session.path,
                      job.problem_count);
    return ISONN_OK;
}

const cli_command cli_check_command = {
    .name = "check",
    .operands = "MODEL",
    .summary = "List all that stops a model from running, and where each node would run",
    .description =
        "Lists every problem of the model at once, and the back end and kernel that each "
        "node would get. Nodes that cost nothing, such as reshapes and constants, are "
        "left out. The exit status is 1 if there is a problem.",
    .examples = "isonn check model.tflite --backend opencl",
    .min_operands = 1,
    .max_operands = 1,
    .options = {cli_json_options, cli_program_options, cli_model_options},
    .run = check_model,
};
