"""Model packs and their fine-tuning, images unlike the training data, and reviewed ones."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "packs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("checksum", sa.String(), nullable=False),
        sa.Column("files", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_by", sa.String(), nullable=False),
        sa.Column("chosen", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_packs")),
        sa.UniqueConstraint("checksum", name=op.f("uq_packs_checksum")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tunings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_by", sa.String(), nullable=False),
        sa.Column("image_ids", sa.JSON(), nullable=False),
        sa.Column("minutes", sa.Double(), nullable=False),
        sa.Column("base_id", sa.Integer(), nullable=True),
        sa.Column("base_name", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("worker", sa.String(), nullable=True),
        sa.Column("worker_losses", sa.Integer(), nullable=False),
        sa.Column("pack_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["base_id"], ["packs.id"], name=op.f("fk_tunings_base_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["pack_id"], ["packs.id"], name=op.f("fk_tunings_pack_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tunings")),
        sqlite_autoincrement=True,
    )
    op.add_column("workers", sa.Column("trains", sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("model_name", "model_checksum", "unlike", "accepted_by", "reviewed_by"):
        op.add_column("images", sa.Column(name, sa.String(), nullable=True))
    present = "FROM outputs WHERE outputs.image_id = images.id AND outputs.revision = images.outlined_revision"
    op.execute(
        f"UPDATE images SET model_name = (SELECT outputs.model_name {present}), "
        f"model_checksum = (SELECT outputs.model_checksum {present})"
    )
    # These only save time, and lack the columns for silica and whole outlines. Each is made again when first needed.
    op.execute("UPDATE outputs SET measured = NULL, measured_aspect = NULL")
