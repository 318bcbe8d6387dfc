import pytest
from fastapi.testclient import TestClient

from vdsim_ros.web.server import api
from vdsim_ros.web.session import WorkbenchSession
from vdsim_ros.web.store import open_draft


@pytest.fixture
def session():
    session = WorkbenchSession(open_draft("single_vehicle"))
    yield session
    session.now.player.pause()


@pytest.fixture
def client(session):
    return TestClient(api(session), base_url="http://localhost:8080")
