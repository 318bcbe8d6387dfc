"""Actors as the entities of simulation_interfaces, and the bags of what the services did."""

import math
import shutil

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Twist, Vector3
from nav_msgs.msg import Odometry
from pytest import approx
from simulation_interfaces.msg import Bounds, EntityCategory, EntityFilters, EntityState, Result
from simulation_interfaces.srv import ResetSimulation, SetEntityState, SpawnEntity

from support.busy_roads import (
    LOWER,
    UPPER,
    actor_log,
    assert_same_logs,
    at,
    event,
    flyover,
    in_lane,
    scripted,
)
from support.commands import write
from support.ros import PLAYING, QUITTING, numbers

OK, NORTH = Result.RESULT_OK, math.pi / 2
Spawned, Scope = SpawnEntity.Response, ResetSimulation.Request


def pose(x=0, y=0, z=0, yaw=0):
    turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=Point(x=float(x), y=float(y), z=float(z)), orientation=turn)


def spawn(graph, name, resource, where=None, **keys):
    """Spawn from a uri, or from YAML if the text has braces, and return the result's code."""
    keys["resource_string" if "{" in resource else "uri"] = resource
    start = PoseStamped(pose=where or pose())
    return graph.world("spawn_entity", name=name, initial_pose=start, **keys).result.result


def move(graph, name, where, vx=0, vy=0):
    state = EntityState(pose=where, twist=Twist(linear=Vector3(x=float(vx), y=float(vy))))
    return graph.world("set_entity_state", entity=name, state=state).result.result


def state(graph, name):
    answer = graph.world("get_entity_state", entity=name)
    assert answer.result.result == OK, answer.result.error_message
    return answer.state


def position(graph, name):
    return numbers(state(graph, name).pose.position)


def entities(graph, *categories, **filters):
    wanted = [EntityCategory(category=getattr(EntityCategory, each)) for each in categories]
    return graph.world("get_entities", filters=EntityFilters(categories=wanted, **filters)).entities


def reset(graph, scope):
    assert graph.world("reset_simulation", scope=scope).result.result == OK


