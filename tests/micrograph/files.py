"""Small files in each vendor's format. All state pixels of 5 nm."""

import struct

import cv2
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageDraw, ImageFont

WIDTH, ROWS, BAR_ROWS = 512, 384, 40


def sample(width=WIDTH, rows=ROWS):
    """Bright discs on a noisy substrate."""
    rng = np.random.default_rng(0)
    scene = np.full((rows, width), 60, np.float32)
    for x, y in rng.integers(0, (width, rows), (30, 2)).tolist():
        cv2.circle(scene, (x, y), int(rng.integers(8, 20)), int(rng.integers(130, 210)), -1)
    return (cv2.GaussianBlur(scene, (0, 0), 1.2) + rng.normal(0, 6, scene.shape)).clip(0, 255).astype(np.uint8)


def written(pixels, text, at, level=255, size=16):
    image = Image.fromarray(pixels)
    ImageDraw.Draw(image).text(at, text, fill=level, font=ImageFont.load_default(size))
    return np.array(image)


def with_bar(pixels, level=0):
    bar = np.full((BAR_ROWS, pixels.shape[1]), level, np.uint8)
    text = "EHT = 5.00 kV     WD = 4.1 mm     Signal A = InLens     Mag 50000"
    return np.vstack([pixels, written(bar, text, (12, 10), 0 if level > 127 else 255)])


def tiff(path, pixels, tags=None, **options):
    extra = [(code, "B", len(data), data, True) for code, data in (tags or {}).items()]
    tifffile.imwrite(path, pixels, extratags=extra, metadata=None, **options)
    return path


ZEISS = (
    "0\r\n0\r\n0\r\n2.500000e-009\r\n5.0e+004\r\n6\r\n5.0e+003\r\n2.7\r\n2e-011\r\n4.1e-003\r\n"
    "DP_IMAGE_STORE\r\nStore resolution = 512 * 384\r\nAP_PIXEL_SIZE\r\nPixel Size = 2.500 nm\r\n"
    "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 0.005 µm\r\nDP_DETECTOR_CHANNEL\r\nSignal A = InLens\r\n"
    "AP_DATE\r\nDate :27 May 2021\r\nAP_TIME\r\nTime :10:23:37\r\n"
)
ATLAS = "<Fibics><Image><Width>512</Width></Image><Scan><Ux>0.003</Ux><Uy>0.004</Uy><Vy>-0.005</Vy></Scan></Fibics>"
FEI = (
    "[Scan]\r\nPixelWidth=5e-009\r\nPixelHeight=5e-009\r\n[Image]\r\nResolutionX=512\r\nResolutionY=384\r\n"
    "[PrivateFei]\r\nDatabarHeight=0\r\n"
)
THERMO = (
    "<Metadata><BinaryResult><ImageSize><X>512</X><Y>384</Y></ImageSize>"
    "<PixelSize><X>5E-09</X><Y>5E-09</Y></PixelSize></BinaryResult></Metadata>"
)
PHILIPS = "[DatabarData]\r\n[ImageDevice]\r\nSizeY = 96\r\nRatioXY = 1.3333\r\n[Vector]\r\nMagnification = 50000"
PHENOM = (
    '<FeiImage><pixelWidth unit="um">0.005</pixelWidth><pixelHeight unit="nm">5</pixelHeight>'
    "<databarHeight>40</databarHeight><cropHint><right>512</right><bottom>384</bottom></cropHint></FeiImage>"
)
TESCAN = (
    "[MAIN]\r\nDevice=MIRA3\r\nImageStripSize=40\r\nPixelSizeX=5.0e-9\r\nPixelSizeY=5.0e-9\r\n[SEM]\r\nHV=10.0e3\r\n"
)
JEOL = "$CM_MAG 50000\r\n$CM_FULL_SIZE 512 384\r\n$$SM_MICRON_BAR 200\r\n$$SM_MICRON_MARKER 1um\r\n"
JEOL_NOTE = "$CM_MAG=50000\t$CM_IMAGE_SIZE=512 384\t$CM_PIXEL_SIZE=5nm\t$SM_PNU_HEIGHT=40"
HITACHI = "[SemImageFile]\r\nInstructName=SU8000\r\nDataSize=512x424\r\nPixelSize=5.000000\r\nMagnification=49609\r\n"
OME = '<OME xmlns="urn:ome"><Image><Pixels SizeX="512" PhysicalSizeX="0.005" PhysicalSizeY="0.005"/></Image></OME>'


