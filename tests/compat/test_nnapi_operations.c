/* Each of NNAPI's operations, on values whose results are plain arithmetic. */
#include "nnapi_model.h"

#include <dlfcn.h>
#include <math.h>

typedef struct example {
    int32_t code;
    const operand *inputs, *outputs;
} example;

/* clang-format off */
#define OP(name, ...) {ANEURALNETWORKS_##name, (const operand[]){__VA_ARGS__, {0}}
#define GIVES(...) (const operand[]){__VA_ARGS__, {0}}}
#define SIGNED(shape, scale, ...) SCALED(TENSOR_QUANT8_ASYMM_SIGNED, shape, scale, 0, __VA_ARGS__)
#define WORDS(shape, ...) SCALED(TENSOR_QUANT16_SYMM, shape, 0x1p-11F, 0, __VA_ARGS__)
#define NO_FLOATS OMITTED(TENSOR_FLOAT32)
#define NO_WORDS {ANEURALNETWORKS_TENSOR_QUANT16_SYMM, "", 1}
#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define LN3 1.0986122886681098
#define SAME INT(ANEURALNETWORKS_PADDING_SAME)
#define VALID INT(ANEURALNETWORKS_PADDING_VALID)
#define LINEAR INT(ANEURALNETWORKS_FUSED_NONE)
#define RELU INT(ANEURALNETWORKS_FUSED_RELU)
#define NCHW FLAG(1)
#define NHWC FLAG(0)

#define A FLOATS("3", -1, 2, 8)
#define B FLOATS("1", 2)
#define GRID FLOATS("23", 1, 2, 3, 4, 5, 6)
#define PICTURE FLOATS("1231", 1, 2, 3, 4, 5, 6)
#define ONE(value) FLOATS("11", value)
/* With no activation, and every gate at one half: cell = (cell + x + 2 * hidden) / 2, and hidden =
 * cell / 2. */
#define LSTM_CELL ONE(0), ONE(0), ONE(1), ONE(0), ONE(0), ONE(0), ONE(2), ONE(0), NO_FLOATS, NO_FLOATS, NO_FLOATS, FOUR(FLOATS("1", 0)), NO_FLOATS, NO_FLOATS
/* hidden = x + 2 * hidden + 1, from 0. */
#define RNN_CELL ONE(1), ONE(2), FLOATS("1", 1), ONE(0)
/* Three boxes, of which the second is the best and covers most of the first. */
#define SCORES 0, 0.5, 0, 0.75, 0, 0.25

