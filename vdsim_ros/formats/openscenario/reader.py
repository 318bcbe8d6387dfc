"""The reader of a whole scenario: its entities, its initial actions and its storyboard.

It reads a tree that `templates/resolving.py` has freed of parameters and catalogs, and gives plain
data. What that data means is up to `sim/scenario/`.
"""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from vdsim_ros.errors import unknown
from vdsim_ros.formats.openscenario.action_plans import ActionPlan
from vdsim_ros.formats.openscenario.actions import read_action
from vdsim_ros.formats.openscenario.elements import ReadingLog, ScenarioElement
from vdsim_ros.formats.openscenario.entities import EntityPlan, read_entities
from vdsim_ros.formats.openscenario.triggers import EntityTest, TriggerPlan, read_trigger
from vdsim_ros.formats.xml_file import XmlElement

NEWEST_MINOR_VERSION = 3
MOST_ELEMENTS = 20_000
"""The most stories, acts, maneuver groups, maneuvers, events and actions of one storyboard."""
_LEVELS = ("Story", "Act", "ManeuverGroup", "Maneuver", "Event", "Action")
_TYPE_NAMES = {tag[0].lower() + tag[1:]: tag for tag in _LEVELS}


class ElementPlan(NamedTuple):
    """An element of the storyboard. Its `tag` is `Story`, `Act`, and so on down to `Action`."""

    number: int
    tag: str
    name: str
    where: str
    children: tuple["ElementPlan", ...] = ()
    start: TriggerPlan = ()
    stop: TriggerPlan = ()
    executions: int = 1
    priority: str = "parallel"
    action: ActionPlan | None = None
    actors: tuple[str, ...] = ()
    """The entities that an action acts on. A global one may have none."""

    def walk(self) -> Iterator["ElementPlan"]:
        """Yield this element and all within it, in the order of the file."""
        yield self
        for child in self.children:
            yield from child.walk()


class ScenarioPlan(NamedTuple):
    """All that a scenario says."""

    description: str
    road: XmlElement | None
    """The `<LogicFile>`, if there is one."""
    entities: tuple[EntityPlan, ...]
    initial_actions: tuple[ElementPlan, ...]
    stories: tuple[ElementPlan, ...]
    stop: TriggerPlan
    warnings: tuple[str, ...]

    def elements(self) -> Iterator[ElementPlan]:
        """Yield the initial actions, and every element of the stories."""
        return (each for top in (*self.initial_actions, *self.stories) for each in top.walk())


def _ancestry(element: ScenarioElement) -> list[XmlElement]:
    """Return the storyboard's elements that hold an element or are it, the outermost first."""
    outer = _ancestry(element.parent) if element.parent else []
    return [*outer, element.xml] if element.tag in _LEVELS else outer


class _StoryboardReader:
    """The reader of a `<Storyboard>`, which numbers its elements first."""

    def __init__(self, storyboard: ScenarioElement) -> None:
        self._ancestries: list[list[XmlElement]] = []
        self._note_children(storyboard.xml, [])
        if len(self._ancestries) > MOST_ELEMENTS:
            storyboard.fail(f"it has more than the limit of {MOST_ELEMENTS:,} elements")
        self._numbers = {id(each[-1]): number for number, each in enumerate(self._ancestries)}
        self._by_name: dict[tuple[str, str], list[list[XmlElement]]] = {}
        for each in self._ancestries:
            self._by_name.setdefault((each[-1].tag, each[-1].text("name", "")), []).append(each)
        self._count = len(self._numbers)

    def _note_children(self, xml: XmlElement, outer: list[XmlElement]) -> None:
        for child in xml.all(_LEVELS[len(outer)]) if len(outer) < len(_LEVELS) else ():
            self._ancestries.append([*outer, child])
            self._note_children(child, [*outer, child])

    def find(self, condition: ScenarioElement) -> int:
        """Return the element that a state condition names. Of several, it is the nearest."""
        tag = _TYPE_NAMES[condition.word("storyboardElementType", _TYPE_NAMES)]
        written, own = condition.text("storyboardElementRef"), _ancestry(condition)
        *prefix, name = [written] if (tag, written) in self._by_name else written.split("::")
        found = [
            each
            for each in self._by_name.get((tag, name), [])
            if set(prefix) <= {outer.text("name", "") for outer in each[:-1]}
        ]
        if not found:
            known = [name for its_tag, name in self._by_name if its_tag == tag]
            condition.fail(f"storyboardElementRef: {unknown(f'<{tag}>', written, known)}")
        shared = [
            sum(takewhile(bool, (a is b for a, b in zip(each, own, strict=False))))
            for each in found
        ]
        if shared.count(max(shared)) > 1:
            condition.fail(
                f"storyboardElementRef: several elements are named {written!r:.60}; "
                "put the name of an outer element and :: before it"
            )
        return self._numbers[id(found[shared.index(max(shared))][-1])]

    def element(self, element: ScenarioElement, actors: tuple[str, ...] = ()) -> ElementPlan:
        """Read one element. `actors` are those of its maneuver group, if it is in one."""
        tag = element.tag
        plan = ElementPlan(self._numbers[id(element.xml)], tag, element.text("name"), element.where)
        if tag == "Action":
            return _with_action(plan, element.only_child(), actors)
        if tag in ("Act", "Event"):
            plan = plan._replace(start=read_trigger(element.optional("StartTrigger"), self.find))
        if tag == "Act":
            plan = plan._replace(stop=read_trigger(element.optional("StopTrigger"), self.find))
        if tag in ("ManeuverGroup", "Event"):
            if (executions := element.whole("maximumExecutionCount", 1)) < 1:
                element.fail(f"maximumExecutionCount: expected at least 1, got {executions}")
            plan = plan._replace(executions=executions)
        if tag == "Event":
            priority = element.word("priority", ("override", "overwrite", "parallel", "skip"))
            plan = plan._replace(priority=priority.replace("overwrite", "override"))
        children = []
        for child in element.each(_LEVELS[_LEVELS.index(tag) + 1]):
            own = _actors_of(child.child("Actors"), plan.start) if tag == "Act" else actors
            children.append(self.element(child, own))
        return plan._replace(children=tuple(children))

    def initial_actions(self, actions: ScenarioElement) -> Iterator[ElementPlan]:
        """Yield the actions of `<Init>`."""
        for holder in actions.each():
            is_private = holder.tag == "Private"
            for each in holder.each("PrivateAction") if is_private else [holder]:
                plan, self._count = ElementPlan(self._count, "Action", "", ""), self._count + 1
                yield _with_action(plan, each, holder.entities() if is_private else ())


