"""Sessions of FMPy with exported vehicles. Each runs in a process of its own, as a user's would."""

import math
import os
import pickle
import subprocess
import sys
from ctypes import byref
from pathlib import Path

import fmpy
import numpy as np
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import FMU2Slave, fmi2CallbackLoggerTYPE
from fmpy.logging import addLoggerProxy

PERIOD, PERIODS = 0.01, 150


def in_own_process(session, *arguments):
    """Return a session's result and stderr. It must end cleanly, with freed memory overwritten."""
    Path("elsewhere").mkdir(exist_ok=True)
    paths = os.pathsep.join(str(Path(__file__).parents[up]) for up in (1, 2))
    settings = {"PYTHONPATH": paths, "MALLOC_PERTURB_": "165", "VDSIM_HOME": "empty"}
    done = subprocess.run(
        [sys.executable, "-m", __name__, session.__name__],
        input=pickle.dumps(arguments),
        capture_output=True,
        cwd="elsewhere",
        env=os.environ | settings,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(Path("elsewhere/result").read_bytes()), done.stderr.decode()


def commands_at(period, skids=False):
    """Return the commands of one period: a weave, under throttle and then braking in neutral."""
    weave = math.sin(period / 20)
    if skids:
        return {"speed": 0.8, "yaw_rate": 0.5 * weave}
    brakes = period >= 100
    pedals = {"throttle": 0.0 if brakes else 0.6, "brake": 0.4 if brakes else 0.0}
    return pedals | {"steer": 0.05 * weave, "gear": 0 if brakes else 1}


def simulated(cases):
    """Return the result of `simulate_fmu` for each FMU, its start values and whether it skids."""
    results = []
    for path, values, skids in cases:
        rows = [(n * PERIOD, *commands_at(n, skids).values()) for n in range(PERIODS + 1)]
        columns = [(f"command.{name}", type(each)) for name, each in commands_at(0, skids).items()]
        table = np.array(rows, [("time", float), *columns])
        timing = {"stop_time": PERIODS * PERIOD, "output_interval": PERIOD}
        results.append(
            np.array(fmpy.simulate_fmu(path, input=table, start_values=values, **timing))
        )
    return results


class Instance:
    """An instance of an FMU, with its log."""

    def __init__(self, path):
        description = fmpy.read_model_description(path)
        self.variables = {each.name: each for each in description.modelVariables}
        self.log = []
        if not (folder := Path(Path(path).stem).absolute()).exists():
            fmpy.extract(path, folder)
        self.fmu = FMU2Slave(
            guid=description.guid,
            unzipDirectory=str(folder),
            modelIdentifier=description.coSimulation.modelIdentifier,
        )
        self.callbacks = fmpy.fmi2.fmi2CallbackFunctions()
        self.callbacks.logger = fmi2CallbackLoggerTYPE(
            lambda *words: self.log.append((words[2], words[4].decode()))
        )
        addLoggerProxy(byref(self.callbacks))

    def begin(self, values=None, time=0.0):
        if not self.fmu.component:
            self.fmu.instantiate(callbacks=self.callbacks, loggingOn=True)
        self.fmu.setupExperiment(startTime=time)
        self.set(values or {})
        self.fmu.enterInitializationMode()
        self.fmu.exitInitializationMode()
        return self

    def set(self, values):
        for name, value in values.items():
            variable = self.variables[name]
            getattr(self.fmu, f"set{variable.type}")([variable.valueReference], [value])

    def read(self):
        reals = {name: each for name, each in self.variables.items() if each.type == "Real"}
        values = self.fmu.getReal([each.valueReference for each in reals.values()])
        return dict(zip(reals, values, strict=True))

    def drive(self, first, last, time=0.0):
        for period in range(first, last):
            self.set({f"command.{name}": each for name, each in commands_at(period).items()})
            self.fmu.doStep(time + period * PERIOD, PERIOD)
        return self.read()


def failures(cases):
    """Return the status and the log of each FMU, with its parameters, its inputs and one step."""
    results = []
    for path, parameters, inputs, step in cases:
        instance, status = Instance(path), 0
        try:
            instance.begin(parameters).set(inputs)
            instance.fmu.doStep(*step)
        except FMICallException as error:
            status = error.status
        except Exception:  # FMPy has no class for a failed instantiation
            status = None
        if instance.fmu.component:
            instance.fmu.freeInstance()
        results.append((status, instance.log))
    return results


def life_cycle(path, other_path):
    """Return the last values of drives that are interleaved, reset, rewound and handed over."""
    fast = {"start.speed": 15.0}
    ends = {"alone": Instance(path).begin(fast).drive(0, PERIODS)}
    first, second = Instance(path).begin(fast), Instance(path).begin({"terrain.mu": 0.3})
    other = Instance(other_path).begin()
    for period in range(60):
        for each in (first, second, other):
            each.drive(period, period + 1)
    state = first.fmu.getFMUstate()
    ends["interleaved"] = first.drive(60, PERIODS)
    first.fmu.setFMUstate(state)
    ends["rewound"] = first.drive(60, PERIODS)
    serialized = first.fmu.serializeFMUstate(state)
    second.fmu.setFMUstate(second.fmu.deSerializeFMUstate(serialized))
    ends["handed over"] = second.drive(60, PERIODS)
    try:
        other.fmu.setFMUstate(other.fmu.deSerializeFMUstate(serialized))
    except FMICallException:
        other.fmu.freeInstance()
    first.fmu.reset()
    after_reset = first.begin().read()
    first.fmu.reset()
    ends["reset"] = first.begin(fast).drive(0, PERIODS)
    late = Instance(path).begin(fast, 1e6).drive(0, PERIODS, 1e6)
    return ends, (after_reset, Instance(path).begin().read()), late, other.log


if __name__ == "__main__":
    result = globals()[sys.argv[1]](*pickle.load(sys.stdin.buffer))
    Path("result").write_bytes(pickle.dumps(result))
