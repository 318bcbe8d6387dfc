"""Everything that the kernel takes from numba's private API. No other module imports `numba.core`.

A new version of numba may change any of this. `test/physics/jit/test_numba_internals.py` has a test
for each part, whose failure says what has changed.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numba import types
from numba.core import caching
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.datamodel.models import RecordModel
from numba.core.typing import signature
from numba.extending import intrinsic, register_model

NEEDLESS_PASSES = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("inline_inlinables", "inline_overloads", "dead_branch_prune", "find_literally"),
    *("literal_unroll", "LiteralPropagation", "nopython_rewrites", "Rewrite dynamic raises"),
    "dump_parfor_diagnostics",
}
"""These passes serve closures, `with`, array expressions and more that the kernel does not use."""
_OPERATOR_SIGNATURES: dict[tuple[Any, ...], Any] = {}


class _CodegenWithoutEngine:
    """A code generator for a library whose code is only linked, and never run by itself."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """Do nothing, since there is no machine code to receive the environment."""


class _LibraryForLinking(JITCodeLibrary):
    """A library that keeps a function as unoptimised LLVM code, until an entry point links it."""

    @property
    def codegen(self) -> Any:
        return _CodegenWithoutEngine(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Return the function's code with all that it calls. Only an entry point asks for this."""
        whole = JITCodeLibrary(self._codegen, self.name)
        inner, others = [self], list[Any]()
        for library in inner:
            whole._final_module.link_in(library._final_module, preserve=True)
            for callee in library._linking_libraries:
                found = inner if isinstance(callee, _LibraryForLinking) else others
                if callee not in found:
                    found.append(callee)
        for library in others:  # last, since the linker takes only what is called for by then
            whole._final_module.link_in(library._get_module_for_linking(), preserve=True)
        whole._finalized = True
        return whole._get_module_for_linking()

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _TypingWithMemory:
    """A typing context that works out the result of an operator once for each set of operands.

    numba's own tries every template that it has for the operator, at each use and in each round.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        """Return the signature of a call."""
        module = getattr(getattr(function, "typing_key", function), "__module__", None)
        if module != "_operator" or keywords:
            return self._context.resolve_function_type(function, arguments, keywords)
        key = function, *arguments
        if not _OPERATOR_SIGNATURES.get(key):
            _OPERATOR_SIGNATURES[key] = self._context.resolve_function_type(function, arguments, {})
        return _OPERATOR_SIGNATURES[key]


class InnerCompiler(Compiler):
    """The compiler for a function that only other compiled functions call.

    numba's own would link each function with all that it calls, optimise that and turn it into
    machine code, at every depth of a call. That takes most of the time, and is needed only once,
    for the entry point.
    """

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for each in pipelines:
            each.passes[:] = [p for p in each.passes if p[0].name() not in NEEDLESS_PASSES]
        return pipelines

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LibraryForLinking(codegen, function.__qualname__)
        self.state.typingctx = _TypingWithMemory(self.state.typingctx)
        return super().compile_extra(function)


JIT_OPTIONS = {"error_model": "numpy", "_nrt": False}
"""With these options, compiled code raises no exceptions and counts no references."""
INNER_JIT_OPTIONS: dict[str, Any] = {
    **JIT_OPTIONS,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": InnerCompiler,
}
"""These are the options for a function that Python never calls in its compiled form."""


def cache_in(folder: Path, dispatcher: Any) -> None:
    """Make a jitted function keep its machine code in a folder, whatever its source file's date."""

    class _Locator(caching.UserProvidedCacheLocator):
        def __init__(self, function: Callable[..., Any], source: str) -> None:
            self._py_file, self._lineno = source, function.__code__.co_firstlineno
            self._cache_path = str(folder)

        def get_source_stamp(self) -> str:
            return folder.name

        @classmethod
        def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator":
            return cls(function, source)

    class _Files(caching.CompileResultCacheImpl):
        _locator_classes = (_Locator,)

    class _Cache(caching.FunctionCache):
        _impl_class = _Files

        def load_overload(self, signature: Any, context: Any) -> Any:
            """Load without first importing all that numba can compile, which takes 0.3 s."""
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)

    dispatcher._cache = _Cache(dispatcher.py_func)


class RecordType(types.Record):
    """numba's record type, with a name that is the same in every process, as its cache needs."""

    def __init__(self, label: str, fields: list[Any], size: int) -> None:
        super().__init__(fields, size, False)
        self.name = label

    def __repr__(self) -> str:
        return str(self.name)  # numba asks at every call it compiles, and its own lists all fields

    def __bool__(self) -> bool:
        return True  # numba would take a type without fields for no type at all

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()

    @property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype(f"V{self.size}")  # NumPy has no type for a field of `Lanes`


@register_model(RecordType)
class _RecordAsPointer(RecordModel):
    """With this model a record stays a pointer inside a tuple, where numba's own is copied."""

    def get_data_type(self) -> Any:
        return self.get_value_type()

    def as_data(self, builder: Any, value: Any) -> Any:
        return value

    def from_data(self, builder: Any, value: Any) -> Any:
        return value


def address_of(dispatcher: Any) -> int:
    """Return the address of a loaded entry point's code, without its wrapper for Python."""
    (compiled,) = dispatcher.overloads.values()
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def emit_call(
    context: Any, builder: Any, address: Any, result: Any, kinds: Sequence[Any], values: Any
) -> Any:
    """Generate a call of the code at an address, with a tuple of arguments of these types."""
    convention = context.call_conv
    function = builder.inttoptr(address, convention.get_function_type(result, kinds).as_pointer())
    arguments = [builder.extract_value(values, index) for index in range(len(kinds))]
    return convention.call_function(builder, function, result, kinds, arguments)[1]


@intrinsic
def array_at(_: Any, address: Any, length: Any, target: Any) -> Any:
    """Return the memory at an address as an array of the type `target`, in compiled code.

    numba's own `carray` needs its runtime, which the kernel does without.
    """
    kind = target.instance_type

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        from numba.np.arrayobj import populate_array  # slow, and needed only to compile

        array, item_size = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
        data = builder.inttoptr(values[0], array.data.type)
        populate_array(array, data, [values[1]], [values[1].type(item_size)], item_size, None)
        return array._getvalue()

    return signature(kind, address, length, target), generate
