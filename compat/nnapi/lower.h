/* Turning a model into an isonn model. */
#ifndef ISONN_COMPAT_NNAPI_LOWER_H
#define ISONN_COMPAT_NNAPI_LOWER_H

#include "model.h"

#include <isonn/builder.h>

/* An execution's input or output. */
typedef struct isnn_argument {
    bool is_set;
    void *data; /* NULL: it is omitted */
    size_t length;
    isonn_shape shape;
    ANeuralNetworksMemory *memory; /* if it is one that was made for this role */
    isonn_shape result;            /* of an output, after a computation */
    bool is_too_short;
} isnn_argument;

/* What a lowered model takes for granted about one input. */
typedef struct isnn_assumption {
    bool is_omitted;
    isonn_shape shape; /* may be open */
    void *value;       /* allocated, if the input gives a parameter such as a stride */
} isnn_assumption;

typedef struct isnn_lowering {
    const isnn_argument *arguments; /* NULL before there is an execution */
    bool fixes_shapes;              /* to those of the arguments */
    isnn_assumption *assumptions;   /* one for each input: zeroed, and filled by the lowering */
    bool has_loop;

    isonn_builder *builder;
    int result; /* the first failure */
} isnn_lowering;

/* The model's inputs are those that are not omitted. ANEURALNETWORKS_INCOMPLETE means that it takes
 * arguments, or their shapes, to build it. */
int isnn_lower(const ANeuralNetworksModel *model, isnn_lowering *lowering, isonn_model **lowered);
/* Tries each operation, as far as is possible without arguments. Sets `supported`; if that is NULL,
 * an operation that is not gives its error. */
int isnn_survey(const ANeuralNetworksModel *model, bool *supported);

/* One model on its way into one graph. */
typedef struct isnn_scope {
    isnn_lowering *lowering;
    const ANeuralNetworksModel *model;
    isonn_tensor *tensors; /* by operand, once they are declared */
    size_t graph;
    int depth;
    /* In a submodel: the operands that the caller passes. The first `varying` change as it loops.
     */
    struct isnn_scope *caller;
    const uint32_t *passed;
    uint32_t varying;
} isnn_scope;

/* Builds a submodel, given the scope's `model` and last three fields, and returns its graph. A
 * loop's body hands on the inputs for which it has no output. */
size_t isnn_lower_submodel(isnn_scope scope, bool is_body);

/* After a failure, these and all that builds on them do nothing, and return zeros. */
isonn_tensor isnn_add_tensor(isnn_lowering *lowering, isonn_tensor_spec spec,
                             const isonn_shape *shape);
isonn_tensor_info isnn_tensor_info(isnn_lowering *lowering, isonn_tensor tensor);
void isnn_add_op(isnn_lowering *lowering, isonn_op_spec spec);
/* ISONN_NO_TENSOR if the operand is omitted. */
isonn_tensor isnn_tensor_of(isnn_scope *scope, uint32_t operand);

/* Follows a submodel's input out to the operand behind it, unless a loop changes it. */
const isnn_operand *isnn_origin(isnn_scope **scope, uint32_t operand);

/* The custom operators that lowered models use. */
enum {
    ISNN_CUSTOM_OP_COUNT = 8
};
extern const isonn_custom_op *const isnn_custom_ops[ISNN_CUSTOM_OP_COUNT];

#endif
