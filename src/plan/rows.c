/* Cuts the tasks into chains for a falling series of memory budgets, places each cut with the arena
 * planner, and takes the best. Overlaps walk a series of outputs down through the arena, so a cut
 * may also move an input up before it is consumed. */
#include "plan/rows.h"

#include "base/checked.h"
#include "base/error.h"
#include "plan/arena.h"
#include "plan/chain.h"

#include <string.h>

#define WIDEST_BAND 16
#define MOST_BANDS 512
#define BUDGET_STEP 32 /* each budget is less than the last by this part of it */
#define SEARCH_ROUNDS 200
#define MOST_MOVE_TRIALS 64
#define TIME_WEIGHT 10

typedef struct option {
    isn_chain chain;
    size_t peak;
} option;

/* The best way found to run the tasks before some point. */
typedef struct prefix {
    const option *last; /* NULL: there is none */
    uint64_t cost;
    size_t peak;
} prefix;

typedef struct scheduler {
    const isn_row_problem *problem;
    isn_region region;
    isn_lifetime *lifetimes;
    option *options; /* in order of their first tasks */
    size_t option_count;
    prefix *prefixes;
    /* The cut in hand. */
    const option **cut;
    bool *moves; /* whether each chain first moves what it consumes */
    size_t cut_count;
    size_t *chain_of; /* by task */
    /* The buffers, then each chain's scratch and moved input. */
    isn_arena_buffer *placed;
} scheduler;

typedef struct outcome {
    size_t budget, bytes;
    uint64_t cost;
    bool moves;
} outcome;

static void find_lifetimes(const isn_row_problem *problem, isn_lifetime *lifetimes) {
    for (size_t t = problem->task_count; t-- > 0;)
        for (size_t i = 0; i < problem->tasks[t].operand_count; i++) {
            const size_t buffer = problem->tasks[t].operands[i].buffer;
            if (buffer != ISN_OUTSIDE_ARENA)
                lifetimes[buffer] = (isn_lifetime){t, ISN_MAX(lifetimes[buffer].last, t)};
        }
    for (size_t b = 0; b < problem->buffer_count; b++) {
        if (problem->buffers[b].is_input)
            lifetimes[b].first = ISN_NO_TASK;
        if (problem->buffers[b].is_output)
            lifetimes[b].last = ISN_NO_TASK;
    }
}

static isonn_status add_option(scheduler *s, isn_chain chain, size_t whole_bytes) {
    isn_chain_simulate(s->problem, s->lifetimes, &chain, NULL);
    size_t peak = whole_bytes + chain.scratch_bytes - chain.saving;
    for (size_t t = 0; t + 1 < chain.count; t++)
        peak += chain.windows[t];
    s->options = isn_region_grow(&s->region, s->options, s->option_count, sizeof *s->options);
    if (!s->options)
        return ISONN_ERROR_MEMORY;
    s->options[s->option_count++] = (option){chain, peak};
    return ISONN_OK;
}

static isonn_status list_options(scheduler *s) {
    const isn_row_problem *problem = s->problem;
    size_t *born = ISN_REGION_NEW(&s->region, size_t, problem->task_count + 1);
    size_t *dying = ISN_REGION_NEW(&s->region, size_t, problem->task_count + 1);
    if (!born || !dying)
        return ISONN_ERROR_MEMORY;
    size_t alive = 0;
    for (size_t b = 0; b < problem->buffer_count; b++) {
        const isn_lifetime life = s->lifetimes[b];
        *(life.first == ISN_NO_TASK ? &alive : &born[life.first]) += problem->buffers[b].bytes;
        dying[ISN_MIN(life.last, problem->task_count)] += problem->buffers[b].bytes;
    }
    for (size_t first = 0; first < problem->task_count; first++) {
        ISN_TRY(add_option(s, (isn_chain){first, 1}, alive + born[first]));
        const size_t longest = ISN_MIN(ISN_LONGEST_CHAIN, problem->task_count - first);
        for (size_t count = 2; count <= longest; count++) {
            if (!isn_chain_is_possible(problem, s->lifetimes, first, count))
                continue;
            const size_t last = first + count - 1, rows = problem->tasks[last].rows;
            const size_t least = isn_divide_up(rows, MOST_BANDS);
            for (size_t band = least; band <= WIDEST_BAND * least && band < rows; band *= 2)
                ISN_TRY(add_option(s, (isn_chain){first, count, band}, alive + born[last]));
        }
        alive += born[first] - dying[first];
    }
    return ISONN_OK;
}

