/* One node of the file, as the function that imports its operator sees it.
 *
 * That function reads all its attributes before it can return, since one left unread is reported.
 * It also runs when the graph has already failed, as it has for a node whose inputs are lost, so
 * that every attribute in the file is checked. Then its inputs have no type and no rank. */
#ifndef ISN_FORMATS_ONNX_CALL_H
#define ISN_FORMATS_ONNX_CALL_H

#include "base/checked.h"
#include "base/error.h"
#include "formats/onnx/compose.h"
#include "formats/onnx/importer.h"

#include <inttypes.h>

#define ISN_ONNX_NEWEST_OPSET 27
/* `inputs` and `outputs` have at least this many places. */
#define ISN_ONNX_MIN_PLACES 12

struct isn_onnx_call {
    isn_onnx_scope *scope;
    isn_graph *graph;
    isn_region region; /* for whatever is needed only during the call */
    isn_onnx_node node;
    isn_origin origin;
    const isn_onnx_call *outer;
    int depth;
    int64_t version;                /* of the operator's domain */
    int variant;                    /* from the operator's row */
    isn_tensor **inputs, **outputs; /* NULL where there is none */
    size_t input_count, output_count;
    bool is_reported; /* the graph has failed for a reason that is already filed */
};

typedef enum isn_onnx_operator_flag {
    /* Inputs are otherwise plain numbers, even if a QuantizeLinear gave them a scale. */
    ISN_ONNX_KEEPS_SCALE = 1 << 0, /* it only moves input 0, which keeps a per-tensor scale */
    ISN_ONNX_SEES_SCALES = 1 << 1, /* it gives its inputs their scales itself */
    ISN_ONNX_SEES_SEQUENCES = 1 << 2,
    ISN_ONNX_WIDENS = 1 << 3 /* it takes several steps, so 16-bit floats go through float32 */
} isn_onnx_operator_flag;

typedef struct isn_onnx_operator {
    const char *name; /* outside the default domain, "domain.Name" */
    isonn_status (*import)(isn_onnx_call *call);
    size_t min_inputs, max_inputs; /* the first min_inputs are present */
    int variant;
    unsigned flags;
} isn_onnx_operator;

/* Each returns from an operator's function: with the graph's failure if it has one, and otherwise
 * unless `condition` holds. */
#define ISN_ONNX_REQUIRE(call, condition, failure, ...)                                            \
    do {                                                                                           \
        ISN_TRY((call)->graph->status);                                                            \
        ISN_REQUIRE(condition, failure, __VA_ARGS__);                                              \
    } while (0)
#define ISN_ONNX_VALID(call, condition, ...)                                                       \
    ISN_ONNX_REQUIRE(call, condition, ISONN_ERROR_MODEL, __VA_ARGS__)
#define ISN_ONNX_SUPPORTED(call, condition, ...)                                                   \
    ISN_ONNX_REQUIRE(call, condition, ISONN_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Sets output 0, and returns the graph's status. */
static inline isonn_status isn_onnx_return(isn_onnx_call *call, isn_tensor *output) {
    call->outputs[0] = output;
    return call->graph->status;
}

/* Whether the node gives this output a name. */
static inline bool isn_onnx_wants(const isn_onnx_call *call, size_t output) {
    return output < call->output_count && call->node.outputs.items[output].size > 0;
}

/* Files this thread's message now, and fails the graph. */
void isn_onnx_refuse(isn_onnx_call *call, isonn_status status);
/* The same with a new message, unless that would overwrite one that is not filed yet. */
#define ISN_ONNX_REFUSE(call, failure, ...)                                                        \
    do {                                                                                           \
        if ((call)->graph->status == ISONN_OK || (call)->is_reported)                              \
            isn_onnx_refuse(call, ISN_FAIL(failure, __VA_ARGS__));                                 \
    } while (0)

/* Each fails unless what it asks for is known as the model loads. `role` names the tensor. */
isonn_status isn_onnx_rank(isn_onnx_call *call, const isn_tensor *tensor, const char *role,
                           int *rank);
isonn_status isn_onnx_constant_integer(isn_onnx_call *call, const isn_tensor *tensor,
                                       const char *role, int64_t *value);
/* Resolves an axis of input 0. */
isonn_status isn_onnx_axis(isn_onnx_call *call, int64_t axis, int *resolved);

/* ---- Attributes. One of the wrong kind or out of range is refused, and gives the fallback. ----
 */

/* NULL if it is absent. */
const isn_onnx_attribute *isn_onnx_attribute_of(isn_onnx_call *call, const char *name,
                                                isn_onnx_kind kind);
/* Refuses the node if it is absent, and then gives an empty one. */
const isn_onnx_attribute *isn_onnx_required(isn_onnx_call *call, const char *name,
                                            isn_onnx_kind kind);
/* An absent list is empty. */
const isn_onnx_attribute *isn_onnx_list_of(isn_onnx_call *call, const char *name,
                                           isn_onnx_kind kind);
int32_t isn_onnx_int(isn_onnx_call *call, const char *name, int32_t fallback);
/* One that is required, and is at least 1. */
int32_t isn_onnx_positive(isn_onnx_call *call, const char *name);
bool isn_onnx_flag(isn_onnx_call *call, const char *name, bool fallback);
float isn_onnx_float(isn_onnx_call *call, const char *name, float fallback);
isonn_type isn_onnx_type(isn_onnx_call *call, const char *name, isonn_type fallback);
/* The string's place among `choices`, which are separated by spaces. */
int isn_onnx_choice(isn_onnx_call *call, const char *name, const char *choices, int fallback);
/* The same for any text, in any letter case; -1 if it is none of them. */
int isn_onnx_find_choice(isn_bytes text, const char *choices);
/* Refuses any value of an integer but `only`, which is also its default. */
void isn_onnx_only(isn_onnx_call *call, const char *name, int32_t only);
/* A list that was an attribute until opset `since` made it an input. NULL if it is absent. */
isn_tensor *isn_onnx_moved_list(isn_onnx_call *call, const char *name, int64_t since, size_t input);

#endif
