/* A radix-2 transform in double precision. Other lengths become a convolution of a power-of-two
 * length, by Bluestein's identity jk = (j^2 + k^2 - (k - j)^2) / 2. */
#include "ir/ops/signal.h"

#include "backends/reference/ops.h"

#include <math.h>
#include <string.h>

#define PI 3.14159265358979323846

typedef struct number {
    double real, imaginary;
} number;

typedef struct transform {
    size_t length, size; /* `size` is the power of two, which each array has room for */
    number *values, *roots;
    number *chirp, *filter; /* only where the two differ */
} transform;

static number multiply(number a, number b) {
    return (number){a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real};
}

static number conjugate(number a) {
    return (number){a.real, -a.imaginary};
}

/* e^(-2 pi i * steps / period) */
static number turn(uint64_t steps, uint64_t period) {
    const double angle = -2 * PI * (double)(steps % period) / (double)period;
    return (number){cos(angle), sin(angle)};
}

static size_t working_size(size_t length) {
    const size_t needed = length & (length - 1) ? 2 * length - 1 : length;
    size_t size = 1;
    while (size < needed)
        size *= 2;
    return size;
}

static void transform_power_of_two(const transform *plan, number *values) {
    for (size_t i = 1, reversed = 0; i < plan->size; i++) {
        size_t bit = plan->size / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            const number swapped = values[i];
            values[i] = values[reversed];
            values[reversed] = swapped;
        }
    }
    for (size_t half = 1, step = plan->size / 2; half < plan->size; half *= 2, step /= 2) {
        for (size_t begin = 0; begin < plan->size; begin += 2 * half) {
            number *low = values + begin, *high = low + half;
            for (size_t k = 0; k < half; k++) {
                const number even = low[k], odd = multiply(high[k], plan->roots[k * step]);
                low[k] = (number){even.real + odd.real, even.imaginary + odd.imaginary};
                high[k] = (number){even.real - odd.real, even.imaginary - odd.imaginary};
            }
        }
    }
}

static transform prepare(size_t length, number *scratch) {
    const size_t size = working_size(length);
    const transform plan = {
        length, size, scratch, scratch + size, scratch + 2 * size, scratch + 3 * size};
    for (size_t k = 0; k < size / 2; k++)
        plan.roots[k] = turn(k, size);
    if (size == length)
        return plan;
    memset(plan.filter, 0, size * sizeof(number));
    for (size_t k = 0; k < length; k++) {
        plan.chirp[k] = turn((uint64_t)k * k, 2 * (uint64_t)length);
        const number tap = multiply(conjugate(plan.chirp[k]), (number){1 / (double)size, 0});
        plan.filter[k] = plan.filter[k ? size - k : 0] = tap;
    }
    transform_power_of_two(&plan, plan.filter);
    return plan;
}

/* The values past the length are 0. */
static void transform_values(const transform *plan) {
    number *values = plan->values;
    if (plan->size == plan->length) {
        transform_power_of_two(plan, values);
        return;
    }
    for (size_t k = 0; k < plan->length; k++)
        values[k] = multiply(values[k], plan->chirp[k]);
    transform_power_of_two(plan, values);
    for (size_t k = 0; k < plan->size; k++)
        values[k] = conjugate(multiply(values[k], plan->filter[k]));
    transform_power_of_two(plan, values);
    for (size_t k = 0; k < plan->length; k++)
        values[k] = multiply(conjugate(values[k]), plan->chirp[k]);
}

/* The inverse is the conjugate of the transform of the conjugate. */
static void transform_line(const isn_reference_call *call, const isn_dft_geometry *dft,
                           const transform *plan, size_t outer, size_t inner) {
    const isn_dft_attrs *attrs = call->node->attrs;
    const isonn_type type = call->node->inputs[0]->type;
    const bool mirrors = attrs->inverse && attrs->one_sided;
    const size_t count = mirrors ? dft->length / 2 + 1 : dft->length;
    const double sign = attrs->inverse ? -1 : 1;
    memset(plan->values, 0, plan->size * sizeof(number));
    for (size_t k = 0; k < count && k < dft->input_length; k++) {
        const size_t at = ((outer * dft->input_length + k) * dft->inner + inner) * dft->input_parts;
        plan->values[k].real = isn_load_real(type, call->inputs[0], at);
        if (dft->input_parts == 2)
            plan->values[k].imaginary = sign * isn_load_real(type, call->inputs[0], at + 1);
        if (mirrors && k > 0)
            plan->values[dft->length - k] = conjugate(plan->values[k]);
    }
    transform_values(plan);
    const double scale = attrs->inverse ? 1 / (double)dft->length : 1;
    for (size_t k = 0; k < dft->output_length; k++) {
        const size_t at =
            ((outer * dft->output_length + k) * dft->inner + inner) * dft->output_parts;
        isn_store_real(type, call->outputs[0], at, scale * plan->values[k].real);
        if (dft->output_parts == 2)
            isn_store_real(type, call->outputs[0], at + 1,
                           sign * scale * plan->values[k].imaginary);
    }
}

static isonn_status run_dft(const isn_reference_call *call) {
    const isn_dft_geometry dft = isn_dft_geometry_of(call->node);
    const transform plan = prepare(dft.length, call->scratch);
    for (size_t outer = 0; outer < dft.outer; outer++)
        for (size_t inner = 0; inner < dft.inner; inner++)
            transform_line(call, &dft, &plan, outer, inner);
    return ISONN_OK;
}

static size_t dft_scratch_bytes(const isn_node *node) {
    return 4 * working_size(isn_dft_geometry_of(node).length) * sizeof(number);
}

const isn_reference_op isn_reference_signal_ops[] = {
    {ISN_OP_DFT, run_dft, dft_scratch_bytes},
    {0},
};