static const example examples[] = {
    OP(ADD, A, B, INT(ANEURALNETWORKS_FUSED_RELU6)), GIVES(FLOATS("3", 1, 4, 6)),
    OP(ADD, BYTES("2", 0.5F, 10, 12, 255), BYTES("1", 1, 0, 3), LINEAR), GIVES(BYTES("2", 0.25F, 1, 17, 255)),
    OP(SUB, A, B, RELU), GIVES(FLOATS("3", 0, 0, 6)),
    OP(MUL, A, B, INT(ANEURALNETWORKS_FUSED_RELU1)), GIVES(FLOATS("3", -1, 1, 1)),
    OP(DIV, A, B, LINEAR), GIVES(FLOATS("3", -0.5, 1, 4)),
    OP(DIV, INTS("2", 5, -5), INTS("1", 2), LINEAR), GIVES(INTS("2", 2, -3)),
    OP(POW, A, B), GIVES(FLOATS("3", 1, 4, 64)),
    OP(PRELU, A, B), GIVES(FLOATS("3", -2, 2, 8)),
    OP(MAXIMUM, A, B), GIVES(FLOATS("3", 2, 2, 8)),
    OP(MINIMUM, A, B), GIVES(FLOATS("3", -1, 2, 2)),
    OP(SELECT, BOOLS("2", 1, 0), INTS("2", 1, 2), INTS("2", 3, 4)), GIVES(INTS("2", 1, 4)),
    OP(LOGICAL_AND, BOOLS("2", 1, 0), BOOLS("1", 1)), GIVES(BOOLS("2", 1, 0)),
    OP(LOGICAL_OR, BOOLS("2", 1, 0), BOOLS("1", 1)), GIVES(BOOLS("2", 1, 1)),
    OP(LOGICAL_NOT, BOOLS("2", 1, 0)), GIVES(BOOLS("2", 0, 1)),
    OP(EQUAL, BYTES("2", 2, 1, 3, 4), BYTES("1", 1, 0, 4)), GIVES(BOOLS("2", 1, 0)),
    OP(NOT_EQUAL, A, B), GIVES(BOOLS("3", 1, 0, 1)),
    OP(LESS, BOOLS("2", 0, 1), BOOLS("1", 1)), GIVES(BOOLS("2", 1, 0)),
    OP(LESS_EQUAL, A, B), GIVES(BOOLS("3", 1, 1, 0)),
    OP(GREATER, A, B), GIVES(BOOLS("3", 0, 0, 1)),
    OP(GREATER_EQUAL, A, B), GIVES(BOOLS("3", 0, 1, 1)),
    OP(ABS, A), GIVES(FLOATS("3", 1, 2, 8)),
    OP(NEG, A), GIVES(FLOATS("3", 1, -2, -8)),
    OP(FLOOR, FLOATS("2", -0.5, 1.5)), GIVES(FLOATS("2", -1, 1)),
    OP(EXP, FLOATS("1", LN3)), GIVES(FLOATS("1", 3)),
    OP(LOG, FLOATS("1", 3)), GIVES(FLOATS("1", LN3)),
    OP(SIN, FLOATS("1", M_PI / 6)), GIVES(FLOATS("1", 0.5)),
    OP(SQRT, FLOATS("1", 9)), GIVES(FLOATS("1", 3)),
    OP(RSQRT, FLOATS("1", 4)), GIVES(FLOATS("1", 0.5)),
    OP(LOGISTIC, FLOATS("1", LN3)), GIVES(FLOATS("1", 0.75)),
    OP(TANH, FLOATS("1", LN3)), GIVES(FLOATS("1", 0.8)),
    OP(HARD_SWISH, A), GIVES(FLOATS("3", -1.0 / 3, 5.0 / 3, 8)),
    OP(RELU, A), GIVES(FLOATS("3", 0, 2, 8)),
    OP(RELU1, A), GIVES(FLOATS("3", -1, 1, 1)),
    OP(RELU6, A), GIVES(FLOATS("3", 0, 2, 6)),
    OP(ELU, FLOATS("2", -LN3, 1), REAL(3)), GIVES(FLOATS("2", -2, 1)),
    /* In float16, 3 * (e^-16 - 1) is -3. */
    OP(ELU, SCALED(TENSOR_FLOAT16, "1", 0, 0, 0xcc00), SCALED(FLOAT16, "", 0, 0, 0x4200)),
        GIVES(SCALED(TENSOR_FLOAT16, "1", 0, 0, 0xc200)),
    OP(QUANTIZE, A), GIVES(SIGNED("3", 0.05F, -20, 40, 127)),
    OP(DEQUANTIZE, BYTES("2", 0.5F, 10, 0, 13)), GIVES(FLOATS("2", -5, 1.5)),
    OP(CAST, INTS("3", -1, 7, 256)), GIVES(BYTES("3", 4, 9, 0, 7, 255)),

    OP(MEAN, GRID, INTS("1", 0), INT(1)), GIVES(FLOATS("13", 2.5, 3.5, 4.5)),
    OP(REDUCE_SUM, GRID, INTS("2", 0, -1), FLAG(0)), GIVES(FLOATS("1", 21)),
    OP(REDUCE_PROD, GRID, INTS("1", 1), FLAG(0)), GIVES(FLOATS("2", 6, 120)),
    OP(REDUCE_MAX, GRID, INTS("1", 1), FLAG(1)), GIVES(FLOATS("21", 3, 6)),
    OP(REDUCE_MIN, GRID, INTS("1", 1), FLAG(0)), GIVES(FLOATS("2", 1, 4)),
    OP(REDUCE_ANY, BOOLS("2", 1, 0), INTS("1", 0), FLAG(0)), GIVES(BOOLS("1", 1)),
    OP(REDUCE_ALL, BOOLS("2", 1, 0), INTS("1", 0), FLAG(0)), GIVES(BOOLS("1", 0)),
    OP(ARGMAX, A, INT(0)), GIVES(INTS("1", 2)),
    OP(ARGMIN, GRID, INT(-1)), GIVES(INTS("2", 0, 0)),
    OP(TOPK_V2, FLOATS("4", 5, 7, 5, 1), INT(3)), GIVES(FLOATS("3", 7, 5, 5), INTS("3", 1, 2, 0)),
    OP(SOFTMAX, FLOATS("21", 0, LN3), REAL(2), INT(0)), GIVES(FLOATS("21", 0.1, 0.9)),
    OP(LOG_SOFTMAX, FLOATS("3", 1, 1, 1), REAL(1), INT(0)), GIVES(FLOATS("3", -LN3, -LN3, -LN3)),
    OP(L2_NORMALIZATION, FLOATS("21", 3, 4), INT(0)), GIVES(FLOATS("21", 0.6, 0.8)),
    OP(LOCAL_RESPONSE_NORMALIZATION, FLOATS("21", 1, 2), INT(1), REAL(6), REAL(2), REAL(0.5), INT(0)),
        GIVES(FLOATS("21", 0.25, 0.5)),
    OP(INSTANCE_NORMALIZATION, FLOATS("1112", 0, 6), REAL(5), REAL(1), REAL(16), NCHW),
        GIVES(FLOATS("1112", -2, 4)),

    OP(CONV_2D, PICTURE, FLOATS("1121", 1, 10), FLOATS("1", -40), VALID, INT(1), INT(1), RELU, NHWC,
       INT(2), INT(1)), GIVES(FLOATS("1211", 0, 24)),
    OP(CONV_2D, FLOATS("1212", 1, 2, 3, 4), FLOATS("1112", 1, 10), FLOATS("1", 5), INT(1), INT(0),
       INT(0), INT(0), INT(1), INT(1), LINEAR, NCHW), GIVES(FLOATS("1113", 5, 36, 47)),
    OP(DEPTHWISE_CONV_2D, BYTES("1112", 1, 1, 3, 4), BYTES("1114", 1, 0, 1, 2, 3, 4),
       SCALED(TENSOR_INT32, "4", 1, 0, 0, 0, 0, 1), SAME, INT(1), INT(1), INT(2), LINEAR),
        GIVES(BYTES("1114", 1, 0, 2, 4, 9, 13)),
    OP(GROUPED_CONV_2D, FLOATS("1114", 1, 2, 3, 4), FLOATS("2112", 1, 1, 1, -1), FLOATS("2", 0, 0),
       VALID, INT(1), INT(1), INT(2), LINEAR, NHWC), GIVES(FLOATS("1112", 3, -1)),
    OP(TRANSPOSE_CONV_2D, FLOATS("1112", 1, 2), FLOATS("1131", 1, 10, 100), FLOATS("1", 0),
       INTS("4", 1, 1, 1, 5), VALID, INT(2), INT(1), LINEAR, NCHW),
        GIVES(FLOATS("1115", 1, 10, 102, 20, 200)),
    OP(FULLY_CONNECTED, PICTURE, FLOATS("13", 1, 10, 100), B, LINEAR), GIVES(FLOATS("21", 323, 656)),
    OP(BATCH_MATMUL, GRID, GRID, FLAG(0), FLAG(1)), GIVES(FLOATS("22", 14, 32, 32, 77)),
    OP(AVERAGE_POOL_2D, PICTURE, SAME, INT(2), INT(1), INT(2), INT(1), LINEAR),
        GIVES(FLOATS("1221", 1.5, 3, 4.5, 6)),
    OP(MAX_POOL_2D, PICTURE, FOUR(INT(0)), INT(1), INT(1), INT(1), INT(2), LINEAR),
        GIVES(FLOATS("1131", 4, 5, 6)),
    OP(L2_POOL_2D, FLOATS("1112", 1, 7), VALID, INT(1), INT(1), INT(2), INT(1), LINEAR, NCHW),
        GIVES(FLOATS("1111", 5)),
    OP(RESIZE_BILINEAR, FLOATS("1121", 0, 6), INT(4), INT(1), NHWC, FLAG(1), FLAG(0)),
        GIVES(FLOATS("1141", 0, 2, 4, 6)),
    OP(RESIZE_NEAREST_NEIGHBOR, FLOATS("1114", 10, 20, 30, 40), REAL(0.6), REAL(1), NCHW, FLAG(0),
       FLAG(1)), GIVES(FLOATS("1112", 20, 40)),

    OP(RESHAPE, GRID, INTS("2", -1, 2)), GIVES(FLOATS("32", 1, 2, 3, 4, 5, 6)),
    OP(EXPAND_DIMS, A, INT(-1)), GIVES(FLOATS("31", -1, 2, 8)),
    OP(SQUEEZE, PICTURE, OMITTED(TENSOR_INT32)), GIVES(GRID),
    OP(TILE, B, INTS("1", 2)), GIVES(FLOATS("2", 2, 2)),
    OP(TRANSPOSE, GRID, OMITTED(TENSOR_INT32)), GIVES(FLOATS("32", 1, 4, 2, 5, 3, 6)),
    OP(CONCATENATION, BYTES("1", 2, 0, 3), BYTES("1", 1, 1, 3), INT(0)), GIVES(BYTES("2", 1, 0, 6, 2)),
    OP(PACK, INT(1), FLOATS("2", 1, 2), FLOATS("2", 3, 4)), GIVES(FLOATS("22", 1, 3, 2, 4)),
    OP(SPLIT, GRID, INT(0), INT(2)), GIVES(FLOATS("13", 1, 2, 3), FLOATS("13", 4, 5, 6)),
    OP(SLICE, GRID, INTS("2", 1, 1), INTS("2", 1, -1)), GIVES(FLOATS("12", 5, 6)),
    OP(STRIDED_SLICE, GRID, INTS("2", 1, 0), INTS("2", 2, 0), INTS("2", 1, -2), INT(2), INT(2), INT(1)),
        GIVES(FLOATS("2", 6, 4)),
    OP(REVERSE, GRID, INTS("1", 1)), GIVES(FLOATS("23", 3, 2, 1, 6, 5, 4)),
    OP(PAD, BYTES("1", 1, 9, 3), INTS("12", 1, 0)), GIVES(BYTES("2", 1, 9, 9, 3)),
    OP(PAD_V2, BYTES("1", 2, 9, 3), INTS("12", 0, 1), INT(200)), GIVES(BYTES("2", 2, 9, 3, 200)),
    OP(MIRROR_PAD, A, INTS("12", 0, 2), INT(0)), GIVES(FLOATS("5", -1, 2, 8, 2, -1)),
    OP(GATHER, GRID, INT(1), INTS("1", 2)), GIVES(FLOATS("21", 3, 6)),
    OP(EMBEDDING_LOOKUP, INTS("1", 1), GRID), GIVES(FLOATS("13", 4, 5, 6)),
    OP(HASHTABLE_LOOKUP, INTS("2", 70, 8), INTS("2", -5, 70), GRID),
        GIVES(FLOATS("23", 4, 5, 6, 0, 0, 0), BYTES("2", 1, 0, 1, 0)),
    OP(FILL, INTS("2", 1, 2), REAL(7)), GIVES(FLOATS("12", 7, 7)),
    OP(RANK, PICTURE), GIVES(INT(4)),
    OP(CHANNEL_SHUFFLE, FLOATS("6", 1, 2, 3, 4, 5, 6), INT(2), INT(0)), GIVES(FLOATS("6", 1, 4, 2, 5, 3, 6)),
    OP(DEPTH_TO_SPACE, FLOATS("1124", 1, 2, 3, 4, 5, 6, 7, 8), INT(2)),
        GIVES(FLOATS("1241", 1, 2, 5, 6, 3, 4, 7, 8)),
    OP(SPACE_TO_DEPTH, FLOATS("1124", 1, 2, 3, 4, 5, 6, 7, 8), INT(2), NCHW),
        GIVES(FLOATS("1412", 1, 3, 2, 4, 5, 7, 6, 8)),
    OP(BATCH_TO_SPACE_ND, FLOATS("2121", 1, 2, 3, 4), INTS("2", 1, 2)), GIVES(FLOATS("1141", 1, 3, 2, 4)),
    OP(SPACE_TO_BATCH_ND, FLOATS("1131", 1, 2, 3), INTS("2", 1, 2), INTS("22", 0, 0, 1, 0)),
        GIVES(FLOATS("2121", 0, 2, 1, 3)),

    OP(RNN, ONE(3), RNN_CELL, RELU), GIVES(ONE(4), ONE(4)),
    OP(UNIDIRECTIONAL_SEQUENCE_RNN, FLOATS("211", 3, 5), RNN_CELL, LINEAR, INT(1)),
        GIVES(FLOATS("211", 4, 14), ONE(14)),
    OP(BIDIRECTIONAL_SEQUENCE_RNN, FLOATS("121", 3, 5), RNN_CELL, RNN_CELL, NO_FLOATS, NO_FLOATS,
       NO_FLOATS, LINEAR, FLAG(0), FLAG(1)), GIVES(FLOATS("122", 4, 16, 14, 6), ONE(14), ONE(16)),
    OP(LSTM, ONE(4), LSTM_CELL, ONE(2), ONE(0), LINEAR, REAL(3), REAL(0)),
        GIVES({ANEURALNETWORKS_TENSOR_FLOAT32, "14"}, ONE(1.5), ONE(3), ONE(1.5)),
    OP(UNIDIRECTIONAL_SEQUENCE_LSTM, FLOATS("121", 4, 8), LSTM_CELL, ONE(0), ONE(0), LINEAR, REAL(0),
       REAL(0), FLAG(0), FOUR(NO_FLOATS)), GIVES(FLOATS("121", 1, 3), ONE(3), ONE(6)),
    OP(BIDIRECTIONAL_SEQUENCE_LSTM, FLOATS("211", 4, 8), LSTM_CELL, LSTM_CELL, FOUR(ONE(0)), NO_FLOATS,
       FOUR(NO_FLOATS, NO_FLOATS), LINEAR, REAL(0), REAL(0), FLAG(0), FLAG(1), FOUR(NO_FLOATS, NO_FLOATS)),
        GIVES(FLOATS("211", 1, 3), FLOATS("211", 3, 2)),
    /* Zero sums halve the cell, from 2 to 1, and give tanh(1) / 2 = 48.7 / 128. */
    OP(QUANTIZED_LSTM, SIGNED("11", 1, 5), FOUR(SCALED(TENSOR_QUANT8_SYMM, "11", 1, 0, 0)),
       FOUR(SCALED(TENSOR_QUANT8_SYMM, "11", 1, 0, 0)), NO_WORDS, NO_WORDS, NO_WORDS, FOUR(INTS("1", 0)),
       {ANEURALNETWORKS_TENSOR_QUANT8_SYMM, "", 1}, OMITTED(TENSOR_INT32), SIGNED("11", 0x1p-7F, 0),
       WORDS("11", 4096), FOUR(NO_WORDS), REAL(0), REAL(0), FOUR(REAL(0x1p-12)), INT(0), REAL(0x1p-7)),
        GIVES(SIGNED("11", 0x1p-7F, 49), WORDS("11", 2048), SIGNED("11", 0x1p-7F, 49)),
    OP(QUANTIZED_16BIT_LSTM, BYTES("11", 0x1p-7F, 128, 5), FOUR(BYTES("11", 1, 0, 0), BYTES("11", 1, 0, 0)),
       FOUR(INTS("1", 0)), WORDS("11", 4096), BYTES("11", 0x1p-7F, 128, 9)),
        GIVES(WORDS("11", 2048), BYTES("11", 0x1p-7F, 128, 177)),
    OP(SVDF, ONE(3), ONE(2), FLOATS("13", 100, 10, 1), NO_FLOATS, FLOATS("13", 4, 5, 0), INT(1), LINEAR),
        GIVES(FLOATS("13", 5, 6, 0), ONE(456)),

    OP(ROI_ALIGN, PICTURE, FLOATS("14", 0, 0, 4, 1), INTS("1", 0), INT(1), INT(2), REAL(1), REAL(2),
       INT(1), INT(0), NHWC), GIVES(FLOATS("1121", 3, 4)),
    OP(ROI_POOLING, PICTURE, FLOATS("14", 0, 0, 1, 1), INTS("1", 0), INT(2), INT(1), REAL(1), REAL(1),
       NHWC), GIVES(FLOATS("1211", 2, 5)),
    /* 9 - (x - 1.25)^2 - (y - 1)^2 */
    OP(HEATMAP_MAX_KEYPOINT, FLOATS("1331", 6.4375, 7.9375, 7.4375, 7.4375, 8.9375, 8.4375, 6.4375,
                                    7.9375, 7.4375), FLOATS("14", 10, 0, 22, 6), NHWC),
        GIVES(ONE(9), FLOATS("112", 17, 3)),
    OP(AXIS_ALIGNED_BBOX_TRANSFORM, FLOATS("14", 4, 4, 6, 8), FLOATS("14", 0.5, 0, LN3, 0), INTS("1", 0),
       FLOATS("12", 7, 20)), GIVES(FLOATS("14", 3, 4, 9, 7)),
    OP(BOX_WITH_NMS_LIMIT, FLOATS("32", SCORES),
       FLOATS("38", FOUR(0), 0, 0, 4, 4, FOUR(0), 0, 0, 4, 3, FOUR(0), 5, 5, 6, 6), INTS("3", 2, 2, 2),
       REAL(0), INT(-1), INT(1), REAL(0.5), REAL(1), REAL(0.1)),
        GIVES(FLOATS("3", 0.75, 0.25, 0.125), FLOATS("34", 0, 0, 4, 3, 5, 5, 6, 6, 0, 0, 4, 4),
              INTS("3", 1, 1, 1), INTS("3", 2, 2, 2)),
    OP(GENERATE_PROPOSALS, FLOATS("1131", 0.5, 0.75, 0.25), FLOATS("1134", FOUR(0, 0, 0)),
       FLOATS("14", 0, 0, 4, 4), FLOATS("12", 9, 5.5), REAL(8), REAL(1), INT(0), INT(0), REAL(0.58),
       REAL(1), NHWC), GIVES(FLOATS("1", 0.75), FLOATS("14", 1, 0, 5, 4), INTS("1", 0)),
    OP(DETECTION_POSTPROCESSING, FLOATS("132", SCORES), FLOATS("134", FOUR(0, 0), 5, 0, 0, 0),
       FLOATS("34", 2, 2, 4, 4, 2, 2, 4, 3, 8, 8, 2, 2), REAL(10), REAL(1), REAL(1), REAL(1), FLAG(0),
       INT(3), INT(1), INT(1), REAL(0), REAL(0.5), FLAG(1)),
        GIVES(FLOATS("13", 0.75, 0.25, 0), FLOATS("134", 0, 0.5, 4, 3.5, 8, 7, 10, 9, FOUR(0)),
              INTS("13", 1, 1, 0), INTS("1", 2)),
};
/* clang-format on */

