/* What the layers share, with each other and with the capture. */
#ifndef ISN_NNOM_INTERNAL_H
#define ISN_NNOM_INTERNAL_H

#include "nnom.h"

#ifdef NNOM_USING_CHW
#define ISN_NNOM_CHW 1
#else
#define ISN_NNOM_CHW 0
#endif

#define ISN_NNOM_MOST_SHIFT 30
#define ISN_NNOM_MOST_ELEMENTS ((int32_t)1 << 28)

/* ---- Faults ---- */

/* Keeps the first reason for model_compile() to report, and returns `status`. */
nnom_status_t isn_nnom_fail(nnom_status_t status, const char *reason);
/* Returns and forgets the first fault. */
nnom_status_t isn_nnom_take_fault(const char **reason);
/* Whether an argument is there. If it is not, that is a fault. */
static inline bool isn_nnom_has(const void *argument) {
    if (!argument)
        isn_nnom_fail(NN_ARGUMENT_ERROR, "a layer was made or connected with NULL");
    return argument != NULL;
}

#define ISN_NNOM_REQUIRE(condition, status, reason)                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            isn_nnom_fail(status, reason);                                                         \
            return status;                                                                         \
        }                                                                                          \
    } while (0)

#define ISN_NNOM_TRY(call)                                                                         \
    do {                                                                                           \
        const nnom_status_t tried = (call);                                                        \
        if (tried != NN_SUCCESS)                                                                   \
            return tried;                                                                          \
    } while (0)

/* ---- Models ---- */

void isn_nnom_forget_memory(void);
/* Links the layers that `head` leads to, in the order of a run. Returns false if some layer also
 * waits for an input from elsewhere. */
bool isn_nnom_order(nnom_layer_t *head);
/* Gives each tensor, and each layer's scratch, its place in one allocation. */
nnom_status_t isn_nnom_plan(nnom_model_t *model);
const char *isn_nnom_layer_name(const nnom_layer_t *layer);

/* ---- Layers ---- */

/* Any tensor as a picture, with the steps between its elements in memory. Only one of rank 3 can
 * be planar, which is CHW. */
typedef struct isn_nnom_view {
    int32_t h, w, c;
    int32_t pixel_step, channel_step;
    bool is_planar;
    int8_t *data;
} isn_nnom_view;

isn_nnom_view isn_nnom_view_of(const nnom_tensor_t *tensor);

/* Zeroed, and `size` bytes of which an nnom_layer_t is the first member. */
void *isn_nnom_new_layer(size_t size, nnom_layer_type_t type, nnom_layer_method_t *build,
                         nnom_layer_method_t *run);
/* These two return `layer`, which may be NULL. The second lets its output lie in its input. */
nnom_layer_t *isn_nnom_configured(nnom_layer_t *layer, const void *config);
nnom_layer_t *isn_nnom_in_place(nnom_layer_t *layer);

/* Makes the output, from the last `rank` of these dimensions. Any before them must be 1. */
nnom_status_t isn_nnom_set_output(nnom_layer_t *layer, int rank, int64_t h, int64_t w, int64_t c,
                                  int32_t dec_bit);
nnom_status_t isn_nnom_check_shift(int64_t shift);
/* Checks that a constant has `count` bytes, unless its size is not stated. */
nnom_status_t isn_nnom_check_constant(const nnom_tensor_t *tensor, int64_t count);

/* Sets *pad, and returns the positions along one axis: 0 if the window is empty or too large. */
static inline int32_t isn_nnom_slide(int32_t input, int32_t size, int32_t step, int32_t spread,
                                     nnom_padding_t padding, nnom_shape_data_t *pad) {
    const int64_t reach = (int64_t)(size - 1) * spread;
    if (size < 1 || step < 1 || spread < 1 || reach > UINT16_MAX)
        return 0;
    *pad = (uint16_t)(padding == PADDING_SAME ? reach / 2 : 0);
    const int32_t starts = padding == PADDING_SAME ? input : input - (int32_t)reach;
    return starts > 0 ? (starts + step - 1) / step : 0;
}

/* From a configuration, in which a 1-D window has only a width. */
static inline nnom_3d_shape_t isn_nnom_window(const int8_t *sizes, bool is_1d) {
    return is_1d ? kernel(1, (size_t)sizes[0]) : kernel((size_t)sizes[0], (size_t)sizes[1]);
}