def assert_replays(graph, vdsim, up):
    """End the run, and check that its bag repeats it from another folder."""
    graph.set_state(QUITTING)
    assert up.ended() == 0, up.output
    shutil.move("up", "moved")
    outcome = vdsim("replay", "moved", "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out, outcome
    assert_same_logs("moved", "again")


def test_actors_are_listed_moved_deleted_and_reset(graph, vdsim):
    actors = [
        {"name": "lead", "start": in_lane(100, 10), "follow": True},
        {"name": "child", "kind": "pedestrian", "start": {"x": 50, "y": 9, "yaw": NORTH}},
        {"name": "crate", "kind": "object", "start": {"x": 60, "y": 9}},
        {"name": "later", "start": in_lane(300, lane=-2), "present": False},
    ]
    events = [event("comes", at(0.2), {"who": "later", "spawn": True})]
    keys = {"road": "straight", "actors": actors, "events": events, "flags": ("-o", "up", "--bag")}
    up = graph.scene(scripted("ego", 10, 5, process="second"), **keys)
    graph.pause()
    reset(graph, Scope.SCOPE_ALL)
    own = ["ego", "lead", "child", "crate"]
    assert entities(graph) == own
    categories = "ROBOT", "DYNAMIC_OBJECT", "HUMAN", "STATIC_OBJECT"
    for category, name in zip(categories, own, strict=True):
        assert entities(graph, f"CATEGORY_{category}") == [name]
    assert entities(graph, "CATEGORY_ROBOT", "CATEGORY_HUMAN", filter="^c") == ["child"]
    nose = 100 + 0.3 * 4.5 + 4.5 / 2
    for radius, found in ((0.98, []), (1.02, ["lead"])):
        points = [Vector3(x=nose + 1, y=-1.75, z=0.5), Vector3(x=radius)]
        assert entities(graph, bounds=Bounds(type=Bounds.TYPE_SPHERE, points=points)) == found
    assert graph.world("get_entity_state", entity="later").result.result == Result.RESULT_NOT_FOUND

    assert move(graph, "child", pose(70, 10, yaw=NORTH), vx=5, vy=2) == OK
    assert position(graph, "child") == approx([70, 10, 0])
    graph.step(ticks=25)
    child = state(graph, "child")
    assert numbers(child.pose.position) == approx([70, 11, 0])
    assert numbers(child.twist.linear) == approx([0, 2, 0], abs=1e-6)
    assert numbers(child.pose.orientation) == approx(numbers(pose(yaw=NORTH).orientation))
    assert position(graph, "lead") == approx([105, -1.75, 0], abs=0.01)
    for bad in ({"where": pose(math.nan)}, {"where": pose(90, -1.75), "vx": -1}):
        assert move(graph, "lead", **bad) == SetEntityState.Response.INVALID_POSE

    for name, resource in (("ego", "car"), ("lead", "car"), ("lead", "sedan"), ("actors", "sedan")):
        assert spawn(graph, name, resource) == Spawned.NAME_NOT_UNIQUE
    assert spawn(graph, "lead", "bus", pose(200, 20), allow_renaming=True) == OK
    assert spawn(graph, "guest", "{blueprint: suv, driver: {speed: 3}}", pose(0, 30)) == OK
    assert graph.world("delete_entity", entity="crate").result.result == OK
    assert spawn(graph, "crate", "sedan") == Spawned.NAME_NOT_UNIQUE  # a reset brings it back
    graph.step()
    assert entities(graph) == ["ego", "guest", "lead", "child", "later", "lead_1"]

    reset(graph, Scope.SCOPE_TIME)
    graph.step(ticks=15)  # the event does not fire again, which would be an error
    assert position(graph, "lead")[0] == approx(109, abs=0.01)
    reset(graph, Scope.SCOPE_SPAWNED)
    assert entities(graph) == ["ego", "lead", "child", "later", "crate"]
    assert position(graph, "lead")[0] == approx(109, abs=0.01)
    assert spawn(graph, "stays", "{kind: van, start: {x: 0, y: 20, speed: 4}}") == OK
    graph.step()
    reset(graph, Scope.SCOPE_TIME | Scope.SCOPE_STATE)
    assert entities(graph) == [*own, "stays"]
    assert position(graph, "lead") + position(graph, "stays") == approx([100, -1.75, 0, 0, 20, 0])
    assert spawn(graph, "later", "car") == Spawned.NAME_NOT_UNIQUE  # its event is yet to come
    graph.step(ticks=15)
    assert "later" in entities(graph)

    tail = "{kind: car, follow: {speed: 9}, start: {road: 0, lane: -1, s: 1}}"
    assert spawn(graph, "tail", tail) == OK
    graph.set_state(PLAYING)
    for transition in (
        "deactivate",
        "activate",
    ) * 3:  # in the replay, tail sees ego go and come too
        assert graph.change("ego", transition)
    assert_replays(graph, vdsim, up)


def test_actors_are_spawned_into_a_scene_that_had_none(graph, vdsim):
    ego = {"driver": {"speed": 10}, "start": {"speed": 10}, "on_collision": "stop"}
    up = graph.scene(ego | {"process": "second"}, flags=("-o", "up", "--bag"))
    graph.pause()
    reset(graph, Scope.SCOPE_ALL)
    write("poses.csv", "t,x,y\n0,0,5\n1,1,5\n")
    recorded = "{kind: bicycle, recorded: [[0, 0, 5], [1, 2, 5]]}"
    refused = {
        "{kind: bicycle, recorded: poses.csv}": Spawned.RESOURCE_PARSE_ERROR,
        "{kind: tram}": Spawned.RESOURCE_PARSE_ERROR,
        "{kind: car, present: false}": Spawned.RESOURCE_PARSE_ERROR,
        "{kind: car, start: {road: 0, lane: -1}}": Spawned.RESOURCE_PARSE_ERROR,
        "{kind: car, start: 3}": Spawned.RESOURCE_PARSE_ERROR,
    }
    assert {text: spawn(graph, "odd", text) for text in refused} == refused
    assert spawn(graph, "odd", recorded, pose(1)) == Spawned.INVALID_POSE
    assert spawn(graph, "odd", "car", pose(math.inf)) == Spawned.INVALID_POSE
    assert spawn(graph, "no name", "car") == Spawned.NAME_INVALID

    assert spawn(graph, "rider", recorded) == OK
    assert spawn(graph, "wall", "object", pose(8)) == OK
    walker = "{kind: pedestrian, path: [[0, 20]], start: {x: 3, y: 3, speed: 1}}"
    assert spawn(graph, "walker", walker, pose(0, 10)) == OK
    assert spawn(graph, "van", "van", pose(0, -20)) == OK  # a blueprint comes before a kind
    assert entities(graph, "CATEGORY_ROBOT") == ["ego", "van"]
    graph.step(ticks=30)
    assert position(graph, "rider") + position(graph, "walker") == approx([1.2, 5, 0, 0, 10.6, 0])
    assert state(graph, "ego").twist.linear.x == 0 and "ego hit wall" in up.output
    assert_replays(graph, vdsim, up)
    assert actor_log("moved", "rider")["x"] == approx([0.04 * tick for tick in range(1, 31)])


def test_vehicles_and_actors_land_on_the_storey_of_their_pose(graph, vdsim):
    odometry = graph.listen(Odometry, "/ego/odom")
    ego = {"start": {"lanelet": 1, "s": 5}, "process": "second", "level": "L3"}
    actors = [{"name": "other", "start": {"lanelet": 2, "s": 5, "speed": 1}}]
    up = graph.scene(ego, road=flyover(), actors=actors, traffic=False, flags=("-o", "up", "--bag"))
    graph.step_until(lambda: odometry, odometry)
    storeys = [(0, 0, LOWER), (0, NORTH, UPPER), (UPPER, 0, UPPER), (LOWER, NORTH, LOWER)]
    for z, yaw, ground in storeys:
        where = pose(499 if yaw == 0 else 500, 699, z, yaw)
        for name in ("ego", "other"):
            assert move(graph, name, where) == OK
            assert position(graph, name)[2] == approx(ground, abs=0.02), (name, z, yaw)
        graph.until(lambda z=ground: abs(odometry[-1].pose.pose.position.z - z) < 0.02)

    in_lanelet = "{blueprint: sedan, start: {lanelet: 2, s: 30}}"
    for name, resource in (("guest", in_lanelet), ("lorry", "truck")):
        assert spawn(graph, name, resource, pose(499, 700)) == OK
    assert spawn(graph, "native", in_lanelet) == OK
    graph.step()
    for name in ("guest", "lorry"):
        assert position(graph, name) == approx([499, 700, LOWER], abs=0.02)
    assert position(graph, "native") == approx([500, 630, UPPER], abs=0.02)
    shutil.rmtree("town")
    assert_replays(graph, vdsim, up)
