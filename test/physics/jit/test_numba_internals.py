"""What `physics/jit/numba_internals.py` takes from numba's private API.

When a new numba breaks the kernel, run these first. Each failure names what has changed.
"""

import operator

import numba
import numpy as np
import pytest
from numba import types
from numba.core import caching, codegen, compiler, cpu
from numba.core.datamodel.models import RecordModel
from numba.extending import intrinsic, register_jitable

from vdsim_ros.physics.jit import numba_internals as internals

USED = {
    codegen.JITCodeLibrary: (
        "codegen _optimize_functions finalize _get_module_for_linking get_pointer_to_function"
    ),
    codegen.JITCPUCodegen: "set_env",
    compiler.Compiler: "define_pipelines compile_extra",
    caching.UserProvidedCacheLocator: "get_source_stamp from_function",
    caching.CompileResultCacheImpl: "_locator_classes",
    caching.FunctionCache: (
        "_impl_class load_overload _load_overload _guard_against_spurious_io_errors"
    ),
    types.Record: "mangling_args dtype",
    RecordModel: "get_data_type as_data from_data",
    cpu.CPUTargetOptions: "_nrt error_model forceinline no_cpython_wrapper no_cfunc_wrapper",
}


def changed(what):
    return f"numba {numba.__version__} has changed {what}; adapt physics/jit/numba_internals.py"


def halve(x):
    return 0.5 * x


@pytest.mark.parametrize("owner", USED, ids=lambda owner: owner.__name__)
def test_what_we_call_or_override_exists(owner):
    for name in USED[owner].split():
        assert hasattr(owner, name), changed(f"{owner.__name__}.{name}")


def test_a_library_and_a_dispatcher_have_the_attributes_that_we_read():
    compiled = numba.njit("f8(f8)")(halve)
    (result,) = compiled.overloads.values()
    for owner, names in (
        (compiled, "_cache py_func"),
        (result.fndesc, "llvm_func_name"),
        (result.library, "_codegen _final_module _linking_libraries _finalized"),
        (result.library.codegen, "_data_layout"),
    ):
        for name in names.split():
            assert hasattr(owner, name), changed(f"{type(owner).__name__}.{name}")


def test_the_passes_that_we_skip_still_have_their_names():
    seen = set()

    class Listing(compiler.Compiler):
        def define_pipelines(self):
            pipelines = super().define_pipelines()
            seen.update(each[0].name() for pipeline in pipelines for each in pipeline.passes)
            return pipelines

    numba.njit("f8(f8)", pipeline_class=Listing)(halve)
    missing = internals.NEEDLESS_PASSES - seen
    assert not missing, changed(f"the names of the passes {missing}, so compiling is slower")


def test_inner_functions_are_linked_into_their_entry_point():
    @register_jitable(**internals.INNER_JIT_OPTIONS)
    def innermost(x):
        return x + 1.0

    @register_jitable(**internals.INNER_JIT_OPTIONS)
    def inner(x):
        return 3.0 * innermost(x)

    entry = numba.njit("f8(f8)", **internals.JIT_OPTIONS)(lambda x: inner(x) / x)
    assert (entry(2.0), entry(0.0)) == (4.5, np.inf), changed("linking, or the error model")


def test_an_operator_is_typed_once_for_each_set_of_operands():
    @register_jitable(**internals.INNER_JIT_OPTIONS)
    def inner(whole, real):
        return whole // whole + whole, real // whole + whole

    found = numba.njit(**internals.JIT_OPTIONS)(lambda a, b: inner(a, b))(2**60, 0.5)
    assert [(type(each), each) for each in found] == [(int, 2**60 + 1), (float, 2.0**60)]
    remembered = {
        (getattr(function, "typing_key", function), *operands)
        for function, *operands in internals._OPERATOR_SIGNATURES
    }
    assert (operator.floordiv, types.float64, types.int64) in remembered, changed(
        "how it asks for an operator's type, so compiling is slower"
    )


def test_compiled_code_is_cached_in_our_folder_and_loaded_from_it(tmp_path):
    hits = []
    for _ in range(2):
        dispatcher = numba.njit(halve)
        internals.cache_in(tmp_path, dispatcher)
        assert dispatcher(3.0) == 1.5
        hits.append(sum(dispatcher.stats.cache_hits.values()))
    assert list(tmp_path.glob("*halve*.nbc")), changed("where or how it names cache files")
    assert hits == [0, 1], changed("how it loads from its cache")


def test_a_function_can_be_called_by_its_address_with_an_array_made_from_another():
    doubles = types.float64[::1]
    last = numba.njit((doubles,), **internals.JIT_OPTIONS)(lambda values: values[len(values) - 1])

    @intrinsic
    def call(_, address, arguments):
        def generate(context, builder, _, values):
            kinds = (doubles,)
            return internals.emit_call(context, builder, values[0], types.float64, kinds, values[1])

        return types.float64(address, types.Tuple((doubles,))), generate

    array_at = internals.array_at
    entry = numba.njit(**internals.JIT_OPTIONS)(
        lambda code, data, length: call(code, (array_at(data, length, doubles),))
    )
    values = np.array([1.0, 2.0, 3.0])
    found = entry(internals.address_of(last), values.ctypes.data, 2)
    assert found == 2.0, changed("its calling convention, or the layout of an array")
