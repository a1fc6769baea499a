semantickitti:
  road: [40, 44, 60]
  other ground: [48, 49, 72]
  building: [50]
  vegetation: [70, 71]
  vehicle: [10, 13, 18, 20, 252, 257, 258, 259]
pandar64: &pandaset
  road: [7, 8, 9, 10]
  other ground: [6, 11, 12]
  building: [41]
  vegetation: [5]
  vehicle: [13, 14, 15, 16, 19, 20, 22, 23]
pandargt: *pandaset
