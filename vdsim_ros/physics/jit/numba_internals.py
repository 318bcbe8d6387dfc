"""Compiling a function that only other compiled functions call.

numba would link each one with all that it calls, optimise that and turn it into machine code, at
every depth of a call. That is wanted only once, for an entry point, and takes most of the time.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# They serve closures, `with`, array expressions and other things that the kernel does not use.
_NEEDLESS_PASSES = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("inline_inlinables", "inline_overloads", "dead_branch_prune", "find_literally"),
    *("literal_unroll", "LiteralPropagation", "nopython_rewrites", "Rewrite dynamic raises"),
}


class _NoEngine:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """Its code is never run from here."""


class _ForLinking(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _NoEngine(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """With all that it calls. Only an entry point asks for this."""
        whole = JITCodeLibrary(self._codegen, self.name)
        inner, others = [self], list[Any]()
        for library in inner:
            whole._final_module.link_in(library._final_module, preserve=True)
            for callee in library._linking_libraries:
                found = inner if isinstance(callee, _ForLinking) else others
                if callee not in found:
                    found.append(callee)
        for library in others:  # last, since the linker takes only what is called for by then
            whole._final_module.link_in(library._get_module_for_linking(), preserve=True)
        whole._finalized = True
        return whole._get_module_for_linking()

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class InnerCompiler(Compiler):
    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for each in pipelines:
            each.passes[:] = [p for p in each.passes if p[0].name() not in _NEEDLESS_PASSES]
        return pipelines

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
