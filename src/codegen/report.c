#include "codegen/code.h"

const char *isn_operator_name(const isn_node *node) {
    return !node ? "output" : node->origin.op_name ? node->origin.op_name : node->def->name;
}

const char *isn_node_name(const isn_node *node) {
    if (node && node->origin.name && *node->origin.name)
        return node->origin.name;
    return node && node->output_count ? node->outputs[0]->name : "";
}

isn_layer_report *isn_report_layers(isn_unit *unit) {
    isn_layer_report *rows = isn_unit_memory(unit, unit->layer_count, sizeof *rows);
    for (size_t i = 0; rows && i < unit->layer_count; i++) {
        const isn_layer *layer = &unit->layers[i];
        rows[i] = (isn_layer_report){layer->node, .flash_bytes = layer->flash_bytes};
    }
    for (size_t i = 0; rows && i < unit->plan.call_count; i++) {
        const isn_row_call *call = &unit->plan.calls[i];
        isn_layer_report *row = &rows[unit->steps[call->task].layer];
        row->calls += !call->is_move;
        row->flash_bytes += ISN_STEP_BYTES;
        row->ram_bytes =
            ISN_MAX(row->ram_bytes, unit->plan.task_bytes[call->task] + unit->state_bytes);
    }
    return rows;
}

void isn_print_report(isonn_code *code) {
    isn_unit *unit = &code->unit;
    isn_text *text = &code->report;
    const isn_layer_report *rows = isn_report_layers(unit);
    isn_text_print(text, "%5s  %-24s %-20s %5s %9s %9s\n", "layer", "operator", "output", "calls",
                   "RAM", "flash");
    for (size_t i = 0; rows && i < unit->layer_count; i++) {
        const isn_node *node = rows[i].node;
        isn_text_print(text, "%5zu  %-24.24s %-20s %5zu %9zu %9zu\n", i,
                       isn_name_token(isn_operator_name(node)).text,
                       node && node->output_count ? isn_shape_text(&node->outputs[0]->shape).text
                                                  : "",
                       rows[i].calls, rows[i].ram_bytes, rows[i].flash_bytes);
        code->constant_bytes += rows[i].flash_bytes;
    }
    for (size_t i = 0; i < unit->array_count; i++)
        if (unit->arrays[i].layer >= unit->layer_count)
            code->constant_bytes += unit->arrays[i].count * isn_type_size(unit->arrays[i].type);
    isn_text_print(text,
                   "\nRAM: an arena of %zu bytes, of which %zu are state.\n"
                   "Flash: %zu bytes of constants, and the kernels' instructions.\n",
                   code->arena_bytes, unit->state_bytes, code->constant_bytes);
}
