# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: DefRec
  Metadata:
    Architecture:
    - DGCNN
  README: configs/defrec/README.md
  Paper:
    Title: Self-Supervised Learning for Domain Adaptation on Point Clouds
Models:
- Name: defrec
  In Collection: DefRec
  Config: configs/defrec/defrec.py
