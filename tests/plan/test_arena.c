#include "plan/arena.h"
#include "support/random.h"
#include "support/test.h"

#include <stdlib.h>

static bool may_share(const isn_arena_buffer *buffers, size_t output, size_t input) {
    const isn_arena_buffer *buffer = &buffers[output];
    return buffer->may_overlap && buffer->input == input &&
           buffer->offset + buffer->lead <= buffers[input].offset;
}

/* The checker: every pair, straight from the header's contract. Buffers are in order of birth. */
static size_t plan_and_check(isn_arena_buffer *buffers, size_t count, size_t alignment,
                             size_t rounds) {
    size_t bytes;
    assert_ok(
        isn_plan_arena(buffers, count, &(isn_arena_options){NULL, alignment, rounds}, &bytes));
    assert_int_equal(bytes % alignment, 0);
    for (size_t i = 0; i < count; i++) {
        const isn_arena_buffer *a = &buffers[i];
        assert_int_equal(a->offset % alignment, 0);
        assert_true(a->offset + a->bytes <= bytes);
        for (size_t j = i + 1; j < count && buffers[j].first <= a->last; j++) {
            const isn_arena_buffer *b = &buffers[j];
            const bool apart = !a->bytes || !b->bytes || a->offset + a->bytes <= b->offset ||
                               b->offset + b->bytes <= a->offset;
            if (!apart && !may_share(buffers, i, j) && !may_share(buffers, j, i))
                fail_msg("buffers %zu and %zu collide", i, j);
        }
    }
    return bytes;
}

static size_t most_bytes_alive(const isn_arena_buffer *buffers, size_t count) {
    size_t *ending = calloc(2 * count + 1, sizeof *ending);
    size_t alive = 0;
    size_t most = 0;
    for (size_t step = 0; step < count; step++) {
        alive += buffers[step].bytes;
        ending[buffers[step].last] += buffers[step].bytes;
        most = ISN_MAX(most, alive);
        alive -= ending[step];
    }
    free(ending);
    return most;
}

static void chain_takes_its_largest_neighbours(void **state) {
    (void)state;
    isn_arena_buffer chain[] = {{100, 0, 1}, {400, 1, 2}, {300, 2, 3}, {350, 3, 4}, {0, 4, 4}};
    assert_int_equal(plan_and_check(chain, ISN_COUNT_OF(chain), 1, 100), 700);
    assert_int_equal(plan_and_check(chain, ISN_COUNT_OF(chain), 64, 100), 448 + 320);
    assert_int_equal(plan_and_check(NULL, 0, 16, 0), 0);
}

static void outputs_lead_their_inputs(void **state) {
    (void)state;
    isn_arena_buffer chain[] = {{1000, 0, 1},
                                {1000, 1, 2, true, 0, 100},
                                {1000, 2, 3, true, 1, 0},
                                {900, 3, 4, true, 2, 7}};
    assert_int_equal(plan_and_check(chain, ISN_COUNT_OF(chain), 4, 0), 1000 + 100 + 8);
}

static isn_arena_buffer *random_buffers(test_random *random, size_t count, int longest) {
    isn_arena_buffer *buffers = calloc(count, sizeof *buffers);
    for (size_t i = 0; i < count; i++)
        buffers[i] = (isn_arena_buffer){(size_t)random_int(random, 0, 40) * 64, i,
                                        i + (size_t)random_int(random, 1, longest)};
    return buffers;
}

static void random_overlaps_never_collide(void **state) {
    (void)state;
    test_random random = {1};
    for (int round = 0; round < 200; round++) {
        const size_t count = (size_t)random_int(&random, 1, 60);
        isn_arena_buffer *buffers = random_buffers(&random, count, 1 + round % 7);
        for (size_t i = 1; i < count; i++) {
            buffers[i].bytes += (size_t)random_int(&random, 0, 9);
            buffers[i].may_overlap = buffers[i - 1].last == i && random_int(&random, 0, 3);
            buffers[i].input = i - 1;
            buffers[i].lead = (size_t)random_int(&random, 0, 3) * 333;
        }
        plan_and_check(buffers, count, (size_t)1 << round % 6, 20);
        free(buffers);
    }
}

static void large_plans_stay_tight(void **state) {
    (void)state;
    enum {
        COUNT = 20000
    };
    test_random random = {2};
    const int lifetimes[] = {6, 600};
    for (size_t i = 0; i < ISN_COUNT_OF(lifetimes); i++) {
        isn_arena_buffer *buffers = random_buffers(&random, COUNT, lifetimes[i]);
        const size_t bound = most_bytes_alive(buffers, COUNT);
        assert_in_range(plan_and_check(buffers, COUNT, 64, 0), bound, bound + bound / 3);
        free(buffers);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chain_takes_its_largest_neighbours),
        cmocka_unit_test(outputs_lead_their_inputs),
        cmocka_unit_test(random_overlaps_never_collide),
        cmocka_unit_test(large_plans_stay_tight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
