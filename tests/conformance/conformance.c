/* Runs seeded random layers on any back end or plug-in, and compares them with the reference:
 * integers bit for bit, in every rounding mode, and floats within their tolerance.
 *
 *   conformance [--backend NAME] [--device NAME] [--plugin FILE] [--float16] [--seeds N] [KIND...]
 *
 * A node that the back end declines runs on the CPU, so the report says how many layers it took. */
#include "conformance/kinds.h"
#include "runtime/execution.h"
#include "support/test.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_KINDS 64
#define GUARD_BYTES 64
#define GUARD 0xa5
#define FLOAT32_TOLERANCE 1e-3
/* A sum far larger than its clamped output loses most to rounding: of halves, or of int8 steps. */
#define COARSE_TOLERANCE 0.1

static isonn_program_options options = {.struct_size = sizeof options, .threads = 1};
static uint64_t seed_count = 24;
static size_t taken_in_all;
/* Keeps the device open, and its kernels built, from one layer to the next. */
static isonn_program *previous;

static double tolerance_of(const test_layer *layer) {
    const isn_tensor *weights = isn_node_input(layer->graph->first, 1);
    const bool has_dynamic_range = weights && isn_tensor_is_quantized(weights) &&
                                   isn_type_is_float(layer->graph->first->inputs[0]->type);
    return options.flags & ISONN_ALLOW_FLOAT16 || has_dynamic_range ? COARSE_TOLERANCE
                                                                    : FLOAT32_TOLERANCE;
}

static bool is_taken(const isonn_program *program, const isonn_execution *execution) {
    const isn_schedule *schedule = isn_execution_schedule(execution);
    for (size_t i = 0; schedule && i < schedule->step_count; i++)
        if (schedule->steps[i].backend == program->backends[0]->name)
            return true;
    return false;
}

static unsigned char *bind_guarded_output(test_layer *layer, isonn_execution *execution,
                                          size_t index) {
    const size_t bytes = isn_tensor_bytes(layer->graph->outputs[index]);
    unsigned char *memory = isn_region_array(&layer->graph->region, bytes + 2 * GUARD_BYTES, 1);
    assert_non_null(memory);
    memset(memory, GUARD, bytes + 2 * GUARD_BYTES);
    assert_ok(isonn_bind_output(
        execution, index, &(isonn_buffer){sizeof(isonn_buffer), memory + GUARD_BYTES, bytes}));
    return memory + GUARD_BYTES;
}

/* The second run finds what the first left in the arena, and has its outputs somewhere else. */
static void run_twice(test_layer *layer, isonn_execution *execution, const char *who) {
    const isn_graph *graph = layer->graph;
    unsigned char **outputs =
        ISN_REGION_NEW(&layer->graph->region, unsigned char *, graph->output_count);
    for (size_t i = 0; i < graph->input_count; i++)
        assert_ok(isonn_write_input(execution, i, layer->values[graph->inputs[i]->id],
                                    isn_tensor_bytes(graph->inputs[i])));
    for (int run = 0; run < 2; run++) {
        for (size_t i = 0; i < graph->output_count; i++)
            outputs[i] = bind_guarded_output(layer, execution, i);
        assert_ok(isonn_run(execution));
        for (size_t i = 0; i < graph->output_count; i++) {
            layer_check(layer, graph->outputs[i], outputs[i], tolerance_of(layer), who);
            const unsigned char *end = outputs[i] + isn_tensor_bytes(graph->outputs[i]);
            for (int byte = 0; byte < GUARD_BYTES; byte++)
                assert_true(outputs[i][-1 - byte] == GUARD && end[byte] == GUARD);
        }
    }
}

/* A layer of constants alone would be folded before any back end saw it. */
static void make_constants_inputs(test_layer *layer) {
    const isn_node *node = layer->graph->first;
    for (size_t i = 0; i < node->input_count; i++) {
        layer->values[node->inputs[i]->id] = (void *)node->inputs[i]->data;
        node->inputs[i]->data = NULL;
        isn_graph_add_input(layer->graph, node->inputs[i]);
    }
}

static bool check_layer(const test_layer_kind *kind, uint64_t seed) {
    test_layer layer;
    layer_open(&layer, kind, seed);
    if (layer.graph->input_count == 0)
        make_constants_inputs(&layer);
    isonn_model *model = NULL;
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    assert_ok(isn_model_wrap(layer.module, &model));
    assert_ok(isonn_program_create(model, &options, &program));
    isonn_model_release(model);
    isonn_program_release(previous);
    previous = program;
    assert_ok(isonn_execution_create(program, NULL, &execution));
    run_twice(&layer, execution, program->backends[0]->name);
    const bool was_taken = is_taken(program, execution);
    isonn_execution_release(execution);
    return was_taken;
}

static void check_kind(void **state) {
    const test_layer_kind *kind = *state;
    size_t taken = 0;
    for (uint64_t seed = 0; seed < seed_count; seed++)
        taken += check_layer(kind, seed);
    printf("%s: took %zu of %zu layers\n", kind->name, taken, (size_t)seed_count);
    taken_in_all += taken;
}

static bool parse_options(int count, char **arguments) {
    static const struct option known[] = {
        {"backend", required_argument, NULL, 'b'}, {"device", required_argument, NULL, 'd'},
        {"plugin", required_argument, NULL, 'p'},  {"seeds", required_argument, NULL, 's'},
        {"float16", no_argument, NULL, 'h'},       {0}};
    static const char *plugin;
    for (int letter; (letter = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'b': options.backend = optarg; break;
        case 'd': options.device = optarg; break;
        case 'p': plugin = optarg; break;
        case 's': seed_count = strtoull(optarg, NULL, 10); break;
        case 'h': options.flags |= ISONN_ALLOW_FLOAT16; break;
        default: return false;
        }
    }
    options.plugins = &plugin;
    options.plugin_count = plugin != NULL;
    return true;
}

static bool is_wanted(const char *name, char **names, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return count == 0;
}

int main(int count, char **arguments) {
    const test_layer_kind *const tables[] = {weighted_layer_kinds, plain_layer_kinds,
                                             fused_layer_kinds, rare_layer_kinds};
    if (!parse_options(count, arguments))
        return 2;
    static struct CMUnitTest tests[MOST_KINDS];
    size_t used = 0;
    for (size_t i = 0; i < ISN_COUNT_OF(tables); i++)
        for (const test_layer_kind *kind = tables[i]; kind->name; kind++) {
            assert_true(used < MOST_KINDS);
            if (is_wanted(kind->name, arguments + optind, count - optind))
                tests[used++] =
                    (struct CMUnitTest){kind->name, check_kind, .initial_state = (void *)kind};
        }
    if (used < (size_t)(count - optind)) {
        (void)fputs("conformance: one of those is not a kind of layer\n", stderr);
        return 2;
    }
    const int failures = _cmocka_run_group_tests("conformance", tests, used, NULL, NULL);
    isonn_program_release(previous);
    printf("the back end took %zu layers\n", taken_in_all);
    return failures > 0 || taken_in_all == 0;
}
