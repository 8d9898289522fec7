#include "ir/print.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PIECE_CAPACITY 256
#define SHOWN_VALUES 8
#define SHOWN_NAME_BYTES 100

typedef struct printer {
    isn_writer *write;
    void *context;
} printer;

void isn_write_to_file(void *file, const char *text) {
    fputs(text, file);
}

ISN_PRINTF(2) static void print(const printer *out, const char *format, ...) {
    char piece[PIECE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    out->write(out->context, piece);
}

static void print_name(const printer *out, const char *name) {
    char shown[SHOWN_NAME_BYTES + 1] = {0};
    for (size_t i = 0; i < SHOWN_NAME_BYTES && name[i]; i++)
        shown[i] = (char)((unsigned char)name[i] < ' ' || name[i] == '"' ? '?' : name[i]);
    if (shown[0])
        print(out, " \"%s\"", shown);
}

static void print_encoding(const printer *out, const isn_tensor *tensor) {
    print(out, "%s%s", isn_type_name(tensor->type), isn_shape_text(&tensor->shape).text);
    if (tensor->quant.count == 1)
        print(out, " (%g, %" PRId32 ")", tensor->quant.scales[0], tensor->quant.zero_points[0]);
    else if (tensor->quant.count > 1)
        print(out, " (scales along %d)", tensor->quant.axis);
}

static void print_operand(const printer *out, const isn_tensor *tensor) {
    if (!tensor) {
        print(out, "_");
    } else if (tensor->producer || !tensor->data) {
        print(out, "%%%zu", tensor->id);
    } else if (isn_tensor_elements(tensor) > SHOWN_VALUES || tensor->shape.rank > 2 ||
               tensor->type == ISONN_COMPLEX64) {
        print(out, "%%%zu:", tensor->id);
        print_encoding(out, tensor);
    } else {
        print(out, "%s", tensor->shape.rank ? "{" : "");
        for (size_t i = 0; i < isn_tensor_elements(tensor); i++)
            print(out, "%s%g", i ? ", " : "", isn_load_real(tensor->type, tensor->data, i));
        print(out, "%s", tensor->shape.rank ? "}" : "");
    }
}

static void print_attribute(const printer *out, const isn_attr_field *field, const void *values) {
    print(out, " %s", field->name);
    for (size_t i = 0; i < isn_attr_length(field, values); i++) {
        print(out, "%s", i ? "," : "=");
        if (field->kind == ISN_ATTR_FLOAT)
            print(out, "%g", ((const float *)values)[i]);
        else if (field->choices)
            print(out, "%s", field->choices[((const int32_t *)values)[i]]);
        else
            print(out, "%" PRId32, ((const int32_t *)values)[i]);
    }
}

static void print_node(const isn_node *node, isn_writer *write, void *context) {
    const printer out = {write, context};
    for (size_t i = 0; i < node->output_count; i++) {
        print(&out, "%%%zu ", node->outputs[i]->id);
        print_encoding(&out, node->outputs[i]);
        print(&out, "%s", i + 1 < node->output_count ? ", " : " = ");
    }
    print(&out, "%s(", node->def->name);
    for (size_t i = 0; i < node->input_count; i++) {
        print(&out, "%s", i ? ", " : "");
        print_operand(&out, node->inputs[i]);
    }
    print(&out, ")");
    const isn_attr_layout *layout = node->def->attrs;
    for (const isn_attr_field *field = layout ? layout->fields : NULL; field && field->name;
         field++) {
        const char *values = (const char *)node->attrs + field->offset;
        if (memcmp(values, (const char *)layout->defaults + field->offset,
                   isn_attr_length(field, values) * sizeof(int32_t)) != 0)
            print_attribute(&out, field, values);
    }
    print(&out, "\n");
}

void isn_print_graph(const isn_graph *graph, isn_writer *write, void *context) {
    const printer out = {write, context};
    for (size_t i = 0; i < graph->input_count; i++) {
        print(&out, "input %%%zu ", graph->inputs[i]->id);
        print_encoding(&out, graph->inputs[i]);
        print_name(&out, graph->inputs[i]->name);
        print(&out, "\n");
    }
    ISN_FOR_EACH_NODE(node, graph)
        print_node(node, write, context);
    for (size_t i = 0; i < graph->output_count; i++) {
        print(&out, "output ");
        print_operand(&out, graph->outputs[i]);
        print_name(&out, graph->outputs[i]->name);
        print(&out, "\n");
    }
}

void isn_print_module(const isn_module *module, isn_writer *write, void *context) {
    const printer out = {write, context};
    for (size_t i = 0; i < module->graph_count; i++) {
        print(&out, "%sgraph %zu", i ? "\n" : "", i);
        print_name(&out, module->graphs[i]->name);
        print(&out, "\n");
        isn_print_graph(module->graphs[i], write, context);
    }
}
