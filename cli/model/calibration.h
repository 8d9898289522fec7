/* The samples that --calibration names, for each of a model's inputs. */
#ifndef CLI_MODEL_CALIBRATION_H
#define CLI_MODEL_CALIBRATION_H

#include "cli/data/samples.h"
#include "cli/model/session.h"

/* One set for each input, all of one length. The first sample sets any free dimensions, in the
 * session's inputs and shapes. */
isonn_status cli_open_calibration(cli_call *call, cli_session *session, cli_samples **sets);

#endif
