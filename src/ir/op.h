/* The operators of the IR. Each is one row of a table under ir/ops/, whose header states its
 * inputs, attributes and arithmetic. Importers compose rarer operators from these. */
#ifndef ISN_IR_OP_H
#define ISN_IR_OP_H

#include "ir/tensor.h"

typedef enum isn_op {
    /* ops/conv.h, ops/matmul.h, ops/pool.h */
    ISN_OP_CONV,
    ISN_OP_TRANSPOSE_CONV,
    ISN_OP_FULLY_CONNECTED,
    ISN_OP_MATMUL,
    ISN_OP_AVERAGE_POOL,
    ISN_OP_MAX_POOL,
    ISN_OP_L2_POOL,

    /* ops/normalize.h, ops/resize.h */
    ISN_OP_SOFTMAX,
    ISN_OP_LOG_SOFTMAX,
    ISN_OP_LAYER_NORM,
    ISN_OP_RMS_NORM,
    ISN_OP_INSTANCE_NORM,
    ISN_OP_L2_NORM,
    ISN_OP_LOCAL_RESPONSE_NORM,
    ISN_OP_RESIZE,

    /* ops/attention.h, ops/sample.h */
    ISN_OP_ATTENTION,
    ISN_OP_GRID_SAMPLE,
    ISN_OP_ROI_ALIGN,

    /* ops/unary.h */
    ISN_OP_ABS,
    ISN_OP_NEG,
    ISN_OP_SIGN,
    ISN_OP_FLOOR,
    ISN_OP_CEIL,
    ISN_OP_ROUND,
    ISN_OP_SQUARE,
    ISN_OP_SQRT,
    ISN_OP_RSQRT,
    ISN_OP_EXP,
    ISN_OP_LOG,
    ISN_OP_SIN,
    ISN_OP_COS,
    ISN_OP_TAN,
    ISN_OP_ASIN,
    ISN_OP_ACOS,
    ISN_OP_ATAN,
    ISN_OP_SINH,
    ISN_OP_COSH,
    ISN_OP_TANH,
    ISN_OP_ASINH,
    ISN_OP_ACOSH,
    ISN_OP_ATANH,
    ISN_OP_ERF,
    ISN_OP_LOGISTIC,
    ISN_OP_CLAMP,
    ISN_OP_LEAKY_RELU,
    ISN_OP_ELU,
    ISN_OP_GELU,
    ISN_OP_GELU_TANH,
    ISN_OP_HARD_SWISH,
    ISN_OP_SOFTPLUS,
    ISN_OP_NOT,
    ISN_OP_LOOKUP,

    /* ops/binary.h */
    ISN_OP_ADD,
    ISN_OP_SUB,
    ISN_OP_MUL,
    ISN_OP_DIV,
    ISN_OP_MOD,
    ISN_OP_FLOOR_DIV,
    ISN_OP_FLOOR_MOD,
    ISN_OP_POW,
    ISN_OP_MINIMUM,
    ISN_OP_MAXIMUM,
    ISN_OP_SQUARED_DIFFERENCE,
    ISN_OP_ATAN2,
    ISN_OP_PRELU,
    ISN_OP_AND,
    ISN_OP_OR,
    ISN_OP_XOR,
    ISN_OP_SHIFT_LEFT,
    ISN_OP_SHIFT_RIGHT,
    ISN_OP_EQUAL,
    ISN_OP_NOT_EQUAL,
    ISN_OP_LESS,
    ISN_OP_LESS_EQUAL,
    ISN_OP_GREATER,
    ISN_OP_GREATER_EQUAL,
    ISN_OP_SELECT,

    /* ops/convert.h */
    ISN_OP_CAST,
    ISN_OP_BITCAST,
    ISN_OP_QUANTIZE,
    ISN_OP_DEQUANTIZE,

    /* ops/reduce.h */
    ISN_OP_SUM,
    ISN_OP_MEAN,
    ISN_OP_REDUCE_PRODUCT,
    ISN_OP_REDUCE_MAX,
    ISN_OP_REDUCE_MIN,
    ISN_OP_ARG_MAX,
    ISN_OP_ARG_MIN,
    ISN_OP_CUMSUM,
    ISN_OP_TOP_K,

    /* ops/reshape.h */
    ISN_OP_IDENTITY,
    ISN_OP_RESHAPE,
    ISN_OP_SQUEEZE,
    ISN_OP_UNSQUEEZE,
    ISN_OP_SHAPE,
    ISN_OP_RANGE,

    /* ops/move.h */
    ISN_OP_TRANSPOSE,
    ISN_OP_CONCAT,
    ISN_OP_SPLIT,
    ISN_OP_SLICE,
    ISN_OP_UPDATE_SLICE,
    ISN_OP_PAD,
    ISN_OP_TILE,
    ISN_OP_BROADCAST,

    /* ops/index.h */
    ISN_OP_GATHER,
    ISN_OP_GATHER_ND,
    ISN_OP_GATHER_ELEMENTS,
    ISN_OP_SCATTER_ND,
    ISN_OP_SCATTER_ELEMENTS,
    ISN_OP_REVERSE_SEQUENCE,
    ISN_OP_NONZERO,
    ISN_OP_UNIQUE,

    /* ops/recurrent.h, ops/signal.h, ops/detection.h */
    ISN_OP_LSTM,
    ISN_OP_GRU,
    ISN_OP_RNN,
    ISN_OP_SVDF,
    ISN_OP_DFT,
    ISN_OP_NON_MAX_SUPPRESSION,
    ISN_OP_DETECTION_POSTPROCESS,

    /* ops/q_format.h */
    ISN_OP_FIXED_POINT_POOL,
    ISN_OP_FIXED_POINT_SOFTMAX,
    ISN_OP_FIXED_POINT_RNN,

    /* ops/random.h */
    ISN_OP_RANDOM,

    /* ops/control.h */
    ISN_OP_IF,
    ISN_OP_WHILE,
    ISN_OP_READ_VARIABLE,
    ISN_OP_ASSIGN_VARIABLE,
    ISN_OP_CUSTOM,

    ISN_OP_COUNT
} isn_op;

