"""Saved methods."""

from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab import methods
from nanometrologia.lab.tables import SavedMethod
from nanometrologia.lab.text import Name
from nanometrologia.metrology import Method
from nanometrologia.web.api.routing import api_router
from nanometrologia.web.dependencies import Database, PathId

router = api_router("Methods")


class NamedMethod(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(examples=["Zeiss, 2026 certificate"])
    method: Method = Field(examples=[{"calibration_u_rel": 0.012}])


class MethodOut(NamedMethod):
    id: int

    @classmethod
    def of(cls, saved: SavedMethod) -> "MethodOut":
        return cls.model_validate(saved, from_attributes=True)


@router.get("/methods")
def list_methods(db: Database) -> list[MethodOut]:
    return [MethodOut.of(saved) for saved in methods.all_by_name(db)]


@router.get("/methods/default")
def default_method() -> Method:
    return Method()


@router.post("/methods", status_code=201)
def create_method(db: Database, body: NamedMethod) -> MethodOut:
    return MethodOut.of(methods.save(db, SavedMethod(), body.name, body.method))


@router.put("/methods/{method_id}")
def change_method(db: Database, method_id: PathId, body: NamedMethod) -> MethodOut:
    """No result moves: each sample has its own copy."""
    return MethodOut.of(methods.save(db, methods.find(db, method_id), body.name, body.method))


@router.delete("/methods/{method_id}", status_code=204)
def delete_method(db: Database, method_id: PathId) -> None:
    methods.delete(db, methods.find(db, method_id))