static uint32_t count_of(const operand *list) {
    uint32_t count = 0;
    while (list[count].shape)
        count++;
    return count;
}

/* In an open model every operand is an input or an output, and no tensor has even a rank. In the
 * other kind, all but the first input are constants. */
static ANeuralNetworksModel *model_of(const example *given, bool is_open) {
    const uint32_t input_count = count_of(given->inputs), output_count = count_of(given->outputs);
    uint32_t indices[2 * MOST_OPERANDS];
    draft self = begin_model();
    for (uint32_t i = 0; i < input_count + output_count; i++) {
        operand next = i < input_count ? given->inputs[i] : given->outputs[i - input_count];
        next.shape = is_open ? "" : next.shape;
        indices[i] = is_open || i == 0 || i >= input_count ? add_operand(&self, next)
                                                           : add_constant(&self, next);
    }
    assert_done(ANeuralNetworksModel_addOperation(self.model, given->code, input_count, indices,
                                                  output_count, indices + input_count));
    return finish_model(&self, is_open ? input_count : 1, indices, output_count,
                        indices + input_count);
}

static void check_output(ANeuralNetworksExecution *execution, int32_t index, const example *given,
                         const unsigned char *bytes) {
    const operand *expected = &given->outputs[index];
    uint32_t rank, wanted[8], dimensions[8];
    assert_done(ANeuralNetworksExecution_getOutputOperandRank(execution, index, &rank));
    assert_int_equal(rank, type_of(expected, wanted).dimensionCount);
    if (rank > 0) {
        assert_done(
            ANeuralNetworksExecution_getOutputOperandDimensions(execution, index, dimensions));
        assert_memory_equal(dimensions, wanted, rank * sizeof *wanted);
    }
    for (size_t i = 0; i < expected->count; i++) {
        const double actual = stored_value(expected->type, bytes, i);
        if (!(fabs(actual - expected->values[i]) <= 1e-5))
            fail_msg("operation %d, output %d: element %zu is %g, not %g", given->code, index, i,
                     actual, expected->values[i]);
    }
}

