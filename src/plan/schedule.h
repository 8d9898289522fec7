/* A schedule: the steps that back ends lower a static graph to, and the buffers those steps use.
 * Lifetimes follow from the steps alone, so a tensor that a back end fuses away takes no memory. */
#ifndef ISN_PLAN_SCHEDULE_H
#define ISN_PLAN_SCHEDULE_H

#include "ir/graph.h"
#include "kernels/kernel.h"
#include "plan/link.h"

typedef struct isn_schedule isn_schedule;

/* An index into the schedule's buffers. */
typedef int32_t isn_buffer_id;
/* Gives a kernel a NULL pointer. Also what is returned once the schedule has run out of memory, a
 * failure that the next isn_schedule_add_step() reports. */
#define ISN_NO_BUFFER (-1)

typedef enum isn_access {
    ISN_READ,
    ISN_WRITE,
    /* A read of a buffer, as large as the step's output, that the output may overwrite: the kernel
     * reads each position before it writes that same position. */
    ISN_READ_IN_PLACE
} isn_access;

typedef struct isn_slot {
    isn_buffer_id buffer;
    isn_access access;
    size_t offset; /* in bytes */
} isn_slot;

typedef struct isn_step {
    const char *name;             /* the kernel's, for profiles; it outlives the schedule */
    const isn_node *node;         /* the node to blame; of several fused nodes, the first */
    size_t fused_nodes;           /* how many more nodes it does the work of */
    const isn_node *const *nodes; /* all of them, if they may not follow `node` in the graph */
    /* A kernel that is not freestanding may also return an isonn_status, with the message set. */
    isn_kernel *kernel;
    const void *params; /* outlives the schedule, or lies in its region */
    const isn_slot *slots;
    size_t slot_count;
    size_t rows;          /* a step of 0 rows does nothing */
    size_t grain;         /* threads share the rows in pieces of this many; 0: one call does all */
    size_t scratch_bytes; /* for each thread, aligned to ISN_ALIGNMENT */
} isn_step;

/* Something that each execution needs its own of, such as device memory. */
typedef struct isn_instance_type {
    isonn_status (*open)(void *context, isn_link *link, void **instance);
    void (*close)(void *context, void *instance);
    /* Called as the schedule is destroyed, or at once if this could not be added. May be NULL. */
    void (*release_context)(void *context);
} isn_instance_type;

/* Memory that lives as long as the schedule. */
isn_region *isn_schedule_region(isn_schedule *schedule);

/* The buffer of a tensor: its data if that is known. Aligned to the tensor's type. NULL gives
 * ISN_NO_BUFFER. */
isn_buffer_id isn_schedule_tensor(isn_schedule *schedule, const isn_tensor *tensor);
/* Arena memory that belongs to no tensor. */
isn_buffer_id isn_schedule_temporary(isn_schedule *schedule, size_t bytes);
/* Read-only memory that outlives the schedule, such as packed weights. */
isn_buffer_id isn_schedule_constant(isn_schedule *schedule, const void *data, size_t bytes);
/* The state of module->variables[index]. */
isn_buffer_id isn_schedule_variable(isn_schedule *schedule, size_t index);
/* A buffer whose pointer is the running execution's instance. */
isn_buffer_id isn_schedule_instance(isn_schedule *schedule, const isn_instance_type *type,
                                    void *context);

/* Makes `part` lie inside `whole` at a byte offset, in place of a copy from either to the other. It
 * may be called after steps that use them. Returns false, changing nothing, if that cannot be: when
 * both already have a place of their own, say. */
bool isn_schedule_alias(isn_schedule *schedule, const isn_tensor *part, const isn_tensor *whole,
                        size_t offset);

/* Copies the step and its slots. */
isonn_status isn_schedule_add_step(isn_schedule *schedule, const isn_step *step);

#endif
