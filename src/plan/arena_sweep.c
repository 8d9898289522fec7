#include "plan/arena_sweep.h"

#include "base/checked.h"

enum {
    BIN_COUNT = 64,
    TRIES_PER_BIN = 8
};

/* A stretch of the arena. Free ones are filed in bins by the logarithm of their size. */
typedef struct block {
    uint64_t offset, bytes;
    bool is_free;
    struct block *below, *above;
    struct block *next_in_bin, **link_in_bin;
} block;

typedef struct heap {
    block *bins[BIN_COUNT];
    block *top;
    block *unused; /* each placement takes at most one */
} heap;

static int bin_of(uint64_t bytes) {
    return BIN_COUNT - 1 - __builtin_clzll(bytes);
}

static void file_block(heap *blocks, block *gap) {
    block **bin = &blocks->bins[bin_of(gap->bytes)];
    gap->is_free = true;
    gap->next_in_bin = *bin;
    gap->link_in_bin = bin;
    if (*bin)
        (*bin)->link_in_bin = &gap->next_in_bin;
    *bin = gap;
}

static void unfile_block(block *gap) {
    gap->is_free = false;
    *gap->link_in_bin = gap->next_in_bin;
    if (gap->next_in_bin)
        gap->next_in_bin->link_in_bin = gap->link_in_bin;
}

static block *find_gap(const heap *blocks, uint64_t bytes) {
    for (int bin = bin_of(bytes); bin < BIN_COUNT; bin++) {
        block *gap = blocks->bins[bin];
        for (int tries = 0; gap && tries < TRIES_PER_BIN; tries++, gap = gap->next_in_bin)
            if (gap->bytes >= bytes)
                return gap;
    }
    return blocks->top->is_free ? blocks->top : NULL;
}

static block *add_above(heap *blocks, block *below, uint64_t bytes) {
    block *added = blocks->unused++;
    *added = (block){below->offset + below->bytes, bytes, false, below, below->above};
    *(below->above ? &below->above->below : &blocks->top) = added;
    below->above = added;
    return added;
}

static block *take(heap *blocks, uint64_t bytes) {
    block *gap = find_gap(blocks, bytes);
    if (!gap)
        return add_above(blocks, blocks->top, bytes);
    unfile_block(gap);
    const uint64_t available = gap->bytes; /* too few only at the top, which can grow */
    gap->bytes = bytes;
    if (available > bytes)
        file_block(blocks, add_above(blocks, gap, available - bytes));
    return gap;
}

static void absorb_above(heap *blocks, block *lower) {
    lower->bytes += lower->above->bytes;
    lower->above = lower->above->above;
    *(lower->above ? &lower->above->below : &blocks->top) = lower;
}

static void give_back(heap *blocks, block *freed) {
    if (freed->above && freed->above->is_free) {
        unfile_block(freed->above);
        absorb_above(blocks, freed);
    }
    if (freed->below->is_free) {
        freed = freed->below;
        unfile_block(freed);
        absorb_above(blocks, freed);
    }
    file_block(blocks, freed);
}

isonn_status isn_sweep_arena(const isn_sweep *sweep, isn_region *region, uint64_t *arena_bytes) {
    block *storage = ISN_REGION_NEW(region, block, sweep->count + 1);
    block **held = ISN_REGION_NEW(region, block *, sweep->count);
    if (!storage || !held)
        return ISONN_ERROR_MEMORY;
    /* An empty block that is never free lies at the bottom. */
    heap blocks = {.top = storage, .unused = storage + 1};
    for (size_t begun = 0, ended = 0; begun < sweep->count; begun++) {
        const size_t index = sweep->by_first[begun];
        isn_arena_buffer *buffer = &sweep->buffers[index];
        for (; sweep->buffers[sweep->by_last[ended]].last < buffer->first; ended++)
            if (held[sweep->by_last[ended]])
                give_back(&blocks, held[sweep->by_last[ended]]);
        if (buffer->bytes > 0)
            held[index] = take(&blocks, isn_round_up(buffer->bytes, sweep->alignment));
        buffer->offset = held[index] ? (size_t)held[index]->offset : 0;
    }
    *arena_bytes = blocks.top->offset + blocks.top->bytes;
    return ISONN_OK;
}
