/* Places buffers one by one, each as low as those already placed allow, and tries several orders.
 * That costs time for each pair of buffers that are alive together, so where such pairs are too
 * many, one sweep over the steps does the job. */
#include "plan/arena.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/sort.h"
#include "plan/arena_sweep.h"

#include <string.h>

enum {
    MAX_PAIRS = 1 << 18,
    MAX_PAIRS_PER_BUFFER = 32,
    SEARCH_BUDGET = 1 << 22 /* buffers and pairs visited */
};

typedef enum order_kind {
    LARGEST_FIRST,
    MOST_CROWDED_FIRST,
    LATEST_FIRST,
    EARLIEST_FIRST,
    ORDER_KIND_COUNT
} order_kind;

/* A buffer's sort key; or the offsets [key, value) that a buffer may not take. */
typedef struct entry {
    uint64_t key, value;
} entry;

typedef struct planner {
    isn_arena_buffer *buffers;
    size_t count, alignment;
    isn_region region;
    entry *entries;
    uint32_t *by_first, *by_last, *sorted, *spare;
    size_t *neighbours_begin, *neighbours; /* of each buffer: those alive with it */
    uint64_t *crowd;                       /* the bytes alive as each buffer begins */
    uint64_t *offsets;
    uint32_t *order, *best_order;
    uint64_t lower_bound, best;
} planner;

#define UNPLACED UINT64_MAX

static uint64_t aligned(const planner *plan, uint64_t bytes) {
    return (bytes + plan->alignment - 1) & ~(uint64_t)(plan->alignment - 1);
}

static uint64_t size_of(const planner *plan, size_t index) {
    return aligned(plan, plan->buffers[index].bytes);
}

static int compare_keys(const void *entries, uint32_t a, uint32_t b) {
    const entry *keyed = entries;
    return (keyed[a].key > keyed[b].key) - (keyed[a].key < keyed[b].key);
}

/* Lists the first `count` entries by their keys. */
static void sort_entries(const planner *plan, size_t count, uint32_t *order) {
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    isn_sort(order, plan->spare, count, compare_keys, plan->entries);
}

/* How far above `lower`'s start `upper` may start. */
static uint64_t clearance(const planner *plan, size_t lower, size_t upper) {
    const isn_arena_buffer *buffer = &plan->buffers[lower];
    const bool may_overlap = buffer->may_overlap && buffer->input == upper;
    return aligned(plan, may_overlap ? ISN_MIN(buffer->lead, buffer->bytes) : buffer->bytes);
}

/* The most bytes that a buffer can share with its input. */
static uint64_t possible_saving(const planner *plan, size_t index) {
    const isn_arena_buffer *buffer = &plan->buffers[index];
    if (!buffer->may_overlap)
        return 0;
    return ISN_MIN(size_of(plan, index) - clearance(plan, index, buffer->input),
                   size_of(plan, buffer->input));
}

/* Finds each buffer's crowd and the lower bound. Returns the number of pairs alive together. */
static uint64_t survey(planner *plan) {
    uint64_t pairs = 0;
    uint64_t alive_bytes = 0;
    for (size_t begun = 0, ended = 0; begun < plan->count;) {
        const size_t step = plan->buffers[plan->by_first[begun]].first;
        for (; plan->buffers[plan->by_last[ended]].last < step; ended++)
            alive_bytes -= size_of(plan, plan->by_last[ended]);
        const size_t batch = begun;
        uint64_t saving = 0;
        for (; begun < plan->count && plan->buffers[plan->by_first[begun]].first == step; begun++) {
            pairs += begun - ended;
            alive_bytes += size_of(plan, plan->by_first[begun]);
            saving += possible_saving(plan, plan->by_first[begun]);
        }
        for (size_t i = batch; i < begun; i++)
            plan->crowd[plan->by_first[i]] = alive_bytes - saving;
        plan->lower_bound = ISN_MAX(plan->lower_bound, alive_bytes - saving);
    }
    return pairs;
}

/* The first round counts, leaving each list's end; the second fills the lists from there down. */
static void find_neighbours(const planner *plan) {
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < plan->count; i++) {
            const size_t a = plan->by_first[i];
            for (size_t j = i + 1; j < plan->count; j++) {
                const size_t b = plan->by_first[j];
                if (plan->buffers[b].first > plan->buffers[a].last)
                    break;
                if (round == 0) {
                    plan->neighbours_begin[a]++;
                    plan->neighbours_begin[b]++;
                } else {
                    plan->neighbours[--plan->neighbours_begin[a]] = b;
                    plan->neighbours[--plan->neighbours_begin[b]] = a;
                }
            }
        }
        for (size_t i = 1; round == 0 && i <= plan->count; i++)
            plan->neighbours_begin[i] += plan->neighbours_begin[i - 1];
    }
}

static uint64_t lowest_offset(const planner *plan, size_t index) {
    size_t count = 0;
    for (size_t i = plan->neighbours_begin[index]; i < plan->neighbours_begin[index + 1]; i++) {
        const size_t other = plan->neighbours[i];
        const uint64_t start = plan->offsets[other];
        if (start == UNPLACED || plan->buffers[other].bytes == 0)
            continue;
        const uint64_t below = clearance(plan, index, other);
        plan->entries[count++] =
            (entry){start >= below ? start - below + 1 : 0, start + clearance(plan, other, index)};
    }
    sort_entries(plan, count, plan->sorted);
    uint64_t offset = 0;
    for (size_t i = 0; i < count && plan->entries[plan->sorted[i]].key <= offset; i++)
        offset = ISN_MAX(offset, plan->entries[plan->sorted[i]].value);
    return offset;
}

