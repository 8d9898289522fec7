#include "stacks.h"

#define COPY(type, ...) ((type *)copy(&(type){__VA_ARGS__}, sizeof(type)))
#define MOST_GROWN 600 /* a larger tensor is not made larger */

int8_t stack_input[STACK_MOST_BYTES], stack_output[STACK_MOST_BYTES];

static uint32_t state;
static int64_t memory[40000];
static size_t used;

/* The model so far. */
typedef struct stack {
    nnom_model_t *model;
    nnom_layer_t *last;
    int rank, h, w, c;
    bool is_configured; /* the constructors that take arguments lose track of the Q format */
} stack;

static int pick(int low, int high) {
    state = state * 1664525U + 1013904223U;
    return low + (int)((state >> 12) % (uint32_t)(high - low + 1));
}

static void *take(size_t size) {
    used += (size + 7) / 8;
    return memory + used - (size + 7) / 8;
}

static void *copy(const void *data, size_t size) {
    return memcpy(take(size), data, size);
}

static int32_t *numbers(int count, int low, int high) {
    int32_t *values = take((size_t)count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = pick(low, high);
    return values;
}

static nnom_tensor_t *describe(void *data, int rank, int a, int b, int c, int d, int dec_bit) {
    const uint16_t dims[] = {(uint16_t)a, (uint16_t)b, (uint16_t)c, (uint16_t)d};
    int32_t *formats = copy((int32_t[]){dec_bit, 0}, 2 * sizeof(int32_t));
    return COPY(nnom_tensor_t, data, (uint16_t *)copy(dims, sizeof dims) + 4 - rank, formats,
                formats + 1, NNOM_QTYPE_PER_TENSOR, (uint8_t)rank, 8);
}

static nnom_tensor_t *constant(int rank, int a, int b, int c, int d, int dec_bit) {
    int8_t *data = take((size_t)a * b * c * d);
    for (int i = 0; i < a * b * c * d; i++)
        data[i] = (int8_t)pick(INT8_MIN, INT8_MAX);
    return describe(data, rank, a, b, c, d, dec_bit);
}

void fill_stack_input(void) {
    for (size_t i = 0; i < sizeof stack_input; i++)
        stack_input[i] = (int8_t)pick(INT8_MIN, INT8_MAX);
}

static int size_of(const stack *s) {
    return s->h * s->w * s->c;
}

static void hook(stack *s, nnom_layer_t *layer) {
    s->last = s->model->hook(layer, s->last);
}

static void reshape(stack *s, int rank, int h, int w, int c) {
    const nnom_tensor_t *wanted = describe(NULL, rank, 1, h, w, c, 0);
    hook(s, reshape_s(COPY(nnom_reshape_config_t, {NULL}, wanted->dim, (uint8_t)rank)));
    *s = (stack){s->model, s->last, rank, h, w, c, s->is_configured};
}

/* The shift that keeps most sums of so many products in range. */
static int shift_for(int depth) {
    int shift = 6;
    for (; depth > 1; depth /= 4)
        shift++;
    return shift;
}

static nnom_activation_t *any_activation(const stack *s) {
    const int kind = pick(0, 8), dec_bit = pick(1, 8);
    const float slope = (float)pick(0, 9) / 10, threshold = (float)pick(-1, 1) / 2;
    if (kind == 2 && s->is_configured)
        return act_adv_relu(slope, dec_bit > 6 ? INFINITY : (float)dec_bit, threshold);
    return kind == 3   ? act_leaky_relu(slope)
           : kind == 4 ? act_sigmoid(dec_bit)
           : kind == 5 ? act_tanh(dec_bit)
           : kind == 6 ? act_hard_sigmoid(dec_bit)
           : kind == 7 ? act_hard_tanh(dec_bit)
                       : act_relu();
}

typedef struct axis {
    int8_t size, step, spread;
    int output;
} axis;

static axis any_axis(int input, bool is_same, bool spreads) {
    axis a = {(int8_t)pick(1, 5)};
    a.step = (int8_t)(pick(0, 2) ? 1 : pick(2, 3));
    a.spread = (int8_t)(spreads && !pick(0, 3) ? pick(2, 3) : 1);
    while (!is_same && (a.size - 1) * a.spread >= input)
        a.size--;
    a.output = (input - (is_same ? 0 : (a.size - 1) * a.spread) + a.step - 1) / a.step;
    return a;
}

static axis any_transposed_axis(int input, bool is_same) {
    axis a = {(int8_t)pick(1, 4), 1, 1};
    int8_t *widened = pick(0, 3) ? &a.step : &a.spread;
    *widened = (int8_t)pick(1, 2);
    a.output = input * a.step + (is_same ? 0 : MAX((a.size - 1) * a.spread + 1 - a.step, 0));
    return a;
}

static void add_conv(stack *s, stack_kind kind) {
    const bool is_same = pick(0, 1), is_depthwise = kind == STACK_DEPTHWISE;
    const bool grows = kind == STACK_TRANSPOSED, is_per_axis = pick(0, 1);
    const axis y = grows ? any_transposed_axis(s->h, is_same) : any_axis(s->h, is_same, true);
    const axis x = grows ? any_transposed_axis(s->w, is_same) : any_axis(s->w, is_same, true);
    const int room = STACK_MOST_BYTES / (y.output * x.output * (is_depthwise ? s->c : 1));
    const int most = is_depthwise ? 3 : pick(0, 4) ? 12 : 40;
    if (room == 0 || s->c > 48)
        return;
    const int filters = pick(1, MIN(room, most)), outputs = filters * (is_depthwise ? s->c : 1);
    const int shift = shift_for(y.size * x.size * (is_depthwise ? 1 : s->c));
    const bool is_1d = s->h == 1 && y.size == 1 && y.output == 1;
    int32_t *shifts = numbers(outputs, shift - 1, shift),
            *bias_shifts = numbers(outputs, 0, shift - 2);
    nnom_tensor_t *weight = constant(is_1d ? 3 : 4, y.size, x.size, s->c, filters, shifts[0]);
    nnom_tensor_t *bias = constant(1, 1, 1, 1, outputs, 0);
    weight->qtype = is_per_axis ? NNOM_QTYPE_PER_AXIS : NNOM_QTYPE_PER_TENSOR;
    const axis first = is_1d ? x : y;
    if (s->is_configured)
        hook(s, (is_depthwise ? dw_conv2d_s
                 : grows      ? conv2d_trans_s
                         : conv2d_s)(COPY(nnom_conv2d_config_t, {NULL}, weight->qtype, weight, bias,
                                          shifts, bias_shifts, (uint32_t)filters,
                                          {first.size, x.size}, {first.step, x.step}, {0, 0},
                                          {first.spread, x.spread}, is_same)));
    else
        hook(s, (is_depthwise ? DW_Conv2D
                 : grows      ? Conv2DTrans
                              : Conv2D)(filters, kernel(y.size, x.size), stride(y.step, x.step),
                                   dilation(y.spread, x.spread), is_same,
                                   COPY(nnom_weight_t, weight->p_data, shifts[0]),
                                   COPY(nnom_bias_t, bias->p_data, bias_shifts[0])));
    s->h = y.output, s->w = x.output, s->c = outputs;
}

static void add_dense(stack *s) {
    const int units = pick(1, size_of(s) > MOST_GROWN ? 6 : 23), shift = shift_for(size_of(s));
    int32_t *shifts = numbers(1, shift, shift), *bias_shifts = numbers(1, 0, shift - 1);
    nnom_tensor_t *weight = constant(2, 1, 1, size_of(s), units, shift);
    nnom_tensor_t *bias = constant(1, 1, 1, 1, units, 0);
    if (pick(0, 2)) {
        hook(s, Flatten());
        s->rank = 1;
    }
    hook(s, s->is_configured ? dense_s(COPY(nnom_dense_config_t, {NULL}, weight->qtype, weight,
                                            bias, shifts, bias_shifts))
                             : Dense(units, COPY(nnom_weight_t, weight->p_data, shift),
                                     COPY(nnom_bias_t, bias->p_data, bias_shifts[0])));
    s->rank = s->rank == 3 ? 2 : 1, s->h = s->w = 1, s->c = units;
}

static void add_pool(stack *s, bool sums) {
    const bool is_same = pick(0, 1), averages = pick(0, 1), is_global = !pick(0, 4);
    const axis y = any_axis(s->h, is_same, false), x = any_axis(s->w, is_same, false);
    const int least_taps = is_global ? s->h * s->w : is_same ? 1 : y.size * x.size;
    const int16_t shift = (int16_t)(sums ? pick(0, 3) : least_taps > 1 && !pick(0, 5));
    if (is_global) {
        hook(s, (sums       ? global_sumpool_s
                 : averages ? global_avgpool_s
                            : global_maxpool_s)(COPY(nnom_global_pool_config_t, {NULL}, shift)));
        s->rank = s->h = s->w = 1;
        return;
    }
    if (s->is_configured)
        hook(s, (sums       ? sumpool_s
                 : averages ? avgpool_s
                            : maxpool_s)(COPY(nnom_pool_config_t, {NULL}, is_same, shift,
                                              {y.size, x.size}, {y.step, x.step}, 2)));
    else
        hook(s, (sums       ? SumPool
                 : averages ? AvgPool
                            : MaxPool)(kernel(y.size, x.size), stride(y.step, x.step), is_same));
    s->h = y.output, s->w = x.output;
}

/* Merges the last layer with one or two others made from it. */
static void add_merge(stack *s, bool joins) {
    const int count = pick(2, 3), axis_index = pick(0, s->rank - 1), op = pick(0, 2);
    const int16_t shift = (int16_t)(op == 2 ? 7 * (count - 1) - pick(0, 2) : pick(0, 2));
    nnom_layer_t *parts[3] = {s->last};
    for (int i = 1; i < count; i++) {
        parts[i] = s->model->hook(Lambda(NULL, NULL, NULL, NULL), parts[pick(0, i - 1)]);
        s->model->active(any_activation(s), parts[i]);
    }
    nnom_layer_t *merge = joins
                              ? Concat((int8_t)(pick(0, 1) ? axis_index + 1 : axis_index - s->rank))
                              : (op == 0   ? Add
                                 : op == 1 ? Sub
                                           : Mult)(shift);
    s->last = s->model->mergex(merge, count, parts[1], parts[0], parts[2]);
    int *lengths[] = {&s->h, &s->w, &s->c};
    *lengths[axis_index + 3 - s->rank] *= joins ? count : 1;
}

static void add_border(stack *s, bool crops) {
    const int top = pick(0, crops ? (s->h - 1) / 2 : 1), bottom = pick(0, crops ? s->h / 3 : 1);
    const int left = pick(0, crops ? (s->w - 1) / 2 : 1), right = pick(0, crops ? s->w / 3 : 1);
    if (!crops && (s->h + 2) * (s->w + 2) * s->c > STACK_MOST_BYTES)
        return;
    hook(s, (crops ? Cropping : ZeroPadding)(border(top, bottom, left, right)));
    s->h += (crops ? -1 : 1) * (top + bottom), s->w += (crops ? -1 : 1) * (left + right);
}

static void add_rnn(stack *s) {
    const int gates = (int[]){1, 3, 4}[pick(0, 2)], rows_each = pick(1, 11),
              rows = gates * rows_each;
    const uint16_t units = (uint16_t)rows_each;
    if (s->h * s->w > 8 || s->c > 320 || !s->is_configured)
        return;
    if (s->rank == 1 || s->h > 1)
        reshape(s, 2, 1, s->h * s->w, s->c);
    const int sum_bits = pick(2, 6), cell_bits = pick(3, 7), dec_bit = shift_for(s->c);
    nnom_tensor_t *weights = constant(2, 1, 1, s->c, rows, dec_bit);
    nnom_tensor_t *recurrent = constant(2, 1, 1, units, rows, 7);
    nnom_tensor_t *bias = constant(2, 1, 1, gates == 3 ? 2 : 1, rows, 6);
    nnom_rnn_cell_t *cell =
        gates == 1
            ? simple_cell_s(COPY(nnom_simple_cell_config_t, {NULL}, weights, recurrent, bias,
                                 sum_bits, cell_bits, 7, units % 2 ? ACT_TANH : ACT_SIGMOID, units))
        : gates == 3 ? gru_cell_s(COPY(nnom_gru_cell_config_t, {NULL}, weights, recurrent, bias,
                                       sum_bits, 7, units))
                     : lstm_cell_s(COPY(nnom_lstm_cell_config_t, {NULL}, weights, recurrent, bias,
                                        sum_bits, 7, cell_bits, units));
    const int options = pick(0, 7);
    hook(s, rnn_s(cell, COPY(nnom_rnn_config_t, {NULL}, options & 1, options & 2, options & 4)));
    s->rank = options & 1 ? 2 : 1, s->w = options & 1 ? s->w : 1, s->c = units;
}

static void add_layer(stack *s, stack_kind kind) {
    const bool is_windowed = kind <= STACK_TRANSPOSED || kind == STACK_POOL ||
                             kind == STACK_SUM_POOL || (kind >= STACK_PAD && kind <= STACK_STRETCH);
    if (is_windowed && s->rank < 3)
        reshape(s, 3, s->h, s->w, s->c);
    if (kind <= STACK_TRANSPOSED)
        add_conv(s, kind);
    else if (kind == STACK_DENSE)
        add_dense(s);
    else if (kind <= STACK_SUM_POOL)
        add_pool(s, kind == STACK_SUM_POOL);
    else if (kind == STACK_ACTIVATION)
        hook(s, Activation(any_activation(s)));
    else if (kind == STACK_ARITHMETIC || (kind == STACK_CONCAT && size_of(s) < MOST_GROWN))
        add_merge(s, kind == STACK_CONCAT);
    else if (kind == STACK_PAD || kind == STACK_CROP)
        add_border(s, kind == STACK_CROP);
    else if (kind == STACK_RESHAPE)
        reshape(s, 3, s->w, s->c, s->h);
    else if (kind == STACK_SOFTMAX)
        hook(s, Softmax());
    else if (kind == STACK_RNN)
        add_rnn(s);
    if ((kind == STACK_UPSAMPLE || kind == STACK_STRETCH) && size_of(s) < MOST_GROWN) {
        const int across = kind == STACK_UPSAMPLE ? 2 : 3,
                  down = pick(kind == STACK_UPSAMPLE ? 2 : 1, 2);
        hook(s, UpSample(kernel(down, across)));
        s->h *= down, s->w *= across;
    }
}

nnom_status_t make_stack(nnom_model_t *model, uint32_t seed, unsigned kinds) {
    state = seed * 2654435761U;
    used = 0;
    const int rank = pick(0, 1) ? 3 : pick(1, 3), h = rank > 2 ? pick(1, 10) : 1,
              w = rank > 1 ? pick(1, 10) : 1;
    stack s = {new_model(model), NULL, 3, h, w, pick(1, rank > 1 ? 12 : 300)};
    s.is_configured = pick(0, 3);
    nnom_tensor_t *input = describe(stack_input, rank, 1, s.h, s.w, s.c, pick(3, 7));
    nnom_layer_t *first = s.last = s.is_configured ? input_s(COPY(nnom_io_config_t, {NULL}, input))
                                                   : Input(shape(s.h, s.w, s.c), stack_input);
    for (int count = pick(1, 6); count > 0;) {
        const int kind = pick(0, 7) ? pick(0, STACK_KINDS - 1) : STACK_CONV;
        if (!(kinds >> kind & 1))
            continue;
        add_layer(&s, (stack_kind)kind);
        if (!pick(0, 2) && !s.last->actail)
            model->active(any_activation(&s), s.last);
        count--;
    }
    hook(&s, Output(shape(s.h, s.w, s.c), stack_output));
    return model_compile(model, first, s.last);
}
