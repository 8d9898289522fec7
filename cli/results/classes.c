#include "base/sort.h"
#include "cli/frame/print.h"
#include "cli/model/metadata.h"
#include "cli/results/results.h"

#include <math.h>

#define DEFAULT_TOP 5

static int compare_scores(const void *scores, uint32_t a, uint32_t b) {
    const double first = fmax(cli_array_real(scores, a), -INFINITY); /* NaN comes last */
    const double second = fmax(cli_array_real(scores, b), -INFINITY);
    return (first < second) - (first > second);
}

static void show_class(const cli_results *results, const cli_labels *labels, size_t row,
                       size_t index, double score) {
    const char *label = cli_label(labels, index);
    cli_json *json = results->json;
    if (!json) {
        printf("%9.4f  %s\n", score, cli_class_text(label, index).text);
        return;
    }
    cli_json_object(json, NULL);
    cli_json_integer(json, "row", (int64_t)row);
    cli_json_integer(json, "class", (int64_t)index);
    cli_json_text(json, "label", label);
    cli_json_real(json, "score", score);
    cli_json_end(json);
}

isonn_status cli_show_classes(const cli_results *results) {
    cli_call *call = results->call;
    const cli_array *scores = &results->outputs[results->chosen];
    size_t classes = 0;
    ISN_TRY(cli_count_classes(results->session, results->chosen, scores, &classes));
    cli_labels labels;
    ISN_TRY(cli_find_labels(call, results->session, results->chosen, classes, &labels));
    uint32_t *order = ISN_REGION_NEW(&call->region, uint32_t, 2 * classes);
    if (!order)
        return ISN_OUT_OF_MEMORY();
    const size_t rows = cli_array_elements(scores) / classes;
    const size_t top = ISN_MIN((size_t)cli_integer(call, "top", DEFAULT_TOP), classes);
    if (results->json) {
        cli_json_object(results->json, NULL);
        cli_json_array(results->json, "classes");
    }
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < classes; i++)
            order[i] = (uint32_t)(row * classes + i);
        isn_sort(order, order + classes, classes, compare_scores, scores);
        if (rows > 1 && !results->json)
            printf("row %zu:\n", row);
        for (size_t i = 0; i < top; i++)
            show_class(results, &labels, row, order[i] % classes, cli_array_real(scores, order[i]));
    }
    if (results->json)
        cli_json_end(results->json);
    return ISONN_OK;
}
