"""The world's process: its node, its services, its own vehicles and the loop."""

from collections.abc import Callable
from contextlib import ExitStack

from rclpy.node import Node

from vdsim_ros.ros.bags.handover import await_controllers
from vdsim_ros.ros.bags.topic_recorder import TopicRecorder
from vdsim_ros.ros.loop.world_loop import QUITTING, WorldLoop
from vdsim_ros.ros.middleware import Services, freeze_heap
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.node_manager import NodeManager
from vdsim_ros.ros.nodes.world_node import WorldNode
from vdsim_ros.ros.services.entities import Entities
from vdsim_ros.ros.services.world_inputs import offer_faults, offer_initial_poses, offer_mu_scale
from vdsim_ros.ros.startup.discovery import dds_profile
from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.ros.startup.requested import note_interrupt
from vdsim_ros.ros.startup.ros_setup import is_available
from vdsim_ros.ros.startup.user_process import UserProcess
from vdsim_ros.ros.stop import Stop
from vdsim_ros.runs.run import Run
from vdsim_ros.runs.ticks import TickLog
from vdsim_ros.sim.actions import SetActive
from vdsim_ros.topics.graph import WORLD
from vdsim_ros.topics.processes import find_process
from vdsim_ros.topics.wiring import burst_bytes


def run_fleet(
    run: Run,
    request: Request,
    show: Callable[[], None],
    stop: Stop,
    user_process: UserProcess | None = None,
) -> None:
    """Start the world's nodes and services, and run its loop. `show` is called after each tick.

    The request's command is started last, unless it is the `user_process` that runs already.
    """
    world, scene = run.world, run.world.scene
    with ExitStack() as stack:
        with dds_profile(request.unattended, burst_bytes(scene.fleet)):
            node = WorldNode(world.environment, list(world.cars.values()))
        stack.callback(node.destroy_node)
        fleet = LocalFleet(node, scene.lockstep is not None)
        fleet.world = world
        node_manager = NodeManager(fleet)
        stack.callback(node_manager.close)
        factor = request.realtime_factor
        if factor is None:
            factor = 0.0 if fleet.lockstep else 1.0  # lockstep is unpaced by default
        loop = WorldLoop(node, fleet, factor, stop, request.unattended)
        for name in list(world.cars):
            world.apply(SetActive(name, False))
        own = [car for car in world.cars.values() if car.name not in loop.remote_fleet.homes]
        node_manager.open_scene(own, request, lambda: stop.asked)

        entities = Entities(loop, node_manager)
        stepper = Node("_stepper", namespace=rooted(WORLD))  # this has the service step_simulation
        stack.callback(stepper.destroy_node)
        freeze_heap()
        for services in (node_manager.services, Services(node), Services(stepper)):
            stack.enter_context(services)
        stack.callback(loop.close)
        workers = loop.remote_fleet.workers
        workers.pids = {name: find_process([*request.arguments, name]) for name in workers.names}
        loop.remote_fleet.gather()
        # These wait for the loop, on the thread that a starting worker asks for the terrain.
        offer_mu_scale(node, entities)
        offer_faults(node, entities)
        offer_initial_poses(node, entities)
        if is_available("simulation_interfaces"):
            from vdsim_ros.ros.services.simulation_services import SimulationServices

            SimulationServices(node, stepper, loop, entities)
        if stop.asked:
            note_interrupt(run, request, stop)
        else:
            _run_loop(loop, run, request, show, stack, node, stop, user_process)


def _run_loop(
    loop: WorldLoop,
    run: Run,
    request: Request,
    show: Callable[[], None],
    stack: ExitStack,
    node: Node,
    stop: Stop,
    user_process: UserProcess | None,
) -> None:
    """Run the loop with the logs, the bag and the user's command, and note how it ended."""
    log = stack.enter_context(TickLog(run))
    open_ended = run.world.scene.clock.duration is None
    topic_recorder = (
        TopicRecorder(run.world, run.recorder, request.record_topics) if run.recorder else None
    )
    if run.recorder and topic_recorder:
        stack.callback(topic_recorder.close)
        loop.observers.append(run.recorder.observe)
    run.judge.has_controller = bool(request.command or run.world.scene.lockstep)
    run.judge.needs_commands |= request.unattended
    run.judge.is_unattended = request.unattended
    if request.command and not user_process:
        user_process = UserProcess(request.command)

    def end_command(failure: object, *_: object) -> None:
        if user_process:
            cut_short = bool(failure or run.error or run.interrupted)
            outcome = user_process.end(
                run.world.time, cut_short, request.unattended and not loop.over
            )
            if not run.may_be_interrupted:
                run.judge.others.append(outcome)

    stack.push(end_command)

    def observe(stamp: int, published: bool) -> None:
        log.add()
        show()

    def go_on() -> bool:
        log.flush_if_due()
        if topic_recorder:
            topic_recorder.poll()
        status = user_process.status if user_process else None
        if status or (status == 0 and request.unattended):  # the user's command has failed
            return False
        return not (open_ended and (log.decided or status == 0))

    loop.observers.append(observe)
    if request.replay and not loop.fleet.lockstep:
        await_controllers(node, loop.fleet, lambda: go_on() and not stop.asked)
    loop.run(go_on)
    if stop.asked and not loop.over:
        note_interrupt(run, request, stop)
    elif loop.state == QUITTING and (not open_ended or run.judge.awaits_ending):
        run.interrupted = True
    problems = list(loop.remote_fleet.problems)
    if request.unattended and loop.state == QUITTING and not loop.over:
        problems.append(f"the simulation was told to quit at t = {run.world.time:g} s")
    run.error = "; ".join(problems) or None
