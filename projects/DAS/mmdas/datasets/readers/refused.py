"""3D formats that are not read, each with a way to convert it."""

_CAD = 'Export it as STEP or STL from your CAD program, or with FreeCAD.'
_MESH = 'Export it as GLB, OBJ or STL, for example with Blender or MeshLab.'
_SCAN = 'Convert it to PLY or LAS, for example with CloudCompare.'
_VENDOR = "Export it as PLY or LAS from the scanner's software."
_ROS = ('Extract each cloud as PCD, for example with bag_to_pcd from '
        'pcl_ros.')
_ARRAY = 'Load it, and save the points as an (n, 3) array with numpy.save.'

_FORMATS = (
    ('a compressed STEP model', '.stpz', 'Unpack it.'),
    ('a CAD model', '.3dm .3dxml .brep .catpart .catproduct .dwg .dxf .f3d '
     '.fcstd .iam .ifc .ipt .jt .prt .rvt .sat .scad .skp .sldasm .sldprt '
     '.x_b .x_t', _CAD),
    ('an FBX scene', '.fbx', _MESH),
    ('a COLLADA scene', '.dae', _MESH),
    ('a 3MF model', '.3mf', _MESH),
    ('a USD scene', '.usd .usda .usdc .usdz', _MESH),
    ('a 3D scene', '.3ds .abc .amf .blend .c4d .lwo .max .vrml .wrl .x3d',
     _MESH),
    ('a VTK or Gmsh data set', '.msh .vtk .vtp .vtu',
     'Save its surface as PLY, for example with ParaView or meshio.'),
    ('a file of splats', '.ksplat .splat .spz', 'Convert it to PLY.'),
    ('a PTX scan', '.ptx', _SCAN),
    ("a scanner's project", '.fls .lgs .ptg .rcp .rcs .rdbx .rxp .zdf .zfs',
     _VENDOR),
    ('a sensor recording', '.lvx .lvx2 .pcap', _VENDOR),
    ('a ROS bag', '.bag .db3 .mcap', _ROS),
    ('a voxel grid', '.binvox .vox', _ARRAY),
    ('a MATLAB, Parquet or pickle file', '.mat .parquet .pickle .pkl',
     _ARRAY),
)

# What each suffix is, and the way to convert it.
REFUSED = {
    suffix: (name, advice)
    for name, suffixes, advice in _FORMATS for suffix in suffixes.split()
}
