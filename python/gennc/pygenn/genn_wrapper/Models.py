"""The access modes, as GeNN 4 spelled them."""

from ..enums import CustomUpdateVarAccess, VarAccess, VarAccessMode

VarAccess_READ_WRITE = VarAccess.READ_WRITE
VarAccess_READ_ONLY = VarAccess.READ_ONLY
VarAccess_READ_ONLY_DUPLICATE = VarAccess.READ_ONLY_DUPLICATE
VarAccess_READ_ONLY_SHARED_NEURON = VarAccess.READ_ONLY_SHARED_NEURON
VarAccess_REDUCE_BATCH_SUM = CustomUpdateVarAccess.REDUCE_BATCH_SUM
VarAccess_REDUCE_BATCH_MAX = CustomUpdateVarAccess.REDUCE_BATCH_MAX
VarAccess_REDUCE_NEURON_SUM = CustomUpdateVarAccess.REDUCE_NEURON_SUM
VarAccess_REDUCE_NEURON_MAX = CustomUpdateVarAccess.REDUCE_NEURON_MAX
VarAccessMode_READ_WRITE = VarAccessMode.READ_WRITE
VarAccessMode_READ_ONLY = VarAccessMode.READ_ONLY
VarAccessMode_REDUCE_SUM = VarAccessMode.REDUCE_SUM
VarAccessMode_REDUCE_MAX = VarAccessMode.REDUCE_MAX
