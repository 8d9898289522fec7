#include "base/activation.h"
#include "base/gate.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>

static int32_t apply(double factor, isonn_rounding rounding, int32_t value) {
    const isn_rescale rescale = isn_rescale_make(factor, rounding);
    return isn_rescale_apply(&rescale, value);
}

static void a_factor_splits_into_multiplier_and_exponent(void **state) {
    (void)state;
    const struct {
        double factor;
        int32_t multiplier, exponent;
    } cases[] = {{1, 1 << 30, 1},
                 {0.75, 3 << 29, 0},
                 {1 - 0x1p-40, 1 << 30, 1},
                 {0x1p-32, 1 << 30, -31},
                 {0x1p-33, 0, 0},
                 {0, 0, 0},
                 {NAN, 0, 0},
                 {INFINITY, INT32_MAX, 31}};
    for (size_t i = 0; i < ISN_COUNT_OF(cases); i++) {
        const isn_rescale rescale = isn_rescale_make(cases[i].factor, ISONN_ROUND_DOUBLE);
        assert_int_equal(rescale.multiplier, cases[i].multiplier);
        assert_int_equal(rescale.exponent, cases[i].exponent);
    }
}

static void each_mode_breaks_ties_its_own_way(void **state) {
    (void)state;
    /* A quarter of each value. 5 / 4 is 2.5 and then 1.5 when it is rounded twice. */
    const int32_t rows[][4] = {{2, 1, 0, 1},  {-2, -1, 0, 0}, {6, 2, 2, 2},    {-6, -2, -2, -1},
                               {10, 3, 2, 3}, {5, 2, 1, 1},   {-5, -1, -1, -1}};
    for (size_t i = 0; i < ISN_COUNT_OF(rows); i++) {
        assert_int_equal(apply(0.25, ISONN_ROUND_DOUBLE, rows[i][0]), rows[i][1]);
        assert_int_equal(apply(0.25, ISONN_ROUND_NEAREST_EVEN, rows[i][0]), rows[i][2]);
        assert_int_equal(apply(0.25, ISONN_ROUND_SHIFT, rows[i][0]), rows[i][3]);
    }
}

static void results_saturate(void **state) {
    (void)state;
    assert_int_equal(isn_multiply_q31(INT32_MIN, INT32_MIN), INT32_MAX);
    for (isonn_rounding mode = ISONN_ROUND_NEAREST_EVEN; mode <= ISONN_ROUND_SHIFT; mode++) {
        assert_int_equal(apply(1024, mode, INT32_MAX), INT32_MAX);
        assert_int_equal(apply(1024, mode, INT32_MIN), INT32_MIN);
    }
    assert_true(apply(1024, ISONN_ROUND_DOUBLE, INT32_MAX) >= 1 << 30);
    assert_true(apply(1024, ISONN_ROUND_DOUBLE, INT32_MIN) <= -(1 << 30));
}

static void double_rounding_equals_its_merged_form(void **state) {
    (void)state;
    test_random random = {1};
    for (int i = 0; i < 100000; i++) {
        const int shift = random_int(&random, 1, 30);
        const isn_rescale rescale = {.multiplier = random_int(&random, 1 << 30, INT32_MAX),
                                     .exponent = -shift};
        const int32_t x = (int32_t)random_bits(&random) >> random_int(&random, 0, 24);
        const int64_t nudge =
            (INT64_C(1) << 30) + (INT64_C(1) << (30 + shift)) - (x < 0 ? INT64_C(1) << 31 : 0);
        assert_int_equal(isn_rescale_apply(&rescale, x),
                         ((int64_t)x * rescale.multiplier + nudge) >> (31 + shift));
    }
}

static void wide_values_meet_a_16_bit_multiplier(void **state) {
    (void)state;
    const isn_rescale third = isn_rescale_make(0x1p-20 / 3, ISONN_ROUND_DOUBLE);
    /* A third is 21845 / 65536. */
    assert_int_equal(isn_rescale_apply_wide(&third, INT64_C(3) << 40), 3 * 21845 * 16);
    const isn_rescale large = isn_rescale_make(100, ISONN_ROUND_DOUBLE);
    assert_int_equal(isn_rescale_apply_wide(&large, INT64_MIN), INT32_MIN);
}

static void inverse_roots_are_near(void **state) {
    (void)state;
    for (int64_t value = 2; value <= INT32_MAX; value += value / 50 + 1) {
        const isn_rescale root = isn_inverse_sqrt((int32_t)value);
        assert_true(fabs(ldexp(root.multiplier, root.exponent - 31) * sqrt((double)value) - 1) <
                    1e-4);
    }
}

static void sixteen_bit_activations_are_near_on_every_input(void **state) {
    (void)state;
    const isn_sigmoid_input q12 = {3, 0};
    for (int32_t x = INT16_MIN; x <= INT16_MAX; x++) {
        const double logistic = 32768 / (1 + exp(-x / 4096.0));
        assert_true(fabs(isn_logistic_i16(q12, (int16_t)x) - logistic) <= 2);
        assert_true(fabs(isn_tanh_i16(q12, (int16_t)x) - 32768 * tanh(x / 4096.0)) <= 2);
        assert_true(fabs(isn_gate_logistic((int16_t)x) - logistic) <= 8);
        for (int bits = 0; bits <= 6; bits++)
            assert_true(fabs(isn_gate_tanh((int16_t)x, bits) - 32768 * tanh(ldexp(x, bits - 15))) <=
                        16);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_factor_splits_into_multiplier_and_exponent),
        cmocka_unit_test(each_mode_breaks_ties_its_own_way),
        cmocka_unit_test(results_saturate),
        cmocka_unit_test(double_rounding_equals_its_merged_form),
        cmocka_unit_test(wide_values_meet_a_16_bit_multiplier),
        cmocka_unit_test(inverse_roots_are_near),
        cmocka_unit_test(sixteen_bit_activations_are_near_on_every_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
