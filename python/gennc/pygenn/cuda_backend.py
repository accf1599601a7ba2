"""The enumerations among the preferences of PyGeNN's CUDA back end."""

from enum import Enum


class DeviceSelect(Enum):
    OPTIMAL = 0
    MOST_MEMORY = 1
    MANUAL = 2


class BlockSizeSelect(Enum):
    OCCUPANCY = 0
    MANUAL = 1
