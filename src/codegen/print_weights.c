#include "codegen/code.h"

#include <string.h>

#define LINE_WIDTH 100
#define INDENT "   "

static isn_token value_token(const isn_array *array, size_t index) {
    if (!isn_type_is_float(array->type))
        return isn_integer_token(isn_load_integer(array->type, array->data, index));
    const double value = isn_load_real(array->type, array->data, index);
    return array->type == ISONN_FLOAT32 ? isn_float_token((float)value) : isn_double_token(value);
}

static void print_values(isn_text *text, const isn_array *array) {
    size_t column = LINE_WIDTH;
    for (size_t i = 0; i < array->count; i++) {
        const isn_token token = value_token(array, i);
        const size_t length = strlen(token.text);
        if (column + length + 2 > LINE_WIDTH) {
            isn_text_add(text, "\n" INDENT, sizeof INDENT);
            column = strlen(INDENT);
        }
        isn_text_add(text, " ", 1);
        isn_text_add(text, token.text, length);
        isn_text_add(text, ",", 1);
        column += length + 2;
    }
    isn_text_print(text, "%s", array->count ? "\n" : "0");
}

static bool needs_math_header(const isn_unit *unit) {
    for (const isn_array *array = unit->arrays; array && array < unit->arrays + unit->array_count;
         array++)
        for (size_t i = 0; isn_type_is_float(array->type) && i < array->count; i++)
            if (!isfinite(isn_load_real(array->type, array->data, i)))
                return true;
    return false;
}

void isn_print_weights(isonn_code *code) {
    const isn_unit *unit = &code->unit;
    isn_text *text = &code->texts[ISN_WEIGHTS_FILE];
    isn_print_banner(code, text, "The network's weights and tables, as its kernels read them.");
    isn_print_named(code, text, "#include \"$.h\"\n\n");
    if (needs_math_header(unit))
        isn_text_print(text, "#include <math.h>\n\n");
    isn_print_named(
        code, text,
        "/* Define @_WEIGHTS_SECTION as a string to put them in that linker section. */\n"
        "#if defined(@_WEIGHTS_SECTION)\n"
        "#define PLACED __attribute__((aligned(8), section(@_WEIGHTS_SECTION)))\n"
        "#elif defined(__GNUC__)\n#define PLACED __attribute__((aligned(8)))\n"
        "#else\n#define PLACED\n#endif\n");
    for (size_t i = 0; i < unit->array_count; i++) {
        const isn_array *array = &unit->arrays[i];
        isn_text_print(text, "\nconst %s %s[%zu] PLACED = {", isn_c_type(array->type),
                       isn_array_name(unit, i).text, ISN_MAX(array->count, 1));
        print_values(text, array);
        isn_text_print(text, "};\n");
    }
    isn_text_print(text, "\n#undef PLACED\n");
}
