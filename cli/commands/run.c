#include "cli/data/input.h"
#include "cli/data/npy.h"
#include "cli/frame/files.h"
#include "cli/frame/print.h"
#include "cli/frame/progress.h"
#include "cli/model/session.h"

#define SHOWN_VALUES 10

typedef struct run {
    cli_call *call;
    cli_session session;
    const char **paths;
    cli_array *inputs, *outputs;
    bool has_steps;
    size_t step_count;
    FILE **streams; /* for each output; NULL without --output-dir */
} run;

static isonn_status read_inputs(run *job) {
    const cli_session *session = &job->session;
    cli_call *call = job->call;
    ISN_TRY(
        cli_assign_files(call, session, call->operands + 1, call->operand_count - 1, &job->paths));
    ISN_TRY(cli_require_files(session, job->paths));
    ISN_TRY(cli_new_arrays(call, session->input_count, &job->inputs));
    job->step_count = 1;
    for (size_t i = 0; i < session->input_count; i++) {
        if (!job->has_steps) {
            ISN_TRY(cli_read_input(call, job->paths[i], &session->inputs[i], &job->inputs[i]));
            continue;
        }
        ISN_TRY(cli_read_stack(call, job->paths[i], &session->inputs[i], &job->inputs[i]));
        const size_t steps = (size_t)job->inputs[i].shape.dim[0];
        CLI_REQUIRE_INPUT(i == 0 || steps == job->step_count, "%s: has %zu steps, but %s has %zu",
                          job->paths[i], steps, job->paths[0], job->step_count);
        job->step_count = steps;
    }
    return ISONN_OK;
}

static isonn_status feed_step(const run *job, size_t index, size_t step) {
    if (!job->has_steps)
        return cli_feed(&job->session, index, &job->inputs[index]);
    cli_array entry;
    isonn_status status =
        cli_take_entry(job->call, &job->inputs[index], step, &job->session.inputs[index], &entry);
    if (status == ISONN_OK)
        status = cli_feed(&job->session, index, &entry);
    cli_array_release(&entry);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", job->paths[index]);
}

static isonn_status begin_output_file(run *job, size_t index) {
    const char *folder = cli_text(job->call, "output-dir", NULL);
    const char *path = cli_format(job->call, "%s/output_%zu.npy", folder, index);
    if (!path)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(cli_create_file(job->call, path, &job->streams[index]));
    const cli_array *output = &job->outputs[index];
    int64_t stacked[ISONN_MAX_RANK + 1] = {(int64_t)job->step_count};
    for (int axis = 0; axis < output->shape.rank; axis++)
        stacked[axis + job->has_steps] = output->shape.dim[axis];
    cli_write_npy_header(job->streams[index], output->type, stacked,
                         output->shape.rank + job->has_steps);
    return ISONN_OK;
}

static isonn_status take_output(run *job, size_t index, size_t step) {
    cli_array *output = &job->outputs[index];
    const isn_shape before = output->shape;
    ISN_TRY(cli_fetch(&job->session, index, output));
    if (!job->streams)
        return ISONN_OK;
    if (step == 0)
        ISN_TRY(begin_output_file(job, index));
    ISN_REQUIRE(step == 0 || isn_shape_equal(&before, &output->shape), ISONN_ERROR_DATA,
                "output %zu went from the shape %s to %s, so its steps cannot be stacked", index,
                isn_shape_text(&before).text, isn_shape_text(&output->shape).text);
    cli_write_npy_values(job->streams[index], output);
    return step + 1 == job->step_count ? cli_close_file(job->call, job->streams[index]) : ISONN_OK;
}

static isonn_status run_step(run *job, size_t step) {
    for (size_t i = 0; i < job->session.input_count; i++)
        ISN_TRY(feed_step(job, i, step));
    ISN_TRY(isonn_run(job->session.execution));
    for (size_t i = 0; i < job->session.output_count; i++)
        ISN_TRY(take_output(job, i, step));
    return ISONN_OK;
}

static void print_outputs(const run *job) {
    for (size_t i = 0; i < job->session.output_count; i++) {
        const cli_array *output = &job->outputs[i];
        printf("output %zu \"%s\": %s %s\n ", i, cli_name_text(job->session.outputs[i].name).text,
               isn_type_name(output->type), isn_shape_text(&output->shape).text);
        const size_t count = cli_array_elements(output);
        for (size_t k = 0; k < ISN_MIN(count, SHOWN_VALUES); k++)
            printf(" %g", cli_array_real(output, k));
        printf("%s\n", count > SHOWN_VALUES ? " ..." : "");
    }
}

static isonn_status run_model(cli_call *call) {
    run job = {.call = call, .has_steps = cli_has(call, "steps")};
    ISN_TRY(cli_open_session(call, call->operands[0], &job.session));
    ISN_TRY(read_inputs(&job));
    ISN_TRY(cli_new_arrays(call, job.session.output_count, &job.outputs));
    if (cli_has(call, "output-dir")) {
        ISN_TRY(cli_make_folder(call, cli_text(call, "output-dir", NULL)));
        job.streams = ISN_REGION_NEW(&call->region, FILE *, job.session.output_count);
        if (!job.streams)
            return ISN_OUT_OF_MEMORY();
    }
    cli_progress progress = cli_progress_begin("running", job.step_count);
    for (size_t step = 0; step < job.step_count; step++) {
        const isonn_status status = run_step(&job, step);
        if (status != ISONN_OK)
            return job.has_steps ? ISN_FAIL_AT(status, "step %zu", step) : status;
        cli_progress_show(&progress, step + 1);
    }
    print_outputs(&job);
    return ISONN_OK;
}

static const cli_option options[] = {
    {"output-dir", CLI_FOLDER, "DIR",
     "Write the outputs to DIR/output_<j>.npy, in graph order and in their own types",
     .letter = 'o'},
    {"steps", CLI_FLAG, NULL,
     "Each input has one more leading axis: run once for each entry, keeping state, and stack the "
     "outputs"},
    {0},
};

const cli_command cli_run_command = {
    .name = "run",
    .operands = "MODEL [INPUT...]",
    .summary = "Run a model on files",
    .description = "Runs the model. Each INPUT is a file, in graph order, or NAME=FILE.",
    .examples = "isonn run model.onnx audio=a.npy state=s.npy --output-dir out",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, cli_program_options, cli_input_options},
    .run = run_model,
};
