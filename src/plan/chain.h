/* Part of the row scheduler: what it takes to run consecutive tasks as one chain. */
#ifndef ISN_PLAN_CHAIN_H
#define ISN_PLAN_CHAIN_H

#include "plan/rows.h"

#define ISN_LONGEST_CHAIN 12
#define ISN_NO_TASK SIZE_MAX

/* The first and last task to touch a buffer; ISN_NO_TASK for before and after the whole run. */
typedef struct isn_lifetime {
    size_t first, last;
} isn_lifetime;

/* The last task makes `band` rows at a time, and the others as many as that needs. A lone task
 * makes all its rows at once. */
typedef struct isn_chain {
    size_t first, count, band;
    size_t windows[ISN_LONGEST_CHAIN]; /* the bytes kept of each inner task's output */
    size_t scratch_bytes;
    /* The output may overlap the buffer `consumed` by starting `lead` bytes before it. */
    size_t consumed, lead; /* ISN_OUTSIDE_ARENA if there is none */
    size_t saving;         /* what that overlap saves */
    uint64_t cost;
    size_t call_count;
} isn_chain;

/* Where things lie, and the list that receives a chain's calls. */
typedef struct isn_chain_output {
    const size_t *offsets; /* of each buffer, or of its window */
    size_t scratch;
    isn_row_call *calls;
} isn_chain_output;

bool isn_chain_is_possible(const isn_row_problem *problem, const isn_lifetime *lifetimes,
                           size_t first, size_t count);

/* Works out the rest of a possible chain from `first`, `count` and `band`. `output` may be NULL. */
void isn_chain_simulate(const isn_row_problem *problem, const isn_lifetime *lifetimes,
                        isn_chain *chain, const isn_chain_output *output);

uint64_t isn_move_cost(const isn_row_problem *problem, size_t bytes);

#endif
