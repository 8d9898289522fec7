/* Prints the tables of docs/operators.md from the importer's and the IR's own. */
#include "formats/tflite/operator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ROWS 512

static bool is_stablehlo(const char *name) {
    return strncmp(name, "STABLEHLO", strlen("STABLEHLO")) == 0;
}

static const char *name_of(const isn_tflite_builtin *row) {
    return row->code == ISN_TFL_CUSTOM ? row->custom_name : isn_tflite_builtin_name(row->code);
}

static int compare_rows(const void *a, const void *b) {
    return strcmp(name_of(*(const isn_tflite_builtin *const *)a),
                  name_of(*(const isn_tflite_builtin *const *)b));
}

static void print_table(const char *title, const isn_tflite_builtin **rows, size_t count) {
    qsort(rows, count, sizeof(const isn_tflite_builtin *), compare_rows);
    printf("## %s (%zu)\n\n| operator | highest version | types |\n| --- | --- | --- |\n", title,
           count);
    for (size_t i = 0; i < count; i++) {
        printf("| `%s` | %d | ", name_of(rows[i]), (int)rows[i]->max_version);
        for (const char *c = rows[i]->types; *c; c++)
            *c == ' ' ? printf(", ") : putchar(*c);
        printf(" |\n");
    }
    printf("\n");
}

static void print_rows(const char *title, bool is_circle, bool is_custom) {
    const isn_tflite_builtin *rows[MAX_ROWS];
    size_t count = 0;
    for (const isn_tflite_builtin *const *group = isn_tflite_groups; *group; group++)
        for (const isn_tflite_builtin *row = *group; row->import && count < MAX_ROWS; row++)
            if ((row->code < 0) == is_circle && (row->code == ISN_TFL_CUSTOM) == is_custom &&
                name_of(row)[0])
                rows[count++] = row;
    print_table(title, rows, count);
}

static void print_missing(void) {
    printf("## Not supported\n\nThese, and the other `STABLEHLO_*` operators, are refused by "
           "name:\n\n");
    for (int32_t code = ISN_TFL_ROPE; code <= ISN_TFL_STABLEHLO_COMPOSITE; code++) {
        const char *name = isn_tflite_builtin_name(code);
        if (name && !is_stablehlo(name) && !isn_tflite_find_builtin(code, ""))
            printf("- `%s`\n", name);
    }
}

static void print_field(const isn_attr_field *field) {
    printf("`%s`", field->name);
    if (field->count > 1)
        printf("[%zu]", field->count);
    for (size_t i = 0; field->choices && field->choices[i]; i++)
        printf("%s%s%s", i ? "" : " (", field->choices[i], field->choices[i + 1] ? ", " : ")");
}

static void print_count(size_t min, size_t max) {
    if (min == max)
        printf(" %zu |", min);
    else if (max == ISN_ANY_COUNT)
        printf(" %zu or more |", min);
    else
        printf(" %zu to %zu |", min, max);
}

static void print_ir(void) {
    printf("\n## isonn's own operators\n\n"
           "Every format is imported to these. The headers under `src/ir/ops` state their\n"
           "arithmetic. [The builder](builder.md) takes them by name, except the last three: it\n"
           "has variables and `is_custom` for those.\n\n"
           "| operator | inputs | outputs | attributes |\n| --- | --- | --- | --- |\n");
    for (int op = 0; op < ISN_OP_COUNT; op++) {
        const isn_op_def *def = isn_op_definition((isn_op)op);
        if (!def)
            continue;
        printf("| %s |", def->name);
        print_count(def->min_inputs, def->max_inputs);
        print_count(def->min_outputs, def->max_outputs);
        for (size_t i = 0; def->attrs && def->attrs->fields[i].name; i++) {
            printf(i ? ", " : " ");
            print_field(&def->attrs->fields[i]);
        }
        printf(" |\n");
    }
}

int main(void) {
    print_rows("TensorFlow Lite builtins", false, false);
    print_rows("Custom operators", false, true);
    print_rows("circle's operators", true, false);
    print_missing();
    print_ir();
    return ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
