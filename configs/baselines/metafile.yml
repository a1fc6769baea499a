# No Results or Weights: we have not run the official benchmarks.
Collections:
- Name: Baselines
  Metadata:
    Architecture:
    - DGCNN
  README: configs/baselines/README.md
Models:
- Name: source-only
  In Collection: Baselines
  Config: configs/baselines/source-only.py
- Name: oracle
  In Collection: Baselines
  Config: configs/baselines/oracle.py
- Name: spl
  In Collection: Baselines
  Config: configs/baselines/spl.py
