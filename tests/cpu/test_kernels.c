/* Every CPU kernel, of every tier that this processor runs, against the reference.
 *
 * The steps are run here, not by the runtime: each buffer ends at a page that cannot be touched and
 * has guard bytes before it, scratch starts as rubbish, and rows run in random pieces, last first.
 * `test_kernels KIND SEEDS` runs more seeds of some kinds. */
#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "plan/layout.h"
#include "support/layers.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GUARD_BYTES = 256,
    GUARD = 0xa5,
    MOST_KINDS = 64,
    MOST_SLOTS = 16
};

/* A sum of hundreds of products may be far larger than the clamped output that it is measured by.
 */
static double tolerance_of(const isn_graph *graph) {
    const isn_op op = graph->first->op;
    return op == ISN_OP_CONV || op == ISN_OP_TRANSPOSE_CONV || op == ISN_OP_FULLY_CONNECTED ||
                   op == ISN_OP_LSTM || op == ISN_OP_GRU
               ? 5e-4
               : 1e-5;
}

static uint64_t seed_count = 96;

typedef struct guarded {
    uint8_t *pages, *data;
    size_t mapped;
} guarded;

static guarded guarded_open(size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    guarded buffer = {.mapped = isn_round_up(bytes + GUARD_BYTES, page) + page};
    buffer.pages =
        mmap(NULL, buffer.mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(buffer.pages != MAP_FAILED);
    assert_int_equal(mprotect(buffer.pages + buffer.mapped - page, page, PROT_NONE), 0);
    buffer.data = buffer.pages + buffer.mapped - page - bytes;
    memset(buffer.data - GUARD_BYTES, GUARD, GUARD_BYTES);
    memset(buffer.data, 0xff, bytes);
    return buffer;
}

static void guarded_close(guarded buffer) {
    for (size_t i = 1; i <= GUARD_BYTES; i++)
        if (*(buffer.data - i) != GUARD)
            fail_msg("a kernel wrote %zu bytes before a buffer", i);
    munmap(buffer.pages, buffer.mapped);
}

static uint8_t *address_of(isn_schedule *schedule, const guarded *buffers, isn_buffer_id id) {
    if (id == ISN_NO_BUFFER)
        return NULL;
    const isn_buffer_id host = isn_schedule_host(schedule, id)->host;
    return buffers[host].data + (host == id ? 0 : schedule->buffers[id].offset);
}

static void run_step(test_layer *layer, isn_schedule *schedule, const guarded *buffers,
                     const isn_step *step) {
    void *pointers[MOST_SLOTS];
    assert_in_range(step->slot_count, 1, MOST_SLOTS);
    for (size_t i = 0; i < step->slot_count; i++) {
        uint8_t *start = address_of(schedule, buffers, step->slots[i].buffer);
        pointers[i] = start ? start + step->slots[i].offset : NULL;
    }
    const guarded scratch = guarded_open(isn_round_up(step->scratch_bytes, ISN_ALIGNMENT));
    for (size_t end = step->rows, begin; end > 0; end = begin) {
        begin = layer_one_in(layer, 2) ? 0 : (size_t)layer_int(layer, 0, (int32_t)end - 1);
        assert_int_equal(
            step->kernel(step->params, &(isn_call){pointers, scratch.data, begin, end}), 0);
    }
    guarded_close(scratch);
}

static void run_schedule(test_layer *layer, isn_schedule *schedule, const char *tier) {
    const isn_graph *graph = layer->graph;
    guarded *buffers = ISN_REGION_NEW(&schedule->region, guarded, schedule->buffer_count);
    for (size_t i = 0; i < schedule->buffer_count; i++) {
        const isn_buffer *buffer = &schedule->buffers[i];
        buffers[i] = guarded_open(buffer->bytes);
        if (buffer->data || (buffer->tensor && buffer->tensor->is_input))
            memcpy(buffers[i].data, buffer->data ? buffer->data : layer->values[buffer->tensor->id],
                   buffer->bytes);
    }
    for (size_t i = 0; i < schedule->step_count; i++)
        run_step(layer, schedule, buffers, &schedule->steps[i].step);
    for (size_t i = 0; i < graph->output_count; i++) {
        const isn_buffer_id id = isn_schedule_tensor(schedule, graph->outputs[i]);
        layer_check(layer, graph->outputs[i], address_of(schedule, buffers, id),
                    tolerance_of(graph), tier);
    }
    for (size_t i = 0; i < schedule->buffer_count; i++)
        guarded_close(buffers[i]);
}

/* Returns false if the tier leaves one of the layer's nodes to the reference. */
static bool check_tier(test_layer *layer, const char *tier) {
    isn_graph *graph = layer->graph;
    const isn_backend_options options = {.evaluate = isn_reference_evaluate,
                                         .threads = layer_int(layer, 1, 4),
                                         .isa = tier,
                                         .cache_bytes = layer->seed % 4 == 0 ? 0 : 1024};
    isn_backend *backend;
    assert_ok(isn_cpu_backend_create(&options, &backend));
    const isn_node **nodes = ISN_REGION_NEW(&graph->region, const isn_node *, graph->node_count);
    bool *escapes = ISN_REGION_NEW(&graph->region, bool, graph->tensor_count);
    bool *is_lasting = ISN_REGION_NEW(&graph->region, bool, graph->tensor_count);
    for (size_t i = 0; i < graph->tensor_count; i++) {
        escapes[i] = graph->tensors[i]->is_output;
        is_lasting[i] = layer->seed % 7 != 0;
    }
    size_t count = 0;
    ISN_FOR_EACH_NODE(node, graph)
        if (backend->supports(backend, node) != ISN_SUPPORT_NONE)
            nodes[count++] = node;
    if (count == graph->node_count) {
        isn_schedule *schedule = isn_schedule_create(graph, options.threads);
        assert_ok(backend->lower(
            backend, &(isn_partition){graph, nodes, count, escapes, is_lasting}, schedule));
        run_schedule(layer, schedule, tier);
        isn_schedule_destroy(schedule);
    }
    backend->destroy(backend);
    return count == graph->node_count;
}

static void matches_the_reference(void **state) {
    uint64_t tuned = 0;
    for (uint64_t seed = 0; seed < seed_count; seed++) {
        test_layer layer;
        layer_open(&layer, *state, seed);
        tuned += check_tier(&layer, isn_cpu_tier_name(0));
        for (size_t tier = 1; isn_cpu_tier_name(tier); tier++)
            check_tier(&layer, isn_cpu_tier_name(tier));
        layer_close(&layer);
    }
    assert_in_range(tuned, seed_count / 5 + 1, seed_count);
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (argc > 2)
        seed_count = strtoull(argv[2], NULL, 10);
    for (size_t tier = 0; isn_cpu_tier_name(tier); tier++)
        print_message("tier %s is tested; any tier not listed is skipped\n",
                      isn_cpu_tier_name(tier));
    const test_layer_kind *const groups[] = {weighted_layer_kinds, mobile_layer_kinds,
                                             plain_layer_kinds};
    struct CMUnitTest tests[MOST_KINDS];
    size_t count = 0;
    for (size_t group = 0; group < ISN_COUNT_OF(groups); group++)
        for (const test_layer_kind *kind = groups[group]; kind->name; kind++)
            tests[count++] =
                (struct CMUnitTest){kind->name, matches_the_reference, NULL, NULL, (void *)kind};
    return _cmocka_run_group_tests("kernels", tests, count, NULL, NULL);
}
