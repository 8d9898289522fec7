isonn_add_folders(kernels/portable)
