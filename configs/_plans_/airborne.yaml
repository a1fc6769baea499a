all:
  ground: [2]
  building: [6]
  other: [1, 3, 4, 5]
