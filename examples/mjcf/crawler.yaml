# A crawler that has to get about whatever it weighs and however slippery the floor is.
name: crawler
env:
  type: mjcf
  model: crawler.xml
  cmps:
    - name: crawler
      mass: [0.5, 1.5]
      friction: [0.5, 1.5]
