#include "base/sort.h"
#include "cli/data/truth.h"
#include "cli/frame/json.h"
#include "cli/frame/print.h"
#include "cli/frame/progress.h"
#include "cli/model/metadata.h"

#include <math.h>

#define DEFAULT_TOP 5
#define MAX_PRINTED_CLASSES 20
#define MAX_MATRIX_CLASSES 2048
#define PRINTED_MISTAKES 10

typedef struct mistake {
    uint32_t truth, guess;
    size_t count;
} mistake;

typedef struct evaluation {
    cli_call *call;
    cli_session session;
    cli_samples samples;
    cli_array *sample, *scores;
    cli_labels labels;
    size_t output, class_count, top;
    bool is_binary; /* the output is one score, that of class 1 */
    uint32_t *truth, *guesses;
    size_t right, right_in_top;
    uint32_t *matrix; /* [true class, guess]; NULL if there are too many classes */
    mistake *mistakes;
    uint32_t *mistake_order; /* the commonest first */
    size_t mistake_count;
} evaluation;

static isonn_status run_sample(evaluation *job, size_t index) {
    const cli_session *session = &job->session;
    ISN_TRY(cli_read_sample(job->call, &job->samples, index, job->sample));
    ISN_TRY(isonn_reset_state(session->execution));
    ISN_TRY(cli_feed(session, 0, job->sample));
    ISN_TRY(isonn_run(session->execution));
    return cli_fetch(session, job->output, job->scores);
}

static isonn_status find_truth(evaluation *job) {
    cli_call *call = job->call;
    ISN_TRY(cli_count_classes(&job->session, job->output, job->scores, &job->class_count));
    job->is_binary = job->class_count == 1;
    job->class_count += job->is_binary;
    job->top = ISN_MIN((size_t)cli_integer(call, "top", DEFAULT_TOP), job->class_count);
    ISN_TRY(cli_find_labels(call, &job->session, job->output, job->class_count, &job->labels));
    if (call->operand_count > 2)
        return cli_read_truth(call, call->operands[2], &job->samples, job->class_count,
                              &job->truth);
    CLI_REQUIRE_USAGE(job->samples.files,
                      "eval needs CLASSES, unless SAMPLES is a folder of folders");
    return cli_truth_from_folders(call, &job->samples, job->class_count, &job->labels, &job->truth);
}

static double score_of(const evaluation *job, size_t index) {
    if (job->is_binary)
        return index == 0 ? cli_real(job->call, "threshold", 0.5) : cli_array_real(job->scores, 0);
    return cli_array_real(job->scores, index);
}

/* Of equal scores the lower class wins, as with numpy's argmax. */
static isonn_status judge(evaluation *job, size_t index) {
    const bool holds_scores = isn_type_is_float(job->scores->type) || job->scores->quant.count > 0;
    CLI_REQUIRE_INPUT(cli_array_elements(job->scores) == job->class_count - job->is_binary &&
                          (holds_scores || !job->is_binary),
                      "the output is %s %s, not a score for each class",
                      isn_type_name(job->scores->type), isn_shape_text(&job->scores->shape).text);
    const size_t truth = job->truth[index];
    const double true_score = score_of(job, truth);
    size_t guess = 0;
    size_t rank = 0;
    for (size_t i = 0; i < job->class_count; i++) {
        const double score = score_of(job, i);
        ISN_REQUIRE(!isnan(score), ISONN_ERROR_DATA, "class %zu scores NaN", i);
        guess = score > score_of(job, guess) ? i : guess;
        rank += score > true_score || (score == true_score && i < truth);
    }
    job->guesses[index] = (uint32_t)guess;
    job->right += rank == 0;
    job->right_in_top += rank < job->top;
    return ISONN_OK;
}

static int compare_samples(const void *context, uint32_t a, uint32_t b) {
    const evaluation *job = context;
    const uint32_t *key = job->truth[a] != job->truth[b] ? job->truth : job->guesses;
    return (key[a] > key[b]) - (key[a] < key[b]);
}

static int compare_mistakes(const void *context, uint32_t a, uint32_t b) {
    const mistake *mistakes = context;
    return (mistakes[a].count < mistakes[b].count) - (mistakes[a].count > mistakes[b].count);
}

