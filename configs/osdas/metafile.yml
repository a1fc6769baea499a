# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: OS-DAS
  Metadata:
    Architecture:
    - DGCNN
  README: configs/osdas/README.md
  Paper:
    Title: Cross-Domain Point Cloud Recognition with Deep Learning
Models:
- Name: os-das
  In Collection: OS-DAS
  Config: configs/osdas/os-das.py
- Name: os-das-literal
  In Collection: OS-DAS
  Config: configs/osdas/os-das-literal.py
- Name: os-daps
  In Collection: OS-DAS
  Config: configs/osdas/os-daps.py
- Name: os-baseline
  In Collection: OS-DAS
  Config: configs/osdas/os-baseline.py
- Name: osbp
  In Collection: OS-DAS
  Config: configs/osdas/osbp.py
- Name: osdas_pointda_m2s
  In Collection: OS-DAS
  Config: configs/osdas/pointda_m2s.py
  Metadata:
    Training Data: PointDA-10
- Name: osdas_pointda_m2sc
  In Collection: OS-DAS
  Config: configs/osdas/pointda_m2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: osdas_pointda_s2m
  In Collection: OS-DAS
  Config: configs/osdas/pointda_s2m.py
  Metadata:
    Training Data: PointDA-10
- Name: osdas_pointda_s2sc
  In Collection: OS-DAS
  Config: configs/osdas/pointda_s2sc.py
  Metadata:
    Training Data: PointDA-10
- Name: osdas_pointda_sc2m
  In Collection: OS-DAS
  Config: configs/osdas/pointda_sc2m.py
  Metadata:
    Training Data: PointDA-10
- Name: osdas_pointda_sc2s
  In Collection: OS-DAS
  Config: configs/osdas/pointda_sc2s.py
  Metadata:
    Training Data: PointDA-10
