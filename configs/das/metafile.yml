# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: DAS
  Metadata:
    Architecture:
    - DGCNN
  README: configs/das/README.md
  Paper:
    Title: Cross-Domain Point Cloud Recognition with Deep Learning
Models:
- Name: das
  In Collection: DAS
  Config: configs/das/das.py
- Name: daps
  In Collection: DAS
  Config: configs/das/daps.py
- Name: dacs
  In Collection: DAS
  Config: configs/das/dacs.py
- Name: daps-spl
  In Collection: DAS
  Config: configs/das/daps-spl.py
- Name: das_graspnet_kin2rs
  In Collection: DAS
  Config: configs/das/graspnet_kin2rs.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das_graspnet_rs2kin
  In Collection: DAS
  Config: configs/das/graspnet_rs2kin.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das_graspnet_syn2kin
  In Collection: DAS
  Config: configs/das/graspnet_syn2kin.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das_graspnet_syn2rs
  In Collection: DAS
  Config: configs/das/graspnet_syn2rs.py
  Metadata:
    Training Data: GraspNetPC-10
- Name: das_pointda_m2s
  In Collection: DAS
  Config: configs/das/pointda_m2s.py
  Metadata:
    Training Data: PointDA-10
- Name: das_pointda_m2sc
  In Collection: DAS
  Config: configs/das/pointda_m2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: das_pointda_s2m
  In Collection: DAS
  Config: configs/das/pointda_s2m.py
  Metadata:
    Training Data: PointDA-10
- Name: das_pointda_s2sc
  In Collection: DAS
  Config: configs/das/pointda_s2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: das_pointda_sc2m
  In Collection: DAS
  Config: configs/das/pointda_sc2m.py
  Metadata:
    Training Data: PointDA-10
- Name: das_pointda_sc2s
  In Collection: DAS
  Config: configs/das/pointda_sc2s.py
  Metadata:
    Training Data: PointDA-10
