/* Building a model from tensors and operators, in place of loading a file.
 *
 * Declare tensors, then add operators in the order in which they run. Each operator is checked, and
 * its outputs' shapes inferred, as it is added; one that is refused leaves the builder as it was. A
 * builder serves one thread at a time. docs/builder.md lists the operators and their attributes. */
#ifndef ISONN_BUILDER_H
#define ISONN_BUILDER_H

#include "isonn/isonn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isonn_builder isonn_builder;

/* A tensor of one builder. */
typedef uint32_t isonn_tensor;
/* Stands for an optional input that is left out. */
#define ISONN_NO_TENSOR 0

/* The scale of a fixed-point number with this many bits after the point, from -30 to 30. */
#define ISONN_FIXED_POINT(bits) ((float)(1073741824.0 / (double)((int64_t)1 << (30 + (bits)))))

/* A graph's inputs, and its outputs, are numbered in the order in which they are declared. A
 * variable belongs to all graphs: an operator that takes it reads its latest value, and one that
 * has it as an output assigns it. */
typedef struct isonn_tensor_spec {
    size_t struct_size;
    const char *name; /* may be NULL */
    isonn_role role;
    /* A transient or an output may leave its type, with its quantization, to its operator: most
     * take that of their first input. */
    isonn_type type;
    /* An input's rank and dimensions may be ISONN_UNKNOWN. A transient or an output with rank 0 has
     * its shape inferred; any other shape is checked against the inferred one. */
    int rank;
    int64_t shape[ISONN_MAX_RANK];
    /* Quantization per tensor, if `scale` is not 0; or per channel, if `scale_count` is not. */
    float scale;
    int32_t zero_point;
    size_t scale_count;
    int scale_axis;
    const float *scales;
    const int32_t *zero_points; /* NULL: all 0 */
    /* A constant's value, or a variable's first (by default its zero point). It is copied, unless
     * `borrow` is set: then it must outlive the model and all that is made from it. */
    const void *data;
    size_t size;
    int borrow;
} isonn_tensor_spec;

/* {"stride", 2, {2, 1}}, or {"padding", 0, {0}, "same"}. One whole number serves for all of a
 * window's axes. Otherwise, the values left out keep their defaults. */
typedef struct isonn_attribute {
    const char *name;
    size_t count;
    double values[ISONN_MAX_RANK];
    const char *choice; /* for an attribute whose values have names */
} isonn_attribute;

typedef struct isonn_op_spec {
    size_t struct_size;
    const char *op;   /* such as "CONV"; with `is_custom`, the name of an isonn_custom_op */
    const char *name; /* of this node, for messages, pins and observers; may be NULL */
    const isonn_tensor *inputs;
    size_t input_count;
    const isonn_tensor *outputs;
    size_t output_count;
    const isonn_attribute *attributes; /* those left out have their defaults */
    size_t attribute_count;
    isonn_rounding rounding;
    int is_custom;
    const void *custom_options;
    size_t custom_options_size;
} isonn_op_spec;

ISONN_API isonn_status isonn_builder_create(const isonn_model_options *options,
                                            isonn_builder **builder);
ISONN_API void isonn_builder_release(isonn_builder *builder);

ISONN_API isonn_status isonn_builder_add_tensor(isonn_builder *builder,
                                                const isonn_tensor_spec *spec,
                                                isonn_tensor *tensor);
ISONN_API isonn_status isonn_builder_add_op(isonn_builder *builder, const isonn_op_spec *spec);
/* Describes a tensor, with what has been inferred of it. */
ISONN_API isonn_status isonn_builder_tensor_info(const isonn_builder *builder, isonn_tensor tensor,
                                                 isonn_tensor_info *info);

/* Tensors and operators go to the selected graph, at first the main one, which is number 0. This
 * adds and selects another, for an IF or a WHILE to call, or as a signature if it is given a name.
 * Build a graph before the operator that calls it. */
ISONN_API isonn_status isonn_builder_add_graph(isonn_builder *builder, const char *signature,
                                               size_t *graph);
ISONN_API isonn_status isonn_builder_select_graph(isonn_builder *builder, size_t graph);

/* After this succeeds, the builder can only be released. */
ISONN_API isonn_status isonn_builder_finish(isonn_builder *builder, isonn_model **model);

#ifdef __cplusplus
}
#endif

#endif
