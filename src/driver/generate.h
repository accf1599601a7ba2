// `gennc MODEL -o DIR`: the generated folder, and the rule that tells make when to renew it.
#ifndef GENNC_DRIVER_GENERATE_H
#define GENNC_DRIVER_GENERATE_H

#include "driver/options.h"
#include "driver/package.h"

// `sources` are the GDL files that were read, the model first.
void generate(Diagnostics *diagnostics, const Options *options, const Package *package,
              Strings sources);

#endif
