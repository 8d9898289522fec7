/* What the lowering of an operation has to work with. The first failure is kept in the lowering,
 * and every later call does nothing and returns zeros, so a lowering need not check each step. */
#ifndef ISONN_COMPAT_NNAPI_OPS_OP_H
#define ISONN_COMPAT_NNAPI_OPS_OP_H

#include "lower.h"

#define ISNN_TYPE(name) (1U << ANEURALNETWORKS_##name)
#define ISNN_FLOATS (ISNN_TYPE(TENSOR_FLOAT32) | ISNN_TYPE(TENSOR_FLOAT16))
#define ISNN_BYTES (ISNN_TYPE(TENSOR_QUANT8_ASYMM) | ISNN_TYPE(TENSOR_QUANT8_ASYMM_SIGNED))
#define ISNN_INTS ISNN_TYPE(TENSOR_INT32)
#define ISNN_BOOLS ISNN_TYPE(TENSOR_BOOL8)
#define ISNN_REALS (ISNN_FLOATS | ISNN_BYTES)
#define ISNN_NUMBERS (ISNN_REALS | ISNN_INTS)
#define ISNN_WEIGHTS (ISNN_TYPE(TENSOR_QUANT8_SYMM) | ISNN_TYPE(TENSOR_QUANT8_SYMM_PER_CHANNEL))
#define ISNN_WORDS (ISNN_TYPE(TENSOR_QUANT16_SYMM) | ISNN_TYPE(TENSOR_QUANT16_ASYMM))
#define ISNN_ANY_TENSOR (ISNN_NUMBERS | ISNN_BOOLS | ISNN_WEIGHTS | ISNN_WORDS)
/* Among a definition's types: the rank of each T is at most 4. */
#define ISNN_4D (1U << 31)

/* The table of operations, in groups. Each group's rows end with a zeroed one. */
extern const isnn_definition isnn_elementwise_ops[], isnn_reducing_ops[], isnn_window_ops[],
    isnn_moving_ops[], isnn_recurrent_ops[], isnn_control_ops[], isnn_region_ops[], isnn_box_ops[];

struct isnn_op {
    isnn_scope *scope;
    isnn_lowering *lowering;
    const isnn_operation *operation;
    int32_t code;
    const char *target;
};

/* Fails with ANEURALNETWORKS_BAD_DATA unless the condition holds. Returns whether all is well. */
bool isnn_require(isnn_op *op, bool condition, const char *complaint);

/* ---- Operands, by their place in the operation ---- */

const isnn_type *isnn_input_type(const isnn_op *op, size_t index);
isonn_tensor isnn_in(isnn_op *op, size_t index);
isonn_tensor isnn_out(isnn_op *op, size_t index);
/* ISONN_NO_TENSOR if it is omitted, or past the last. */
isonn_tensor isnn_optional(isnn_op *op, size_t index);

/* Parameters are constants, or inputs of the model, which is then compiled for their values. */
int32_t isnn_int(isnn_op *op, size_t index);
float isnn_float(isnn_op *op, size_t index);
bool isnn_flag(isnn_op *op, size_t index); /* false if it is past the last */
int32_t isnn_int_or(isnn_op *op, size_t index, int32_t fallback);
/* Reads a tensor of exactly `count` int32. */
void isnn_ints(isnn_op *op, size_t index, int32_t *values, size_t count);
/* A tensor that shapes depend on: made a constant if it is a parameter, but it may be computed. */
isonn_tensor isnn_shaping(isnn_op *op, size_t index);
/* The "clamp" of a fused activation. */
isonn_attribute isnn_fused(isnn_op *op, size_t index);
isonn_attribute isnn_clamp_of(isnn_op *op, int32_t activation);

/* ---- Shapes. What is not known yet fails with ANEURALNETWORKS_INCOMPLETE. ---- */

int isnn_rank(isnn_op *op, isonn_tensor x);
/* Counts a negative axis from the end. */
int isnn_axis(isnn_op *op, isonn_tensor x, int32_t axis);
int64_t isnn_dim(isnn_op *op, isonn_tensor x, int32_t axis);

/* ---- Emitting ---- */

#define ISNN_ARRAY(type, ...)                                                                      \
    (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define ISNN_OF(...) ISNN_ARRAY(isonn_tensor, __VA_ARGS__)
#define ISNN_WITH(...) ((const isonn_attribute[]){__VA_ARGS__, {0}})
#define ISNN_LIST(op, ...) isnn_constant_list(op, ISNN_ARRAY(int64_t, __VA_ARGS__))
/* For an output: a new tensor, of the type that the operator gives it. */
#define ISNN_NEW ISONN_NO_TENSOR

/* `attributes` may be NULL, and else end with a zeroed one. Returns the output. */
isonn_tensor isnn_emit(isnn_op *op, const char *name, const isonn_attribute *attributes,
                       const isonn_tensor *inputs, size_t count, isonn_tensor output);
void isnn_emit_several(isnn_op *op, const char *name, const isonn_attribute *attributes,
                       const isonn_tensor *inputs, size_t input_count, const isonn_tensor *outputs,
                       size_t output_count);

/* Tensors still to be written. A scale of 0 means no quantization. */
isonn_tensor isnn_new(isnn_op *op, isonn_type type, float scale);
isonn_tensor isnn_like(isnn_op *op, isonn_tensor x);
/* Room for that many tensors, which the caller frees. NULL after a failure. */
isonn_tensor *isnn_tensor_array(isnn_op *op, size_t count);
isonn_tensor isnn_constant_list(isnn_op *op, const int64_t *values, size_t count);
isonn_tensor isnn_constant_int(isnn_op *op, int32_t value);

isonn_tensor isnn_reshape(isnn_op *op, isonn_tensor x, const int64_t *dims, size_t rank,
                          isonn_tensor y);
isonn_tensor isnn_transpose(isnn_op *op, isonn_tensor x, const int32_t *axes, size_t rank,
                            isonn_tensor y);
/* Gives x to y. The interface has no tensors of rank 0, so such an x takes the shape [1]. */
void isnn_give(isnn_op *op, isonn_tensor x, isonn_tensor y);
/* From floats or quantized values to float32, and from that to y's type. */
isonn_tensor isnn_widen(isnn_op *op, isonn_tensor x);
isonn_tensor isnn_narrow(isnn_op *op, isonn_tensor x, isonn_tensor y);

/* isonn's pictures are NHWC. These give an input in that layout, and make output 0 from it. */
isonn_tensor isnn_picture_in(isnn_op *op, size_t index, bool is_nchw);
void isnn_picture_out(isnn_op *op, const char *name, const isonn_attribute *attributes,
                      const isonn_tensor *inputs, size_t count, bool is_nchw);

#endif
