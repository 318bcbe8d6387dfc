"""These helpers build a tire FMU from C source."""

import re
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import fmpy
from fmpy.fmi2 import FMU2Slave
from fmpy.fmi3 import FMU3Slave

from support.driving import SEDAN

SOURCE = Path(__file__).with_name("tire_fmu.c").read_text()
NAMES = re.findall(r"\w+", re.search(r"enum \{ (FZ.*?), COUNT", SOURCE, re.S)[1].lower())
CAUSALITIES = ["input"] * 9 + ["output"] * 3 + ["parameter"] * (len(NAMES) - 12)
NOMINAL_LOAD = 4000.0
_TIRE = SEDAN.tire_front
PARAMETERS = {
    **{f"{name.lower()}x": value for name, value in _TIRE.longitudinal},
    **{f"{name.lower()}y": value for name, value in _TIRE.lateral},
    "nominal": NOMINAL_LOAD,
    "sensitivity": _TIRE.load_sensitivity,
    "camber_stiffness": _TIRE.camber_stiffness,
    "trail": _TIRE.pneumatic_trail,
}
BUILT_IN = {"tire.lugre.enabled": False, "tire.nominal_load": NOMINAL_LOAD}


@cache
def _library(singleton):
    wanted = {name for kind in (FMU2Slave, FMU3Slave) for name in dir(kind) if name[:3] == "fmi"}
    for module in (fmpy.fmi2, fmpy.fmi3):  # an older FMPy names them only as it loads a unit
        wanted |= set(re.findall(r"Function\(\s*'(fmi\w+)'", Path(module.__file__).read_text()))
    kinds = [name[4:] for name in dir(fmpy.fmi3) if name.startswith("fmi3")]
    wanted |= {f"fmi3{verb}{kind}" for verb in ("Get", "Set") for kind in kinds}
    idle = [f"int {name}(void) {{ return 0; }}" for name in wanted if f"{name}(" not in SOURCE]
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/tire.so", "-lm"]
        source = "\n".join(["#define SINGLETON" * singleton, SOURCE, *idle])
        subprocess.run(command, input=source, text=True, check=True)
        return Path(folder, "tire.so").read_bytes()


def _description(version, renamed, singleton, attributes, definitions):
    variables = []
    for reference, (name, causality) in enumerate(zip(NAMES, CAUSALITIES, strict=True)):
        keys = f'name="{renamed.get(name, name)}" valueReference="{reference}" '
        keys += f'causality="{causality}"' + ' variability="fixed"' * (causality == "parameter")
        start = 'start="0" ' * (causality != "output") + attributes.get(name, "")
        old = f"<ScalarVariable {keys}><Real {start}/></ScalarVariable>"
        if renamed.get(name, name):
            variables.append(old if version == 2 else f"<Float64 {keys} {start}/>")
    token = "guid" if version == 2 else "instantiationToken"
    once = f'canBeInstantiatedOnlyOncePerProcess="{str(singleton).lower()}"'
    return (
        f'<fmiModelDescription fmiVersion="{version}.0" modelName="tire" {token}="1">'
        f'<CoSimulation modelIdentifier="tire" {once}/>{definitions}'
        f"<ModelVariables>{''.join(variables)}</ModelVariables><ModelStructure/>"
        "</fmiModelDescription>"
    )


def build_fmu(
    version=2,
    renamed=None,
    singleton=False,
    edit=("", ""),
    binary=None,
    attributes=None,
    definitions="",
):
    """Write tire.fmu, and return the settings that fit it. A variable renamed to None is absent."""
    platform = fmpy.platform if version == 2 else fmpy.platform_tuple
    description = _description(version, renamed or {}, singleton, attributes or {}, definitions)
    with zipfile.ZipFile("tire.fmu", "w") as archive:
        archive.writestr("modelDescription.xml", description.replace(*edit))
        name = f"binaries/{platform}/tire{fmpy.sharedLibraryExtension}"
        archive.writestr(name, binary or _library(singleton))
    return {"tire.backend": "fmu", "tire.fmu_path": "tire.fmu", "tire.fmu_parameters": PARAMETERS}
