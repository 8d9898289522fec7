#include "cli/data/labels.h"

#include "base/mapping.h"
#include "cli/data/text.h"
#include "cli/frame/print.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define SEPARATORS ",;\t"
#define MAX_HEADER_LINES 4

typedef struct row {
    size_t index;
    char *name;
    size_t length;
} row;

/* Each finds a line's index and name, without changing it. */
typedef bool row_splitter(char *line, row *found);

static bool split_leading_index(char *line, row *found) {
    char *digits = line + (*line == '"' || *line == '{');
    char *end = digits + strspn(digits, DIGITS);
    end += end > digits && strncmp(end, ".0", 2) == 0 && strchr(SEPARATORS, end[2]) ? 2 : 0;
    char *gap = end + (*end == '"');
    char *name = gap + strspn(gap, " ");
    name += *name && strchr(SEPARATORS ":|=", *name);
    name += strspn(name, " \t");
    *found = (row){strtoul(digits, NULL, 10), name, strlen(name)};
    return end > digits && name > gap && *name;
}

static bool split_trailing_index(char *line, row *found) {
    char *end = line + strlen(line);
    end -= end[-1] == '"';
    char *digits = end;
    while (digits > line && strchr(DIGITS, digits[-1]))
        digits--;
    char *gap = digits;
    while (gap > line && strchr(" \"", gap[-1]))
        gap--;
    *found = (row){strtoul(digits, NULL, 10), line, (size_t)(gap - line) - 1};
    return digits < end && gap > line + 1 && strchr(SEPARATORS, gap[-1]);
}

/* Drops the empty cells that a spreadsheet leaves at the ends of a row. */
static char *strip_separators(char *line) {
    line += strspn(line, SEPARATORS " ");
    for (size_t length = strlen(line); length > 0 && strchr(SEPARATORS " ", line[length - 1]);)
        line[--length] = '\0';
    return line;
}

/* The line from which all have an index, the lowest 0 or 1; or text->count. */
static size_t find_indexed_lines(const cli_lines *text, row_splitter *split, size_t *low,
                                 size_t *high) {
    size_t first = text->count;
    size_t headers = 0;
    size_t rows = 0;
    *low = SIZE_MAX;
    *high = 0;
    for (size_t i = 0; i < text->count; i++) {
        row found;
        if (!*text->lines[i])
            continue;
        if (split(text->lines[i], &found)) {
            first = ISN_MIN(first, i);
            *low = ISN_MIN(*low, found.index);
            *high = ISN_MAX(*high, found.index);
            rows++;
        } else if (rows > 0 || ++headers > MAX_HEADER_LINES) {
            return text->count;
        }
    }
    return *low <= 1 && (rows > 1 || headers == 0) ? first : text->count;
}

/* Under a header of three columns or more, such as "index,id,name": which holds the names, counted
 * from after the index. SIZE_MAX if the names are all the rest of their lines. */
static size_t find_name_column(const char *header, char *separator) {
    *separator = header[strcspn(header, SEPARATORS)];
    size_t found = 0;
    size_t count = 0;
    for (const char *cell = strchr(header, *separator); *separator && cell; count++) {
        const char *end = strchr(++cell, *separator);
        const char *word = strcasestr(cell, "name");
        word = word ? word : strcasestr(cell, "label");
        found = word && (!end || word < end) ? count : found;
        cell = end;
    }
    return count >= 2 ? found : SIZE_MAX;
}

static char *cut_cell(char *cells, char separator, size_t column) {
    char *cell = cells;
    bool is_quoted = false;
    for (; *cells; cells++) {
        is_quoted ^= *cells == '"';
        if (is_quoted || *cells != separator)
            continue;
        if (column-- == 0)
            break;
        cell = cells + 1;
    }
    *cells = '\0';
    return cell;
}

static isonn_status take_indexed(cli_call *call, const cli_lines *text, row_splitter *split,
                                 size_t class_count, cli_labels *labels) {
    size_t low = 0;
    size_t high = 0;
    const size_t first = find_indexed_lines(text, split, &low, &high);
    if (first == text->count)
        return ISONN_OK;
    const size_t base = low == 1 && high == class_count;
    CLI_REQUIRE_INPUT(high - base < (class_count ? class_count : CLI_MAX_LABELS),
                      "has the index %zu, but there are %s%zu classes", high,
                      class_count ? "" : "at most ", class_count ? class_count : CLI_MAX_LABELS);
    labels->count = high - base + 1;
    labels->names = ISN_REGION_NEW(&call->region, const char *, labels->count);
    if (!labels->names)
        return ISN_OUT_OF_MEMORY();
    size_t header = first;
    while (header > 0 && !*text->lines[header - 1])
        header--;
    char separator = '\0';
    const size_t column = find_name_column(header ? text->lines[header - 1] : "", &separator);
    for (size_t i = first; i < text->count; i++) {
        row found;
        if (!*text->lines[i] || !split(text->lines[i], &found))
            continue;
        const char **name = &labels->names[found.index - base];
        CLI_REQUIRE_INPUT(!*name, "line %zu: the index %zu is there twice", i + 1, found.index);
        found.name[found.length] = '\0';
        if (column != SIZE_MAX && split == split_leading_index)
            found.name = cut_cell(found.name, separator, column);
        *name = cli_unquote(cli_trim(found.name));
    }
    return ISONN_OK;
}

