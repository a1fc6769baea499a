# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: DANN
  Metadata:
    Architecture:
    - DGCNN
  README: configs/dann/README.md
  Paper:
    Title: Domain-Adversarial Training of Neural Networks
Models:
- Name: dann
  In Collection: DANN
  Config: configs/dann/dann.py
