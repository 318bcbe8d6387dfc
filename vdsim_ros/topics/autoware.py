"""The status and localization topics that Autoware expects from a vehicle."""

from collections.abc import Callable

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import acceleration_at, base_offset
from vdsim_ros.topics import graph
from vdsim_ros.topics.encoding import Encoder, Message, Template, encode, odometry, time_of
from vdsim_ros.topics.graph import MAP, Topic
from vdsim_ros.topics.profiles.autoware import (
    AUTONOMOUS,
    DRIVE,
    LEFT,
    MANUAL,
    NEUTRAL,
    OFF,
    ON,
    PARK,
    REVERSE,
    RIGHT,
)
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.wiring import RosNames


def autoware_streams(car: Car, wiring: RosNames) -> dict[Topic, Encoder]:
    """Return an encoder for each Autoware topic that the vehicle publishes at every tick.

    The encoders take the array that `slots.VehicleValues` returns.
    """
    command = car.command

    def velocity(outputs: Outputs, stamp: Message) -> Message:
        speeds = {"longitudinal_velocity": outputs.body.vx, "lateral_velocity": outputs.body.vy}
        return {"header": base_header(stamp), "heading_rate": outputs.body.yaw_rate, **speeds}

    def acceleration(outputs: Outputs, stamp: Message) -> Message:
        linear = acceleration_at(car, base_offset(car))
        angular = outputs.frames.angular_acceleration[:3]
        return {
            "header": base_header(stamp),
            "accel": {"accel": {"linear": xyz(*linear), "angular": xyz(*angular)}},
        }

    def gear(outputs: Outputs, stamp: Message) -> Message:
        selected = (REVERSE, NEUTRAL, DRIVE)[int(command.selector) + 1]
        return {"stamp": stamp, "report": PARK if command.parked else selected}

    def actuation(outputs: Outputs, stamp: Message) -> Message:
        pedals = {"accel_status": outputs.body.throttle, "brake_status": outputs.body.brake}
        return {
            "header": base_header(stamp),
            "status": {"steer_status": outputs.body.steer, **pedals},
        }

    def base_header(stamp: Message) -> Message:
        return {"stamp": stamp, "frame_id": wiring.base}

    builders: dict[Topic, Callable[[Outputs, Message], Message]] = {
        graph.VELOCITY_STATUS: velocity,
        graph.STEERING_STATUS: lambda outputs, stamp: {
            "stamp": stamp,
            "steering_tire_angle": outputs.body.steer,
        },
        graph.GEAR_STATUS: gear,
        graph.CONTROL_MODE: lambda _, stamp: {
            "stamp": stamp,
            "mode": MANUAL if command.manual else AUTONOMOUS,
        },
        graph.TURN_INDICATORS_STATUS: lambda _, stamp: {
            "stamp": stamp,
            "report": (RIGHT, OFF, LEFT)[command.turn_indicators + 1],
        },
        graph.HAZARD_LIGHTS_STATUS: lambda _, stamp: {
            "stamp": stamp,
            "report": ON if command.hazard_lights else OFF,
        },
        graph.ACTUATION_STATUS: actuation,
        graph.ACCELERATION: acceleration,
    }

    def encoder(topic: Topic) -> Encoder:
        def encoded(values: Doubles, stamp: int) -> bytes:
            return encode(topic.type, builders[topic](Outputs(values), time_of(stamp)))

        return encoded

    streams = {topic: encoder(topic) for topic in builders}
    if wiring.drifts:  # the user's localization publishes the acceleration and the kinematic state
        del streams[graph.ACCELERATION]
        return streams
    state = Template(graph.ODOM.type, odometry(MAP, wiring.base, *Slots().motion()))
    return streams | {graph.KINEMATIC_STATE: state.fill}
