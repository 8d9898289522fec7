/* Samsung ONE's nnpackage: a folder or a zip of models, which a manifest may wire together. */
#ifndef ISN_FORMATS_NNPACKAGE_NNPACKAGE_H
#define ISN_FORMATS_NNPACKAGE_NNPACKAGE_H

#include "formats/source.h"

bool isn_nnpackage_recognizes(const isn_source *source);
/* A source without data is the folder at its path. */
isonn_status isn_nnpackage_import(const isn_source *source, isn_module *module);

#endif
