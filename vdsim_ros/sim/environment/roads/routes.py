"""Routes on a road map. A route is a list of lanes, each a successor or a neighbour of the last."""

import heapq
from collections.abc import Iterator, Sequence

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.road_map import NO_LANE
from vdsim_ros.sim.environment.roads.network import RoadNetwork
from vdsim_ros.spec.scene.road import Waypoint

LONGEST_CHAIN = 100_000.0
"""A vehicle without a route gets at most so many metres of its lane and those that follow it."""
_LONGEST_REPEATING = 20_000.0  # m, of a chain that ends in a loop but does not begin in it
_CHANGE_COST, _CHANGE_COST_TIMES_LENGTH = 20.0, 1000.0  # m and m²; a long lane is a better place


def _ways_on(network: RoadNetwork, index: int, may_change: bool) -> Iterator[tuple[int, float]]:
    """Yield each lane to which a route can go from another, and the cost in metres."""
    lane, line = network.lanes[index], network.lines[index]
    length = float(line["length"])
    for successor in lane.successors:
        if network.lanes[successor].drivable or not lane.drivable:
            yield successor, length
    for neighbour in (int(line["left"]), int(line["right"])):
        if may_change and neighbour != NO_LANE and network.lanes[neighbour].drivable:
            yield neighbour, _CHANGE_COST + _CHANGE_COST_TIMES_LENGTH / max(length, 1.0)


def _through_road(network: RoadNetwork, route: list[int]) -> list[int]:
    """Return a route that goes on through the remaining lane sections of its last road."""
    lanes = network.lanes
    while not network.of_lanelets and (onward := int(network.lines["next"][route[-1]])) != NO_LANE:
        last, following = lanes[route[-1]], lanes[onward]
        if following.road != last.road or abs(following.s[0] - last.s[-1]) > 1.0:
            break
        route = [*route, onward]
    return route


def is_driven(network: RoadNetwork, route: Sequence[int]) -> list[bool]:
    """Tell for each lane of a route whether it is driven to its end, or left for a neighbour."""
    left, right = network.lines["left"], network.lines["right"]
    pairs = zip(route, [*route[1:], None], strict=True)
    return [following not in (left[lane], right[lane]) for lane, following in pairs]


def lanes_of_waypoints(network: RoadNetwork, waypoints: Sequence[Waypoint]) -> list[set[int]]:
    """Return the lanes that each waypoint names."""
    return [set(network.lanes_of(str(each.map_id), each.lane)) for each in waypoints]


def waypoints_ahead(
    network: RoadNetwork, route: Sequence[int], waypoints: Sequence[Waypoint], lane: int, step: int
) -> tuple[Waypoint, ...]:
    """Return the waypoints that a route has left after `lane`, which it has from `step` on."""
    if lane not in route[step:]:
        return ()
    wanted, passed = lanes_of_waypoints(network, waypoints), 0
    for each in route[: route.index(lane, step) + 1]:
        passed += passed < len(wanted) and each in wanted[passed]
    return tuple(waypoints[passed:])


def find_route(
    network: RoadNetwork, start: int, waypoints: Sequence[Waypoint], keeps_lane: bool = False
) -> list[int]:
    """Return the shortest route from a lane past the waypoints in order, by Dijkstra's method.

    It ends where the last waypoint's road or lanelet does. With `keeps_lane`, it does not move to a
    neighbour of its first lane.
    """
    wanted = lanes_of_waypoints(network, waypoints)
    State = tuple[int, int]  # a lane, and the number of waypoints that have been passed

    def entering(lane: int, passed: int) -> State:
        return lane, passed + (lane in wanted[passed])

    before: dict[State, State | None] = {}
    queue: list[tuple[float, int, State, State | None]] = [(0.0, 0, entering(start, 0), None)]
    pushed = 0
    while queue:
        cost, _, state, parent = heapq.heappop(queue)
        if state in before:
            continue
        before[state] = parent
        if state[1] == len(wanted):
            route, last = [state[0]], parent
            while last is not None:
                route.append(last[0])
                last = before[last]
            return _through_road(network, route[::-1])
        for lane, step in _ways_on(network, state[0], not (keeps_lane and parent is None)):
            pushed += 1
            heapq.heappush(queue, (cost + step, pushed, entering(lane, state[1]), state))
    passed = max(state[1] for state in before)
    origin = network.lanes[start].name if passed == 0 else _name(network, waypoints[passed - 1])
    raise InputError(f"there is no way from {origin} to {_name(network, waypoints[passed])}")


def _name(network: RoadNetwork, waypoint: Waypoint) -> str:
    lane = "" if waypoint.lane is None else f", lane {waypoint.lane}"
    return f"{'lanelet' if network.of_lanelets else 'road'} {waypoint.map_id}{lane}"


def lane_chain(network: RoadNetwork, start: int) -> tuple[list[int], bool]:
    """Return a lane with those that follow it by default, and whether they close into a circuit."""
    chain, seen, length = [start], {start}, 0.0
    while (following := int(network.lines["next"][chain[-1]])) != NO_LANE:
        if following == start:
            return chain, True
        length += float(network.lines["length"][chain[-1]])
        if length > (_LONGEST_REPEATING if following in seen else LONGEST_CHAIN):
            break
        chain.append(following)
        seen.add(following)
    return chain, False
