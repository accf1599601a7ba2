"""With this folder on the path, `pygenn` and its modules are those of `gennc.pygenn`."""

import sys

import gennc.pygenn

sys.modules |= {
    name.removeprefix("gennc."): module
    for name, module in sys.modules.items()
    if name.startswith(gennc.pygenn.__name__)
}
