#include "base/processor.h"
#include "base/thread_pool.h"
#include "support/random.h"
#include "support/test.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    MOST_ITEMS = 200000
};

typedef struct tally {
    unsigned char visits[MOST_ITEMS];
    atomic_int inside[THREADS], overlaps;
} tally;

static void count_visits(void *context, size_t begin, size_t end, int thread) {
    tally *counts = context;
    counts->overlaps += counts->inside[thread]++;
    for (size_t i = begin; i < end; i++)
        counts->visits[i]++;
    counts->inside[thread]--;
}

static bool visits_each_once(isn_thread_pool *pool, size_t count, size_t grain) {
    static tally counts;
    memset(counts.visits, 0, ISN_MIN(count + 1, MOST_ITEMS));
    isn_thread_pool_run(pool, count, grain, count_visits, &counts);
    bool is_right = counts.overlaps == 0 && (count == MOST_ITEMS || counts.visits[count] == 0);
    for (size_t i = 0; i < count; i++)
        is_right &= counts.visits[i] == 1;
    return is_right;
}

static void every_item_is_done_once(void **state) {
    (void)state;
    test_random random = {1};
    for (int never_spin = 0; never_spin < 2; never_spin++) {
        isn_thread_pool *pool;
        assert_ok(
            isn_thread_pool_create(NULL, &(isn_thread_pool_options){THREADS, never_spin}, &pool));
        for (int i = 0; i < 300; i++) {
            const size_t count = (size_t)random_int(&random, 0, 500);
            assert_true(visits_each_once(pool, count, (size_t)random_int(&random, 0, 40)));
        }
        assert_true(visits_each_once(pool, MOST_ITEMS, 1));
        isn_thread_pool_destroy(pool);
    }
}

static void bad_options_are_refused(void **state) {
    (void)state;
    isn_thread_pool *pool;
    assert_fails(isn_thread_pool_create(NULL, &(isn_thread_pool_options){.threads = 0}, &pool),
                 ISONN_ERROR_ARGUMENT, "thread count 0");
    const int core = 1000000;
    assert_fails(
        isn_thread_pool_create(NULL, &(isn_thread_pool_options){2, false, &core, 1}, &pool),
        ISONN_ERROR_ARGUMENT, "core 1000000");
}

static void the_child_of_a_fork_can_use_it(void **state) {
    (void)state;
#if defined(__SANITIZE_THREAD__)
    skip(); /* ThreadSanitizer refuses new threads after a fork */
#endif
    isn_thread_pool *pool;
    assert_ok(isn_thread_pool_create(NULL, &(isn_thread_pool_options){.threads = THREADS}, &pool));
    assert_true(visits_each_once(pool, 1000, 10));
    const pid_t child = fork();
    if (child == 0) {
        const bool is_right = visits_each_once(pool, 1000, 10);
        isn_thread_pool_destroy(pool);
        _exit(!is_right);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    isn_thread_pool_destroy(pool);
}

static void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void the_lowest_cgroup_quota_counts(void **state) {
    (void)state;
    char root[] = "cgroup-XXXXXX";
    assert_int_equal(chdir(mkdtemp(root)), 0);
    static const char *const paths[] = {"a/b/cpu.max",
                                        "a/cpu.max",
                                        "cpu,cpuacct/cpu.cfs_quota_us",
                                        "cpu,cpuacct/cpu.cfs_period_us",
                                        "self",
                                        "a/b",
                                        "a",
                                        "cpu,cpuacct"};
    for (size_t i = ISN_COUNT_OF(paths); i-- > 5;)
        assert_int_equal(mkdir(paths[i], 0700), 0);
    write_text("self", "0::/a/b\n");
    write_text(paths[0], "max 100000\n");
    assert_int_equal(isn_cgroup_cores("self", "."), 0);
    write_text(paths[1], "250000 100000\n");
    assert_int_equal(isn_cgroup_cores("self", "."), 3);
    write_text(paths[0], "50000 100000\n");
    assert_int_equal(isn_cgroup_cores("self", "."), 1);

    /* Version 1, in a container that sees its own group as the root. */
    write_text("self", "5:cpuset:/a\n4:cpu,cpuacct:/docker/1234\n");
    write_text(paths[2], "-1\n");
    write_text(paths[3], "100000\n");
    assert_int_equal(isn_cgroup_cores("self", "."), 0);
    write_text(paths[2], "200000\n");
    assert_int_equal(isn_cgroup_cores("self", "."), 2);

    for (size_t i = 0; i < ISN_COUNT_OF(paths); i++)
        assert_int_equal(remove(paths[i]), 0);
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(remove(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_is_done_once),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(the_child_of_a_fork_can_use_it),
        cmocka_unit_test(the_lowest_cgroup_quota_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
