#include "plan/chain.h"

#include "base/checked.h"

/* What a call costs beyond its rows, with a little for the flash that its entry takes. */
#define CALL_COST 200
#define MOVE_UNIT 16

typedef struct simulation {
    const isn_row_problem *problem;
    const isn_lifetime *lifetimes;
    const isn_row_task *tasks; /* the chain's */
    isn_chain *chain;
    const isn_chain_output *output;
    /* For each task: the rows made, the rows wanted, and the row that begins its window. */
    size_t done[ISN_LONGEST_CHAIN], wanted[ISN_LONGEST_CHAIN], base[ISN_LONGEST_CHAIN];
    size_t consumable[ISN_LONGEST_CHAIN * ISN_ROW_OPERANDS];
    size_t leads[ISN_LONGEST_CHAIN * ISN_ROW_OPERANDS];
    size_t consumable_count;
} simulation;

uint64_t isn_move_cost(const isn_row_problem *problem, size_t bytes) {
    return CALL_COST + bytes / MOVE_UNIT * problem->move_cost;
}

static size_t bounded_row(const isn_row_operand *operand, size_t padded_row) {
    return padded_row < operand->padding ? 0
                                         : ISN_MIN(padded_row - operand->padding, operand->rows);
}

static size_t first_row(const isn_row_operand *operand, size_t row) {
    return bounded_row(operand, row * operand->stride);
}

static size_t end_row(const isn_row_operand *operand, size_t end) {
    return bounded_row(operand, (end - 1) * operand->stride + operand->reach);
}

static bool covers_by_rows(const isn_row_problem *problem, const isn_row_operand *operand) {
    return operand->buffer != ISN_OUTSIDE_ARENA && operand->row_bytes > 0 && operand->offset == 0 &&
           operand->rows * operand->row_bytes == problem->buffers[operand->buffer].bytes;
}

static bool makes_buffer_by_rows(const isn_row_problem *problem, const isn_lifetime *lifetimes,
                                 size_t task) {
    const isn_row_operand *output = &problem->tasks[task].operands[0];
    return covers_by_rows(problem, output) && lifetimes[output->buffer].first == task;
}

/* Whether the tasks read the buffer only by its rows, which all of them see alike if `like`. */
static bool is_read_by_rows(const isn_row_problem *problem, const isn_row_task *tasks, size_t count,
                            size_t buffer, const isn_row_operand *like) {
    for (size_t t = 0; t < count; t++)
        for (size_t i = 1; i < tasks[t].operand_count; i++) {
            const isn_row_operand *operand = &tasks[t].operands[i];
            if (operand->buffer == buffer &&
                (!covers_by_rows(problem, operand) || (like && like->rows != operand->rows)))
                return false;
        }
    return true;
}

bool isn_chain_is_possible(const isn_row_problem *problem, const isn_lifetime *lifetimes,
                           size_t first, size_t count) {
    const isn_row_task *tasks = problem->tasks + first;
    for (size_t t = 0; count > 1 && t < count; t++) {
        if (tasks[t].rows < 2 || !makes_buffer_by_rows(problem, lifetimes, first + t))
            return false;
        const isn_row_operand *output = &tasks[t].operands[0];
        const size_t last = lifetimes[output->buffer].last;
        if (t + 1 < count && (last >= first + count || last == first + t ||
                              !is_read_by_rows(problem, tasks, count, output->buffer, output)))
            return false;
    }
    return true;
}

/* The inner task that makes a buffer, or ISN_NO_TASK. */
static size_t maker_of(const simulation *s, size_t buffer) {
    if (buffer == ISN_OUTSIDE_ARENA)
        return ISN_NO_TASK;
    const size_t maker = s->lifetimes[buffer].first, first = s->chain->first;
    return maker >= first && maker < first + s->chain->count - 1 ? maker - first : ISN_NO_TASK;
}

/* The first byte of a buffer that any of the first `count` tasks has yet to read. */
static size_t first_needed_byte(const simulation *s, size_t buffer, size_t count) {
    size_t first = SIZE_MAX;
    for (size_t t = 0; t < count; t++)
        for (size_t i = 1; s->done[t] < s->tasks[t].rows && i < s->tasks[t].operand_count; i++) {
            const isn_row_operand *operand = &s->tasks[t].operands[i];
            if (operand->buffer == buffer)
                first = ISN_MIN(first, first_row(operand, s->done[t]) * operand->row_bytes);
        }
    return first;
}

static void find_consumable(simulation *s) {
    const size_t first = s->chain->first, count = s->chain->count;
    if (!makes_buffer_by_rows(s->problem, s->lifetimes, first + count - 1))
        return;
    for (size_t t = 0; t < count; t++)
        for (size_t i = 1; i < s->tasks[t].operand_count; i++) {
            const size_t buffer = s->tasks[t].operands[i].buffer;
            if (buffer != ISN_OUTSIDE_ARENA && s->lifetimes[buffer].last == first + t &&
                maker_of(s, buffer) == ISN_NO_TASK &&
                is_read_by_rows(s->problem, s->tasks, count, buffer, NULL))
                s->consumable[s->consumable_count++] = buffer;
        }
}

