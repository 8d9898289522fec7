/* Each of NNoM's layers, against arithmetic. */
#include "nnom.h"
#include "support/test.h"

#define BYTES(...) (const int8_t[]){__VA_ARGS__}, sizeof((const int8_t[]){__VA_ARGS__})
#define TENSOR(data, dec_bit, ...)                                                                 \
    &(nnom_tensor_t) {                                                                             \
        (void *)(data), (uint16_t[]){__VA_ARGS__}, (int32_t[]){dec_bit},                           \
            .num_dim = sizeof((uint16_t[]){__VA_ARGS__}) / 2, .bitwidth = 8                        \
    }
#define ROUNDS NNOM_ROUND(1)
#define MOST 8192

static nnom_model_t model;
static int8_t input[MOST], output[MOST], weights[4 * MOST], biases[128];
static uint32_t seed = 1;

static int pick(int low, int high) {
    seed = seed * 22695477U + 1;
    return low + (int)((seed >> 16) % (uint32_t)(high - low + 1));
}

static void randomize(int8_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = (int8_t)pick(-128, 127);
}

static int8_t bounded(double value) {
    return (int8_t)fmin(fmax(value, -128), 127);
}

static int8_t shifted(double sum, int shift) {
    return bounded(floor(ldexp(sum, -shift) + 0.5 * ROUNDS));
}

static nnom_layer_t *begin(int h, int w, int c, const int8_t *values, size_t count) {
    if (values)
        memcpy(input, values, count);
    model_delete(&model);
    port_reset(NULL);
    new_model(&model);
    return model.head = Input(shape(h, w, c), input);
}

/* Flattening gives HWC, whatever the layout. */
static void finish(nnom_layer_t *last) {
    last = model.hook(Output(shape(1, 1, MOST), output), model.hook(Flatten(), last));
    assert_int_equal(model_compile(&model, model.head, last), NN_SUCCESS);
    assert_int_equal(model_run(&model), NN_SUCCESS);
}

static void expect(nnom_layer_t *last, const int8_t *values, size_t count) {
    finish(last);
    assert_int_equal(tensor_size(model.tail->out->tensor), count);
    assert_memory_equal(output, values, count);
}

static void expect_next(nnom_layer_t *layer, const int8_t *values, size_t count) {
    expect(model.hook(layer, model.head), values, count);
}

typedef struct axis {
    int input, size, step, spread, pad, output;
} axis;

static axis any_axis(bool is_same, bool is_transposed) {
    axis a = {pick(7, 9), pick(1, 4), pick(1, 3)};
    a.spread = is_transposed && a.step > 1 ? 1 : pick(1, 2);
    const int reach = (a.size - 1) * a.spread, overhang = MAX(reach + 1 - a.step, 0);
    a.pad = is_same ? (is_transposed ? overhang : reach) / 2 : 0;
    a.output = is_transposed ? a.input * a.step + (is_same ? 0 : overhang)
                             : (a.input - (is_same ? 0 : reach) - 1) / a.step + 1;
    return a;
}

/* The input position that a tap joins to an output position, or -1. */
static int source_of(axis a, bool is_transposed, int position, int tap) {
    for (int i = 0; i < a.input; i++)
        if (is_transposed ? i * a.step + tap * a.spread - a.pad == position
                          : position * a.step + tap * a.spread - a.pad == i)
            return i;
    return -1;
}

typedef struct convolution {
    bool is_depthwise, is_transposed;
    axis y, x;
    int inputs, filters, outputs;
} convolution;

static double sum_at(const convolution *v, int row, int column, int o) {
    const int taps = v->y.size * v->x.size;
    double sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        const int y = source_of(v->y, v->is_transposed, row, tap / v->x.size);
        const int x = source_of(v->x, v->is_transposed, column, tap % v->x.size);
        for (int i = 0; y >= 0 && x >= 0 && i < v->inputs; i++) {
#ifdef NNOM_USING_CHW
            const int at = (tap * v->inputs + i) * v->outputs + o;
#else
            const int at = (o * taps + tap) * v->inputs + i;
#endif
            if (!v->is_depthwise || i == o / v->filters)
                sum += input[(y * v->x.input + x) * v->inputs + i] *
                       weights[v->is_depthwise ? tap * v->outputs + o : at];
        }
    }
    return sum;
}

