/* The interface of NNoM 0.4.3, on isonn's kernels: its types and models. Names, values and the
 * order of members are NNoM's. docs/migrating.md says what differs. */
#ifndef ISN_NNOM_H
#define ISN_NNOM_H

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "nnom_port.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NNOM_MAJORVERSION 0
#define NNOM_SUBVERSION 4
#define NNOM_REVISION 3
#define NNOM_VERSION (NNOM_MAJORVERSION * 10000 + NNOM_SUBVERSION * 100 + NNOM_REVISION)
#define NNOM_ALIGN (sizeof(void *))

#if defined(NNOM_TRUNCATE) || defined(ARM_NN_TRUNCATE)
#define NNOM_ROUND(shift) (0 * (shift))
#else
#define NNOM_ROUND(shift) ((int32_t)1 << (shift) >> 1)
#endif

#ifndef nnom_memset
#define nnom_memset(to, value, size) memset(to, value, size)
#endif
#ifndef nnom_memcpy
#define nnom_memcpy(to, from, size) memcpy(to, from, size)
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

typedef int8_t q7_t;
typedef int16_t q15_t;
typedef int32_t q31_t;
typedef int64_t q63_t;
typedef int32_t nnom_qformat_param_t;
typedef uint16_t nnom_shape_data_t;

typedef enum nnom_status_t {
    NN_SUCCESS = 0,
    NN_ARGUMENT_ERROR = -1,
    NN_LENGTH_ERROR = -2,
    NN_SIZE_MISMATCH = -3,
    NN_NANINF = -4,
    NN_SINGULAR = -5,
    NN_TEST_FAILURE = -6,
    NN_NO_MEMORY = -7,
    NN_MORE_TODO = -8
} nnom_status_t;

typedef enum nnom_layer_type_t {
    NNOM_INVALID,
    NNOM_BASE,
    NNOM_INPUT,
    NNOM_OUTPUT,
    NNOM_CONV_2D,
    NNOM_DW_CONV_2D,
    NNOM_CONV2D_TRANS,
    NNOM_BATCHNORM,
    NNOM_DENSE,
    NNOM_ZERO_PADDING,
    NNOM_CROPPING,
    NNOM_RNN,
    NNOM_ACTIVATION,
    NNOM_RELU,
    NNOM_LEAKY_RELU,
    NNOM_ADV_RELU,
    NNOM_SIGMOID,
    NNOM_TANH,
    NNOM_SOFTMAX,
    NNOM_MAXPOOL,
    NNOM_GLOBAL_MAXPOOL,
    NNOM_AVGPOOL,
    NNOM_GLOBAL_AVGPOOL,
    NNOM_SUMPOOL,
    NNOM_GLOBAL_SUMPOOL,
    NNOM_UPSAMPLE,
    NNOM_FLATTEN,
    NNOM_RESHAPE,
    NNOM_LAMBDA,
    NNOM_CONCAT,
    NNOM_ADD,
    NNOM_SUB,
    NNOM_MULT,
    NNOM_TYPE_MAX
} nnom_layer_type_t;

typedef enum nnom_activation_type_t {
    ACT_UNKNOWN,
    ACT_RELU,
    ACT_LEAKY_RELU,
    ACT_ADV_RELU,
    ACT_TANH,
    ACT_SIGMOID,
    ACT_HARD_TANH,
    ACT_HARD_SIGMOID
} nnom_activation_type_t;

typedef enum nnom_rnn_cell_type_t {
    NNOM_UNKOWN_CELL, /* so spelled in NNoM */
    NNOM_SIMPLE_CELL,
    NNOM_GRU_CELL,
    NNOM_LSTM_CELL,
    NNOM_CELL_TYPE_MAX
} nnom_rnn_cell_type_t;

/* Indexed by the three enumerations above. */
extern const char default_layer_names[][12];
extern const char default_activation_names[][8];
extern const char default_cell_names[][8];

typedef enum nnom_padding_t {
    PADDING_VALID,
    PADDING_SAME
} nnom_padding_t;

typedef enum nnom_qtype_t {
    NNOM_QTYPE_PER_TENSOR,
    NNOM_QTYPE_PER_AXIS
} nnom_qtype_t;

typedef struct nnom_3d_shape_t {
    nnom_shape_data_t h, w, c;
} nnom_3d_shape_t;

typedef struct nnom_border_t {
    nnom_shape_data_t top, bottom, left, right;
} nnom_border_t;

typedef struct nnom_weight_t {
    const void *p_value;
    nnom_qformat_param_t shift; /* of the sums, rightward */
} nnom_weight_t;

typedef struct nnom_bias_t {
    const void *p_value;
    nnom_qformat_param_t shift; /* leftward */
} nnom_bias_t;

typedef struct nnom_tensor_t {
    void *p_data;
    nnom_shape_data_t *dim;         /* channels last, even where the data is CHW */
    nnom_qformat_param_t *q_dec;    /* bits after the point */
    nnom_qformat_param_t *q_offset; /* never read */
    nnom_qtype_t qtype;
    uint8_t num_dim, bitwidth;
} nnom_tensor_t;

