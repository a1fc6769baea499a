# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: MLSP
  Metadata:
    Architecture:
    - DGCNN
  README: configs/mlsp/README.md
  Paper:
    Title: Point Cloud Domain Adaptation via Masked Local 3D Structure Prediction
Models:
- Name: mlsp
  In Collection: MLSP
  Config: configs/mlsp/mlsp.py
- Name: mlsp_pointda_m2s
  In Collection: MLSP
  Config: configs/mlsp/pointda_m2s.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointda_m2sc
  In Collection: MLSP
  Config: configs/mlsp/pointda_m2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointda_s2m
  In Collection: MLSP
  Config: configs/mlsp/pointda_s2m.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointda_s2sc
  In Collection: MLSP
  Config: configs/mlsp/pointda_s2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointda_sc2m
  In Collection: MLSP
  Config: configs/mlsp/pointda_sc2m.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointda_sc2s
  In Collection: MLSP
  Config: configs/mlsp/pointda_sc2s.py
  Metadata:
    Training Data: PointDA-10
- Name: mlsp_pointsegda_adobe2faust
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_adobe2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_adobe2mit
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_adobe2mit.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_adobe2scape
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_adobe2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_faust2adobe
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_faust2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_faust2mit
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_faust2mit.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_faust2scape
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_faust2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_mit2adobe
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_mit2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_mit2faust
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_mit2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_mit2scape
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_mit2scape.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_scape2adobe
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_scape2adobe.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_scape2faust
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_scape2faust.py
  Metadata:
    Training Data: PointSegDA
- Name: mlsp_pointsegda_scape2mit
  In Collection: MLSP
  Config: configs/mlsp/pointsegda_scape2mit.py
  Metadata:
    Training Data: PointSegDA
