"""LAS and LAZ files."""
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...errors import DataError
from ..cloud import Cloud
from .contents import Contents
from .fields import named_fields
from .limits import check_complete, check_count

_CHUNK_BYTES = 2**25
_VLR_BYTES = 54
_LAYERS = {6: 9, 7: 10, 8: 11, 9: 10, 10: 12}  # by point format
_GEOGRAPHIC_MODEL = (1024, 2)  # the GeoTIFF key and value


def read_las(path: Path) -> Contents:
    """Read scaled and offset coordinates as float64."""
    import laspy

    size = path.stat().st_size
    with path.open('rb') as stream:
        _check_header(stream, size)
        # The parallel decoder's thread pool hangs in a forked process.
        reader = laspy.LasReader(stream, closefd=False, read_evlrs=False,
                                 laz_backend=laspy.LazBackend.Lazrs)
        header = reader.header
        count, row_bytes = header.point_count, header.point_format.size
        check_count(count)
        _check_projected(header)
        if header.are_points_compressed:
            _check_chunks(stream, header, size)
        else:
            check_complete((size - header.offset_to_point_data) // row_bytes,
                           count)
        chunks = [chunk.array for chunk in
                  reader.chunk_iterator(_CHUNK_BYTES // row_bytes)]
    if not chunks:
        return Contents([])
    points = laspy.ScaleAwarePointRecord(
        np.concatenate(chunks), header.point_format, header.scales,
        header.offsets)
    return Contents([_as_cloud(points)])


def _as_cloud(points: Any) -> Cloud:
    xyz = np.stack([points.x, points.y, points.z], axis=1)
    xyz[np.asarray(points.withheld, bool)] = np.nan  # they count as deleted
    form = points.point_format
    columns = {name: np.asarray(points[name])
               for name in list(form.dimension_names)[3:]}
    # Class 0 is "never classified", and tools that classify nothing write 1.
    classes = columns['classification'].astype(np.int16)
    columns['classification'] = np.where(classes > 0, classes, -1)
    if classes.max() <= 1:
        del columns['classification']
    # A point format has room for fields that the sensor did not fill.
    return Cloud(xyz, {
        name: values for name, values in named_fields(columns).items()
        if name == 'label' or values.any()})


def _check_header(stream: BinaryIO, size: int) -> None:
    """Refuse a count of header records that laspy would loop over for ever."""
    start = stream.read(104)
    stream.seek(0)
    if not start.startswith(b'LASF'):
        raise DataError('does not start as a LAS file does. Export it again.')
    data_offset, records = struct.unpack_from('<II', start, 96)
    check_complete(size, max(data_offset, records * _VLR_BYTES), 'bytes')


def _check_chunks(stream: BinaryIO, header: Any, size: int) -> None:
    """Refuse damaged sizes, which the decoder would allocate unchecked."""
    position = stream.tell()
    stream.seek(header.offset_to_point_data)
    offset, = struct.unpack('<q', stream.read(8))
    if offset == -1:  # written to a pipe, so the offset comes last
        stream.seek(-8, 2)
        offset, = struct.unpack('<q', stream.read(8))
    check_complete(size, offset + 8, 'bytes')
    stream.seek(offset)
    _, chunks = struct.unpack('<II', stream.read(8))
    check_count(chunks, header.point_count + 1, 'chunks')

    # From format 6 on, a chunk is one raw point, a count, the sizes of its
    # layers and then the layers.
    form = header.point_format
    start = header.offset_to_point_data + 8
    while form.id in _LAYERS and start < offset:
        stream.seek(start + form.size + 4)
        layers = stream.read(4 * (_LAYERS[form.id] + form.num_extra_bytes))
        start = stream.tell() + sum(np.frombuffer(layers, '<u4').tolist())
        check_complete(offset, start, 'bytes of points')
    stream.seek(position)


def _check_projected(header: Any) -> None:
    keys = [(key.id, key.value_offset)
            for record in header.vlrs.get('GeoKeyDirectoryVlr')
            for key in record.geo_keys]
    systems = [record.string
               for record in header.vlrs.get('WktCoordinateSystemVlr')]
    geographic = _GEOGRAPHIC_MODEL in keys or any(
        'GEOGC' in system and 'PROJC' not in system for system in systems)
    if geographic and np.abs([header.mins, header.maxs])[:, :2].max() <= 360:
        raise DataError(
            'gives latitude and longitude, which distort a shape. Project it '
            'to metres (UTM, for example) with PDAL or las2las.')
