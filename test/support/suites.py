"""Small suites: an ego that keeps its speed towards a standing box, and distributions of that."""

import csv
from pathlib import Path

from support.driving import ROOT
from support.xosc_templates import assignments, declarations, declare, limits, write_xosc

SECONDS = 2
"""The scenario stops after this time, so the ego hits the box if `Speed * SECONDS > Gap`."""
_BOX = '<BoundingBox><Center x="{}" y="0" z="0.7"/><Dimensions width="2" length="4" height="1.4"/>'
_AXLE = 'maxSteering="0.5" wheelDiameter="0.6" trackWidth="1.6" positionZ="0.3" positionX'
_ENTITIES = f"""<Entities>
<ScenarioObject name="Ego"><Vehicle name="car" vehicleCategory="car">{_BOX.format(1)}</BoundingBox>
<Performance maxSpeed="70" maxAcceleration="5" maxDeceleration="10"/>
<Axles><FrontAxle {_AXLE}="2.6"/><RearAxle {_AXLE}="0"/></Axles></Vehicle></ScenarioObject>
<ScenarioObject name="Box"><MiscObject name="box" mass="1" miscObjectCategory="obstacle">
{_BOX.format(2)}</BoundingBox></MiscObject></ScenarioObject></Entities>"""
WEATHER = """<GlobalAction><EnvironmentAction><Environment name="rain">
<Weather><Fog visualRange="100"/></Weather></Environment></EnvironmentAction></GlobalAction>"""


def _placed(x, y):
    position = f'<Position><WorldPosition x="{x}" y="{y}"/></Position>'
    return f"<PrivateAction><TeleportAction>{position}</TeleportAction></PrivateAction>"


def speed_action(speed):
    return f"""<PrivateAction><LongitudinalAction><SpeedAction>
<SpeedActionDynamics dynamicsShape="step" value="0" dynamicsDimension="time"/>
<SpeedActionTarget><AbsoluteTargetSpeed value="{speed}"/></SpeedActionTarget>
</SpeedAction></LongitudinalAction></PrivateAction>"""


def trigger(tag, test):
    condition = f"<ByValueCondition>{test}</ByValueCondition>"
    inner = f'<Condition name="c" delay="0" conditionEdge="none">{condition}</Condition>'
    return f"<{tag}><ConditionGroup>{inner}</ConditionGroup></{tag}>"


def after(seconds):
    return f'<SimulationTimeCondition value="{seconds}" rule="greaterOrEqual"/>'


def write_approach(name, *more, speed_limits=(), initial="", story="", road=None):
    """Write the scenario, with `more` declarations. `Side` moves the box out of the ego's way."""
    declared = declare("Speed", 5, "double", *speed_limits), declare("Gap", 15), declare("Side", 0)
    network = f'<LogicFile filepath="{ROOT / "config/roads" / road}"/>' if road else ""
    body = f"""{declarations(*declared, *more)}<RoadNetwork>{network}</RoadNetwork>{_ENTITIES}
<Storyboard><Init><Actions>{initial}
<Private entityRef="Ego">{_placed(0, 0)}{speed_action("$Speed")}</Private>
<Private entityRef="Box">{_placed("${3 + $Gap}", "$Side")}</Private>
</Actions></Init>{story}{trigger("StopTrigger", after(SECONDS))}</Storyboard>"""
    return write_xosc(Path(name), body)


def each_of(name, *values):
    elements = "".join(f'<Element value="{value}"/>' for value in values)
    tag = "DeterministicSingleParameterDistribution"
    return f'<{tag} parameterName="{name}"><DistributionSet>{elements}</DistributionSet></{tag}>'


def value_sets(*sets):
    inner = "".join(f"<ParameterValueSet>{assignments(**one)}</ParameterValueSet>" for one in sets)
    tag = "DeterministicMultiParameterDistribution"
    return f"<{tag}><ValueSetDistribution>{inner}</ValueSetDistribution></{tag}>"


def uniform(name, low, high):
    inner = f"<UniformDistribution>{limits(low, high)}</UniformDistribution>"
    return f'<StochasticDistribution parameterName="{name}">{inner}</StochasticDistribution>'


def write_variation(name, scenario, *axes, runs=None):
    """Write a distribution of a scenario, which is stochastic if it has a number of `runs`."""
    tag, count = ("Stochastic", f' numberOfTestRuns="{runs}"') if runs else ("Deterministic", "")
    inner = f'<ScenarioFile filepath="{scenario}"/><{tag}{count}>{"".join(axes)}</{tag}>'
    top = f"<ParameterValueDistribution>{inner}</ParameterValueDistribution>"
    return write_xosc(Path(name), top)


def table(name="results.csv"):
    with Path("out", name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def listed(outcome):
    """Return the fields of each line that `--list` has printed."""
    assert outcome.status == 0, outcome.err
    return [line.split("\t") for line in outcome.out.splitlines()]
