#include "cli/data/npy.h"
#include "cli/frame/files.h"
#include "cli/frame/progress.h"
#include "cli/model/inputs.h"
#include "cli/model/layers.h"
#include "cli/results/results.h"

typedef struct run {
    cli_call *call;
    cli_session session;
    cli_inputs inputs;
    cli_array *outputs;
    bool has_steps;
    size_t step_count;
    FILE **streams; /* for each output; NULL without --output-dir */
    cli_dump *dump; /* or NULL */
} run;

static isonn_status feed(const run *job, size_t index, const cli_array *array) {
    ISN_TRY(cli_feed(&job->session, index, array));
    return job->dump ? cli_dump_input(job->dump, &job->session.inputs[index].info, array)
                     : ISONN_OK;
}

static isonn_status feed_step(const run *job, size_t index, size_t step) {
    if (!job->has_steps)
        return feed(job, index, &job->inputs.arrays[index]);
    cli_array entry;
    isonn_status status = cli_take_entry(job->call, &job->inputs.arrays[index], step,
                                         &job->session.inputs[index], &entry);
    if (status == ISONN_OK)
        status = feed(job, index, &entry);
    cli_array_release(&entry);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", job->inputs.paths[index]);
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
    if (job->dump)
        cli_dump_set_step(job->dump, step);
    for (size_t i = 0; i < job->session.input_count; i++)
        ISN_TRY(feed_step(job, i, step));
    ISN_TRY(isonn_run(job->session.execution));
    for (size_t i = 0; i < job->session.output_count; i++)
        ISN_TRY(take_output(job, i, step));
    return ISONN_OK;
}

static isonn_status prepare(run *job) {
    cli_call *call = job->call;
    cli_session *session = &job->session;
    const isonn_program_options options = cli_chosen_program_options(call);
    ISN_TRY(cli_load_model(call, call->operands[0], session));
    ISN_TRY(cli_gather_inputs(call, session, call->operands + 1, call->operand_count - 1,
                              job->has_steps ? CLI_STACKS : CLI_FILES, &job->inputs));
    const bool has_stacks = job->has_steps && session->input_count > 0;
    job->step_count = has_stacks ? (size_t)job->inputs.arrays->shape.dim[0] : 1;
    if (cli_has(call, "dump"))
        ISN_TRY(cli_compile_dumping(call, cli_text(call, "dump", NULL), session, &job->dump));
    else
        ISN_TRY(cli_compile_model(call, &options, session));
    ISN_TRY(cli_new_arrays(call, session->output_count, &job->outputs));
    if (!cli_has(call, "output-dir"))
        return ISONN_OK;
    job->streams = ISN_REGION_NEW(&call->region, FILE *, session->output_count);
    return job->streams ? cli_make_folder(call, cli_text(call, "output-dir", NULL))
                        : ISN_OUT_OF_MEMORY();
}

static isonn_status run_model(cli_call *call) {
    run job = {.call = call, .has_steps = cli_has(call, "steps")};
    ISN_TRY(prepare(&job));
    cli_progress progress = cli_progress_begin("running", job.step_count);
    for (size_t step = 0; step < job.step_count; step++) {
        const isonn_status status = run_step(&job, step);
        if (status != ISONN_OK)
            return job.has_steps ? ISN_FAIL_AT(status, "step %zu", step) : status;
        cli_progress_show(&progress, step + 1);
    }
    if (job.dump)
        cli_dump_finish(job.dump);
    if (job.has_steps && !cli_has(call, "json"))
        printf("the last of %zu steps:\n", job.step_count);
    const bool has_picture = job.inputs.picture < job.session.input_count;
    return cli_show_results(&(cli_results){
        .call = call,
        .session = &job.session,
        .outputs = job.outputs,
        .picture_input = has_picture ? &job.inputs.arrays[job.inputs.picture] : NULL,
        .picture_path = has_picture ? job.inputs.paths[job.inputs.picture] : NULL,
        .map = job.inputs.map,
    });
}

static const cli_option options[] = {
    {"output-dir", CLI_FOLDER, "DIR",
     "Write the outputs to DIR/output_<j>.npy, in graph order and in their own types",
     .letter = 'o'},
    {"steps", CLI_FLAG, NULL,
     "Each input has one more leading axis: run once for each entry, keeping state, and stack the "
     "outputs"},
    {"dump", CLI_FOLDER, "DIR",
     "Write the inputs and every layer's output to DIR, listed in DIR/index.json"},
    {0},
};

const cli_command cli_run_command = {
    .name = "run",
    .operands = "MODEL [INPUT...]",
    .summary = "Run a model on pictures, sounds or arrays",
    .description =
        "Runs the model, and prints its outputs, its best classes, its boxes or its mask.\n"
        "Each INPUT is a file, in graph order, or NAME=FILE: a PNG or JPEG picture, a WAV or FLAC "
        "sound, an .npy, a .csv table, or a .bin of the input's own bytes. An .npy of the input's "
        "type is used as it is, and its shape sets any free dimensions.",
    .examples = "isonn run mobilenet.tflite cat.jpg --labels labels.txt\n"
                "isonn run ssd.tflite street.jpg --draw boxes.png\n"
                "isonn run model.onnx audio=a.npy state=s.npy --output-dir out",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {options, cli_result_options, cli_json_options, cli_program_options,
                cli_model_options, CLI_INPUT_OPTIONS},
    .run = run_model,
};
