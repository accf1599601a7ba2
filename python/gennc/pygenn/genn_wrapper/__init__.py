"""Where GeNN 4 kept its access modes."""

from . import Models

__all__ = ["Models"]
