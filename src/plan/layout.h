/* A schedule as the runtime sees it: making one, giving its buffers their places, and reading it.
 */
#ifndef ISN_PLAN_LAYOUT_H
#define ISN_PLAN_LAYOUT_H

#include "plan/schedule.h"

typedef enum isn_storage {
    ISN_IN_ARENA,
    ISN_IN_CONSTANT,
    ISN_IN_VARIABLE,
    ISN_IN_INSTANCE,
    ISN_IN_PORT /* the caller's memory: the graph's inputs, and then its outputs */
} isn_storage;

/* A buffer lies `offset` bytes into its storage. Until the layout is done, only one that is its own
 * `host` has a storage, and the offsets of the others count from their hosts. */
typedef struct isn_buffer {
    const isn_tensor *tensor; /* may be NULL */
    size_t bytes, offset;
    isn_buffer_id host;
    isn_storage storage;
    size_t index;       /* of the variable, instance or port */
    const void *data;   /* of the constant */
    size_t first, last; /* the steps that use its host; first > last if none does */
} isn_buffer;

typedef struct isn_scheduled_step {
    isn_step step;
    const char *backend;
    isn_buffer_id scratch; /* all of its threads', each rounded up to ISN_ALIGNMENT */
} isn_scheduled_step;

typedef struct isn_instance {
    const isn_instance_type *type;
    void *context;
} isn_instance;

struct isn_schedule {
    const isn_graph *graph;
    isn_region region;
    int threads;
    const char *backend; /* the one now adding steps */
    bool is_out_of_memory;
    isn_buffer_id *tensor_buffers; /* by tensor id */
    isn_buffer *buffers;
    isn_scheduled_step *steps;
    isn_instance *instances;
    size_t buffer_count, step_count, instance_count, slot_count;
    size_t arena_bytes;
};

/* The graph is static and outlives the schedule. An output that is also an input, a constant or an
 * earlier output is not written to its own port. Returns NULL when memory runs out. */
isn_schedule *isn_schedule_create(const isn_graph *graph, int threads);
void isn_schedule_destroy(isn_schedule *schedule);

/* Follows `host` to the buffer that has a storage, and makes that the host. */
isn_buffer *isn_schedule_host(isn_schedule *schedule, isn_buffer_id id);

/* After the last step is added: runs steps in place where it can, and plans the arena. */
isonn_status isn_schedule_lay_out(isn_schedule *schedule);

#endif
