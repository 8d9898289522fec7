/* A model, as the application described it. */
#ifndef ISONN_COMPAT_NNAPI_MODEL_H
#define ISONN_COMPAT_NNAPI_MODEL_H

#include "operand.h"

typedef enum isnn_source {
    ISNN_TEMPORARY,
    ISNN_INPUT,
    ISNN_OUTPUT,
    ISNN_CONSTANT,
    ISNN_OMITTED,
    ISNN_SUBMODEL
} isnn_source;

typedef struct isnn_operand {
    isnn_type type;
    isnn_source source;
    uint32_t port;     /* its place among the inputs, or the outputs */
    const void *value; /* a constant's bytes at any alignment, or the submodel */
    void *copy;        /* of a small constant */
} isnn_operand;

typedef struct isnn_list {
    uint32_t *operands;
    uint32_t count;
} isnn_list;

typedef struct isnn_op isnn_op;

/* A row of the table of operations. signature.c explains `signatures`. */
typedef struct isnn_definition {
    int32_t code;
    unsigned types; /* that T may stand for: a bit for each operand code */
    const char *signatures;
    void (*lower)(isnn_op *op); /* NULL: the operation is not supported */
    const char *target;         /* isonn's operator, where several operations share `lower` */
} isnn_definition;

typedef struct isnn_operation {
    const isnn_definition *definition;
    int form; /* which of the signatures it has */
    isnn_list inputs, outputs;
} isnn_operation;

struct ANeuralNetworksModel {
    isnn_operand *operands;
    isnn_operation *operations;
    uint32_t operand_count, operation_count;
    uint32_t *order; /* in which the operations can run */
    isnn_list inputs, outputs;
    bool is_closed, is_valid; /* by an attempt to finish it, and by its success */
    bool is_relaxed;
};

static inline const isnn_operand *isnn_listed(const ANeuralNetworksModel *model, isnn_list list,
                                              size_t index) {
    return &model->operands[list.operands[index]];
}

/* Sets the operation's definition and form, or refuses its code or its operands' types. */
int isnn_match_signature(const ANeuralNetworksModel *model, int32_t code,
                         isnn_operation *operation);

#endif
