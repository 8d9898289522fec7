/* What the files that lower nodes to CPU steps share. */
#ifndef ISN_BACKENDS_CPU_LOWERING_H
#define ISN_BACKENDS_CPU_LOWERING_H

#include "backends/cpu/weight_cache.h"
#include "base/checked.h"
#include "base/error.h"
#include "kernels/tier.h"
#include "plan/backend.h"

typedef struct isn_cpu {
    isn_backend base;
    isn_backend_options options;
    const isn_vector_kernels *vectors;
    const isn_dot_kernels *dots;
    isn_weight_cache weights;
} isn_cpu;

/* The one step of a layer, kept for another step to call. */
typedef struct isn_captured_step {
    isn_step step; /* without its slots */
    isn_slot weights;
} isn_captured_step;

typedef struct isn_lowering {
    isn_cpu *cpu;
    const isn_partition *partition;
    isn_schedule *schedule;
    isn_region *region; /* the schedule's */
    const isn_node *node;
    size_t position;    /* of `node` in the partition */
    size_t fused_nodes; /* how many nodes after it its steps also stand for */
    /* If not NULL, a step is made for one thread, and goes here and not to the schedule. */
    isn_captured_step *captured;
} isn_lowering;

/* `supports` sees no node with an empty tensor. */
typedef struct isn_cpu_op {
    isn_op op;
    bool (*supports)(const isn_node *node);
    isonn_status (*lower)(isn_lowering *lowering);
} isn_cpu_op;

/* The table of operators, in groups that each end with a zeroed row. */
extern const isn_cpu_op isn_cpu_binary_ops[], isn_cpu_conv_ops[], isn_cpu_int16_ops[],
    isn_cpu_matmul_ops[], isn_cpu_move_ops[], isn_cpu_normalize_ops[], isn_cpu_pool_ops[],
    isn_cpu_recurrent_ops[], isn_cpu_resize_ops[], isn_cpu_unary_ops[];

/* The slots of an isn_step's initializer. */
#define ISN_SLOTS(...)                                                                             \
    .slots = (const isn_slot[]){__VA_ARGS__},                                                      \
    .slot_count = sizeof((const isn_slot[]){__VA_ARGS__}) / sizeof(isn_slot)

/* A NULL tensor gives a NULL pointer. */
isn_slot isn_cpu_read(isn_lowering *lowering, const isn_tensor *tensor);
isn_slot isn_cpu_write(isn_lowering *lowering, const isn_tensor *tensor);
/* A read that `output` may overwrite, if the two match in size and in their elements' size. */
isn_slot isn_cpu_read_in_place(isn_lowering *lowering, const isn_tensor *tensor,
                               const isn_tensor *output);
/* Arena memory to write, and then to read through isn_cpu_reread(). */
isn_slot isn_cpu_temporary(isn_lowering *lowering, size_t bytes);
isn_slot isn_cpu_constant(isn_lowering *lowering, const void *data, size_t bytes);

static inline isn_slot isn_cpu_reread(isn_slot slot) {
    slot.access = ISN_READ;
    return slot;
}

/* Adds a step for the current node, with a copy of its params. */
isonn_status isn_cpu_add_step(isn_lowering *lowering, const isn_step *step, size_t params_size);

/* How many threads a step that takes about `cycles` on one is worth. */
size_t isn_cpu_threads_for(const isn_lowering *lowering, double cycles);
/* A grain that is a multiple of `multiple`, or 0 if one thread is best. */
size_t isn_cpu_grain(const isn_lowering *lowering, size_t rows, double cycles_per_row,
                     size_t multiple);

/* The next node, if it alone reads the current one's output and the two may be fused; else NULL. */
const isn_node *isn_cpu_fusable_user(const isn_lowering *lowering);

/* Whether the tensor is NULL or a constant whose packed form may serve every shape. */
static inline bool isn_cpu_is_lasting(const isn_lowering *lowering, const isn_tensor *tensor) {
    return !tensor || (tensor->data && lowering->partition->is_lasting[tensor->id]);
}

static inline bool isn_cpu_is_f32(const isn_tensor *tensor) {
    return tensor->type == ISONN_FLOAT32;
}

/* Of 8 bits, with at most one scale. */
static inline bool isn_cpu_is_q8(const isn_tensor *tensor) {
    return isn_type_is_8bit(tensor->type) && tensor->quant.count <= 1;
}

/* What to XOR an 8-bit tensor's bytes with, to read them as unsigned or as signed. */
static inline uint8_t isn_cpu_flip(const isn_tensor *tensor, bool to_signed) {
    return (tensor->type == ISONN_INT8) == to_signed ? 0 : 0x80;
}

/* A channel's zero point after that. */
static inline int32_t isn_cpu_zero_point(const isn_tensor *tensor, size_t channel, bool to_signed) {
    const int32_t shift = isn_cpu_flip(tensor, to_signed) ? 128 : 0;
    return isn_tensor_zero_point(tensor, channel) + (to_signed ? -shift : shift);
}

#endif
