#include "backends/cpu/cpu.h"

#include "backends/cpu/lowering.h"
#include "base/processor.h"

#include <string.h>
#include <strings.h>

typedef struct tier {
    const char *name;
    unsigned features;
    const isn_vector_kernels *vectors; /* NULL: this build lacks it */
    const isn_dot_kernels *dots;
} tier;

/* Within an architecture, slowest first. */
static const tier tiers[] = {
    {"portable", 0, &isn_portable_vectors, &isn_portable_dots},
#if defined(ISN_HAS_X86_TIERS)
    {"avx2", ISN_FEATURE_AVX2, &isn_avx2_vectors, &isn_avx2_dots},
    {"avxvnni", ISN_FEATURE_AVX_VNNI, &isn_avx2_vectors, &isn_avx_vnni_dots},
#else
    {"avx2"},
    {"avxvnni"},
#endif
#if defined(ISN_HAS_X86_TIERS) && !defined(ISN_WITHOUT_AVX512)
    {"avx512", ISN_FEATURE_AVX512_VNNI, &isn_avx512_vectors, &isn_avx512_dots},
#else
    {"avx512"},
#endif
#if defined(ISN_HAS_NEON_TIER)
    {"neon", ISN_FEATURE_NEON, &isn_neon_vectors, &isn_neon_dots},
#else
    {"neon"},
#endif
#if defined(ISN_HAS_DOTPROD_TIER)
    {"neondot", ISN_FEATURE_NEON_DOT, &isn_neon_vectors, &isn_dotprod_dots},
#else
    {"neondot"},
#endif
#if defined(ISN_HAS_I8MM_TIER)
    {"i8mm", ISN_FEATURE_NEON_DOT | ISN_FEATURE_NEON_I8MM, &isn_neon_vectors, &isn_i8mm_dots},
#else
    {"i8mm"},
#endif
};

static const isn_cpu_op *const groups[] = {
    isn_cpu_conv_ops,   isn_cpu_int16_ops,     isn_cpu_matmul_ops, isn_cpu_binary_ops,
    isn_cpu_unary_ops,  isn_cpu_pool_ops,      isn_cpu_move_ops,   isn_cpu_normalize_ops,
    isn_cpu_resize_ops, isn_cpu_recurrent_ops,
};

static bool can_run(const tier *candidate, unsigned features) {
    return candidate->vectors && (features & candidate->features) == candidate->features;
}

const char *isn_cpu_tier_name(size_t index) {
    const unsigned features = isn_processor_features();
    for (size_t i = 0; i < ISN_COUNT_OF(tiers); i++)
        if (can_run(&tiers[i], features) && index-- == 0)
            return tiers[i].name;
    return NULL;
}

static isonn_status choose_tier(const char *highest, const tier **chosen) {
    const unsigned features = isn_processor_features();
    char names[128] = "";
    for (size_t i = 0; i < ISN_COUNT_OF(tiers); i++) {
        if (can_run(&tiers[i], features))
            *chosen = &tiers[i];
        if (highest && strcasecmp(highest, tiers[i].name) == 0) {
            *chosen = tiers[i].vectors ? *chosen : &tiers[0];
            return ISONN_OK;
        }
        strncat(names, i ? ", " : "", sizeof names - strlen(names) - 1);
        strncat(names, tiers[i].name, sizeof names - strlen(names) - 1);
    }
    ISN_REQUIRE(!highest, ISONN_ERROR_ARGUMENT,
                "unknown instruction set \"%s\"; the choices are %s", highest, names);
    return ISONN_OK;
}

static bool has_empty_tensor(const isn_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] && isn_tensor_elements(node->inputs[i]) == 0 &&
            !(i < 32 && node->def->shape_inputs >> i & 1))
            return true;
    for (size_t i = 0; i < node->output_count; i++)
        if (isn_tensor_elements(node->outputs[i]) == 0)
            return true;
    return false;
}

static const isn_cpu_op *find_op(const isn_node *node) {
    if (has_empty_tensor(node))
        return NULL;
    for (size_t group = 0; group < ISN_COUNT_OF(groups); group++)
        for (const isn_cpu_op *row = groups[group]; row->lower; row++)
            if (row->op == node->op && row->supports(node))
                return row;
    return NULL;
}

static isn_support supports(const isn_backend *backend, const isn_node *node) {
    (void)backend;
    if (!find_op(node))
        return ISN_SUPPORT_NONE;
    return isn_type_is_float(node->outputs[0]->type) ? ISN_SUPPORT_APPROXIMATE : ISN_SUPPORT_EXACT;
}

static bool can_take_addend(const isn_node *node, const isn_node *user) {
    return (node->op == ISN_OP_CONV || node->op == ISN_OP_FULLY_CONNECTED) &&
           user->op == ISN_OP_ADD && isn_cpu_is_f32(node->outputs[0]) &&
           isn_tensor_sole_user(node->outputs[0]) == user;
}

/* A layer takes over the ADD that follows it, so it waits for a few nodes that make the addend. */
static void bring_layers_to_their_adds(const isn_node **nodes, size_t count) {
    const size_t farthest = 4;
    for (size_t add = 1; add < count; add++) {
        for (size_t back = 1; back <= ISN_MIN(add, farthest); back++) {
            const isn_node *layer = nodes[add - back];
            if (!can_take_addend(layer, nodes[add]))
                continue;
            memmove(nodes + add - back, nodes + add - back + 1, (back - 1) * sizeof *nodes);
            nodes[add - 1] = layer;
            break;
        }
    }
}

static isonn_status lower(isn_backend *backend, const isn_partition *given,
                          isn_schedule *schedule) {
    const isn_node **nodes = isn_region_copy(isn_schedule_region(schedule), given->nodes,
                                             given->node_count * sizeof *nodes);
    if (!nodes)
        return ISONN_ERROR_MEMORY;
    bring_layers_to_their_adds(nodes, given->node_count);
    isn_partition reordered = *given;
    reordered.nodes = nodes;
    const isn_partition *partition = &reordered;
    isn_lowering lowering = {.cpu = (isn_cpu *)backend,
                             .partition = partition,
                             .schedule = schedule,
                             .region = isn_schedule_region(schedule)};
    for (; lowering.position < partition->node_count;
         lowering.position += 1 + lowering.fused_nodes) {
        lowering.node = partition->nodes[lowering.position];
        lowering.fused_nodes = 0;
        const isonn_status status = find_op(lowering.node)->lower(&lowering);
        if (status != ISONN_OK)
            return isn_fail_at_node(status, lowering.node);
    }
    return ISONN_OK;
}

static void destroy(isn_backend *backend) {
    isn_cpu *cpu = (isn_cpu *)backend;
    isn_region_clear(&cpu->weights.region);
    isn_release(cpu->options.allocator, cpu);
}

isonn_status isn_cpu_backend_create(const isn_backend_options *options, isn_backend **backend) {
    const tier *chosen = &tiers[0];
    ISN_TRY(choose_tier(options->isa, &chosen));
    isn_cpu *cpu = isn_allocate(options->allocator, sizeof *cpu);
    if (!cpu)
        return ISONN_ERROR_MEMORY;
    *cpu =
        (isn_cpu){.base = {.name = "cpu", .supports = supports, .lower = lower, .destroy = destroy},
                  .options = *options,
                  .vectors = chosen->vectors,
                  .dots = chosen->dots,
                  .weights = {.region = {.allocator = options->allocator,
                                         .may_grow_large = !options->save_memory}}};
    cpu->options.threads = ISN_MAX(options->threads, 1);
    *backend = &cpu->base;
    return ISONN_OK;
}
