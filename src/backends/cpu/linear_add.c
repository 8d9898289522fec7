#include "backends/cpu/linear_add.h"

#include "base/checked.h"

#include <math.h>

enum {
    BYTE_VALUES = 256,
    FINEST_SHIFT = 22,
    COARSEST_SHIFT = 18,
    /* In units of 2^-shift: how far the constant may move from one half, and how far the factors,
     * rounded and then nudged by one, can put the linear form from the real-number result. */
    CONSTANT_SLACK = 1024,
    FACTOR_ERROR = 2 * 383
};

typedef struct add_model {
    const isn_add_rescales *rescales;
    const isn_binary_q8_params *params;
    int32_t terms[2][BYTE_VALUES];
    int shift;
    int32_t
        margin; /* a linear value farther than this from a whole number rounds as the stages do */
} add_model;

static double factor_of(const isn_rescale *rescale) {
    return ldexp(rescale->multiplier, rescale->exponent - 31);
}

/* Narrows the constant's range to what the pair needs. `linear` has no constant yet. */
static void constrain(const add_model *model, int a, int b, int32_t linear, int64_t range[2]) {
    const isn_output_range output = model->params->requant.range;
    const int64_t result =
        isn_rescale_apply(&model->rescales->y, model->terms[0][a] + model->terms[1][b]);
    const int64_t low = output.min - output.zero_point;
    const int64_t high = output.max - output.zero_point;
    const int64_t unit = INT64_C(1) << model->shift;
    if (result > low)
        range[0] = ISN_MAX(range[0], ISN_MIN(result, high) * unit - linear);
    if (result < high)
        range[1] = ISN_MIN(range[1], (ISN_MAX(result, low) + 1) * unit - 1 - linear);
}

/* Whether (start + b * step) & fraction is at most `limit`, for any byte b. */
static bool comes_near(int32_t start, int32_t step, uint32_t fraction, int32_t limit) {
    typedef uint32_t quad __attribute__((vector_size(16)));
    quad values = (uint32_t)start + (quad){0, 1, 2, 3} * (uint32_t)step;
    quad below = {0};
    for (int b = 0; b < BYTE_VALUES; b += 4, values += 4 * (uint32_t)step)
        below |= (values & fraction) - ((uint32_t)limit + 1);
    return (below[0] | below[1] | below[2] | below[3]) >> 31;
}

static bool solve_constant(const add_model *model, const int32_t factors[2], int32_t *constant) {
    const int32_t *zero_point = model->params->zero_point;
    const int32_t half = 1 << (model->shift - 1);
    const uint32_t fraction = (1U << model->shift) - 1;
    int64_t range[2] = {half - CONSTANT_SLACK, half + CONSTANT_SLACK};
    for (int a = 0; a < BYTE_VALUES && range[0] <= range[1]; a++) {
        int32_t linear = (a - zero_point[0]) * factors[0] - zero_point[1] * factors[1];
        if (!comes_near(linear + half + model->margin, factors[1], fraction, 2 * model->margin))
            continue;
        for (int b = 0; b < BYTE_VALUES; b++, linear += factors[1])
            if (((uint32_t)(linear + half + model->margin) & fraction) <=
                2U * (uint32_t)model->margin)
                constrain(model, a, b, linear, range);
    }
    *constant = (int32_t)range[0] - zero_point[0] * factors[0] - zero_point[1] * factors[1];
    return range[0] <= range[1];
}

void isn_try_linear_add(const isn_add_rescales *rescales, isn_binary_q8_params *params) {
    const isn_rescale *const inputs[2] = {&rescales->a, &rescales->b};
    const double output_factor = factor_of(&rescales->y);
    add_model model = {.rescales = rescales, .params = params, .shift = FINEST_SHIFT};
    double slopes[2];
    for (int i = 0; i < 2; i++) {
        const int32_t sign = i == 0 ? 1 : params->sign;
        const int32_t lift = 1 << rescales->left_shift;
        slopes[i] = sign * lift * factor_of(inputs[i]) * output_factor;
        for (int value = 0; value < BYTE_VALUES; value++)
            model.terms[i][value] =
                sign * isn_rescale_apply(inputs[i], (value - params->zero_point[i]) * lift);
    }
    while (model.shift >= COARSEST_SHIFT &&
           ldexp((fabs(slopes[0]) + fabs(slopes[1])) * BYTE_VALUES + 2, model.shift) > INT32_MAX)
        model.shift--;
    /* Each term is within 1 of its real value, and the first rounding of their sum adds 1 more. */
    const double stage_error = ldexp(3 * output_factor, model.shift);
    if (model.shift < COARSEST_SHIFT || stage_error > CONSTANT_SLACK)
        return;
    model.margin = CONSTANT_SLACK + FACTOR_ERROR + (int32_t)stage_error + 2;

    static const int nudges[] = {0, -1, 1};
    for (size_t i = 0; i < ISN_COUNT_OF(nudges) * ISN_COUNT_OF(nudges); i++) {
        const int32_t factors[2] = {(int32_t)lround(ldexp(slopes[0], model.shift)) + nudges[i % 3],
                                    (int32_t)lround(ldexp(slopes[1], model.shift)) + nudges[i / 3]};
        if (solve_constant(&model, factors, &params->constant)) {
            params->form = ISN_Q8_LINEAR;
            params->factor[0] = factors[0];
            params->factor[1] = factors[1];
            params->shift = model.shift;
            return;
        }
    }
}
