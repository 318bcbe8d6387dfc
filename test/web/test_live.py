import time

import pytest

from vdsim_ros import Simulation
from vdsim_ros.web import drawing
from vdsim_ros.web.store import open_draft

FRAMES = "ws://localhost:8080/api/live/frames"


def until(client, condition):
    deadline = time.monotonic() + 60
    while not condition(state := client.get("/api/live").json()):
        assert time.monotonic() < deadline, state
        time.sleep(0.01)
    return state


def test_playing_gives_the_numbers_of_a_batch_run_and_stops_at_the_end(client):
    ego = {"name": "ego", "blueprint": "sedan", "driver": {"throttle": 1, "steer": 0.1}}
    client.post("/api/simconfig", json=(scene := {"duration": 2, "fleet": [ego]}))
    client.post("/api/live/play?factor=10")
    state = until(client, lambda state: not state["playing"])
    (batch := Simulation(scene)).advance(2)
    assert state["vehicles"]["ego"] == batch.state("ego")
    assert client.post("/api/live/reset").json()["time"] == 0


def test_keys_drive_and_reverse_and_a_closed_page_lets_go(client):
    def ego(condition):
        return until(client, lambda state: condition(state["vehicles"]["ego"]))

    client.post("/api/live/play?factor=10")
    with client.websocket_connect(FRAMES) as socket:
        for nonsense in ("{", "[]", '{"vehicle": "nobody", "keys": []}'):
            socket.send_text(nonsense)
        socket.send_json({"vehicle": "ego", "keys": ["forward", "left"]})
        ego(lambda now: now["vx"] > 3 and now["yaw_rate"] > 0.1)
        socket.send_json({"vehicle": "ego", "keys": ["back"]})
        ego(lambda now: now["vx"] < -1 and now["gear"] == -1 and now["throttle"] > 0.9)
    ego(lambda now: now["throttle"] < 0.01)
    paused = client.post("/api/live/pause").json()
    assert not paused["playing"] and client.get("/api/live").json()["time"] == paused["time"]


def test_a_frame_holds_the_pose_and_the_wheel_loads(client):
    ego = {"name": "ego", "blueprint": "sedan", "start": {"x": 7, "y": -2}}
    client.post("/api/simconfig", json={"fleet": [ego]})
    with client.websocket_connect(FRAMES) as socket:
        told = socket.receive_json() | socket.receive_json() | socket.receive_json()
    row = iter(told["frame"]["rows"][0])
    fields = {name: [next(row) for _ in range(length)] for name, length in told["layout"].items()}
    assert (fields["position"], fields["orientation"]) == ([7, -2, 0], [0, 0, 0, 1])
    assert sum(fields["force"][2::3]) == pytest.approx(1500 * 9.81)


def test_a_maps_walls_cover_its_occupied_cells():
    simulation = Simulation(open_draft("nav2").document)
    obstacles = simulation.environment.obstacles
    boxes = drawing.scenery(simulation.environment, simulation.active)["boxes"]
    area = (obstacles.occupancy == 100).sum() * obstacles.spec.map.resolution**2
    assert sum(box[4] * box[5] for box in boxes) == pytest.approx(area) != 0
