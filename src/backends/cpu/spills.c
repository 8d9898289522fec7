#include "backends/cpu/spills.h"

#include <string.h>

enum {
    DOT_DEPTH = 4,
    LANES = ISN_SPILL_BYTES / DOT_DEPTH,
    SAMPLED_STEPS = 64,
    /* Byte products are about 37% faster, and a spill costs a little more than a step. */
    MOST_SPILLED_PERCENT = 27
};

typedef int16_t pairs __attribute__((vector_size(16)));
typedef uint16_t pair_bits __attribute__((vector_size(16)));

/* Two products with bytes up to 255 fit 16 bits unless their weights add up to more than 128. */
static bool would_saturate(int sum) {
    return sum < -128 || sum > 128;
}

static int packed_weight(const isn_layer *layer, size_t group, size_t channel, size_t k) {
    const isn_tensor *weights = layer->node->inputs[1];
    if (channel >= layer->view.channels || k >= isn_patch_values(&layer->view))
        return 0;
    const size_t index = isn_weight_index(&layer->view, group, channel, k);
    return (int)isn_load_integer(weights->type, weights->data, index) -
           (weights->type == ISONN_UINT8 ? 128 : 0);
}

bool isn_layer_spills_little(const isn_cpu *cpu, const isn_layer *layer) {
    const size_t steps = isn_divide_up(isn_patch_values(&layer->view), DOT_DEPTH);
    const size_t vectors = isn_divide_up(layer->view.channels, cpu->vectors->lanes);
    const uint64_t total = (uint64_t)layer->view.groups * vectors * steps;
    const size_t samples = (size_t)ISN_MIN(total, SAMPLED_STEPS);
    size_t spilled = 0;
    for (size_t i = 0; i < samples; i++) {
        /* A prime stride that is larger than any count visits each step once. */
        const uint64_t at = i * UINT64_C(4294967311) % total;
        const size_t group = (size_t)(at / steps / vectors);
        bool spills = false;
        for (size_t pair = 0; pair < 2 * LANES && !spills; pair++) {
            const size_t channel = (size_t)(at / steps % vectors) * LANES + pair / 2;
            const size_t k = (size_t)(at % steps) * DOT_DEPTH + pair % 2 * 2;
            spills = would_saturate(packed_weight(layer, group, channel, k) +
                                    packed_weight(layer, group, channel, k + 1));
        }
        spilled += spills;
    }
    return spilled * 100 <= samples * MOST_SPILLED_PERCENT;
}

/* would_saturate() of eight pairs of weights at once. */
static pairs saturating_pairs(const int8_t *weights) {
    pairs both;
    memcpy(&both, weights, sizeof both);
    const pairs sums = ((pairs)((pair_bits)both << 8) >> 8) + (both >> 8);
    return (sums < -128) | (sums > 128);
}

static bool step_spills(const int8_t *weights) {
    const pairs found = saturating_pairs(weights) | saturating_pairs(weights + sizeof found);
    uint64_t words[2];
    memcpy(words, &found, sizeof words);
    return words[0] | words[1];
}

typedef struct spill_lists {
    uint32_t *starts, *offsets; /* `offsets` is NULL while only counting */
    int8_t *weights;
} spill_lists;

static void spill_step(int8_t *step, int8_t *spilled) {
    for (size_t i = 0; i < ISN_SPILL_BYTES; i += 2) {
        spilled[i] = 0;
        spilled[i + 1] = (int8_t)(would_saturate(step[i] + step[i + 1]) ? step[i + 1] : 0);
        step[i + 1] = (int8_t)(step[i + 1] - spilled[i + 1]);
    }
}

static size_t visit_steps(const isn_cpu *cpu, const isn_layer *layer, int8_t *panels,
                          const spill_lists *lists) {
    const size_t steps = isn_divide_up(isn_patch_values(&layer->view), DOT_DEPTH);
    const size_t vectors = isn_divide_up(layer->view.channels, LANES);
    const size_t panel_vectors = cpu->vectors->panel_vectors;
    uint32_t count = 0;
    for (size_t vector = 0; vector < layer->view.groups * vectors; vector++) {
        const size_t in_panel = vector % vectors % panel_vectors;
        const size_t width = ISN_MIN(vectors - (vector % vectors - in_panel), panel_vectors);
        int8_t *step = panels + ((vector - in_panel) * (1 + steps) + in_panel) * ISN_SPILL_BYTES;
        for (size_t i = 0; i < steps; i++) {
            step += width * ISN_SPILL_BYTES;
            if (!step_spills(step))
                continue;
            if (lists->offsets) {
                lists->offsets[count] = (uint32_t)(i * DOT_DEPTH);
                spill_step(step, lists->weights + (size_t)count * ISN_SPILL_BYTES);
            }
            count++;
        }
        lists->starts[vector + 1] = count;
    }
    return count;
}

isonn_status isn_spill_weights(const isn_cpu *cpu, const isn_layer *layer, isn_region *region,
                               isn_packed *packed) {
    const size_t vectors = layer->view.groups * isn_divide_up(layer->view.channels, LANES);
    spill_lists lists = {.starts = ISN_REGION_NEW(region, uint32_t, vectors + 1)};
    if (!lists.starts)
        return ISONN_ERROR_MEMORY;
    const size_t count = visit_steps(cpu, layer, packed->data, &lists);
    if (count == 0)
        return ISONN_OK;
    lists.offsets = ISN_REGION_NEW(region, uint32_t, count);
    lists.weights = isn_region_buffer(region, count * ISN_SPILL_BYTES);
    if (!lists.offsets || !lists.weights)
        return ISONN_ERROR_MEMORY;
    visit_steps(cpu, layer, packed->data, &lists);
    packed->spills = (isn_spills){lists.starts, lists.offsets, lists.weights};
    return ISONN_OK;
}