static inline int8_t isn_nnom_saturate(int32_t value) {
    return (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
}

/* Sums wrap in 32 bits. */
static inline int32_t isn_nnom_shift(uint32_t sum, int32_t shift) {
    return (int32_t)(sum + (uint32_t)NNOM_ROUND(shift)) >> shift;
}

/* ---- Weights ---- */

/* What turns a layer's sums into its outputs. */
typedef struct isn_nnom_scaling {
    const int8_t *biases; /* may be NULL */
    const nnom_qformat_param_t *bias_shifts, *output_shifts;
    int32_t step; /* 1 if each channel has its own shifts, else 0 */
} isn_nnom_scaling;

/* Of a convolution or a dense layer. */
isn_nnom_scaling isn_nnom_scaling_of(const nnom_layer_t *layer);
nnom_status_t isn_nnom_check_weights(const nnom_layer_t *layer, const nnom_tensor_t *weight,
                                     const nnom_tensor_t *bias, int64_t depth, int64_t channels);
/* A tensor of no stated size, for the constructors that take bare arrays. */
nnom_tensor_t *isn_nnom_wrap(const void *data);

static inline uint32_t isn_nnom_bias(const isn_nnom_scaling *scaling, int32_t channel) {
    if (!scaling->biases)
        return 0;
    return (uint32_t)scaling->biases[channel] << scaling->bias_shifts[channel * scaling->step];
}

/* Writes the channels [first, first + count), which lie `y_step` apart from `y`, the first. */
void isn_nnom_finish(const isn_nnom_scaling *scaling, const int32_t *sums, int32_t first,
                     int32_t count, int8_t *y, int32_t y_step);

/* Adds, to each of `count` sums, the products of x with a row. The rows lie `row_step` apart. */
void isn_nnom_add_rows(const int8_t *x, int32_t length, const int8_t *rows, int32_t row_step,
                       int32_t count, int32_t *sums);

/* NNoM interleaves each four rows of a matrix in blocks of `block` columns: 4 for vectors of int8,
 * and 2 for those of int16. Columns left over go one by one, and rows left over are plain. This is
 * where a weight lies. */
int32_t isn_nnom_interleaved(int32_t block, int32_t rows, int32_t depth, int32_t row,
                             int32_t column);
void isn_nnom_multiply8(const int8_t *x, int32_t depth, const int8_t *matrix, int32_t rows,
                        bool is_interleaved, const isn_nnom_scaling *scaling, int8_t *y);
void isn_nnom_multiply16(const int16_t *x, int32_t depth, const int8_t *matrix, int32_t rows,
                         const isn_nnom_scaling *scaling, int16_t *y);

/* ---- Curves ---- */

/* `curve` is ACT_SIGMOID or ACT_TANH. Both have a knot at each sixteenth, from -8 up to 8. This is
 * the one that the low byte of `index` names, in Q0.15. */
int32_t isn_nnom_knot(nnom_activation_type_t curve, int32_t index);
/* In place, from `whole_bits` before the point to none. */
void isn_nnom_curve8(nnom_activation_type_t curve, int32_t whole_bits, int8_t *x, size_t count);
void isn_nnom_curve16(nnom_activation_type_t curve, int32_t whole_bits, int16_t *x, size_t count);

/* The int16 inputs from one knot to the next are 2 to this power. */
#define ISN_NNOM_KNOT_BITS(whole_bits) (11 - (whole_bits))

/* ---- Cells ---- */

/* All three kinds. The shifts are for the vectors as they are multiplied: in a GRU or an LSTM,
 * widened to int16. */
typedef struct isn_nnom_cell {
    nnom_rnn_cell_t super;
    const nnom_tensor_t *weights, *recurrent_weights, *bias;
    nnom_qformat_param_t input_shift, recurrent_shift, bias_shift;
    int32_t gate_bits, cell_bits; /* before the point: of the gates' sums, and an LSTM's cell */
} isn_nnom_cell;

static inline int32_t isn_nnom_gate_count(const nnom_rnn_cell_t *cell) {
    return cell->type == NNOM_LSTM_CELL ? 4 : cell->type == NNOM_GRU_CELL ? 3 : 1;
}

/* False for a cell that the user made. */
bool isn_nnom_is_own_cell(const nnom_rnn_cell_t *cell);
/* Of the products with the input, or with the state. */
isn_nnom_scaling isn_nnom_cell_scaling(const isn_nnom_cell *cell, bool is_recurrent);

/* The shift of the product that an LSTM adds to its cell. */
#define ISN_NNOM_ADMIT_SHIFT(cell_bits) (15 + (cell_bits))

#endif
