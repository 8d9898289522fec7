/* The part of an execution that runs graphs: segment by segment, with the values between them. */
#ifndef ISN_RUNTIME_MACHINE_H
#define ISN_RUNTIME_MACHINE_H

#include "runtime/segment.h"

typedef enum isn_activity {
    ISN_IDLE,
    ISN_RUNNING,
    ISN_CANCELLING
} isn_activity;

typedef struct isn_step_event {
    const isn_scheduled_step *step;
    const isn_segment *segment; /* NULL for a node that ran unplanned, whose step has no slots */
    void *const *buffers;
    uint64_t nanoseconds;
} isn_step_event;

/* Called after each step. A failure stops the run. */
typedef isonn_status isn_step_watcher(void *context, const isn_step_event *event);

/* A segment with one execution's addresses. */
typedef struct isn_stage {
    struct isn_stage *next;
    isn_segment *segment;
    bool is_resolved;
    void *arena; /* that the pointers were resolved for, as are the ports */
    void **pointers, **ports, **instances;
    size_t instance_count; /* opened so far */
} isn_stage;

#define ISN_CARRIED_SETS 3

/* One graph in one execution. No graph calls itself, so it needs only one. */
typedef struct isn_frame {
    isn_routine *routine;
    isn_value **values; /* by tensor id; NULL until it is needed */
    isn_stage **stages; /* by position: those that begin there, the latest used first */
    isn_value
        *carried; /* of a WHILE's body: two sets of its inputs, used by turns, and its stacks */
} isn_frame;

typedef struct isn_machine {
    isonn_program *program;
    isn_region region;
    isn_supply supply;
    isn_frame **frames; /* by graph; NULL until it is needed */
    isn_store arena;    /* segments take turns in it */
    isn_store probe, scratch;
    unsigned char *state;
    atomic_int activity;
    uint64_t deadline_ns; /* 0: none */
    isn_link link;
    isn_step_watcher *watcher;
    void *watcher_context;
} isn_machine;

isonn_status isn_machine_open(isn_machine *machine, isonn_program *program);
void isn_machine_close(isn_machine *machine);

isonn_status isn_machine_frame(isn_machine *machine, size_t graph, isn_frame **frame);
isonn_status isn_frame_value(isn_machine *machine, isn_frame *frame, const isn_tensor *tensor,
                             isn_value **value);

/* Once the frame's inputs have their values, runs its graph. */
isonn_status isn_machine_run(isn_machine *machine, isn_frame *frame);
/* Once they have their shapes, plans the first segment, and reserves the memory of its results. */
isonn_status isn_machine_prepare(isn_machine *machine, isn_frame *frame);

/* Fails if the run has been cancelled or is past its deadline. */
static inline isonn_status isn_machine_may_go_on(isn_machine *machine) {
    ISN_REQUIRE(atomic_load_explicit(&machine->activity, memory_order_relaxed) != ISN_CANCELLING,
                ISONN_ERROR_CANCELLED, "the run was cancelled");
    ISN_REQUIRE(!machine->deadline_ns || isn_clock_ns() < machine->deadline_ns, ISONN_ERROR_TIMEOUT,
                "the run took longer than its timeout");
    return ISONN_OK;
}

/* stage.c. Opening takes over the reference to the segment, even if it fails. */
isonn_status isn_stage_open(isn_machine *machine, isn_segment *segment, isn_stage **stage);
void isn_stage_close(isn_machine *machine, isn_stage *stage);
/* Reserves the arena and the results, and points the slots at them. */
isonn_status isn_stage_bind(isn_machine *machine, isn_frame *frame, isn_stage *stage);
isonn_status isn_stage_run(isn_machine *machine, const isn_frame *frame, const isn_stage *stage);

/* control.c: an IF or a WHILE. Messages leave the node's place to the caller. */
isonn_status isn_run_call(isn_machine *machine, isn_frame *frame, const isn_node *node);
/* unplanned.c: the node of a segment without a schedule. Messages as above. */
isonn_status isn_run_unplanned(isn_machine *machine, isn_frame *frame, const isn_node *node);

#endif
