#include "backends/opencl/opencl.h"
#include "cli/frame/json.h"
#include "cli/frame/print.h"

static void print_json(const isn_opencl_device_info *devices, size_t count, size_t chosen) {
    cli_json json = {stdout};
    cli_json_object(&json, NULL);
    cli_json_array(&json, "devices");
    for (size_t i = 0; i < count; i++) {
        const isn_opencl_device_info *device = &devices[i];
        cli_json_object(&json, NULL);
        cli_json_integer(&json, "number", (int64_t)i);
        cli_json_text(&json, "name", device->name);
        cli_json_text(&json, "kind", device->kind);
        cli_json_text(&json, "platform", device->platform);
        cli_json_text(&json, "version", device->version);
        cli_json_text(&json, "driver", device->driver);
        cli_json_integer(&json, "compute_units", device->compute_units);
        cli_json_integer(&json, "memory_bytes", (int64_t)device->memory_bytes);
        cli_json_bool(&json, "dot_product", device->has_dot_product);
        cli_json_bool(&json, "matrix_units", device->has_matrix_units);
        cli_json_bool(&json, "usable", device->is_usable);
        cli_json_bool(&json, "default", i == chosen);
        cli_json_end(&json);
    }
    cli_json_end(&json);
    cli_json_end(&json);
}

static void print_device(const isn_opencl_device_info *device, size_t number, bool is_default) {
    printf("%zu: %s (%s)%s\n", number, cli_name_text(device->name).text, device->kind,
           is_default          ? ", the default"
           : device->is_usable ? ""
                               : ", not usable");
    printf("   %s, %s, driver %s\n", cli_name_text(device->platform).text,
           cli_name_text(device->version).text, cli_name_text(device->driver).text);
    printf("   %u compute unit%s, %s%s%s\n", device->compute_units,
           cli_plural(device->compute_units), cli_bytes_text((double)device->memory_bytes).text,
           device->has_dot_product ? ", 8-bit dot products" : "",
           device->has_matrix_units ? ", matrix units" : "");
}

static isonn_status list_devices(cli_call *call) {
    isn_opencl_device_info devices[ISN_OPENCL_MAX_DEVICES];
    size_t count = 0;
    size_t chosen = 0;
    ISN_TRY(isn_opencl_list_devices(devices, &count));
    if (isn_opencl_choose_device(devices, count, NULL, &chosen) != ISONN_OK)
        chosen = count;
    if (cli_has(call, "json"))
        print_json(devices, count, chosen);
    else
        for (size_t i = 0; i < count; i++)
            print_device(&devices[i], i, i == chosen);
    return ISONN_OK;
}

const cli_command cli_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the OpenCL devices",
    .description = "Lists the devices that --backend opencl can use, by the numbers that --device "
                   "takes. The default is a GPU, if there is one.",
    .options = {cli_json_options},
    .run = list_devices,
};