def _with_action(
    plan: ElementPlan, element: ScenarioElement, actors: tuple[str, ...]
) -> ElementPlan:
    """Give an element the action of a `<PrivateAction>` or a `<GlobalAction>`."""
    action, inner = read_action(element), element.only_child()
    if element.tag == "GlobalAction":
        actors = inner.entities() if inner.tag == "EntityAction" else ()
    elif not actors:
        element.fail("its maneuver group has no actors")
    while len(inner.xml.children) == 1 and inner.xml.children[0].tag.endswith("Action"):
        inner = inner.only_child()
    return plan._replace(action=action, actors=actors, where=inner.where)


def _actors_of(element: ScenarioElement, start: TriggerPlan) -> tuple[str, ...]:
    """Return the entities of `<Actors>`, in an act that has the trigger `start`."""
    names = [name for each in element.each("EntityRef") for name in each.entities()]
    if element.flag("selectTriggeringEntities"):
        groups = [[c.test for c in group if isinstance(c.test, EntityTest)] for group in start]
        possible = {name for group in groups for test in group for name in test.who}
        for group in groups:
            certain = [name for t in group if t.every or len(t.who) == 1 for name in t.who]
            if not possible <= {*names, *certain}:
                element.refuse("selectTriggeringEntities, with a trigger that several may fire,")
        names += sorted(possible)
    return tuple(dict.fromkeys(names))


def _road(network: ScenarioElement | None) -> XmlElement | None:
    if network is None:
        return None
    for each in network.each("SceneGraphFile", "UsedArea", "TrafficSignals"):
        if each.tag == "TrafficSignals" and each.xml.children:
            each.warn("traffic signals are ignored, since they change no motion")
        each.skip()
    file = network.optional("LogicFile")
    return file.xml if file and file.text("filepath") else None


def read_scenario(tree: XmlElement, names: Mapping[str, str] | None = None) -> ScenarioPlan:
    """Read a resolved scenario, and refuse whatever in it is not supported.

    `names` has new names for its entities.
    """
    root = ScenarioElement(tree, log := ReadingLog(), None)
    header = root.child("FileHeader")
    header.skip()
    log.minor_version = header.whole("revMinor")
    if log.minor_version > NEWEST_MINOR_VERSION:
        header.warn(f"revMinor: it is read as OpenSCENARIO 1.{NEWEST_MINOR_VERSION}")
    for each in root.each("VariableDeclarations", "MonitorDeclarations"):
        each.skip()
    road = _road(root.optional("RoadNetwork"))
    entities = read_entities(root.child("Entities"), names or {})
    storyboard = root.child("Storyboard")
    reader = _StoryboardReader(storyboard)
    initial = tuple(reader.initial_actions(storyboard.child("Init", "Actions")))
    stories = tuple(reader.element(each) for each in storyboard.each("Story"))
    stop = read_trigger(storyboard.optional("StopTrigger"), reader.find)
    root.check_all_read()
    warnings = tuple(f"{where}: {text}" for text, where in log.warnings.items())
    description = header.text("description", "")
    return ScenarioPlan(description, road, entities, initial, stories, stop, warnings)