/* The cheapest cut within a budget or, with a budget of 0, one with the lowest peak. */
static prefix find_cut(scheduler *s, size_t budget) {
    const size_t task_count = s->problem->task_count;
    memset(s->prefixes, 0, (task_count + 1) * sizeof *s->prefixes);
    for (const option *o = s->options; o && o < s->options + s->option_count; o++) {
        const prefix *before = &s->prefixes[o->chain.first];
        prefix *best = &s->prefixes[o->chain.first + o->chain.count];
        if ((o->chain.first && !before->last) || (budget && o->peak > budget))
            continue;
        const prefix found = {o, before->cost + o->chain.cost, ISN_MAX(before->peak, o->peak)};
        if (!best->last || (budget ? found.cost < best->cost : found.peak < best->peak))
            *best = found;
    }
    s->cut_count = 0;
    for (size_t end = task_count; s->prefixes[end].last; end = s->prefixes[end].last->chain.first)
        s->cut_count++;
    for (size_t end = task_count, c = s->cut_count; c-- > 0; end = s->cut[c]->chain.first) {
        s->cut[c] = s->prefixes[end].last;
        for (size_t t = s->cut[c]->chain.first; t < end; t++)
            s->chain_of[t] = c;
    }
    return s->prefixes[task_count];
}

/* Sets whether every chain that could gain by it moves its input. Returns what that costs. */
static uint64_t set_moves(scheduler *s, bool moves) {
    uint64_t cost = 0;
    for (size_t c = 0; c < s->cut_count; c++) {
        const isn_chain *chain = &s->cut[c]->chain;
        s->moves[c] = moves && chain->saving > 0 && chain->lead > 0;
        if (s->moves[c])
            cost += isn_move_cost(s->problem, s->problem->buffers[chain->consumed].bytes);
    }
    return cost;
}

static size_t scratch_index(const scheduler *s, size_t chain) {
    return s->problem->buffer_count + 2 * chain;
}

/* Chain c runs at time c + 1, and inputs are written at time 0. */
static isonn_status place(scheduler *s, size_t *bytes) {
    const isn_row_problem *problem = s->problem;
    for (size_t b = 0; b < problem->buffer_count; b++) {
        const isn_lifetime life = s->lifetimes[b];
        s->placed[b] = (isn_arena_buffer){
            .bytes = problem->buffers[b].bytes,
            .first = life.first == ISN_NO_TASK ? 0 : s->chain_of[life.first] + 1,
            .last = life.last == ISN_NO_TASK ? s->cut_count + 1 : s->chain_of[life.last] + 1};
    }
    for (size_t c = 0; c < s->cut_count; c++) {
        const isn_chain *chain = &s->cut[c]->chain;
        const isn_row_task *tasks = problem->tasks + chain->first;
        const size_t scratch = scratch_index(s, c), moved = scratch + 1;
        s->placed[scratch] = (isn_arena_buffer){chain->scratch_bytes, c + 1, c + 1};
        s->placed[moved] = (isn_arena_buffer){0, c + 1, c + 1};
        for (size_t t = 0; t + 1 < chain->count; t++)
            s->placed[tasks[t].operands[0].buffer].bytes = chain->windows[t];
        if (s->moves[c]) {
            s->placed[moved].bytes = s->placed[chain->consumed].bytes;
            s->placed[chain->consumed].last = c;
        }
        if (chain->saving) {
            isn_arena_buffer *output = &s->placed[tasks[chain->count - 1].operands[0].buffer];
            output->may_overlap = true;
            output->input = s->moves[c] ? moved : chain->consumed;
            output->lead = chain->lead;
        }
    }
    const isn_arena_options options = {s->region.allocator, problem->alignment, SEARCH_ROUNDS};
    return isn_plan_arena(s->placed, scratch_index(s, s->cut_count), &options, bytes);
}

static bool is_better(const isn_row_problem *problem, const outcome *a, const outcome *b) {
    if (problem->limit) {
        if (a->bytes > problem->limit || b->bytes > problem->limit)
            return a->bytes < b->bytes;
        return a->cost < b->cost;
    }
    double weighed = (double)a->bytes;
    for (int i = 0; i < TIME_WEIGHT; i++)
        weighed *= (double)(a->cost + 1) / (double)(b->cost + 1);
    return weighed < (double)b->bytes;
}

