"""PyGeNN's enumerations, with its numbers."""

from enum import Enum, Flag, auto


class _Bits(Enum):
    """A set of attributes, which `&` tests for."""

    def __and__(self, attribute: Enum) -> bool:
        return bool(self.value & attribute.value)

    def __int__(self) -> int:
        return int(self.value)


class VarAccessModeAttribute(_Bits):
    READ_ONLY = 1
    READ_WRITE = 2
    REDUCE = 4
    SUM = 8
    MAX = 16
    BROADCAST = 32


class VarAccessDim(Flag):
    ELEMENT = 64
    BATCH = 128


_READ, _WRITE, _REDUCE, _SUM, _MAX, _BROADCAST = (bit.value for bit in VarAccessModeAttribute)
_ELEMENT, _BATCH = (axis.value for axis in VarAccessDim)


class VarAccessMode(_Bits):
    READ_WRITE = _WRITE
    READ_ONLY = _READ
    BROADCAST = _BROADCAST
    REDUCE_SUM = _REDUCE | _SUM
    REDUCE_MAX = _REDUCE | _MAX


class VarAccess(_Bits):
    """The axes in a value are those that the variable has."""

    READ_WRITE = _WRITE | _ELEMENT | _BATCH
    READ_ONLY = _READ | _ELEMENT
    READ_ONLY_DUPLICATE = _READ | _ELEMENT | _BATCH
    READ_ONLY_SHARED_NEURON = _READ | _BATCH


class CustomUpdateVarAccess(_Bits):
    """The axes in a value are those of its update that the variable lacks."""

    READ_WRITE = _WRITE
    READ_ONLY = _READ
    BROADCAST_DELAY = _BROADCAST
    READ_ONLY_SHARED = _READ | _BATCH
    READ_ONLY_SHARED_NEURON = _READ | _ELEMENT
    REDUCE_BATCH_SUM = _REDUCE | _SUM | _BATCH
    REDUCE_BATCH_MAX = _REDUCE | _MAX | _BATCH
    REDUCE_NEURON_SUM = _REDUCE | _SUM | _ELEMENT
    REDUCE_NEURON_MAX = _REDUCE | _MAX | _ELEMENT


Access = VarAccess | CustomUpdateVarAccess | VarAccessMode
ALL_AXES = VarAccessDim.ELEMENT | VarAccessDim.BATCH


def get_var_access_dim(access: Access, update_dims: VarAccessDim = ALL_AXES) -> VarAccessDim:
    """A variable's axes. Those of a custom update's variable depend on the update's."""
    named = VarAccessDim(access.value & ALL_AXES.value)
    return update_dims & ~named if isinstance(access, CustomUpdateVarAccess) else named


class SynapseMatrixConnectivity(_Bits):
    DENSE = 1
    BITMASK = 2
    SPARSE = 4
    PROCEDURAL = 8
    TOEPLITZ = 16


class SynapseMatrixWeight(_Bits):
    INDIVIDUAL = 64
    PROCEDURAL = 128
    KERNEL = 256


_DENSE, _BITMASK, _SPARSE, _DRAWN, _TOEPLITZ = (bit.value for bit in SynapseMatrixConnectivity)
_STORED_WEIGHTS, _DRAWN_WEIGHTS, _KERNEL = (bit.value for bit in SynapseMatrixWeight)


class SynapseMatrixType(_Bits):
    DENSE = _DENSE | _STORED_WEIGHTS
    DENSE_PROCEDURALG = _DENSE | _DRAWN_WEIGHTS
    BITMASK = _BITMASK | _STORED_WEIGHTS
    SPARSE = _SPARSE | _STORED_WEIGHTS
    PROCEDURAL = _DRAWN | _DRAWN_WEIGHTS
    PROCEDURAL_KERNELG = _DRAWN | _KERNEL
    TOEPLITZ = _TOEPLITZ | _KERNEL


class VarLocationAttribute(_Bits):
    HOST = 1
    DEVICE = 2
    ZERO_COPY = 4


class VarLocation(_Bits):
    DEVICE = 2
    HOST_DEVICE = 3
    HOST_DEVICE_ZERO_COPY = 7


class ParallelismHint(Enum):
    POSTSYNAPTIC = 0
    PRESYNAPTIC = auto()
    WORD_PACKED_BITMASK = auto()


class PlogSeverity(Enum):
    NONE = 0
    FATAL = auto()
    ERROR = auto()
    WARNING = auto()
    INFO = auto()
    DEBUG = auto()
    VERBOSE = auto()