static void convolutions_follow_their_definition(void **state) {
    (void)state;
    for (int round = 0; round < 36; round++) {
        const bool is_same = pick(0, 1), is_per_axis = pick(0, 1);
        convolution v = {round % 3 == 1, round % 3 == 2};
#ifdef NNOM_USING_CHW
        v.is_transposed = false;
#endif
        v.y = any_axis(is_same, v.is_transposed), v.x = any_axis(is_same, v.is_transposed);
        v.inputs = pick(1, 39), v.filters = pick(1, round % 3 ? 3 : 37);
        v.filters = v.is_depthwise && v.inputs > 30 ? 2 : v.filters;
        v.outputs = v.filters * (v.is_depthwise ? v.inputs : 1);
        int32_t shifts[128], bias_shifts[128];
        for (int o = 0; o < 128; o++)
            shifts[o] = pick(8, 11), bias_shifts[o] = pick(0, 8);
        randomize(input, sizeof input), randomize(weights, sizeof weights), randomize(biases, 128);
        const nnom_conv2d_config_t config = {
            .weight = TENSOR(weights, 0, v.y.size, v.x.size, v.inputs, v.filters),
            .bias = TENSOR(biases, 0, v.outputs),
            shifts,
            bias_shifts,
            v.filters,
            {v.y.size, v.x.size},
            {v.y.step, v.x.step},
            {0},
            {v.y.spread, v.x.spread},
            is_same};
        config.weight->qtype = is_per_axis ? NNOM_QTYPE_PER_AXIS : NNOM_QTYPE_PER_TENSOR;
        int8_t wanted[MOST];
        const int count = v.y.output * v.x.output * v.outputs;
        for (int i = 0; i < count; i++) {
            const int o = i % v.outputs, pixel = i / v.outputs, own = is_per_axis ? o : 0;
            wanted[i] = shifted(sum_at(&v, pixel / v.x.output, pixel % v.x.output, o) +
                                    ldexp(biases[o], bias_shifts[own]),
                                shifts[own]);
        }
        begin(v.y.input, v.x.input, v.inputs, NULL, 0);
        expect_next((v.is_depthwise    ? dw_conv2d_s
                     : v.is_transposed ? conv2d_trans_s
                                       : conv2d_s)(&config),
                    wanted, count);
    }
}

static void older_constructors_agree(void **state) {
    (void)state;
    const nnom_weight_t weight = {(const int8_t[]){2, 4}, 1};
    const nnom_bias_t bias = {(const int8_t[]){-3}, 2};
    begin(1, 3, 1, BYTES(1, 10, 100));
    expect_next(Conv2D(1, kernel(1, 2), stride(1, 1), PADDING_SAME, &weight, &bias),
                BYTES(15, 127, 94));
    begin(1, 3, 1, BYTES(1, 10, -20));
    expect_next(
        DW_Conv2D(1, kernel(1, 2), stride(1, 1), dilation(1, 2), PADDING_VALID, &weight, NULL),
        BYTES(-39));
}

/* Writes rows as the generator does: each four in blocks, whose order is (row, column) pairs. */
static void interleave(const int8_t *plain, int rows, int depth, int block, int8_t *to) {
    const char *order = block == 4 ? "00100212203022320111031321312333" : "0010011120302131";
    int row = 0;
    for (; row + 4 <= rows; row += 4) {
        int column = 0;
        for (; column + block <= depth; column += block)
            for (const char *at = order; *at; at += 2)
                *to++ = plain[(row + at[0] - '0') * depth + column + at[1] - '0'];
        for (; column < depth; column++)
            for (int i = 0; i < 4; i++)
                *to++ = plain[(row + i) * depth + column];
    }
    memcpy(to, plain + row * depth, (size_t)(rows - row) * depth);
}

static double dot(const double *x, const int8_t *row, int depth) {
    double sum = 0;
    for (int k = 0; k < depth; k++)
        sum += x[k] * row[k];
    return sum;
}

