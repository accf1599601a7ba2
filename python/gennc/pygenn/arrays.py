"""Variables and extra global parameters, as a program sees them."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .bindings import Init, expect, init_var, number
from .diagnostics import UsageError
from .enums import ALL_AXES, VarAccessDim, VarAccessModeAttribute, get_var_access_dim
from .runtime import Mirror, Runtime
from .snippets import Kind, Member, Number

if TYPE_CHECKING:
    from .genn_groups import Group, SynapseGroup


InitialValues = Init | ArrayLike | None


class Array:
    """Something with values that GDL calls `path`."""

    dims = ALL_AXES
    synapses: "SynapseGroup | None" = None  # if there is a value for each of its synapses

    def __init__(self, group: "Group", name: str, type_name: str, path: str) -> None:
        self.group, self.name, self.type, self.path = group, name, type_name, path
        self.stored_values: NDArray[Any] | None = None  # those in its file, if it has one
        self._array: Mirror | None = None

    def __str__(self) -> str:
        return f"`{self.name}` of {self.group}"

    @property
    def steps_write(self) -> bool:
        return True

    def outer_shape(self, batch_size: int) -> tuple[int, ...]:
        """The axes before that of the elements. Of GeNN's delay slots, only the newest is shown."""
        batch = (batch_size,) if batch_size > 1 and VarAccessDim.BATCH in self.dims else ()
        return (*batch, 1) if self.group.is_delayed(self) else batch

    def load(self, runtime: Runtime, batch_size: int) -> None:
        shape = self.outer_shape(batch_size)
        self._array = Mirror(runtime, self.path, shape, self.steps_write, self.stored_values)

    def unload(self) -> None:
        self._array = None

    def if_loaded(self) -> Self | None:
        return self if self._array else None

    @property
    def _mirror(self) -> Mirror:
        if self._array is None:
            raise UsageError(f"{self} has no values: {self.group.why_not_loaded}")
        return self._array

    @property
    def _view(self) -> NDArray[Any] | None:
        return self._array.view() if self._array else None

    @property
    def view(self) -> NDArray[Any] | None:
        return self._view

    @property
    def values(self) -> NDArray[Any]:
        return self._mirror.pull().copy()

    @values.setter
    def values(self, values: ArrayLike) -> None:
        self._mirror.view()[:] = values

    def pull_from_device(self) -> None:
        self._mirror.pull()

    def push_to_device(self) -> None:
        self._mirror.push()


class InputAccumulator(Array):
    """A synapse group's `out_post`, which has a batch axis at any batch size."""

    def outer_shape(self, batch_size: int) -> tuple[int, ...]:
        return (batch_size,)


class ExtraGlobalParameter(Array):
    dims = VarAccessDim.ELEMENT
    init_values: NDArray[Any] | None = None

    def set_init_values(self, init_values: ArrayLike | None) -> None:
        if init_values is not None and np.ndim(init_values) == 0:
            raise ValueError(f"{self} is an array, and cannot be given the one value {init_values}")
        self.init_values = None if init_values is None else np.asarray(init_values)

    set_values = set_init_values


class Part:
    """One use of a snippet, whose members have paths that begin with `prefix`."""

    def __init__(self, group: "Group", init: Init, prefix: str) -> None:
        self.init, self.snippet, self._prefix = init, init.snippet, prefix
        self.dynamic: set[str] = set()
        self.references: dict[str, Reference] = {}
        self.arrays = {
            member.name: ExtraGlobalParameter(group, member.name, member.type, self.path(member))
            for member in self.snippet.having("array")
        }
        self.variables = {
            member.name: Variable(group, member, self.path(member), init.bound[member.name])
            for member in self.snippet.having("var", "pre_var", "post_var")
        }

    def path(self, member: Member) -> str:
        return f"{self._prefix}.{self.snippet.gdl_name(member.name)}"

    def having(self, keyword: str) -> dict[str, "Variable"]:
        return {member.name: self.variables[member.name] for member in self.snippet.having(keyword)}

    def parameter(self, name: str) -> Member:
        for member in self.snippet.having("param"):
            if member.name == name:
                return member
        raise UsageError(f"{self.snippet} has no parameter `{name}`")

    def set_dynamic(self, param_name: str, dynamic: bool = True) -> None:
        (self.dynamic.add if dynamic else self.dynamic.discard)(self.parameter(param_name).name)


class Variable(Array):
    def __init__(
        self, group: "Group", member: Member, path: str, init_values: InitialValues
    ) -> None:
        super().__init__(group, member.name, member.type, path)
        assert member.access
        self.access = member.access
        self.dims = get_var_access_dim(self.access)
        self.set_init_values(init_values)

    def set_init_values(self, init_values: InitialValues) -> None:
        self.initial: Part | NDArray[Any] | Number
        if init_values is None:
            init_values = init_var("Uninitialised")
        if isinstance(init_values, Init):
            init = expect(Kind.VAR_INIT, init_values, "init_var")
            self.initial = Part(self.group, init, self.path)
        elif np.ndim(init_values) == 0:
            self.initial = number(f"the value of {self}", init_values)
        else:
            self.initial = np.asarray(init_values)

    set_values = set_init_values

    @property
    def init_values(self) -> NDArray[Any] | None:
        return self.initial if isinstance(self.initial, np.ndarray) else None

    @property
    def extra_global_params(self) -> dict[str, ExtraGlobalParameter]:
        """Those of its initialiser."""
        return self.initial.arrays if isinstance(self.initial, Part) else {}

    @property
    def steps_write(self) -> bool:
        is_kernel = self.synapses is not None and self.synapses.has_kernel_variables
        return is_kernel or self.access & VarAccessModeAttribute.READ_WRITE  # by atomic_add

    @property
    def view(self) -> NDArray[Any] | None:
        if self.synapses and self.synapses.is_sparse:
            raise UsageError(f"{self} is sparse, and so has no `view`; use `values`")
        return self._view

    @property
    def current_view(self) -> NDArray[Any] | None:
        view = self.view
        return view[..., 0, :] if view is not None and self.group.is_delayed(self) else view

    @property
    def current_values(self) -> NDArray[Any]:
        return self.values[..., 0, :] if self.group.is_delayed(self) else self.values


class Reference:
    """What a `create_*_ref` function returns."""

    def __init__(self, target: Array, transpose: Array | None = None) -> None:
        self.target, self.transpose = target, transpose
