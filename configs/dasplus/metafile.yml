# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: DAS+
  Metadata:
    Architecture:
    - DGCNN
  README: configs/dasplus/README.md
Models:
- Name: das-plus
  In Collection: DAS+
  Config: configs/dasplus/das-plus.py
- Name: os-das-plus
  In Collection: DAS+
  Config: configs/dasplus/os-das-plus.py
- Name: das-plus_pointda_m2s
  In Collection: DAS+
  Config: configs/dasplus/pointda_m2s.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_pointda_m2sc
  In Collection: DAS+
  Config: configs/dasplus/pointda_m2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_pointda_s2m
  In Collection: DAS+
  Config: configs/dasplus/pointda_s2m.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_pointda_s2sc
  In Collection: DAS+
  Config: configs/dasplus/pointda_s2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_pointda_sc2m
  In Collection: DAS+
  Config: configs/dasplus/pointda_sc2m.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_pointda_sc2s
  In Collection: DAS+
  Config: configs/dasplus/pointda_sc2s.py
  Metadata:
    Training Data: PointDA-10
- Name: das-plus_graspnet_kin2rs
  In Collection: DAS+
  Config: configs/dasplus/graspnet_kin2rs.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das-plus_graspnet_rs2kin
  In Collection: DAS+
  Config: configs/dasplus/graspnet_rs2kin.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das-plus_graspnet_syn2kin
  In Collection: DAS+
  Config: configs/dasplus/graspnet_syn2kin.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das-plus_graspnet_syn2rs
  In Collection: DAS+
  Config: configs/dasplus/graspnet_syn2rs.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das-plus_pointsegda_adobe2faust
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_adobe2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_adobe2mit
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_adobe2mit.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_adobe2scape
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_adobe2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_faust2adobe
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_faust2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_faust2mit
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_faust2mit.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_faust2scape
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_faust2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_mit2adobe
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_mit2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_mit2faust
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_mit2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_mit2scape
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_mit2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_scape2adobe
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_scape2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_scape2faust
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_scape2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_pointsegda_scape2mit
  In Collection: DAS+
  Config: configs/dasplus/pointsegda_scape2mit.py
  Metadata:
    Training Data: PointSegDA
- Name: das-plus_sweeps_synlidar-to-semantickitti
  In Collection: DAS+
  Config: configs/dasplus/sweeps_synlidar-to-semantickitti.py
  Metadata:
    Training Data: SynLiDAR
- Name: das-plus_sweeps_semantickitti-to-nuscenes
  In Collection: DAS+
  Config: configs/dasplus/sweeps_semantickitti-to-nuscenes.py
  Metadata:
    Training Data: SemanticKITTI