static void check_example(const example *given, bool is_open, uint32_t device) {
    static unsigned char inputs[MOST_OPERANDS][MOST_BYTES], outputs[MOST_OPERANDS][MOST_BYTES];
    ANeuralNetworksModel *model = model_of(given, is_open);
    ANeuralNetworksCompilation *compilation = compile_for(model, device);
    ANeuralNetworksExecution *execution;
    assert_done(ANeuralNetworksExecution_create(compilation, &execution));
    assert_done(ANeuralNetworksExecution_enableInputAndOutputPadding(execution, true));
    for (int32_t i = 0; given->inputs[i].shape && (is_open || i == 0); i++) {
        uint32_t dimensions[8];
        const ANeuralNetworksOperandType type = type_of(&given->inputs[i], dimensions);
        const size_t size = store_values(&given->inputs[i], inputs[i]);
        assert_done(
            ANeuralNetworksExecution_setInput(execution, i, &type, size ? inputs[i] : NULL, size));
    }
    for (int32_t i = 0; given->outputs[i].shape; i++)
        assert_done(ANeuralNetworksExecution_setOutput(
            execution, i, NULL, memset(outputs[i], 0x55, MOST_BYTES), MOST_BYTES));
    const int result = ANeuralNetworksExecution_compute(execution);
    if (result)
        fail_msg("operation %d gives error %d", given->code, result);
    for (int32_t i = 0; given->outputs[i].shape; i++)
        check_output(execution, i, given, outputs[i]);
    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void operations_compute_on_each_device(void **state) {
    (void)state;
    uint32_t devices;
    assert_done(ANeuralNetworks_getDeviceCount(&devices));
    for (uint32_t device = 0; device < devices; device++)
        for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
            check_example(&examples[i], false, device);
}

static void shapes_and_parameters_may_come_with_the_execution(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        check_example(&examples[i], true, 0);
}

/* Two are not supported, and IF and WHILE are tested with the calls. */
static void every_other_operation_has_an_example(void **state) {
    (void)state;
    bool is_covered[ANEURALNETWORKS_REVERSE + 1] = {[ANEURALNETWORKS_LSH_PROJECTION] = true,
                                                    [ANEURALNETWORKS_RANDOM_MULTINOMIAL] = true,
                                                    [ANEURALNETWORKS_IF] = true,
                                                    [ANEURALNETWORKS_WHILE] = true};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        is_covered[examples[i].code] = true;
    for (int code = 0; code <= ANEURALNETWORKS_REVERSE; code++)
        if (!is_covered[code])
            fail_msg("operation %d has no example", code);
}

/* This program exports all that it can. */
static void the_static_library_leaves_the_names_to_the_system(void **state) {
    (void)state;
    void *program = dlopen(NULL, RTLD_NOW);
    assert_non_null(program);
    assert_null(dlsym(program, "ANeuralNetworksModel_create"));
    dlclose(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_compute_on_each_device),
        cmocka_unit_test(shapes_and_parameters_may_come_with_the_execution),
        cmocka_unit_test(every_other_operation_has_an_example),
        cmocka_unit_test(the_static_library_leaves_the_names_to_the_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
