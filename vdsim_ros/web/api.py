"""The REST API of the catalog and the scenes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from vdsim_ros.errors import NotFound, unknown
from vdsim_ros.sim.linkage.corner import Axle
from vdsim_ros.spec.catalog.editing import revision_of
from vdsim_ros.spec.catalog.index import Catalog, saved_scenes
from vdsim_ros.spec.catalog.managing import own_files
from vdsim_ros.spec.catalog.usage import Item
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.keys import VERSION
from vdsim_ros.spec.scene.terrain import RoadSurface
from vdsim_ros.spec.vehicle.kinematics import KINEMATICS
from vdsim_ros.web import library, store
from vdsim_ros.web.live import status
from vdsim_ros.web.session import OpenScene, WorkbenchSession, resolve

Json = dict[str, Any]
Rows = list[dict[str, str]]
Kind = Annotated[
    str | None,
    Query(alias="type", description="Only entries of this type, such as tire or blueprint."),
]
Words = Annotated[str, Query(alias="q", description="Words that must all occur in an entry.")]
REPLACES = "Whether to replace what you have stored under that name."
Replace = Annotated[bool, Query(description=REPLACES)]
_EXAMPLE = {"duration": 10, "fleet": [{"name": "ego", "blueprint": "sedan"}]}
_AS_WRITTEN = ("road", "actors", "events", "scenario")  # keys that the resolved scene has unchanged
_SCENE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            kind: {"schema": {"type": "object"}, "example": _EXAMPLE}
            for kind in ("application/json", "application/yaml")
        },
    }
}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Clone(_Body):
    """The body of a request to clone a part or a blueprint."""

    id: str = Field(description="The id of the copy.")
    replace: bool = Field(False, description=REPLACES)
    document: Json | None = Field(None, description="An edited document to save as the copy.")


class Edit(_Body):
    """The body of a request to change a part or a blueprint."""

    revision: str = Field(
        description="The revision that was read. If the file has changed since, the answer is 409."
    )
    changes: Json = Field(
        description="The keys to merge into the file; null restores a default.",
        examples=[{"body": {"lateral": {"D": 0.8}}}],
    )


class Save(_Body):
    """The body of a request to save a scene."""

    name: str | None = Field(
        None, description="The name to save under; the open scene's if left out."
    )
    scene: Json | None = Field(None, description="The scene to save; the open one if left out.")
    revision: str | None = Field(
        None, description="The revision of the saved scene that is to be replaced."
    )


_PerWheel = Annotated[list[FiniteFloat], Field(min_length=4, max_length=4)]


class VehicleCommand(_Body):
    """The body of a command to a vehicle. Each value holds until it is given again."""

    steer: FiniteFloat | None = Field(None, description="The steering angle in rad.")
    throttle: FiniteFloat | None = Field(None, description="The throttle, from 0 to 1.")
    brake: FiniteFloat | None = Field(None, description="The brake pedal, from 0 to 1.")
    gear: Literal[-1, 0, 1] | None = Field(None, description="Reverse, neutral or drive.")
    speed: FiniteFloat | None = Field(None, description="A speed to hold, in m/s.")
    yaw_rate: FiniteFloat | None = Field(None, description="A yaw rate at that speed, in rad/s.")
    wheel_torques: _PerWheel | None = Field(
        None, description="The motor torques of fl, fr, rl and rr, in N·m."
    )
    wheel_brakes: _PerWheel | None = Field(
        None, description="The brake torques of fl, fr, rl and rr, in N·m."
    )


async def _posted_scene(request: Request) -> Json:
    return store.read_document("scene", await request.body())


Posted = Annotated[Json, Depends(_posted_scene)]
catalog_routes = APIRouter(prefix="/api", tags=["catalog"])


@catalog_routes.get("/catalog")
def search_the_catalog(kind: Kind = None, words: Words = "") -> Rows:
    """List the blueprints, parts, scenes, maneuvers and tracks that match."""
    return library.search(kind, words)


@catalog_routes.get("/parts/registry")
@catalog_routes.get("/catalog/parts")
def list_parts(kind: Kind = None, words: Words = "") -> Rows:
    return library.search_parts(kind, words)


@catalog_routes.get("/catalog/parts/{id}")
def show_a_part(id: str) -> Json:
    """Return a part: `document` is its file as written, and `values` its resolved keys."""
    return library.describe(id, blueprint=False)


@catalog_routes.get("/catalog/blueprints/{id}")
def show_a_blueprint(id: str) -> Json:
    return library.describe(id, blueprint=True)


@catalog_routes.post("/catalog/blueprints/{id}/clone", status_code=201)
@catalog_routes.post("/catalog/parts/{id}/clone", status_code=201)
def clone(id: str, body: Clone) -> Json:
    """Copy a part or a blueprint into your own pack."""
    return library.describe(
        library.clone(id, body.id, replace=body.replace, document=body.document)
    )


@catalog_routes.patch("/catalog/blueprints/{id}")
@catalog_routes.patch("/catalog/parts/{id}")
def edit(id: str, body: Edit) -> Json:
    """Change a part or a blueprint, which must be in your own pack.

    `warnings` in the answer names each part, blueprint and saved scene that the change has broken.
    """
    broken = library.broken_by_changes(id, body.changes)
    library.edit(id, body.changes, body.revision)
    answer = library.describe(id)
    answer["warnings"] += [f"{user} no longer works: {error}" for user, error in broken.items()]
    return answer


@catalog_routes.post("/catalog/import", status_code=201)
def import_a_part(
    file: UploadFile, id: Annotated[str | None, Form()] = None, replace: Replace = False
) -> Json:
    """Import a part or a blueprint from YAML, or a tire from .tir, into your own pack."""
    content = file.file.read()
    return library.describe(library.upload(file.filename or "", content, id, replace=replace))


@catalog_routes.get("/suspension/list")
def list_kinematics_parts() -> Rows:
    return library.search(KINEMATICS)


@catalog_routes.get("/suspension/kc")
def sweep_a_suspension(
    id: Annotated[str, Query(description="A blueprint, or a kinematics part.")] = "sedan",
    vehicle: Annotated[str | None, Query(description="A blueprint to fit that part to.")] = None,
    axle: Axle | None = None,
) -> Json:
    """Return the columns of `vdsim kc`, under `front` and `rear`, or `corner` for a lone part."""
    return library.kc_sweeps(id, vehicle, axle)


def _saved(opened: OpenScene) -> Json:
    name, revision = opened.draft.name, opened.draft.revision
    path = str(store.scene_path(name))
    return {"name": name, "revision": revision, "file": path, "warnings": opened.warnings}


def scene_routes(session: WorkbenchSession) -> APIRouter:
    """Return the routes that list, open, change, save and play the session's scenes."""
    router = APIRouter(prefix="/api", tags=["scenes"])

    @router.get("/scenario/list")
    @router.get("/scene/list")
    def list_scenes() -> Rows:
        return library.search("scene")

    @router.get("/scene/{name}")
    def show_a_scene(name: str) -> Json:
        draft = store.open_draft(name)
        return {"name": name, "revision": draft.revision, "scene": draft.document}

    @router.post("/scene", status_code=201, openapi_extra=_SCENE_BODY)
    def import_a_scene(name: str, scene: Posted, replace: Replace = False) -> Json:
        """Check a scene, save it under a new name and open it."""
        revision = None
        if replace and name in saved_scenes():
            revision = revision_of(own_files(Item("scene", name), Catalog())[0])
        return _saved(session.save(name, scene, revision))

    @router.post("/scene/save")
    def save_a_scene(body: Save | None = None) -> Json:
        body = body or Save(name=None, scene=None, revision=None)
        return _saved(session.save(body.name or session.draft.name, body.scene, body.revision))

    @router.post("/files", status_code=201)
    def upload_a_file(file: UploadFile, replace: Replace = False) -> Json:
        """Store a file or a .zip archive. A scene names it by the `path` in the answer."""
        return {"path": store.add_file(file.filename or "", file.file.read(), replace)}

    @router.get("/simconfig")
    def show_the_open_scene() -> Json:
        return {"version": VERSION} | session.latest().document

    @router.post("/simconfig", openapi_extra=_SCENE_BODY)
    def replace_the_open_scene(scene: Posted) -> Json:
        """Replace the open scene's document, without saving it."""
        return {"version": VERSION} | session.change(scene).draft.document

    @router.get("/runconfig")
    def show_the_open_scene_resolved() -> Json:
        """Return the open scene with every part written out and the overrides applied."""
        scene = resolve((draft := session.latest()).document)
        terrain = scene.terrain.model_dump(exclude_none=True)
        if isinstance(scene.terrain, RoadSurface) and scene.terrain.road == scene.road:
            del terrain["road"]  # or the ground would stay behind when `road` is changed
        return {
            "version": VERSION,
            "name": draft.name,
            **scene.clock.model_dump(),
            "seed": scene.seed,
            "terrain": terrain,
            "vehicles": list(map(entry_of, scene.fleet)),
            "gui": scene.gui,
            **{key: draft.document[key] for key in _AS_WRITTEN if key in draft.document},
        }

    @router.post("/runconfig", openapi_extra=_SCENE_BODY)
    def change_the_open_scene_resolved(config: Posted) -> Json:
        """Change the open scene, in the form that GET gives. Scene keys left out are kept."""
        keys = {
            "fleet" if key == "vehicles" else key: config[key] for key in config if key != "name"
        }
        session.change(session.draft.document | keys)
        return show_the_open_scene_resolved()

    @router.post("/live/{action}", tags=["live"])
    def control_the_simulation(
        action: Literal["play", "pause", "reset", "pace"],
        factor: Annotated[
            float | None, Query(ge=0.01, le=10, description="Simulated seconds per wall second.")
        ] = None,
    ) -> Json:
        player = session.now.player
        if action == "reset":
            player.reset()
        if action in ("play", "reset"):
            player = session.player()
        player.factor = factor or player.factor
        if action in ("play", "pause"):
            getattr(player, action)()
        return status(player)

    @router.post("/live/command/{vehicle}", tags=["live"])
    def command_a_vehicle(vehicle: str, body: VehicleCommand) -> Json:
        """Command a vehicle that has no driver. `warnings` names each value that was clamped."""
        player, given = session.player(), body.model_dump(exclude_none=True)
        if vehicle not in player.simulation.cars:
            raise NotFound(f"vehicle: {unknown('vehicle', vehicle, player.simulation.cars)}")
        commands = {
            kind: each if isinstance(each, list) else [each] for kind, each in given.items()
        }
        return {"warnings": player.command(vehicle, commands)} | status(player)

    return router
