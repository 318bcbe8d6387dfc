"""What Autoware expects of a vehicle and of its localization."""

from collections.abc import Callable

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.sim.sensors.model import acceleration_at, base_offset
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics import graph
from vdsim_ros.topics.commands import (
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
from vdsim_ros.topics.encoding import Encoder, Message, Template, encode, odometry, time_of, xyz
from vdsim_ros.topics.graph import MAP, Topic
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.wiring import RosNames


def autoware_streams(car: Car, wiring: RosNames) -> dict[Topic, Encoder]:
    command = car.command

    def velocity(now: Outputs, stamp: Message) -> Message:
        speeds = {"longitudinal_velocity": now.body.vx, "lateral_velocity": now.body.vy}
        return {"header": at_base(stamp), "heading_rate": now.body.yaw_rate, **speeds}

    def acceleration(now: Outputs, stamp: Message) -> Message:
        linear, angular = (
            acceleration_at(car, base_offset(car)),
            now.frames.angular_acceleration[:3],
        )
        return {
            "header": at_base(stamp),
            "accel": {"accel": {"linear": xyz(*linear), "angular": xyz(*angular)}},
        }

    def gear(now: Outputs, stamp: Message) -> Message:
        selected = (REVERSE, NEUTRAL, DRIVE)[int(command.selector) + 1]
        return {"stamp": stamp, "report": PARK if command.parked else selected}

    def actuation(now: Outputs, stamp: Message) -> Message:
        pedals = {"accel_status": now.body.throttle, "brake_status": now.body.brake}
        return {"header": at_base(stamp), "status": {"steer_status": now.body.steer, **pedals}}

    def at_base(stamp: Message) -> Message:
        return {"stamp": stamp, "frame_id": wiring.base}

    builders: dict[Topic, Callable[[Outputs, Message], Message]] = {
        graph.VELOCITY_STATUS: velocity,
        graph.STEERING_STATUS: lambda now, at: {"stamp": at, "steering_tire_angle": now.body.steer},
        graph.GEAR_STATUS: gear,
        graph.CONTROL_MODE: lambda _, at: {
            "stamp": at,
            "mode": MANUAL if command.manual else AUTONOMOUS,
        },
        graph.TURN_INDICATORS_STATUS: lambda _, at: {
            "stamp": at,
            "report": (RIGHT, OFF, LEFT)[command.turn_indicators + 1],
        },
        graph.HAZARD_LIGHTS_STATUS: lambda _, at: {
            "stamp": at,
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
    if wiring.drifts:  # the user's own localization has these two
        del streams[graph.ACCELERATION]
        return streams
    state = Template(graph.ODOM.type, odometry(MAP, wiring.base, *Slots().motion()))
    return streams | {graph.KINEMATIC_STATE: state.fill}
