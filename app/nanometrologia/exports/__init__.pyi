from .annotations import OutlineKind, annotations_json, write_outlines_zip
from .csv_files import chart_csv, particles_csv
from .imagej import label_tiff, roi_zip
from .importing import IMPORT_SUFFIXES, OutlineFile, read_outlines
from .importing.shapes import MAX_IMPORT_BYTES, OutlineImportError
from .names import file_name, stem, unique_names
from .overlay import CLASS_COLOURS, encode_png, overlay_png
from .report.letterhead import BadLogo, Laboratory
from .report.pdf import report_pdf, report_pdfs
from .report.words import Language
from .sample import Approval, EditSummary, MeasuredImage, MeasuredSample, SampleSummary, summary, summary_json
from .workbook import workbook_xlsx

__all__ = [
    "CLASS_COLOURS",
    "IMPORT_SUFFIXES",
    "MAX_IMPORT_BYTES",
    "Approval",
    "BadLogo",
    "EditSummary",
    "Laboratory",
    "Language",
    "MeasuredImage",
    "MeasuredSample",
    "OutlineFile",
    "OutlineImportError",
    "OutlineKind",
    "SampleSummary",
    "annotations_json",
    "chart_csv",
    "encode_png",
    "file_name",
    "label_tiff",
    "overlay_png",
    "particles_csv",
    "read_outlines",
    "report_pdf",
    "report_pdfs",
    "roi_zip",
    "stem",
    "summary",
    "summary_json",
    "unique_names",
    "workbook_xlsx",
    "write_outlines_zip",
]