/* NNoM itself gives leftover rows the first rows' biases. */
static void dense_rows_have_their_own_biases(void **state) {
    (void)state;
    for (int round = 0; round < 48; round++) {
        const int units = 1 + round % 11, depth = 1 + round % 13;
        int8_t plain[11 * 13], wanted[11];
        double x[13];
        randomize(plain, sizeof plain), randomize(input, depth), randomize(biases, units);
        for (int k = 0; k < depth; k++)
            x[k] = input[k];
        for (int i = 0; i < units; i++)
            wanted[i] = shifted(dot(x, plain + i * depth, depth) + biases[i] * 64, 8);
        interleave(plain, units, depth, 4, weights);
        begin(1, 1, depth, NULL, 0);
        expect_next(Dense(units, &(nnom_weight_t){DENSE_WEIGHT_OPT ? weights : plain, 8},
                          &(nnom_bias_t){biases, 6}),
                    wanted, units);
    }
}

static void begin_two_channels(void) {
    begin(2, 3, 2, BYTES(1, -1, 2, -2, 100, -9, 4, -4, 0, 0, 101, -10));
}

static void pools_skip_padding_and_truncate(void **state) {
    (void)state;
    begin_two_channels();
    expect_next(MaxPool(kernel(2, 2), stride(2, 2), PADDING_SAME), BYTES(4, 0, 101, -9));
    begin_two_channels();
    expect_next(AvgPool(kernel(2, 2), stride(2, 2), PADDING_SAME), BYTES(1, -1, 100, -9));
    begin_two_channels();
    expect_next(SumPool(kernel(2, 2), stride(2, 2), PADDING_SAME), BYTES(7, -7, 127, -19));
    begin_two_channels();
    expect_next(maxpool_s(&(nnom_pool_config_t){.kernel_size = {3}, {1}, 1}),
                BYTES(100, -1, 101, 0));
    begin_two_channels();
    expect_next(GlobalMaxPool(), BYTES(101, 0));
    begin_two_channels();
    expect_next(GlobalAvgPool(), BYTES(34, -4));
    begin_two_channels();
    expect_next(global_sumpool_s(&(nnom_global_pool_config_t){.output_shift = 2}),
                BYTES(52, -7 + ROUNDS));
}

static void pixels_move_whole(void **state) {
    (void)state;
    begin(1, 2, 2, BYTES(1, 2, 3, 4));
    expect_next(UpSample(kernel(3, 1)), BYTES(1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4));
    begin(1, 2, 2, BYTES(1, 2, 3, 4));
    expect_next(upsample_s(&(nnom_upsample_config_t){.kernel = {2}}),
                BYTES(1, 2, 1, 2, 3, 4, 3, 4));
    begin(1, 2, 2, BYTES(1, 2, 3, 4));
    expect_next(ZeroPadding(border(0, 1, 0, 1)), BYTES(1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0));
    begin(1, 1, 2, BYTES(1, 2));
    expect_next(ZeroPadding(border(1, 0, 1, 0)), BYTES(0, 0, 0, 0, 0, 0, 1, 2));
    begin_two_channels();
    expect_next(Cropping(border(1, 0, 1, 0)), BYTES(0, 0, 101, -10));
    begin_two_channels();
    expect_next(Cropping(border(0, 1, 0, 1)), BYTES(1, -1, 2, -2));
}

/* Of the input and its ReLU, which must not change the input. */
static void expect_merged(nnom_layer_t *merge, int count, const int8_t *values, size_t size) {
    nnom_layer_t *rectified = model.hook(ReLU(), model.head);
    expect(model.mergex(merge, count, model.head, rectified, model.head), values, size);
}

static void begin_signs(void) {
    begin(2, 2, 2, BYTES(1, -1, 3, -3, 5, -5, 100, -100));
}

