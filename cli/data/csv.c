#include "cli/data/csv.h"

#include "cli/data/text.h"

#include <stdlib.h>
#include <string.h>

#define MINUS_SIGN "\xe2\x88\x92"
#define DIGITS "0123456789"
#define LONGEST_NUMBER 128

typedef struct parser {
    isn_region region;
    char separator;
    char **cells; /* of the current line, without the empty ones at its end */
    size_t cell_count;
    size_t line;
    size_t header_columns;
    bool has_row_names;
    size_t first_column, first_line; /* where the numbers start */
    size_t point_line, comma_line;   /* where each decimal mark was seen, or 0 */
    /* A number such as 1,234 is in doubt unless another shows that commas are decimal. */
    size_t doubtful_line;
    bool has_sure_comma;
    double *values;
    size_t value_count, columns;
} parser;

static bool is_blank(const char *line) {
    return line[0] == '#' || line[strspn(line, " \t,;|\"")] == '\0';
}

static bool has_unquoted(const char *line, char wanted) {
    bool is_quoted = false;
    for (; *line && (is_quoted || *line != wanted); line++)
        is_quoted ^= *line == '"';
    return *line != '\0';
}

/* Titles may hold any of them, so the last row decides. */
static char find_separator(const cli_lines *text) {
    size_t end = text->count;
    while (end > 0 && is_blank(text->lines[end - 1]))
        end--;
    for (const char *candidate = ";\t|,"; end > 0 && *candidate; candidate++)
        if (has_unquoted(text->lines[end - 1], *candidate))
            return *candidate;
    return ' ';
}

static isonn_status split_cells(parser *csv, char *line) {
    csv->cell_count = 0;
    size_t total = 0;
    for (bool is_last = false; !is_last;) {
        char *cell = line + strspn(line, " ");
        bool is_quoted = false;
        for (line = cell; *line && (is_quoted || *line != csv->separator); line++)
            is_quoted ^= *line == '"';
        is_last = *line == '\0';
        *line++ = '\0';
        CLI_REQUIRE_INPUT(!is_quoted || csv->value_count == 0, "a quote is not closed");
        cell = csv->cells[total++] = cli_unquote(cli_trim(cell));
        if (*cell)
            csv->cell_count = total;
    }
    return ISONN_OK;
}

static bool parse_number(const char *cell, double *value) {
    char copy[LONGEST_NUMBER];
    const bool has_minus_sign = strncmp(cell, MINUS_SIGN, strlen(MINUS_SIGN)) == 0;
    cell += has_minus_sign ? strlen(MINUS_SIGN) : 0;
    const size_t length = strlen(cell);
    if (length == 0 || length >= sizeof copy)
        return false;
    memcpy(copy, cell, length + 1);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    char *end = NULL;
    *value = strtod(copy, &end) * (has_minus_sign ? -1 : 1);
    return *end == '\0';
}

static void note_decimal_mark(parser *csv, const char *cell) {
    if (strchr(cell, '.'))
        csv->point_line = csv->line;
    const char *comma = strchr(cell, ',');
    if (!comma)
        return;
    csv->comma_line = csv->line;
    const char *digits = cell + strcspn(cell, DIGITS);
    const bool may_be_thousands = *digits != '0' && comma > digits && comma - digits <= 3 &&
                                  strspn(comma + 1, DIGITS) == 3 && comma[4] == '\0';
    if (may_be_thousands)
        csv->doubtful_line = csv->line;
    else
        csv->has_sure_comma = true;
}

/* Above the numbers: a row in which most cells are words, or pandas's ",0,1,2". */
static bool is_header(const parser *csv, const char *next_line) {
    size_t words = 0;
    size_t numbers = 0;
    double value = 0;
    for (size_t i = csv->has_row_names; i < csv->cell_count; i++) {
        const char *cell = csv->cells[i];
        const bool is_number =
            parse_number(cell, &value) || cell[strspn(cell, DIGITS "+-., ")] == 0;
        numbers += *cell && is_number;
        words += !is_number;
    }
    const bool is_over_names = !*csv->cells[0] && *next_line && *next_line != csv->separator &&
                               strncmp(next_line, "\"\"", 2) != 0;
    return words >= numbers || (is_over_names && !csv->header_columns);
}

