"""The picture of an occupancy map, as the grey levels that Nav2's map_server finds in it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.terrain.heightmap import opened_image

_LUMA = (299, 587, 114)  # Rec. 601 in thousandths, by which map_server turns colour into grey
_STEPS_PER_LEVEL = 257  # 16-bit levels per 8-bit level: 65535 / 255


def read_grey_levels(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each pixel's grey level from 0 to 255, and whether it is fully opaque."""
    with opened_image(path) as image:
        if image.mode.startswith(("I", "F")):
            grey_16_bit = np.asarray(image) * 65535 if image.mode == "F" else np.asarray(image)
            opaque = grey_16_bit != image.info.get("transparency", -1)
        else:
            pixels = np.asarray(image.convert("RGBA"))
            luma = sum(
                pixels[..., channel].astype(np.uint32) * weight
                for channel, weight in enumerate(_LUMA)
            )
            grey_16_bit = (luma * _STEPS_PER_LEVEL + 500) // 1000
            opaque = pixels[..., 3] == 255
    return (np.clip(grey_16_bit, 0, 65535) // _STEPS_PER_LEVEL).astype(np.uint8), opaque
