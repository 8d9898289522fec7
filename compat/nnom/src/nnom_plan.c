/* Lays a model's tensors out in one allocation. Those that are never in use together may overlap.
 * Projects size their static buffers for NNoM, so the planning itself takes no memory. */
#include "nnom_internal.h"

/* Whether no other layer reads what lies in this one's input. */
static bool has_input_alone(const nnom_layer_t *layer) {
    for (;;) {
        const nnom_layer_io_t *source = layer->in->hook.io;
        if (source->hook.next)
            return false;
        if (source->type != NNOM_TENSOR_BUF_NULL)
            return true;
        layer = source->owner;
    }
}

static bool changes_values(const nnom_layer_t *layer) {
    return layer->actail || (layer->type >= NNOM_ACTIVATION && layer->type <= NNOM_TANH);
}

static size_t count_blocks(nnom_layer_t *head) {
    size_t count = 0;
    for (nnom_layer_t *layer = head; layer; layer = layer->shortcut) {
        nnom_layer_io_t *output = layer->out;
        if (output->type == NNOM_TENSOR_BUF_NULL && changes_values(layer) &&
            !has_input_alone(layer))
            output->type = NNOM_TENSOR_BUF_TEMP;
        count += (output->type != NNOM_TENSOR_BUF_NULL) + (layer->comp && layer->comp->size);
    }
    return count;
}

static nnom_mem_block_t *begin_block(nnom_mem_block_t *block, size_t size, uint16_t position) {
    *block = (nnom_mem_block_t){NULL, nnom_alignto(size, NNOM_ALIGN), position, position};
    return block;
}

/* What no layer reads is kept for the caller. */
static nnom_status_t find_lifetimes(const nnom_model_t *model) {
    nnom_mem_block_t *next = model->blocks;
    uint16_t position = 0;
    for (nnom_layer_t *layer = model->head; layer; layer = layer->shortcut) {
        ISN_NNOM_REQUIRE(++position < UINT16_MAX, NN_LENGTH_ERROR, "it has over 65534 layers");
        for (nnom_layer_io_t *input = layer->in; input && input->hook.io; input = input->aux) {
            input->mem = input->hook.io->mem;
            input->mem->last = MAX(input->mem->last, position);
        }
        nnom_layer_io_t *output = layer->out;
        output->mem = output->type == NNOM_TENSOR_BUF_NULL
                          ? layer->in->mem
                          : begin_block(next++, tensor_size_byte(output->tensor), position);
        if (!output->hook.io || layer == model->tail)
            output->mem->last = UINT16_MAX;
        if (layer->comp && layer->comp->size)
            layer->comp->mem = begin_block(next++, layer->comp->size, position);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every layer has an input
    model->head->in->mem = model->head->out->mem;
    return NN_SUCCESS;
}

/* Until the arena is there, `blk` is where a block ends, or NULL if it is not placed. */
static size_t end_of(const nnom_mem_block_t *block) {
    return (size_t)(uintptr_t)block->blk;
}

static size_t lowest_end(const nnom_mem_block_t *block, const nnom_mem_block_t *all, size_t count) {
    size_t end = block->size;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (const nnom_mem_block_t *other = all; other < all + count; other++)
            if (other->first <= block->last && block->first <= other->last &&
                end - block->size < end_of(other) && end_of(other) - other->size < end) {
                end = end_of(other) + block->size;
                has_moved = true;
            }
    }
    return end;
}

/* The largest first, each as low as it fits. Returns the size of the arena. */
static size_t place_blocks(nnom_mem_block_t *all, size_t count) {
    size_t total = 0;
    for (size_t placed = 0; placed < count && total <= SIZE_MAX / 4; placed++) {
        nnom_mem_block_t *largest = all;
        for (nnom_mem_block_t *block = all; block < all + count; block++)
            if (largest->blk || (!block->blk && block->size > largest->size))
                largest = block;
        const size_t end = lowest_end(largest, all, count);
        largest->blk = (void *)(uintptr_t)end; // NOLINT(performance-no-int-to-ptr)
        total = MAX(total, end);
    }
    return total;
}

nnom_status_t isn_nnom_plan(nnom_model_t *model) {
    const size_t count = count_blocks(model->head);
    nnom_mem_block_t *blocks = model->blocks = nnom_mem(count * sizeof *blocks);
    if (!blocks)
        return NN_NO_MEMORY;
    ISN_NNOM_TRY(find_lifetimes(model));
    const size_t size = place_blocks(blocks, count);
    ISN_NNOM_REQUIRE(size <= SIZE_MAX / 4, NN_NO_MEMORY, "its tensors are too large");
    char *arena = model->arena = nnom_mem(size);
    if (!arena)
        return NN_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        blocks[i].blk = arena + (end_of(&blocks[i]) - blocks[i].size);
    for (nnom_layer_t *layer = model->head; layer; layer = layer->shortcut)
        layer->out->tensor->p_data = layer->out->mem->blk;
    return NN_SUCCESS;
}
