#include "codegen/state.h"

#include "codegen/fields.h"
#include "ir/ops/control.h"

static isonn_status read_init_graph(const isn_module *module, const void **initial) {
    if (module->init_graph == ISN_NO_GRAPH)
        return ISONN_OK;
    ISN_FOR_EACH_NODE(node, module->graphs[module->init_graph]) {
        ISN_REQUIRE_SUPPORTED(node->op == ISN_OP_ASSIGN_VARIABLE && node->inputs[0]->data,
                              "its state must start as constants, but the init graph has %s",
                              node->def->name);
        initial[((const isn_variable_attrs *)node->attrs)->variable] = node->inputs[0]->data;
    }
    return ISONN_OK;
}

static isn_place initial_place(isn_unit *unit, const isn_tensor *variable, const void *data) {
    const size_t count = isn_tensor_elements(variable), size = isn_tensor_bytes(variable);
    if (!data) {
        void *zeros = isn_unit_memory(unit, size, 1);
        for (size_t i = 0; zeros && i < count; i++)
            isn_store_real(variable->type, zeros, i, isn_tensor_zero_point(variable, 0));
        data = zeros;
    }
    const unsigned char *bytes = data;
    for (size_t i = 1; bytes && i < size; i++)
        if (bytes[i] != bytes[0])
            return isn_new_constant(unit, "initial_state", variable->type, data, count);
    return (isn_place){ISN_NOWHERE, bytes && size ? bytes[0] : 0};
}

isonn_status isn_lay_out_state(isn_unit *unit) {
    const isn_module *module = unit->module;
    const size_t count = module->variable_count;
    unit->variable_offsets = isn_unit_memory(unit, count, sizeof *unit->variable_offsets);
    unit->initial_state = isn_unit_memory(unit, count, sizeof *unit->initial_state);
    const void **initial = isn_unit_memory(unit, count, sizeof *initial);
    if (!initial)
        return unit->status;
    ISN_TRY(read_init_graph(module, initial));
    for (size_t i = 0; i < count; i++) {
        const isn_tensor *variable = &module->variables[i];
        ISN_TRY(isn_require_element(variable));
        ISN_REQUIRE(isn_tensor_bytes(variable) <= ISN_MICRO_MAX_BYTES - unit->state_bytes,
                    ISONN_ERROR_LIMIT, "its state is past the limit of %d bytes",
                    ISN_MICRO_MAX_BYTES);
        unit->variable_offsets[i] = unit->state_bytes;
        unit->state_bytes += isn_round_up(isn_tensor_bytes(variable), ISN_MICRO_ALIGNMENT);
        unit->initial_state[i] =
            initial_place(unit, variable, initial[i] ? initial[i] : variable->data);
    }
    return unit->status;
}
