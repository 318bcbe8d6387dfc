"""The scene `autoware`, under names that are spelt out here as Autoware has them."""

import pytest
from autoware_control_msgs.msg import Control, Lateral, Longitudinal
from autoware_perception_msgs.msg import DetectedObjects, ObjectClassification, TrackedObjects
from autoware_vehicle_msgs.msg import (
    ControlModeReport,
    Engage,
    GearCommand,
    GearReport,
    HazardLightsCommand,
    HazardLightsReport,
    SteeringReport,
    TurnIndicatorsCommand,
    TurnIndicatorsReport,
    VelocityReport,
)
from autoware_vehicle_msgs.srv import ControlModeCommand
from geometry_msgs.msg import (
    AccelWithCovarianceStamped,
    PoseWithCovarianceStamped,
)
from nav_msgs.msg import Odometry
from pytest import approx
from sensor_msgs.msg import Imu
from tier4_vehicle_msgs.msg import ActuationStatusStamped

from support.ros import (
    LOCKSTEP_TIMEOUT,
    PLAYING,
    forward_speed,
)
from support.stacks import FAST, edges


@pytest.mark.parametrize("lockstep", [False, True])
def test_autowares_lights_engage_and_actuation_status(graph, lockstep):
    """In lockstep too, a switch acts although it is sent only once, and is not waited for."""
    graph.up("autoware", *(("--set", f"lockstep.timeout={LOCKSTEP_TIMEOUT}") if lockstep else FAST))
    turn, hazard, actuation = (
        graph.listen(kind, f"/vehicle/status/{name}_status")
        for name, kind in (
            ("turn_indicators", TurnIndicatorsReport),
            ("hazard_lights", HazardLightsReport),
            ("actuation", ActuationStatusStamped),
        )
    )
    switches = {
        TurnIndicatorsCommand: "/control/command/turn_indicators_cmd",
        HazardLightsCommand: "/control/command/hazard_lights_cmd",
        Engage: "/vehicle/engage",
    }
    publishers = {kind: graph.publisher(kind, name) for kind, name in switches.items()}
    command = Control(
        lateral=Lateral(steering_tire_angle=0.05), longitudinal=Longitudinal(acceleration=0.3)
    )
    state, control = [], graph.publisher(Control, "/control/command/control_cmd")
    graph.node.create_subscription(
        Odometry,
        "/localization/kinematic_state",
        lambda odometry: (state.append(odometry), control.publish(command)),
        1,
    )

    def switch(message, condition):
        if lockstep:
            publishers[type(message)].publish(message)
            graph.until(condition)
        else:
            graph.send_until(publishers[type(message)], message, condition)

    graph.until(lambda: turn and hazard and actuation and actuation[-1].status.accel_status > 0)
    assert (turn[-1].report, hazard[-1].report) == (1, 1)
    for asked, shown in ((2, 2), (0, 1), (3, 3)):
        switch(TurnIndicatorsCommand(command=asked), lambda shown=shown: turn[-1].report == shown)
    switch(HazardLightsCommand(command=2), lambda: hazard[-1].report == 2)
    switch(Engage(engage=False), lambda: actuation[-1].status.brake_status > 0.99)
    assert actuation[-1].status.steer_status == approx(0.05, abs=0.01)
    graph.until(lambda: forward_speed(state) < 1e-3)
    switch(Engage(engage=True), lambda: forward_speed(state) > 0.1)


def test_in_lockstep_a_switch_that_follows_an_answer_acts_with_the_next(graph):
    graph.up("autoware", "--set", f"lockstep.timeout={LOCKSTEP_TIMEOUT}")
    hazard = graph.publisher(HazardLightsCommand, "/control/command/hazard_lights_cmd")
    control, reports = graph.publisher(Control, "/control/command/control_cmd"), []

    def answer(report):
        control.publish(Control())
        hazard.publish(HazardLightsCommand(command=2 if len(reports) % 3 == 0 else 1))
        reports.append(report.report)

    status = "/vehicle/status/hazard_lights_status"
    graph.node.create_subscription(HazardLightsReport, status, answer, 1)
    graph.until(lambda: len(reports) >= 302)
    assert reports[:302] == [1, 1, *[2, 1, 1] * 100]


def test_autoware(graph):
    graph.up("autoware", *FAST)
    kinds = {
        "velocity_status": VelocityReport,
        "steering_status": SteeringReport,
        "gear_status": GearReport,
        "control_mode": ControlModeReport,
    }
    velocity, steering, gear, mode = (
        graph.listen(kind, f"/vehicle/status/{name}") for name, kind in kinds.items()
    )
    state = graph.listen(Odometry, "/localization/kinematic_state")
    felt = graph.listen(AccelWithCovarianceStamped, "/localization/acceleration")
    imu, control = (
        graph.listen(Imu, "/sensing/imu/imu_data"),
        graph.publisher(Control, "/control/command/control_cmd"),
    )

    def command(acceleration):
        return Control(
            lateral=Lateral(steering_tire_angle=0.1),
            longitudinal=Longitudinal(acceleration=acceleration),
        )

    start = PoseWithCovarianceStamped()
    start.pose.pose.position.y = 7.0
    placer = graph.publisher(PoseWithCovarianceStamped, "/initialpose3d")
    graph.send_until(placer, start, lambda: state and state[-1].pose.pose.position.y == 7)
    selector = graph.publisher(GearCommand, "/control/command/gear_cmd")
    graph.send_until(selector, GearCommand(command=20), lambda: gear and gear[-1].report == 20)
    graph.drive_until(
        control, command(0.5), velocity, lambda: velocity[-1].longitudinal_velocity < -2
    )
    assert felt[-1].accel.accel.linear.x == approx(-0.5, abs=0.05)
    assert (steering[-1].steering_tire_angle, mode[-1].mode) == approx((0.1, 1))
    graph.drive_until(control, command(-1.0), state, lambda: forward_speed(state) > -0.01)
    stopped = graph.drive(control, command(-1.0), state, 2)
    later = graph.drive(control, command(-1.0), state, 2)
    assert later.pose.pose.position.x == approx(stopped.pose.pose.position.x, abs=1e-3)
    assert (later.header.frame_id, later.child_frame_id, imu[-1].header.frame_id) == (
        "map",
        "base_link",
        "base_link",
    )
    graph.set_state(PLAYING)
    assert edges(graph) == [{"base_link": "map"}, {}]

    assert graph.call(
        ControlModeCommand, "/control/control_mode_request", ControlModeCommand.Request(mode=4)
    ).success
    assert abs(graph.drive(control, command(1.0), state, 1).twist.twist.linear.x) < 1e-3
    assert mode[-1].mode == 4


def test_autowares_tracker_and_prediction_get_their_objects(graph):
    """Both subscribe reliably, with a depth of 1."""
    sensors = "[{type: objects}, {type: objects, topic: second, autoware_objects: tracked}]"
    actors = "[{name: bus, kind: bus, center: 0, start: {x: 30, y: 4}}]"
    graph.up("autoware", "--set", f"sensors={sensors}", "--set", f"actors={actors}")
    for kind, stage, frame in (
        (DetectedObjects, "detection", "base_link"),
        (TrackedObjects, "tracking", "map"),
    ):
        heard = graph.listen(kind, f"/perception/object_recognition/{stage}/objects", qos=1)
        message = graph.next(heard)
        (bus,) = message.objects
        position = bus.kinematics.pose_with_covariance.pose.position
        assert message.header.frame_id == frame
        assert (position.x, position.y) == approx((30, 4), abs=0.05)
        assert bus.classification[0].label == ObjectClassification.BUS