typedef struct nnom_layer_t nnom_layer_t;
typedef struct nnom_layer_io_t nnom_layer_io_t;
typedef struct nnom_activation_t nnom_activation_t;
typedef struct nnom_model_t nnom_model_t;

/* A stretch of the model's memory, in use from one layer to another in the order of a run. */
typedef struct nnom_mem_block_t {
    void *blk;
    size_t size;
    uint16_t first, last;
} nnom_mem_block_t;

/* A layer's scratch memory. */
typedef struct nnom_buf_t {
    nnom_mem_block_t *mem;
    size_t size;
    uint8_t type;
} nnom_buf_t;

enum {
    NNOM_TENSOR_BUF_NULL, /* an output that may lie where the layer's input does */
    NNOM_TENSOR_BUF_TEMP
};

typedef struct nnom_layer_hook_t {
    nnom_layer_io_t *io;
    struct nnom_layer_hook_t *next;
} nnom_layer_hook_t;

struct nnom_layer_io_t {
    nnom_layer_hook_t hook; /* an input's source, or an output's readers */
    nnom_layer_io_t *aux;   /* the layer's next input */
    nnom_tensor_t *tensor;
    nnom_mem_block_t *mem;
    nnom_layer_t *owner;
    uint8_t type;
};

typedef struct nnom_layer_config_t {
    const char *name;
} nnom_layer_config_t;

typedef struct nnom_layer_stat_t {
    size_t macc;
    uint32_t time; /* of the last run, in microseconds */
} nnom_layer_stat_t;

typedef nnom_status_t nnom_layer_method_t(nnom_layer_t *layer);

struct nnom_layer_t {
    nnom_layer_t *shortcut; /* the next to run */
    nnom_layer_method_t *run, *build, *free;
    nnom_buf_t *comp;
    nnom_activation_t *actail; /* applied to the output */
    nnom_layer_config_t *config;
    nnom_layer_type_t type;
    nnom_layer_io_t *in, *out;
    nnom_layer_stat_t stat;
};

struct nnom_activation_t {
    nnom_status_t (*run)(nnom_activation_t *act); /* changes `tensor` in place */
    nnom_tensor_t *tensor;
    nnom_activation_type_t type;
};

typedef nnom_status_t nnom_callback_t(nnom_model_t *model, nnom_layer_t *layer);

struct nnom_model_t {
    nnom_layer_t *head, *tail;
    nnom_status_t (*add)(nnom_model_t *model, nnom_layer_t *layer);
    /* Each returns the layer that it connected. If one fails, so does model_compile(). */
    nnom_layer_t *(*hook)(nnom_layer_t *layer, nnom_layer_t *source);
    nnom_layer_t *(*merge)(nnom_layer_t *layer, nnom_layer_t *first, nnom_layer_t *second);
    nnom_layer_t *(*mergex)(nnom_layer_t *layer, int count, ...);
    nnom_layer_t *(*active)(nnom_activation_t *act, nnom_layer_t *layer);
    nnom_callback_t *layer_callback;
    size_t total_ops;
    bool is_inited, is_allocated;
    nnom_status_t status; /* what compiling gave; until then NN_ARGUMENT_ERROR */
    void *blocks, *arena;
};

#ifdef NNOM_USING_STATIC_MEMORY
/* Call it before making a model. Calling it again takes back all the memory. */
void nnom_set_static_buf(void *buffer, size_t size);
void *nnom_malloc(size_t size);
void nnom_free(void *memory);
#endif

/* Zeroed memory, which nnom_mem_stat() counts until a model is deleted. */
void *nnom_mem(size_t size);
size_t nnom_mem_stat(void);
size_t nnom_alignto(size_t value, uint32_t alignment);
size_t nnom_io_length(nnom_layer_io_t *io);
size_t nnom_hook_length(nnom_layer_hook_t *hook);

/* Sets up `model`, or a new one if that is NULL. Make one model at a time. */
nnom_model_t *new_model(nnom_model_t *model);
/* Logs why it fails. Generated code drops the status, so every run then returns it too. */
nnom_status_t model_compile(nnom_model_t *model, nnom_layer_t *input, nnom_layer_t *output);
nnom_status_t sequencial_compile(nnom_model_t *model);
nnom_status_t model_run(nnom_model_t *model);
nnom_status_t model_run_to(nnom_model_t *model, nnom_layer_t *last);
void model_delete(nnom_model_t *model);
/* Warns, and returns 1, if the version is not NNOM_VERSION. */
nnom_status_t check_model_version(unsigned long version);

/* It is called after each layer, and any status but NN_SUCCESS ends the run. Setting a second one
 * is NN_LENGTH_ERROR. */
nnom_status_t model_set_callback(nnom_model_t *model, nnom_callback_t *callback);
void model_delete_callback(nnom_model_t *model);

#ifdef __cplusplus
}
#endif

#include "nnom_layers.h"
#include "nnom_tensor.h"
#include "nnom_utils.h"

#endif
