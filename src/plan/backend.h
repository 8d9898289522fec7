/* A back end turns nodes into steps. It belongs to one program, and only ever sees verified nodes
 * with static shapes. Calls on one back end never overlap, though its steps may be running. */
#ifndef ISN_PLAN_BACKEND_H
#define ISN_PLAN_BACKEND_H

#include "ir/module.h"
#include "plan/schedule.h"

typedef enum isn_support {
    ISN_SUPPORT_NONE,
    ISN_SUPPORT_APPROXIMATE, /* within the tolerance for floats */
    ISN_SUPPORT_EXACT        /* the reference's bits */
} isn_support;

typedef struct isn_backend_options {
    const isonn_allocator *allocator;
    isn_evaluator *evaluate; /* the reference, for building tables */
    int threads;             /* that will share each step's rows */
    const char *isa;         /* the highest CPU tier allowed, or NULL */
    size_t cache_bytes;      /* of a core's second level; 0 for a typical size */
    const char *device;      /* or NULL */
    void *device_queue;      /* or NULL */
    bool allow_float16;
    bool save_memory;  /* choose no algorithm that trades memory or load time for speed */
    bool keep_tensors; /* fuse nothing: an observer wants every node's outputs */
} isn_backend_options;

/* A run of nodes for one back end, in order. */
typedef struct isn_partition {
    const isn_graph *graph; /* specialised for these shapes, and alive as long as the schedule */
    const isn_node *const *nodes;
    size_t node_count;
    /* By tensor id: whether anything outside the partition reads it. */
    const bool *escapes;
    /* By tensor id: whether its `data` lives as long as the back end and never changes. Only such a
     * constant may be packed once for all shapes; other data goes with the schedule. */
    const bool *is_lasting;
} isn_partition;

typedef struct isn_backend isn_backend;

/* The first member of each back end's own struct. */
struct isn_backend {
    const char *name;
    /* Moving tensors to or from this back end costs time, so its nodes are best kept together. */
    bool is_remote;
    const isn_device_access *access; /* NULL unless callers can bind its device's buffers */
    /* If set, executions take their arenas from here, so that the device can reach them. */
    const isonn_allocator *arena_allocator;
    isn_support (*supports)(const isn_backend *backend, const isn_node *node);
    /* Adds steps that read the partition's inputs and write every tensor that escapes. Messages
     * name the node. */
    isonn_status (*lower)(isn_backend *backend, const isn_partition *partition,
                          isn_schedule *schedule);
    void (*destroy)(isn_backend *backend); /* after all of its schedules */
};

typedef isonn_status isn_backend_factory(const isn_backend_options *options, isn_backend **backend);

#endif
