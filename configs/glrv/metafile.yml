# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: GLRV
  Metadata:
    Architecture:
    - DGCNN
  README: configs/glrv/README.md
  Paper:
    Title: Self-Supervised Global-Local Structure Modeling for Point Cloud Domain
      Adaptation with Reliable Voted Pseudo Labels
Models:
- Name: glrv
  In Collection: GLRV
  Config: configs/glrv/glrv.py