/* How far the last task's next call writes past what is still to be read of a buffer. */
static size_t lead_over(const simulation *s, size_t buffer) {
    const size_t last = s->chain->count - 1, end = s->wanted[last];
    const isn_row_task *task = &s->tasks[last];
    const size_t row_bytes = task->operands[0].row_bytes;
    const size_t others = first_needed_byte(s, buffer, last);
    size_t lead = end * row_bytes > others ? end * row_bytes - others : 0;
    for (size_t i = 1; i < task->operand_count; i++) {
        const isn_row_operand *operand = &task->operands[i];
        for (size_t row = s->done[last]; operand->buffer == buffer && row < end; row++) {
            const size_t written = ISN_MIN(row + 1 + task->lag, end) * row_bytes;
            const size_t needed =
                (task->is_pointwise ? row + 1 : first_row(operand, row)) * operand->row_bytes;
            if (written > needed)
                lead = ISN_MAX(lead, written - needed);
        }
    }
    return lead;
}

static void add_call(simulation *s, isn_row_call call, uint64_t cost) {
    if (s->output)
        s->output->calls[s->chain->call_count] = call;
    s->chain->call_count++;
    s->chain->cost += cost;
}

/* Drops the rows that nothing will read from an inner task's window, and moves the rest down. */
static void slide(simulation *s, size_t t) {
    const isn_row_operand *output = &s->tasks[t].operands[0];
    const size_t needed = first_needed_byte(s, output->buffer, s->chain->count) / output->row_bytes;
    const size_t keep = ISN_MIN(needed, s->wanted[t]);
    if (keep > s->base[t] && keep < s->done[t]) {
        const size_t start = s->output ? s->output->offsets[output->buffer] : 0;
        const isn_row_call move = {
            .task = s->chain->first + t,
            .is_move = true,
            .end = (s->done[t] - keep) * output->row_bytes,
            .offsets = {start, start + (keep - s->base[t]) * output->row_bytes}};
        add_call(s, move, isn_move_cost(s->problem, move.end));
    }
    s->base[t] = keep;
    s->done[t] = ISN_MAX(s->done[t], keep);
    s->chain->windows[t] = ISN_MAX(s->chain->windows[t], (s->wanted[t] - keep) * output->row_bytes);
}

static uint64_t cost_of_rows(const isn_row_task *task, size_t rows) {
    if (!task->tile)
        return CALL_COST + task->cost * rows / task->rows;
    return CALL_COST + task->cost / (task->rows * task->row_pixels) *
                           isn_round_up(rows * task->row_pixels, task->tile);
}

static void call_task(simulation *s, size_t t) {
    const isn_row_task *task = &s->tasks[t];
    isn_row_call call = {.task = s->chain->first + t, .begin = s->done[t], .end = s->wanted[t]};
    for (size_t i = 0; s->output && i < task->operand_count; i++) {
        const isn_row_operand *operand = &task->operands[i];
        const size_t maker = maker_of(s, operand->buffer), row = first_row(operand, call.begin);
        const size_t base = maker == ISN_NO_TASK ? 0 : ISN_MIN(s->base[maker], row);
        call.offsets[i] = operand->offset + (row - base) * operand->row_bytes;
        if (operand->buffer != ISN_OUTSIDE_ARENA)
            call.offsets[i] += s->output->offsets[operand->buffer];
        call.scratch = s->output->scratch;
    }
    add_call(s, call, cost_of_rows(task, call.end - call.begin));
    s->done[t] = s->wanted[t];
}

static void run_band(simulation *s) {
    const size_t last = s->chain->count - 1;
    s->wanted[last] = ISN_MIN(s->done[last] + s->chain->band, s->tasks[last].rows);
    for (size_t t = last; t > 0; t--)
        for (size_t i = 1; s->wanted[t] > s->done[t] && i < s->tasks[t].operand_count; i++) {
            const isn_row_operand *operand = &s->tasks[t].operands[i];
            const size_t maker = maker_of(s, operand->buffer);
            if (maker != ISN_NO_TASK)
                s->wanted[maker] = ISN_MAX(s->wanted[maker], end_row(operand, s->wanted[t]));
        }
    for (size_t t = 0; t < last; t++) {
        if (s->wanted[t] > s->done[t])
            slide(s, t);
        if (s->wanted[t] > s->done[t])
            call_task(s, t);
    }
    for (size_t i = 0; i < s->consumable_count; i++) {
        const size_t lead = lead_over(s, s->consumable[i]);
        s->leads[i] = ISN_MAX(s->leads[i], lead);
    }
    call_task(s, last);
}

static void choose_overlap(const simulation *s) {
    const isn_row_problem *problem = s->problem;
    isn_chain *chain = s->chain;
    for (size_t i = 0; i < s->consumable_count; i++) {
        const size_t output = problem->buffers[s->tasks[chain->count - 1].operands[0].buffer].bytes;
        const size_t input = problem->buffers[s->consumable[i]].bytes;
        const size_t lead = isn_round_up(s->leads[i], problem->alignment);
        const size_t together = ISN_MAX(output, lead + input);
        if (together + chain->saving < input + output) {
            chain->saving = input + output - together;
            chain->consumed = s->consumable[i];
            chain->lead = lead;
        }
    }
}

void isn_chain_simulate(const isn_row_problem *problem, const isn_lifetime *lifetimes,
                        isn_chain *chain, const isn_chain_output *output) {
    const isn_row_task *tasks = problem->tasks + chain->first;
    const size_t last = chain->count - 1;
    *chain = (isn_chain){.first = chain->first,
                         .count = chain->count,
                         .band = last ? chain->band : tasks->rows,
                         .consumed = ISN_OUTSIDE_ARENA};
    simulation s = {problem, lifetimes, tasks, chain, output};
    for (size_t t = 0; t <= last; t++)
        chain->scratch_bytes = ISN_MAX(chain->scratch_bytes, tasks[t].scratch_bytes);
    find_consumable(&s);
    while (s.done[last] < tasks[last].rows)
        run_band(&s);
    choose_overlap(&s);
}
