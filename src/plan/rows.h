/* The row scheduler, for devices with little memory. It may run a chain of tasks a band of rows at
 * a time, so that only a window of each inner buffer exists, and lets an output overwrite an input
 * as the rows of that input fall out of use. */
#ifndef ISN_PLAN_ROWS_H
#define ISN_PLAN_ROWS_H

#include "base/memory.h"

#include <stdbool.h>

#define ISN_ROW_OPERANDS 4
#define ISN_OUTSIDE_ARENA SIZE_MAX

typedef struct isn_row_buffer {
    size_t bytes;
    bool is_input, is_output; /* alive from the start; alive to the end */
    size_t offset;            /* the result, for inputs and outputs */
} isn_row_buffer;

/* With `row_bytes`, row r of the task touches only the operand's rows from r * stride - padding,
 * `reach` of them, as far as they exist. A call is then given the first row that it touches. */
typedef struct isn_row_operand {
    size_t buffer; /* or ISN_OUTSIDE_ARENA */
    size_t offset;
    size_t row_bytes, rows;
    size_t stride, padding, reach;
} isn_row_operand;

/* Operand 0 is the output. A task that has `row_bytes` there writes nothing else, and writes a row
 * only when it is done reading for the rows more than `lag` before it. */
typedef struct isn_row_task {
    isn_row_operand operands[ISN_ROW_OPERANDS];
    size_t operand_count;
    size_t rows, lag;
    bool is_pointwise; /* it also reads each position before it writes that position */
    size_t scratch_bytes;
    uint64_t cost;           /* in instructions */
    size_t row_pixels, tile; /* a call costs as much as whole tiles of pixels; or 0 */
} isn_row_task;

/* A task's rows [begin, end). A move copies `end` bytes from offsets[1] to offsets[0], which may
 * overlap, on behalf of its task. Offsets of operands outside the arena count from their start. */
typedef struct isn_row_call {
    size_t task;
    bool is_move;
    size_t begin, end;
    size_t offsets[ISN_ROW_OPERANDS], scratch;
} isn_row_call;

typedef struct isn_row_problem {
    const isn_row_task *tasks;
    isn_row_buffer *buffers;
    size_t task_count, buffer_count;
    size_t alignment;
    uint64_t move_cost; /* of 16 bytes */
    /* The fastest plan within this many bytes is wanted, or else the smallest. With 0, a hundredth
     * more time is worth about a tenth less memory. */
    size_t limit;
} isn_row_problem;

typedef struct isn_row_plan {
    size_t arena_bytes;
    isn_row_call *calls;
    size_t call_count;
    size_t *task_bytes; /* in use while each task runs */
} isn_row_plan;

/* The plan lies in `region`. Equal problems give equal plans. */
isonn_status isn_plan_rows(const isn_row_problem *problem, isn_region *region, isn_row_plan *plan);

#endif
