/* A model on its way to C: constant arrays, layers, and the steps that call their kernels.
 * Building never fails on the spot. The first failure is kept in unit->status. */
#ifndef ISN_CODEGEN_UNIT_H
#define ISN_CODEGEN_UNIT_H

#include "base/checked.h"
#include "base/rescale.h"
#include "codegen/text.h"
#include "ir/module.h"
#include "ir/ops/clamp.h"
#include "plan/rows.h"

/* No tensor, arena or state may be larger, so kernels count in 32 bits. */
#define ISN_MICRO_MAX_BYTES (1 << 28)
#define ISN_MICRO_MAX_STEPS 20000
#define ISN_MICRO_ALIGNMENT 8

typedef enum isn_instruction_set {
    ISN_PLAIN_C,
    ISN_ARM_DSP,
    ISN_ARM_HELIUM
} isn_instruction_set;

typedef struct isn_target {
    const char *name, *source;
    isn_instruction_set instructions;
    size_t lanes;
    /* Rough counts of instructions, for the scheduler: for 16 multiply-adds, for one finished
     * output, and for moving 16 bytes. */
    uint64_t product_cost, output_cost, move_cost;
} isn_target;

typedef enum isn_space {
    ISN_NOWHERE,
    ISN_IN_ARENA,   /* `index` is a buffer */
    ISN_IN_STATE,   /* the offset counts from the start of all state */
    ISN_IN_CONSTANT /* `index` is an array */
} isn_space;

typedef struct isn_place {
    isn_space space;
    size_t index, offset;
} isn_place;

typedef struct isn_array {
    const char *role;
    size_t layer; /* the first to use it; SIZE_MAX if it is no layer's */
    isonn_type type;
    const void *data;
    size_t count;
    uint64_t hash;
} isn_array;

typedef struct isn_layer {
    const isn_node *node;
    const char *kernel, *params_type; /* no type: it has no parameters */
    isn_text fields;
    size_t flash_bytes, field_bytes; /* the first includes the second */
    size_t params_owner;             /* the first layer with the same parameters */
} isn_layer;

/* One run of the latest layer. See isn_row_task; buffers and offsets come from `places`. */
typedef struct isn_micro_step {
    isn_row_task task;
    isn_place places[ISN_ROW_OPERANDS];
    size_t row_size; /* the kernel's rows in each of the task's */
    size_t layer;
} isn_micro_step;

typedef struct isn_unit {
    const isn_target *target;
    const char *name;
    isn_module *module;
    const isn_graph *graph;
    const isn_node *node; /* the one being lowered */
    isn_region region;
    isonn_status status;

    isn_place *places; /* by tensor id */
    isn_place *inputs, *outputs;
    isn_row_buffer *buffers;
    isn_array *arrays;
    isn_layer *layers;
    isn_micro_step *steps;
    const char **sources; /* of the kernels, by their paths under src/ */
    size_t buffer_count, array_count, layer_count, step_count, source_count;

    size_t *variable_offsets; /* by variable */
    isn_place *initial_state; /* a constant; or nowhere, with the byte to fill with as its index */
    size_t state_bytes;
    isn_row_plan plan;
} isn_unit;

void isn_unit_clear(isn_unit *unit);
/* Zeroed memory that lasts as long as the unit, or NULL. */
void *isn_unit_memory(isn_unit *unit, size_t count, size_t size);
void isn_unit_needs(isn_unit *unit, const char *source);

isn_place isn_place_of(isn_unit *unit, const isn_tensor *tensor);
isn_place isn_new_buffer(isn_unit *unit, size_t bytes);
/* Borrows the data. Equal arrays are stored once. */
isn_place isn_new_constant(isn_unit *unit, const char *role, isonn_type type, const void *data,
                           size_t count);
isn_token isn_array_name(const isn_unit *unit, size_t array);

static inline isn_place isn_place_at(isn_place place, size_t offset) {
    place.offset += offset;
    return place;
}

/* The operand of a task that works on `rows` rows, one for one. */
static inline isn_row_operand isn_by_rows(size_t rows, size_t row_bytes) {
    return (isn_row_operand){.row_bytes = row_bytes, .rows = rows, .stride = 1, .reach = 1};
}

/* `source` is the kernel's file in kernels/micro/, without its ending. */
void isn_begin_layer(isn_unit *unit, const char *source, const char *kernel,
                     const char *params_type);
/* Rows of 0 count as 1, and so does a row size of 0. */
void isn_add_step(isn_unit *unit, isn_micro_step step);

/* Once all layers are made: those with equal parameters, as in an unrolled loop, share one copy. */
void isn_share_parameters(isn_unit *unit);

/* These set the latest layer's parameters. `name` is a designator without its first dot. */
void isn_set_text(isn_unit *unit, const char *name, const char *format, ...) ISN_PRINTF(3);
void isn_set(isn_unit *unit, const char *name, int64_t value);
void isn_set_real(isn_unit *unit, const char *name, float value);
void isn_set_array(isn_unit *unit, const char *name, isonn_type type, const void *data,
                   size_t count);
/* An array of structs, each of `bytes`: begin, add each item's fields, and end. */
void isn_begin_items(isn_unit *unit, const char *name, const char *type);
void isn_add_item(isn_unit *unit, size_t bytes, const char *format, ...) ISN_PRINTF(3);
void isn_end_items(isn_unit *unit);

#endif
