/* A plan is a partition as a device runs it: transfers in, launches, transfers out. It never
 * changes once made, and every execution has an instance of it. */
#ifndef ISN_BACKENDS_OPENCL_PLAN_H
#define ISN_BACKENDS_OPENCL_PLAN_H

#include "backends/opencl/backend.h"

#define ISN_CL_MAX_OPERANDS 11

/* Memory on the device: a constant, or a part of the arena. */
typedef struct isn_cl_value {
    cl_mem constant;
    size_t bytes, offset;
    size_t first, last; /* the launches during which it is alive */
    bool is_transferred;
    size_t transfer; /* the first that moves it, whose bound buffer may take its place */
} isn_cl_value;

typedef struct isn_cl_transfer {
    const isn_tensor *tensor;
    isn_cl_value *value;
    bool is_output;
} isn_cl_transfer;

/* One way to carry out a launch. */
typedef struct isn_cl_variant {
    const char *kernel;
    char name[32];
    char options[128];
    size_t groups[2], group_size;
    bool reorders_floats; /* its sums may differ from those of the launch's first variant */
} isn_cl_variant;

typedef struct isn_cl_launch {
    const isn_node *node;
    const void *params;
    size_t params_size;
    /* For tuning: how many bytes of the parameters decide the speed, and the shape in words. */
    size_t shape_size;
    char label[64];
    isn_cl_value *operands[ISN_CL_MAX_OPERANDS]; /* NULL where the kernel will read none */
    size_t operand_count;
    char options[ISN_CL_OPTIONS_CAPACITY - 128]; /* that all of its variants share */
    isn_cl_variant *variants;
    size_t variant_count;

    const isn_cl_variant *chosen;
    cl_program program;
} isn_cl_launch;

typedef struct isn_cl_plan {
    isn_cl_backend *backend;
    isn_cl_launch *launches;
    isn_cl_value **values;      /* those in the arena */
    cl_mem *constants;          /* those that are not lasting */
    isn_cl_transfer *transfers; /* in the order of the step's slots */
    size_t launch_count, value_count, constant_count, transfer_count;
    size_t arena_bytes;
} isn_cl_plan;

/* Where a value lies. */
typedef struct isn_cl_place {
    cl_mem buffer;
    cl_ulong offset;
} isn_cl_place;

/* Builds the variant's program. */
isonn_status isn_cl_build_variant(isn_cl_backend *backend, const isn_cl_launch *launch,
                                  const isn_cl_variant *variant, cl_program *program);

/* Zeroes the arena too: drivers put off allocating until first use, and a lack of memory should
 * show now. The caller releases it, if it is not NULL, even after a failure. */
isonn_status isn_cl_arena_create(const isn_cl_plan *plan, cl_command_queue queue, cl_mem *arena);

/* `bound` has a place for each transfer, without a buffer where the arena serves; or is NULL. */
isn_cl_place isn_cl_place_of(const isn_cl_value *value, cl_mem arena, const isn_cl_place *bound);
isonn_status isn_cl_set_arguments(const isn_cl_device *device, const isn_cl_launch *launch,
                                  cl_kernel kernel, cl_mem arena, const isn_cl_place *bound);

cl_int isn_cl_enqueue(const isn_cl_variant *variant, cl_kernel kernel, cl_command_queue queue,
                      cl_event *event);

static inline bool isn_cl_may_race(const isn_cl_backend *backend, const isn_cl_variant *variant) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every launch has variants
    return !variant->reorders_floats || backend->tuning != ISN_CL_TUNE_SAME_BITS;
}

/* Builds, on several threads, the first variant of each launch that has no choice yet, or all that
 * may race. It only saves time: a failure shows when the variant is asked for. */
void isn_cl_build_ahead(const isn_cl_plan *plan, bool builds_all);

/* Chooses each launch's variant, timing those that the cache has no choice for, and builds it. */
isonn_status isn_cl_choose_variants(isn_cl_plan *plan);

#endif