static isonn_status find_best(scheduler *s, outcome *best) {
    const size_t least = ISN_MAX(find_cut(s, 0).peak, 1);
    for (size_t budget = SIZE_MAX;;) {
        const prefix cut = find_cut(s, budget);
        for (int moves = 0; moves <= 1; moves++) {
            outcome found = {budget, 0, cut.cost + set_moves(s, moves), moves};
            ISN_TRY(place(s, &found.bytes));
            if (!best->budget || is_better(s->problem, &found, best))
                *best = found;
            if (found.bytes <= cut.peak)
                break;
        }
        if (cut.peak <= least)
            return ISONN_OK;
        budget = ISN_MAX(least, cut.peak - 1 - cut.peak / BUDGET_STEP);
    }
}

/* Leaves the cut placed, without the moves that it can spare. */
static isonn_status drop_needless_moves(scheduler *s, size_t limit, size_t *bytes) {
    for (size_t c = 0, trials = 0; c < s->cut_count && trials < MOST_MOVE_TRIALS; c++) {
        if (!s->moves[c])
            continue;
        s->moves[c] = false;
        ISN_TRY(place(s, bytes));
        s->moves[c] = *bytes > limit;
        trials++;
    }
    return place(s, bytes);
}

static isonn_status write_plan(scheduler *s, isn_region *region, isn_row_plan *plan) {
    const isn_row_problem *problem = s->problem;
    size_t most_calls = s->cut_count;
    for (size_t c = 0; c < s->cut_count; c++)
        most_calls += s->cut[c]->chain.call_count;
    size_t *offsets = ISN_REGION_NEW(&s->region, size_t, problem->buffer_count);
    plan->calls = ISN_REGION_NEW(region, isn_row_call, most_calls);
    plan->task_bytes = ISN_REGION_NEW(region, size_t, problem->task_count);
    if (!offsets || !plan->calls || !plan->task_bytes)
        return ISONN_ERROR_MEMORY;
    for (size_t b = 0; b < problem->buffer_count; b++)
        problem->buffers[b].offset = offsets[b] = s->placed[b].offset;
    for (size_t c = 0; c < s->cut_count; c++) {
        isn_chain chain = s->cut[c]->chain;
        const isn_arena_buffer *scratch = &s->placed[scratch_index(s, c)], *moved = scratch + 1;
        if (s->moves[c] && moved->offset != offsets[chain.consumed]) {
            plan->calls[plan->call_count++] = (isn_row_call){
                chain.first, true, 0, moved->bytes, {moved->offset, offsets[chain.consumed]}};
            offsets[chain.consumed] = moved->offset;
        }
        const isn_chain_output output = {offsets, scratch->offset, plan->calls + plan->call_count};
        isn_chain_simulate(problem, s->lifetimes, &chain, &output);
        plan->call_count += chain.call_count;
        for (size_t t = chain.first; t < chain.first + chain.count; t++)
            plan->task_bytes[t] = s->cut[c]->peak;
    }
    return ISONN_OK;
}

static isonn_status schedule(scheduler *s, isn_region *region, isn_row_plan *plan) {
    const isn_row_problem *problem = s->problem;
    const size_t tasks = problem->task_count + 1;
    s->lifetimes = ISN_REGION_NEW(&s->region, isn_lifetime, problem->buffer_count);
    s->prefixes = ISN_REGION_NEW(&s->region, prefix, tasks);
    s->cut = ISN_REGION_NEW(&s->region, const option *, tasks);
    s->moves = ISN_REGION_NEW(&s->region, bool, tasks);
    s->chain_of = ISN_REGION_NEW(&s->region, size_t, tasks);
    s->placed = ISN_REGION_NEW(&s->region, isn_arena_buffer, scratch_index(s, tasks));
    if (!s->lifetimes || !s->prefixes || !s->cut || !s->moves || !s->chain_of || !s->placed)
        return ISONN_ERROR_MEMORY;
    find_lifetimes(problem, s->lifetimes);
    ISN_TRY(list_options(s));
    outcome best = {0};
    ISN_TRY(find_best(s, &best));
    find_cut(s, best.budget);
    set_moves(s, best.moves);
    ISN_TRY(drop_needless_moves(s, ISN_MAX(best.bytes, problem->limit), &plan->arena_bytes));
    return write_plan(s, region, plan);
}

isonn_status isn_plan_rows(const isn_row_problem *problem, isn_region *region, isn_row_plan *plan) {
    scheduler s = {.problem = problem, .region = {.allocator = region->allocator}};
    *plan = (isn_row_plan){0};
    const isonn_status status = schedule(&s, region, plan);
    isn_region_clear(&s.region);
    return status;
}
