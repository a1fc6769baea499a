# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: GAST
  Metadata:
    Architecture:
    - DGCNN
  README: configs/gast/README.md
  Paper:
    Title: Geometry-Aware Self-Training for Unsupervised Domain Adaptation on Object
      Point Clouds
Models:
- Name: gast
  In Collection: GAST
  Config: configs/gast/gast.py
