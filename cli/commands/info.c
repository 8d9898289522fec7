#include "base/sort.h"
#include "cli/frame/print.h"
#include "cli/model/describe.h"
#include "cli/model/inputs.h"
#include "ir/print.h"
#include "runtime/program.h"

#include <string.h>

typedef struct operator_use {
    const char *name;
    size_t count;
    double multiply_adds;
} operator_use;

typedef struct facts {
    operator_use *operators;
    uint32_t *order; /* of the operators, the most work first */
    size_t operator_count;
    operator_use total;
    size_t parameters, constant_bytes;
    bool is_compiled;
    size_t arena_bytes, state_bytes;
} facts;

static isonn_status count_operators(cli_call *call, const isn_graph *graph, facts *found) {
    ISN_FOR_EACH_NODE(node, graph) {
        const char *name = cli_node_operator(node);
        size_t i = 0;
        while (i < found->operator_count && strcmp(found->operators[i].name, name) != 0)
            i++;
        if (i == found->operator_count) {
            found->operators =
                isn_region_grow(&call->region, found->operators, i, sizeof(operator_use));
            if (!found->operators)
                return ISN_OUT_OF_MEMORY();
            found->operators[found->operator_count++] = (operator_use){name};
        }
        /* Nodes that were composed from one operator of the file count as one. */
        const isn_node *before = node->previous;
        const bool is_new = !before || before->origin.index != node->origin.index ||
                            strcmp(cli_node_operator(before), name) != 0;
        found->operators[i].count += is_new;
        found->total.count += is_new;
        found->operators[i].multiply_adds += cli_node_multiply_adds(node);
        found->total.multiply_adds += cli_node_multiply_adds(node);
    }
    for (size_t i = 0; i < graph->tensor_count; i++) {
        const isn_tensor *tensor = graph->tensors[i];
        if (isn_tensor_is_constant(tensor) && tensor->uses) {
            found->parameters += isn_tensor_elements(tensor);
            found->constant_bytes += isn_tensor_bytes(tensor);
        }
    }
    return ISONN_OK;
}

static int compare_operators(const void *operators, uint32_t a, uint32_t b) {
    const operator_use *first = (const operator_use *)operators + a;
    const operator_use *second = (const operator_use *)operators + b;
    if (first->multiply_adds != second->multiply_adds)
        return first->multiply_adds > second->multiply_adds ? -1 : 1;
    return (first->count < second->count) - (first->count > second->count);
}

static isonn_status measure_memory(cli_call *call, cli_session *session, facts *found) {
    session->shapes = ISN_REGION_NEW(&call->region, isonn_shape, session->input_count);
    if (!session->shapes)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < session->input_count; i++) {
        const isn_shape shape = cli_trial_shape(session, i);
        session->shapes[i].rank = shape.rank;
        memcpy(session->shapes[i].dim, shape.dim, sizeof shape.dim);
    }
    const isonn_program_options options = cli_chosen_program_options(call);
    isonn_status status = cli_compile_model(call, &options, session);
    if (status == ISONN_OK)
        status = isn_program_plan_entry(session->program, session->graph, &found->arena_bytes);
    found->is_compiled = status == ISONN_OK;
    if (found->is_compiled)
        found->state_bytes = session->program->state_bytes;
    else if (status != CLI_BAD_USAGE)
        cli_note("the memory of a run is unknown: %s", isn_error_message());
    return status == CLI_BAD_USAGE ? status : ISONN_OK;
}

static isonn_status gather_facts(cli_call *call, cli_session *session, facts *found) {
    const isn_module *module = session->model->module;
    const isn_graph *trial = NULL;
    ISN_TRY(cli_trial_graph(call, session, module, &trial));
    for (size_t i = 0; i < module->graph_count; i++)
        ISN_TRY(count_operators(call, i == session->graph ? trial : module->graphs[i], found));
    for (size_t i = 0; session->shapes && i < session->output_count; i++)
        session->outputs[i] = isn_describe(trial->outputs[i], &trial->outputs[i]->shape);
    const size_t count = found->operator_count;
    found->order = ISN_REGION_NEW(&call->region, uint32_t, 2 * count);
    if (!found->order)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++)
        found->order[i] = (uint32_t)i;
    isn_sort(found->order, found->order + count, count, compare_operators, found->operators);

    return measure_memory(call, session, found);
}

static void print_tensor(const char *role, size_t index, const isonn_tensor_info *info) {
    const isn_shape shape = cli_info_shape(info);
    printf("%s %zu \"%s\": %s %s", role, index, cli_name_text(info->name).text,
           isn_type_name(info->type), isn_shape_text(&shape).text);
    if (info->scale_count == 1)
        printf(", scale %.9g, zero point %d", info->scales[0], (int)info->zero_points[0]);
    else if (info->scale_count > 1)
        printf(", %zu scales along axis %d", info->scale_count, info->scale_axis);
    printf("\n");
}

