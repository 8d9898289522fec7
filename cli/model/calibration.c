#include "cli/model/calibration.h"

#include "cli/data/picture.h"
#include "cli/frame/print.h"
#include "cli/model/inputs.h"
#include "cli/model/metadata.h"
#include "runtime/model.h"

#include "base/file.h"

#include <stdio.h>
#include <string.h>

/* Whether a folder or the file on the path, without its extension, has that name. */
static bool mentions(const char *path, const char *name) {
    const size_t length = strlen(name);
    for (const char *part = path; length > 0 && (part = strstr(part, name)); part++)
        if ((part == path || part[-1] == '/') &&
            (part[length] == '/' || part + length == strrchr(path, '.')))
            return true;
    return false;
}

static bool belongs_to(const cli_session *session, size_t index, const char *path) {
    char numbered[sizeof "input_18446744073709551615"];
    (void)snprintf(numbered, sizeof numbered, "input_%zu", index);
    const isn_module *module = session->model->module;
    for (size_t i = 0; i < module->signature_count; i++) {
        const char **names = module->signatures[i].input_names;
        if (module->signatures[i].graph == session->graph && names && names[index] &&
            mentions(path, names[index]))
            return true;
    }
    /* Keras calls its inputs input_1, input_2 and so on: those are names, and not places. */
    bool may_count = true;
    for (size_t i = 0; i < session->input_count; i++)
        may_count &= !strstr(session->inputs[i].info.name, "input_");
    return mentions(path, session->inputs[index].info.name) ||
           (may_count && mentions(path, numbered));
}

/* One folder holds the samples of all the inputs, under their names. */
static isonn_status share_folder(cli_call *call, const cli_session *session, const char *folder,
                                 cli_samples *sets) {
    cli_samples all;
    ISN_TRY(cli_open_samples(call, folder, NULL, &all));
    for (size_t i = 0; i < session->input_count; i++) {
        cli_samples *set = &sets[i];
        *set = (cli_samples){folder, &session->inputs[i], 0,
                             ISN_REGION_NEW(&call->region, const char *, all.count)};
        if (!set->files)
            return ISN_OUT_OF_MEMORY();
        for (size_t k = 0; k < all.count; k++)
            if (belongs_to(session, i, all.files[k] + strlen(folder)))
                set->files[set->count++] = all.files[k];
        CLI_REQUIRE_INPUT(set->count > 0,
                          "%s: has no file or folder named after input \"%s\"; or give "
                          "--calibration NAME=SAMPLES for each input",
                          folder, session->inputs[i].info.name);
        if (set->count == 1 && !strchr(set->files[0] + strlen(folder) + 1, '/'))
            ISN_TRY(cli_open_samples(call, set->files[0], &session->inputs[i], set));
    }
    return ISONN_OK;
}

static isonn_status open_sets(cli_call *call, const cli_session *session, cli_samples *sets) {
    const char **arguments = ISN_REGION_NEW(&call->region, const char *, call->setting_count + 1);
    const char **paths = ISN_REGION_NEW(&call->region, const char *, session->input_count);
    if (!arguments || !paths)
        return ISN_OUT_OF_MEMORY();
    size_t count = 0;
    while ((arguments[count] = cli_nth_text(call, "calibration", count)))
        count++;
    if (count == 1 && session->input_count > 1 && isn_is_folder(arguments[0]))
        return share_folder(call, session, arguments[0], sets);
    ISN_TRY(cli_assign_files(session, (char *const *)arguments, count, paths));
    for (size_t i = 0; i < session->input_count; i++) {
        CLI_REQUIRE_INPUT(paths[i], "%s: has %zu inputs, and no --calibration was given for \"%s\"",
                          session->path, session->input_count, session->inputs[i].info.name);
        ISN_TRY(cli_open_samples(call, paths[i], &session->inputs[i], &sets[i]));
    }
    return ISONN_OK;
}

/* Before the samples are read, whose type would be blamed instead. */
static isonn_status require_floats(const cli_session *session) {
    for (size_t i = 0; i < session->input_count; i++) {
        const isn_tensor *input = session->model->module->graphs[session->graph]->inputs[i];
        ISN_FOR_EACH_USE(use, input)
            CLI_REQUIRE_INPUT(!isn_tensor_is_quantized(input) || use->node->op == ISN_OP_DEQUANTIZE,
                              "%s: is quantized already: input \"%s\" is %s", session->path,
                              input->name, isn_type_name(input->type));
    }
    return ISONN_OK;
}

isonn_status cli_open_calibration(cli_call *call, cli_session *session, cli_samples **sets) {
    CLI_REQUIRE_INPUT(session->input_count > 0, "%s: has no inputs to calibrate", session->path);
    cli_array *first;
    ISN_TRY(cli_new_arrays(call, 1, &first));
    cli_samples *made = *sets = ISN_REGION_NEW(&call->region, cli_samples, session->input_count);
    session->shapes = ISN_REGION_NEW(&call->region, isonn_shape, session->input_count);
    if (!made || !session->shapes)
        return ISN_OUT_OF_MEMORY();
    for (size_t i = 0; i < session->input_count; i++)
        session->inputs[i].takes_any_float = true;
    ISN_TRY(require_floats(session));
    ISN_TRY(open_sets(call, session, made));
    for (size_t i = 0; i < session->input_count; i++) {
        isonn_tensor_info *info = &session->inputs[i].info;
        CLI_REQUIRE_INPUT(made[i].count == made[0].count,
                          "%s: has %zu sample%s for input \"%s\", but there are %zu for \"%s\"",
                          made[i].path, made[i].count, cli_plural(made[i].count), info->name,
                          made[0].count, session->inputs[0].info.name);
        ISN_TRY(cli_read_sample(call, &made[i], 0, first));
        const isn_shape open = cli_info_shape(info);
        if (open.rank == ISONN_UNKNOWN ||
            (open.rank > 0 && isn_shape_product(&open, 1, open.rank) == ISONN_UNKNOWN))
            cli_note("input \"%s\" has the shape %s; taking the first sample's, %s, which --shape "
                     "would change",
                     cli_name_text(info->name).text, isn_shape_text(&open).text,
                     isn_shape_text(&first->shape).text);
        info->rank = session->shapes[i].rank = first->shape.rank;
        memcpy(info->shape, first->shape.dim, sizeof info->shape);
        memcpy(session->shapes[i].dim, first->shape.dim, sizeof info->shape);
        if (made[i].files && cli_has_extension(made[i].files[0], "png|jpg|jpeg|jfif"))
            ISN_TRY(cli_record_normalization(call, session, i));
    }
    return ISONN_OK;
}
