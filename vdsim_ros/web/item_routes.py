"""The routes that remove and rename parts, blueprints, scenes and uploads, and list their users."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field

from vdsim_ros.errors import NotFound
from vdsim_ros.spec.catalog import managing
from vdsim_ros.spec.catalog.index import BLUEPRINT, type_of
from vdsim_ros.spec.catalog.usage import UPLOADS, Item, uploads, users_of
from vdsim_ros.web import library
from vdsim_ros.web.api import REPLACES, Json, Rows
from vdsim_ros.web.editing.drafts import check_not_drafted
from vdsim_ros.web.session import WorkbenchSession

Force = Annotated[bool, Query(description="Whether to remove it even if others use it.")]


class Rename(BaseModel):
    """The body of a request to rename something that is stored."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="The new id or name.")
    replace: bool = Field(False, description=REPLACES)


def _entry(identifier: str, blueprint: bool) -> Item:
    if blueprint != (type_of(identifier) == BLUEPRINT):
        raise NotFound(f"catalog: id: {identifier} is no {'blueprint' if blueprint else 'part'}")
    return Item("entry", identifier)


def _part(id: str) -> Item:
    return _entry(id, blueprint=False)


def _blueprint(id: str) -> Item:
    return _entry(id, blueprint=True)


def _left_out(pack: str, file: str) -> Item:
    return Item("entry", f"{pack}/{file}")


def _scene(name: str) -> Item:
    return Item("scene", name)


def _upload(name: str) -> Item:
    return Item("upload", UPLOADS + name)


_ITEMS: dict[str, Callable[..., Item]] = {
    "/catalog/parts/{id}": _part,
    "/catalog/blueprints/{id}": _blueprint,
    "/catalog/left-out/{pack}/{file:path}": _left_out,
    "/scene/{name}": _scene,
    "/files/{name}": _upload,
}


def _add_routes(
    router: APIRouter, route: str, item_of: Callable[..., Item], session: WorkbenchSession
) -> None:
    @router.get(f"{route}/users")
    def list_its_users(item: Annotated[Item, Depends(item_of)]) -> Rows:
        """List the parts, blueprints, saved scenes and uploads that name it."""
        return [asdict(each) for each in users_of(item)]

    @router.post(f"{route}/rename")
    def rename(item: Annotated[Item, Depends(item_of)], body: Rename) -> Json:
        """Rename it. `updated` in the answer lists the users whose files were changed with it."""
        new = managing.renamed(item, body.name)
        if new != item and not body.replace:
            check_not_drafted(new)
        updated = managing.rename(item, new.name, body.replace)
        session.follow(item, new.name)
        return {"name": new.name, "updated": [asdict(each) for each in updated]}

    @router.delete(route, status_code=204)
    def remove(item: Annotated[Item, Depends(item_of)], force: Force = False) -> None:
        """Delete it. If others use it, the answer is 409 and names them."""
        managing.remove(item, force)
        session.follow(item, None)


def item_routes(session: WorkbenchSession) -> APIRouter:
    """Return the same three routes for each kind of stored item, and those that list items."""
    router = APIRouter(prefix="/api", tags=["stored items"])

    @router.get("/files")
    def list_uploads() -> list[Json]:
        """List the uploaded files and folders, each with the `path` that a scene names it by."""
        return [{"path": name, "folder": path.is_dir()} for name, path in uploads().items()]

    @router.get("/catalog/left-out")
    def list_files_left_out() -> Rows:
        """List the packs' files that have no valid id, or the id of another file."""
        return [{"name": item.name, "warning": why} for item, why in library.left_out().items()]

    for route, item_of in _ITEMS.items():
        _add_routes(router, route, item_of, session)
    return router