typedef enum isn_op_flag {
    ISN_OP_IS_VIEW = 1 << 0,        /* output 0 has the bytes of input 0 */
    ISN_OP_IS_ELEMENTWISE = 1 << 1, /* position by position, after broadcasting: may be in place */
    ISN_OP_HAS_EFFECTS = 1 << 2,    /* never folded, dropped, merged or reordered */
    ISN_OP_READS_SHAPES = 1 << 3,   /* needs only its inputs' shapes, not their values */
    ISN_OP_INFERS_ANY_RANK = 1 << 4 /* `infer` is also called with inputs of unknown rank */
} isn_op_flag;

typedef enum isn_attr_kind {
    ISN_ATTR_INT,   /* int32_t, which enumerations and booleans use too */
    ISN_ATTR_FLOAT, /* float */
    ISN_ATTR_LIST,  /* int32_t, of which the field before says how many are in use */
} isn_attr_kind;

/* One field of an attribute struct, as the public builder sets it and the printer shows it. */
typedef struct isn_attr_field {
    const char *name;
    isn_attr_kind kind;
    size_t offset;
    size_t count;               /* of elements */
    const char *const *choices; /* an enumeration's names, ending with NULL; else NULL */
} isn_attr_field;

#define ISN_ATTR_FIELD(name, kind, type, member, choices)                                          \
    { name, kind, offsetof(type, member), sizeof(((type *)0)->member) / sizeof(int32_t), choices }
#define ISN_INT_FIELD(type, member) ISN_ATTR_FIELD(#member, ISN_ATTR_INT, type, member, NULL)
#define ISN_FLOAT_FIELD(type, member) ISN_ATTR_FIELD(#member, ISN_ATTR_FLOAT, type, member, NULL)
#define ISN_LIST_FIELD(type, member) ISN_ATTR_FIELD(#member, ISN_ATTR_LIST, type, member, NULL)
#define ISN_ENUM_FIELD(type, member, choices)                                                      \
    ISN_ATTR_FIELD(#member, ISN_ATTR_INT, type, member, choices)

/* How many of the field's `values` are in use. */
static inline size_t isn_attr_length(const isn_attr_field *field, const void *values) {
    return field->kind == ISN_ATTR_LIST ? (size_t)((const int32_t *)values)[-1] : field->count;
}

/* An attribute struct holds only int32_t and float fields, so bytes copy and compare it. */
typedef struct isn_attr_layout {
    size_t size;
    const void *defaults;
    const isn_attr_field *fields; /* ends with a zeroed field */
} isn_attr_layout;

#define ISN_ANY_COUNT SIZE_MAX

typedef struct isn_op_def {
    isn_op op;
    const char *name;
    /* The first min_inputs are present. Later ones may be NULL, unless any count is allowed. */
    size_t min_inputs, max_inputs;
    size_t min_outputs, max_outputs;
    const isn_attr_layout *attrs; /* NULL: it has none */
    /* Checks everything that a kernel will trust, and sets the outputs' shapes as far as they can
     * be known. Inputs have known ranks, but dimensions and values may be unknown. Outputs arrive
     * with unknown rank. It runs again, with every shape known, before a back end sees the node. */
    isonn_status (*infer)(isn_node *node);
    unsigned flags;
    /* Bit i: the value of input i decides an output's shape. Back ends find it in `data`, unless
     * the operator measures that input, as NONZERO does. */
    uint32_t shape_inputs;
    /* Gives a type to each output that has none yet. NULL: the type and quantization of input 0. */
    void (*default_types)(isn_node *node);
} isn_op_def;

/* Each returns NULL if there is no such operator. */
const isn_op_def *isn_op_definition(isn_op op);
const isn_op_def *isn_op_find(const char *name);

/* Fills an operator's attribute struct with its defaults. */
void isn_op_default_attrs(isn_op op, void *attrs);

#endif
