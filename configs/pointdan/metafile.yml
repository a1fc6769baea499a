# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: PointDAN
  Metadata:
    Architecture:
    - DGCNN
  README: configs/pointdan/README.md
  Paper:
    Title: 'PointDAN: A Multi-Scale 3D Domain Adaption Network for Point Cloud Representation'
Models:
- Name: pointdan
  In Collection: PointDAN
  Config: configs/pointdan/pointdan.py
