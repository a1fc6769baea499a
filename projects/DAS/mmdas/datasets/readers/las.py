"""LAS and LAZ files."""
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .contents import Contents
from .fields import named_fields
from .formats import register_format
from .limits import MAX_POINTS, check_complete, check_count, check_length
from .misreads import DEGREES

LAS_SUFFIXES = ('.las', '.laz')
CLASSES = 'classification'
_CHUNK_BYTES = 2**25
_RECORD_BYTES = 54  # the least that a record of the header takes
_GEOGRAPHIC_MODEL = (1024, 2)  # the GeoTIFF key and value
_UNIT_KEYS = (3076, 4099)  # of x and y, and of z
_METRES = {9001: 1, 9002: 0.3048, 9003: 1200 / 3937}


@register_format(*LAS_SUFFIXES)
def read_las(path: Path) -> Contents:
    """Read scaled and offset coordinates as float64."""
    parts = list(las_parts(path, MAX_POINTS))
    fields = {name: np.concatenate([part.fields[name] for part in parts])
              for name in parts[0].fields}
    cloud = Cloud(np.concatenate([part.xyz for part in parts]), fields)
    return Contents([without_unused(cloud)], unit=parts[0].unit)


def las_parts(path: Path, limit: int) -> Iterator[Cloud]:
    """Read a file of up to ``limit`` points, a million or so at a time."""
    with open_las(path, limit) as reader:
        header = reader.header
        unit, stretch = _unit(header)
        names = list(header.point_format.dimension_names)[3:]
        for number, chunk in enumerate(las_chunks(reader)):
            xyz = np.stack([np.asarray(chunk[axis]) for axis in 'xyz'], 1)
            if not number:
                first = xyz[0].copy()
            if header.are_points_compressed:
                _check_bounds(first, xyz, header)
            xyz[:, 2] *= stretch
            columns = {name: np.asarray(chunk[name]) for name in names}
            # Kept apart, since only the whole file tells whether it is used.
            classes = columns.pop('classification').astype(np.int16)
            yield Cloud(xyz, named_fields(columns) | {CLASSES: classes},
                        unit=unit)


def without_unused(cloud: Cloud) -> Cloud:
    """Drop the fields of :func:`las_parts` that the sensor did not fill."""
    classes = cloud.fields.pop(CLASSES)
    # Class 0 is "never classified", and tools that classify nothing write 1.
    if classes.max() > 1:
        classes[classes == 0] = -1
        cloud.fields[CLASSES if 'label' in cloud.fields else 'label'] = classes
    cloud.fields = {name: values for name, values in cloud.fields.items()
                    if name == 'label' or values.any()}
    return cloud


def las_chunks(reader: Any) -> Iterator[Any]:
    """Give a reader's records in pieces of a bounded size."""
    return reader.chunk_iterator(_CHUNK_BYTES //
                                 reader.header.point_format.size)


@contextmanager
def open_las(path: Path, limit: int) -> Iterator[Any]:
    """Give laspy's reader, having checked the counts that it trusts."""
    import laspy

    size = path.stat().st_size
    with path.open('rb') as stream:
        start = stream.read(104)
        if not start.startswith(b'LASF'):
            raise DataError('does not start as a LAS file does. Export it '
                            'again.')
        offset, records = struct.unpack_from('<II', start, 96)
        check_complete(size, max(offset, records * _RECORD_BYTES), 'bytes')
        stream.seek(0)
        # lazrs, the other decoder, allocates whatever a damaged file asks for.
        reader = laspy.LasReader(stream, closefd=False, read_evlrs=False,
                                 laz_backend=laspy.LazBackend.Laszip)
        header, row = reader.header, reader.header.point_format.size
        check_count(header.point_count, limit)
        if not header.point_count:
            raise DataError('declares no points. Export it again.')
        end = header.start_of_first_evlr if header.number_of_evlrs else size
        check_complete(size, end + header.number_of_evlrs * _RECORD_BYTES,
                       'bytes')
        if not header.are_points_compressed:
            end = header.start_of_waveform_data_packet_record or end
            check_length((end - offset) // row, header.point_count)
        header.read_evlrs(stream)
        yield reader


def _check_bounds(first: np.ndarray, xyz: np.ndarray, header: Any) -> None:
    """Refuse damaged compression, which decodes to points far and wide."""
    low, high = header.mins, header.maxs
    start, reach = (np.abs(x - (low + high) / 2).max() for x in (first, xyz))
    if start <= (size := (high - low).max()) < reach and size:
        raise DataError('has points far outside the bounds in its header, so '
                        'it is damaged. Copy or export it again.')


def _unit(header: Any) -> tuple[str | None, float]:
    """Give the unit of x and y, and the factor that brings z to it."""
    from pyproj.exceptions import CRSError

    try:
        system = header.parse_crs()
        geographic = system and system.is_geographic
    except CRSError as error:  # which quotes the incomplete description
        system = None
        geographic = 'GEOGC' in str(error) and 'PROJC' not in str(error)
    keys = [(key.id, key.value_offset)
            for record in header.vlrs.get('GeoKeyDirectoryVlr')
            for key in record.geo_keys]
    if geographic or _GEOGRAPHIC_MODEL in keys:
        if np.abs([header.mins, header.maxs])[:, :2].max() <= 360:
            raise DataError(DEGREES)
        return None, 1
    metres = [axis.unit_conversion_factor
              for axis in (system.axis_info if system else ())]
    # A system of the user's own, or one without heights, has only these.
    level, up = (_METRES.get(dict(keys).get(key, 0)) for key in _UNIT_KEYS)
    if not (level := metres[0] if metres else level):
        return None, 1
    up = metres[2] if metres[2:] else up or level
    return {1: 'm', 0.3048: 'ft'}.get(round(level, 4)), up / level
