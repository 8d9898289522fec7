/* Random graphs give the same results with all the passes, without any one, and with only one. */
#include "passes/passes.h"
#include "support/passes.h"
#include "support/random_graph.h"

#include <stdlib.h>

#define GRAPHS 600

static void passes_keep_results(void **state) {
    const char *wanted = getenv("ISONN_TEST_GRAPHS");
    const size_t graphs = wanted ? strtoul(wanted, NULL, 10) : GRAPHS;
    size_t pass_count = 1, changed = 0;
    while (isn_pass_name(pass_count))
        pass_count++;
    for (size_t seed = 0; seed < graphs; seed++) {
        assert_int_equal(open_graph(state), 0);
        isn_graph *graph = *state;
        make_random_graph(graph, seed, false);
        const uint32_t one = 1U << seed % pass_count;
        check_passes(graph, (pass_check){one});
        check_passes(graph, (pass_check){~one});
        const size_t length = strlen(check_passes(graph, (pass_check){UINT32_MAX}));
        changed += strlen(check_passes(graph, (pass_check){0})) != length;
        close_graph(state);
    }
    assert_true(changed > graphs / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(passes_keep_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
