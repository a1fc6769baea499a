# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: GAI
  Metadata:
    Architecture:
    - DGCNN
  README: configs/gai/README.md
  Paper:
    Title: Domain Adaptation on Point Clouds via Geometry-Aware Implicits
Models:
- Name: gai
  In Collection: GAI
  Config: configs/gai/gai.py
