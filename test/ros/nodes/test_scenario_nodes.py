"""An OpenSCENARIO file under ROS: its topics, the services and the ego's lifecycle."""

import pytest
from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from nav_msgs.msg import Odometry, Path
from simulation_interfaces.msg import EntityState, Result
from visualization_msgs.msg import MarkerArray

from support.commands import read_log
from support.example_scenarios import (
    ACTIVATE,
    LANE_WIDTH,
    TO_THE_RIGHT_LANE,
    follow,
    standing_car,
)
from support.ros import LATCHED, PAUSED, STOPPED, forward_speed

SPEED = 50 / 3.6
EGO_X, TARGET_X = 20, 20 + 4.35 + 60 * SPEED
TIME, STATE, SPAWNED = 1, 2, 4


def start(graph, actions, *flags):
    """Start the standing car a minute ahead, and stop the world at its start."""
    far = "--param", "TimeToCollision_s=60", "--set", "rate=50", "--realtime-factor", 0.2
    run = graph.up(standing_car(actions), *far, *flags)
    graph.set_state(STOPPED)
    graph.set_state(PAUSED)
    return run


def x_of(graph, name):
    answer = graph.world("get_entity_state", entity=name)
    assert answer.result.result == Result.RESULT_OK, answer.result.error_message
    return answer.state.pose.position.x


def put(graph, name, x):
    state = EntityState()
    state.pose.position.x, state.pose.position.y = float(x), -LANE_WIDTH / 2
    assert (
        graph.world("set_entity_state", entity=name, state=state).result.result == Result.RESULT_OK
    )


def reset(graph, scope=0):
    return graph.world("reset_simulation", scope=scope).result


def assert_replays(run, vdsim):
    run.interrupt()
    assert "Traceback" not in run.output
    replay = vdsim("replay", "out")
    assert replay.status == 0 and "equal, bit for bit" in replay.out, replay


def test_the_path_is_published_again_for_a_new_lane_and_a_trajectory_and_after_a_reset(graph):
    start(graph, {2: TO_THE_RIGHT_LANE, 6: follow((100, -5.25), (200, -5.25), (300, 5))})
    paths = graph.listen(Path, "/Ego/reference_path", LATCHED)

    def ends_at(y):
        graph.until(
            lambda: paths and paths[-1].poses[-1].pose.position.y == pytest.approx(y, abs=0.05)
        )

    ends_at(-LANE_WIDTH / 2)
    graph.step(ticks=105)
    ends_at(-1.5 * LANE_WIDTH)
    graph.step(ticks=200)
    ends_at(5)
    reset(graph)
    graph.step()
    ends_at(-LANE_WIDTH / 2)


def test_commands_act_only_once_the_controller_is_activated(graph):
    start(graph, {2: ACTIVATE})
    odometry = graph.listen(Odometry, "/Ego/odom")
    drive = graph.publisher(AckermannDriveStamped, "/Ego/drive")
    swerve = AckermannDriveStamped(drive=AckermannDrive(speed=0.0, steering_angle=0.05))
    graph.drive(drive, swerve, odometry, 1.6)
    graph.step(odometry, ticks=60)  # past the activation, which must not revive those commands
    assert forward_speed(odometry) == pytest.approx(SPEED, abs=0.02)
    assert max(abs(each.twist.twist.angular.z) for each in odometry) < 1e-3
    graph.drive(drive, swerve, odometry, 1)
    assert forward_speed(odometry) < SPEED - 3
    assert max(each.twist.twist.angular.z for each in odometry) > 0.02


@pytest.mark.parametrize("ego", ["Ego", "none"])
def test_the_services_list_move_delete_and_reset_the_entities_and_that_replays(graph, vdsim, ego):
    run = start(graph, {}, "--ego", ego, "--bag", "-o", "out")
    scenery = graph.listen(MarkerArray, "/markers", LATCHED)
    graph.until(lambda: any(marker.ns == "lanes" for each in scenery for marker in each.markers))
    assert graph.world("get_entities").entities == ["Ego", "Target"]
    put(graph, "Ego", 100)
    put(graph, "Target", 300)
    graph.step()
    assert [x_of(graph, "Ego"), x_of(graph, "Target")] == pytest.approx([100, 300], abs=0.3)

    for name in ("Ego", "Target"):
        assert graph.world("delete_entity", entity=name).result.result == Result.RESULT_OK
        assert graph.world("spawn_entity", name=name, uri="sedan").result.result != Result.RESULT_OK
    assert "reset the state too" in reset(graph, SPAWNED).error_message
    assert graph.world("get_entities").entities == []
    assert reset(graph).result == Result.RESULT_OK
    assert [x_of(graph, "Ego"), x_of(graph, "Target")] == pytest.approx([EGO_X, TARGET_X])
    graph.step(ticks=50)
    assert x_of(graph, "Ego") == pytest.approx(EGO_X + SPEED, abs=0.02)
    assert_replays(run, vdsim)


@pytest.mark.parametrize("was_deleted", [False, True])
def test_an_ego_at_a_new_level_starts_again_and_follows_the_scenario(graph, vdsim, was_deleted):
    run = start(graph, {2: TO_THE_RIGHT_LANE}, "--bag", "-o", "out")
    if was_deleted:
        graph.world("delete_entity", entity="Ego")
        reset(graph)
    graph.step(ticks=25)
    graph.set_parameter("Ego", "level", "L3")
    for transition in ("deactivate", "cleanup", "configure", "activate"):
        assert graph.change("Ego", transition), run.output
    assert x_of(graph, "Ego") == pytest.approx(EGO_X, abs=0.01)
    graph.step(ticks=300)
    assert_replays(run, vdsim)
    log = read_log("out/Ego.csv")
    assert [log["y"][-1], log["vx"][-1]] == pytest.approx([-1.5 * LANE_WIDTH, SPEED], abs=0.05)
    assert abs(log["roll"]).max() > 1e-3  # L2 has no roll
