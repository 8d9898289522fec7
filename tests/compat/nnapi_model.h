/* Writing NNAPI models for tests. Every call asserts that it succeeds. */
#ifndef TESTS_COMPAT_NNAPI_MODEL_H
#define TESTS_COMPAT_NNAPI_MODEL_H

#include "neural_networks.h"
#include "support/test.h"

#define assert_result(call, name) assert_int_equal(call, ANEURALNETWORKS_##name)
#define assert_done(call) assert_result(call, NO_ERROR)

enum {
    MOST_OPERANDS = 64,
    MOST_BYTES = ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES
};

/* An operand and its stored values. `shape` has a digit for each dimension, and is NULL in the
 * zeroed entry that ends a list. Without values it is omitted. */
typedef struct operand {
    int32_t type;
    const char *shape;
    float scale;
    int32_t zero_point;
    const double *values;
    size_t count;
} operand;

#define VALUES(...) (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)
#define SCALED(type, shape, scale, zero_point, ...)                                                \
    { ANEURALNETWORKS_##type, shape, scale, zero_point, VALUES(__VA_ARGS__) }
#define FLOATS(shape, ...) SCALED(TENSOR_FLOAT32, shape, 0, 0, __VA_ARGS__)
#define INTS(shape, ...) SCALED(TENSOR_INT32, shape, 0, 0, __VA_ARGS__)
#define BOOLS(shape, ...) SCALED(TENSOR_BOOL8, shape, 0, 0, __VA_ARGS__)
#define BYTES(shape, scale, zero_point, ...)                                                       \
    SCALED(TENSOR_QUANT8_ASYMM, shape, scale, zero_point, __VA_ARGS__)
#define INT(value) SCALED(INT32, "", 0, 0, value)
#define REAL(value) SCALED(FLOAT32, "", 0, 0, value)
#define FLAG(value) SCALED(BOOL, "", 0, 0, value)
#define OMITTED(type)                                                                              \
    { ANEURALNETWORKS_##type, "" }

/* The result points into `dimensions`. */
ANeuralNetworksOperandType type_of(const operand *given, uint32_t dimensions[8]);
/* Returns the count of bytes. */
size_t store_values(const operand *given, unsigned char bytes[MOST_BYTES]);
double stored_value(int32_t type, const unsigned char *bytes, size_t index);

typedef struct draft {
    ANeuralNetworksModel *model;
    uint32_t count;
} draft;

draft begin_model(void);
/* These return the operand's index. */
uint32_t add_operand(draft *self, operand given);
uint32_t add_constant(draft *self, operand given);
uint32_t add_floats(draft *self, const char *shape);

#define INDICES(...)                                                                               \
    sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), (const uint32_t[]) {                     \
        __VA_ARGS__                                                                                \
    }

ANeuralNetworksModel *finish_model(draft *self, uint32_t input_count, const uint32_t *inputs,
                                   uint32_t output_count, const uint32_t *outputs);
ANeuralNetworksCompilation *compile_for(ANeuralNetworksModel *model, uint32_t device_index);

#endif
