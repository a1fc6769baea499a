"""LAS and LAZ files."""
import struct
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .contents import Contents
from .fields import named_fields
from .formats import register_format
from .limits import check_complete, check_count, check_length
from .misreads import DEGREES

_CHUNK_BYTES = 2**25
_RECORD_BYTES = 54  # the least that a record of the header takes
_GEOGRAPHIC_MODEL = (1024, 2)  # the GeoTIFF key and value


@register_format('.las', '.laz')
def read_las(path: Path) -> Contents:
    """Read scaled and offset coordinates as float64."""
    las = load_las(path)
    xyz = np.array(las.xyz)
    if las.header.are_points_compressed:
        _check_bounds(xyz, las.header)
    unit, stretch = _unit(las.header)
    xyz[:, 2] *= stretch
    columns = {name: np.asarray(las[name])
               for name in list(las.point_format.dimension_names)[3:]}
    # Class 0 is "never classified", and tools that classify nothing write 1.
    classes = columns.pop('classification').astype(np.int16)
    if classes.max() > 1:
        columns['classification'] = np.where(classes > 0, classes, -1)
    # A point format has room for fields that the sensor did not fill.
    fields = {name: values for name, values in named_fields(columns).items()
              if name == 'label' or values.any()}
    return Contents([Cloud(xyz, fields)], unit=unit)


def load_las(path: Path) -> Any:
    """Give laspy's `LasData`, having checked the counts that it trusts."""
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
        check_count(header.point_count)
        if not header.point_count:
            raise DataError('declares no points. Export it again.')
        end = header.start_of_first_evlr if header.number_of_evlrs else size
        check_complete(size, end + header.number_of_evlrs * _RECORD_BYTES,
                       'bytes')
        if not header.are_points_compressed:
            end = header.start_of_waveform_data_packet_record or end
            check_length((end - offset) // row, header.point_count)
        points = np.concatenate([chunk.array for chunk in
                                 reader.chunk_iterator(_CHUNK_BYTES // row)])
        header.read_evlrs(stream)
    return laspy.LasData(header, laspy.PackedPointRecord(
        points, header.point_format))


def _check_bounds(xyz: np.ndarray, header: Any) -> None:
    """Refuse damaged compression, which decodes to points far and wide."""
    low, high = header.mins, header.maxs
    reach = np.abs(xyz - (low + high) / 2).max(1)
    if reach[0] <= (size := (high - low).max()) < reach.max() and size:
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
    elif system:
        metres = [axis.unit_conversion_factor for axis in system.axis_info]
        return ({1: 'm', 0.3048: 'ft'}.get(round(metres[0], 4)),
                metres[-1] / metres[0])
    return None, 1
