"""The database's tables. A change here needs a migration.

No id is ever used twice, so caches, folders and queued jobs can refer to rows by id.
"""

from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    String,
    TypeDecorator,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from nanometrologia.micrograph.model import Area, Scale
from nanometrologia.particles import Unlikeness

Role = Literal["viewer", "analyst", "approver", "admin"]
CredentialKind = Literal["token", "session", "link", "single_use_link", "invitation"]
ImageStatus = Literal["queued", "outlining", "refining", "done", "failed", "cancelled", "refused"]
UNFINISHED: tuple[ImageStatus, ...] = ("queued", "outlining", "refining")
TuningStatus = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED_TUNINGS: tuple[TuningStatus, ...] = ("queued", "running")
MAX_ID = 2**31 - 1

_NEW_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, which SQLite cannot keep."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[str]: JSON,
        list[int]: JSON,
        Role: String,
        CredentialKind: String,
        ImageStatus: String,
        TuningStatus: String,
        Unlikeness: String,
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now)


class User(Row):
    __tablename__ = "users"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    """In one case."""
    role: Mapped[Role]
    active: Mapped[bool] = mapped_column(default=True)
    password_hash: Mapped[str | None]


class Credential(Row):
    """A secret that stands for a user. Only its digest is kept."""

    __tablename__ = "credentials"
    __table_args__ = (_NEW_IDS,)

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    kind: Mapped[CredentialKind]
    label: Mapped[str]
    """What a token is for, or the address that a session was started from."""
    digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SignInAttempt(Row):
    """A recent password that was wrong, or is still being checked."""

    __tablename__ = "sign_in_attempts"
    __table_args__ = (_NEW_IDS,)

    name_digest: Mapped[str] = mapped_column(index=True)


class Worker(Row):
    __tablename__ = "workers"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str] = mapped_column(unique=True)
    """New at each start."""
    seen_at_s: Mapped[float]
    trains: Mapped[bool] = mapped_column(server_default=false())
    """It takes fine-tunings, and no analyses."""


class Pack(Row):
    """A model pack that was added to the installation. Its files are in the data folder, and never change."""

    __tablename__ = "packs"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str]
    checksum: Mapped[str] = mapped_column(unique=True)
    files: Mapped[dict[str, Any]]
    """By name, the checksum of each."""
    report: Mapped[dict[str, Any] | None]
    """What its fine-tuning scored, before and after."""
    created_by: Mapped[str]
    chosen: Mapped[bool] = mapped_column(default=False)
    """New analyses use it. While none is chosen, they use the installation's own."""


class Tuning(Row):
    """A fine-tuning that someone asked for."""

    __tablename__ = "tunings"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str]
    created_by: Mapped[str]
    image_ids: Mapped[list[int]]
    minutes: Mapped[float]
    base_id: Mapped[int | None] = mapped_column(ForeignKey("packs.id", ondelete="SET NULL"))
    """None for the installation's own pack."""
    base_name: Mapped[str]
    status: Mapped[TuningStatus] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0)
    stage: Mapped[str] = mapped_column(default="")
    error: Mapped[str | None]
    worker: Mapped[str | None]
    """The trainer that is on it now. Only that one can report on it."""
    worker_losses: Mapped[int] = mapped_column(default=0)
    pack_id: Mapped[int | None] = mapped_column(ForeignKey("packs.id", ondelete="SET NULL"))


class SavedMethod(Row):
    __tablename__ = "methods"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str] = mapped_column(unique=True)
    method: Mapped[dict[str, Any]]


class Sample(Row):
    __tablename__ = "samples"
    __table_args__ = (_NEW_IDS,)

    name: Mapped[str]
    lot: Mapped[str] = mapped_column(default="")
    notes: Mapped[str] = mapped_column(default="")
    search_text: Mapped[str]
    """Name, lot and notes in one case: SQLite ignores case only in ASCII."""
    archived: Mapped[bool] = mapped_column(default=False)
    creator_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    method: Mapped[dict[str, Any]]
    """Its own copy, so that changing a saved method moves no result."""
    method_name: Mapped[str] = mapped_column(default="")
    revision: Mapped[int] = mapped_column(default=0)
    """Grows with every change that could show in the report."""
    changed_at: Mapped[datetime] = mapped_column(default=now)
    headline: Mapped[dict[str, Any] | None]
    """The last one computed, so that a list of samples computes none."""
    headline_revision: Mapped[int] = mapped_column(default=-1)
    headline_release: Mapped[str] = mapped_column(default="")
    approval_count: Mapped[int] = mapped_column(default=0)
    approved_revision: Mapped[int | None]
    """`revision` at the last approval."""

    creator: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    @property
    def approved(self) -> bool:
        return self.approved_revision == self.revision


class Approval(Row):
    """A frozen revision of a sample's result."""

    __tablename__ = "approvals"
    __table_args__ = (UniqueConstraint("sample_id", "number"), _NEW_IDS)

    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id", ondelete="CASCADE"))
    number: Mapped[int]
    sample_revision: Mapped[int]
    approver: Mapped[str]
    comment: Mapped[str]
    release: Mapped[str]
    headline: Mapped[dict[str, Any]]
    image_ids: Mapped[list[int]]
    files: Mapped[dict[str, Any]]
    """By name, the checksum under which each is kept among the sample's originals."""


class Event(Row):
    """One line of the audit trail. It has the names as they were then, and outlives what it is about."""

    __tablename__ = "events"
    __table_args__ = (Index(None, "sample_id", "id"), _NEW_IDS)

    author: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]
    sample_id: Mapped[int | None] = mapped_column(ForeignKey("samples.id", ondelete="SET NULL"))
    sample_name: Mapped[str | None]
    image_name: Mapped[str | None]


