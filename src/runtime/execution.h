/* An execution: a machine, the ports through which the caller reaches it, and its state. */
#ifndef ISN_RUNTIME_EXECUTION_H
#define ISN_RUNTIME_EXECUTION_H

#include "runtime/binding.h"
#include "runtime/machine.h"
#include "runtime/workers.h"

typedef struct isn_port {
    const isn_tensor *tensor;   /* in the program's graph */
    const isn_tensor *declared; /* in the model's */
    isonn_layout layout;
    /* The frame's value. But an output that the graph does not write for it alone has its own, a
     * copy of `source`. An input's own memory is its store, and its `data` serves only in a run. */
    isn_value *value, *source;
    isn_binding binding;
    bool has_value;
    bool is_planned; /* an output whose shape follows from the inputs' shapes */
} isn_port;

/* Variables, which several executions may share. Their bytes follow, ISN_ALIGNMENT in. */
typedef struct isn_state {
    atomic_size_t references;
    atomic_bool is_in_use;
} isn_state;

struct isonn_execution {
    isn_machine machine;
    isn_frame *frame;
    size_t graph;
    isn_port *inputs, *outputs; /* one array */
    size_t input_count, output_count;
    bool is_prepared;
    void *block; /* that the machine's supply starts from, if it is ours */
    isn_state *state;
    uint64_t timeout_ns;
    isn_job job;

    isonn_observer *observer;
    void *observer_user;
    uint64_t node_ns;
    isn_store observed;
};

void isn_execution_destroy(isonn_execution *execution);

#define ISN_BUSY_MESSAGE "the execution is running: wait for it first"

/* Refuses NULL, and an execution that is running. */
isonn_status isn_execution_check_idle(const isonn_execution *execution);
/* As isn_model_report(). */
isonn_status isn_execution_report(const isonn_execution *execution, isonn_status status);
/* Puts `input 0 ("name")` in front of the message if `status` is a failure. */
isonn_status isn_fail_at_port(isonn_status status, const isonn_execution *execution,
                              const isn_port *port);

/* For `isonn profile`: shows the watcher each step of later runs, in place of any observer. */
void isn_execution_watch(isonn_execution *execution, isn_step_watcher *watcher, void *context);
/* The plan of the first segment that was last prepared or run, or NULL. */
const isn_schedule *isn_execution_schedule(const isonn_execution *execution);

/* ports.c. Finding refuses a running execution, and names the model in its messages. */
isonn_status isn_execution_find_port(const isonn_execution *execution, bool is_output, size_t index,
                                     isn_port **port);
/* Takes an open binding over, even if it does not fit the port. */
isonn_status isn_port_take_binding(isonn_execution *execution, isn_port *port,
                                   isn_binding *binding);

/* run.c. Only claiming names the model in its messages. */
isonn_status isn_require_shape(const isn_shape *shape); /* of an input */
isonn_status isn_execution_prepare(isonn_execution *execution);
/* Marks the execution as running, if it is idle and has all its inputs. */
isonn_status isn_execution_claim(isonn_execution *execution);
/* Does the run that was claimed, and leaves the execution marked. */
isonn_status isn_execution_perform(isonn_execution *execution);
void isn_execution_set_deadline(isonn_execution *execution);

/* state.c. Without `shared`, the state is new and still to be reset. */
isonn_status isn_state_open(isonn_execution *execution, isn_state *shared);
isonn_status isn_state_reset(isonn_execution *execution);
void isn_state_close(isonn_execution *execution);
isonn_status isn_state_lock(const isonn_execution *execution);
void isn_state_unlock(const isonn_execution *execution);

#endif