static isonn_status take_row(parser *csv) {
    if (csv->value_count == 0) {
        csv->first_line = csv->line;
        csv->first_column = csv->has_row_names && csv->header_columns == csv->cell_count;
        while (csv->first_column + 1 < csv->cell_count && !*csv->cells[csv->first_column])
            csv->first_column++;
        csv->columns = csv->cell_count - csv->first_column;
    }
    CLI_REQUIRE_INPUT(csv->cell_count == csv->first_column + csv->columns,
                      "has %zu cells, but line %zu has %zu", csv->cell_count, csv->first_line,
                      csv->first_column + csv->columns);
    for (size_t i = csv->first_column; i < csv->cell_count; i++) {
        const char *cell = csv->cells[i];
        CLI_REQUIRE_INPUT(*cell, "column %zu is empty", i + 1);
        CLI_REQUIRE_INPUT(parse_number(cell, &csv->values[csv->value_count++]),
                          "column %zu holds \"%.40s\", which is not a plain number", i + 1, cell);
        note_decimal_mark(csv, cell);
    }
    return ISONN_OK;
}

static isonn_status take_line(parser *csv, const cli_lines *text, size_t index) {
    ISN_TRY(split_cells(csv, text->lines[index]));
    if (csv->value_count > 0)
        return take_row(csv);
    size_t next = index + 1;
    while (next < text->count && is_blank(text->lines[next]))
        next++;
    const char *next_line = next < text->count ? text->lines[next] : "";
    if (!is_header(csv, next_line))
        return take_row(csv);
    csv->has_row_names = !*csv->cells[0];
    csv->header_columns = csv->has_row_names ? csv->cell_count : 0;
    return ISONN_OK;
}

static isonn_status parse(parser *csv, const cli_lines *text, cli_array *table) {
    csv->separator = find_separator(text);
    size_t widest = 1;
    size_t capacity = 0;
    for (size_t i = 0; i < text->count; i++) {
        size_t cells = 1;
        for (const char *c = text->lines[i]; *c; c++)
            cells += *c == csv->separator;
        widest = ISN_MAX(widest, cells);
        capacity += cells;
    }
    csv->cells = ISN_REGION_NEW(&csv->region, char *, widest);
    table->data = table->buffer = csv->values = isn_allocate_zeroed(NULL, capacity, sizeof(double));
    if (!csv->cells || !csv->values)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < text->count; i++) {
        csv->line = i + 1;
        const isonn_status status = is_blank(text->lines[i]) ? ISONN_OK : take_line(csv, text, i);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "line %zu", csv->line);
    }
    CLI_REQUIRE_INPUT(csv->value_count > 0, "holds no rows of numbers");
    CLI_REQUIRE_INPUT(!csv->point_line || !csv->comma_line,
                      "line %zu has a point in a number and line %zu a comma; save the numbers "
                      "without thousands separators",
                      csv->point_line, csv->comma_line);
    CLI_REQUIRE_INPUT(!csv->doubtful_line || csv->has_sure_comma,
                      "line %zu: a comma before three digits may mark decimals or thousands; save "
                      "the numbers with decimal points",
                      csv->doubtful_line);
    table->shape = ISN_SHAPE((int64_t)(csv->value_count / csv->columns), (int64_t)csv->columns);
    table->bytes = csv->value_count * sizeof(double);
    return ISONN_OK;
}

isonn_status cli_parse_csv(const isn_mapping *file, const char *encoding, cli_array *table) {
    *table = (cli_array){.type = ISONN_FLOAT64};
    parser csv = {0};
    cli_lines text;
    isonn_status status = cli_split_lines(&csv.region, file->data, file->size, encoding, &text);
    if (status == ISONN_OK)
        status = parse(&csv, &text, table);
    isn_region_clear(&csv.region);
    return status;
}
