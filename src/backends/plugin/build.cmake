isonn_add_folders(backends/plugin)