static void merges_combine_stored_values(void **state) {
    (void)state;
    const int8_t r = ROUNDS;
    begin_signs();
    expect_merged(Add(0), 2, BYTES(2, -1, 6, -3, 10, -5, 127, -100));
    begin_signs();
    expect_merged(Sub(1), 2, BYTES(0, r - 1, 0, r - 2, 0, r - 3, 0, -50));
    begin_signs();
    expect_merged(Add(1), 3, BYTES(1 + r, -1, 4 + r, -3, 7 + r, -5, 127, -100));
    begin_signs();
    expect_merged(Mult(2), 3, BYTES(0, 0, 6 + r, 0, 31, 0, 127, 0));
    begin_signs();
    expect_merged(Concat(1), 2, BYTES(1, -1, 3, -3, 5, -5, 100, -100, 1, 0, 3, 0, 5, 0, 100, 0));
    begin_signs();
    expect_merged(Concat(2), 2, BYTES(1, -1, 3, -3, 1, 0, 3, 0, 5, -5, 100, -100, 5, 0, 100, 0));
    begin_signs();
    expect_merged(Concat(-1), 2, BYTES(1, -1, 1, 0, 3, -3, 3, 0, 5, -5, 5, 0, 100, -100, 100, 0));
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static void curves_are_rounded_at_each_sixteenth(void **state) {
    (void)state;
    for (int round = 0; round < 8; round++) {
        const int dec_bit = 4 + round / 2;
        int8_t wanted[256];
        begin(1, 1, 256, NULL, 0);
        for (int i = 0; i < 256; i++) {
            input[i] = (int8_t)(i - 128);
            const double x = floor(ldexp(input[i], 4 - dec_bit)) / 16;
            wanted[i] = bounded(nearbyint(128 * (round % 2 ? tanh(x) : sigmoid(x))));
        }
        expect_next(round % 2 ? TanH(dec_bit) : Sigmoid(dec_bit), wanted, 256);
    }
}

static void expect_activated(nnom_activation_t *act, const int8_t *values, size_t count) {
    expect(model.active(act, model.head), values, count);
}

static void activations_bend_and_saturate(void **state) {
    (void)state;
    begin(1, 1, 3, BYTES(-1, 0, 1));
    expect_activated(act_tanh(3), BYTES(-128, 0, 127));
    begin(1, 1, 4, BYTES(-128, -7, 0, 9));
    expect_activated(act_leaky_relu(0.25F), BYTES(-32, -1, 0, 9));
    begin(1, 1, 4, BYTES(-18, 1, 2, 100));
    expect_activated(act_adv_relu(0.5F, 6, 2), BYTES(-10, 0, 2, 6));
    begin(1, 1, 5, BYTES(-40, -31, 3, 31, 32));
    expect_activated(act_hard_tanh(5), BYTES(-128, -124, 12, 124, 127));
    begin(1, 1, 5, BYTES(-39, -38, 0, 16, 39));
    expect_activated(act_hard_sigmoid(4), BYTES(0, 2, 64, 90, 127));
    /* The powers are 256, 128, 128 and 0 of 512. */
    begin(1, 1, 4, BYTES(20, 19, 19, 12));
    expect_next(Softmax(), BYTES(64, 32, 32, 0));
    begin(1, 1, 2, BYTES(-128, 127));
    expect_next(Softmax(), BYTES(0, 127));
}

enum {
    UNITS = 5,
    STEPS = 4,
    FEATURES = 301
};

typedef struct real_cell {
    int gates;
    int8_t weights[4 * UNITS * FEATURES], recurrent[4 * UNITS * UNITS];
    double hidden[UNITS], memory[UNITS];
} real_cell;

/* Keras's cells. The input and the biases have 7 bits after the point, and the weights 8. */
static void step(real_cell *c, const int8_t *features) {
    double x[FEATURES], a[4][UNITS] = {{0}}, b[4][UNITS] = {{0}};
    for (int k = 0; k < FEATURES; k++)
        x[k] = features[k] / 128.0;
    for (int i = 0; i < c->gates * UNITS; i++) {
        a[i / UNITS][i % UNITS] =
            dot(x, c->weights + i * FEATURES, FEATURES) / 256 + biases[i] / 128.0;
        b[i / UNITS][i % UNITS] = dot(c->hidden, c->recurrent + i * UNITS, UNITS) / 256 +
                                  (c->gates == 3 ? biases[3 * UNITS + i] / 128.0 : 0);
    }
    for (int i = 0; i < UNITS; i++) {
        const double first = sigmoid(a[0][i] + b[0][i]), second = sigmoid(a[1][i] + b[1][i]);
        c->memory[i] = second * c->memory[i] + first * tanh(a[2][i] + b[2][i]);
        c->hidden[i] = c->gates == 1 ? tanh(a[0][i] + b[0][i])
                       : c->gates == 3
                           ? first * c->hidden[i] + (1 - first) * tanh(a[2][i] + second * b[2][i])
                           : sigmoid(a[3][i] + b[3][i]) * tanh(c->memory[i]);
    }
}

static void check_cell(int gates, nnom_rnn_config_t options) {
    real_cell c = {gates};
    const int rows = gates * UNITS, block = gates == 1 ? 4 : 2;
    int8_t recurrent[sizeof c.recurrent];
    randomize(c.weights, sizeof c.weights), randomize(c.recurrent, sizeof c.recurrent);
    randomize(biases, sizeof biases);
    for (int i = 0; i < STEPS * FEATURES; i++)
        input[i] = (int8_t)pick(-16, 16);
    interleave(c.weights, rows, FEATURES, block, weights);
    interleave(c.recurrent, rows, UNITS, block, recurrent);
    nnom_tensor_t *w = TENSOR(weights, 8, FEATURES, rows), *u = TENSOR(recurrent, 8, UNITS, rows);
    nnom_tensor_t *bias = TENSOR(biases, 7, gates == 3 ? 2 : 1, rows);
    const nnom_simple_cell_config_t simple = {{NULL}, w, u, bias, 5, 5, 7, ACT_TANH, UNITS};
    const nnom_gru_cell_config_t gru = {{NULL}, w, u, bias, 4, 7, UNITS};
    const nnom_lstm_cell_config_t lstm = {{NULL}, w, u, bias, 4, 7, 4, UNITS};
    const nnom_reshape_config_t steps = {{NULL}, (uint16_t[]){STEPS, FEATURES}, 2};
    begin(1, 1, STEPS * FEATURES, NULL, 0);
    nnom_rnn_cell_t *cell = gates == 1   ? simple_cell_s(&simple)
                            : gates == 3 ? gru_cell_s(&gru)
                                         : lstm_cell_s(&lstm);
    finish(model.hook(rnn_s(cell, &options), model.hook(reshape_s(&steps), model.head)));
    for (int run = 0; run < 2; run++) {
        for (int n = 0; n < STEPS; n++) {
            const int at = options.go_backwards ? STEPS - 1 - n : n;
            const int8_t *found = output + (options.return_sequence ? at * UNITS : 0);
            step(&c, input + at * FEATURES);
            /* The simple cell rounds its sums to sixteenths. */
            for (int i = 0; i < UNITS && (options.return_sequence || n == STEPS - 1); i++)
                assert_true(fabs(found[i] - c.hidden[i] * 128) < (gates == 1 ? 20 : 1.2));
        }
        for (int i = 0; i < UNITS && !options.stateful; i++)
            c.hidden[i] = c.memory[i] = 0;
        assert_int_equal(model_run(&model), NN_SUCCESS);
    }
}

static void cells_follow_keras(void **state) {
    (void)state;
    for (int round = 0; round < 24; round++)
        check_cell((int[]){1, 3, 4}[round / 8],
                   (nnom_rnn_config_t){{NULL}, round & 1, round & 2, round & 4});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_follow_their_definition),
        cmocka_unit_test(older_constructors_agree),
        cmocka_unit_test(dense_rows_have_their_own_biases),
        cmocka_unit_test(pools_skip_padding_and_truncate),
        cmocka_unit_test(pixels_move_whole),
        cmocka_unit_test(merges_combine_stored_values),
        cmocka_unit_test(curves_are_rounded_at_each_sixteenth),
        cmocka_unit_test(activations_bend_and_saturate),
        cmocka_unit_test(cells_follow_keras),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
