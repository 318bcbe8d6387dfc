"""Hundreds of these cases drive on the same few meshes, so each mesh is indexed only once."""

from pathlib import Path

import pytest

from vdsim_ros.sim.environment import environment
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.terrain import CrgFile, MeshFile


@pytest.fixture(scope="module")
def built_terrains():
    return {}


@pytest.fixture(autouse=True)
def shared_meshes(built_terrains, monkeypatch):
    """Let scenes share a terrain whose keys and file content are the same, as vehicles do."""

    def terrain_for(spec):
        if not isinstance(spec, CrgFile | MeshFile):
            return Terrain(spec)
        key = spec.model_dump_json(exclude={"file"}), Path(spec.file).read_bytes()
        if key not in built_terrains:
            built_terrains[key] = Terrain(spec)
        return built_terrains[key]

    monkeypatch.setattr(environment, "Terrain", terrain_for)