static bool names_no_class(const char *line) {
    return strcasestr(line, "background") || strcasecmp(line, "dummy") == 0 ||
           strcmp(line, "???") == 0;
}

/* Gives the list the model's length, where it is off by one line at its start. */
static isonn_status fit_list(const char *name, size_t class_count, cli_labels *labels) {
    if (class_count == 0 || labels->count == class_count)
        return ISONN_OK;
    if (labels->count == class_count + 1) {
        if (!names_no_class(labels->names[0]))
            cli_note("%s: has one line more than the model has classes; taking \"%s\" for a title",
                     cli_name_text(name).text, cli_name_text(labels->names[0]).text);
        *labels = (cli_labels){labels->names + 1, class_count};
        return ISONN_OK;
    }
    CLI_REQUIRE_INPUT(labels->count + 1 == class_count && !names_no_class(labels->names[0]),
                      "has %zu labels, but the model has %zu classes", labels->count, class_count);
    cli_note("%s: has one line fewer than the model has classes; taking class 0 for the background",
             cli_name_text(name).text);
    *labels = (cli_labels){labels->names - 1, class_count};
    labels->names[0] = "background";
    return ISONN_OK;
}

static isonn_status take_list(cli_call *call, const char *name, cli_lines text, size_t class_count,
                              cli_labels *labels) {
    size_t named = 0;
    for (size_t i = 0; i < text.count; i++)
        named += *text.lines[i] != '\0';
    CLI_REQUIRE_INPUT(named > 0, "holds no labels");
    while (text.count != class_count && !*text.lines[text.count - 1])
        text.count--;
    /* An empty line stands for a class only if that makes the count right. */
    const bool keeps_empty = text.count == class_count;
    const char **names = ISN_REGION_NEW(&call->region, const char *, text.count + 1);
    if (!names)
        return ISN_OUT_OF_MEMORY();
    *labels = (cli_labels){names + 1, 0}; /* with room in front for fit_list() */
    for (size_t i = 0; i < text.count; i++) {
        const bool is_empty = !*text.lines[i];
        if (is_empty && class_count == 0 && labels->count > 0)
            cli_note("%s: line %zu is empty, and counts as no class; give indices if it is one",
                     cli_name_text(name).text, i + 1);
        if (!is_empty || keeps_empty)
            labels->names[labels->count++] = is_empty ? NULL : cli_unquote(text.lines[i]);
    }
    return fit_list(name, class_count, labels);
}

static isonn_status parse(cli_call *call, const char *name, const void *data, size_t size,
                          size_t class_count, cli_labels *labels) {
    cli_lines text;
    ISN_TRY(cli_split_lines(&call->region, data, size, cli_text(call, "encoding", "UTF-8"), &text));
    if (text.count > 0 && strncmp(text.lines[0], "sep=", 4) == 0 && strlen(text.lines[0]) <= 5)
        text = (cli_lines){text.lines + 1, text.count - 1};
    for (size_t i = 0; i < text.count; i++)
        text.lines[i] = strip_separators(text.lines[i]);
    ISN_TRY(take_indexed(call, &text, split_leading_index, class_count, labels));
    if (!labels->names)
        ISN_TRY(take_indexed(call, &text, split_trailing_index, class_count, labels));
    return labels->names ? ISONN_OK : take_list(call, name, text, class_count, labels);
}

isonn_status cli_parse_labels(cli_call *call, const char *name, const void *data, size_t size,
                              size_t class_count, cli_labels *labels) {
    *labels = (cli_labels){0};
    const isonn_status status = parse(call, name, data, size, class_count, labels);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", name);
}

isonn_status cli_read_labels(cli_call *call, const char *path, size_t class_count,
                             cli_labels *labels) {
    isn_mapping file;
    isonn_status status = isn_map_file(path, &file);
    if (status != ISONN_OK)
        return ISN_FAIL_AT(status, "%s", path);
    status = cli_parse_labels(call, path, file.data, file.size, class_count, labels);
    isn_unmap(&file);
    return status;
}