def _tagged(code, encoding="latin-1", before=b""):
    return lambda path, pixels, text: tiff(path, pixels, {code: before + text.encode(encoding, "replace")})


def _beside(suffix, encoding="utf-8"):
    def write(path, pixels, text):
        path.with_name(path.stem + suffix).write_bytes(text.encode(encoding))
        return tiff(path, pixels)

    return write


def _described(**options):
    return lambda path, pixels, text: tiff(path, pixels, description=text.encode(), **options)


def _jeol_note(path, pixels, text):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.MakerNote: b"UNICODE\0" + text.encode("utf-16-le")}
    Image.fromarray(pixels).save(path, "PNG", exif=exif, compress_level=0)
    return path


def _phenom_jpeg(path, pixels, text):
    Image.fromarray(pixels).save(path, "JPEG", quality=95, comment=text.encode())
    return path


def _gatan(path, pixels, unit):
    tags = [(65003, "s", 0, unit.encode()), (65004, "s", 0, unit.encode())]
    tags += [(65009, "d", 1, 0.005), (65010, "d", 1, 0.005)]
    tifffile.imwrite(path, pixels.astype(np.int32), extratags=tags, resolution=(72, 72))
    return path


def olympus(path, pixels):
    """The tag holds a header, which points to the calibration. An uncalibrated copy is the first page."""
    header = struct.pack("<4s6xhhhhh6x32sh", b"SIS0", 0, 12, 1, 0, 120, b"", 1)
    calibration = struct.pack("<10xhdd8xd2x34s32s", -9, 5.0, 5.0, 50000, b"", b"")
    block = header + struct.pack("<hhI", 1, 1, 0) + calibration
    with tifffile.TiffWriter(path) as file:
        file.write(np.dstack([pixels] * 3), resolution=(72, 72), metadata=None)
        file.write(pixels, extratags=[(33560, "B", len(block), block)], metadata=None)
    data = bytearray(path.read_bytes())
    start = data.index(header) + len(header)
    struct.pack_into("<I", data, start + 4, start + 8)
    path.write_bytes(data)
    return path


def tvips(path, pixels):
    header = np.zeros(1, tifffile.TIFF.TVIPS_HEADER_V1)
    header["Version"] = 2
    more = np.zeros(1, tifffile.TIFF.TVIPS_HEADER_V2)
    more["Magic"], more["ImageSizeX"] = 0xAAAAAAAA, pixels.shape[1]
    more["PixelSizeX"] = more["PixelSizeY"] = 5
    more["PhysicalPixelSizeX"] = 15600
    return tiff(path, pixels, {37706: header.tobytes() + more.tobytes()})


# For each format whose text we parse ourselves: how to write it, and the text.
VENDORS = {
    "zeiss": (_tagged(34118), ZEISS),
    "atlas": (_tagged(51023), ATLAS),
    "fei": (_tagged(34682), FEI),
    "thermo-xml": (_tagged(34683), THERMO),
    "philips": (_tagged(34680), PHILIPS),
    "phenom": (_tagged(34683), PHENOM),
    "phenom-jpeg": (_phenom_jpeg, PHENOM),
    "tescan": (_tagged(50431, before=b"\xff\xd9\x1d\x01\0\0\x02\0"), TESCAN),
    "tescan-side": (_beside("-tif.hdr"), TESCAN),
    "jeol-side": (_beside(".txt"), JEOL),
    "jeol-note": (_jeol_note, JEOL_NOTE),
    "hitachi": (_tagged(40092, "utf-16-le"), HITACHI),
    "hitachi-side": (_beside(".txt", "utf-16"), HITACHI),
    "gatan": (_gatan, "um"),
    "ome": (_described(), OME),
    "imagej": (_described(resolution=(200, 200), resolutionunit=1), "ImageJ=1.54f\nunit=\\u00B5m\n"),
}
