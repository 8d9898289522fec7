/* Turns a partition's nodes into a plan. As in building a graph, the first failure is kept in
 * `status`, and from then on calls change nothing; so check once, after a series. */
#ifndef ISN_BACKENDS_OPENCL_LOWER_LOWERING_H
#define ISN_BACKENDS_OPENCL_LOWER_LOWERING_H

#include "backends/opencl/kernels/params.h"
#include "backends/opencl/plan.h"
#include "base/checked.h"
#include "base/rescale.h"
#include "ir/ops/clamp.h"

/* Of any tensor, or padded weights: the kernels index with 32 bits, and round sizes up. */
#define ISN_CL_MAX_ELEMENTS (1 << 30)

typedef struct isn_cl_tensor_state {
    isn_cl_value *value;
    bool is_pending; /* a node of the partition that is still to be lowered writes it */
    bool is_planar;  /* the value is [batch, channels, height, width], for a convolution to read */
} isn_cl_tensor_state;

typedef struct isn_cl_lowering {
    isn_cl_backend *backend;
    const isn_partition *partition;
    isn_region *region;
    isn_cl_plan *plan;
    const isn_node *node;
    isn_cl_launch *launch; /* the latest */
    isonn_status status;
    isn_cl_launch placeholder;
} isn_cl_lowering;

/* One row for each family of operators. `accepts` sees nodes whose tensors are not empty. */
typedef struct isn_cl_operator {
    bool (*accepts)(const isn_cl_backend *backend, const isn_node *node);
    void (*lower)(isn_cl_lowering *lowering, const isn_node *node);
} isn_cl_operator;

/* The row that takes the node, or NULL. */
const isn_cl_operator *isn_cl_operator_for(const isn_cl_backend *backend, const isn_node *node);

/* Whether the node is a convolution or a matrix product. */
bool isn_cl_is_layer(const isn_node *node);

/* Fills the plan, but for its arena and its choices of variants. */
isonn_status isn_cl_lower_partition(isn_cl_backend *backend, const isn_partition *partition,
                                    isn_region *region, isn_cl_plan *plan);

/* Keeps `status` if it is the first failure. Returns whether all is still well. */
bool isn_cl_keep(isn_cl_lowering *lowering, isonn_status status);

/* Zeroed memory to be given to isn_cl_release(), or NULL. */
void *isn_cl_allocate(isn_cl_lowering *lowering, size_t count, size_t size);
void isn_cl_release(isn_cl_lowering *lowering, void *memory);

/* ---- Tensors and values ---- */

#define ISN_CL_NO_FORMAT (-1)

/* How a type is stored on the device. Float32 is halves if the back end `narrows`. */
int isn_cl_format(const isn_cl_backend *backend, isonn_type type);
size_t isn_cl_element_bytes(const isn_cl_backend *backend, isonn_type type);

static inline bool isn_cl_is_real(int format) {
    return format == ISN_CL_FLOAT || format == ISN_CL_HALF;
}

/* What an exclusive or with makes a stored byte signed: the same value less this. */
static inline int32_t isn_cl_flip_of(isonn_type type) {
    return type == ISONN_UINT8 ? 0x80 : 0;
}

static inline isn_cl_tensor_state *isn_cl_state(const isn_cl_lowering *lowering,
                                                const isn_tensor *tensor) {
    return &lowering->backend->tensor_states[tensor->id];
}

/* The value of a tensor that a launch will read; NULL for NULL. */
isn_cl_value *isn_cl_input(isn_cl_lowering *lowering, const isn_tensor *tensor);
/* A new value for a tensor that a launch will write. */
isn_cl_value *isn_cl_output(isn_cl_lowering *lowering, const isn_tensor *tensor);
/* Gives a tensor a value that is there already; NULL says that it has been fused away. */
void isn_cl_assign(isn_cl_lowering *lowering, const isn_tensor *tensor, isn_cl_value *value);
isn_cl_value *isn_cl_temporary(isn_cl_lowering *lowering, size_t bytes);

/* The node that alone reads the tensor, if it is in the partition. */
const isn_node *isn_cl_sole_user(const isn_cl_lowering *lowering, const isn_tensor *tensor);

/* ---- Launches ---- */

#define ISN_CL_OPERANDS(...)                                                                       \
    (isn_cl_value *[]){__VA_ARGS__},                                                               \
        sizeof((isn_cl_value *[]){__VA_ARGS__}) / sizeof(isn_cl_value *)

/* Copies the parameters. The functions after it add to the latest launch. */
void isn_cl_add_launch(isn_cl_lowering *lowering, int format, const void *params, size_t size,
                       isn_cl_value *const *operands, size_t operand_count);
void isn_cl_define(isn_cl_lowering *lowering, const char *macro, int value);
/* The same, on a GPU alone: for a macro that otherwise reads the parameters. */
void isn_cl_specialize(isn_cl_lowering *lowering, const char *macro, int value);
void isn_cl_add_variant(isn_cl_lowering *lowering, const isn_cl_variant *variant);
/* Adds the only variant: `count` work items, `repeats` times over, in groups of GROUP_SIZE. */
void isn_cl_run_items(isn_cl_lowering *lowering, const char *kernel, size_t count, size_t repeats);

/* ---- Parameters ---- */

isn_cl_divider isn_cl_divide_by(size_t divisor);
/* `is_wide` asks for the bits of isn_rescale_apply_wide(). */
isn_cl_rescale isn_cl_rescale_of(const isn_rescale *rescale, bool is_wide);
isn_cl_encoding isn_cl_encoding_of(const isn_tensor *tensor, isn_clamp clamp,
                                   isonn_rounding rounding);

#endif