class SideFile(Row):
    """A `.txt` or `.hdr` file that may hold an image's scale."""

    __tablename__ = "side_files"
    __table_args__ = (_NEW_IDS,)

    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id", ondelete="CASCADE"), index=True)
    folder: Mapped[str]
    name: Mapped[str]
    checksum: Mapped[str]
    image_checksum: Mapped[str | None]
    """The image file that it was uploaded with, if any."""
    content: Mapped[bytes] = mapped_column(deferred=True)


class Image(Row):
    """One measured page of an uploaded file, or a file that was refused."""

    __tablename__ = "images"
    __table_args__ = (UniqueConstraint("sample_id", "checksum", "page"), _NEW_IDS)

    sample_id: Mapped[int] = mapped_column(ForeignKey("samples.id", ondelete="CASCADE"))
    folder: Mapped[str]
    file_name: Mapped[str]
    name: Mapped[str]
    checksum: Mapped[str]
    page: Mapped[int | None]
    """None for a refused file."""
    duplicate_names: Mapped[list[str]] = mapped_column(default=list)
    """Other names under which the same file was uploaded."""

    # What the file and its side files say.
    width: Mapped[int] = mapped_column(default=0)
    height: Mapped[int] = mapped_column(default=0)
    stated_scale: Mapped[dict[str, Any] | None]
    stated_area: Mapped[dict[str, Any] | None]
    doubt: Mapped[str | None]
    instrument: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notes: Mapped[list[str]] = mapped_column(default=list)
    side_files: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """By name, the checksum of each that it was read with; None where it is unclear which of several is meant."""
    thumbnail: Mapped[bytes | None] = mapped_column(deferred=True)

    # What people say.
    corrected_scale: Mapped[dict[str, Any] | None]
    corrected_area: Mapped[dict[str, Any] | None]
    imported_outlines: Mapped[bytes | None] = mapped_column(deferred=True)
    imported_from: Mapped[str | None]
    accepted_by: Mapped[str | None]
    """Who lets it count although it is `unlike`."""
    reviewed_by: Mapped[str | None]
    """Who vouches for all of its outlines and classes."""

    # The analysis.
    status: Mapped[ImageStatus] = mapped_column(index=True)
    error: Mapped[str | None]
    run: Mapped[int] = mapped_column(default=0)
    """Counts the analyses asked for. Only a job of the latest can publish."""
    worker: Mapped[str | None]
    """The worker that is on it now."""
    worker_deaths: Mapped[int] = mapped_column(default=0)
    worker_losses: Mapped[int] = mapped_column(default=0)
    """How often a worker went silent on it, supervisor and all."""

    # The particles.
    revision: Mapped[int] = mapped_column(default=0)
    """Grows by one with each pass that is published and each entry of the edit log."""
    outlined_revision: Mapped[int] = mapped_column(default=0)
    """The revision at which the present outlines came; 0 while there are none."""
    output_revision: Mapped[int] = mapped_column(default=0)
    """The revision at which either pass last published."""
    outlines_outdated: Mapped[bool] = mapped_column(default=False)
    """They were made for another area or from another source, and must not go into a result."""
    particle_count: Mapped[int] = mapped_column(default=0)
    excluded: Mapped[bool] = mapped_column(default=False)
    model_name: Mapped[str | None]
    model_checksum: Mapped[str | None]
    """Of the pack that made the present outlines, as in their `Output`."""
    unlike: Mapped[Unlikeness | None]
    """Why that pack's first pass found the image unlike the training data."""

    sample: Mapped[Sample] = relationship()

    @property
    def scale(self) -> Scale | None:
        fields = self.corrected_scale or self.stated_scale
        return Scale(**fields) if fields else None

    @property
    def area(self) -> Area | None:
        fields = self.corrected_area or self.stated_area
        return Area(**fields) if fields else None

    @property
    def has_outlines(self) -> bool:
        return self.outlined_revision > 0

    @property
    def held_out(self) -> bool:
        """It waits for a person to accept or exclude it."""
        return bool(self.unlike and not self.accepted_by and not self.excluded)

    @property
    def needs_scale(self) -> bool:
        return self.status != "refused" and self.scale is None


class Output(Row):
    """What one analysis found. Its second pass adds to it; neither an edit nor a later analysis changes it."""

    __tablename__ = "outputs"
    __table_args__ = (UniqueConstraint("image_id", "revision"), _NEW_IDS)

    image_id: Mapped[int] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"))
    revision: Mapped[int]
    model_name: Mapped[str]
    model_checksum: Mapped[str]
    validation: Mapped[dict[str, Any]]
    """The model pack's, kept so that a later pack moves no result."""
    particles: Mapped[bytes] = mapped_column(deferred=True)
    measured: Mapped[bytes | None] = mapped_column(deferred=True)
    """Their `ParticleTable`, for pixels whose height over width is `measured_aspect`. It only saves time."""
    measured_aspect: Mapped[float | None]


class Edit(Row):
    """One entry of an image's log. Entries are only ever added: undoing an edit is an entry too."""

    __tablename__ = "edits"
    __table_args__ = (UniqueConstraint("image_id", "revision"), UniqueConstraint("image_id", "key"), _NEW_IDS)

    image_id: Mapped[int] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"))
    revision: Mapped[int]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """None for an entry made on another installation."""
    author: Mapped[str]
    key: Mapped[str | None]
    kind: Mapped[str]
    request: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    change: Mapped[dict[str, Any]]
    drawn: Mapped[bytes | None] = mapped_column(deferred=True)
    """The particles whose outlines this edit made."""
