/* The quick finish for ties to even, where random layers would seldom find a fault: beside ties. */
#include "kernels/micro/finish.h"
#include "kernels/micro/portable.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>

static void check_sum(const isn_scaling *scaling, int32_t sum, float factor) {
    int8_t found;
    isn_finish_even(scaling, &sum, 0, 1, 1, &found);
    const volatile float product = (float)sum * factor;
    assert_int_equal(found,
                     (int)fminf(fmaxf(rintf(product) + (float)scaling->zero, INT8_MIN), INT8_MAX));
}

static void it_rounds_as_float32_does(void **state) {
    (void)state;
    test_random random = {1};
    for (int exponent = -55; exponent <= -26; exponent++)
        for (int trial = 0; trial < 40; trial++) {
            const int32_t multiplier =
                trial ? random_int(&random, 1 << 23, (1 << 24) - 1) : 1 << 23;
            const float factor = ldexpf((float)multiplier, exponent);
            const isn_scaling scaling = {.biases = &(int32_t){0},
                                         .multipliers = &multiplier,
                                         .exponents = &(int8_t){(int8_t)exponent},
                                         .channels = 1,
                                         .zero = trial % 2 ? INT8_MIN : INT8_MAX,
                                         .min = INT8_MIN,
                                         .max = INT8_MAX};
            for (int steps = -256; steps < 256; steps++)
                for (int distance = -3; distance <= 3; distance++) {
                    const double sum = round((steps + 0.5) / factor) + distance;
                    check_sum(&scaling, (int32_t)fmin(fmax(sum, INT32_MIN), INT32_MAX), factor);
                }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_rounds_as_float32_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
