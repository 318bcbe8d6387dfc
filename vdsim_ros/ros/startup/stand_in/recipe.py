"""The program that turns one message package's field lists into a Python package and libraries.

It runs ROS's generators and then the compiler, as `rosidl_generate_interfaces` does in CMake. That
takes several times as long, since it starts each generator in a process of its own, where the
generator parses every definition again, and since it builds much that Python never loads.
"""

import functools
import gc
import importlib
import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_ROS = Path(sys.prefix)
_USED = (
    "builtin_interfaces",
    "geometry_msgs",
    "service_msgs",
    "std_msgs",
    "unique_identifier_msgs",
)
"""These are the message packages that a stand-in may refer to."""
_STRUCTS, _DISPATCH, _PYTHON = "rosidl_generator_c", "rosidl_typesupport_c", "rosidl_generator_py"
_SUPPORTS = ("rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c")
_HASHES = "rosidl_generator_type_description"
_GENERATORS: dict[str, tuple[str, ...]] = {
    _STRUCTS: (),
    **dict.fromkeys(_SUPPORTS, ()),
    _DISPATCH: ("--typesupports", *_SUPPORTS),
    _PYTHON: ("--typesupport-impls", _DISPATCH),
}
"""Each of these generators, with its options, gives the sources of one library."""


def compiler() -> list[str]:
    """Return the command of the C++ compiler, which compiles the C too, or [] if there is none."""
    search_path = os.pathsep.join([str(_ROS / "bin"), os.environ.get("PATH", "")])
    found = (shutil.which(name, path=search_path) for name in ("c++", "g++", "clang++"))
    return shlex.split(os.environ.get("CXX", "")) or [*filter(None, found)][:1]


