"""Depth images, with the intrinsics, colours and masks beside them."""
import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import DataError
from ...files import decode
from ..cloud import Cloud
from .contents import Contents
from .formats import register_format
from .limits import check_count

IMAGE_SUFFIXES = ('.png', '.tif', '.tiff')
_DEPTH = re.compile('depth', re.I)
_CAMERA_FILES = ('intrinsics.json', 'camera.json', 'camera_intrinsic.json')


def _beside(path: Path, *words: str) -> list[Path]:
    """Place the images that have a word for `depth`, or after the name."""
    folder = path.absolute().parent
    if _DEPTH.fullmatch(folder.name):
        stems = [folder.with_name(w) / _DEPTH.sub(w, path.stem) for w in words]
    elif _DEPTH.search(path.stem):
        stems = [folder / _DEPTH.sub(w, path.stem) for w in words]
    else:
        stems = [folder / f'{path.stem}{c}{w}' for w in words for c in '-_']
    return [Path(f'{stem}.{end}') for stem in stems for end in ('png', 'jpg')]


def _places(path: Path) -> dict[str, list[Path]]:
    frame = re.sub('[-_. ]?depth', '', path.stem, flags=re.I).strip('-_. ')
    folder = path.absolute().parent
    return dict(
        camera=[path.with_suffix('.json'), folder / f'{frame}.json',
                *(place / name for place in (folder, folder.parent)
                  for name in _CAMERA_FILES)],
        colour=_beside(path, 'color', 'colour', 'rgb'),
        mask=_beside(path, 'mask', 'instance', 'instances', 'label'))


def why_no_cloud(path: Path) -> str | None:
    """Say why an image in a folder is not taken for a frame, if it is not."""
    from PIL import Image

    named = bool(_DEPTH.search(path.stem)
                 or _DEPTH.fullmatch(path.parent.name))
    if not any(map(Path.is_file, _places(path)['camera'])):
        return 'depths without intrinsics' if named else 'pictures'
    with suppress(OSError), Image.open(path) as image:
        named = named or image.mode[0] in 'IF'  # 16 or 32 bits
    return None if named else 'pictures'


def _image(path: Path, shape: tuple[int, ...] | None = None,
           mode: str | None = None) -> np.ndarray:
    from PIL import Image

    with Image.open(path) as image:
        check_count(image.width * image.height)
        check_count(getattr(image, 'n_frames', 1), 1, 'pages')
        pixels = np.array(image.convert(mode) if mode else image)
    if shape not in (None, pixels.shape[:2]):
        raise DataError(f'has {shape} pixels, and {path.name} has '
                        f'{pixels.shape[:2]}. Align that to the depth image.')
    return pixels


def _pinhole(camera: dict, file: Path, shape: tuple[int, ...]) -> list[float]:
    """Give fx, fy, cx and cy, if they can belong to an image of this size."""
    if 'fx' in camera:
        values = [camera.get(key, camera.get(f'pp{key[1]}'))
                  for key in ('fx', 'fy', 'cx', 'cy')]
    else:
        matrix = np.ravel(next((camera[key] for key in (
            'K', 'cam_K', 'intrinsic_matrix') if key in camera), [0] * 9))
        # Open3D lists the matrix by columns.
        values = [matrix[0], matrix[4], *(matrix[[2, 5]] + matrix[[6, 7]])]
    fx, fy, cx, cy = np.array(values, float)
    size = camera.get('height', shape[0]), camera.get('width', shape[1])
    if not (fx > 0 and fy > 0 and cx + cy > -np.inf):
        raise DataError(f'has no intrinsics in {file.name}. Give fx, fy, cx '
                        'and cy, or the matrix K.')
    if size != shape or not (0 <= cx <= shape[1] and 0 <= cy <= shape[0]):
        raise DataError(f'has {shape[1]} × {shape[0]} pixels, and {file.name} '
                        'is for another size. Give the intrinsics of this '
                        'image.')
    return [fx, fy, cx, cy]


@register_format(*IMAGE_SUFFIXES,
                 companions=lambda path: sum(_places(path).values(), []))
def read_depth(path: Path) -> Contents:
    """Give the frame's points or, with a mask, a cloud for each object in it.

    x points right, y down and z away from the camera.
    """
    found = {role: file for role, places in _places(path).items()
             if (file := next(filter(Path.is_file, places), None))}
    depth = _image(path)
    if depth.ndim != 2 or depth.itemsize < 2:
        raise DataError('is a picture, not a depth image. Save the depths '
                        'themselves, in one channel of 16 or 32 bits.')
    if 'camera' not in found:
        raise DataError(
            f'is a depth image without intrinsics. Put {path.stem}.json or '
            'intrinsics.json beside it, with fx, fy, cx and cy.')
    camera = json.loads(decode(found['camera'].read_bytes()))
    fx, fy, cx, cy = _pinhole(camera, found['camera'], depth.shape)
    per_metre = camera.get('depth_units_per_metre')
    z = np.where((depth > 0) & (depth != 65535), depth / (per_metre or 1),
                 np.nan)
    v, u = np.indices(depth.shape)
    xyz = np.stack([(u - cx) * z / fx, (v - cy) * z / fy, z], axis=-1)
    frame = Cloud(xyz.reshape(-1, 3))
    if 'colour' in found:
        frame.fields['colour'] = _image(found['colour'], depth.shape,
                                        'RGB').reshape(-1, 3)
    contents = Contents([frame], unit='m' if per_metre else None)
    if 'mask' in found:
        _cut_out(contents, _image(found['mask'], depth.shape),
                 camera.get('labels'))
    return contents


def _cut_out(contents: Contents, mask: np.ndarray, names: dict | None) -> None:
    """Replace a frame by the objects that are not 0 in a mask."""
    frame, = contents.clouds
    channels = mask.reshape(len(frame), -1)[:, :3].astype(np.int64)
    ids = channels @ 256**np.arange(channels.shape[1])
    present = np.unique(ids[(ids > 0) & np.isfinite(frame.xyz[:, 2])])
    if not len(present):
        raise DataError('has no depth under its mask. Check the mask.')
    check_count(len(present), 1000, 'objects in its mask')
    contents.clouds = [frame.take(ids == i) for i in present]
    contents.collection = len(present) > 1
    if names:
        classes = contents.classes = tuple(dict.fromkeys(names.values()))
        contents.labels = [classes.index(names[i]) if i in names else -1
                           for i in map(str, present)]