static void print_operator(const operator_use *use) {
    printf("%-30s %6zu", cli_name_text(use->name).text, use->count);
    if (use->multiply_adds > 0)
        printf(" %14s", cli_count_text(use->multiply_adds).text);
    printf("\n");
}

static void print_facts(const cli_session *session, facts *found) {
    const isn_module *module = session->model->module;
    printf("%s: %s, %zu graph%s\n\n", cli_name_text(session->path).text, module->format,
           module->graph_count, cli_plural(module->graph_count));
    for (size_t i = 0; i < session->input_count; i++)
        print_tensor("input", i, &session->inputs[i].info);
    for (size_t i = 0; i < session->output_count; i++)
        print_tensor("output", i, &session->outputs[i]);
    for (size_t i = 0; i < module->signature_count; i++)
        printf("signature \"%s\"\n", cli_name_text(module->signatures[i].name).text);
    for (size_t i = 0; i < module->metadata_count; i++)
        printf("metadata \"%s\": %s\n", cli_name_text(module->metadata[i].name).text,
               cli_bytes_text((double)module->metadata[i].size).text);
    printf("\n%-30s %6s %14s\n", "operator", "count", "multiply-adds");
    for (size_t i = 0; i < found->operator_count; i++)
        print_operator(&found->operators[found->order[i]]);
    found->total.name = "total";
    print_operator(&found->total);
    printf("\nmemory\n  weights %10s  (%s values)\n",
           cli_bytes_text((double)found->constant_bytes).text,
           cli_count_text((double)found->parameters).text);
    if (found->is_compiled)
        printf("  arena   %10s  (for each execution)\n",
               cli_bytes_text((double)found->arena_bytes).text);
    if (found->state_bytes > 0)
        printf("  state   %10s\n", cli_bytes_text((double)found->state_bytes).text);
}

static void write_facts(const cli_session *session, const facts *found) {
    const isn_module *module = session->model->module;
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_json_text(json, "model", session->path);
    cli_json_text(json, "format", module->format);
    cli_json_integer(json, "graphs", (int64_t)module->graph_count);
    for (int is_output = 0; is_output < 2; is_output++) {
        cli_json_array(json, is_output ? "outputs" : "inputs");
        for (size_t i = 0; i < (is_output ? session->output_count : session->input_count); i++) {
            cli_json_object(json, NULL);
            cli_describe_tensor(json, is_output ? &session->outputs[i] : &session->inputs[i].info);
            cli_json_end(json);
        }
        cli_json_end(json);
    }
    cli_json_array(json, "signatures");
    for (size_t i = 0; i < module->signature_count; i++)
        cli_json_text(json, NULL, module->signatures[i].name);
    cli_json_end(json);
    cli_json_array(json, "metadata");
    for (size_t i = 0; i < module->metadata_count; i++)
        cli_json_text(json, NULL, module->metadata[i].name);
    cli_json_end(json);
    cli_json_array(json, "operators");
    for (size_t i = 0; i < found->operator_count; i++) {
        const operator_use *use = &found->operators[found->order[i]];
        cli_json_object(json, NULL);
        cli_json_text(json, "op", use->name);
        cli_json_integer(json, "count", (int64_t)use->count);
        cli_json_real(json, "multiply_adds", use->multiply_adds);
        cli_json_end(json);
    }
    cli_json_end(json);
    cli_json_real(json, "multiply_adds", found->total.multiply_adds);
    cli_json_integer(json, "parameters", (int64_t)found->parameters);
    cli_json_integer(json, "weight_bytes", (int64_t)found->constant_bytes);
    if (found->is_compiled) {
        cli_json_integer(json, "arena_bytes", (int64_t)found->arena_bytes);
        cli_json_integer(json, "state_bytes", (int64_t)found->state_bytes);
    }
    cli_json_end(json);
}

static isonn_status show_info(cli_call *call) {
    CLI_REQUIRE_USAGE(!cli_has(call, "graph") || !cli_has(call, "json"),
                      "--graph has no JSON form");
    cli_session session;
    ISN_TRY(cli_load_model(call, call->operands[0], &session));
    if (cli_has(call, "graph")) {
        isn_print_module(session.model->module, isn_write_to_file, stdout);
        return ISONN_OK;
    }
    facts found = {0};
    ISN_TRY(gather_facts(call, &session, &found));
    if (cli_has(call, "json"))
        write_facts(&session, &found);
    else
        print_facts(&session, &found);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"graph", CLI_FLAG, NULL, "Print every node instead, as isonn has read it"},
    {0},
};

const cli_command cli_info_command = {
    .name = "info",
    .operands = "MODEL",
    .summary = "Describe a model: its inputs, outputs, operators and memory",
    .description = "Prints the model's inputs and outputs with their quantization, its operators "
                   "with their multiply-adds, and the memory that it takes.",
    .examples = "isonn info model.onnx --shape 1,3,480,640",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, cli_json_options, cli_program_options, cli_model_options},
    .run = show_info,
};