/* Places the buffers in `order`, and keeps the result if it is no worse than the best. */
static void try_order(planner *plan) {
    for (size_t i = 0; i < plan->count; i++)
        plan->offsets[i] = UNPLACED;
    uint64_t height = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const size_t index = plan->order[i];
        plan->offsets[index] = plan->buffers[index].bytes ? lowest_offset(plan, index) : 0;
        height = ISN_MAX(height, plan->offsets[index] + size_of(plan, index));
        if (height > plan->best)
            return;
    }
    plan->best = height;
    memcpy(plan->best_order, plan->order, plan->count * sizeof *plan->order);
    for (size_t i = 0; i < plan->count; i++)
        plan->buffers[i].offset = (size_t)plan->offsets[i];
}

static uint64_t order_key(const planner *plan, order_kind kind, size_t index) {
    const isn_arena_buffer *buffer = &plan->buffers[index];
    uint64_t crowd = plan->crowd[index];
    switch (kind) {
    case LARGEST_FIRST: return ~(uint64_t)buffer->bytes;
    case LATEST_FIRST: return ~(uint64_t)buffer->first;
    case EARLIEST_FIRST: return buffer->first;
    default:
        for (size_t i = plan->neighbours_begin[index]; i < plan->neighbours_begin[index + 1]; i++)
            if (plan->buffers[plan->neighbours[i]].first > buffer->first)
                crowd = ISN_MAX(crowd, plan->crowd[plan->neighbours[i]]);
        return ~crowd;
    }
}

static size_t next_random(uint32_t *state, size_t limit) {
    *state = *state * 1664525U + 1013904223U;
    return (*state >> 8) % limit;
}

/* Takes the best order, and moves one buffer forward: one that reaches the top, or any. */
static void vary_order(const planner *plan, uint32_t *random) {
    memcpy(plan->order, plan->best_order, plan->count * sizeof *plan->order);
    size_t from = next_random(random, plan->count);
    if (next_random(random, 2))
        while (plan->buffers[plan->order[from]].offset + size_of(plan, plan->order[from]) !=
               plan->best)
            from = (from + 1) % plan->count;
    const size_t to = next_random(random, from + 1);
    const uint32_t moving = plan->order[from];
    memmove(plan->order + to + 1, plan->order + to, (from - to) * sizeof *plan->order);
    plan->order[to] = moving;
}

static isonn_status search(planner *plan, size_t pairs, size_t rounds) {
    plan->neighbours_begin = ISN_REGION_NEW(&plan->region, size_t, plan->count + 1);
    plan->neighbours = ISN_REGION_NEW(&plan->region, size_t, 2 * pairs);
    plan->offsets = ISN_REGION_NEW(&plan->region, uint64_t, plan->count);
    plan->order = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    plan->best_order = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    if (!plan->neighbours_begin || !plan->neighbours || !plan->offsets || !plan->order ||
        !plan->best_order)
        return ISONN_ERROR_MEMORY;
    find_neighbours(plan);
    plan->best = UINT64_MAX;
    for (int kind = 0; kind < ORDER_KIND_COUNT && plan->best > plan->lower_bound; kind++) {
        for (size_t i = 0; i < plan->count; i++)
            plan->entries[i].key = order_key(plan, (order_kind)kind, i);
        sort_entries(plan, plan->count, plan->order);
        try_order(plan);
    }
    rounds = ISN_MIN(rounds, SEARCH_BUDGET / ISN_MAX(plan->count + pairs, 1));
    uint32_t random = 1;
    for (size_t round = 0; round < rounds && plan->best > plan->lower_bound; round++) {
        vary_order(plan, &random);
        try_order(plan);
    }
    return ISONN_OK;
}

static isonn_status plan_buffers(planner *plan, size_t rounds) {
    plan->entries = ISN_REGION_NEW(&plan->region, entry, plan->count);
    plan->by_first = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    plan->by_last = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    plan->crowd = ISN_REGION_NEW(&plan->region, uint64_t, plan->count);
    plan->sorted = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    plan->spare = ISN_REGION_NEW(&plan->region, uint32_t, plan->count);
    if (!plan->entries || !plan->by_first || !plan->by_last || !plan->crowd || !plan->sorted ||
        !plan->spare)
        return ISONN_ERROR_MEMORY;
    for (size_t i = 0; i < plan->count; i++)
        plan->entries[i].key = plan->buffers[i].first;
    sort_entries(plan, plan->count, plan->by_first);
    for (size_t i = 0; i < plan->count; i++)
        plan->entries[i].key = plan->buffers[i].last;
    sort_entries(plan, plan->count, plan->by_last);
    const uint64_t pairs = survey(plan);
    if (pairs <= MAX_PAIRS + (uint64_t)plan->count * MAX_PAIRS_PER_BUFFER)
        return search(plan, (size_t)pairs, rounds);
    return isn_sweep_arena(
        &(isn_sweep){plan->buffers, plan->count, plan->alignment, plan->by_first, plan->by_last},
        &plan->region, &plan->best);
}

isonn_status isn_plan_arena(isn_arena_buffer *buffers, size_t count,
                            const isn_arena_options *options, size_t *arena_bytes) {
    *arena_bytes = 0;
    if (count == 0)
        return ISONN_OK;
    ISN_REQUIRE(count < INT32_MAX, ISONN_ERROR_LIMIT, "there are too many buffers");
    planner plan = {buffers, count, options->alignment, {.allocator = options->allocator}};
    const isonn_status status = plan_buffers(&plan, options->search_rounds);
    isn_region_clear(&plan.region);
    ISN_TRY(status);
    ISN_REQUIRE(plan.best <= PTRDIFF_MAX, ISONN_ERROR_LIMIT,
                "the arena is too large for this address space");
    *arena_bytes = (size_t)plan.best;
    return ISONN_OK;
}
