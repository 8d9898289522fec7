#include "cli/data/csv.h"

#include "cli/data/number.h"
#include "cli/data/text.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct parser {
    isn_region region;
    char separator;
    char **cells; /* of the current line, without the empty ones at its end */
    size_t cell_count;
    size_t line;
    size_t header_columns;
    bool has_row_names;
    size_t first_column, first_line; /* where the numbers start */
    /* A line that shows points to be decimal, one that shows commas to be, and one with 1,234. */
    size_t point_line, comma_line, doubtful_line;
    double *values;
    char *doubtful_marks; /* for each value */
    size_t value_count, columns;
} parser;

/* A comment starts with "# ": a spreadsheet's "#DIV/0!" is none. */
static bool is_blank(const char *line) {
    return (line[0] == '#' && (line[1] == ' ' || !line[1])) ||
           line[strspn(line, " \t,;|\"")] == '\0';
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

static bool is_row_name_header(const parser *csv) {
    for (size_t i = 1; i < csv->cell_count; i++) {
        cli_number number;
        if (!cli_parse_number(csv->cells[i], &number) || number.value != (double)(i - 1))
            return false;
    }
    return !*csv->cells[0] && !csv->header_columns;
}

/* Above the numbers: a row in which most cells are words, or pandas's ",0,1,2". */
static bool is_header(const parser *csv, const char *next_line) {
    size_t words = 0;
    size_t numbers = 0;
    for (size_t i = csv->has_row_names; i < csv->cell_count; i++) {
        const char *cell = csv->cells[i];
        cli_number number;
        const bool is_mangled = strpbrk(cell, DIGITS) && !cell[strspn(cell, DIGITS "+-.,()% ")];
        const bool is_error = cell[0] == '#' && (strpbrk(cell, "!?") || strstr(cell, "N/A"));
        const bool is_number = cli_parse_number(cell, &number) || is_mangled || is_error;
        numbers += is_number;
        words += *cell && !is_number;
    }
    return words >= numbers ||
           (is_row_name_header(csv) && *next_line && *next_line != csv->separator);
}

static isonn_status take_cell(parser *csv, size_t column) {
    const char *cell = csv->cells[column];
    cli_number number;
    CLI_REQUIRE_INPUT(*cell, "column %zu is empty", column + 1);
    CLI_REQUIRE_INPUT(cli_parse_number(cell, &number),
                      "column %zu holds \"%.40s\", which is not a plain number", column + 1, cell);
    if (number.decimal_mark == '.' && !number.is_doubtful)
        csv->point_line = csv->line;
    if (number.decimal_mark == ',')
        *(number.is_doubtful ? &csv->doubtful_line : &csv->comma_line) = csv->line;
    csv->doubtful_marks[csv->value_count] = (char)(number.is_doubtful ? number.decimal_mark : 0);
    csv->values[csv->value_count++] = number.value;
    return ISONN_OK;
}

static isonn_status take_row(parser *csv) {
    if (csv->value_count == 0) {
        csv->first_line = csv->line;
        csv->has_row_names = csv->has_row_names && csv->header_columns == csv->cell_count;
        csv->first_column = csv->has_row_names;
        while (csv->first_column + 1 < csv->cell_count && !*csv->cells[csv->first_column])
            csv->first_column++;
        csv->columns = csv->cell_count - csv->first_column;
    }
    CLI_REQUIRE_INPUT(csv->cell_count == csv->first_column + csv->columns,
                      "has %zu cells, but line %zu has %zu", csv->cell_count, csv->first_line,
                      csv->first_column + csv->columns);
    for (size_t i = csv->has_row_names; i < csv->first_column; i++)
        CLI_REQUIRE_INPUT(!*csv->cells[i], "has a column %zu, which is empty on line %zu", i + 1,
                          csv->first_line);
    for (size_t i = csv->first_column; i < csv->cell_count; i++)
        ISN_TRY(take_cell(csv, i));
    return ISONN_OK;
}

/* The other numbers tell whether 1,234 and 1.234 are above a thousand. */
static isonn_status settle_marks(parser *csv) {
    CLI_REQUIRE_INPUT(!csv->point_line || !csv->comma_line,
                      "line %zu has a decimal point, but line %zu a decimal comma", csv->point_line,
                      csv->comma_line);
    CLI_REQUIRE_INPUT(!csv->doubtful_line || csv->point_line || csv->comma_line,
                      "line %zu: a comma before three digits may mark decimals or thousands; save "
                      "the numbers with decimal points and no thousands separators",
                      csv->doubtful_line);
    for (size_t i = 0; i < csv->value_count; i++)
        if (csv->doubtful_marks[i] == (csv->comma_line ? '.' : ','))
            csv->values[i] = round(csv->values[i] * 1000);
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
    csv->doubtful_marks = ISN_REGION_NEW(&csv->region, char, capacity);
    if (!csv->cells || !csv->values || !csv->doubtful_marks)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < text->count; i++) {
        csv->line = i + 1;
        const isonn_status status = is_blank(text->lines[i]) ? ISONN_OK : take_line(csv, text, i);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "line %zu", csv->line);
    }
    CLI_REQUIRE_INPUT(
        csv->value_count > 0,
        "holds no rows of numbers; one with as many words as numbers counts as a header");
    ISN_TRY(settle_marks(csv));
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