static isonn_status tally(evaluation *job) {
    isn_region *region = &job->call->region;
    const size_t count = job->samples.count;
    const size_t side = job->class_count <= MAX_MATRIX_CLASSES ? job->class_count : 0;
    uint32_t *order = job->mistake_order = ISN_REGION_NEW(region, uint32_t, 2 * count);
    job->mistakes = ISN_REGION_NEW(region, mistake, count - job->right);
    job->matrix = side ? ISN_REGION_NEW(region, uint32_t, side * side) : NULL;
    if (!order || !job->mistakes || (side && !job->matrix))
        return ISN_OUT_OF_MEMORY();
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        if (job->matrix)
            job->matrix[job->truth[i] * side + job->guesses[i]]++;
        if (job->truth[i] != job->guesses[i])
            order[wrong++] = (uint32_t)i;
    }
    isn_sort(order, order + count, wrong, compare_samples, job);
    for (size_t i = 0; i < wrong; i++) {
        if (i == 0 || compare_samples(job, order[i - 1], order[i]) != 0)
            job->mistakes[job->mistake_count++] =
                (mistake){job->truth[order[i]], job->guesses[order[i]]};
        job->mistakes[job->mistake_count - 1].count++;
    }
    for (size_t i = 0; i < job->mistake_count; i++)
        order[i] = (uint32_t)i;
    isn_sort(order, order + count, job->mistake_count, compare_mistakes, job->mistakes);
    return ISONN_OK;
}

static void print_matrix(const evaluation *job) {
    const int width = 1 + snprintf(NULL, 0, "%zu", ISN_MAX(job->samples.count, job->class_count));
    printf("\nrows: the true class; columns: the model's choice\n  ");
    for (size_t guess = 0; guess < job->class_count; guess++)
        printf("%*zu", width, guess);
    printf("  recall\n");
    for (size_t truth = 0; truth < job->class_count; truth++) {
        const uint32_t *counts = job->matrix + truth * job->class_count;
        size_t total = 0;
        printf("%2zu", truth);
        for (size_t guess = 0; guess < job->class_count; guess++) {
            total += counts[guess];
            if (counts[guess] > 0)
                printf("%*u", width, (unsigned)counts[guess]);
            else
                printf("%*s", width, ".");
        }
        if (total > 0)
            printf(" %6.1f%%", 100.0 * counts[truth] / (double)total);
        else
            printf(" %7s", "-");
        const char *label = cli_label(&job->labels, truth);
        printf("%s%s\n", label ? "  " : "", cli_name_text(label).text);
    }
}

static void print_accuracy(size_t top, size_t right, size_t count) {
    printf("top-%zu: %zu of %zu (%.2f%%)\n", top, right, count,
           100.0 * (double)right / (double)count);
}

static void print_report(const evaluation *job) {
    print_accuracy(1, job->right, job->samples.count);
    if (job->top > 1 && job->top < job->class_count)
        print_accuracy(job->top, job->right_in_top, job->samples.count);
    if (job->class_count <= MAX_PRINTED_CLASSES) {
        print_matrix(job);
        return;
    }
    for (size_t i = 0; i < ISN_MIN(job->mistake_count, PRINTED_MISTAKES); i++) {
        const mistake *made = &job->mistakes[job->mistake_order[i]];
        printf("%s%6zu  %s, taken for %s\n",
               i == 0 ? "\nthe commonest mistakes (--json gives the confusion matrix):\n" : "",
               made->count, cli_class_text(cli_label(&job->labels, made->truth), made->truth).text,
               cli_class_text(cli_label(&job->labels, made->guess), made->guess).text);
    }
}

