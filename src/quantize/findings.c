#include "quantize/findings.h"

#include "base/error.h"

#include <string.h>

#define MAX_LISTED 20

void isn_add_finding(isn_findings *findings, const isn_node *node) {
    if (findings->count > 0 && findings->latest_origin == node->origin.index)
        return;
    (void)isn_fail_at_node(ISONN_ERROR_UNSUPPORTED, node);
    const char *message = isn_error_message();
    const char *line = isn_region_string(findings->region, message, strlen(message));
    const char **lines =
        isn_region_grow(findings->region, findings->lines, findings->count, sizeof *lines);
    if (!line || !lines) {
        isn_graph_fail(node->graph, ISONN_ERROR_MEMORY);
        return;
    }
    lines[findings->count++] = line;
    findings->lines = lines;
    findings->latest_origin = node->origin.index;
}

isonn_status isn_report_findings(const isn_findings *findings, const char *verdict) {
    if (findings->count == 0)
        return ISONN_OK;
    isn_error_set("%zu node%s %s:", findings->count, findings->count == 1 ? "" : "s", verdict);
    size_t listed = 0;
    /* Half of the message stays free for the last line, and for the places that go in front. */
    while (listed < findings->count && listed < MAX_LISTED &&
           strlen(isn_error_message()) < ISN_MESSAGE_CAPACITY / 2)
        isn_error_set("%s\n  %s", isn_error_message(), findings->lines[listed++]);
    if (listed < findings->count)
        isn_error_set("%s\n  and %zu more", isn_error_message(), findings->count - listed);
    return ISONN_ERROR_UNSUPPORTED;
}
