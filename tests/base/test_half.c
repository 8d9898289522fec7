#include "base/half.h"
#include "support/test.h"

#include <math.h>

#define HALF_INFINITY 0x7c00
#define BFLOAT_INFINITY 0x7f80
#define SIGN 0x8000

static void every_half_has_the_value_of_its_fields(void **state) {
    (void)state;
    for (uint16_t half = 0; half < HALF_INFINITY; half++) {
        const int exponent = half >> 10, fraction = half & 1023;
        const double value =
            exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        assert_true(isn_float_from_half(half) == value);
        assert_true(isn_float_from_half(half | SIGN) == -value);
    }
}

static void check_narrowing(uint16_t (*narrow)(float), float (*widen)(uint16_t),
                            uint16_t infinity) {
    for (uint16_t bits = 0; bits < infinity; bits++) {
        const float value = widen(bits);
        const float gap = bits + 1 < infinity ? widen(bits + 1) - value : value - widen(bits - 1);
        const float tie = value + gap / 2;
        assert_int_equal(narrow(value), bits);
        assert_int_equal(narrow(-value), bits | SIGN);
        assert_int_equal(narrow(nextafterf(tie, 0)), bits);
        assert_int_equal(narrow(tie), bits + bits % 2);
        assert_int_equal(narrow(nextafterf(tie, INFINITY)), bits + 1);
    }
    assert_int_equal(narrow(-INFINITY), infinity | SIGN);
    assert_true(widen(infinity) == INFINITY);
    assert_true(isnan(widen(narrow(NAN))));
    /* This NaN has all of its payload in bits that narrowing drops. */
    assert_true(isnan(widen(narrow(isn_float_from_bits(0x7f800001)))));
}

static void halves_round_to_nearest_even(void **state) {
    (void)state;
    check_narrowing(isn_half_from_float, isn_float_from_half, HALF_INFINITY);
}

static void bfloats_round_to_nearest_even(void **state) {
    (void)state;
    check_narrowing(isn_bfloat_from_float, isn_float_from_bfloat, BFLOAT_INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_has_the_value_of_its_fields),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(bfloats_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
