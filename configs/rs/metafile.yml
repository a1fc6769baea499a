# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: RS
  Metadata:
    Architecture:
    - DGCNN
  README: configs/rs/README.md
  Paper:
    Title: Self-Supervised Deep Learning on Point Clouds by Reconstructing Space
Models:
- Name: rs
  In Collection: RS
  Config: configs/rs/rs.py