@dataclass(frozen=True)
class _PackageBuild:
    """The build of the package `name` in the folder `work`, for the install prefix `prefix`."""

    name: str
    work: Path
    prefix: Path

    def generate(self, definitions: Path) -> None:
        """Install the definitions with their IDL and type hashes, and generate all sources."""
        share = self.prefix / "share" / self.name
        convert = importlib.import_module("rosidl_adapter").convert_to_idl
        files = sorted(path.relative_to(definitions) for path in definitions.glob("*/*"))
        idls = [convert(definitions, self.name, each, share).relative_to(share) for each in files]
        for each in files:
            shutil.copyfile(definitions / each, share / each)
        common = {
            "package_name": self.name,
            "idl_tuples": [f"{share}:{idl}" for idl in idls],
            "ros_interface_files": [str(share / each) for each in files],
            "include_paths": [f"{used}:{_ROS / 'share' / used}" for used in _USED],
            "type_description_tuples": [
                f"{idl}:{share / idl.with_suffix('.json')}" for idl in idls
            ],
            "target_dependencies": [],
        }
        self._run_generator(_HASHES, common, share)
        for generator, options in _GENERATORS.items():
            output = self.work / generator / self.name
            self._run_generator(generator, common, output, *options)
            (output / "msg").mkdir(exist_ok=True)
            for template in (_ROS / "share" / generator / "resource").glob("*.h.in"):
                text = template.read_text().replace("@PROJECT_NAME@", self.name)
                header = text.replace("@PROJECT_NAME_UPPER@", self.name.upper())
                (output / "msg" / template.stem).write_text(header)

    def _run_generator(
        self, generator: str, common: dict[str, Any], output: Path, *options: str
    ) -> None:
        """Run a generator's program in this process."""
        templates = _ROS / "share" / generator / "resource"
        arguments = self.work / f"{generator}.json"
        arguments.write_text(
            json.dumps(common | {"output_dir": str(output), "template_dir": str(templates)})
        )
        sys.argv = [generator, "--generator-arguments-file", str(arguments), *options]
        try:
            runpy.run_path(str(_ROS / "lib" / generator / generator), run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise

    def compile(self, package: Path) -> None:
        """Install the libraries, and the Python package in the folder `package`."""
        (self.prefix / "lib").mkdir(exist_ok=True)
        generated = self.work / _PYTHON / self.name
        shutil.copytree(
            generated, package, ignore=shutil.ignore_patterns("*.c"), dirs_exist_ok=True
        )
        (package / "__init__.py").touch()
        for generator in _GENERATORS:
            own = [] if generator == _STRUCTS else [f"{self.name}__{_STRUCTS}"]
            others = [f"{used}__{kind}" for used in _USED for kind in (generator, _STRUCTS)]
            if generator not in (_STRUCTS, _PYTHON):
                others.append(generator)
            sources = sorted((self.work / generator / self.name).glob("*/**/*.c*"))
            self._link(self.prefix / f"lib/lib{self.name}__{generator}.so", sources, own + others)
        self._link(
            package / f"{self.name}_s__{_DISPATCH}.so",
            sorted(generated.glob("*.c")),
            [f"{self.name}__{generator}" for generator in (_PYTHON, _DISPATCH, _STRUCTS)],
        )

    def _link(self, target: Path, sources: list[Path], libraries: list[str]) -> None:
        """Compile sources of one language into a shared library."""
        # Reading the headers takes far longer than the code, so the sources are compiled as one.
        # The descriptions cannot be, since they repeat each other's static names.
        apart = [each for each in sources if each.name.endswith("__description.c")]
        joined = self.work / f"{target.stem}{sources[0].suffix}"
        joined.write_text("".join(f'#include "{each}"\n' for each in sources if each not in apart))
        headers = [
            *(self.work / generator for generator in _GENERATORS),
            *sorted((_ROS / "include").glob("*")),
            _ROS / "include",
            sysconfig.get_path("include"),
            importlib.import_module("numpy").get_include(),
        ]
        language, standard = ("c", "gnu11") if joined.suffix == ".c" else ("c++", "gnu++17")
        draft = target.with_suffix(".draft")  # a running process may have the target loaded
        command = [
            *compiler(),
            *("-shared", "-fPIC", "-pipe", f"-std={standard}", "-o", draft),
            *(word for source in (joined, *apart) for word in ("-x", language, source)),
            *(f"-I{folder}" for folder in headers),
            *(f"-L{prefix / 'lib'}" for prefix in (self.prefix, _ROS)),
            f"-Wl,--as-needed,-rpath,$ORIGIN,-soname,{target.name}",
            *(f"-l{each}" for each in (*libraries, "rosidl_runtime_c", "rcutils", "fastcdr")),
        ]
        subprocess.run(command, check=True)
        draft.replace(target)


def _parse_each_text_once() -> None:
    """Make the generators remember each definition and each template that they have parsed."""
    parser: Any = importlib.import_module("rosidl_parser.parser")
    parser.get_ast_from_idl_string = functools.cache(parser.get_ast_from_idl_string)
    interpreter = importlib.import_module("em").Interpreter
    parse = interpreter.parse
    tokens_of: dict[str, list[Any]] = {}

    def parse_once(self: Any, scanner: Any, variables: Any = None) -> Any:
        text = scanner.rest()
        if text in tokens_of:
            for token in tokens_of[text]:
                token.run(self, variables)
            return True
        tokens: list[Any] = []

        def next_token() -> Any:
            if (token := scanner.one()) is not None:
                tokens.append(token)
            return token

        recorder = SimpleNamespace(one=next_token, accumulate=getattr(scanner, "accumulate", None))
        ended = parse(self, recorder, variables)
        tokens_of[text] = tokens
        return ended

    interpreter.parse = parse_once


def main(definitions: Path, work: Path, prefix: Path, site: Path) -> None:
    """Build the package whose `msg/` and `srv/` are in `definitions`, and install it."""
    gc.disable()
    _parse_each_text_once()
    build = _PackageBuild(definitions.name, work, prefix)
    build.generate(definitions)
    build.compile(site / build.name)
    index = prefix / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True, exist_ok=True)
    (index / build.name).touch()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