static void write_report(const evaluation *job) {
    const double count = (double)job->samples.count;
    cli_json *json = &(cli_json){stdout};
    cli_json_object(json, NULL);
    cli_json_integer(json, "samples", (int64_t)job->samples.count);
    cli_json_integer(json, "top1_correct", (int64_t)job->right);
    cli_json_real(json, "top1_accuracy", (double)job->right / count);
    cli_json_integer(json, "k", (int64_t)job->top);
    cli_json_integer(json, "topk_correct", (int64_t)job->right_in_top);
    cli_json_real(json, "topk_accuracy", (double)job->right_in_top / count);
    cli_json_array(json, "labels");
    for (size_t i = 0; i < job->class_count; i++)
        cli_json_text(json, NULL, cli_label(&job->labels, i));
    cli_json_end(json);
    cli_json_array(json, "confusion");
    for (size_t truth = 0; job->matrix && truth < job->class_count; truth++) {
        cli_json_array(json, NULL);
        for (size_t guess = 0; guess < job->class_count; guess++)
            cli_json_integer(json, NULL, job->matrix[truth * job->class_count + guess]);
        cli_json_end(json);
    }
    cli_json_end(json);
    cli_json_array(json, "mistakes");
    for (size_t i = 0; i < job->mistake_count; i++) {
        const mistake *made = &job->mistakes[job->mistake_order[i]];
        cli_json_object(json, NULL);
        cli_json_integer(json, "class", made->truth);
        cli_json_integer(json, "taken_for", made->guess);
        cli_json_integer(json, "count", (int64_t)made->count);
        cli_json_end(json);
    }
    cli_json_end(json);
    cli_json_end(json);
}

static isonn_status evaluate(cli_call *call) {
    evaluation job = {call};
    cli_session *session = &job.session;
    ISN_TRY(cli_open_session(call, call->operands[0], session));
    CLI_REQUIRE_INPUT(session->input_count == 1, "%s: has %zu inputs, but eval feeds one",
                      session->path, session->input_count);
    ISN_TRY(cli_choose_output(call, session, &job.output));
    ISN_TRY(cli_open_samples(call, call->operands[1], session->inputs, &job.samples));
    ISN_TRY(cli_new_arrays(call, 1, &job.sample));
    ISN_TRY(cli_new_arrays(call, 1, &job.scores));
    job.guesses = ISN_REGION_NEW(&call->region, uint32_t, job.samples.count);
    if (!job.guesses)
        return ISN_OUT_OF_MEMORY();
    cli_progress progress = cli_progress_begin("evaluating", job.samples.count);
    for (size_t i = 0; i < job.samples.count; i++) {
        ISN_TRY(run_sample(&job, i));
        if (i == 0)
            ISN_TRY(find_truth(&job)); /* only a run shows for sure how many classes there are */
        const isonn_status status = judge(&job, i);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "%s: sample %zu", session->path, i);
        cli_progress_show(&progress, i + 1);
    }
    ISN_TRY(tally(&job));
    if (cli_has(call, "json"))
        write_report(&job);
    else
        print_report(&job);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"labels", CLI_FILE, "FILE",
     "The names of the classes, one to a line (default: those packed in the model)"},
    {"top", CLI_INTEGER, "K", "Also count the samples whose class is among the K best (default: 5)",
     .minimum = 1, .maximum = INT32_MAX},
    {"output", CLI_TEXT, "NAME",
     "The output that holds the scores, by name or number (default: 0)"},
    {"threshold", CLI_REAL, "T", "For a model with one score: above this is class 1 (default: 0.5)",
     .minimum = -1e9, .maximum = 1e9},
    {0},
};

const cli_command cli_eval_command = {
    .name = "eval",
    .operands = "MODEL SAMPLES [CLASSES]",
    .summary = "Measure a classifier's accuracy, with a confusion matrix",
    .description =
        "Runs the model on each sample, from a fresh state, and prints its top-1 and top-k "
        "accuracy and its confusion matrix.\n"
        "SAMPLES is an .npy or a table with a leading sample axis, and CLASSES has a number or a "
        "one-hot row for each. Or SAMPLES is a folder, with a folder of pictures, sounds or arrays "
        "for each class, named by its label or its number.",
    .examples =
        "isonn eval model.tflite x.npy y.npy\nisonn eval model.tflite photos --labels labels.txt",
    .min_operands = 2,
    .max_operands = 3,
    .options = {options, cli_json_options, cli_program_options, cli_model_options,
                CLI_INPUT_OPTIONS},
    .run = evaluate,
};
